"""Counts and lists, as messages and captions word them."""

from collections.abc import Iterable
from itertools import islice

_MOST_LISTED = 8


def count_text(count: int, one: str, many: str = "") -> str:
    """`1 leaf`, `1,200 leaves`."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def first_few(texts: Iterable[str]) -> str:
    """`a, b, c`, ending in `...` if there are more than a line holds."""
    shown = list(islice(texts, _MOST_LISTED + 1))
    return ", ".join(shown[:_MOST_LISTED] + ["..."] * (len(shown) > _MOST_LISTED))
