"""A subquery that predicts for a row that missing values share among branches.

The tree becomes a table of moves between states, which a recursive query follows with a weight. A state is a
node, or one of its surrogates, or its end, where the scores of its classes are added up.
"""

import itertools
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from dtcore.errors import ExportError
from dtcore.export.sql.constants import Constant, constant_table
from dtcore.export.sql.dialects import Writer
from dtcore.export.sql.inputs import Input, lookup
from dtcore.tree.conditions import Test
from dtcore.tree.decision import TIE_TOLERANCE, class_scores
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
    """The position of the column that the state reads."""
    known: int
    """1 if it is for values above `low` and up to `high`, where None is no bound; 0 for a missing value."""
    low: float | None
    high: float | None
    target: int
    share: float = 1.0


_MOVE_TYPES = dict(zip(_Move._fields, (int, int, int, float, float, int, float), strict=True))
_SCORE_TYPES = {"state": int, "label": int, "score": float}


def _ranges(test: Test) -> Iterator[tuple[float | None, float | None, int | None]]:
    """(above, at most, branch) for ranges that together hold every known cell."""
    if test.cut is not None:
        yield from ((None, test.cut, test.below), (test.cut, None, test.otherwise))
        return
    last = -1
    for code, branch in test.listed.items():
        if code > last + 1:
            yield last, code - 1, test.otherwise
        yield code - 1, code, branch
        last = code
    if last < len(test.column.categories) - 1:
        yield last, None, test.otherwise


def _moves(node: Node, spare_states: Iterator[int], ends: dict[int, int]) -> Iterator[_Move]:
    """The moves out of an inner node and its surrogates. If rows can end there, `ends` gets a state."""
    children, state = node.children, node.index
    tests = [test for test in (node.test, *node.surrogates) if test is not None]
    for test in tests:
        fallback = next(spare_states)
        for low, high, branch in _ranges(test):
            if branch is None and test is node.test:
                target = ends.setdefault(node.index, next(spare_states))
            else:
                target = fallback if branch is None else children[branch].index
            yield _Move(state, test.position, 1, low, high, target)
        if node.surrogates:
            yield _Move(state, test.position, 0, None, None, fallback)
            state = fallback
    position = tests[0].position  # it is missing in every row that gets this far
    for child in children:
        if child.share:
            share = child.share if node.missing == "shared" else 1.0
            yield _Move(state, position, 0, None, None, child.index, share)
    if node.missing == "refused":
        yield _Move(state, position, 0, None, None, REFUSED)


def _tables(tree: "Tree", writer: Writer) -> tuple[Constant, Constant]:
    """The moves `m`, and the scores `s` of each end that are not 0."""
    spare_states = itertools.count(tree.n_nodes)
    ends = {index: index for index in np.flatnonzero(tree.structure.is_leaf).tolist()}
    moves = [move for node in tree.nodes() if not node.is_leaf for move in _moves(node, spare_states, ends)]
    by_end = class_scores(tree.values[list(ends)], tree.costs)
    listed = (by_end != 0) | (np.arange(by_end.shape[1]) == by_end.argmax(axis=1)[:, None])
    places, labels = np.nonzero(listed)
    states = np.array(list(ends.values()))[places]
    scores = [
        (REFUSED, REFUSED, 0.0),
        *zip(states.tolist(), labels.tolist(), by_end[listed].tolist(), strict=True),
    ]
    return constant_table(writer, "m", _MOVE_TYPES, moves), constant_table(writer, "s", _SCORE_TYPES, scores)


def shared_rows(
    tree: "Tree", inputs: Mapping[int, Input], labels: list[str], writer: Writer, wanted: str
) -> str:
    """A scalar subquery on the cleaned row `dtcore_row`. It is NULL unless `wanted` holds, or if refused."""
    width = tree.values.shape[1]
    if width + 3 > writer.max_columns:
        raise ExportError(
            f"Sharing rows among {width:,} classes takes more columns than {writer.dialect} allows. "
            'Fit with a policy that sends missing values one way, such as missing="most_common".'
        )
    cell = lookup(
        "m.col", [(str(position), source.number_from("dtcore_row")) for position, source in inputs.items()]
    )
    totals = [f"s{label}" for label in range(width)]
    sums = ", ".join(
        f"SUM(CASE s.label WHEN {label} THEN w.weight * s.score ELSE 0 END) AS {total}"
        for label, total in enumerate(totals)
    )
    moves, scores = _tables(tree, writer)
    steps = [
        *moves.definitions,
        *scores.definitions,
        f"""dtcore_walk(state, weight) AS (
      SELECT 0, CAST(1 AS {writer.double}){wanted and " WHERE "}{wanted}
      UNION ALL
      SELECT m.target, CASE WHEN w.weight < {LEAST_WEIGHT} THEN w.weight ELSE w.weight * m.share END
      FROM dtcore_walk AS w {moves.join}
      WHERE CASE WHEN {cell} IS NULL THEN m.known = 0
        ELSE m.known = 1 AND (m.low IS NULL OR {cell} > m.low)
          AND (m.high IS NULL OR {cell} <= m.high) END)""",
        f"""dtcore_totals AS (
      SELECT MIN(s.label) AS lowest, {sums}
      FROM dtcore_walk AS w {scores.join})""",
    ]
    accepted = f"FROM dtcore_totals AS t WHERE t.lowest > {REFUSED}"
    result = f"SELECT t.s0 {accepted}"
    if not tree.is_regression:
        carried = ", ".join(f"t.{total}" for total in totals)
        score = lookup("t.seen + 1", [(str(label), f"t.{total}") for label, total in enumerate(totals)])
        leads = f"{score} - t.record > {TIE_TOLERANCE}"
        steps.append(f"""dtcore_choice(seen, best, record, {", ".join(totals)}) AS (
      SELECT 0, 0, t.s0, {carried} {accepted}
      UNION ALL
      SELECT t.seen + 1, CASE WHEN {leads} THEN t.seen + 1 ELSE t.best END,
        CASE WHEN {leads} THEN {score} ELSE t.record END, {carried}
      FROM dtcore_choice AS t WHERE t.seen < {width - 1})""")
        label = lookup("t.best", [(str(at), literal) for at, literal in enumerate(labels)])
        result = f"SELECT {label} FROM dtcore_choice AS t WHERE t.seen = {width - 1}"
    return "(\n    WITH RECURSIVE " + ",\n    ".join(steps) + f"\n    {result}\n  )"
