"""The code that `to_python` copies into each module it writes, above the tree's own data.

It may import only the standard library. Tests hold it equal to `Tree.predict`.
"""

import array
import bisect
import contextlib
import datetime
import decimal
import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

# A test's `child` is the node that a known value leads to, or None if there is no such node.
# Thresholds are numbers, seconds since 1970, or positions among ordered categories.


class Cut(NamedTuple):
    column: str
    threshold: float
    below: int  # for values up to the threshold
    otherwise: int | None = None

    def child(self, value: float) -> int | None:
        return self.below if value <= self.threshold else self.otherwise


class Intervals(NamedTuple):
    column: str
    bounds: tuple[float, ...]
    first: int  # for values up to the first bound. The next node is for the next interval, and so on

    def child(self, value: float) -> int:
        return self.first + bisect.bisect_left(self.bounds, value)


class Categories(NamedTuple):
    column: str
    listed: Mapping[Any, int]
    otherwise: int | None = None

    def child(self, value: Any) -> int | None:
        return self.listed.get(value, self.otherwise)


class Known(NamedTuple):
    column: str
    known: int

    def child(self, value: Any) -> int:
        return self.known


class Term(NamedTuple):
    column: str
    weight: float
    centre: float = 0.0
    category: Any = None  # if given, the value is 1 for this category and 0 for the others
    low: float = -math.inf  # a number outside counts as the nearer end
    high: float = math.inf

    def at(self, cell: Any) -> float:
        is_number = self.category is None
        value: float = min(max(cell, self.low), self.high) if is_number else float(cell == self.category)
        return self.weight * (value - self.centre)


class Linear(NamedTuple):
    terms: tuple[Term, ...]
    threshold: float
    below: int
    otherwise: int

    def child(self, value: float) -> int:
        return self.below if value <= self.threshold else self.otherwise


Test = Cut | Intervals | Categories | Known | Linear


class Node(NamedTuple):
    label: Any
    values: Mapping[int, float]  # the outputs that are not 0, by position in `Model.outputs`
    tests: tuple[Test, ...] = ()  # its own test, then the surrogates to try when that has no value
    missing: Mapping[int, float] = {}  # failing those, the share of the row that goes to each child
    terms: tuple[Term, ...] = ()  # what a linear leaf adds to its value


def _total(terms: tuple[Term, ...], cells: Mapping[str, Any]) -> float:
    """Of the terms whose values are known. It adds them one by one, as `sum` may round in another way."""
    total = 0.0
    for term in terms:
        if cells[term.column] is not None:
            total += term.at(cells[term.column])
    return total


def _lacking(test: Test, cells: Mapping[str, Any]) -> list[str]:
    """The test's columns that have no value."""
    names = [term.column for term in test.terms] if isinstance(test, Linear) else [test.column]
    return [name for name in names if cells[name] is None]


def _value(test: Test, cells: Mapping[str, Any]) -> Any:
    """What a test looks at; None if the row has no value for it."""
    if not isinstance(test, Linear):
        return cells[test.column]
    total = _total(test.terms, cells)
    return None if _lacking(test, cells) or math.isnan(total) else total


def _seconds(value: Any) -> Any:
    """A date, time or duration as seconds; anything else as it is."""
    if isinstance(value, datetime.datetime):
        zone = None if value.utcoffset() is None else datetime.UTC
        value = value - datetime.datetime(1970, 1, 1, tzinfo=zone)
    elif isinstance(value, datetime.date):
        value = value - datetime.date(1970, 1, 1)
    elif isinstance(value, datetime.time):
        return value.hour * 3600 + value.minute * 60 + value.second + value.microsecond / 1e6
    if isinstance(value, datetime.timedelta):
        return value.days * 86400 + value.seconds + value.microseconds / 1e6
    return value


