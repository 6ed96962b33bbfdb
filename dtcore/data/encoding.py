"""New rows as the numbers that a tree's tests compare."""

import datetime as dt
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Bools, Floats
from dtcore.data.kinds import spread
from dtcore.data.libraries import library_of, read_values
from dtcore.data.libraries.builtin import checked
from dtcore.data.matching import NO_MATCH, Matcher
from dtcore.data.phrases import first_few
from dtcore.data.precision import DOUBLE, bits_of
from dtcore.data.scalars import FINE_DURATIONS, MEASURES, NARROW_FLOATS, family, to_number
from dtcore.data.sources import Source, check_distinct, is_single, open_source
from dtcore.data.table import Column
from dtcore.data.targets import read_vector
from dtcore.data.values import Measures, Values
from dtcore.errors import DataError, suggest

_FEW_ROWS = 8
"""Up to this many, Python values are encoded one by one in less time than arrays take to set up."""


class Encoded(NamedTuple):
    cells: Floats
    """[row, column], C- or F-contiguous: numbers and category positions, with NaN for missing or unseen.
    It may be the caller's own array, so it must not be written to."""
    unseen: dict[str, int]
    """For each column that has any, the number of cells whose value is not among its categories."""
    narrow: dict[int, int]
    """The bits of each numeric column that came as narrow floats, by its position. `cells` has them widened."""


def encode(X: Any, columns: Sequence[Column], *, needed: Bools | None = None) -> Encoded:
    """Encode rows, or one row, for a tree with these columns.

    Columns outside the mask `needed` are not read. They must still be present, so that whether an input
    is accepted does not depend on which tests a fit happened to keep.
    """
    if type(X) is np.ndarray and X.ndim == 2 and X.shape[1] == len(columns) and X.dtype.kind in "fiu":
        for column in columns:
            if column.kind != "numeric":
                break
        else:
            cells = X.astype(np.float64, copy=False)
            return Encoded(cells if cells.flags.forc else np.ascontiguousarray(cells), {}, narrow_columns(X))
    source = _open(X, columns)
    if not source.n_rows and not source.columns and source.labels is None:
        return Encoded(np.empty((0, len(columns))), {}, {})
    positions = _line_up(source, columns)
    wanted = [True] * len(columns) if needed is None else np.asarray(needed).tolist()
    seconds_allowed = isinstance(X, np.ndarray) and X.dtype.kind == "f"
    cell_by_cell = _can_go_cell_by_cell(source)
    by_column = np.empty((len(columns), source.n_rows))
    unseen: dict[str, int] = {}
    narrow: dict[int, int] = {}
    for index, column in enumerate(columns):
        given = source.columns[positions[index]]
        if not wanted[index]:
            by_column[index] = np.nan
        elif seconds_allowed and column.time:
            by_column[index] = np.ma.filled(given, np.nan)
        elif cell_by_cell and type(given) in (list, np.ndarray):
            takes_floats = column.kind == "numeric" and not column.time
            for row, value in enumerate(given):
                if type(value) is float and takes_floats:
                    by_column[index, row] = value
                elif type(value) in NARROW_FLOATS and takes_floats:
                    by_column[index, row], narrow[index] = value, NARROW_FLOATS[type(value)]
                else:
                    by_column[index, row] = _encode_cell(checked(value, column.name), column, unseen)
        else:
            values = read_values(given, column.name)
            by_column[index] = _encode_values(values, column, unseen)
            if column.kind == "numeric" and isinstance(values, Measures) and values.bits < DOUBLE:
                narrow[index] = values.bits
    return Encoded(by_column.T, unseen, narrow)


def find_in(X: Any, columns: Sequence[Column]) -> list[tuple[str, Values]]:
    """For each of a tree's columns, its name in X and its values there."""
    source = _open(X, columns)
    names = source.names()
    return [(names[at], read_values(source.columns[at], names[at])) for at in _line_up(source, columns)]


def narrow_columns(X: NDArray[Any]) -> dict[int, int]:
    """`Encoded.narrow` for an array of numeric columns."""
    bits = bits_of(X)
    return dict.fromkeys(range(X.shape[1]), bits) if bits < DOUBLE else {}


def _can_go_cell_by_cell(source: Source) -> bool:
    """Whether the rows are few, and lose nothing as plain values. In one row, a float's width is noted."""
    if source.n_rows > _FEW_ROWS:
        return False
    types = {type(value) for given in source.columns if type(given) in (list, np.ndarray) for value in given}
    has_fine_durations = not FINE_DURATIONS.isdisjoint([kind.__name__ for kind in types])
    return not has_fine_durations and (source.n_rows == 1 or types.isdisjoint(NARROW_FLOATS))


def encode_target(y: Any, target: Column) -> NDArray[Any]:
    """int32 class codes with -1 for missing or unknown, or for regression floats with NaN for missing."""
    cells = _encode_values(read_vector(y, "y")[0], target, {})
    return cells if target.kind == "numeric" else np.where(np.isnan(cells), -1, cells).astype(np.int32)


