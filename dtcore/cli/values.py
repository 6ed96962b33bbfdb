"""The values of flags, from their text."""

import argparse
import ast
import csv
from collections.abc import Callable, Iterable
from typing import Any

from dtcore.errors import DataError


def whole_number(least: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not text.strip().isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"needs a whole number of at least {least}, not {text!r}.")
        return int(text)

    return read


def listed(text: str) -> list[str]:
    """`a,b,"c,d"`. Text typed with Chinese commas alone is split at those."""
    [items] = csv.reader(
        [text.replace("\n", " ")], delimiter="," if "," in text else "，", skipinitialspace=True
    )
    return [item.strip() for item in items]


def ordinals(texts: Iterable[str]) -> dict[str, list[str] | None]:
    """From `size=S,M,L`, or from a name alone for the column's own order."""
    pairs = (text.partition("=") for text in texts)
    return {name.strip(): listed(levels) if sign else None for name, sign, levels in pairs}


def class_weights(texts: list[str]) -> Any:
    """From `balanced`, `good=1,bad=5`, or a Python list or dict."""
    if texts == ["balanced"]:
        return "balanced"
    return _numbers_by_key(texts, "--class-weight", "balanced, or CLASS=WEIGHT,...", str)


def costs(texts: list[str]) -> Any:
    """From `bad=5`, `bad:good=5,good:bad=1` (the true class first), or a Python matrix or dict."""

    def key(text: str) -> Any:
        true, sign, predicted = text.partition(":")
        return (true.strip(), predicted.strip()) if sign else true

    return _numbers_by_key(texts, "--costs", "TRUE:PREDICTED=COST,... or TRUE=COST,...", key)


def _numbers_by_key(texts: list[str], flag: str, form: str, key: Callable[[str], Any]) -> Any:
    text = ",".join(texts).strip()
    try:
        if text.startswith(("[", "{")) and text.endswith(("]", "}")):
            return ast.literal_eval(text)
        pairs = (item.rsplit("=", 1) for each in texts for item in listed(each))
        return {key(label.strip()): float(number) for label, number in pairs} or None
    except (ValueError, SyntaxError, TypeError, RecursionError):
        raise DataError(f"Cannot read {flag} {text!r}. Write {form}") from None
