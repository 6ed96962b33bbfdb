"""Tests and leaves as SQL expressions over a cleaned row. Whole rows and shared rows both use them."""

import math
from collections.abc import Mapping, Sequence

from dtcore.errors import ExportError
from dtcore.export.sql.inputs import Input
from dtcore.export.sql.writer import Writer
from dtcore.tree.conditions import Categories, Condition, Cut, Intervals, Known, Linear, Test
from dtcore.tree.leaves import Constant, Leaf, LinearModel
from dtcore.tree.nodes import Node
from dtcore.tree.terms import Term


class Expressions:
    """A test is written as the value that it looks at, and for each branch a condition on that value."""

    def __init__(self, inputs: Mapping[int, Input], writer: Writer) -> None:
        self._inputs, self.writer = inputs, writer

    def value(self, test: Test) -> str:
        """What a test looks at; NULL if the row has no value for it."""
        match test:
            case Cut() | Intervals() | Categories() | Known():
                return self._inputs[test.position].cell
            case Linear():
                products = [f"{self.writer.operand(t.weight)} * {self._cell(t)}" for t in test.terms]
                return self.writer.not_nan.format(self._sum(products, "test"))
        raise ExportError(f"The SQL export has no form for a test of the kind {type(test).__name__}.")

    def encoded_value(self, test: Test) -> str:
        """`value`, with a category as its code."""
        return self.value(test) if test.terms else self._inputs[test.position].encoded()

    def meets(self, test: Test, condition: Condition) -> str | None:
        """True for the known values in one of the test's conditions. None if it has no values."""
        if condition.is_empty:
            return None
        if condition.codes is not None:
            return self._inputs[test.position].is_one_of(condition.codes, negated=condition.negated)
        value = self.value(test)
        bounds: Sequence[tuple[str, float | None]] = ((">", condition.above), ("<=", condition.at_most))
        if not self.writer.infinity:  # Every value is then above minus infinity.
            if condition.at_most == -math.inf:
                return None
            bounds = tuple((sign, bound) for sign, bound in bounds if bound != -math.inf)
        sides = [f"{value} {sign} {self.writer.number(bound)}" for sign, bound in bounds if bound is not None]
        return " AND ".join(sides) or f"{value} IS NOT NULL"

    def ends_at(self, test: Test) -> str | None:
        """True for the known values that have no branch."""
        return self.meets(test, test.leftover().shortest())

    def held_up(self, node: Node, test: Test) -> str | None:
        """True for the rows that a node with this test shares or refuses."""
        if node.missing == "one_way":
            return None
        unplaced = [f"({self._unplaced(surrogate)})" for surrogate in node.surrogates]
        return " AND ".join([f"{self.value(test)} IS NULL", *unplaced])

    def leads_to(self, node: Node, test: Test, child: Node) -> str | None:
        """True for the rows that take this branch whole. None if there are none."""
        branch = child.branch or 0
        known = self.meets(test, node.conditions[branch])
        is_default = node.missing == "one_way" and child.share > 0
        if not node.surrogates:
            missing = f"{self.value(test)} IS NULL" if is_default else None
            return f"({known} OR {missing})" if known and missing else known or missing
        # In numbers, since a condition is no value in SQL Server.
        arms = [(known, 1), (f"{self.value(test)} IS NOT NULL", 0)]
        for surrogate, conditions in zip(node.surrogates, node.surrogate_conditions, strict=True):
            arms += [
                (self.meets(surrogate, conditions[branch]), 1),
                (f"NOT ({self._unplaced(surrogate)})", 0),
            ]
        whens = " ".join(f"WHEN {condition} THEN {result}" for condition, result in arms if condition)
        return f"CASE {whens} ELSE {int(is_default)} END = 1"

    def _unplaced(self, surrogate: Test) -> str:
        return " OR ".join(filter(None, [f"{self.value(surrogate)} IS NULL", self.ends_at(surrogate)]))

    def output(self, leaf: Leaf, position: int) -> str:
        """One of a leaf's numbers."""
        match leaf:
            case Constant():
                return self.writer.number(leaf.values.item(position))
            case LinearModel():
                start = self.writer.number(leaf.prediction)
                return (
                    f"{start} + {self._sum(list(map(self._amount, leaf.terms)), 'leaf')}"
                    if leaf.terms
                    else start
                )

    def _cell(self, term: Term) -> str:
        return self._inputs[term.position].encoded()

    def _amount(self, term: Term) -> str:
        """What a term adds to a leaf, which is 0 if its value is missing."""
        write = self.writer.operand
        if term.code is None:
            centre = write(term.centre)
            value = f"COALESCE({self._cell(term)}, {centre})"
            for function, end in ((self.writer.greatest, term.low), (self.writer.least, term.high)):
                value = f"{function}({value}, {write(end)})" if math.isfinite(end) else value
            return f"{write(term.weight)} * ({value} - {centre})"
        source = self._inputs[term.position]
        is_it = source.is_one_of([term.code], qualified=True)
        arms = f"WHEN {is_it} THEN {write(term.at(term.code))} WHEN {source.qualified} IS NULL THEN 0"
        return f"CAST(CASE {arms} ELSE {write(term.at(-1))} END AS {self.writer.double})"

    def _sum(self, amounts: Sequence[str], owner: str) -> str:
        """A database adds them from left to right, as `predict` does, so both round alike."""
        if len(amounts) > self.writer.max_terms:
            raise ExportError(
                f"A linear {owner} has {len(amounts):,} terms, and the SQL export takes at most "
                f"{self.writer.max_terms:,}. Fit with fewer terms."
            )
        return f"({' + '.join(amounts)})"