def _fine_seconds(value: Any) -> Any:
    """A duration of NumPy's or pandas' as seconds, with its nanoseconds; anything else as it is."""
    value = value.to_timedelta64() if hasattr(value, "to_timedelta64") else value
    if hasattr(value, "dtype") and value.dtype.name == "timedelta64[ns]" and value == value:
        whole, part = divmod(int(value.astype("int64")), 10**9)
        return whole + part / 1e9
    return value


def _float_text(number: float) -> str:
    """Without ".0", and 0.1 for the 0.10000000149011612 that single precision makes of it."""
    if number.is_integer():
        return str(int(number))
    shorter = (float(f"{number:.{digits}g}") for digits in range(1, 10))
    return str(next((short for short in shorter if array.array("f", [short])[0] == number), number))


def _spellings(value: Any) -> list[Any]:
    """The value, then looser keys: without padding, without case, and the number or time that it means."""
    text = (_float_text(value) if isinstance(value, float) else str(value)).strip()
    meaning = value
    if isinstance(value, str):
        meaning = {"true": True, "false": False}.get(text.casefold(), text)
        for parse in (datetime.datetime.fromisoformat, float, int):  # the last that succeeds is the best
            with contextlib.suppress(ValueError):
                meaning = parse(text)
    if isinstance(meaning, decimal.Decimal) and meaning != meaning.to_integral():
        meaning = float(meaning)
    sort = [isinstance(meaning, kind) for kind in (datetime.date, datetime.time, datetime.timedelta)]
    return [value, text, text.casefold(), (*sort, _seconds(meaning))]


class Column:
    """Reads one column's values as the tree compares them, with None for missing or unknown."""

    def __init__(
        self,
        kind: str,
        categories: tuple[Any, ...] = (),
        cuts: list[float] | None = None,
        markers: tuple[str | float, ...] = (),
    ) -> None:
        self.kind, self.categories = kind, categories
        self.cuts = cuts  # its thresholds, given only if some term reads it
        self.markers = markers  # what its file had for no value, such as -999
        self.positions: dict[tuple[int, Any], int | None] = {}
        for position, category in enumerate(categories):
            keys = _spellings(category)
            for key in enumerate(keys if isinstance(category, str) else [*keys, keys[-1]]):
                self.positions[key] = None if key in self.positions else position  # None: ambiguous

    def cell(self, value: Any, name: str) -> Any:
        """What tests compare. A float32 stores 0.6 as 0.60000002, and must still meet a threshold of 0.6."""
        cell = self.read(value, name)
        is_narrow = self.kind == "numeric" and type(value).__name__ in ("float16", "float32")
        if not is_narrow or cell is None:
            return cell
        written = float(str(value))
        if self.cuts is None:
            return min(cell, written)
        return written if any(written <= cut < cell for cut in self.cuts) else cell

    def read(self, value: Any, name: str) -> Any:
        if self.kind == "numeric":
            value = _fine_seconds(value)
        if hasattr(value, "dtype"):  # a scalar from an array
            is_too_fine = value.dtype.name.endswith("[ns]")  # Python's times end at microseconds
            value = (value.astype(f"{value.dtype.kind}8[us]") if is_too_fine else value).item()
        if value is None or type(value).__name__ == "NAType" or value != value:
            return None
        if isinstance(value, bytes):
            value = value.decode(errors="backslashreplace")
        if isinstance(value, str) and value.strip() in self.markers:
            return None
        if self.kind in ("numeric", "time"):
            number = self._number(value, name)
            return None if number in self.markers else number
        keys = list(enumerate(_spellings(value)))
        if isinstance(value, str):  # two texts never match by meaning: "7" is not the code "007"
            keys[3] = (4, keys[3][1])
        position = next((self.positions[key] for key in keys if key in self.positions), None)
        return position if position is None or self.kind == "ordinal" else self.categories[position]

    def _number(self, value: Any, name: str) -> float | None:
        try:
            if isinstance(value, str):
                if not value.strip():
                    return None
                value = (
                    datetime.datetime.fromisoformat(value.strip()) if self.kind == "time" else float(value)
                )
            if isinstance(value, datetime.date) == (self.kind == "time"):
                number = float(_seconds(value))
                return number if number == number else None
        except OverflowError:
            return math.inf if value > 0 else -math.inf
        except (TypeError, ValueError):
            pass
        raise ValueError(
            f"Column {name!r} must hold {'dates' if self.kind == 'time' else 'numbers'}, not {value!r}."
        )


