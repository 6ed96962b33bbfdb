"""One CASE expression that predicts for every row that goes down the tree whole.

Each test's largest subtree carries on in the same CASE, and only the smaller ones nest. So the nesting is at
most log2 of the number of leaves, however deep the tree is.
"""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from dtcore.export.sql.expressions import Expressions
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
        return self._label(root) if root.is_leaf else self._case(list(self._arms(root, 1, ())), "  ")

    @staticmethod
    def _case(arms: list[str], indent: str) -> str:
        """A CASE needs a WHEN, and a test may have only one branch that any row can take."""
        if arms[0].lstrip().startswith("ELSE "):
            return arms[0].lstrip().removeprefix("ELSE ")
        return "\n".join(["CASE", *arms, f"{indent}END"])

    def _arms(self, node: Node, level: int, guards: tuple[str, ...]) -> Iterator[str]:
        """The lines inside a CASE, for rows that have reached the node if all guards hold."""
        indent = "  " * (level + 1)
        while node.test is not None:
            children = node.children
            largest = max(reversed(children), key=lambda child: self._n_leaves[child.index])
            leftover = self._sql.ends_at(node.test)
            for ending, result in (
                (self._sql.held_up(node, node.test), "NULL"),
                (leftover, self._label(node)),
            ):
                if ending:
                    yield f"{indent}WHEN {' AND '.join([*guards, ending])} THEN {result}"
            for child in children:
                if child is largest or not (leads_here := self._sql.leads_to(node, node.test, child)):
                    continue
                when = f"{indent}WHEN {' AND '.join([*guards, leads_here])} THEN"
                if child.is_leaf:
                    yield f"{when} {self._label(child)}"
                elif level < MAX_NESTING:
                    inner = self._case(list(self._arms(child, level + 1, ())), indent)
                    yield f"{when} {self._sql.writer.inner_case.format(inner)}"
                else:
                    yield from self._arms(child, level, (*guards, leads_here))
            node = largest
        if not guards:
            yield f"{indent}ELSE {self._label(node)}"
        else:
            yield f"{indent}WHEN {' AND '.join(guards)} THEN {self._label(node)}"
