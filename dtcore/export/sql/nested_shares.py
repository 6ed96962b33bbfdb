"""Predictions for a row that missing values share among branches, where a subquery cannot be recursive.

A node's value is the sum of its children's, each times the part of the row that goes there:

    IF(x IS NULL OR x <= 5, IF(x IS NULL, 0.4, 1) * (...), 0) + IF(x IS NULL OR x > 5, ...)

So each node is written once, and the nesting is as deep as the tree. Spark takes minutes to parse that with CASE.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from dtcore.errors import ExportError
from dtcore.export.sql.expressions import Expressions
from dtcore.export.sql.inputs import lookup
from dtcore.tree.decision import CLASS_LEAD, class_scores
from dtcore.tree.nodes import Node

if TYPE_CHECKING:
    from dtcore.tree.tree import Tree

MAX_DEPTH = 60
MAX_CLASSES = 60
"""Each adds a level of nesting, and the servers' parsers have little stack."""

ONE_WAY = 'Fit with a policy that sends missing values one way, such as missing="best_branch".'
_ZERO, _ONE, _HEAVIER_THAN_ALL = "0e0", "1e0", "2e0"
_NO_NUMBER, _NO_NODE = "CAST(NULL AS DOUBLE)", "NULLIF(0, 0)"
"""Each has the type of its neighbours, since Spark gives up after converting types at 100 levels."""


class _Way(NamedTuple):
    """Where some of the rows at a node go on to."""

    condition: str
    factor: str | None
    """The part of the row that goes there, unless it is always all of it."""
    node: Node | None
    """None where the row is refused."""
    goes_on: bool = False
    """The node's own test follows. Otherwise the part ends there."""


class NestedShares:
    """Expressions on the cleaned row, and on `stages`. Each is NULL if the row is refused."""

    def __init__(self, tree: "Tree", sql: Expressions) -> None:
        self._tree, self._sql, self._writer = tree, sql, sql.writer
        if tree.depth > MAX_DEPTH:
            raise ExportError(
                f"The tree is {tree.depth:,} tests deep, and {sql.writer.dialect} can share rows among branches "
                f"only to a depth of {MAX_DEPTH}. Give max_depth. Or: {ONE_WAY}"
            )
        self._ways = cache(lambda node: list(self._ways_from(node)))
        self.stages: dict[str, dict[str, str]] = {}
        """For each lateral table in turn, the columns that these expressions need."""
        self._scores: list[str] = []

    def number(self, output: int, wanted: str) -> str:
        """One of the leaves' numbers, such as a class's probability."""
        if self._scores and self._tree.costs is None:
            return self._scores[output]
        return self._mixed(self._tree.root, lambda node: self._sql.output(node.leaf, output))

    def label(self, labels: list[str], wanted: str) -> str:
        """The class, as one of these literals. The classes are taken in order, as `decide` takes them."""
        tree, write, n_classes = self._tree, self._writer.number, len(labels)
        if n_classes > MAX_CLASSES:
            raise ExportError(
                f"The tree has {n_classes:,} classes, and {self._writer.dialect} can share rows among at most "
                f"{MAX_CLASSES}. {ONE_WAY}"
            )
        by_class = class_scores(tree.values, tree.costs).T.tolist()
        mixed = [self._mixed(tree.root, lambda node, own=own: write(own[node.index])) for own in by_class]  # type: ignore[misc]
        self._scores = scores = self._staged("dtcore_scores", mixed)

        def successor(best: int) -> str:
            """The class that takes over from this one, or else itself."""
            later = range(best + 1, n_classes)
            whens = [f"WHEN {scores[at]} - {scores[best]} > {write(CLASS_LEAD)} THEN {at}" for at in later]
            return f"CASE {' '.join(whens)} ELSE {best} END" if whens else str(best)

        best = successor(0)
        if n_classes > 2:
            successors = self._staged("dtcore_successors", list(map(successor, range(n_classes))))
            best = successors[0]
            for _ in range(n_classes - 2):
                best = self._writer.pick(best, successors)
            [best] = self._staged("dtcore_best", [best])
        label = lookup(best, [(str(at), literal) for at, literal in enumerate(labels)])
        return f"IF({scores[0]} IS NULL, NULL, {label})"

    def leaf(self, wanted: str) -> str:
        """The index of the heaviest end. Of those that weigh the same, it is the first, depth first.

        Each end's weight is written out from the root down, so that it rounds as it does in `apply`.
        """

        def weight(factors: tuple[str, ...]) -> str:
            return " * ".join(factors) or _ONE

        def heaviest(node: Node, factors: tuple[str, ...]) -> str:
            cases = []
            for way, own in self._with_factors(node, factors):
                result = _HEAVIER_THAN_ALL
                if way.node is not None:
                    result = heaviest(way.node, own) if way.goes_on else weight(own)
                cases.append(f"IF({way.condition}, {result}, {_ZERO})")
            return f"GREATEST({', '.join(cases)}, {_ZERO})"

        def first(node: Node, factors: tuple[str, ...]) -> str:
            cases = [
                f"IF({way.condition}, {first(way.node, own)}, {_NO_NODE})"
                if way.goes_on
                else f"IF(({way.condition}) AND {weight(own)} = {most}, {way.node.index}, {_NO_NODE})"
                for way, own in self._with_factors(node, factors)
                if way.node
            ]
            return f"COALESCE({', '.join([*cases, _NO_NODE])})"

        [most] = self._staged("dtcore_heaviest", [heaviest(self._tree.root, ())])
        return first(self._tree.root, ())

    def _staged(self, table: str, values: list[str]) -> list[str]:
        self.stages[table] = {f"{table}_{at}": value for at, value in enumerate(values)}
        return list(self.stages[table])

    def _mixed(self, node: Node, value_of: Callable[[Node], str]) -> str:
        parts = []
        for condition, factor, target, goes_on in self._ways(node):
            value = _NO_NUMBER
            if target is not None:
                value = self._mixed(target, value_of) if goes_on else value_of(target)
            if value not in ("0", _ZERO):
                part = f"{factor} * ({value})" if factor else value
                parts.append(f"IF({condition}, {part}, {_ZERO})")
        return _sum(parts)

    def _with_factors(self, node: Node, factors: tuple[str, ...]) -> Iterator[tuple[_Way, tuple[str, ...]]]:
        return ((way, (*factors, way.factor) if way.factor else factors) for way in self._ways(node))

    def _ways_from(self, node: Node) -> Iterator[_Way]:
        sql, test = self._sql, node.test
        assert test is not None
        held_up = sql.held_up(node, test)
        if leftover := sql.ends_at(test):
            yield _Way(leftover, None, node)
        if held_up and node.missing == "refused":
            yield _Way(held_up, None, None)
        for child in node.children:
            whole, factor = sql.leads_to(node, test, child), None
            if node.missing == "shared" and child.share:
                factor = f"IF({held_up}, {self._writer.number(child.share)}, {_ONE})"
            if condition := " OR ".join(filter(None, [factor and held_up, whole])):
                yield _Way(condition, factor, child, not child.is_leaf)


def _sum(parts: list[str]) -> str:
    """In halves, since a parser takes a long sum for a deep one."""
    if len(parts) <= 2:
        return " + ".join(parts) or _ZERO
    return f"({_sum(parts[: len(parts) // 2])}) + ({_sum(parts[len(parts) // 2 :])})"
