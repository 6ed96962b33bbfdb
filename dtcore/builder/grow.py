"""The builder's loop."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from dtcore.arrays import Floats, Ints, frozen
from dtcore.builder.batch import UNIT_WEIGHTS, Batch, Lineage
from dtcore.builder.children import Children, Pending
from dtcore.builder.draft import Draft
from dtcore.builder.search import search
from dtcore.hooks.candidates import WEIGHT_TOLERANCE
from dtcore.hooks.nodes import Nodes
from dtcore.threads import Crew
from dtcore.tree import Structure

if TYPE_CHECKING:
    from dtcore.builder.context import Context


def grow(context: Context) -> Structure:
    """Grow the whole tree. Its thresholds are still ranks."""
    counts, moments = frozen(context.root_counts[None]), frozen(_root_moments(context))
    weight, seeds = frozen(np.array([context.weight])), Lineage(context.root_seed)
    draft = Draft(counts, moments)

    def root() -> Batch:
        n_rows, weights = len(context.classes), context.row_weights
        return Batch(
            context, 0, np.zeros(1, np.int64), counts, weight, moments, seeds, np.array([n_rows]),
            np.array([0, n_rows]), np.arange(n_rows, dtype=np.uint32), context.classes.copy(),
            UNIT_WEIGHTS if weights is None else weights.copy(), context.grid.take_lists(),
        )  # fmt: skip

    mixed = moments[0, 1] > 0 if context.is_regression else weight[0] - counts.max() >= WEIGHT_TOLERANCE
    if mixed and not context.hooks.stop(Nodes(counts, weight, moments, 0, seeds), context):
        descend(root, draft, context.crew)
    return draft.structure()


def descend(start: Callable[[], Batch], draft: Draft, crew: Crew) -> None:
    """The recursion, on a stack of its own so that depth is no limit."""
    stack = [start]
    while stack:
        crew.check()
        pending = split(stack.pop()(), draft)
        if len(pending) > 1 and crew.idle:
            crew.map(lambda batch: descend(batch, draft, crew), pending[::-1])
        else:
            stack += pending


def split(batch: Batch, draft: Draft) -> Sequence[Pending]:
    """Split the nodes of a batch that have a good enough test. Returns the batches of their open children."""
    context, hooks = batch.context, batch.context.hooks
    rivals = search(batch)
    splits = hooks.choose_column(rivals, context)
    if splits is not None:
        accepted = hooks.accept(splits, context)
        if accepted is not None and (n_accepted := np.count_nonzero(accepted)) < len(splits):
            kept = splits.node[accepted], splits.column[accepted], splits.score[accepted]
            splits = rivals.take(*kept) if n_accepted else None
    if splits is None:
        _report(batch, batch.weight, slice(0))
        return []
    children = Children(batch, splits, hooks.route_missing(splits, context))
    draft.attach(children)
    still_open = children.still_open()
    _report(batch, children.weight, still_open)
    return children.in_batches(still_open)


def _report(batch: Batch, weights: Floats, still_open: Ints | slice) -> None:
    if "dtcore_settled" in batch.context.hooks.answered:
        weight = float(batch.weight.sum() - weights[still_open].sum())
        batch.context.hooks.notify("dtcore_settled", weight=weight, context=batch.context)


def _root_moments(context: Context) -> Floats:
    if not context.is_regression:
        return np.empty((1, 0))
    y = context.targets
    mean = y[0] + np.average(y - y[0], weights=context.row_weights)
    return np.array([[mean, np.average((y - mean) ** 2, weights=context.row_weights)]])
