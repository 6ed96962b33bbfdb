"""`read_table`: from any supported file to a Table."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeVar

import attrs

from dtcore.data import Column, Table
from dtcore.errors import DataError, DataTypeError
from dtcore.files.arff import read_arff
from dtcore.files.assembly import assemble
from dtcore.files.c45 import ProseError, read_c45, read_names
from dtcore.files.delimited import read_delimited
from dtcore.files.grid import Grid
from dtcore.files.options import FORMAT, Options
from dtcore.files.source import File, as_utf8, lines, load
from dtcore.files.survey import OverturnedError, Survey

T = TypeVar("T")
_MAGIC = {"parquet": rb"PAR1[\x00-\x08\x0e-\x1f]", "excel": rb"PK\x03\x04|\xd0\xcf\x11\xe0"}
"""Parquet's is followed by a control character, unlike a column that is named PAR1."""
_C45_ROWS = (".data", ".test", ".cases")
_TEXT_OPTIONS = ("header", "skip", "decimal", "day_first")
_UNUSED = {
    "csv": ("sheet",),
    "excel": ("separator", "encoding"),
    "parquet": (*_TEXT_OPTIONS, "separator", "encoding", "sheet"),
    "arff": (*_TEXT_OPTIONS, "separator", "sheet"),
    "c45": (*_TEXT_OPTIONS, "separator", "sheet"),
}


def read_table(
    source: str | os.PathLike[str] | IO[Any],
    *,
    header: bool | None = None,
    names: Iterable[str] | None = None,
    separator: str | None = None,
    skip: int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    missing: Iterable[str] | None = None,
    row_numbers: bool | None = None,
    day_first: bool | None = None,
    sheet: str | int | None = None,
    categorical: Any = None,
    numeric: Any = None,
    weight: str | None = None,
    format: str | None = None,
    like: Sequence[Column] | None = None,
) -> Table:
    """Read a path, an open file, "-" for standard input, or a bundled table: fish, weather or lenses.

    It may be delimited text, ARFF, C4.5's names and data, Excel or Parquet, gzipped or not. An option left
    at None is guessed, and the table's `notes` state the guesses.

    header: whether the first row holds names. names: the columns' names, in place of any in the file.
    separator: a character, "tab" or "space". skip: the number of lines above the table.
    encoding: a codec's name. decimal: "." or ",". missing: the texts that mean no value.
    row_numbers: whether the first column only numbers the rows, and so is left out.
    day_first: whether 01/02/2024 is in February. sheet: a sheet's name, or its number from 1.
    categorical: the columns to keep as labels, as they are typed, or "all". numeric: those to read as numbers.
    weight: a name for the column that takes the row weights of an ARFF or C5.0 file.
    format: "csv", "arff", "c45", "excel" or "parquet".
    like: a tree's columns, and then its target if that is wanted. The file is read as theirs was.
    """
    arguments = dict(locals())
    return read_file(arguments.pop("source"), Options(**arguments))


def read_file(source: Any, options: Options) -> Table:
    file = load(source)
    notes: list[str] = []
    with _naming(file):
        grids, options = _open(file, options, notes)
        [grid] = grids()
        return assemble(grid, options, notes, Survey())


class Piece(NamedTuple):
    """Some rows of a file. The `notes` of the last piece's table are those of the whole file."""

    table: Table
    survey: Survey
    stored: Sequence[Any]
    """A Parquet file's columns as pyarrow read them, in the order of the table's."""


def in_pieces(source: Any, options: Options, use: Callable[[Iterator[Piece]], T]) -> T:
    """What `use` makes of a file that is read for a tree (`options.like`), with little of it in memory at once.

    Text and Parquet come in several pieces, and other formats in one. An exception may come out of the pieces
    at any point, and `use` is then perhaps called again, so it must leave nothing behind.
    """
    file, survey = load(source, on_disk=True), Survey()
    notes: list[str] = []
    with _naming(file):
        grids, options = _open(file, options, notes)
    first_notes = notes.copy()

    def pieces() -> Iterator[Piece]:
        with _naming(file):
            for grid in grids():
                try:
                    table = assemble(grid, options, notes, survey)
                except DataError as error:
                    # Later rows may yet clear it up, or hold a fault that comes first.
                    if error not in survey.faults.values():
                        survey.faults.setdefault((), error)
                    error.__traceback__ = None  # which holds the piece
                if not survey.faults:
                    yield Piece(table, survey, grid.stored[len(grid.stored) - len(table.columns) :])
            survey.confirm()
            if survey.faults:
                raise survey.faults[min(survey.faults)]

    while True:
        rest = pieces()
        try:
            try:
                return use(rest)
            except DataError:
                for _ in rest:  # A fault in the file comes first, and may be the cause.
                    pass
                raise
        except OverturnedError:
            survey.rewind()
            notes[:] = first_notes