class Model(NamedTuple):
    columns: Mapping[str, Column]
    classes: tuple[Any, ...]  # none for regression
    outputs: tuple[Any, ...]  # the names of a node's values
    n_predicted: int  # how many of the first outputs are a regression's prediction
    costs: list[list[float]] | None  # [true class][predicted class]
    tolerance: float  # a later class must lead by more than this
    nodes: Mapping[int, Node]

    def read(self, row: Mapping[str, Any]) -> dict[str, Any]:
        return {name: column.cell(_get(row, name), name) for name, column in self.columns.items()}

    def ends(self, cells: Mapping[str, Any]) -> Iterator[tuple[Node, float]]:
        """Each node where a part of the row ends, with the weight of that part."""
        stack = [(0, 1.0)]
        while stack:
            index, weight = stack.pop()
            node = self.nodes[index]
            onward = _onward(node, cells) if node.tests else []
            stack.extend((child, weight * share) for child, share in reversed(onward))
            if not onward:
                yield node, weight

    def mix(self, ends: list[tuple[Node, float]], cells: Mapping[str, Any]) -> list[float]:
        mixed = [0.0] * len(self.outputs)
        for node, weight in ends:
            values = {0: node.values.get(0, 0.0) + _total(node.terms, cells)} if node.terms else node.values
            for position, value in values.items():
                mixed[position] += weight * value
        return mixed

    def predict_outputs(self, row: Mapping[str, Any]) -> dict[Any, float]:
        cells = self.read(row)
        return dict(zip(self.outputs, self.mix(list(self.ends(cells)), cells), strict=True))

    def predict(self, row: Mapping[str, Any]) -> Any:
        cells = self.read(row)
        ends = list(self.ends(cells))
        if len(ends) == 1 and not ends[0][0].terms:
            return ends[0][0].label
        scores = self.mix(ends, cells)
        if not self.classes:
            return scores[0] if self.n_predicted == 1 else tuple(scores[: self.n_predicted])
        if self.costs is not None:
            scale = -(max(abs(cost) for costs in self.costs for cost in costs) or 1.0)
            answers = range(len(scores))
            scores = [
                sum(scores[true] * self.costs[true][answer] / scale for true in answers) for answer in answers
            ]
        best = 0
        for position, score in enumerate(scores):
            if score - scores[best] > self.tolerance:
                best = position
        return self.classes[best]


def _get(row: Mapping[str, Any], name: str) -> Any:
    if name in row:
        return row[name]
    for strictness in (1, 2):
        alike = [key for key in row.keys() if _spellings(key)[strictness] == _spellings(name)[strictness]]  # noqa: SIM118
        if len(alike) == 1:
            return row[alike[0]]
    raise ValueError(f"The row lacks the column {name!r}. Give None for a missing value.")


def _onward(node: Node, cells: Mapping[str, Any]) -> list[tuple[int, float]]:
    """The children that a row goes on to, each with its share. There are none if it ends here."""
    own = node.tests[0]
    for test in node.tests:
        if (value := _value(test, cells)) is not None:
            if (child := test.child(value)) is not None:
                return [(child, 1.0)]
            if test is own:
                return []
    if node.missing:
        return list(node.missing.items())
    lacking = _lacking(own, cells)
    fault = f"Column {lacking[0]!r} is missing or unknown" if lacking else "Infinite values cancel in a sum"
    raise ValueError(f"{fault}, which this tree refuses.")
