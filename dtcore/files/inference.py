"""What each column of a grid holds: numbers, dates or labels."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np

from dtcore.arrays import Floats
from dtcore.data.kinds import spread
from dtcore.data.matching import NO_MATCH
from dtcore.data.notation import Notation
from dtcore.data.table import Column, find_columns
from dtcore.data.values import Coded, Measures, Values, sorted_coded
from dtcore.errors import DataError
from dtcore.files import numbers
from dtcore.files.dates import SECONDS_A_DAY, read_date, read_date_or_serial
from dtcore.files.grid import Grid, Parsed, respelled, without
from dtcore.files.options import CATEGORICAL, DAY_FIRST, DECIMAL, MISSING, MONTH_FIRST, NUMERIC, SKIP, Options

_FEW_VALUES = 10
_STRAY_SHARE = 0.1
"""Among numbers, a few distinct texts or a smaller share of rows than this are slips. More are labels."""
_FREE_TEXT_VALUES = 100
"""Among more values than this, most of them in one row only, letter case may differ by chance."""
_DASHES = frozenset({"-", "--", "–", "—", "——", "−", "－"})
_has_digit = re.compile(r"\d|^[+-]?(?:inf|infinity|nan)$", re.IGNORECASE).search
_is_integer = re.compile(r"0|-?[1-9][0-9]{0,17}").fullmatch
_has_full_year = re.compile(r"\d{4}").search
_is_code = re.compile("[A-Z]{2,5}").fullmatch
_is_region = re.compile("(?!NO|OK|ON|UP|HI|LO)[A-Z]{2}|APAC|EMEA|LATAM").fullmatch
_WAYS: dict[str, tuple[Any, Any]] = {"decimal": (".", ","), "day_first": (True, False)}
"""For each option, the two ways to read a text, in the order of the fields of `Number` and `Date`."""
_FORMS = {
    ".": "numbers with a decimal point",
    ",": "numbers with a decimal comma",
    True: "dates with the day first",
    False: "dates with the month first",
}
_DOUBTS = {
    "decimal": f"may have a mark of decimals or of thousands. Give {DECIMAL}, as '.' or ','.",
    "day_first": f"may have the day or the month first. Give {DAY_FIRST} or {MONTH_FIRST}.",
}


class _Candidate(NamedTuple):
    """A column of measures, whose texts may each have two readings. `option` chooses between them."""

    coded: Coded
    readings: Sequence[Any]
    option: str
    unit: str | None

    def failures(self) -> list[list[int]]:
        return [[at for at, reading in enumerate(self.readings) if reading[way] is None] for way in (0, 1)]


def infer(
    grid: Grid, names: list[str], models: list[Column | None], options: Options, notes: list[str]
) -> list[tuple[Values, Notation]]:
    """Each column's values, and how they were written. One that has a model is read as that model was."""
    reader, (typed, numeric) = _Inference(grid, options, notes), options.positions(names)
    typed.update(find_columns(options.unused, names))
    models = [
        Column(name, "numeric") if at in numeric and not models[at] else models[at]
        for at, name in enumerate(names)
    ]
    found = [reader.read(grid.columns[at], name, models[at], at in typed) for at, name in enumerate(names)]
    # One column that can be read in only one way settles the others.
    candidates = [column for column in found if isinstance(column, _Candidate)]
    needed = numbers.decimal_mark(column.readings for column in candidates if column.option == "decimal")
    mark = options.decimal or needed or grid.decimal
    if needed not in (None, grid.decimal or ".") and any(isinstance(each, Parsed) for each in grid.columns):
        # Another mark turned up below the parser's sample, so what it took for 1.234 may be 1234.
        texts = [values.texts() if isinstance(values, Parsed) else values for values in grid.columns]
        return infer(attrs.evolve(grid, columns=texts, decimal=None), names, models, options, notes)
    failures = (column.failures() for column in candidates if column.option == "day_first")
    orders = {not by_day for by_day, by_month in failures if bool(by_day) != bool(by_month)}
    order = orders.pop() if len(orders) == 1 and options.day_first is None else options.day_first
    if grid.decimal == "," and options.decimal is None:
        notes.append(f"Read {_FORMS[',']}; {DECIMAL} overrides that.")
    shown = Notation(mark, order, None, options.given_missing)
    return [
        reader.settle(values, name, model, shown) if isinstance(values, _Candidate) else (values, shown)
        for values, name, model in zip(found, names, models, strict=True)
    ]


