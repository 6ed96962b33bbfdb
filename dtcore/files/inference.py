"""What each column of a grid holds: numbers, dates or labels."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from itertools import filterfalse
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
from dtcore.files.grid import Grid, Parsed, has_fractions, respelled, without
from dtcore.files.options import CATEGORICAL, DAY_FIRST, DECIMAL, MISSING, MONTH_FIRST, NUMERIC, SKIP, Options
from dtcore.files.survey import Survey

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

    def ways_needed(self) -> list[Any]:
        """Each way in which alone some text can be read, in the order of their first rows."""
        needs = {
            way: texts for way, texts in zip(_WAYS[self.option], self.failures()[::-1], strict=True) if texts
        }
        return (
            sorted(needs, key=lambda way: _first_row(self.coded, needs[way])) if len(needs) > 1 else [*needs]
        )


def infer(
    grid: Grid,
    names: list[str],
    models: list[Column | None],
    options: Options,
    notes: list[str],
    survey: Survey,
) -> list[tuple[Values, Notation]]:
    """Each column's values, and how they were written. One that has a model is read as that model was."""
    reader, (typed, numeric) = _Inference(grid, names, options, notes, survey), options.positions(names)
    typed.update(find_columns(options.unused, names))
    models = [
        Column(name, "numeric") if at in numeric and not models[at] else models[at]
        for at, name in enumerate(names)
    ]
    # How a column of no use to the tree is read may differ from piece to piece, and is not told.
    aside = attrs.evolve(reader, notes=[], survey=Survey()) if options.like else reader
    readers = [reader if model or at in typed else aside for at, model in enumerate(models)]
    found = [
        readers[at].read(grid.columns[at], name, models[at], at in typed) for at, name in enumerate(names)
    ]
    needed, order, has_other_mark = reader.shown_for_tree(found) if options.like else reader.shown(found)
    if has_other_mark and any(isinstance(each, Parsed) for each in grid.columns):
        # Another mark turned up below the parser's sample, so what it took for 1.234 may be 1234.
        texts = [values.texts() if isinstance(values, Parsed) else values for values in grid.columns]
        return infer(attrs.evolve(grid, columns=texts, decimal=None), names, models, options, notes, survey)
    told = (values for values, model in zip(grid.columns, models, strict=True) if model or not options.like)
    if grid.decimal == "," and not options.decimal and any(getattr(each, "shows_mark", 0) for each in told):
        notes.append(f"Read {_FORMS[',']}; {DECIMAL} overrides that.")
    order = order if options.day_first is None else options.day_first
    shown = Notation(
        options.decimal or needed or (None if options.like else grid.decimal),
        order,
        None,
        options.given_missing,
    )
    return [
        own.settle(values, name, model, shown) if isinstance(values, _Candidate) else (values, shown)
        for own, values, name, model in zip(readers, found, names, models, strict=True)
    ]


