"""Any tree: one that shares rows among branches, tries surrogates, or has linear leaves.

It goes down a level at a time, with each row's weight at each node of the level. So the work on a row grows with
the number of nodes, and not with the depth alone.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from dtcore.arrays import Floats
from dtcore.export.onnx.ensemble import Ensemble, by_place
from dtcore.export.onnx.graph import Graph
from dtcore.export.onnx.whole_rows import REFUSAL
from dtcore.kernels.records import MISSING, NONE
from dtcore.tree.leaves import LinearModel
from dtcore.tree.terms import Term

if TYPE_CHECKING:
    from dtcore.tree.tree import Tree


def mix(graph: Graph, tree: "Tree", values: Floats, cells: str, features: dict[int, int]) -> str:
    """[row, output]: the sum of values[node, output] over each row's ends, by weight."""
    structure, op = tree.structure, graph.op
    starts = np.searchsorted(structure.depths, np.arange(tree.depth + 2))
    weights = op("Expand", 1.0, op("Shape", graph.columns(cells, [0])))  # [row, node of the level]
    total, refused = graph.constant(0.0), None
    for start, stop in zip(starts[:-1], starts[1:], strict=True):  # noqa: RUF007
        nodes = np.arange(start, stop)
        leaves, inner = nodes[structure.is_leaf[nodes]], nodes[~structure.is_leaf[nodes]]
        ends = [(leaves, graph.columns(weights, leaves - start))] if len(leaves) else []
        if len(inner):
            branches = _branches(graph, tree, inner.tolist(), cells, features)
            weights = graph.columns(weights, inner - start)
            ends.append((inner, op("Where", op("Equal", branches, float(NONE)), weights, 0.0)))
            n_children = structure.links["n_children"][inner]
            parents, children = np.arange(len(inner)).repeat(n_children), stop + np.arange(n_children.sum())
            shares = structure.shares[children]
            if (refuses := np.bincount(parents, shares) == 0).any():
                held = op("Where", op("Equal", branches, float(MISSING)), weights, 0.0)
                here = op("MatMul", held, refuses.astype(np.float64))
                refused = op("Add", refused, here) if refused else here
            taken, own = (
                graph.columns(branches, parents),
                children - structure.links["first_child"][inner][parents],
            )
            whole = graph.cast(op("Equal", taken, own.astype(np.float64)), np.float64)
            parts = op("Where", op("Equal", taken, float(MISSING)), shares, whole)
            weights = op("Mul", graph.columns(weights, parents), parts)
        for own_nodes, own_weights in ends:
            if tree.slopes is None:
                total = op("Add", total, op("MatMul", own_weights, values[own_nodes]))
            else:
                amounts = op("Mul", own_weights, _equations(graph, tree, own_nodes.tolist(), cells, features))
                amounts = op("Where", op("Greater", own_weights, 0.0), amounts, 0.0)
                total = op("Add", total, op("ReduceSum", amounts, np.array([1])))
    if refused:
        check = op("Gather", np.zeros((1, 1)), graph.cast(op("Ceil", refused), np.int64), name=REFUSAL)
        total = op("Add", total, check)
    return total


def _branches(graph: Graph, tree: "Tree", nodes: Sequence[int], cells: str, features: dict[int, int]) -> str:
    """[row, node]: the branch that its test or a surrogate gives. Otherwise NONE if it ends there, or MISSING."""
    structure, ensemble = tree.structure, Ensemble(features)

    def or_next(branch: int) -> int:
        return fallback if branch == NONE else ensemble.leaf(branch)

    for node in nodes:
        _, _, first, n_surrogates = structure.links[node].item()
        fallback = ensemble.leaf(MISSING)
        for surrogate in reversed(structure.surrogates[first : first + n_surrogates].tolist()):
            fallback = ensemble.test(tree, surrogate, or_next, fallback)
        ensemble.finish_tree(ensemble.test(tree, structure.tests[node].item(), ensemble.leaf, fallback))
    return ensemble.run(graph, cells)


def _equations(graph: Graph, tree: "Tree", nodes: Sequence[int], cells: str, features: dict[int, int]) -> str:
    """[row, node], or just [node] if none has a term: what each linear leaf predicts."""
    op, leaves = graph.op, [tree.node(node).leaf for node in nodes]
    lists = [leaf.terms if isinstance(leaf, LinearModel) else () for leaf in leaves]
    total, any_column = graph.constant(0.0), next(iter(features))
    for is_there, terms in by_place(lists, Term(tree.columns[any_column], any_column, 0.0)):
        given = graph.columns(cells, [features[term.position] for term in terms])
        codes = np.array([np.nan if term.code is None else float(term.code) for term in terms])
        low, high, centres, slopes = np.array([(t.low, t.high, t.centre, t.weight) for t in terms]).T
        value = op("Where", np.isnan(codes), given, graph.cast(op("Equal", given, codes), np.float64))
        amounts = op("Mul", slopes, op("Sub", op("Min", op("Max", value, low), high), centres))
        is_known = op("And", is_there, op("Not", op("IsNaN", given)))
        total = op("Add", total, op("Where", is_known, amounts, 0.0))
    return op("Add", tree.values[nodes, 0], total)
