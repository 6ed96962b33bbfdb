"""Grow a forest's trees, on this process's threads or on the workers of a joblib backend."""

import itertools
import sys
from collections.abc import Callable
from typing import Any

from dtcore.builder.context import TreeContext
from dtcore.builder.fit import begin, conclude
from dtcore.data import Dataset
from dtcore.hooks.context import Context
from dtcore.models.forest.bags import Bags
from dtcore.models.forest.packing import Packed, count_slots, pack
from dtcore.models.forest.settings import Settings
from dtcore.recipes import Recipe
from dtcore.tree import Tree


def bags_of(context: Context, settings: Settings) -> Bags:
    target = context.target
    return Bags(
        context.dataset,
        context.sample,
        context.seed,
        None if target.priors is None else target.priors[target.labels],
        bootstrap=settings.bootstrap,
        share=settings.sample_share,
    )


def grow_here(
    context: TreeContext, bags: Bags, positions: range, report: Callable[[int], None]
) -> list[Packed]:
    """The trees at these positions of the forest. `report` is told of each that is done."""

    def keep(_: int, tree: Tree, own: Context) -> Packed:
        report(1)
        return pack(conclude(tree, own), n_slots)

    n_slots = count_slots(context.columns)
    n_rows = len(positions) * len(bags.sample(0))
    return context._grow_each(positions, bags.sample, n_rows, keep, context.recipe.pruning)


def count_workers(n_jobs: int | None) -> int:
    """The processes of the backend that the user chose for joblib, or 0 if the trees are to be grown here."""
    if "joblib" not in sys.modules:
        return 0
    import joblib

    backend, configured = joblib.parallel.get_active_backend(prefer="threads")
    if getattr(backend, "supports_sharedmem", False) or backend.nesting_level:
        return 0
    n_workers = int(joblib.effective_n_jobs((configured or -1) if n_jobs is None else n_jobs))
    return n_workers if n_workers > 1 or hasattr(backend, "client") else 0


def grow_on_workers(
    recipe: Recipe,
    dataset: Dataset,
    settings: Settings,
    options: dict[str, Any],
    n_workers: int,
    report: Callable[[int], None],
) -> list[Packed]:
    """Each worker indexes the table once, and grows its share of the trees."""
    import joblib

    n_shares = min(n_workers, settings.n_trees)
    edges = [settings.n_trees * share // n_shares for share in range(n_shares + 1)]
    fit = joblib.wrap_non_picklable_objects(
        (recipe, settings, options | {"n_jobs": None}), keep_wrapper=False
    )
    calls = (joblib.delayed(_grow_share)(fit, dataset, range(*ends)) for ends in itertools.pairwise(edges))
    streams = joblib.parallel.get_active_backend()[0].supports_return_generator
    trees: list[Packed] = []
    for share in joblib.Parallel(n_workers, return_as="generator" if streams else "list", max_nbytes=None)(
        calls
    ):
        trees += share
        report(len(share))
    return trees


def _grow_share(fit: Any, dataset: Dataset, positions: range) -> list[Packed]:
    recipe, settings, options = fit
    with begin(recipe, dataset, len(positions), settings.bins, **options) as context:
        return grow_here(context, bags_of(context, settings), positions, lambda _: None)