@contextmanager
def _naming(file: File) -> Iterator[None]:
    try:
        yield
    except (DataError, DataTypeError) as error:
        raise type(error)(f"{file.name}: {error}") from error.__cause__


def _open(file: File, options: Options, notes: list[str]) -> tuple[Callable[[], Iterable[Grid]], Options]:
    """What reads the file's grids, and the options to assemble them with."""
    form = options.format or next((form for form in _MAGIC if re.match(_MAGIC[form], file.data[:5])), None)
    if form not in ("excel", "parquet"):
        file = as_utf8(file, options.encoding, notes)
    form = form or _text_format(file)
    if form == "c45" and (pair := _read_pair(file, options, notes)):
        grid = pair
    elif form == "c45":
        form = "csv"
    if unused := [name for name in _UNUSED[form] if getattr(options, name) is not None]:
        notes.append(f"The format {form!r} has no use for {', '.join(unused)}.")
    if form == "csv":
        return lambda: read_delimited(file, options, notes), options
    if form == "parquet":
        from dtcore.files.parquet import read_parquet

        return lambda: read_parquet(file), options
    if form == "arff":
        grid = read_arff(lines(file), options)
    elif form == "excel":
        from dtcore.files.excel import read_excel

        grid = read_excel(file, options, notes)
    if form in ("arff", "c45") and options.row_numbers is None:
        options = attrs.evolve(options, row_numbers=False)  # Their authors declared each column on purpose.
    return lambda: [grid], options


def _text_format(file: File) -> str:
    first = next((line for line in map(str.strip, lines(file)) if line and line[0] != "%"), "")
    if file.suffix == ".arff" or re.match(r"@(relation|attribute)\s", first, re.IGNORECASE):
        return "arff"
    if file.suffix == ".names" or (file.suffix in _C45_ROWS and _beside(file, ".names")):
        return "c45"
    if re.match(r'<(\?xml|!doctype|html|table)|\[?\s*\{\s*("|$)|\[$|```', first, re.IGNORECASE):
        raise DataError(
            f"It starts with {first[:20]!r}, as JSON, a web page or Markdown does. "
            f"Save only the table, as CSV, or give {FORMAT}."
        )
    return "csv"


def _beside(file: File, suffix: str) -> Path | None:
    """The file of the same stem with this suffix, gzipped or not."""
    if file.path is None:
        return None
    stem = file.path.with_suffix("") if file.path.suffix.lower() == ".gz" else file.path
    paths = (stem.with_suffix(end) for end in (suffix, suffix.upper(), suffix + ".gz"))
    return next((path for path in paths if path.is_file()), None)


def _read_pair(file: File, options: Options, notes: list[str]) -> Grid | None:
    """The rows of C4.5's two files. None where the names are prose, as most at UCI are."""
    is_names = file.suffix == ".names"
    suffix = ".data" if is_names else ".names"
    if not (path := _beside(file, suffix)):
        raise DataError(f"C4.5's format needs a file of the same name, ending in {suffix}, beside this one.")
    other = as_utf8(load(path), options.encoding, notes)
    names, rows = (file, other) if is_names else (other, file)
    try:
        fields, kept = read_names(lines(names))
    except ProseError as error:
        if is_names or options.format:
            raise
        notes.append(f"Read it as plain text, since {path.name} is not in C4.5's format. {error}")
        return None
    try:
        grid = read_c45(fields, kept, lines(rows), options)
    except DataError as error:
        raise DataError(f"In {path.name}: {error}" if is_names else str(error)) from None
    notes.append(f"Read it together with {path.name}; {FORMAT} reads the rows alone.")
    return grid
