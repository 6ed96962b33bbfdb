"""Which columns of a grid are kept, and what each is called."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from dtcore.arrays import Floats
from dtcore.data.kinds import spread
from dtcore.data.matching import NO_MATCH
from dtcore.data.phrases import first_few
from dtcore.data.table import Column, as_keys
from dtcore.data.values import Measures, Values
from dtcore.errors import DataError
from dtcore.files.dates import read_date
from dtcore.files.numbers import is_plain, read_number
from dtcore.files.options import HEADER, KEEP_ROW_NUMBERS, NAMES, Options
from dtcore.files.survey import Survey

_ROW_NUMBER_NAMES = re.compile(
    r"|#|id|idx|index|no\.?|nr\.?|row(id|names)?|unnamed: 0|[编編序][号號]", re.IGNORECASE
)
_FEWEST_COUNTED = 3
"""Fewer rows than this run 1, 2 by chance."""
_VALUES_ASKED = 50


def numbers_the_rows(name: str | None, columns: Sequence[Values], options: Options, survey: Survey) -> bool:
    """Whether the first column, which has this name if any, only numbers the rows."""
    if options.row_numbers is not None:
        return options.row_numbers
    named = name is not None and _ROW_NUMBER_NAMES.fullmatch(name)
    asked = [options.weight, *as_keys(options.categorical), *as_keys(options.numeric), *options.unused]
    if len(columns) < 3 or (name and (name in asked or options.models([name])[0])):
        return False
    cells = _whole_numbers(columns[0])
    if cells is None or survey.stop < (2 if named else _FEWEST_COUNTED):
        fits = False
    elif named:
        # A part of a table keeps its rows' numbers, with gaps and perhaps shuffled.
        fits = bool((np.diff(cells) > 0).all() or (np.diff(np.sort(cells)) > 0).all())
    else:
        origin = survey.first("first number", lambda: cells[0])
        fits = origin in (0, 1) and np.array_equal(cells, origin + np.arange(survey.start, survey.stop))
    return not survey.anywhere(("no row numbers", name, len(columns)), not fits)


def _whole_numbers(values: Values) -> Floats | None:
    if isinstance(values, Measures):
        if values.time_kind():
            return None
        cells = values.floats()
    elif len(values.categories) == len(values) and all(is_plain(str(text)) for text in values.categories):
        cells = spread(map(float, values.categories), values)
    else:
        return None
    parts = cells[:_VALUES_ASKED], cells  # The first tells most measures at once.
    return cells if all(np.isfinite(part).all() and (np.rint(part) == part).all() for part in parts) else None


def line_up(columns: Sequence[Values], counted: bool, options: Options) -> tuple[int, dict[int, Column]]:
    """For unnamed columns: how many number the rows, and the models of `like` by position after those."""
    like = list(options.like or ())
    leads = [int(counted), 1 - counted] if options.row_numbers is None else [int(counted)]
    layouts = [
        (lead, dict(zip(positions, like, strict=False)))
        for lead in leads
        if not lead or counted or _whole_numbers(columns[0]) is not None
        for positions in _layouts(like, len(columns) - lead)
    ]
    if not layouts:
        listed = first_few(column.name for column in like)
        raise DataError(
            f"Its {len(columns)} columns cannot be matched to the tree's: {listed}. "
            f"Give {NAMES}, or {HEADER} if the first row has the names."
        )

    def misfit(layout: tuple[int, dict[int, Column]]) -> float:
        lead, models = layout
        return sum(_misfit(columns[lead + position], model) for position, model in models.items())

    # Among those that fit as well, the first is the most usual.
    best = min(layouts, key=misfit) if len(layouts) > 1 else layouts[0]
    plain = (0, dict(enumerate(like)))
    if best[0] and len(leads) > 1 and len(like) == len(columns) and misfit(plain) <= misfit(best):
        raise DataError(
            f"Its first column counts up, and may be row numbers or {like[0].name!r}. "
            f"Give row_numbers=True (--row-numbers) or {KEEP_ROW_NUMBERS}."
        )
    return best


def _layouts(like: list[Column], width: int) -> Iterator[Sequence[int]]:
    """The positions that the tree's columns may have in a file, with or without its target."""
    if all(column.positional and column.name[1:].isdecimal() for column in like):
        as_learned = [int(column.name[1:]) for column in like]
        if max(as_learned) < width <= max(max(as_learned) + 2, like[0].origin[1] if like[0].origin else 0):
            yield as_learned
    if abs(width - len(like)) <= 1 and width:
        yield range(min(width, len(like)))
    if width == len(like) + 1:
        yield range(1, width)
    if width == len(like) > 1:
        yield [*range(1, width), 0]


def _misfit(values: Values, model: Column) -> float:
    """The share of some of a column's values that its model cannot take."""
    texts = values.take(slice(_VALUES_ASKED)).coded().categories
    if model.kind != "numeric":
        wrong = sum(model.matcher.find(text) == NO_MATCH for text in texts)
    else:
        read = read_date if model.time else read_number
        # Text among numbers would be an error, while a value never seen is only missing.
        wrong = 2 * sum(read(str(text)) is None for text in texts)
    return wrong / max(len(texts), 1)
