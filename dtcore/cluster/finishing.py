"""A node whose rows fit on one worker is finished there, by the ordinary builder."""

import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from dtcore.arrays import Floats, Ints, Records, Seeds, as_frozen
from dtcore.builder.grow import Grower
from dtcore.cluster.blocks import Blocks, Spine, join
from dtcore.cluster.brief import Brief, SentFacts
from dtcore.cluster.workers import Held
from dtcore.data import Sample
from dtcore.index.columns import ColumnIndex
from dtcore.index.ranked import RankedTests
from dtcore.rows.node_rows import NodeRows
from dtcore.tree import Structure


def node_rows(task_bytes: int, n_columns: int, n_labels: int) -> int:
    """The most that one task takes on: their cells as they come and once joined, the index, and the tree."""
    return max(task_bytes // (100 + 28 * n_columns + 8 * n_labels), 1)


class Unplaced(NamedTuple):
    """A tree whose cuts have, for a threshold, the value below them."""

    structure: Structure
    above: Floats
    """[node]: the value above its cut. It is the threshold itself if that came with the test."""
    restricted: list[Seeds] = []  # noqa: RUF012

    @classmethod
    def of(cls, draft: Any, index: ColumnIndex) -> "Unplaced":
        low, high = (draft.structure(0, functools.partial(at_side, index, side)) for side in range(2))
        return cls(low, high.tests["threshold"].copy())


def at_side(index: ColumnIndex, side: int, tests: RankedTests) -> Records:
    return tests.placed(lambda cuts: [index.levels(column)[ranks[side]] for column, *ranks in cuts])


def on_one_worker(blocks: Blocks, function: Callable[..., Any], *shared: Held) -> Held:
    """`function(*shared, nodes)`, where `nodes` yields the spine and the cells of each node that the blocks hold."""
    return blocks.workers.submit(
        functools.partial(_with_nodes, function), blocks.spines, blocks.cells, *shared
    )


def _with_nodes(
    function: Callable[..., Any], spines: list[Spine], cells: list[list[Any]], *shared: Any
) -> Any:
    def nodes() -> Iterator[tuple[Spine, dict[int, Any]]]:
        spine, columns = Spine.joined(spines), [join(own) for own in cells]
        members: list[Any] = [slice(None)]
        if spine.nodes is not None:
            members = np.split(spine.nodes.argsort(kind="stable"), np.bincount(spine.nodes).cumsum()[:-1])
        for rows in members:
            yield spine.take(rows), {at: as_frozen(own[rows]) for at, own in enumerate(columns)}

    return function(*shared, nodes())


def grow_subtrees(facts: SentFacts, brief: Brief, nodes: Iterator[tuple[Spine, Any]]) -> list[Unplaced]:
    subtrees = []
    for at, (spine, cells) in enumerate(nodes):
        context = brief.context(spine, cells)
        grower = _Beneath(
            context._splitter(), context, [context._weighted], facts.received(brief.recipe, [at])
        )
        grower.whole = np.empty((0, 0)) if spine.whole is None else spine.whole[None].copy()
        subtrees.append(Unplaced.of(grower.grow(), context._index)._replace(restricted=context._restricted))
    return subtrees


class _Beneath(Grower):
    whole: Floats
    """[1, row]: its weight at the root of the whole tree; empty if all are 1."""

    def _root_rows(self, samples: list[Sample]) -> NodeRows:
        rows = super()._root_rows(samples)
        rows.whole, rows.has_new_parts = lambda: self.whole, True
        return rows


def change_subtrees(
    change: Callable[..., Any],
    seeds: Ints,
    brief: Brief,
    structures: list[Structure],
    nodes: Iterator[tuple[Spine, Any]],
) -> list[Structure]:
    changed = []
    for seed, structure, (spine, cells) in zip(seeds.tolist(), structures, nodes, strict=True):
        context = brief.context(spine, cells, seed)
        context._root_depth += 1
        changed.append(context._changed(structure, change))
    return changed
