"""Long labels as a few short lines."""

import math
import textwrap
import unicodedata

MAX_CHARACTERS = 1000
"""A label is cut here, and says so."""


def wrap(text: str, columns: int = 24) -> list[str]:
    """Lines of about this many columns, or more for a long text, so that it never forms a tower."""
    if len(text) * 2 <= columns:
        return [text] if text else []
    if len(text) > MAX_CHARACTERS:
        text = f"{text[:MAX_CHARACTERS]}… ({len(text) - MAX_CHARACTERS:,} more characters)"
    width = len(text) + sum(unicodedata.east_asian_width(char) in "WF" for char in text)
    columns = max(columns, math.isqrt(14 * width))
    if width <= columns:
        return [text]
    longest_word = min(max(map(len, text.split(" "))), 2 * columns)
    return textwrap.wrap(text, max(columns, longest_word) * len(text) // width, break_on_hyphens=False)
