"""What a rule set predicts for encoded rows."""

import copy
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from dtcore import threads
from dtcore.arrays import Bools, Floats, Ints
from dtcore.data.precision import for_stored_values
from dtcore.errors import DataError
from dtcore.kernels.jit import kernel
from dtcore.kernels.records import CUT
from dtcore.models.rules.bits import Bits, Premises, as_sieves, list_rows, passing
from dtcore.models.rules.rule import POINTS_TO_DOUBLE, Clause, Rule
from dtcore.tree.decision import CLASS_LEAD, class_scores

if TYPE_CHECKING:
    from dtcore.models.rules.rules import Rules

CELLS_PER_TASK = 1 << 17
"""A block's cells stay in a near cache while every clause reads them."""

HOPELESS = 1000
"""A class further behind than this many points counts as this far, since an EXP in SQL may fail on underflow."""


class Firing:
    """Finds the rows on which some rules fire."""

    def __init__(self, premises: Sequence[Sequence[Clause]], n_columns: int) -> None:
        distinct = {clause.key: clause for own in premises for clause in own}
        numbers = dict(zip(distinct, range(len(distinct)), strict=True))
        self.sieves = as_sieves(list(distinct.values()))
        self._premises = Premises.of([[numbers[clause.key] for clause in own] for own in premises])
        self.n_rules = len(premises)
        self.block = max(CELLS_PER_TASK // max(n_columns, self.n_rules // 32, 1), 256)
        """How many rows to take at once."""

    def add_up(self, cells: Floats, classes: Ints, points: Ints, totals: Ints) -> None:
        """Add each rule's points to totals[row, its class], where it fires."""
        bits = passing(self.sieves, cells)
        _add_up(bits, self._premises, classes, points, *_scratch(bits, cells), totals)

    def tally(self, cells: Floats, classes: Ints, y: Ints, weights: Floats, tallies: Floats) -> Bools:
        """Add to tallies[rule] the weight on which it fires, and that with its class. Gives [row]: any fires."""
        bits, fires = passing(self.sieves, cells), np.zeros(len(cells), np.bool_)
        _tally(bits, self._premises, classes, y, weights, *_scratch(bits, cells), tallies, fires)
        return fires

    def by_row(self, cells: Floats) -> Iterator[Ints]:
        """For each row, the rules that fire."""
        each, ones = np.arange(self.n_rules), np.ones(self.n_rules, np.int64)
        for start in range(0, len(cells), 256):
            block = cells[start : start + 256]
            fired = np.zeros((len(block), self.n_rules), np.int64)
            self.add_up(block, each, ones, fired)
            yield from map(np.flatnonzero, fired)


def _scratch(bits: Bits, cells: Floats) -> tuple[Bits, Ints]:
    return np.empty(bits.shape[1], np.uint64), np.empty(len(cells), np.int32)


@kernel
def _add_up(
    bits: Bits, premises: Premises, classes: Ints, points: Ints, covered: Bits, rows: Ints, totals: Ints
) -> None:
    for rule in range(len(classes)):
        for row in rows[: list_rows(bits, premises, rule, covered, rows)]:
            totals[row, classes[rule]] += points[rule]


@kernel
def _tally(
    bits: Bits,
    premises: Premises,
    classes: Ints,
    y: Ints,
    weights: Floats,
    covered: Bits,
    rows: Ints,
    tallies: Floats,
    fires: Bools,
) -> None:
    for rule in range(len(classes)):
        support = correct = 0.0
        for row in rows[: list_rows(bits, premises, rule, covered, rows)]:
            support += weights[row]
            correct += weights[row] * (y[row] == classes[rule])
            fires[row] = True
        tallies[rule, 0] += support
        tallies[rule, 1] += correct


def probabilities_of(points: Ints, floor: float) -> Floats:
    """[row, class], from the points of each."""
    odds = np.exp2(np.maximum(points - points.max(axis=1, keepdims=True), -HOPELESS) / POINTS_TO_DOUBLE)
    return floor + (1 - floor * points.shape[1]) * odds / odds.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]