def _open(X: Any, columns: Sequence[Column]) -> Source:
    """Like `open_source`, but a flat list, an array of one dimension or a pandas row may be one row."""
    if isinstance(X, list | tuple) or (isinstance(X, np.ndarray) and X.ndim == 1 and not X.dtype.names):
        if len(X) and is_single(X[0]) and len(columns) == 1:
            return Source([X], len(X))
        if len(X) and is_single(X[0]):
            return Source([[value] for value in X], 1, getattr(X, "_fields", None))
    elif library_of(X) == "pandas" and hasattr(X, "iloc") and X.ndim == 1:
        labels = X.index.tolist()
        if len(columns) > 1 or columns[0].name in labels:
            is_narrow = X.dtype.kind == "f" and 8 * X.dtype.itemsize < DOUBLE  # `tolist` would widen them
            return Source([[value] for value in (X.array if is_narrow else X.tolist())], 1, labels)
        return Source([X], len(X))
    return open_source(X)


def _line_up(source: Source, columns: Sequence[Column]) -> Sequence[int]:
    """Where each of the tree's columns is in the source."""
    width = len(source.columns)
    if source.labels is not None:
        names = source.names()
        where = dict(zip(names, range(width), strict=True))
        positions = [where.get(column.name, NO_MATCH) for column in columns]
        if len(where) < width:
            wanted = {column.name for column in columns}
            check_distinct([name for name in names if name in wanted])
        if NO_MATCH not in positions:
            return positions
        # A frame made from an array has the labels 0, 1, ..., which are no names.
        named = source.named and (not width or list(source.labels) != list(range(width)))
        numbered_tree = all(column.name.isdecimal() for column in columns)
        if (named or numbered_tree) and not all(column.positional for column in columns):
            return _match_loosely(names, columns, positions)
    return by_position(width, columns)


def by_position(width: int, columns: Sequence[Column]) -> Sequence[int]:
    """Where each of the tree's columns is in a table of this width that has no names."""
    if width == len(columns):
        return range(width)
    origins = [column.origin[0] for column in columns if column.origin and column.origin[1] == width]
    if len(origins) == len(columns):
        return origins
    shown = first_few(column.name for column in columns)
    raise DataError(f"X has {width} columns, but the tree expects {len(columns)}, by position: {shown}.")


def _match_loosely(names: list[str], columns: Sequence[Column], positions: list[int]) -> list[int]:
    """Fill in the positions that exact names left open, from the columns that those did not claim."""
    spare = sorted(set(range(len(names))).difference(positions))
    spare_names = [names[position] for position in spare]
    matcher = Matcher(spare_names)
    found = {i: matcher.find(column.name) for i, column in enumerate(columns) if positions[i] == NO_MATCH}
    claims = Counter(found.values())
    lacking = [columns[i].name for i, match in found.items() if match == NO_MATCH or claims[match] > 1]
    if lacking:
        listed = first_few(map(repr, lacking))
        unclaimed = [name for i, name in enumerate(spare_names) if claims[i] != 1]
        hint = suggest(lacking[0], unclaimed) if unclaimed else ""
        hint = hint if hint.startswith("Did") else ""
        raise DataError(f"X lacks the column{'s' * (len(lacking) > 1)} {listed}. {hint}".rstrip())
    return [spare[found[i]] if i in found else position for i, position in enumerate(positions)]


def _encode_values(values: Values, column: Column, unseen: dict[str, int]) -> Floats:
    if column.kind == "numeric":
        if isinstance(values, Measures):
            if bool(values.time_kind()) != bool(column.time) and not (missing := values.missing()).all():
                _number(values.take(np.argmin(missing, keepdims=True)).coded().categories[0], column)
            return values.floats()
        coded = values.without_unused() if values.declared else values
        return spread([_number(value, column) for value in coded.categories], coded)
    coded = values.coded()
    if coded.categories == column.categories:
        return spread(range(len(coded.categories)), coded)
    positions = list(map(column.matcher.find, coded.categories))
    cells = spread([np.nan if position == NO_MATCH else position for position in positions], coded)
    if NO_MATCH in positions and (count := np.count_nonzero(np.isnan(cells) & ~coded.missing())):
        unseen[column.name] = int(count)
    return cells


def _encode_cell(value: Any, column: Column, unseen: dict[str, int]) -> float:
    if value is None:
        return np.nan
    if column.kind == "numeric":
        return _number(value, column)
    position = column.matcher.find(value)
    if position == NO_MATCH:
        unseen[column.name] = unseen.get(column.name, 0) + 1
        return np.nan
    return position


def _number(value: Any, column: Column) -> float:
    """A value for a numeric column: a measure of the same sort, or its text. Blank text is missing."""
    name = family(value)
    if name == "text":
        try:
            text = value.strip()
            return (
                to_number(dt.datetime.fromisoformat(text) if column.time else float(text)) if text else np.nan
            )
        except ValueError:
            pass
    elif (name in MEASURES or name == "boolean") and (name == "date") == bool(column.time):
        return to_number(value)
    expected = "dates, such as 2024-12-31" if column.time else "numbers"
    raise DataError(f"Column {column.name!r} must hold {expected}, but it holds {value!r}.")
