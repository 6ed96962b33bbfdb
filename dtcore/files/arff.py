"""Weka's ARFF: declared columns, then dense or sparse rows."""

import datetime as dt
import re
from collections.abc import Iterable, Iterator

import attrs
import numpy as np

from dtcore import limits
from dtcore.data.scalars import to_number
from dtcore.data.table import Column, Table
from dtcore.errors import DataError
from dtcore.files.declared import Field, Row, check_fields, tabulate
from dtcore.files.options import WEIGHT, Options

Lines = Iterator[tuple[int, str]]

_QUOTED = re.compile("|".join(rf"{q}[^{q}\\]*+(?:\\.[^{q}\\]*+)*+{q}" for q in "'\""))
_WORD = re.compile(_QUOTED.pattern + r"""|[^\s,{}%'"][^\s,{}%]*+|[{}]|[%'"].*""", re.ASCII)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|[0-3][0-7]{2}|.)")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f"}
_DATE_PART = re.compile(r"'[^']*'|([A-Za-z])\1*|.", re.DOTALL)
_DIRECTIVES = {
    "yy": "%y",
    "y": "%Y",
    "MMMM": "%B",
    "MMM": "%b",
    "M": "%m",
    "d": "%d",
    "D": "%j",
    "EEEE": "%A",
    "E": "%a",
    "H": "%H",
    "h": "%I",
    "m": "%M",
    "s": "%S",
    "S": "%f",
    "a": "%p",
    "Z": "%z",
    "X": "%z",
    "z": "%Z",
}
"""Java's date patterns as strptime's. A run of letters that is not listed is read as one letter."""


def read_arff(text: Iterable[str], options: Options) -> Table:
    lines = enumerate(text, 1)
    fields = _read_header(lines)
    weights: dict[int, float] = {}
    table = tabulate(fields, _read_rows(lines, fields, weights), _unquote, options.missing)
    if not weights or options.weight in table.names or (options.weight is None and options.like):
        return table
    if options.weight is None:
        if set(weights.values()) == {1}:
            return table
        raise DataError(
            f"Its rows have weights. Name a column for them with {WEIGHT}; "
            "in Python, also give that name to fit as sample_weight."
        )
    cells = np.ones(table.n_rows)
    cells[list(weights)] = list(weights.values())
    columns = (Column(options.weight, "numeric"), *table.columns)
    return attrs.evolve(table, columns=columns, cells=(cells, *table.cells))


def _words(line: str, number: int) -> list[str]:
    """A line's words, still in their quotes, without its comment."""
    words = _WORD.findall(line)
    if words and words[-1][0] == "%":
        words.pop()
    elif words and words[-1][0] in "'\"" and not _QUOTED.fullmatch(words[-1]):
        raise DataError(f"Line {number}: the quote in {words[-1][:40]} is never closed.")
    return words


def _unquote(word: str) -> str:
    if not word.startswith(("'", '"')):
        return word
    if "\\" not in word:
        return word[1:-1]
    # Java escapes a character past U+FFFF as two halves.
    return _ESCAPE.sub(_unescape, word[1:-1]).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    if len(code) == 1:
        return _ESCAPED.get(code, code)
    return chr(int(code[1:], 16) if code[0] == "u" else int(code, 8))


def _read_header(lines: Lines) -> list[Field]:
    fields = []
    for number, line in lines:
        words = _words(line, number)
        keyword = words[0].lower() if words else "@relation"
        if keyword == "@attribute":
            fields.append(_read_attribute(words, number, lines))
        elif keyword == "@data":
            if not fields or len(words) > 1:
                raise DataError(f"Line {number}: @data must stand alone, after the @attribute lines.")
            check_fields(fields)
            return fields
        elif keyword not in ("@relation", "@inputs", "@input", "@outputs", "@output"):
            raise DataError(f"Line {number}: expected @attribute or @data, but found {words[0][:40]!r}.")
    raise DataError("An ARFF file needs an @data line, and this has none.")