def labels_of(points: Ints, floor: float, costs: Floats | None) -> Ints:
    """[row]: the first class with the most points, or the first within CLASS_LEAD of the least expected cost."""
    if costs is None:
        return points.argmax(axis=1)  # type: ignore[no-any-return]
    scores = class_scores(probabilities_of(points, floor), costs)
    return np.argmax(scores.max(axis=1, keepdims=True) - scores <= CLASS_LEAD, axis=1)  # type: ignore[no-any-return]


class RulePredictor:
    """A valid rule set, made ready for encoded rows."""

    def __init__(self, model: "Rules") -> None:
        rules: Sequence[Rule] = model.rules
        self.firing = Firing([rule.clauses for rule in rules], len(model.columns))
        self._classes = np.array([rule.class_index for rule in rules], np.int64)
        self._points = np.array([rule.points for rule in rules], np.int64)
        self._base, self._floor, self._costs = np.array(model.base_points, np.int64), model.floor, model.costs
        self._columns, self._refuses_missing = model.columns, model.refuses_missing
        clauses = [clause for rule in rules for clause in rule.clauses]
        self.needed = np.zeros(len(model.columns), np.bool_)
        self.needed[[position for clause in clauses for position in clause.positions]] = True
        self.has_terms = any(clause.condition.terms for clause in clauses)

    def for_narrow(self, narrow: dict[int, int]) -> "RulePredictor":
        """The predictor for rows with these columns of narrow floats, as `Encoded.narrow` lists them."""
        if not narrow:
            return self
        routes, sieves = self.firing.sieves.routes, self.firing.sieves.sieves.copy()
        bits = np.array([narrow.get(position, 0) for position in routes.tests["column"].tolist()])
        for width in set(narrow.values()):
            moved = (routes.tests["kind"] == CUT) & (bits == width)
            for bound in ("above", "at_most"):
                sieves[bound][moved] = for_stored_values(sieves[bound][moved], width)
        other = copy.copy(self)
        other.firing = copy.copy(self.firing)
        other.firing.sieves = self.firing.sieves._replace(sieves=sieves)
        return other

    def values(self, cells: Floats, n_jobs: int | None = None, n_outputs: int | None = None) -> Floats:
        """[row, class]"""
        out = np.empty((len(cells), len(self._base)))
        self._run(cells, n_jobs, out, lambda points: probabilities_of(points, self._floor))
        return out[:, :n_outputs]

    def labels(self, cells: Floats, n_jobs: int | None = None) -> Ints:
        """[row]"""
        out = np.empty(len(cells), np.int64)
        self._run(cells, n_jobs, out, lambda points: labels_of(points, self._floor, self._costs))
        return out

    def points(self, cells: Floats, n_jobs: int | None = None) -> Ints:
        """[row, class]: its base points, and those of the rules that fire."""
        out = np.empty((len(cells), len(self._base)), np.int64)
        self._run(cells, n_jobs, out, lambda points: points)
        return out

    def _run(
        self, cells: Floats, n_jobs: int | None, out: Floats | Ints, finish: Callable[[Ints], Floats | Ints]
    ) -> None:
        self._check(cells)

        def run_task(rows: slice) -> None:
            totals = np.tile(self._base, (len(cells[rows]), 1))
            self.firing.add_up(cells[rows], self._classes, self._points, totals)
            out[rows] = finish(totals)

        block = min(self.firing.block, max(8 * CELLS_PER_TASK // len(self._base), 64))
        tasks = [functools.partial(run_task, slice(at, at + block)) for at in range(0, len(cells), block)]
        threads.run_all(tasks, threads.count_threads(n_jobs, is_large=len(tasks) > 1))

    def _check(self, cells: Floats) -> None:
        if cells.ndim != 2 or cells.shape[1] != len(self._columns):
            raise DataError(f"Encoded rows need {len(self._columns)} columns, but have shape {cells.shape}.")
        if self._refuses_missing and (gaps := np.isnan(cells) & self.needed).any():
            row, position = divmod(int(gaps.argmax()), len(self._columns))
            column = self._columns[position]
            raise DataError(
                f"Row {row} (counting from 0) has a missing {'or unknown ' * bool(column.categories)}value in "
                f"column {column.name!r}, and this rule set refuses missing values."
            )
