"""Texts that can be read in two ways: with a decimal point or comma, or with the day or the month first."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np

from dtcore.data.kinds import spread
from dtcore.data.notation import Notation
from dtcore.data.table import Column
from dtcore.data.values import Coded, Values
from dtcore.errors import DataError
from dtcore.files import numbers
from dtcore.files.context import ReadContext, first_row
from dtcore.files.dates import SECONDS_A_DAY
from dtcore.files.grid import Parsed, has_fractions
from dtcore.files.options import CATEGORICAL, DAY_FIRST, DECIMAL, MONTH_FIRST
from dtcore.files.survey import Survey

_has_full_year = re.compile(r"\d{4}").search
_WAYS: dict[str, tuple[Any, Any]] = {"decimal": (".", ","), "day_first": (True, False)}
"""For each option, the two ways to read a text, in the order of the fields of `Number` and `Date`."""
FORMS = {
    ".": "numbers with a decimal point",
    ",": "numbers with a decimal comma",
    True: "dates with the day first",
    False: "dates with the month first",
}
_DOUBTS = {
    "decimal": f"may have a mark of decimals or of thousands. Give {DECIMAL}, as '.' or ','.",
    "day_first": f"may have the day or the month first. Give {DAY_FIRST} or {MONTH_FIRST}.",
}


class Candidate(NamedTuple):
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
            sorted(needs, key=lambda way: first_row(self.coded, needs[way])) if len(needs) > 1 else [*needs]
        )


def ways_shown(
    context: ReadContext, found: Sequence[Values | Candidate]
) -> tuple[str | None, bool | None, bool]:
    """The decimal mark and the order of dates that the columns need, and whether the parser had another mark.

    One column that can be read in only one way settles the others.
    """
    candidates = [column for column in found if isinstance(column, Candidate)]
    mark = numbers.decimal_mark(column.readings for column in candidates if column.option == "decimal")
    needs = [column.ways_needed() for column in candidates if column.option == "day_first"]
    return (
        mark,
        _only(ways[0] for ways in needs if len(ways) == 1),
        mark not in (None, context.grid.decimal or "."),
    )


def ways_shown_for_tree(
    context: ReadContext, found: Sequence[Values | Candidate]
) -> tuple[str | None, bool | None, bool]:
    """`shown`, for the pieces so far. Here a way counts only if no number or date needs the other."""
    survey, learned = context.survey, context.options.learned["decimal"]
    parsed, has_other_mark = survey.first("mark", lambda: context.grid.mark), False
    for name, given, column in zip(context.names, context.grid.columns, found, strict=True):
        if isinstance(column, Candidate):
            ways = survey.seen((column.option, name), column.ways_needed())
            has_other_mark |= column.option == "decimal" and any(way != parsed for way in ways)
        elif isinstance(column, Coded):
            survey.seen("labels", [name])
        elif isinstance(given, Parsed) and not given.time:
            # With a mark that the tree did not learn, the parser leaves texts such as 1.200 alone.
            is_foreign = learned not in ([], [parsed])
            if given.shows_mark or (is_foreign and has_fractions(given.array)):
                survey.seen(("decimal", name), [parsed])
    has_other_mark = survey.anywhere("another mark", has_other_mark and not context.options.decimal)
    return (
        _way_needed(survey, context.names, "decimal"),
        _way_needed(survey, context.names, "day_first"),
        has_other_mark,
    )


def settle(
    context: ReadContext, column: Candidate, name: str, model: Column | None, shown: Notation
) -> tuple[Values, Notation]:
    """Choose between a column's two readings: point or comma, or else day first or month first."""
    (coded, readings, option, unit), failures = column, column.failures()
    chosen = given = getattr(context.options, option)
    doubts = [position for position, each in enumerate(readings) if len({each[0], each[1]} - {None}) > 1]
    is_open = given is None and bool(doubts) and not any(failures)
    commas = {"," in coded.categories[at] for at in doubts}
    if given is None and model and context.options.like and (doubts or any(failures)):
        chosen, is_open = _as_learned(context, name, model, option, commas), True
    elif is_open:
        chosen = _likelier(context, coded, option, commas, getattr(shown, option))
    is_aside = context.options.like and not model  # The tree has no use for it.
    if is_open and chosen is None:
        if is_aside or not doubts:  # Without doubts here, another piece has the fault.
            return coded, shown
        raise context.error(coded, doubts, name, _DOUBTS[option], stage=1)
    way = int(len(failures[0]) > len(failures[1])) if chosen is None else _WAYS[option].index(chosen)
    chosen = _WAYS[option][way]
    if failures[way]:
        if is_aside:
            return coded, shown
        cure = f"Correct it, or keep the column as labels with {CATEGORICAL}."
        raise context.error(coded, failures[way], name, f"is not one of its {FORMS[chosen]}. {cure}", stage=1)
    if doubts or any(failures):
        shown = attrs.evolve(shown, **{option: chosen})
        if given is None and (chosen != "." or any("," in text for text in coded.categories)):
            cure = DECIMAL if option == "decimal" else DAY_FIRST if way else MONTH_FIRST
            context.notes.append(f"Read {FORMS[chosen]}; {cure} overrides that.")
    cells = spread((reading[way] for reading in readings), coded)
    is_short = (
        option == "day_first" and not context.options.like and not any(map(_has_full_year, coded.categories))
    )
    if is_short and np.nanmax(cells) - np.nanmin(cells) > 90 * 365 * SECONDS_A_DAY:
        raise DataError(f"Column {name!r} may span 1968 or 2068. Write its years with four digits.")
    return context.measures(cells, option == "day_first"), attrs.evolve(shown, unit=unit)


def _likelier(context: ReadContext, coded: Coded, option: str, commas: Collection[bool], shown: Any) -> Any:
    """How to read texts that fit both ways, or None. `commas` says whether each has one."""
    if shown is not None:
        return shown
    if context.options.like:
        return next(iter(context.options.learned[option]), _usual_way(option, commas))
    # Who writes 1.200 with decimals also writes 950.000, and not 950.
    has_whole = any(numbers.is_whole(text) and len(text) > 2 for text in coded.categories)
    return None if has_whole and not context.grid.has_number_cells else _usual_way(option, commas)


def _as_learned(
    context: ReadContext, name: str, model: Column, option: str, commas_here: Collection[bool]
) -> Any:
    """How to read a tree's column, or None. Other rows may object, but never decide what a text means."""
    survey, names, learned = context.survey, context.names, context.options.learned[option]
    commas, needed = survey.seen(("doubts", name), commas_here), survey.seen((option, name))

    def way() -> Any:
        if not commas:  # No text fits both ways.
            return next(iter(needed))
        own = getattr(model.notation, option)
        chosen = own if own is not None else next(iter(learned), _usual_way(option, commas))
        shown = survey.ask(option, lambda: _way_needed(survey, names, option))
        return chosen if shown in (None, chosen, *learned) else None

    return survey.ask((option, name), way)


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
