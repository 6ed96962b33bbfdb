"""A rule set as one SELECT. Columns are read, and conditions written, by the trees' own code."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from dtcore.errors import ExportError
from dtcore.export.sql.expressions import Expressions
from dtcore.export.sql.inputs import lookup
from dtcore.export.sql.layouts import Result
from dtcore.export.sql.select import Select
from dtcore.models.rules.prediction import HOPELESS
from dtcore.models.rules.rule import POINTS_TO_DOUBLE, Clause
from dtcore.tree import Known
from dtcore.tree.decision import CLASS_LEAD, class_scores

if TYPE_CHECKING:
    from dtcore.models.rules.rules import Rules

OUTPUTS = ("prediction", "probabilities")

GROUP = 32
"""Longer lists are nested. A parser takes a long sum for a deep one, and SQLite limits a function's arguments."""


def to_sql(
    model: "Rules", table: str | Sequence[str], dialect: str, name: str, outputs: Iterable[str]
) -> str:
    """See `Rules.to_sql`."""
    select = Select(model, dialect, model._columns_in_terms)
    added, scoring = select.added(outputs, name, OUTPUTS), _Scoring(model, select.expressions)
    results = [
        Result(
            column.name, scoring.label() if column.output == "prediction" else scoring.chance(column.position)
        )
        for column in added
    ]
    n_columns = int(model.columns_used.sum()) + sum(map(len, scoring.stages.values()))
    if n_columns > select.writer.max_columns:
        raise ExportError(
            f"Scoring {len(model.classes):,} classes takes more columns than {select.writer.dialect} allows."
        )
    return select.text(table, results, scoring.stages)


class _Scoring:
    """Expressions on `stages`, which gain only what those need. Each is NULL if the row is refused."""

    def __init__(self, model: "Rules", sql: Expressions) -> None:
        self._model, self._sql, self._writer = model, sql, sql.writer
        self.stages: dict[str, dict[str, str]] = {}
        amounts = [[str(base)] for base in model.base_points]
        for rule in model:
            premise = _grouped([self._passes(clause) for clause in rule.clauses], " AND ")
            amounts[rule.class_index].append(f"CASE WHEN {premise} THEN {rule.points} ELSE 0 END")
        self._points = self._staged("points", list(map(self._total, amounts)))
        self._most = self._greatest("most", self._points)
        self._chances: list[str] = []

    def label(self) -> str:
        costs, write = self._model.costs, self._writer.operand
        labels = self._writer.labels(self._model.classes)
        if costs is None:
            return self._unless_refused(lookup(self._most, list(zip(self._points, labels, strict=True))))
        chances, by_answer = self._all_chances(), class_scores(np.eye(len(labels)), costs).T.tolist()
        amounts = ([f"{write(w)} * {p}" for w, p in zip(own, chances, strict=True)] for own in by_answer)
        scores = self._staged("scores", [_grouped(own, " + ") for own in amounts])
        best = self._greatest("best", scores)
        arms = (
            f"WHEN {best} - {score} <= {write(CLASS_LEAD)} THEN {label}"
            for score, label in zip(scores, labels, strict=True)
        )
        return self._unless_refused(f"CASE {' '.join(arms)} END")

    def chance(self, position: int) -> str:
        return self._unless_refused(self._all_chances()[position])

    def _all_chances(self) -> list[str]:
        if not self._chances:
            writer, floor = self._writer, self._model.floor
            leads = (f"{writer.greatest}({own} - {self._most}, {-HOPELESS})" for own in self._points)
            power = f"POWER(CAST(2 AS {writer.double}), CAST({{}} AS {writer.double}) / {POINTS_TO_DOUBLE})"
            odds = self._staged("odds", list(map(power.format, leads)))
            [total] = self._staged("total", [_grouped(odds, " + ")])
            start = f"{writer.operand(floor)} + {writer.operand(1 - floor * len(odds))}"
            self._chances = [f"({start} * {own} / {total})" for own in odds]
        return self._chances

    def _total(self, points: list[str]) -> str:
        if self._writer.long_sum and len(points) > GROUP:
            return self._writer.long_sum.format(",\n      ".join(points))
        return _grouped(points, "\n      + ")

    def _passes(self, clause: Clause) -> str:
        test = clause.as_tests()[0][0]
        known, missing = self._sql.meets(test, clause.condition), f"{self._sql.value(test)} IS NULL"
        if not clause.or_missing:
            return known or "0 = 1"
        return f"({known} OR {missing})" if known else missing

    def _unless_refused(self, value: str) -> str:
        model = self._model
        needed = np.flatnonzero(model.columns_used & model.refuses_missing).tolist()
        known = [f"{self._sql.value(Known(model.columns[at], at, 2))} IS NOT NULL" for at in needed]
        return f"CASE WHEN {_grouped(known, ' AND ')} THEN {value} END" if known else value

    def _greatest(self, stage: str, values: list[str]) -> str:
        return self._staged(stage, [_grouped(values, ", ", self._writer.greatest)])[0]

    def _staged(self, stage: str, values: list[str]) -> list[str]:
        columns = {f"dtcore_{stage}_{at}": value for at, value in enumerate(values)}
        self.stages[f"dtcore_{stage}"] = columns
        return list(columns)


def _grouped(parts: list[str], between: str, function: str = "") -> str:
    if len(parts) > GROUP:
        groups = [_grouped(parts[at : at + GROUP], between, function) for at in range(0, len(parts), GROUP)]
        return _grouped(groups, between, function)
    return parts[0] if len(parts) == 1 else f"{function}({between.join(parts)})"
