"""The texts that stand for each category, for the exports that look text up in a table."""

from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from dtcore.data.table import Column
from dtcore.errors import ExportError


class Spellings(NamedTuple):
    """Each maps a text to a category's position. As in `predict`, the first that has the text decides."""

    exact: dict[str, int]
    padded: dict[str, int]
    """For a text without its padding."""
    folded: dict[str, int]
    """For a text without its padding, and in lower case."""


def spellings_of(column: Column) -> Spellings:
    """A text that fits two categories equally well stands for neither."""
    categories, find = column.categories, column.matcher.find
    exact, padded, folded = found = Spellings({}, {}, {})
    bare = [str(value).strip() for value in categories]
    n_bare, n_folded = Counter(bare), Counter(map(str.casefold, bare))
    for code, (value, text) in enumerate(zip(categories, bare, strict=True)):
        if isinstance(value, str) or str(value) not in exact:
            exact[str(value)] = code
        if n_folded[text.casefold()] == 1:
            folded[text.lower()] = folded[text.casefold()] = code
            # Some programs change the case of ASCII alone, so the usual cases are listed.
            if not text.isascii():
                cases = (text, text.upper(), text.title(), text.capitalize())
                padded.update((case, code) for case in cases if case.casefold() == text.casefold())
        elif n_bare[text] == 1:
            padded[text] = code
    for code, value in enumerate(categories):
        for text in () if isinstance(value, str) else _other_ways(value):
            if find(text) == code:
                folded.setdefault(text.lower(), code)
    return found


def check_apart(column: Column, spellings: Spellings, form: str) -> None:
    """Refuse categories of different types that are the same as text, such as 1 and "1"."""
    if len(spellings.exact) < len(column.categories):
        [(text, _)] = Counter(map(str, column.categories)).most_common(1)
        raise ExportError(
            f"Column {column.name!r} has two categories that are both {text!r} as text, which is how {form} "
            "takes them. Give its values one type."
        )


def _other_ways(value: Any) -> Iterator[str]:
    """How other programs write a number, a boolean or a time."""
    if hasattr(value, "isoformat"):
        yield from (value.isoformat(), f"{value} 00:00:00", f"{value}T00:00:00", str(value)[:10])
    elif isinstance(value, int | float | Decimal) and -(2**63) < value < 2**63:
        number = float(value)
        in_java = np.format_float_scientific(number, trim="0", exp_digits=1).replace("+", "")
        yield from (repr(number), str(int(number)), in_java, str(bool(number)))
