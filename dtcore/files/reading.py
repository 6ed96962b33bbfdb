"""`read_table`: from any supported file to a Table."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any

import attrs

from dtcore.data import Column, Table, as_table
from dtcore.data.table import as_keys
from dtcore.errors import DataError, DataTypeError
from dtcore.files.naming import given_names
from dtcore.files.options import FORMAT, Options
from dtcore.files.source import File, as_utf8, lines, load

_MAGIC = {b"PAR1": "parquet", b"PK\x03\x04": "excel", b"\xd0\xcf\x11\xe0": "excel"}
_C45_ROWS = (".data", ".test")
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
    categorical: the columns to keep as labels, as they are typed, or "all".
    weight: a name for the column that takes the row weights of an ARFF file.
    format: "csv", "arff", "c45", "excel" or "parquet".
    like: a tree's columns, and then its target if that is wanted. The file is read with their kinds.
    """
    options = Options(
        header=header,
        names=names,
        separator=separator,
        skip=skip,
        encoding=encoding,
        decimal=decimal,
        missing=missing,
        row_numbers=row_numbers,
        day_first=day_first,
        sheet=sheet,
        categorical=categorical if isinstance(categorical, str) else as_keys(categorical) or None,
        weight=weight,
        format=format,
        like=like,
    )
    file = load(source)
    notes: list[str] = []
    try:
        table = _read(file, options, notes)
    except (DataError, DataTypeError) as error:
        raise type(error)(f"{file.name}: {error}") from error.__cause__
    return attrs.evolve(table, notes=tuple(dict.fromkeys(notes)))


def _read(file: File, options: Options, notes: list[str]) -> Table:
    form = options.format or _MAGIC.get(file.data[:4])
    if form not in ("excel", "parquet"):
        file = as_utf8(file, options.encoding, notes)
    form = form or _text_format(file)
    table = None
    if form == "c45" and (table := _read_pair(file, options, notes)) is None:
        form = "csv"
    if unused := [name for name in _UNUSED[form] if getattr(options, name) is not None]:
        notes.append(f"The format {form!r} has no use for {', '.join(unused)}.")

    if form == "arff":
        from dtcore.files.arff import read_arff

        table = read_arff(lines(file), options)
    elif form == "parquet":
        from dtcore.files.parquet import read_parquet

        table = read_parquet(file, options, notes)
    if table is not None:
        return _adjusted(table, options)

    from dtcore.files.assembly import assemble

    if form == "excel":
        from dtcore.files.excel import read_excel

        return assemble(read_excel(file, options, notes), options, notes)
    from dtcore.files.delimited import read_delimited

    return assemble(read_delimited(file, options, notes), options, notes)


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


def _read_pair(file: File, options: Options, notes: list[str]) -> Table | None:
    """A table from C4.5's two files. None where the names are prose, as most at UCI are."""
    from dtcore.files.c45 import read_c45, read_names

    is_names = file.suffix == ".names"
    suffix = ".data" if is_names else ".names"
    if not (path := _beside(file, suffix)):
        raise DataError(f"C4.5's format needs a file of the same name, ending in {suffix}, beside this one.")
    other = as_utf8(load(path), options.encoding, notes)
    names, rows = (file, other) if is_names else (other, file)
    try:
        fields, kept = read_names(lines(names))
    except DataError as error:
        if is_names or options.format:
            raise
        notes.append(f"Read it as plain text, since {path.name} is not in C4.5's format. {error}")
        return None
    try:
        table = read_c45(fields, kept, lines(rows), options)
    except DataError as error:
        raise DataError(f"In {path.name}: {error}" if is_names else str(error)) from None
    notes.append(f"Read it together with {path.name}; {FORMAT} reads the rows alone.")
    return table


def _adjusted(table: Table, options: Options) -> Table:
    """Apply the options to a table whose file declared its columns."""
    names = options.names
    if options.row_numbers:
        names = names[1:] if names and len(names) == len(table.columns) else names
        table = table.drop(0)
    return as_table(
        table, feature_names=names and given_names(names, len(table.columns)), categorical=options.categorical
    )
