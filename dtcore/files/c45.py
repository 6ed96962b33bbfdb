"""C4.5's pair of files: `.names` declares the classes and columns, and `.data` or `.test` holds the rows."""

import datetime as dt
import re
from collections.abc import Iterable, Iterator

from dtcore.data.scalars import to_number
from dtcore.data.table import Column, Table
from dtcore.errors import DataError
from dtcore.files.declared import Field, Row, check_fields, tabulate
from dtcore.files.options import FORMAT, Options

_COMMENT = re.compile(r"(\\.)|\|.*")
_ESCAPE = re.compile(r"\\(.)")
_ENTRY = re.compile(r"(?:\\.|[^\\.]|\.(?!\s|$))++")
"""A period ends an entry only before a space or the end of a line."""
_CELL = re.compile(r"((?:\\.|[^\\,]|\\$)*+)(?:,|$)")
_NAMED = re.compile(r"((?:\\.|[^\\:])++):(.*)", re.DOTALL)
_SKIPPED = ("ignore", "label")


def read_names(text: Iterable[str]) -> tuple[list[Field], list[int]]:
    """The fields of a row, and the positions of those to keep, with the target last."""
    entries = _entries(text)
    _, first = next(entries, (0, ""))
    fields: list[Field] = []
    kept = []
    for number, entry in entries:
        if not (match := _NAMED.fullmatch(entry)):
            raise DataError(
                f"Line {number} of the names: expected 'name: values.', but found {entry[:40]!r}."
            )
        if match[2].strip().lower() not in _SKIPPED:
            kept.append(len(fields))
        fields.append(_field(_unescape(match[1]), match[2].strip(), number))
    if not fields:
        raise DataError("The names declare no columns. List the classes, then each column as 'name: values.'")
    names = [field.column.name for field in fields]
    if _unescape(first) in names:
        # As in C5.0, the first entry may name the target.
        target = names.index(_unescape(first))
    else:
        target, name = len(fields), "class"
        while name in names:
            name += "_"
        fields.append(_field(name, first, 1))
    check_fields(fields)
    return fields, [*(position for position in kept if position != target), target]


def read_c45(fields: list[Field], kept: list[int], text: Iterable[str], options: Options) -> Table:
    missing = ("N/A",) if options.missing is None else options.missing
    return tabulate(fields, _rows(text, len(fields)), _unescape, missing).select(kept)


def _without_comment(line: str) -> str:
    return (_COMMENT.sub(r"\1", line) if "|" in line else line).strip()


def _unescape(word: str) -> str:
    return _ESCAPE.sub(r"\1", " ".join(word.split()))


def _cells(text: str) -> list[str]:
    cells = text.split(",") if "\\" not in text else _CELL.findall(text + ",")[:-1]
    return list(map(str.strip, cells))


def _entries(text: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Each entry, with its first line. One that a line leaves open at a comma or colon goes on below."""
    start = 0
    parts: list[str] = []
    for number, line in enumerate(map(_without_comment, text), 1):
        for match in _ENTRY.finditer(line):
            if part := match[0].strip():
                start = start if parts else number
                parts.append(part)
            if parts and (match.end() < len(line) or not part.endswith((",", ":"))):
                yield start, " ".join(parts)
                parts = []
    if parts:
        yield start, " ".join(parts)


def _field(name: str, declared: str, number: int) -> Field:
    kind = declared.lower()
    if kind == "continuous":
        return Field(Column(name, "numeric"))
    if kind in ("date", "timestamp"):
        column = Column(name, "numeric", time="date" if kind == "date" else "datetime")
        return Field(column, _seconds, "a date like 2024/12/31")
    if kind in _SKIPPED or re.fullmatch(r"discrete(\s+\d+)?", kind):
        return Field(Column(name, "categorical"))
    if not declared or declared.startswith("="):
        raise DataError(
            f"Line {number} of the names: {name!r} needs a type or values. Formulas are not read."
        )
    ordered = kind.startswith("[ordered]")
    values = map(_unescape, _cells(declared[len("[ordered]") :] if ordered else declared))
    categories = tuple(dict.fromkeys(filter(None, values)))
    return Field(Column(name, "ordinal" if ordered else "categorical", categories, True))


def _seconds(text: str) -> float:
    return to_number(dt.datetime.fromisoformat(text.replace("/", "-")))


def _rows(text: Iterable[str], width: int) -> Iterator[Row]:
    for number, line in enumerate(map(_without_comment, text), 1):
        if not line:
            continue
        cells = _cells(line if line.endswith("\\.") else line.removesuffix("."))
        if len(cells) != width:
            raise DataError(
                f"Line {number} has {len(cells)} values, but the names declare {width}, with the class. "
                f"Write ? for a missing value. To read the file without its names, give {FORMAT}."
            )
        yield number, cells
