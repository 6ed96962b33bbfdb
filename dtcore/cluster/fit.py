"""A whole fit on a cluster."""

import functools
import numbers
from typing import Any

import numpy as np

from dtcore.builder.fit import build, check_several_targets, usual_target, watched, weighting_for
from dtcore.cluster.blocks import Selection, Spine
from dtcore.cluster.brief import Setting
from dtcore.cluster.context import ClusterContext, ClusterFit
from dtcore.cluster.loading import Loaded
from dtcore.data import Dataset
from dtcore.errors import DataTypeError
from dtcore.hooks.fit import RecipeLike
from dtcore.threads import ThreadPool
from dtcore.tree import Tree
from dtcore.tuning import Tuning

MOST_NODES_AT_ONCE = 16
"""Each large node has a thread here that waits on its tasks, so that the workers have another's meanwhile."""


def fit_loaded(recipe: RecipeLike, loaded: Loaded, *, progress: bool = False, **options: Any) -> Tree:
    """The options are `class_weight`, `costs`, `seed` and `tuning`. The workers are left with nothing to do or hold."""
    recipe.check(len(loaded.dataset.target.categories))
    return watched(
        functools.partial(_fit, n_missing=loaded.n_missing), recipe, loaded.dataset, progress, **options
    )


def _fit(
    recipe: RecipeLike,
    given: Any,
    *,
    n_missing: dict[str, int],
    class_weight: Any = None,
    costs: Any = None,
    seed: int = 0,
    tuning: Tuning | None = None,
) -> Tree:
    if not isinstance(seed, numbers.Integral):
        raise DataTypeError(f"seed must be a whole number; got {seed!r}.")
    dataset: Any = recipe.hooks.prepare(given, int(seed))
    check_several_targets(recipe, dataset)
    target_of = recipe.hooks.target_maker(dataset)
    weighting = weighting_for(dataset, class_weight, costs, is_own=target_of is not None)
    setting = Setting(
        dataset.without_rows(),
        target_of or functools.partial(usual_target, weighting=weighting),
        np.array([n_missing[name] > 0 for name in dataset.table.names], np.bool_),
        bool(dataset.target_names) and any(dataset.by_block(_has_gaps)),
        int(seed),
        tuning or Tuning(),
    )
    blocks, workers = dataset.blocks, dataset.spines.workers
    [one_row] = workers.gather([workers.submit(_first_row, blocks.spines[0])])
    if weighting.factors is not None and not weighting.factors.all():
        selections = blocks.map_spines(functools.partial(_of_classes, weighting.factors > 0))
        blocks = blocks.select(selections, workers.gather(workers.map(_size, selections)))
    # The workers are left first, which wakes the threads that wait on them.
    with ThreadPool(min(2 * workers.n_threads - 1, MOST_NODES_AT_ONCE)) as pool, workers:
        fit = ClusterFit(dataset, setting, one_row, pool)
        return build(ClusterContext(fit, recipe, blocks, seed=int(seed), nested=False, kept=True))


def _has_gaps(block: Dataset) -> bool:
    return bool(np.isnan(block.y).any())


def _first_row(spine: Spine) -> Spine:
    return spine.take(np.zeros(1, np.intp))


def _of_classes(is_wanted: Any, spine: Spine) -> Selection:
    return Selection(np.flatnonzero(is_wanted[spine.y]), {})


def _size(selection: Selection) -> int:
    return len(selection.rows)
