"""attrs fields for a component's parameters, which refuse a wrong value by name."""

import math
import numbers
from collections.abc import Hashable
from typing import Any

import attrs
import numpy as np


def number(
    default: float | None,
    *,
    least: float = -math.inf,
    most: float = math.inf,
    whole: bool = False,
    exclusive: bool = False,
) -> Any:
    """A number from `least` to `most`, or strictly between them. It may be None if that is the default."""

    def check(_: object, field: "attrs.Attribute[Any]", value: Any) -> None:
        if value is None and default is None:
            return
        kind: Any = numbers.Integral if whole else numbers.Real
        fits = isinstance(value, kind) and not isinstance(value, bool)
        if fits and isinstance(value, int) and abs(value) >= 2**63:
            raise ValueError(f"{field.alias} is too large: a whole number must fit in 64 bits.")
        if not (fits and (least < value < most if exclusive else least <= value <= most)):
            words = ("above", "below") if exclusive else ("at least", "at most")
            ends = [
                f" {word} {end}" for word, end in zip(words, (least, most), strict=True) if math.isfinite(end)
            ]
            what = "a whole number" if whole else "a number"
            raise ValueError(f"{field.alias} must be {what}{' and'.join(ends)}; got {value!r}.")

    return attrs.field(default=default, converter=_plain, validator=check)


def _plain(value: Any) -> Any:
    """A grid search hands over NumPy's integers, which compare and overflow otherwise than Python's."""
    return value.item() if isinstance(value, np.integer) else value


def option(default: Any, *others: Any) -> Any:
    """One of a few values."""

    def check(_: object, field: "attrs.Attribute[Any]", value: Any) -> None:
        if not isinstance(value, Hashable) or value not in (default, *others):
            choices = " or ".join(map(repr, (default, *others)))
            raise ValueError(f"{field.alias} must be {choices}; got {value!r}.")

    return attrs.field(default=default, validator=check)


def flag(default: bool) -> Any:
    """True or False."""
    return option(default, not default)
