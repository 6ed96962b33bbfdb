"""C4.5's pair of files: `.names` declares the classes and columns, and `.data` or `.test` holds the rows."""

import datetime as dt
import re
from collections.abc import Iterable, Iterator

import attrs
import numpy as np

from dtcore.data.scalars import to_number
from dtcore.data.table import Column, find_columns
from dtcore.errors import DataError
from dtcore.files.declared import Field, check_fields, tabulate, with_weights
from dtcore.files.grid import Grid, Row
from dtcore.files.options import FORMAT, MISSING, Options

_COMMENT = re.compile(r"(\\.)|\|.*")
_ESCAPE = re.compile(r"\\(.)")
_ENTRY = re.compile(r"(?:\\.|[^\\.]|\.(?!\s|$))++")
"""A period ends an entry only before a space or the end of a line."""
_CELL = re.compile(r"((?:\\.|[^\\,]|\\$)*+)(?:,|$)")
_NAMED = re.compile(r"((?:\\.|[^\\:])++):(.*)", re.DOTALL)
_SKIPPED = ("ignore", "label")
_CASE_WEIGHT = "case weight"


class ProseError(DataError):
    """The names are not in C4.5's format at all."""


def read_names(text: Iterable[str]) -> tuple[list[Field], list[int]]:
    """The fields of a row, and the positions of those to keep, with the target last."""
    entries = _entries(text)
    _, first = next(entries, (0, ""))
    fields: list[Field] = []
    skipped = set()
    for number, entry in entries:
        if not (match := _NAMED.fullmatch(entry)):
            raise ProseError(f"Line {number} of the names: expected 'name: values.', not {entry[:40]!r}.")
        name, declared = _unescape(match[1]), match[2].strip()
        if name in ("attributes excluded", "attributes included"):
            names = [field.column.name for field in fields]
            listed = set(find_columns(map(_unescape, _cells(declared)), names))
            skipped |= listed if name.endswith("excluded") else set(range(len(fields))) - listed
            continue
        if declared.lower() in _SKIPPED:
            skipped.add(len(fields))
        fields.append(_field(name, declared, number))
    if not fields:
        raise ProseError("The names declare no columns. List the classes, then each as 'name: values.'")
    names = [field.column.name for field in fields]
    if _unescape(first) in names and first != _CASE_WEIGHT:
        # As in C5.0, the first entry may name the target.
        target = names.index(_unescape(first))
    elif first.partition(":")[0].strip() in names:
        raise DataError("The names cut the target into classes at thresholds, which dtcore cannot do.")
    else:
        target, name = len(fields), "class"
        while name in names:
            name += "_"
        fields.append(_field(name, first, 1))
    check_fields(fields)
    skipped.add(target)
    kept = (at for at, name in enumerate(names) if at not in skipped or name == _CASE_WEIGHT)
    return fields, [*kept, target]


def read_c45(fields: list[Field], kept: list[int], text: Iterable[str], options: Options) -> Grid:
    columns = {fields[position].column.name: position for position in kept}
    weight = columns.pop(_CASE_WEIGHT, None)
    grid = tabulate(fields, _rows(text, fields, list(columns.values()), options), _unescape, options)
    result = attrs.evolve(grid, header=list(columns), columns=[grid.columns[at] for at in columns.values()])
    if weight is None:
        return result
    # C5.0 divides by the mean, and gives 1 to a row whose weight is unknown or not positive.
    weights = np.ma.masked_less_equal(np.ma.masked_invalid(grid.columns[weight].user_values()), 0)
    return with_weights(result, (weights / weights.mean()).filled(1), options)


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
    if kind == "continuous" or name == _CASE_WEIGHT:
        return Field(Column(name, "numeric"))
    if kind == "time":
        return Field(Column(name, "numeric"), lambda time: _seconds(f"1970-01-01 {time:0>8}"), "a time")
    if kind in ("date", "timestamp"):
        column = Column(name, "numeric", time="date" if kind == "date" else "datetime")
        return Field(column, _seconds, "a date like 2024/12/31")
    if kind in _SKIPPED or re.fullmatch(r"discrete(\s+\d+)?", kind):
        return Field(Column(name, "categorical"))
    if not declared:
        raise ProseError(f"Line {number} of the names: {name!r} needs a type or values.")
    if declared.startswith("="):
        raise DataError(f"Line {number} of the names: {name!r} is a formula, which dtcore cannot compute.")
    ordered = kind.startswith("[ordered]")
    values = map(_unescape, _cells(declared[len("[ordered]") :] if ordered else declared))
    categories = tuple(dict.fromkeys(filter(None, values)))
    return Field(Column(name, "ordinal" if ordered else "categorical", categories, True))


def _seconds(text: str) -> float:
    return to_number(dt.datetime.fromisoformat(text.replace("/", "-")))


def _rows(text: Iterable[str], fields: list[Field], kept: list[int], options: Options) -> Iterator[Row]:
    width = len(fields)
    for number, line in enumerate(map(_without_comment, text), 1):
        if not (line if options.like else line.strip(", ")):
            continue
        cells = _cells(line if line.endswith("\\.") else line.removesuffix("."))
        if options.like and len(cells) == width - 1:
            cells.insert(kept[-1], "?")  # Rows to predict need no class.
        if len(cells) != width:
            raise DataError(
                f"Line {number} has {len(cells)} values, but the names declare {width}, with the class. "
                f"Write ? for a missing value. To read the file without its names, give {FORMAT}."
            )
        for position in range(width) if "N/A" in cells else ():
            column = fields[position].column
            is_value = "N/A" in column.categories if column.declared else column.kind == "categorical"
            if cells[position] != "N/A" or is_value:
                continue
            if position in kept[:-1] and "N/A" not in (options.given_missing or ()):
                raise DataError(
                    f"Line {number}: C5.0 gives N/A in {column.name!r} a branch of its own, which dtcore does only "
                    f"for a declared value. Declare it, or read it as unknown by listing it in {MISSING}."
                )
            cells[position] = "?"
        yield number, cells
