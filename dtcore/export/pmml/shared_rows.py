"""A tree that shares rows among branches, or has linear leaves, as arithmetic.

PMML has a way to share a row, `weightedConfidence`, but programs refuse it or get it wrong. So each test is a small
model of its own, which gives the branch. Derived fields then hold the row's weight at each node.
"""

import math
from collections.abc import Iterator
from functools import reduce
from typing import TYPE_CHECKING

from dtcore.export.pmml.fields import Derived, Fields
from dtcore.export.pmml.markup import apply, block, element, number, ref, schema, total, weighted_total
from dtcore.export.pmml.predicates import ALWAYS, Predicates
from dtcore.kernels.records import MISSING, NONE
from dtcore.tree.leaves import LinearModel
from dtcore.tree.nodes import Node
from dtcore.tree.terms import Term

if TYPE_CHECKING:
    from dtcore.tree.tree import Tree

_ZERO, _ONE = number(0.0), number(1.0)


class SharedRows:
    """Gathers what the last model of a chain needs, for one tree or several."""

    def __init__(self, fields: Fields, derived: Derived) -> None:
        self._fields, self._derived = fields, derived
        self.models: list[str] = []
        """The tests."""
        self.read: dict[str, None] = {}
        """The fields of the chain that the derived ones read."""
        self.refused: list[str] = []
        """The weights of the parts that no branch takes."""

    def outputs(self, tree: "Tree", n_outputs: int) -> list[str]:
        """[output]: its expression."""
        ends = list(self._ends(tree))
        if tree.slopes is not None:
            # The equation of an end that the row does not reach may have no value.
            amounts = ((weight, apply("*", weight, self._equation(node))) for node, weight in ends)
            reached = [
                apply("if", apply("greaterThan", weight, _ZERO), own, _ZERO) for weight, own in amounts
            ]
            return [total(reached)]
        by_output = tree.values[[node.index for node, _ in ends], :n_outputs].T.tolist()
        return [weighted_total([weight for _, weight in ends], values) for values in by_output]

    def _ends(self, tree: "Tree") -> Iterator[tuple[Node, str]]:
        weights, predicates = {0: _ONE}, Predicates(tree, self._fields)
        for node in tree.nodes():
            weight = weights.pop(node.index)
            if node.test is None:
                yield node, weight
                continue
            branch = ref(self._branch(node, predicates))

            def part(taken: int, share: str = _ONE, otherwise: str = _ZERO, branch: str = branch) -> str:
                return apply("if", apply("equal", branch, number(taken)), share, otherwise)

            if not node.test.leftover().is_empty:
                yield node, ref(self._derived.add(f"ends({node.index})", part(NONE, weight)))
            if node.missing == "refused":
                self.refused.append(part(MISSING, weight))
            for at, child in enumerate(node.children):
                shared = part(MISSING, apply("*", weight, number(child.share))) if child.share else _ZERO
                weights[child.index] = ref(
                    self._derived.add(f"weight({child.index})", part(at, weight, shared))
                )

    def _branch(self, node: Node, predicates: Predicates) -> str:
        """The field with the branch that a row takes at a node. It is NONE if the row ends there, or MISSING."""
        structure, name = node.tree.structure, self._fields.names.new(f"branch({node.index})")
        predicates.read.clear()
        by_branch, _ = predicates.of_node(structure.tests.item(node.index), structure.links.item(node.index))
        ways = (element("Node", own, score=branch) for branch, own in {**by_branch, MISSING: ALWAYS}.items())
        output = element(
            "OutputField", name=name, optype="continuous", dataType="double", isFinalResult="false"
        )
        parts = schema(predicates.read), element("Output", output), element("Node", ALWAYS, *ways)
        self.models.append(block("TreeModel", parts, functionName="regression"))
        self.read[name] = None
        return name

    def _equation(self, node: Node) -> str:
        leaf = node.leaf
        assert isinstance(leaf, LinearModel)
        amounts = reduce(lambda left, right: apply("+", left, right), map(self._amount, leaf.terms), _ZERO)
        return apply("+", number(leaf.prediction), amounts)

    def _amount(self, term: Term) -> str:
        """What a term adds, which is 0 if its value is missing."""
        self.read[self._fields.cells[term.position]] = None
        value = cell = ref(self._fields.cells[term.position])
        if term.code is None:
            for function, end in ("max", term.low), ("min", term.high):
                value = apply(function, value, number(end)) if math.isfinite(end) else value
            amount = apply("*", number(term.weight), apply("-", value, number(term.centre)))
        else:
            amount = apply(
                "if", apply("equal", cell, number(term.code)), number(term.at(term.code)), number(term.at(-1))
            )
        return apply("if", apply("isMissing", cell), _ZERO, amount)
