"""A whole fit: check the options, prepare the data, grow and prune."""

import contextlib
import functools
import numbers
from collections.abc import Callable, Iterator
from typing import Any

import attrs
import numpy as np

from dtcore.builder.context import TreeContext
from dtcore.builder.one_leaf import why_one_leaf
from dtcore.data import Dataset, Sample
from dtcore.data.preparing import with_validation
from dtcore.data.weights import as_used
from dtcore.errors import DataError, DataTypeError, RecipeError
from dtcore.hooks.components import name_of
from dtcore.hooks.context import Context
from dtcore.hooks.fit import Fit, RecipeLike
from dtcore.hooks.traits import Trait
from dtcore.rows.refit import with_shares_by
from dtcore.targets import Classes, Numbers, Target
from dtcore.targets.weighting import ClassWeighting, weigh_classes
from dtcore.threads import ThreadPool, count_threads
from dtcore.tree import Tree
from dtcore.tuning import Tuning

_USUAL = Tuning()

UNSETTLED_WEIGHTS = (
    "The weights are large whole numbers, and the tree depends on what they are. If each is a number of "
    "equal rows, give weights_are='counts' (--weights-are counts). If they only say how much each row "
    "matters, as a survey's do, give weights_are='relative'."
)


def fit(recipe: RecipeLike, dataset: Dataset, *, progress: bool = False, **options: Any) -> Tree:
    """The options are those of `Recipe.fit` that are not about the columns."""
    recipe.check(len(dataset.target.categories))
    return watched(_fit if dataset.weights_are else _fit_either_way, recipe, dataset, progress, **options)


def watched(
    fit_by: Callable[..., Tree], recipe: RecipeLike, dataset: Dataset, progress: bool, **options: Any
) -> Tree:
    """With a progress bar, if one is wanted."""
    if not progress:
        return fit_by(recipe, dataset, **options)
    from dtcore.builder.progress import watching

    with watching(recipe) as with_bar:
        return attrs.evolve(fit_by(with_bar, dataset, **options), recipe=recipe.to_dict())


def _fit(recipe: RecipeLike, dataset: Dataset, **options: Any) -> Tree:
    with begin(recipe, dataset, **options) as context:
        return build(context)


def build(context: TreeContext) -> Tree:
    """Grow and prune the tree of a whole fit."""
    tree = conclude(context._build(context.recipe.pruning), context)
    if tree.n_nodes > 1:
        return tree
    return attrs.evolve(tree, why_one_leaf=f"The tree is one leaf: {why_one_leaf(context, context._cuts)}.")


@contextlib.contextmanager
def begin(
    recipe: RecipeLike,
    dataset: Dataset,
    n_trees: int = 1,
    bins: int | None = None,
    *,
    class_weight: Any = None,
    costs: Any = None,
    validation: tuple[Any, Any] | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    tuning: Tuning | None = None,
) -> Iterator[TreeContext]:
    """The context of all the rows that trees may grow on, with threads that last while it is open.

    `bins` is that of `ColumnIndex`.
    """
    if not isinstance(seed, numbers.Integral):
        raise DataTypeError(f"seed must be a whole number; got {seed!r}.")
    _keep_freed_memory()
    dataset = recipe.hooks.prepare(dataset, int(seed))
    dataset = dataset if validation is None else with_validation(dataset, validation)
    target, tuning = target_for(recipe, dataset, class_weight, costs), tuning or _USUAL
    is_large = n_trees * len(dataset) * len(dataset.table.columns) >= 6 * tuning.thread_cells
    with ThreadPool(count_threads(n_jobs, is_large=is_large)) as pool:
        shared = Fit(dataset, target, int(seed), tuning, pool, bins)
        yield TreeContext(
            shared, recipe, _growing_rows(dataset, target), seed=int(seed), nested=False, kept=True
        )


def conclude(tree: Tree, context: Context) -> Tree:
    """A context's tree as its user gets it, once it is pruned."""
    target, dataset = context.target, context.dataset
    if target.costs is not None and context.recipe.has(Trait.PROPORTIONAL):
        # Costs must not stay in the shares, since the choice of a label would count them a second time.
        counts = tree.structure.counts if target.priors is None else tree.structure.counts * target.priors
        tree = attrs.evolve(tree, structure=with_shares_by(tree.structure, counts.sum(axis=1)))
    if dataset.left_out:
        context.notes["left_out"] = dict(dataset.left_out)
    return tree if tree.notes is context.notes else attrs.evolve(tree, notes=context.notes)


def target_for(recipe: RecipeLike, dataset: Dataset, class_weight: Any, costs: Any) -> Target:
    check_several_targets(recipe, dataset)
    target = recipe.hooks.target(dataset)
    weighting = weighting_for(dataset, class_weight, costs, is_own=target is not None)
    return usual_target(dataset, weighting) if target is None else target


def check_several_targets(recipe: RecipeLike, dataset: Dataset) -> None:
    if dataset.target_names and not recipe.has(Trait.SEVERAL_TARGETS):
        raise RecipeError(
            f"{name_of(recipe.criterion)} takes one target, and y has {len(dataset.target_names)} columns."
        )


def weighting_for(dataset: Dataset, class_weight: Any, costs: Any, *, is_own: bool) -> ClassWeighting:
    """`is_own` says that a component brings the target."""
    if is_own and (class_weight is not None or costs is not None):
        raise DataError("class_weight and costs are for classes, and this recipe has a target of its own.")
    return weigh_classes(dataset, class_weight, costs)


def usual_target(dataset: Dataset, weighting: ClassWeighting) -> Target:
    return Classes(dataset, weighting) if dataset.target.categories else Numbers(dataset)


def _growing_rows(dataset: Dataset, target: Target) -> Sample:
    """All the rows but those that are held back, or whose class has a weight of 0."""
    sample, factors = dataset.sample(), target.label_weights
    if dataset.held_back is not None:
        sample = Sample.weighted(sample.by_row(len(dataset)) - dataset.held_back.by_row(len(dataset)))
    if factors is not None and not factors.all():
        sample = Sample.weighted(sample.by_row(len(dataset)) * (factors[target.labels] > 0))
    return sample


def _fit_either_way(recipe: RecipeLike, dataset: Dataset, **options: Any) -> Tree:
    """Large whole weights may be counts or a survey's. That need not be settled if the tree is the same."""
    scaled = as_used(dataset.weights, "relative")
    relative = _fit(recipe, attrs.evolve(dataset, weights=scaled, weights_are="relative"), **options)
    counted = _fit(recipe, attrs.evolve(dataset, weights_are="counts"), **options)
    if not _predict_alike(relative, counted):
        raise DataError(UNSETTLED_WEIGHTS)
    return counted


def _predict_alike(one: Tree, other: Tree) -> bool:
    if one.values.shape != other.values.shape or not np.allclose(one.values, other.values, 1e-9, 0):
        return False
    sums = {name: getattr(other.structure, name) for name in ("counts", "moments", "shares")}
    structure = attrs.evolve(one.structure, **sums)
    return (
        attrs.evolve(one, structure=structure, values=other.values, class_weights=other.class_weights)
        == other
    )


@functools.cache
def _keep_freed_memory() -> None:
    """Make glibc keep freed memory for its next use, which saves a fifth of the time of a fit.

    It hands large blocks back to the system, to be cleared again, until it has once freed a block this large.
    """
    np.empty(31 * 2**20, np.uint8)
