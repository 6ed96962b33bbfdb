"""A subquery that predicts for a row that missing values share among branches.

The tree becomes a table of moves between states, which a recursive query follows with a weight. A state is a
node's test, one of its surrogates, or an end. The values of the ends that a row reaches are added up by weight.
"""

import itertools
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from dtcore.arrays import Floats
from dtcore.errors import ExportError
from dtcore.export.sql.constants import constant_table
from dtcore.export.sql.expressions import Expressions
from dtcore.export.sql.inputs import lookup
from dtcore.export.sql.nested_shares import ONE_WAY
from dtcore.tree.conditions import Condition, Test
from dtcore.tree.decision import CLASS_LEAD, class_scores
from dtcore.tree.leaves import LinearModel
from dtcore.tree.nodes import Node

if TYPE_CHECKING:
    from dtcore.tree.tree import Tree

REFUSED = -1
"""The state, and the class, of a row that the tree refuses."""

LEAST_WEIGHT = "1e-100"
"""A part this light stops shrinking: it changes no sum, and PostgreSQL raises an error on underflow."""


class _Move(NamedTuple):
    state: int
    col: int
    """The number of the column, or of the sum, that the state reads."""
    known: int
    """1 if it is for values above `low` and up to `high`, where None is no bound; 0 for a missing value."""
    low: float | None
    high: float | None
    target: int
    share: float = 1.0


_MOVE_TYPES = dict(zip(_Move._fields, (int, int, int, float, float, int, float), strict=True))
_SCORE_TYPES = {"state": int, "label": int, "score": float}


def _ranges(condition: Condition) -> Iterator[tuple[float | None, float | None]]:
    """(above, at most) for ranges that together hold the condition's encoded values."""
    if condition.is_empty:
        return
    if condition.codes is None:
        yield condition.above, condition.at_most
    elif condition.negated:
        edges = itertools.pairwise([-1, *condition.codes, len(condition.column.categories)])
        yield from ((low, high - 1) for low, high in edges if high > low + 1)
    else:
        yield from ((code - 1, code) for code in condition.codes)


