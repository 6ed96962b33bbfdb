"""A sheet of cells whose kinds are not yet known, as delimited text and Excel give it."""

import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

import attrs
import numpy as np

from dtcore.data.libraries import read_values
from dtcore.data.values import Coded, Measures, Values, sorted_coded

_INVISIBLE = str.maketrans({"\xa0": " ", "\u202f": " ", "\u200b": None, "\ufeff": None})


@attrs.define(eq=False)
class Parsed(Measures):
    """Numbers or times that the parser read at once."""

    texts: Callable[[], Coded] = attrs.field(kw_only=True)
    """Reads the column again, for when it proves to be labels."""


@attrs.define(eq=False)
class Grid:
    """The rows below the header, without the empty ones."""

    header: list[str] | None
    columns: list[Values]
    """Tidy texts, or `Parsed` where the parser found only numbers or times."""
    place: Callable[[int], str]
    """Where a row is in the file, such as "Line 7"."""
    decimal: str | None = None
    """The decimal mark that the columns which are numbers already have shown."""


def tidy(text: str) -> str:
    """A cell without the differences that nobody can see."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    return text.strip().rstrip("\0")


def text_column(cells: Any) -> Coded:
    """A list or series of texts, tidied. Empty cells are missing."""
    coded = read_values(cells, "").coded()
    return respelled(coded, [tidy(text) or None for text in coded.categories])


def respelled(coded: Coded, values: Sequence[Any]) -> Coded:
    """The column with one of `values`, or None for missing, in the place of each category."""
    return coded if tuple(values) == coded.categories else sorted_coded(coded.codes, values)


def first_row(coded: Coded, positions: Sequence[int]) -> tuple[int, str]:
    """The first row that holds one of these categories, and its text."""
    row = int(np.argmax(np.isin(coded.codes, positions)))
    return row, coded.categories[coded.codes[row]]
