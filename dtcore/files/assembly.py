"""From a grid of cells to a Table."""

import attrs
import numpy as np

from dtcore.data.kinds import by_type
from dtcore.data.sources import check_distinct
from dtcore.data.table import Column, Table
from dtcore.data.values import Coded, Values
from dtcore.errors import DataError
from dtcore.files import naming
from dtcore.files.grid import Grid, respelled
from dtcore.files.inference import infer
from dtcore.files.numbers import read_number
from dtcore.files.options import CATEGORICAL, Options

_TOTALS = frozenset(
    {"total", "totals", "grand total", "sum", "summe", "gesamt", "合计", "总计", "合計", "總計"}
)


def assemble(grid: Grid, options: Options, notes: list[str]) -> Table:
    grid = _without_repeated_headers(_without_empty_columns(grid, options), notes)
    header, width = grid.header, len(grid.columns)
    given = options.names
    first_name = given[0] if given and len(given) == width else header[0] if header else None
    lead = int(naming.numbers_the_rows(first_name, grid.columns, options))
    if given and len(given) == width - 1 and options.row_numbers is None and not lead:
        lead = int(naming.numbers_the_rows("", grid.columns, options))

    placed: dict[int, Column] = {}
    if given:
        names = naming.given_names(given[lead:] if len(given) == width else given, width - lead)
    elif header and not (options.like and _lacks_names(options, header)):
        names = [name or f"x{position}" for position, name in enumerate(header[lead:])]
    else:
        if options.like:
            known = [_without(values, options.missing_texts) for values in grid.columns]
            lead, placed = naming.line_up(known, bool(lead), options)
            notes.append(
                "Matched the columns to the tree's by position; a header with their names overrides that."
            )
        names = _made_up_names(placed, width - lead)
    if lead:
        naming.note_row_numbers(first_name, options, notes)
    if not names:
        raise DataError("It has no columns besides its row numbers.")
    check_distinct(names)

    grid = attrs.evolve(grid, columns=grid.columns[lead:])
    models = options.models(names)
    _refuse_totals(grid, names, models, options)
    values = infer(grid, names, models, options, notes)
    unnamed = not given and not header
    made = [
        by_type(column, name, model.positional if model else unnamed)
        for column, name, model in zip(values, names, models, strict=True)
    ]
    columns, cells = zip(*made, strict=True)
    return Table(columns, cells, len(values[0]), left_out=first_name if lead else None)


def _lacks_names(options: Options, header: list[str]) -> bool:
    """Whether the tree was learned from columns with no names."""
    return all(column.positional for column in options.like or ()) and not any(options.models(header))


def _made_up_names(placed: dict[int, Column], width: int) -> list[str]:
    taken = {column.name for column in placed.values()}
    spare = (f"x{position}_" if f"x{position}" in taken else f"x{position}" for position in range(width))
    return [placed[position].name if position in placed else name for position, name in enumerate(spare)]


def _without(values: Values, texts: tuple[str, ...]) -> Values:
    if not isinstance(values, Coded):
        return values
    return respelled(values, [None if text in texts else text for text in values.categories])


def _without_empty_columns(grid: Grid, options: Options) -> Grid:
    """Drop those that have neither a name nor a value."""
    header, width = grid.header, len(grid.columns)
    kept = [
        position
        for position, values in enumerate(grid.columns)
        if not isinstance(values, Coded) or values.categories or (header and header[position])
    ]
    if not header:
        # Position is all that tells these columns apart, and another file may fill any of them.
        expected = len(options.names or options.like or ())
        kept = list(range(max(kept[-1] + 1 if kept else 0, min(expected, width))))
    return attrs.evolve(
        grid, header=header and [header[p] for p in kept], columns=[grid.columns[p] for p in kept]
    )


def _without_repeated_headers(grid: Grid, notes: list[str]) -> Grid:
    """Files that were joined, and reports of several pages, repeat their header."""
    if not grid.header or len(grid.header) < 2:
        return grid
    repeats = np.True_
    for name, values in zip(grid.header, grid.columns, strict=True):
        if not name:
            continue
        if not isinstance(values, Coded) or name not in values.categories or read_number(name):
            return grid
        holds_name = values.codes == values.categories.index(name)
        if repeats.ndim and (repeats != holds_name).any():
            return grid
        repeats = holds_name
    rows = np.flatnonzero(~repeats)
    notes.append(
        f"Skipped the rows that repeat the header ({grid.place(int(np.argmax(repeats)))} is the first)."
    )
    columns = [values.take(rows) for values in grid.columns]
    return attrs.evolve(grid, columns=columns, place=lambda row: grid.place(int(rows[row])))


def _refuse_totals(grid: Grid, names: list[str], models: list[Column | None], options: Options) -> None:
    """A last row with one label, such as Total, and otherwise only numbers would be learned from."""
    last = [
        (position, values, values.categories[values.codes[-1]])
        for position, values in enumerate(grid.columns)
        if isinstance(values, Coded) and len(values) > 2 and values.codes[-1] >= 0
    ]
    for position, values, text in last:
        if text.casefold().rstrip(":：") not in _TOTALS or (values.codes == values.codes[-1]).sum() > 1:
            continue
        others_are_numbers = all(read_number(other) for at, _, other in last if at != position)
        if others_are_numbers and not models[position] and position not in options.typed_positions(names):
            raise DataError(
                f"{grid.place(len(values) - 1)} looks like a row of totals: {text!r} is in column "
                f"{names[position]!r}. Delete it, or keep it by naming that column in {CATEGORICAL}."
            )
