"""A whole fit: check the options, grow, prune."""

from __future__ import annotations

import numbers
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Floats, frozen
from dtcore.builder.context import Context
from dtcore.builder.steering import steering, with_frequency_shares
from dtcore.builder.tuning import Tuning
from dtcore.data import Dataset, encode, encode_target
from dtcore.errors import DataError, DataTypeError
from dtcore.hooks.traits import Trait
from dtcore.threads import Crew, count_threads
from dtcore.tree import Tree

if TYPE_CHECKING:
    from dtcore.recipes.recipe import Recipe

_USUAL = Tuning()

# glibc hands freed blocks back to the system, to be cleared again on their next use, until it has once freed a
# large one. This block is never touched, so it costs nothing, and it saves a fifth of the time of a fit.
np.empty(31 * 2**20, np.uint8)


def fit(
    recipe: Recipe,
    dataset: Dataset,
    *,
    class_weight: Any = None,
    costs: Any = None,
    validation: tuple[Any, Any] | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: bool = False,
    tuning: Tuning | None = None,
) -> Tree:
    recipe.check(len(dataset.target.categories))
    if not isinstance(seed, numbers.Integral):
        raise DataTypeError(f"seed must be a whole number; got {seed!r}.")
    if progress:
        from dtcore.builder.progress import watching

        with watching(recipe) as watched:
            tree = fit(
                watched, dataset, class_weight=class_weight, costs=costs, validation=validation, seed=seed,
                n_jobs=n_jobs, tuning=tuning,
            )  # fmt: skip
        return attrs.evolve(tree, recipe=recipe.to_dict())
    steer = steering(dataset, class_weight, costs)
    held_out = None if validation is None else _encode_validation(validation, dataset)
    tuning = tuning or _USUAL
    is_large = len(dataset.y) * len(dataset.table.columns) >= 6 * tuning.thread_cells
    n_threads = count_threads(n_jobs) if is_large or n_jobs is not None else 1
    with Crew(n_threads if is_large else 1) as crew:
        context = Context(recipe, dataset, steer, held_out, int(seed), tuning, crew)
        tree = context.grow_tree()
        for pruner in recipe.pruning:
            pruned = context.hooks.prune(pruner, tree, context)
            context.hooks.notify("dtcore_pruned", pruner=pruner, before=tree, after=pruned, context=context)
            tree = pruned
    if steer.costs is not None and recipe.has(Trait.PROPORTIONAL):
        tree = attrs.evolve(tree, structure=with_frequency_shares(tree.structure, steer.priors))
    return tree if tree.notes is context.notes else attrs.evolve(tree, notes=context.notes)


def _encode_validation(validation: Any, dataset: Dataset) -> tuple[Floats, NDArray[Any]]:
    if not isinstance(validation, tuple | list) or len(validation) != 2:
        raise DataTypeError("validation must be a pair: (X, y).")
    X, y = validation
    cells = encode(X, dataset.table.columns).cells
    if isinstance(y, str):
        target = encode(X, [attrs.evolve(dataset.target, name=y, positional=False)]).cells[:, 0]
        known = target == target
    else:
        target = encode_target(y, dataset.target)
        known = target == target if dataset.target.kind == "numeric" else target >= 0
    if len(target) != len(cells):
        raise DataError(f"The validation table has {len(cells):,} rows, and its target has {len(target):,}.")
    if not known.any():
        raise DataError("No validation row has a target that the training rows have.")
    return frozen(cells[known]), frozen(target[known].astype(dataset.y.dtype))
