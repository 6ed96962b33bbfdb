"""The rows of a file that declares its columns, as ARFF and C4.5's files do."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from dtcore import limits
from dtcore.data.kinds import by_type
from dtcore.data.matching import NO_MATCH
from dtcore.data.sources import check_distinct
from dtcore.data.table import Column, Table
from dtcore.data.values import code_type, sorted_coded
from dtcore.errors import DataError
from dtcore.files.options import MISSING

Row = tuple[int, Sequence[str]]
"""A line's number, and its words as they are written."""

_BLOCK_CELLS = 200_000
"""Words become numbers in blocks of this many, so that few are Python objects at any time."""


@attrs.frozen
class Field:
    """A declared column. A categorical one that declares no values takes any."""

    column: Column
    parse: Callable[[str], float] = float
    expected: str = "a number"


def check_fields(fields: Sequence[Field]) -> None:
    limits.check_limit(len(fields), limits.MAX_COLUMNS, "columns")
    check_distinct([field.column.name for field in fields])


def tabulate(
    fields: Sequence[Field],
    rows: Iterable[Row],
    unescape: Callable[[str], str],
    missing: Sequence[str] | None,
) -> Table:
    """A table of rows that each have one word for each field."""
    readers = [_Reader(field, unescape, missing or ()) for field in fields]
    width, n_rows, rows = len(fields), 0, iter(rows)
    while True:
        lines: list[int] = []
        words: list[str] = []
        for line, row in islice(rows, max(_BLOCK_CELLS // width, 100)):
            lines.append(line)
            words += row
        for position, reader in enumerate(readers):
            reader.add(words[position::width], lines)
        if not lines:
            break
        n_rows += len(lines)
        limits.check_limit(n_rows, limits.MAX_ROWS, "rows or more")
    columns, cells = zip(*(reader.finish() for reader in readers), strict=True)
    return Table(columns, cells, n_rows)


class _Reader(dict[str, float]):
    """Reads one column. It maps each word to its cell, working out each distinct word once."""

    def __init__(self, field: Field, unescape: Callable[[str], str], missing: Sequence[str]) -> None:
        self.field, self.unescape, self.missing = field, unescape, missing
        self.numeric = field.column.kind == "numeric"
        self.blank = np.nan if self.numeric else -1
        self.texts: list[str] = []
        self.blocks: list[NDArray[Any]] = []

    def __missing__(self, word: str) -> float:
        self[word] = cell = self.blank if word == "?" else self._cell(self.unescape(word))
        return cell

    def _cell(self, text: str) -> float:
        column = self.field.column
        if text in self.missing and text not in column.matcher.exact:
            return self.blank
        if self.numeric:
            return self.field.parse(text) if text else self.blank
        if not column.declared:
            self.texts.append(text)
            return len(self.texts) - 1
        if (position := column.matcher.find(text)) == NO_MATCH and text:
            raise ValueError(text)
        return position

    def add(self, words: list[str], lines: list[int]) -> None:
        column = self.field.column
        dtype = np.float64 if self.numeric else code_type(len(column.categories) or 2**31)
        if self.numeric and self.field.parse is float and not self.missing:
            try:
                return self.blocks.append(np.fromiter(map(float, words), dtype, len(words)))
            except ValueError:
                pass  # Some are missing, quoted or wrong.
        try:
            self.blocks.append(np.fromiter(map(self.__getitem__, words), dtype, len(words)))
        except ValueError:
            line, word = next(pair for pair in zip(lines, words, strict=True) if pair[1] not in self)
            expected = self.field.expected if self.numeric else "one of its declared values"
            raise DataError(
                f"Line {line}: {self.unescape(word)[:60]!r} in column {column.name!r} is not {expected}. "
                f"Correct it or the declaration, or list it in {MISSING}."
            ) from None
        if self.numeric:
            self.clear()
        return None

    def finish(self) -> tuple[Column, NDArray[Any]]:
        column, cells = self.field.column, np.concatenate(self.blocks)
        if self.numeric or column.declared:
            return column, cells
        return by_type(sorted_coded(cells, self.texts), column.name, False)
