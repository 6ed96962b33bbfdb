"""What each column of a grid holds: numbers, dates or labels."""

import re
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from dtcore.data.kinds import spread
from dtcore.data.notation import Notation
from dtcore.data.table import Column, find_columns
from dtcore.data.values import Coded, Measures, Values, sorted_coded
from dtcore.files import numbers
from dtcore.files.ambiguity import FORMS, Candidate, settle, ways_shown, ways_shown_for_tree
from dtcore.files.context import ReadContext
from dtcore.files.dates import read_date, read_date_or_serial
from dtcore.files.grid import Grid, Parsed, without
from dtcore.files.labels import as_typed, checked_labels, without_missing
from dtcore.files.options import CATEGORICAL, DECIMAL, MISSING, NUMERIC, SKIP, Options
from dtcore.files.survey import Survey

_FEW_VALUES = 10
_STRAY_SHARE = 0.1
"""Among numbers, a few distinct texts or a smaller share of rows than this are slips. More are labels."""
_has_digit = re.compile(r"\d|^[+-]?(?:inf|infinity|nan)$", re.IGNORECASE).search


def infer(
    grid: Grid,
    names: list[str],
    models: list[Column | None],
    options: Options,
    notes: list[str],
    survey: Survey,
) -> list[tuple[Values, Notation]]:
    """Each column's values, and how they were written. One that has a model is read as that model was."""
    context, (typed, numeric) = ReadContext(grid, names, options, notes, survey), options.positions(names)
    typed.update(find_columns(options.unused, names))
    models = [
        Column(name, "numeric") if at in numeric and not models[at] else models[at]
        for at, name in enumerate(names)
    ]
    # How a column of no use to the tree is read may differ from piece to piece, and is not told.
    aside = attrs.evolve(context, notes=[], survey=Survey()) if options.like else context
    contexts = [context if model or at in typed else aside for at, model in enumerate(models)]
    found = [
        _read(contexts[at], grid.columns[at], name, models[at], at in typed) for at, name in enumerate(names)
    ]
    needed, order, has_other_mark = (ways_shown_for_tree if options.like else ways_shown)(context, found)
    if has_other_mark and any(isinstance(each, Parsed) for each in grid.columns):
        # Another mark turned up below the parser's sample, so what it took for 1.234 may be 1234.
        texts = [values.texts() if isinstance(values, Parsed) else values for values in grid.columns]
        return infer(attrs.evolve(grid, columns=texts, decimal=None), names, models, options, notes, survey)
    told = (values for values, model in zip(grid.columns, models, strict=True) if model or not options.like)
    if grid.decimal == "," and not options.decimal and any(getattr(each, "shows_mark", 0) for each in told):
        notes.append(f"Read {FORMS[',']}; {DECIMAL} overrides that.")
    order = order if options.day_first is None else options.day_first
    shown = Notation(
        options.decimal or needed or (None if options.like else grid.decimal),
        order,
        None,
        options.given_missing,
    )
    return [
        settle(own, values, name, model, shown) if isinstance(values, Candidate) else (values, shown)
        for own, values, name, model in zip(contexts, found, names, models, strict=True)
    ]


def _read(
    context: ReadContext, values: Values, name: str, model: Column | None, typed: bool
) -> Values | Candidate:
    if context.grid.is_typed and isinstance(values, Coded) and model and model.kind == "numeric":
        values = sorted_coded(values.codes, list(map(str, values.categories))).without_unused()
    elif context.grid.is_typed:
        return _as_declared(context, values, typed)
    typed = typed or bool(model and model.kind != "numeric")
    if isinstance(values, Parsed):
        if not typed and (not model or bool(model.time) == bool(values.time)):
            context.survey.seen(
                ("units", name), [] if model is None or values.missing().all() else [("", False)]
            )
            return context.measures(values.array, bool(values.time))
        values = values.texts()
    coded = without_missing(context, values.coded(), name, model)
    texts = coded.categories
    if typed:
        return as_typed(coded, model)
    if not model and numbers.are_codes(texts):
        context.notes.append(f"Kept {name!r} as labels like 007; {NUMERIC} reads it as numbers.")
        return coded
    if all(map(numbers.is_whole, texts)) and not (model and model.time):
        context.survey.seen(("units", name), [("", False)] if texts else [])
        return context.measures(spread(map(float, texts), coded), False)
    if not model and not any(map(_has_digit, texts)):
        return checked_labels(context, coded, name)
    return _read_mixed(context, coded, name, model)


def _as_declared(context: ReadContext, values: Values, typed: bool) -> Values:
    missing = context.options.given_missing
    if missing and isinstance(values, Measures) and not values.time_kind():
        values = attrs.evolve(context.measures(values.floats(), False), untyped=True)
    elif missing and isinstance(values, Coded) and not values.declared and not values.loose:
        values = without(values, missing)
    return attrs.evolve(values.coded(), ordered=False, loose=False) if typed else values


def _read_mixed(context: ReadContext, coded: Coded, name: str, model: Column | None) -> Values | Candidate:
    texts = coded.categories
    readings: Sequence[Any] = list(map(numbers.read_number, texts))
    unit = _unit(context, readings, name, model.notation.unit if model else None)
    readings = [number if number and number.unit.strip() in ("", unit) else None for number in readings]
    if model and unit == "%" and context.grid.has_number_cells:  # A workbook stores 5% as 0.05.
        readings = [number if number and number.unit else None for number in readings]
    dates = bool(model and model.time)
    if dates or (None in readings and not model):
        as_dates = list(map(read_date, texts))
        if dates := dates or as_dates.count(None) < readings.count(None):
            readings, unit = list(map(read_date_or_serial, texts)) if None in as_dates else as_dates, None
            if readings != as_dates:
                context.notes.append(f"Read numbers in {name!r} as Excel's dates: 45292 is 2024-01-01.")
    strays = [position for position, reading in enumerate(readings) if reading is None]
    if not strays:
        if unit and not model:
            context.notes.append(f"Read {name!r} as numbers of {unit}; {CATEGORICAL} overrides that.")
        return Candidate(coded, readings, "day_first" if dates else "decimal", unit)
    if not model and (context.options.like or not _are_slips(coded, strays)):
        return checked_labels(context, coded, name)
    held = "dates" if dates else f"numbers of {unit}" if unit else "numbers"
    cure = "" if model else f", or keep the column as labels with {CATEGORICAL}"
    is_first = coded.codes[0] in strays and not context.survey.start
    cure += f". If that row is no data, delete it, or give {SKIP}" if is_first else ""
    complaint = f"is not one of its {held}. Correct it, or list it in {MISSING}{cure}."
    raise context.error(coded, strays, name, complaint)


def _unit(
    context: ReadContext, readings: Sequence[numbers.Number | None], name: str, learned: str | None
) -> str | None:
    """A number with another unit is no number."""
    here = set() if learned else {(each.unit, bool((each.point or 0) % 1)) for each in readings if each}
    units = context.survey.seen(("units", name), here)
    if not any(unit for unit, _ in here):
        return learned
    return context.survey.ask(("units", name), lambda: numbers.shared_unit(units, learned))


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
