"""Finding a value or a name among known ones, across differences that mean nothing."""

import datetime as dt
from collections.abc import Hashable, Iterable, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np

from dtcore.data.scalars import MEASURES, family, to_number

NO_MATCH = -1


class Matcher:
    """Looks values up: exactly, else ignoring padding, case or type where just one known value fits."""

    def __init__(self, known: Sequence[Any]) -> None:
        self._known = known
        self.exact = dict(zip(known, range(len(known)), strict=True))

    def find(self, value: Any) -> int:
        """The position of a plain value, or NO_MATCH."""
        position = self.exact.get(value)
        if position is not None:
            return position
        text = _text(value)
        position = self._by_text.get(text, self._by_folded_text.get(text.casefold()))
        if position is not None:
            return position
        # Two texts never match by meaning: "7" is not the code "007", though the number 7 may be.
        meanings = self._typed_meanings if isinstance(value, str) else self._all_meanings
        return meanings.get(_meaning(value), NO_MATCH) if meanings else NO_MATCH

    @cached_property
    def _by_text(self) -> dict[Hashable, int]:
        return _unambiguous(enumerate(map(_text, self._known)))

    @cached_property
    def _by_folded_text(self) -> dict[Hashable, int]:
        return _unambiguous(enumerate(_text(value).casefold() for value in self._known))

    @cached_property
    def _typed_meanings(self) -> dict[Hashable, int]:
        return _unambiguous((i, _meaning(v)) for i, v in enumerate(self._known) if not isinstance(v, str))

    @cached_property
    def _all_meanings(self) -> dict[Hashable, int]:
        return _unambiguous(enumerate(map(_meaning, self._known)))


def _unambiguous(keys: Iterable[tuple[int, Hashable]]) -> dict[Hashable, int]:
    positions: dict[Hashable, int] = {}
    for position, key in keys:
        positions[key] = NO_MATCH if key in positions else position
    return positions


def _text(value: Any) -> str:
    if isinstance(value, float):
        if value.is_integer():
            value = int(value)
        elif float(np.float32(value)) == value:
            value = np.float32(value)  # which prints 0.1, not 0.10000000149011612
    return str(value).strip()


def _meaning(value: Any) -> Any:
    """A key that is equal for the ways of writing one number, truth value or time."""
    if isinstance(value, str):
        value = _parse(value.strip())
    name = family(value)
    if name == "number":
        return float(value) if isinstance(value, Decimal) and value != value.to_integral() else value
    return (name, to_number(value)) if name in MEASURES else value


def _parse(text: str) -> Any:
    if text.casefold() in ("true", "false"):
        return text.casefold() == "true"
    for parse in (int, float, dt.datetime.fromisoformat):
        try:
            return parse(text)
        except ValueError:
            continue
    return text
