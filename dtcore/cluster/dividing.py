"""Send the rows of a spread node to its children, each of which gets blocks of its own."""

import functools
from typing import Any, NamedTuple

import numpy as np

from dtcore.arrays import Floats, Ints
from dtcore.cluster.blocks import Blocks, Selection, Spine
from dtcore.cluster.brief import Setting, sample_of
from dtcore.cluster.recount import Counted
from dtcore.cluster.workers import Held
from dtcore.kernels.weights import round_weights
from dtcore.rows.recount import FreshRecount
from dtcore.tree import Structure


class _Routed(NamedTuple):
    """A block's rows at the children. One that is shared out has a part at each."""

    rows: Ints
    children: Ints
    weights: Floats | None
    counted: Counted


class Division:
    """The children are counted at once. Their rows are moved only when they are asked for."""

    def __init__(self, blocks: Blocks, setting: Held, stump: Structure) -> None:
        """`stump` is the node and its children, with their steered counts."""
        self._blocks, workers = blocks, blocks.workers
        columns = {int(stump.tests["column"][0]), *stump.packed().terms["column"].tolist()}
        self._routed = blocks.map(_route, columns, setting, workers.share(stump))
        counted, sizes = zip(*workers.gather(workers.map(_measure, self._routed)), strict=True)
        self.counted, self._sizes = Counted.total(list(counted)), np.array(sizes)
        self.sizes: Ints = self._sizes.sum(axis=0)
        """[child]: its rows."""

    def groups(self, children: Ints, most_rows: int) -> list[Ints]:
        """Each large child alone, and the small ones in groups of at most this many rows."""
        groups: list[list[int]] = []
        room = 0
        for child in children[self.sizes[children].argsort(kind="stable")].tolist():
            if self.sizes[child] > room:
                groups.append([])
                room = most_rows
            groups[-1].append(child)
            room -= self.sizes[child]
        return [np.array(sorted(group)) for group in groups]

    def blocks_of(self, children: Ints) -> Blocks:
        """If there are several, `spine.nodes` has each row's position among them."""
        sizes, workers = self._sizes[:, children].sum(axis=1).tolist(), self._blocks.workers
        used = np.flatnonzero(sizes).tolist()
        selecting = functools.partial(_select, children, len(self.sizes))
        selections = dict(zip(used, workers.map(selecting, [self._routed[at] for at in used]), strict=True))
        return self._blocks.select(selections, sizes)  # type: ignore[arg-type]


def _route(setting: Setting, stump: Structure, spine: Spine, cells: Any) -> _Routed:
    recount = FreshRecount(stump, setting.target(spine, cells), sample_of(spine))
    rows, nodes, weights = recount._ends
    counted, children = Counted.of(recount), (nodes - 1).astype(np.int32)
    if len(rows) == len(spine):
        return _Routed(rows, children, spine.weights, counted)
    # As in memory, the parts are rounded so that sums within each child are exact.
    shared = np.flatnonzero(np.bincount(rows)[rows] > 1)
    shared, weights = shared[children[shared].argsort(kind="stable")], weights.copy()
    for parts in np.split(shared, np.flatnonzero(np.diff(children[shared])) + 1):
        own = weights[parts]
        round_weights(own, float(stump.counts[nodes[parts[0]]].sum()))
        weights[parts] = own
    return _Routed(rows, children, weights, counted)


def _measure(routed: _Routed) -> tuple[Counted, Ints]:
    return routed.counted, np.bincount(routed.children, minlength=len(routed.counted.counts) - 1)


def _select(children: Ints, n_children: int, routed: _Routed) -> Selection:
    places = np.full(n_children, -1, np.int32)
    places[children] = np.arange(len(children))
    nodes = places[routed.children]
    parts = np.flatnonzero(nodes >= 0)
    changes = {
        "weights": None if routed.weights is None else routed.weights[parts],
        "nodes": nodes[parts] if len(children) > 1 else None,
    }
    return Selection(routed.rows[parts], changes)
