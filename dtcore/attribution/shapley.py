"""Shapley values for a tree, or for the mean of a forest's trees."""

import itertools
import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from dtcore.arrays import Floats, frozen
from dtcore.attribution.kernels import Path, Walk, add_contributions
from dtcore.attribution.result import Contributions
from dtcore.attribution.walk import plan_walk
from dtcore.data import Encoded
from dtcore.errors import DataTypeError
from dtcore.kernels.records import Routes
from dtcore.threads import ThreadPool, count_threads
from dtcore.tree import Model, Tree
from dtcore.tree.unseen import warn_of_unseen_columns

LANES = 256
"""Rows times points in a block: enough for long inner loops, and few enough to stay in a near cache."""

SCRATCH_CELLS = 1 << 22
"""A block has fewer rows if a thread's scratch would pass this, as with thousands of levels or classes."""

STEPS_PER_TASK = 1 << 23
"""Edges times lanes: some hundredths of a second, which is worth a thread and keeps Ctrl-C prompt."""

FEW_ROWS = 16
"""Up to this many, planning a walk takes longer than walking it. The plans are then kept for the next call."""


class _Planned(NamedTuple):
    walk: Walk
    routes: Routes
    base: Floats
    n_levels: int


_kept_walks: weakref.WeakKeyDictionary[object, list[_Planned]] = weakref.WeakKeyDictionary()
"""By the model's predictor, which lives as long as the model does."""


def contributions(model: Model, X: Any, *, n_jobs: int | None = None) -> Contributions:
    """See `Model.contributions`."""
    trees: Sequence[Tree] | None = [model] if isinstance(model, Tree) else getattr(model, "trees", None)
    if trees is None:
        raise DataTypeError(f"Contributions are for trees and forests. For {model.kind}, use explain.")
    predictor = model._predictor  # validates the model, since the kernels check no bounds
    rows = _read(model, X)
    # Either call refuses the rows that `predict` does.
    labels = predictor.labels(rows.cells, n_jobs) if model.classes else None
    if labels is None:
        predictor.values(rows.cells, n_jobs, 1)

    outputs = model.classes or model.output_names[: model.n_predicted]
    walks: Iterable[_Planned] = _kept_walks.get(predictor) or _plans(trees, len(outputs))
    if len(rows.cells) <= FEW_ROWS:
        walks = _kept_walks[predictor] = list(walks)
    values, base = np.zeros((*rows.cells.shape, len(outputs))), np.zeros(len(outputs))
    with ThreadPool(count_threads(n_jobs, is_large=len(values) > FEW_ROWS)) as pool:
        for planned in walks:
            base += planned.base
            _add_tree(planned, rows.cells, values, pool)
    return Contributions(values, base, outputs, model.columns, rows, labels)


def _read(model: Model, X: Any) -> Encoded:
    """All columns, since a plot shows their values, and a copy, since the result keeps them."""
    rows = model._encoded(X)
    if rows.unseen:
        used = {column.name for column in itertools.compress(model.columns, model.columns_used)}
        unseen = {name: count for name, count in rows.unseen.items() if name in used}
        warn_of_unseen_columns(rows._replace(unseen=unseen), model.columns, stacklevel=4)
    return rows._replace(cells=frozen(np.array(rows.cells, order="C")))


def _plans(trees: Sequence[Tree], n_outputs: int) -> Iterator[_Planned]:
    """Each tree's walk, scaled to its part of the mean."""
    for tree in trees:
        walk, base = plan_walk(tree, n_outputs)
        walk = walk._replace(point_weights=walk.point_weights / len(trees))
        yield _Planned(walk, tree.structure.routes, base / len(trees), int(walk.edges["level"].max()) + 1)


def _add_tree(planned: _Planned, cells: Floats, values: Floats, pool: ThreadPool) -> None:
    walk, routes, _, n_levels = planned
    n_points, n_outputs = len(walk.points), values.shape[2]
    cells_per_lane = n_levels * (4 + n_outputs) + len(walk.columns) * n_outputs
    block = min(LANES, SCRATCH_CELLS // cells_per_lane) // n_points
    block = max(min(block - block % 8 or block, len(cells)), 1)  # a multiple of 8 fills the vector registers
    n_lanes = block * n_points
    rows_per_task = block * max(STEPS_PER_TASK // (len(walk.edges) * n_lanes * n_outputs), 1)

    def run_task(start: int) -> None:
        rows = slice(start, start + rows_per_task)
        present, inverse, lever, product = np.empty((4, n_levels, n_lanes))
        path = Path(
            edge=np.empty(n_levels, np.int64),
            absent=np.empty(n_levels),
            present=present,
            inverse=inverse,
            lever=lever,
            product=product,
            beneath=np.empty((n_levels, n_outputs, n_lanes)),
            has_sum=np.zeros((n_levels, n_outputs), np.bool_),
            branch=np.empty((n_levels, block), np.int64),
            t=np.empty(n_lanes),
        )
        credit = np.zeros((len(walk.columns), n_outputs, n_lanes))
        add_contributions(walk, routes, cells[rows], path, credit, values[rows])

    pool.map(run_task, range(0, len(cells), rows_per_task))
