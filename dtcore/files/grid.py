"""The cells that each reader gives, before their columns' names and kinds are settled."""

import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import islice
from typing import Any

import attrs
import numpy as np

from dtcore import limits
from dtcore.arrays import Floats
from dtcore.data.libraries import read_values
from dtcore.data.values import Coded, Measures, Values, sorted_coded

Row = tuple[int, list[str]]
"""A line's number, and its cells as they are written."""

_BLOCK_CELLS = 20_000
_INVISIBLE = str.maketrans({"\xa0": " ", "\u202f": " ", "\u200b": None, "\ufeff": None})


@attrs.define(eq=False)
class Parsed(Measures):
    """Numbers or times that the parser read at once."""

    texts: Callable[[], Coded] = attrs.field(kw_only=True)
    """Reads the column again, for when it proves to be labels."""
    shows_mark: bool = attrs.field(default=False, kw_only=True)
    """Its first rows can be read with no other decimal mark than the parser's."""

    def take(self, rows: Any) -> "Parsed":
        return attrs.evolve(self, array=self.array[rows], texts=lambda: self.texts().take(rows))


@attrs.define(eq=False)
class Grid:
    """The rows below the header. Empty ones are left out, unless each row needs a prediction."""

    header: list[str] | None
    columns: list[Values]
    """Tidy texts, or `Parsed` where the parser found only numbers or times."""
    place: Callable[[int], str] = lambda row: f"Row {row + 1}"
    """Where a row is in the file, such as "Line 7"."""
    mark: str = "."
    """The decimal mark with which the parser read numbers."""
    decimal: str | None = None
    """The decimal mark that the first rows show, where the parser read numbers."""
    is_typed: bool = False
    """The file declared its columns, so they hold values of any type, and nothing is guessed."""
    has_number_cells: bool = False
    """A workbook's numbers become texts with a decimal point, which tells nothing of how its user writes."""
    stored: Sequence[Any] = ()
    """A Parquet file's columns as pyarrow read them."""


def tidy(text: str) -> str:
    """A cell without the differences that nobody can see."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.strip().rstrip("\0")


def text_column(cells: Any) -> Coded:
    """A list or series of texts, tidied. Empty cells are missing."""
    coded = read_values(cells, "").coded()
    texts = [tidy(text) or None for text in coded.categories]
    # pyarrow's dictionaries are not sorted.
    return sorted_coded(coded.codes, texts) if coded.declared else respelled(coded, texts)


def respelled(coded: Coded, values: Sequence[Any]) -> Coded:
    """The column with one of `values`, or None for missing, in the place of each category."""
    return coded if tuple(values) == coded.categories else sorted_coded(coded.codes, values)


def without(coded: Coded, texts: Collection[str]) -> Coded:
    """The column with these texts as missing values."""
    return (
        respelled(coded, [None if text in texts else text for text in coded.categories]) if texts else coded
    )


def has_fractions(cells: Floats) -> bool:
    return bool((cells > np.floor(cells)).any())


def empty_rows(columns: Sequence[Values]) -> Any:
    rows = np.flatnonzero(columns[-1].missing())
    for values in columns:
        rows = rows[values.missing()[rows]] if len(rows) else rows
    return rows


def in_blocks(rows: Iterator[Row], width: int) -> Iterator[tuple[list[int], Iterator[list[str]]]]:
    """The rows' lines and columns, a block at a time, so that few cells are Python objects at once."""
    n_rows = 0
    while True:
        lines, cells = [], []
        for line, row in islice(rows, max(_BLOCK_CELLS // width, 100)):
            lines.append(line)
            cells += row
        if not lines:
            return
        limits.check_limit(n_rows := n_rows + len(lines), limits.MAX_ROWS, "rows or more")
        yield lines, (cells[position::width] for position in range(width))
