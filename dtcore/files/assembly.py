"""From a grid of cells to a Table."""

import attrs
import numpy as np

from dtcore.data.kinds import by_type
from dtcore.data.sources import check_distinct
from dtcore.data.table import Column, Table
from dtcore.data.values import Coded
from dtcore.errors import DataError
from dtcore.files import naming
from dtcore.files.grid import Grid, empty_rows, without
from dtcore.files.inference import infer
from dtcore.files.numbers import read_number
from dtcore.files.options import CATEGORICAL, KEEP_ROW_NUMBERS, NAMES, Options
from dtcore.files.survey import Survey

_TOTALS = frozenset(
    word + colon
    for word in ("total", "totals", "grand total", "sum", "summe", "gesamt", "合计", "总计", "合計", "總計")
    for colon in ("", ":", "：")
)


def assemble(grid: Grid, options: Options, notes: list[str], survey: Survey) -> Table:
    """The table of a whole file, or of its next piece."""
    if not grid.columns:
        raise DataError("It has no columns.")
    grid = _without_repeated_headers(_without_empty_columns(grid, options, survey), notes, survey)
    survey.advance(len(grid.columns[0]) if grid.columns else 0)
    header, width = grid.header, len(grid.columns)
    given = options.names
    first_name = given[0] if given and len(given) == width else header[0] if header else None
    lead = int(naming.numbers_the_rows(first_name, grid.columns, options, survey))
    if given and len(given) == width - 1 and options.row_numbers is None and not lead:
        lead = int(naming.numbers_the_rows("", grid.columns, options, survey))

    placed: dict[int, Column] = {}
    if given:
        names = list(given[lead:] if len(given) == width else given)
        if len(names) != width - lead:
            raise DataError(f"{NAMES} has {len(names)} names, but there are {width - lead} columns.")
    elif header and (grid.is_typed or not options.like or _has_names(options, header)):
        names = [name or f"x{position}" for position, name in enumerate(header[lead:])]
    else:
        if options.like:
            known = [without(v, options.missing_texts) if isinstance(v, Coded) else v for v in grid.columns]
            lead, placed = survey.first("layout", lambda: naming.line_up(known, bool(lead), options))
            notes.append("Matched the columns to the tree's by position; a header overrides that.")
        names = _made_up_names(placed, width - lead)
    if lead and options.row_numbers is None:
        called = f", {first_name!r}," if first_name else ""
        notes.append(f"Left out the first column{called} as row numbers; {KEEP_ROW_NUMBERS} keeps it.")
    if not names:
        raise DataError("It has no columns besides its row numbers.")
    check_distinct(names)

    grid = attrs.evolve(grid, columns=grid.columns[lead:])
    models = options.models(names)
    _refuse_totals(grid, names, models, options, survey)
    columns, cells, unnamed = [], [], not given and not header
    for at, (values, notation) in enumerate(infer(grid, names, models, options, notes, survey)):
        column, array = by_type(values, names[at], model.positional if (model := models[at]) else unnamed)
        if grid.has_number_cells and notation.decimal == ".":
            notation = attrs.evolve(notation, decimal=options.decimal, unit=notation.unit or "")
        columns.append(attrs.evolve(column, notation=notation))
        cells.append(array)
    notes[:] = dict.fromkeys(notes)
    return Table(tuple(columns), tuple(cells), len(cells[0]), tuple(notes), first_name if lead else None)


def _has_names(options: Options, header: list[str]) -> bool:
    """Whether the tree's columns have names of their own, or the header has those that were made up."""
    return not all(column.positional for column in options.like or ()) or any(options.models(header))


def _made_up_names(placed: dict[int, Column], width: int) -> list[str]:
    taken = {column.name for column in placed.values()}
    spare = (f"x{position}_" if f"x{position}" in taken else f"x{position}" for position in range(width))
    return [placed[position].name if position in placed else name for position, name in enumerate(spare)]


def _without_empty_columns(grid: Grid, options: Options, survey: Survey) -> Grid:
    """Drop those that have neither a name nor a value."""
    header, width = grid.header, len(grid.columns)
    here = (
        position
        for position, values in enumerate(grid.columns)
        if (header and header[position]) or (values.categories if isinstance(values, Coded) else True)
    )
    filled = survey.seen("filled", here)
    kept = survey.ask("filled", lambda: sorted(filled) if header else sorted(filled)[-1:])
    if not header:
        # Position is all that tells these columns apart, and another file may fill any of them.
        expected = len(options.names or options.like or ())
        kept = list(range(max(kept[-1] + 1 if kept else 0, min(expected, width))))
    header, columns = header and [header[at] for at in kept], [grid.columns[at] for at in kept]
    return attrs.evolve(grid, header=header, columns=columns)


def _without_repeated_headers(grid: Grid, notes: list[str], survey: Survey) -> Grid:
    """Files that were joined, and reports of several pages, repeat their header."""
    if not grid.header or len(grid.header) < 2 or grid.is_typed:
        return grid
    repeats, partly = np.True_, np.False_
    for name, values in zip(grid.header, grid.columns, strict=True):
        if name:
            occurs = isinstance(values, Coded) and name in values.categories
            holds_name = (
                values.coded().codes == values.coded().categories.index(name) if occurs else np.False_
            )
            repeats, partly = repeats & holds_name, partly | holds_name
    # A name that also occurs without the others is a value of its column.
    as_value = survey.seen("name as value", [bool((partly & ~repeats).any())])
    if not (repeats & partly).any() or any(map(read_number, grid.header)):
        return grid
    if survey.ask("name as value", lambda: True in as_value):
        return grid
    rows, first = (
        np.flatnonzero(~repeats),
        survey.first("repeat", lambda: grid.place(int(np.argmax(repeats)))),
    )
    notes.append(f"Skipped the rows that repeat the header ({first} is the first).")
    columns = [values.take(rows) for values in grid.columns]
    return attrs.evolve(grid, columns=columns, place=lambda row: grid.place(int(rows[row])))


def _refuse_totals(
    grid: Grid, names: list[str], models: list[Column | None], options: Options, survey: Survey
) -> None:
    """A last row with one label, such as Total, and otherwise only numbers would be learned from or scored."""
    if grid.is_typed:
        return
    empty, n_rows = set(empty_rows(grid.columns).tolist()), len(grid.columns[0])
    if (row := next((row for row in range(n_rows - 1, -1, -1) if row not in empty), -1)) < 0:
        return
    last_rows, in_file = survey.seen("last rows", [survey.start + row]), survey.start + row
    for position, values in enumerate(grid.columns):
        if isinstance(values, Coded) and not _TOTALS.isdisjoint(map(str.casefold, values.categories)):
            for code, text in enumerate(values.categories):
                if text.casefold() in _TOTALS:
                    survey.seen((position, text), survey.start + np.flatnonzero(values.codes == code)[:2])
    last = (values.take([row]).user_values()[0] for values in grid.columns)
    labels = [(at, cell) for at, cell in enumerate(last) if isinstance(cell, str) and not read_number(cell)]
    if len(labels) != 1 or in_file < 2 or labels[0][1].casefold() not in _TOTALS:
        return
    [(position, text)] = labels
    model, rows = models[position], survey.seen((position, text))
    is_label = (model and text in model.matcher.exact) or position in options.positions(names)[0]
    if not is_label and survey.ask(("totals", in_file), lambda: len(rows) == 1 and max(last_rows) == in_file):
        raise DataError(
            f"{grid.place(row)} looks like a row of totals: {text!r} is in column "
            f"{names[position]!r}. Delete it, or keep it by naming that column in {CATEGORICAL}."
        )