@attrs.frozen
class _Inference:
    grid: Grid
    names: list[str]
    options: Options
    notes: list[str]
    survey: Survey

    def shown(self, found: Sequence[Values | _Candidate]) -> tuple[str | None, bool | None, bool]:
        """The decimal mark and the order of dates that the columns need, and whether the parser had another mark.

        One column that can be read in only one way settles the others.
        """
        candidates = [column for column in found if isinstance(column, _Candidate)]
        mark = numbers.decimal_mark(column.readings for column in candidates if column.option == "decimal")
        needs = [column.ways_needed() for column in candidates if column.option == "day_first"]
        return (
            mark,
            _only(ways[0] for ways in needs if len(ways) == 1),
            mark not in (None, self.grid.decimal or "."),
        )

    def shown_for_tree(self, found: Sequence[Values | _Candidate]) -> tuple[str | None, bool | None, bool]:
        """`shown`, for the pieces so far. Here a way counts only if no number or date needs the other."""
        survey, learned = self.survey, self.options.learned["decimal"]
        parsed, has_other_mark = survey.first("mark", lambda: self.grid.mark), False
        for name, given, column in zip(self.names, self.grid.columns, found, strict=True):
            if isinstance(column, _Candidate):
                ways = survey.seen((column.option, name), column.ways_needed())
                has_other_mark |= column.option == "decimal" and any(way != parsed for way in ways)
            elif isinstance(column, Coded):
                survey.seen("labels", [name])
            elif isinstance(given, Parsed) and not given.time:
                # With a mark that the tree did not learn, the parser leaves texts such as 1.200 alone.
                is_foreign = learned not in ([], [parsed])
                if given.shows_mark or (is_foreign and has_fractions(given.array)):
                    survey.seen(("decimal", name), [parsed])
        has_other_mark = survey.anywhere("another mark", has_other_mark and not self.options.decimal)
        return (
            _way_needed(survey, self.names, "decimal"),
            _way_needed(survey, self.names, "day_first"),
            has_other_mark,
        )

    def read(self, values: Values, name: str, model: Column | None, typed: bool) -> Values | _Candidate:
        if self.grid.is_typed and isinstance(values, Coded) and model and model.kind == "numeric":
            values = sorted_coded(values.codes, list(map(str, values.categories))).without_unused()
        elif self.grid.is_typed:
            return self._as_declared(values, typed)
        typed = typed or bool(model and model.kind != "numeric")
        if isinstance(values, Parsed):
            if not typed and (not model or bool(model.time) == bool(values.time)):
                self.survey.seen(
                    ("units", name), [] if model is None or values.missing().all() else [("", False)]
                )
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
            self.survey.seen(("units", name), [("", False)] if texts else [])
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
        readings: Sequence[Any] = list(map(numbers.read_number, texts))
        unit = self._unit(readings, name, model.notation.unit if model else None)
        readings = [number if number and number.unit.strip() in ("", unit) else None for number in readings]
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
        is_first = coded.codes[0] in strays and not self.survey.start
        cure += f". If that row is no data, delete it, or give {SKIP}" if is_first else ""
        complaint = f"is not one of its {held}. Correct it, or list it in {MISSING}{cure}."
        raise self._error(coded, strays, name, complaint)

    def _unit(self, readings: Sequence[numbers.Number | None], name: str, learned: str | None) -> str | None:
        """A number with another unit is no number."""
        here = set() if learned else {(each.unit, bool((each.point or 0) % 1)) for each in readings if each}
        units = self.survey.seen(("units", name), here)
        if not any(unit for unit, _ in here):
            return learned
        return self.survey.ask(("units", name), lambda: numbers.shared_unit(units, learned))

    def settle(
        self, column: _Candidate, name: str, model: Column | None, shown: Notation
    ) -> tuple[Values, Notation]:
        """Choose between a column's two readings: point or comma, or else day first or month first."""
        (coded, readings, option, unit), failures = column, column.failures()
        chosen = given = getattr(self.options, option)
        doubts = [position for position, each in enumerate(readings) if len({each[0], each[1]} - {None}) > 1]
        is_open = given is None and bool(doubts) and not any(failures)
        commas = {"," in coded.categories[at] for at in doubts}
        if given is None and model and self.options.like and (doubts or any(failures)):
            chosen, is_open = self._as_learned(name, model, option, commas), True
        elif is_open:
            chosen = self._likelier(coded, option, commas, getattr(shown, option))
        is_aside = self.options.like and not model  # The tree has no use for it.
        if is_open and chosen is None:
            if is_aside or not doubts:  # Without doubts here, another piece has the fault.
                return coded, shown
            raise self._error(coded, doubts, name, _DOUBTS[option], stage=1)
        way = int(len(failures[0]) > len(failures[1])) if chosen is None else _WAYS[option].index(chosen)
        chosen = _WAYS[option][way]
        if failures[way]:
            if is_aside:
                return coded, shown
            cure = f"Correct it, or keep the column as labels with {CATEGORICAL}."
            raise self._error(
                coded, failures[way], name, f"is not one of its {_FORMS[chosen]}. {cure}", stage=1
            )
        if doubts or any(failures):
            shown = attrs.evolve(shown, **{option: chosen})
            if given is None and (chosen != "." or any("," in text for text in coded.categories)):
                cure = DECIMAL if option == "decimal" else DAY_FIRST if way else MONTH_FIRST
                self.notes.append(f"Read {_FORMS[chosen]}; {cure} overrides that.")
        cells = spread((reading[way] for reading in readings), coded)
        is_short = (
            option == "day_first" and not self.options.like and not any(map(_has_full_year, coded.categories))
        )
        if is_short and np.nanmax(cells) - np.nanmin(cells) > 90 * 365 * SECONDS_A_DAY:
            raise DataError(f"Column {name!r} may span 1968 or 2068. Write its years with four digits.")
        return self._measures(cells, option == "day_first"), attrs.evolve(shown, unit=unit)

    def _likelier(self, coded: Coded, option: str, commas: Collection[bool], shown: Any) -> Any:
        """How to read texts that fit both ways, or None. `commas` says whether each has one."""
        if shown is not None:
            return shown
        if self.options.like:
            return next(iter(self.options.learned[option]), _usual_way(option, commas))
        # Who writes 1.200 with decimals also writes 950.000, and not 950.
        has_whole = any(numbers.is_whole(text) and len(text) > 2 for text in coded.categories)
        return None if has_whole and not self.grid.has_number_cells else _usual_way(option, commas)

    def _as_learned(self, name: str, model: Column, option: str, commas_here: Collection[bool]) -> Any:
        """How to read a tree's column, or None. Other rows may object, but never decide what a text means."""
        survey, names, learned = self.survey, self.names, self.options.learned[option]
        commas, needed = survey.seen(("doubts", name), commas_here), survey.seen((option, name))

        def way() -> Any:
            if not commas:  # No text fits both ways.
                return next(iter(needed))
            own = getattr(model.notation, option)
            chosen = own if own is not None else next(iter(learned), _usual_way(option, commas))
            shown = survey.ask(option, lambda: _way_needed(survey, names, option))
            return chosen if shown in (None, chosen, *learned) else None

        return survey.ask((option, name), way)

    def _error(
        self, coded: Coded, positions: list[int], name: str, complaint: str, stage: int = 0
    ) -> DataError:
        """Each column is read (stage 0) before any is settled (stage 1)."""

        def message() -> str:
            row = _first_row(coded, positions)
            text = coded.categories[coded.codes[row]]
            return f"{self.grid.place(row)}: {text[:60]!r} in column {name!r} {complaint}"

        return self.survey.fault((stage, self.names.index(name)), message)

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
        elif self.options.given_missing is None:
            others, anywhere = (
                partial(filterfalse, missing.__contains__, coded.categories),
                self.survey.anywhere,
            )
            are_codes = not anywhere(("no codes", name), not all(map(_is_code, others())))
            if are_codes and anywhere(("regions", name), any(map(_is_region, others()))) and "NA" in missing:
                missing.remove("NA")
                self.notes.append(f"Kept NA in {name!r} as a code like EU; {MISSING} overrides that.")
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


