"""One CASE expression that predicts for every row that goes down the tree whole.

Each test's largest subtree carries on in the same CASE, and only the smaller ones nest. So the nesting is at
most log2 of the number of leaves, however deep the tree is.
"""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from dtcore.export.sql.expressions import Expressions
from dtcore.tree.conditions import Test
from dtcore.tree.nodes import Node

if TYPE_CHECKING:
    from dtcore.tree.tree import Tree

MAX_NESTING = 8
"""SQLite's parser overflows at about a dozen levels. Deeper tests are joined with AND instead."""


class WholeRows:
    """The result is NULL where a missing value is shared among branches, or refused."""

    def __init__(self, tree: "Tree", sql: Expressions, label: Callable[[Node], str]) -> None:
        self._tree, self._sql, self._label = tree, sql, label
        self._n_leaves = tree.structure.subtree_sums(np.ones(tree.n_nodes)).tolist()

    def expression(self) -> str:
        root = self._tree.root
        return self._label(root) if root.is_leaf else "\n".join(["CASE", *self._arms(root, 1, ()), "  END"])

    def _arms(self, node: Node, level: int, guards: tuple[str, ...]) -> Iterator[str]:
        """The lines inside a CASE, for rows that have reached the node if all guards hold."""
        indent = "  " * (level + 1)
        while node.test is not None:
            children = node.children
            largest = max(reversed(children), key=lambda child: self._n_leaves[child.index])
            leftover = self._sql.meets(node.test, node.test.leftover().shortest())
            for ending, result in ((self._held_up(node, node.test), "NULL"), (leftover, self._label(node))):
                if ending:
                    yield f"{indent}WHEN {' AND '.join([*guards, ending])} THEN {result}"
            for child in children:
                if child is largest or not (leads_here := self._leads_to(node, node.test, child)):
                    continue
                when = f"{indent}WHEN {' AND '.join([*guards, leads_here])} THEN"
                if child.is_leaf:
                    yield f"{when} {self._label(child)}"
                elif level < MAX_NESTING:
                    yield f"{when} CASE"
                    yield from self._arms(child, level + 1, ())
                    yield f"{indent}END"
                else:
                    yield from self._arms(child, level, (*guards, leads_here))
            node = largest
        if not guards:
            yield f"{indent}ELSE {self._label(node)}"
        else:
            yield f"{indent}WHEN {' AND '.join(guards)} THEN {self._label(node)}"

    def _held_up(self, node: Node, test: Test) -> str | None:
        """True for the rows that are shared or refused here."""
        if node.missing == "one_way":
            return None
        unplaced = [f"({self._unplaced(surrogate)})" for surrogate in node.surrogates]
        return " AND ".join([f"{self._sql.value(test)} IS NULL", *unplaced])

    def _unplaced(self, surrogate: Test) -> str:
        leftover = self._sql.meets(surrogate, surrogate.leftover().shortest())
        return " OR ".join(filter(None, [f"{self._sql.value(surrogate)} IS NULL", leftover]))

    def _leads_to(self, node: Node, test: Test, child: Node) -> str | None:
        """True for the rows that take this branch, of those that are not held up. None if there are none."""
        sql, branch = self._sql, child.branch or 0
        known = sql.meets(test, node.conditions[branch])
        is_default = node.missing == "one_way" and child.share > 0
        if not node.surrogates:
            missing = f"{sql.value(test)} IS NULL" if is_default else None
            return f"({known} OR {missing})" if known and missing else known or missing
        arms = [f"WHEN {sql.value(test)} IS NOT NULL THEN {known or 'FALSE'}"]
        for surrogate, conditions in zip(node.surrogates, node.surrogate_conditions, strict=True):
            placed = (
                f"{sql.value(surrogate)} IS NOT NULL"
                if surrogate.leftover().is_empty
                else f"NOT ({self._unplaced(surrogate)})"
            )
            arms.append(f"WHEN {placed} THEN {sql.meets(surrogate, conditions[branch]) or 'FALSE'}")
        return f"CASE {' '.join(arms)} ELSE {'TRUE' if is_default else 'FALSE'} END"
