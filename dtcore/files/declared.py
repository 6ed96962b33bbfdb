"""The rows of a file that declares its columns, as ARFF and C4.5's files do."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import attrs
import numpy as np

from dtcore import limits
from dtcore.arrays import Floats
from dtcore.data.matching import NO_MATCH
from dtcore.data.sources import check_distinct
from dtcore.data.table import Column
from dtcore.data.values import Coded, Measures, Values, code_type, sorted_coded
from dtcore.errors import DataError
from dtcore.files.grid import Grid, Row, in_blocks
from dtcore.files.options import MISSING, WEIGHT, Options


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
    fields: Sequence[Field], rows: Iterator[Row], unescape: Callable[[str], str], options: Options
) -> Grid:
    """The columns of rows that each have one word for each field."""
    readers = [_Reader(field, unescape, options.given_missing or ()) for field in fields]
    for lines, columns in in_blocks(rows, len(fields)):
        for reader, words in zip(readers, columns, strict=True):
            reader.add(words, lines)
    names = [field.column.name for field in fields]
    return Grid(names, [reader.finish() for reader in readers], is_typed=True)


def with_weights(grid: Grid, weights: Floats, options: Options) -> Grid:
    """A file's own row weights become a column only under a name that the user gave, or it would be tested."""
    if options.weight is None and not options.like and (weights != 1).any():
        raise DataError(
            f"Its rows have weights. Name a column for them with {WEIGHT}; "
            "in Python, also give that name to fit as sample_weight."
        )
    if options.weight is None or not grid.header or options.weight in grid.header:
        return grid
    return Grid([options.weight, *grid.header], [Measures(weights), *grid.columns], is_typed=True)


class _Reader(dict[str, float]):
    """Reads one column. It maps each word to its cell, working out each distinct word once."""

    def __init__(self, field: Field, unescape: Callable[[str], str], missing: Sequence[str]) -> None:
        self.field, self.unescape, self.missing = field, unescape, missing
        self.numeric = field.column.kind == "numeric"
        self.blank = np.nan if self.numeric else -1
        self.texts: list[str] = []
        self.dtype = np.float64 if self.numeric else code_type(len(field.column.categories) or 2**31)
        self.blocks = [np.empty(0, self.dtype)]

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
        column, dtype = self.field.column, self.dtype
        if self.numeric and self.field.parse is float and not self.missing:
            with suppress(ValueError):  # Some may be missing, quoted or wrong.
                return self.blocks.append(np.fromiter(map(float, words), dtype, len(words)))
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

    def finish(self) -> Values:
        column, cells = self.field.column, np.concatenate(self.blocks)
        if self.numeric:
            return Measures(cells, untyped=True, time=column.time)
        if not column.declared:
            return sorted_coded(cells, self.texts)
        return Coded(cells, column.categories, True, column.kind == "ordinal")