@attrs.frozen
class _Inference:
    grid: Grid
    options: Options
    notes: list[str]

    def read(self, values: Values, name: str, model: Column | None, typed: bool) -> Values | _Candidate:
        if self.grid.is_typed and isinstance(values, Coded) and model and model.kind == "numeric":
            values = sorted_coded(values.codes, list(map(str, values.categories))).without_unused()
        elif self.grid.is_typed:
            return self._as_declared(values, typed)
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
            self.notes.append(f"Kept {name!r} as labels like 007; {NUMERIC} reads it as numbers.")
            return coded
        if all(map(numbers.is_whole, texts)) and not (model and model.time):
            return self._measures(spread(map(float, texts), coded), False)
        if not model and not any(map(_has_digit, texts)):
            return self._labels(coded, name)
        return self._read_mixed(coded, name, model)

    def _as_declared(self, values: Values, typed: bool) -> Values:
        missing = self.options.given_missing
        if missing and isinstance(values, Measures) and not values.time_kind():
            values = attrs.evolve(self._measures(values.floats(), False), untyped=True)
        elif missing and isinstance(values, Coded) and not values.declared and not values.loose:
            values = without(values, missing)
        return attrs.evolve(values.coded(), ordered=False, loose=False) if typed else values

    def _read_mixed(self, coded: Coded, name: str, model: Column | None) -> Values | _Candidate:
        texts = coded.categories
        readings: Sequence[Any]
        readings, unit = numbers.read_numbers(texts, model.notation.unit if model else None)
        if model and unit == "%" and self.grid.has_number_cells:  # A workbook stores 5% as 0.05.
            readings = [number if number and number.unit else None for number in readings]
        dates = bool(model and model.time)
        if dates or (None in readings and not model):
            as_dates = list(map(read_date, texts))
            if dates := dates or as_dates.count(None) < readings.count(None):
                readings, unit = list(map(read_date_or_serial, texts)) if None in as_dates else as_dates, None
                if readings != as_dates:
                    self.notes.append(f"Read numbers in {name!r} as Excel's dates: 45292 is 2024-01-01.")
        strays = [position for position, reading in enumerate(readings) if reading is None]
        if not strays:
            if unit and not model:
                self.notes.append(f"Read {name!r} as numbers of {unit}; {CATEGORICAL} overrides that.")
            return _Candidate(coded, readings, "day_first" if dates else "decimal", unit)
        if not model and (self.options.like or not _are_slips(coded, strays)):
            return self._labels(coded, name)
        held = "dates" if dates else f"numbers of {unit}" if unit else "numbers"
        cure = "" if model else f", or keep the column as labels with {CATEGORICAL}"
        cure += f". If that row is no data, delete it, or give {SKIP}" if coded.codes[0] in strays else ""
        complaint = f"is not one of its {held}. Correct it, or list it in {MISSING}{cure}."
        raise self._error(coded, strays, name, complaint)

    def settle(
        self, column: _Candidate, name: str, model: Column | None, shown: Notation
    ) -> tuple[Values, Notation]:
        """Choose between a column's two readings: point or comma, or else day first or month first."""
        (coded, readings, option, unit), failures = column, column.failures()
        chosen = given = getattr(self.options, option)
        doubts = [position for position, each in enumerate(readings) if len({each[0], each[1]} - {None}) > 1]
        if given is None and doubts and (not any(failures) or (model and self.options.like)):
            chosen = self._likelier(column, doubts, model, getattr(shown, option))
            if chosen is None and self.options.like and not model:
                return coded, shown  # The tree has no use for it.
            if chosen is None:
                raise self._error(coded, doubts, name, _DOUBTS[option])
        way = int(len(failures[0]) > len(failures[1])) if chosen is None else _WAYS[option].index(chosen)
        chosen = _WAYS[option][way]
        if failures[way]:
            cure = f"Correct it, or keep the column as labels with {CATEGORICAL}."
            raise self._error(coded, failures[way], name, f"is not one of its {_FORMS[chosen]}. {cure}")
        if doubts or any(failures):
            shown = attrs.evolve(shown, **{option: chosen})
            if given is None and (chosen != "." or any("," in text for text in coded.categories)):
                cure = DECIMAL if option == "decimal" else DAY_FIRST if way else MONTH_FIRST
                self.notes.append(f"Read {_FORMS[chosen]}; {cure} overrides that.")
        cells = spread((reading[way] for reading in readings), coded)
        is_long = option == "day_first" and np.nanmax(cells) - np.nanmin(cells) > 90 * 365 * SECONDS_A_DAY
        if is_long and not self.options.like and not any(map(_has_full_year, coded.categories)):
            raise DataError(f"Column {name!r} may span 1968 or 2068. Write its years with four digits.")
        return self._measures(cells, option == "day_first"), attrs.evolve(shown, unit=unit)

    def _likelier(self, column: _Candidate, doubts: list[int], model: Column | None, shown: Any) -> Any:
        """How to read texts that fit both ways, or None. For a tree, other rows may object but never decide."""
        option, texts, learned = column.option, column.coded.categories, self.options.learned[column.option]
        usual = "." if option == "decimal" and not any("," in texts[at] for at in doubts) else None
        if self.options.like and (model or shown is None):
            own = getattr(model.notation, option) if model else None
            chosen = own if own is not None else learned[0] if learned else usual
            return chosen if shown in (None, chosen, *learned) else None
        # Who writes 1.200 with decimals also writes 950.000, and not 950.
        has_whole = any(numbers.is_whole(text) and len(text) > 2 for text in texts)
        return shown if shown is not None else None if has_whole and not self.grid.has_number_cells else usual

    def _error(self, coded: Coded, positions: list[int], name: str, complaint: str) -> DataError:
        row = int(np.argmax(np.isin(coded.codes, positions)))
        text = coded.categories[coded.codes[row]]
        return DataError(f"{self.grid.place(row)}: {text[:60]!r} in column {name!r} {complaint}")

    def _measures(self, cells: Floats, dates: bool) -> Measures:
        if dates:
            return Measures(cells, time="datetime" if (cells % SECONDS_A_DAY > 0).any() else "date")
        # A number that means no value, such as -999, does so however it is spelled.
        markers = [float(text) for text in self.options.given_missing or () if numbers.is_plain(text)]
        return Measures(np.where(np.isin(cells, markers), np.nan, cells) if markers else cells)

    def _without_missing(self, coded: Coded, name: str, model: Column | None) -> Coded:
        missing = set(self.options.missing_texts).intersection(coded.categories)
        if model:
            missing.difference_update(model.matcher.exact)
        elif "NA" in missing and self.options.given_missing is None:
            others = [text for text in coded.categories if text not in missing]
            if all(map(_is_code, others)) and any(map(_is_region, others)):
                missing.remove("NA")
                self.notes.append(
                    f"Kept NA in {name!r} as a code like {others[0]}; {MISSING} overrides that."
                )
        return without(coded, missing)

    def _labels(self, coded: Coded, name: str) -> Coded:
        texts = coded.categories
        if self.options.like or (len(texts) > _FREE_TEXT_VALUES and 2 * len(texts) > len(coded)):
            return coded
        # Books print a dash for no value. Beside another sign, such as +, it is plainly a label.
        dashes = [at for at, text in enumerate(texts) if text in _DASHES and self.options.missing is None]
        if dashes and 0 < sum(any(map(str.isalnum, text)) for text in texts) == len(texts) - len(dashes):
            cure = f"List it in {MISSING}, or keep it with {CATEGORICAL}."
            raise self._error(coded, dashes, name, f"may be a label, or mean no value. {cure}")
        spellings: dict[str, int] = {}
        for position, text in enumerate(texts):
            if (other := spellings.setdefault(_folded(text), position)) != position:
                rare, common = sorted((other, position), key=lambda code: int((coded.codes == code).sum()))
                slip = f"differs from {texts[common]!r} only in letter case, width or a final period"
                cure = f"Spell them alike, or keep both with {CATEGORICAL}."
                raise self._error(coded, [rare], name, f"{slip}. {cure}")
        return coded


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().removesuffix(".")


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
