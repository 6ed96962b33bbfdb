"""The texts that a column's file had for no value, such as -999. Every export takes them for missing."""

from typing import NamedTuple

from dtcore.data.matching import NO_MATCH
from dtcore.data.table import Column
from dtcore.files.numbers import is_plain


class Markers(NamedTuple):
    texts: tuple[str, ...]
    numbers: tuple[float, ...]
    """What those texts are as numbers, in a column of numbers: -999.0 is a marker if -999 is."""


def markers_of(column: Column) -> Markers:
    """Those that would otherwise be read as a value. A text that is no category is missing anyway."""
    texts = tuple(text for text in column.notation.missing or () if text)
    if column.kind != "numeric":
        matcher = column.matcher
        return Markers(tuple(t for t in texts if t not in matcher.exact and matcher.find(t) != NO_MATCH), ())
    numbers = (float(text) for text in texts if is_plain(text) and not column.time)
    return Markers(texts, tuple(dict.fromkeys(number for number in numbers if number == number)))
