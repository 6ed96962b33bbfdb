"""What each column of a grid holds: numbers, dates or labels."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from dtcore.data.kinds import spread
from dtcore.data.matching import NO_MATCH
from dtcore.data.table import Column
from dtcore.data.values import Coded, Measures, Values
from dtcore.errors import DataError
from dtcore.files import numbers
from dtcore.files.dates import read_date
from dtcore.files.grid import Grid, Parsed, first_row, respelled
from dtcore.files.options import CATEGORICAL, DAY_FIRST, DECIMAL, MISSING, MONTH_FIRST, SKIP, Options

_FEW_VALUES = 10
_STRAY_SHARE = 0.1
"""Among numbers, a few distinct texts or a smaller share of rows than this are slips. More are labels."""
_FREE_TEXT_VALUES = 100
"""Among more values than this, most of them in one row only, letter case may differ by chance."""
_DECIMAL_COMMA = f"Read numbers with a decimal comma; {DECIMAL} overrides that."
_DASHES = frozenset({"-", "--", "–", "—", "——", "−", "－"})
_SECONDS_A_DAY = 86_400
_has_digit = re.compile(r"\d|^[+-]?(?:inf|infinity|nan)$", re.IGNORECASE).search
_is_integer = re.compile(r"0|-?[1-9][0-9]{0,17}").fullmatch
_is_code = re.compile("[A-Z]{2,5}").fullmatch
_is_region = re.compile("(?!NO|OK|ON|UP|HI|LO)[A-Z]{2}|APAC|EMEA|LATAM").fullmatch


@attrs.define(eq=False)
class _Candidate:
    """A column of measures, whose texts may each have two readings."""

    name: str
    coded: Coded
    readings: Sequence[Any]
    """For each text, a `Number` or a `Date`."""
    dates: bool

    def reads(self, way: int) -> bool:
        return all(reading[way] is not None for reading in self.readings)


def infer(
    grid: Grid, names: Sequence[str], models: Sequence[Column | None], options: Options, notes: list[str]
) -> list[Values]:
    """Each column's values. A column that has a model gets that model's kind."""
    reader = _Inference(grid, options, notes)
    typed = options.typed_positions(names)
    found = [
        reader.read(values, name, model, position in typed)
        for position, (values, name, model) in enumerate(zip(grid.columns, names, models, strict=True))
    ]
    # One column that can be read in only one way settles the others.
    candidates = [column for column in found if isinstance(column, _Candidate)]
    parsed_mark = (grid.decimal or ".") if any(map(_has_fractions, grid.columns)) else None
    needed_mark = numbers.decimal_mark(column.readings for column in candidates if not column.dates)
    reader.mark = "," if parsed_mark == "," else needed_mark or parsed_mark
    if reader.mark == "," and not grid.decimal and any(isinstance(values, Parsed) for values in grid.columns):
        # Decimal commas turned up below the parser's sample, so what it took for 1.234 may be 1234.
        texts = [values.texts() if isinstance(values, Parsed) else values for values in grid.columns]
        return infer(attrs.evolve(grid, columns=texts), names, models, options, notes)
    orders = {int(c.reads(1)) for c in candidates if c.dates and c.reads(0) != c.reads(1)}
    reader.order = orders.pop() if len(orders) == 1 else None
    if parsed_mark == "," and options.decimal is None:
        notes.append(_DECIMAL_COMMA)
    return [reader.settle(column) if isinstance(column, _Candidate) else column for column in found]


class _Inference:
    def __init__(self, grid: Grid, options: Options, notes: list[str]) -> None:
        self.grid, self.options, self.notes = grid, options, notes
        self.mark: str | None = None
        self.order: int | None = None
        self.missing_numbers = [float(text) for text in options.missing or () if numbers.is_plain(text)]

    def read(self, values: Values, name: str, model: Column | None, typed: bool) -> Values | _Candidate:
        typed = typed or bool(model and model.kind != "numeric")
        if isinstance(values, Parsed):
            if not typed and (not model or bool(model.time) == bool(values.time)):
                return self._measures(values.array, bool(values.time))
            values = values.texts()
        coded = self._without_missing(values.coded(), name, model)
        texts = coded.categories
        if typed:
            return _as_typed(coded, model)
        if not model and numbers.are_codes(texts):
            self.notes.append(f"Kept {name!r} as labels like 007; without leading zeros it would be numbers.")
            return coded
        if self.options.decimal != "," and all(map(numbers.is_whole, texts)) and not (model and model.time):
            return self._measures(spread(map(float, texts), coded), False)
        if not model and not any(map(_has_digit, texts)):
            return self._labels(coded, name)
        return self._read_mixed(coded, name, model)

    def _read_mixed(self, coded: Coded, name: str, model: Column | None) -> Values | _Candidate:
        texts = coded.categories
        readings: Sequence[Any]
        readings, unit = numbers.read_numbers(texts)
        dates = bool(model and model.time)
        if dates or (None in readings and not model):
            as_dates = list(map(read_date, texts))
            if dates := dates or as_dates.count(None) < readings.count(None):
                readings, unit = as_dates, ""
        strays = [position for position, reading in enumerate(readings) if reading is None]
        if not strays:
            if unit:
                self.notes.append(f"Read {name!r} as numbers of {unit}; {CATEGORICAL} overrides that.")
            return _Candidate(name, coded, readings, dates)
        unused = self.options.like and not model
        if not model and (unused or not _are_slips(coded, strays)):
            return self._labels(coded, name)
        row, text = first_row(coded, strays)
        cure = "" if model else f", or keep the column as labels with {CATEGORICAL}"
        raise DataError(
            f"{self.grid.place(row)}: column {name!r} holds {'dates' if dates else 'numbers'}, "
            f"but {text[:60]!r} is not one. Correct it, or list it in {MISSING}{cure}."
            + (f" If that row is no data, delete it, or start below it with {SKIP}." if not row else "")
        )

    def settle(self, column: _Candidate) -> Values:
        """Choose between a column's two readings: point or comma, or else day first or month first."""
        given = self.options.day_first if column.dates else self.options.decimal
        ways = [way for way in (0, 1) if column.reads(way)]
        doubts = [position for position, reading in enumerate(column.readings) if reading[0] != reading[1]]
        if given is not None:
            way = int(given in (False, ","))
        elif len(ways) < 2 or not doubts:
            way = ways[0] if ways else self._commoner_way(column)
        else:
            way = self._likelier_way(column, doubts)
        if way not in ways:
            wrong = [position for position, reading in enumerate(column.readings) if reading[way] is None]
            row, text = first_row(column.coded, wrong)
            what = ("a number with a decimal point", "a number with a decimal comma")
            what = ("a date with the day first", "a date with the month first") if column.dates else what
            raise DataError(
                f"{self.grid.place(row)}: {text!r} in column {column.name!r} is not {what[way]}, "
                f"{'as others there are' if given is None else 'as was asked'}. "
                f"Correct it, or keep the column as labels with {CATEGORICAL}."
            )
        if given is None and doubts and column.dates:
            first, other = ("month", DAY_FIRST) if way else ("day", MONTH_FIRST)
            self.notes.append(f"Read dates with the {first} first; {other} overrides that.")
        elif given is None and way:
            self.notes.append(_DECIMAL_COMMA)
        elif given is None and any("," in text for text in column.coded.categories):
            self.notes.append(f"Read commas in numbers as marks of thousands; {DECIMAL} overrides that.")
        return self._measures(
            spread((reading[way] for reading in column.readings), column.coded), column.dates
        )

    def _commoner_way(self, column: _Candidate) -> int:
        return int(sum((reading[0] is None) - (reading[1] is None) for reading in column.readings) > 0)

    def _likelier_way(self, column: _Candidate, doubts: list[int]) -> int:
        row, text = first_row(column.coded, doubts)
        if column.dates and self.order is not None:
            return self.order
        if not column.dates and (self.mark or not any("," in text for text in column.coded.categories)):
            return int(self.mark == ",")
        cure = f"{DAY_FIRST} or {MONTH_FIRST}" if column.dates else f"{DECIMAL}, as '.' or ','"
        doubt = (
            "the day or the month may be first"
            if column.dates
            else "the comma may mark decimals or thousands"
        )
        raise DataError(
            f"{self.grid.place(row)}: in {text!r} of column {column.name!r}, {doubt}. Give {cure}."
        )

    def _measures(self, cells: Any, dates: bool) -> Measures:
        if dates:
            return Measures(cells, time="datetime" if (cells % _SECONDS_A_DAY > 0).any() else "date")
        if self.missing_numbers:
            cells = np.where(np.isin(cells, self.missing_numbers), np.nan, cells)
        return Measures(cells)

    def _without_missing(self, coded: Coded, name: str, model: Column | None) -> Coded:
        missing = set(self.options.missing_texts).intersection(coded.categories)
        if model:
            missing.difference_update(model.matcher.exact)
        elif "NA" in missing and self.options.missing is None:
            others = [text for text in coded.categories if text not in missing]
            if all(map(_is_code, others)) and any(map(_is_region, others)):
                missing.remove("NA")
                self.notes.append(
                    f"Kept NA in {name!r} as a code like {others[0]}; {MISSING} overrides that."
                )
        if not missing:
            return coded
        return respelled(coded, [None if text in missing else text for text in coded.categories])

    def _labels(self, coded: Coded, name: str) -> Coded:
        texts = coded.categories
        if self.options.like or (len(texts) > _FREE_TEXT_VALUES and 2 * len(texts) > len(coded)):
            return coded
        self._refuse_dashes(coded, name)
        spellings: dict[str, int] = {}
        for position, text in enumerate(texts):
            if (other := spellings.setdefault(_folded(text), position)) != position:
                rare, common = sorted((other, position), key=lambda code: int((coded.codes == code).sum()))
                raise DataError(
                    f"{self.grid.place(first_row(coded, [rare])[0])}: {texts[rare]!r} in column {name!r} "
                    f"differs from {texts[common]!r} only in letter case, width or a final period. "
                    f"Spell them alike, or keep both with {CATEGORICAL}."
                )
        return coded

    def _refuse_dashes(self, coded: Coded, name: str) -> None:
        """Books print a dash for no value. Beside another sign, such as +, it is plainly a label."""
        texts = coded.categories
        if self.options.missing is not None or _DASHES.isdisjoint(texts):
            return
        others = [text for text in texts if text not in _DASHES]
        if others and all(any(map(str.isalnum, text)) for text in others):
            row, text = first_row(coded, [at for at, text in enumerate(texts) if text in _DASHES])
            raise DataError(
                f"{self.grid.place(row)}: {text!r} in column {name!r} may be a label, or mean no value. "
                f"List it in {MISSING}, or keep it with {CATEGORICAL}."
            )


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().removesuffix(".")


