"""Component text, `name` or `name(arguments)`. It is parsed and never evaluated."""

import ast
import math
import re
import warnings
from collections.abc import Callable
from typing import Any

from dtcore.errors import DtcoreError, RecipeError
from dtcore.hooks.components import configure

MAX_TEXT_LENGTH = 100_000
"""Room for a cost for each of thousands of columns."""

MAX_WHOLE_BITS = 2048
"""Python refuses to print a much longer whole number."""

_WORDS = {"true": True, "false": False, "none": None, "inf": math.inf}

Find = Callable[[str], object]
"""Gives the class of a name."""


def parse_component(text: str, find: Find) -> Any:
    """The component that `text` describes."""
    return _parse(text, lambda node: _component(node, find))


def parse_components(text: str, find: Find) -> tuple[Any, ...]:
    """The components of "a, b(1)", with or without square brackets. "none" and "" are an empty list."""

    def read(node: ast.expr) -> tuple[Any, ...]:
        return tuple(
            _component(one, find) for one in (node.elts if isinstance(node, ast.List | ast.Tuple) else [node])
        )

    return () if text.strip().lower() in ("", "none") else _parse(text, read)


def _parse(text: str, read: Callable[[ast.expr], Any]) -> Any:
    shown = repr(text if len(text) <= 60 else text[:57] + "...")
    if len(text) > MAX_TEXT_LENGTH:
        raise RecipeError(f"Component text may have at most {MAX_TEXT_LENGTH:,} characters: {shown}.")
    text = text.strip()
    try:
        if re.fullmatch(r"[\w -]{1,100}", text):  # even "gain ratio" is looked up, to get a suggestion
            return read(ast.Name(text))
        with warnings.catch_warnings(action="ignore"):
            expression = ast.parse(text, mode="eval").body
        return read(expression)
    except DtcoreError:
        raise
    except (SyntaxError, ValueError, TypeError, OverflowError, RecursionError, MemoryError):
        raise RecipeError(
            f"Cannot read {shown}. Write name or name(arguments), where each argument is a literal or a "
            "component."
        ) from None


def _component(node: ast.expr, find: Find) -> Any:
    match node:
        case ast.Name(id=name):
            return configure(find(name))
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=keywords):
            named = {keyword.arg: _value(keyword.value, find) for keyword in keywords if keyword.arg}
            if len(named) == len(keywords):
                return configure(find(name), *(_value(argument, find) for argument in arguments), **named)
    raise SyntaxError


def _value(node: ast.expr, find: Find) -> Any:
    match node:
        case ast.Name(id=word) if word.lower() in _WORDS:
            return _WORDS[word.lower()]
        case ast.UnaryOp(op=ast.USub(), operand=ast.Name(id="inf")):
            return -math.inf
        case ast.Name(id=word):
            try:
                found = find(word)
            except RecipeError as error:
                raise RecipeError(f"{error} If {word} is meant as text, put it in quotes.") from None
            return configure(found)
        case ast.Constant(value=int(whole)) if whole.bit_length() > MAX_WHOLE_BITS:
            raise OverflowError
        case ast.Constant(value=str() | int() | float() | None):
            return node.value
        case ast.UnaryOp(op=ast.USub() | ast.UAdd(), operand=ast.Constant(value=int() | float())):
            return _value(node.operand, find) * (-1 if isinstance(node.op, ast.USub) else 1)
        case ast.Call():
            return _component(node, find)
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return tuple(_value(item, find) for item in items)
        case ast.Dict(keys=keys, values=values) if all(keys):
            return {_value(k, find): _value(v, find) for k, v in zip(keys, values, strict=True) if k}
    raise SyntaxError
