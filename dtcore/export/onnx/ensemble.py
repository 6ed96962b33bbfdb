"""Tests as the two-way nodes of a TreeEnsemble. This is the one place that knows how each kind is followed."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from dtcore.errors import ExportError
from dtcore.export.onnx.graph import Graph
from dtcore.kernels.records import CATEGORIES, CUT, INTERVALS, KNOWN, LINEAR

if TYPE_CHECKING:
    from dtcore.tree.tree import Tree

_AT_MOST, _MEMBER = 0, 6
"""ONNX's modes BRANCH_LEQ and BRANCH_MEMBER."""

FAULTY_RUNTIME = "This runtime would follow the trees wrongly. Use a newer one, such as ONNX Runtime 1.32"

Place = int
"""A two-way node's index or, as its complement, a leaf's."""


class Ensemble:
    """Trees that each give one number for a row. They are built from the leaves up."""

    def __init__(self, features: dict[int, int]) -> None:
        """`features` has the place of each of the model's columns among the cells."""
        self._features = features
        self._sums: list[list[tuple[int, float]]] = []
        """The (cell, weight) terms of each linear test. Their sums follow the cells."""
        self._nodes: list[tuple[int, int, float, Place, Place, bool]] = []
        self._members: list[float] = []
        self._leaves: list[tuple[int, float]] = []
        self._roots: list[int] = []

    def leaf(self, number: float) -> Place:
        """Of the tree that is being built."""
        self._leaves.append((len(self._roots), number))
        return ~(len(self._leaves) - 1)

    def finish_tree(self, root: Place) -> None:
        self._roots.append(root if root >= 0 else self._cut(0, 0.0, root, root, root))

    def test(
        self, tree: "Tree", record: Sequence[Any], child: Callable[[int], Place], missing: Place
    ) -> Place:
        """Where a TEST record starts. `child` gives the place for a branch, or for NONE. It is asked once for each."""
        threshold, kind, column, below, otherwise, first, size = record
        feature, own, lists = self._features[column], slice(first, first + size), tree.structure
        if kind == LINEAR:
            terms = lists.terms[own].tolist()
            self._sums.append([(self._features[position], weight) for weight, _, position, _ in terms])
            feature = len(self._features) + len(self._sums) - 1
        if kind in (CUT, LINEAR):
            places = [child(below)] if below == otherwise else [child(below), child(otherwise)]
            bounds = [threshold]
        elif kind == INTERVALS:
            places, bounds = list(map(child, range(size + 1))), lists.bounds[own].tolist()
        elif kind == KNOWN:
            places, bounds = [child(0)], []
        elif kind == CATEGORIES:
            codes: dict[int, list[int]] = {}
            for code, branch in lists.groups[own].tolist():
                if branch != otherwise:
                    codes.setdefault(branch, []).append(code)
            places, bounds = [*map(child, codes), child(otherwise)], list(codes.values())
        else:
            raise ExportError(f"The ONNX export has no form for a test of kind {kind}.")
        start = self._halves(feature, places, bounds, missing)
        return start if missing in places else self._cut(feature, math.inf, start, missing, missing)

    def _halves(self, feature: int, places: list[Place], bounds: list[Any], missing: Place) -> Place:
        """Leads to places[i] for a value up to bounds[i], or among those codes, and else to the last place."""
        if len(places) == 1:
            return places[0]
        half = len(places) // 2
        low = self._halves(feature, places[:half], bounds[: half - 1], missing)
        high = self._halves(feature, places[half:], bounds[half:], missing)
        if not isinstance(bounds[0], list):
            return self._cut(feature, bounds[half - 1], low, high, low if missing in places[:half] else high)
        self._members += [*(code for codes in bounds[:half] for code in codes), math.nan]
        self._nodes.append((_MEMBER, feature, 0.0, low, high, missing in places[:half]))
        return len(self._nodes) - 1

    def _cut(self, feature: int, threshold: float, low: Place, high: Place, missing: Place) -> Place:
        self._nodes.append((_AT_MOST, feature, threshold, low, high, missing == low))
        return len(self._nodes) - 1

    def run(self, graph: Graph, cells: str) -> str:
        """[row, tree]"""
        if self._sums:
            cells = graph.op("Concat", cells, self._added_up(graph, cells), axis=1)
        modes, features, thresholds, low, high, missing_is_low = map(np.array, zip(*self._nodes, strict=True))
        trees, numbers = zip(*self._leaves, strict=True)
        return graph.op(
            "TreeEnsemble",
            cells,
            n_targets=len(self._roots),
            tree_roots=self._roots,
            nodes_modes=modes.astype(np.uint8),
            nodes_featureids=features.tolist(),
            nodes_splits=thresholds.astype(np.float64),
            nodes_truenodeids=np.maximum(low, ~low).tolist(),
            nodes_trueleafs=(low < 0).astype(int).tolist(),
            nodes_falsenodeids=np.maximum(high, ~high).tolist(),
            nodes_falseleafs=(high < 0).astype(int).tolist(),
            nodes_missing_value_tracks_true=missing_is_low.astype(int).tolist(),
            leaf_targetids=list(trees),
            leaf_weights=np.array(numbers, np.float64),
            membership_values=np.array(self._members, np.float64) if self._members else None,
        )

    def _added_up(self, graph: Graph, cells: str) -> str:
        """[row, linear test]. Terms are added in order, as in `predict`, so both round alike."""
        total = graph.constant(0.0)
        for is_there, terms in by_place(self._sums, (0, 0.0)):
            features, weights = zip(*terms, strict=True)
            products = graph.op("Mul", graph.columns(cells, features), np.array(weights))
            total = graph.op("Add", total, graph.op("Where", is_there, products, 0.0))
        return total


def checked_zero(graph: Graph) -> str:
    """A scalar 0, from two small trees that ONNX Runtime 1.22 gets wrong. There the run fails, and does not mislead.

    That release takes a root for a leaf if it leads to a node and a leaf of the same index, and loses members
    of a set that has 0.
    """
    probe = Ensemble({0: 0})
    for has_cut_above in True, False:
        no, yes = probe.leaf(0.0), probe.leaf(1.0)
        among = probe._halves(0, [yes, no], [[0, 3]], no)
        probe.finish_tree(probe._cut(0, math.inf, among, no, no) if has_cut_above else among)
    found = probe.run(graph, graph.constant([[0.0], [3.0], [1.0]]))
    n_wrong = graph.op("ReduceL1", graph.op("Sub", found, [[1.0], [1.0], [0.0]]), keepdims=0)
    return graph.op("Gather", np.zeros(1), graph.cast(n_wrong, np.int64), name=FAULTY_RUNTIME)


def by_place(lists: Sequence[Sequence[Any]], filler: Any) -> Iterator[tuple[Any, list[Any]]]:
    """The first item of each list, then the second, and so on, each with a mask of the lists that have one."""
    for place in range(max(map(len, lists))):
        is_there = np.array([place < len(own) for own in lists])
        yield is_there, [own[place] if place < len(own) else filler for own in lists]