def _read_attribute(words: list[str], number: int, lines: Lines) -> Field:
    if len(words) < 3:
        raise DataError(f"Line {number}: an @attribute needs a name and a type.")
    name, kind = _unquote(words[1]), words[2].lower().partition("[")[0]
    if kind == "{":
        values, more = [], words[3:]
        while "}" not in more:
            values += more
            later, line = next(lines, (0, "@"))
            if line.lstrip().startswith("@"):
                raise DataError(f"Line {number}: the values of {name!r} lack their closing brace.")
            more = _words(line, later)
        categories = tuple(dict.fromkeys(map(_unquote, values + more[: more.index("}")])))
        return Field(Column(name, "categorical", categories, True))
    if kind in ("numeric", "real", "integer"):
        return Field(Column(name, "numeric"))
    if kind == "string":
        return Field(Column(name, "categorical"))
    if kind == "date":
        return _date_field(name, " ".join(map(_unquote, words[3:])), number)
    raise DataError(
        f"Line {number}: the type of {name!r} must be numeric, string, date or {{values}}, "
        f"not {words[2][:40]!r}. A name with spaces needs quotes."
    )


def _date_field(name: str, pattern: str, number: int) -> Field:
    parts = []
    for match in _DATE_PART.finditer(pattern):
        part = match[0]
        if not match[1]:
            parts.append((part.strip("'") or "'").replace("%", "%%"))
        elif (directive := _DIRECTIVES.get(part, _DIRECTIVES.get(part[0]))) and directive not in parts:
            parts.append(directive)
        else:
            raise DataError(f"Line {number}: cannot use {part!r} in the date format of {name!r}. Remove it.")
    form = "".join(parts)

    def parse(text: str) -> float:
        return to_number(dt.datetime.strptime(text, form) if form else dt.datetime.fromisoformat(text))

    timed = not form or not {"%H", "%I", "%M", "%S", "%f", "%z"}.isdisjoint(parts)
    column = Column(name, "numeric", time="datetime" if timed else "date")
    return Field(column, parse, f"a date like {pattern or '2024-12-31T23:59:59'}")


def _read_rows(lines: Lines, fields: list[Field], weights: dict[int, float]) -> Iterator[Row]:
    """Each row's words. The weights that rows state go into `weights`, by row."""
    width, row = len(fields), 0
    zeros = [_zero(field.column) for field in fields]
    for number, line in lines:
        braced = "{" in line or "}" in line
        if braced or "'" in line or '"' in line or "%" in line or not line.isascii():
            words = _words(line, number)
        else:
            words = line.replace(",", " ").split()
        if not words:
            continue
        if braced:
            if len(words) > 3 and words[-3] == "{" and words[-1] == "}":
                weights[row] = _weight(words[-2], number)
                del words[-3:]
            if words[0] == "{":
                limits.check_limit(
                    (row + 1) * width * 8, limits.MAX_FILE_BYTES, "bytes in the rows, made dense"
                )
                words = _fill(words, zeros, number)
            elif "{" in words or "}" in words:
                raise DataError(f"Line {number}: a value with a brace in it needs quotes.")
        if len(words) != width:
            raise DataError(
                f"Line {number} has {len(words)} values, but {width} columns are declared. "
                "Write ? for a missing value, and put quotes round one with spaces or commas."
            )
        yield number, words
        row += 1


def _weight(word: str, number: int) -> float:
    try:
        return float(word)
    except ValueError:
        raise DataError(f"Line {number}: the row's weight {word[:40]!r} is not a number.") from None


def _zero(column: Column) -> str:
    """The word for a cell that a sparse row leaves out: 0, or the first declared value."""
    if column.categories:
        return "'" + re.sub(r"(['\\])", r"\\\1", column.categories[0]) + "'"
    return "0" if column.kind == "numeric" and not column.time else "?"


def _fill(words: list[str], zeros: list[str], number: int) -> list[str]:
    """A sparse row, {position value, ...}, made dense."""
    positions, values = words[1:-1:2], words[2:-1:2]
    if words[-1] != "}" or len(positions) != len(values) or "{" in values or "}" in values:
        raise DataError(f"Line {number}: a sparse row must be written {{position value, position value}}.")
    row, seen = zeros.copy(), set()
    for word, value in zip(positions, values, strict=True):
        position = int(word) if word.isdecimal() and len(word) < 10 else len(row)
        if position >= len(row) or position in seen:
            raise DataError(
                f"Line {number}: {word[:40]!r} is repeated, or is not a position from 0 to {len(row) - 1}."
            )
        row[position] = value
        seen.add(position)
    return row
