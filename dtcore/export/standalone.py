"""The code that `to_python` copies into each module it writes, above the tree's own data.

It may import only the standard library. Tests hold it equal to `Tree.predict`.
"""

import array
import contextlib
import datetime
import decimal
import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple


class Test(NamedTuple):
    """Which node a known value leads to; None where there is no such node."""

    column: str
    threshold: float | None = None  # a number, seconds since 1970, or the position of an ordered category
    below: int | None = None  # for values up to the threshold
    listed: Mapping[Any, int] = {}  # by category
    otherwise: int | None = None


class Node(NamedTuple):
    label: Any
    values: Mapping[int, float]  # the probabilities that are not 0, by position in `classes`
    tests: tuple[Test, ...] = ()  # its own test, then the surrogates to try when that has no value
    missing: Mapping[int, float] = {}  # failing those, the share of the row that goes to each child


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

    def __init__(self, kind: str, categories: tuple[Any, ...] = ()) -> None:
        self.kind, self.categories = kind, categories
        self.positions: dict[tuple[int, Any], int | None] = {}
        for position, category in enumerate(categories):
            keys = _spellings(category)
            for key in enumerate(keys if isinstance(category, str) else [*keys, keys[-1]]):
                self.positions[key] = None if key in self.positions else position  # None: ambiguous

    def cell(self, value: Any, name: str) -> Any:
        """What tests compare. A float32 stores 0.6 as 0.60000002, and must still meet a threshold of 0.6."""
        cell = self.read(value, name)
        is_narrow = self.kind == "numeric" and type(value).__name__ in ("float16", "float32")
        return min(cell, float(str(value))) if is_narrow and cell is not None else cell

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
        if self.kind in ("numeric", "time"):
            return self._number(value, name)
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
    costs: list[list[float]] | None  # [true class][predicted class]
    tolerance: float  # a later class must lead by more than this
    nodes: Mapping[int, Node]

    def ends(self, row: Mapping[str, Any]) -> Iterator[tuple[Node, float]]:
        """Each node where a part of the row ends, with the weight of that part."""
        cells = {name: column.cell(_get(row, name), name) for name, column in self.columns.items()}
        stack = [(0, 1.0)]
        while stack:
            index, weight = stack.pop()
            node = self.nodes[index]
            children = (_child(test, cells[test.column]) for test in node.tests)
            if not node.tests or cells[node.tests[0].column] is not None:
                child = next(children, None)
                if child is None:
                    yield node, weight
                else:
                    stack.append((child, weight))
            elif (child := next((child for child in children if child is not None), None)) is not None:
                stack.append((child, weight))
            elif node.missing:
                stack.extend((child, weight * share) for child, share in reversed(list(node.missing.items())))
            else:
                raise ValueError(
                    f"Column {node.tests[0].column!r} is missing or unknown, which this tree refuses."
                )

    def mix(self, ends: list[tuple[Node, float]]) -> list[float]:
        mixed = [0.0] * (len(self.classes) or 1)
        for node, weight in ends:
            for position, value in node.values.items():
                mixed[position] += weight * value
        return mixed

    def predict(self, row: Mapping[str, Any]) -> Any:
        ends = list(self.ends(row))
        if len(ends) == 1:
            return ends[0][0].label
        scores = self.mix(ends)
        if not self.classes:
            return scores[0]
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


def _child(test: Test, cell: Any) -> int | None:
    if cell is None:
        return None
    if test.threshold is None:
        return test.listed.get(cell, test.otherwise)
    return test.below if cell <= test.threshold else test.otherwise
