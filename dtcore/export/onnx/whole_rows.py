"""Trees in which a row takes one path. One TreeEnsemble finds the node where it ends in each."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from dtcore.export.onnx.ensemble import Ensemble
from dtcore.export.onnx.graph import Graph
from dtcore.export.routes import shares_rows
from dtcore.kernels.records import NONE

if TYPE_CHECKING:
    from dtcore.tree.tree import Tree

REFUSAL = "A row has a missing or unknown value, and this tree refuses missing values"
"""ONNX cannot raise an error, but a runtime names the operator in which an index is out of range."""


def is_whole(tree: "Tree") -> bool:
    """Whether just one route leads to each node, and each has constant outputs."""
    return not shares_rows(tree) and not tree.structure.has_surrogates and tree.slopes is None


def find_ends(graph: Graph, trees: Sequence["Tree"], cells: str, features: dict[int, int]) -> list[str]:
    """[tree][row]: the index of its node. It is past the last if the row is refused."""
    ensemble = Ensemble(features)
    for tree in trees:
        _add(ensemble, tree)
    ends = graph.op("Transpose", graph.cast(ensemble.run(graph, cells), np.int64))
    return [graph.op("Gather", ends, np.int64(at)) for at in range(len(trees))]


def _add(ensemble: Ensemble, tree: "Tree") -> None:
    structure, places = tree.structure, [0] * tree.n_nodes
    tests, links, shares = structure.tests.tolist(), structure.links.tolist(), structure.shares.tolist()

    def child(branch: int) -> int:
        return ensemble.leaf(node) if branch == NONE else places[first + branch]

    for node in reversed(range(tree.n_nodes)):
        first, n_children, _, _ = links[node]
        if not n_children:
            places[node] = ensemble.leaf(node)
            continue
        taker = next((at for at in range(first, first + n_children) if shares[at]), None)
        missing = ensemble.leaf(tree.n_nodes) if taker is None else places[taker]
        places[node] = ensemble.test(tree, tests[node], child, missing)
    ensemble.finish_tree(places[0])