def _has_fractions(values: Values) -> bool:
    return (
        isinstance(values, Measures) and not values.time and bool((np.modf(values.array[:1000])[0] > 0).any())
    )


def _as_typed(coded: Coded, model: Column | None) -> Coded:
    """Labels as they are written. Those that are all plain integers become integers, and so sort as such."""
    texts = coded.categories
    if model and any(isinstance(value, str) for value in model.categories):
        if all(model.matcher.find(text) != NO_MATCH for text in texts):
            return coded
        spellings: dict[str, Any] = {}
        for value in map(str, model.categories):
            spellings[_folded(value)] = None if _folded(value) in spellings else value
        return respelled(coded, [spellings.get(_folded(text)) or text for text in texts])
    return respelled(coded, list(map(int, texts))) if all(map(_is_integer, texts)) else coded


def _are_slips(coded: Coded, strays: list[int]) -> bool:
    """Whether the texts among a column's measures look like mistakes, not like more of its labels."""
    if len(strays) == len(coded.categories):
        return False
    counts = np.bincount(coded.codes[coded.codes >= 0])
    n_rows, n_stray_rows = counts.sum(), counts[strays].sum()
    n_measures = len(counts) - len(strays)
    if len(counts) <= _FEW_VALUES and counts.min() > 1 and not any("." in text for text in coded.categories):
        return False  # A scale such as 2, 3, 4, 5more.
    mostly_measures = n_measures > len(strays) or 2 * n_stray_rows < n_rows
    return bool(mostly_measures and (len(strays) <= _FEW_VALUES or n_stray_rows < _STRAY_SHARE * n_rows))
