"""PMML's elements as text. Joining strings is many times quicker than building a document."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any
from xml.sax.saxutils import escape, quoteattr

from dtcore.errors import ExportError

NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
"""XML 1.0 has no way to write these, even by their codes."""


def quoted(text: str) -> str:
    """An attribute's value."""
    if found := NOT_IN_XML.search(text):
        raise ExportError(f"XML cannot hold the character {found[0]!r}, which is in {text!r}. Rename that.")
    return quoteattr(text)


def content(text: str) -> str:
    """A parser would make a line feed of a bare carriage return."""
    return escape(text, {"\r": "&#13;"})


def element(tag: str, /, *children: str, **attributes: Any) -> str:
    """An attribute that is None is left out."""
    start = "".join(
        [tag, *(f" {key}={quoted(str(value))}" for key, value in attributes.items() if value is not None)]
    )
    return f"<{start}>{''.join(children)}</{tag}>" if children else f"<{start}/>"


def block(tag: str, children: Iterable[str], /, **attributes: Any) -> str:
    """An element with a line for each child."""
    return element(tag, "\n", *(f"{child}\n" for child in children if child), **attributes)


def number(value: float) -> str:
    if not math.isfinite(value):
        raise ExportError(
            f"The model holds the number {value}, which programs that read PMML do not all take."
        )
    return f'<Constant dataType="double">{float(value)!r}</Constant>'


def string(text: str) -> str:
    return f'<Constant dataType="string">{content(text)}</Constant>'


def ref(field: str) -> str:
    return f"<FieldRef field={quoted(field)}/>"


def apply(function: str, *arguments: str) -> str:
    """Infinities that cancel give no value. So does an `if` whose condition fails, if it has no third argument."""
    on_nan = ' invalidValueTreatment="asMissing"' * (function in "+-*")
    return f'<Apply function="{function}"{on_nan}>{"".join(arguments)}</Apply>'


def total(amounts: Sequence[str]) -> str:
    """Added in halves, to keep the nesting shallow. PMML's `sum` would pass over a missing amount."""
    if len(amounts) <= 1:
        return amounts[0] if amounts else number(0.0)
    return apply("+", total(amounts[: len(amounts) // 2]), total(amounts[len(amounts) // 2 :]))


def weighted_total(amounts: Sequence[str], factors: Sequence[float]) -> str:
    pairs = zip(amounts, factors, strict=True)
    return total([apply("*", amount, number(factor)) for amount, factor in pairs if factor])


def schema(fields: Iterable[str], target: str | None = None) -> str:
    targets = [] if target is None else [element("MiningField", name=target, usageType="target")]
    return element("MiningSchema", *targets, *(element("MiningField", name=name) for name in fields))