class SharedRows:
    """Scalar subqueries on the cleaned row. Each is NULL if the row is refused, or unless `wanted` holds."""

    def __init__(self, tree: "Tree", sql: Expressions) -> None:
        self._tree, self._sql, self._writer = tree, sql, sql.writer
        self._spare_states = itertools.count(tree.n_nodes)
        self._ends = {index: index for index in np.flatnonzero(tree.structure.is_leaf).tolist()}
        """The state in which rows end at a node, by the node's index."""
        self._readers: dict[object, tuple[int, Test]] = {}
        """For each column or sum that is tested: its number, and one test that reads it."""
        moves = [move for node in tree.nodes() if node.test for move in self._moves_from(node, node.test)]
        self._moves = constant_table(self._writer, "m", _MOVE_TYPES, moves)

    def number(self, output: int, wanted: str) -> str:
        """One of the leaves' numbers, such as a class's probability."""
        tree = self._tree
        definitions, join = self._walk(tree.values[list(self._ends), output : output + 1], wanted)
        leaves = {state: tree.node(index).leaf for index, state in self._ends.items()} if tree.slopes else {}
        equations = [
            (str(state), self._sql.output(leaf, output))
            for state, leaf in leaves.items()
            if isinstance(leaf, LinearModel) and leaf.terms
        ]
        # SQLite has NULL for NaN, and SUM alone would pass over it.
        definitions.append(f"""dtcore_parts AS (
      SELECT s.label, w.weight * {lookup("w.state", equations, "s.score")} AS part
      FROM dtcore_walk AS w {join})""")
        is_whole = f"MIN(p.label) > {REFUSED} AND COUNT(p.part) = COUNT(*)"
        return _subquery(
            definitions, f"SELECT CASE WHEN {is_whole} THEN SUM(p.part) END FROM dtcore_parts AS p"
        )

    def leaf(self, wanted: str) -> str:
        """The index of the heaviest end. Of those that weigh the same, it is the first, depth first."""
        order = {node.index: place for place, node in enumerate(self._tree.nodes())}
        ends = sorted(self._ends, key=order.__getitem__)
        rows = [(self._ends[index], index, place) for place, index in enumerate(ends)]
        definitions, join = self._walk_to(rows, wanted)
        return _subquery(
            definitions,
            f"SELECT NULLIF(s.label, {REFUSED}) FROM dtcore_walk AS w {join}"
            f" ORDER BY s.label = {REFUSED} DESC, w.weight DESC, s.score LIMIT 1",
        )

    def label(self, labels: list[str], wanted: str) -> str:
        """The class, as one of these literals. The classes are taken in order, as `decide` takes them."""
        tree, width = self._tree, len(labels)
        if width + 3 > self._writer.max_columns:
            raise ExportError(
                f"Sharing rows among {width:,} classes takes more columns than {self._writer.dialect} allows. "
                + ONE_WAY
            )
        definitions, join = self._walk(class_scores(tree.values[list(self._ends)], tree.costs), wanted)
        totals = [f"s{label}" for label in range(width)]
        sums = ", ".join(
            f"SUM(CASE s.label WHEN {label} THEN w.weight * s.score ELSE 0 END) AS {total}"
            for label, total in enumerate(totals)
        )
        definitions.append(f"""dtcore_totals AS (
      SELECT MIN(s.label) AS lowest, {sums}
      FROM dtcore_walk AS w {join})""")
        carried = ", ".join(f"t.{total}" for total in totals)
        score = lookup("t.seen + 1", [(str(label), f"t.{total}") for label, total in enumerate(totals)])
        leads = f"{score} - t.record > {CLASS_LEAD}"
        definitions.append(f"""dtcore_choice(seen, best, record, {", ".join(totals)}) AS (
      SELECT 0, 0, t.s0, {carried} FROM dtcore_totals AS t WHERE t.lowest > {REFUSED}
      UNION ALL
      SELECT t.seen + 1, CASE WHEN {leads} THEN t.seen + 1 ELSE t.best END,
        CASE WHEN {leads} THEN {score} ELSE t.record END, {carried}
      FROM dtcore_choice AS t WHERE t.seen < {width - 1})""")
        label = lookup("t.best", [(str(at), literal) for at, literal in enumerate(labels)])
        return _subquery(definitions, f"SELECT {label} FROM dtcore_choice AS t WHERE t.seen = {width - 1}")

    def _column_of(self, test: Test) -> int:
        return self._readers.setdefault(test.terms or test.position, (len(self._readers), test))[0]

    def _moves_from(self, node: Node, own: Test) -> Iterator[_Move]:
        """The moves out of an inner node and its surrogates. If rows can end there, it gets an end."""
        children, state = node.children, node.index
        for test in (own, *node.surrogates):
            column, fallback = self._column_of(test), next(self._spare_states)
            for child, condition in zip(children, test.conditions(), strict=True):
                yield from (_Move(state, column, 1, *span, child.index) for span in _ranges(condition))
            for span in _ranges(test.leftover()):
                target = (
                    self._ends.setdefault(node.index, next(self._spare_states)) if test is own else fallback
                )
                yield _Move(state, column, 1, *span, target)
            if node.surrogates:
                yield _Move(state, column, 0, None, None, fallback)
                state = fallback
        column = self._column_of(own)  # it is missing in every row that gets this far
        for child in children:
            if child.share:
                share = child.share if node.missing == "shared" else 1.0
                yield _Move(state, column, 0, None, None, child.index, share)
        if node.missing == "refused":
            yield _Move(state, column, 0, None, None, REFUSED)

    def _walk(self, by_end: Floats, wanted: str) -> tuple[list[str], str]:
        """The definitions up to `dtcore_walk`, and the join that gives its ends their scores[end, label].

        Scores of 0 are left out, but each end keeps at least one.
        """
        listed = (by_end != 0) | (np.arange(by_end.shape[1]) == by_end.argmax(axis=1)[:, None])
        places, labels = np.nonzero(listed)
        states = np.array(list(self._ends.values()))[places]
        rows = zip(states.tolist(), labels.tolist(), by_end[listed].tolist(), strict=True)
        return self._walk_to(rows, wanted)

    def _walk_to(self, rows: Iterable[tuple[int, int, float]], wanted: str) -> tuple[list[str], str]:
        """`_walk`, given (state, label, score) for the ends."""
        scores = constant_table(self._writer, "s", _SCORE_TYPES, [(REFUSED, REFUSED, 0.0), *rows])
        cell = lookup(
            "m.col", [(str(at), self._sql.encoded_value(test)) for at, test in self._readers.values()]
        )
        walk = f"""dtcore_walk(state, weight) AS (
      SELECT 0, CAST(1 AS {self._writer.double}){wanted and " WHERE "}{wanted}
      UNION ALL
      SELECT m.target, CASE WHEN w.weight < {LEAST_WEIGHT} THEN w.weight ELSE w.weight * m.share END
      FROM dtcore_walk AS w {self._moves.join}
      WHERE CASE WHEN {cell} IS NULL THEN m.known = 0
        ELSE m.known = 1 AND (m.low IS NULL OR {cell} > m.low)
          AND (m.high IS NULL OR {cell} <= m.high) END)"""
        return [*self._moves.definitions, *scores.definitions, walk], scores.join


def _subquery(definitions: list[str], result: str) -> str:
    return "(\n    WITH RECURSIVE " + ",\n    ".join(definitions) + f"\n    {result}\n  )"