def _first_row(coded: Coded, positions: list[int]) -> int:
    return int(np.argmax(np.isin(coded.codes, positions)))


def _only(ways: Iterable[Any]) -> Any:
    distinct = set(ways)
    return distinct.pop() if len(distinct) == 1 else None


def _usual_way(option: str, commas: Collection[bool]) -> str | None:
    """With nothing else to go by, 1.234 has a decimal point."""
    return "." if option == "decimal" and not any(commas) else None


def _way_needed(survey: Survey, names: list[str], option: str) -> Any:
    """The one way that the file's measures need, or None."""
    labels = survey.seen("labels")
    return _only(way for name in names if name not in labels for way in survey.seen((option, name)))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().removesuffix(".")


def _as_typed(coded: Coded, model: Column | None) -> Coded:
    """Labels as they are written. Those that are all plain integers become integers, and so sort as such."""
    texts = coded.categories
    if model and any(isinstance(value, str) for value in model.categories):
        if not (unknown := {text for text in texts if model.matcher.find(text) == NO_MATCH}):
            return coded
        spellings: dict[str, Any] = {}
        for value in map(str, model.categories):
            spellings[_folded(value)] = None if _folded(value) in spellings else value
        return respelled(
            coded, [(text in unknown and spellings.get(_folded(text))) or text for text in texts]
        )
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
