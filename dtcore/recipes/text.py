"""Component text, `name` or `name(arguments)`. It is parsed and never evaluated."""

import ast
import math
import warnings
from collections.abc import Callable
from typing import Any

from dtcore.errors import RecipeError
from dtcore.hooks.components import configure

MAX_TEXT_LENGTH = 100_000
"""Room for a cost for each of thousands of columns."""

_WORDS = {"true": True, "false": False, "none": None, "inf": math.inf}


def parse_component(text: str, find: Callable[[str], object]) -> Any:
    """The component that `text` describes. `find` gives the class or instance of a name."""
    shown = repr(text if len(text) <= 60 else text[:57] + "...")
    if len(text) > MAX_TEXT_LENGTH:
        raise RecipeError(f"Component text may have at most {MAX_TEXT_LENGTH:,} characters: {shown}.")
    try:
        with warnings.catch_warnings(action="ignore"):
            expression = ast.parse(text.strip(), mode="eval").body
        return _component(expression, find)
    except RecipeError:
        raise
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        raise RecipeError(
            f"Cannot read {shown}. Write name or name(arguments), where each argument is a literal or a component."
        ) from None


def _component(node: ast.expr, find: Callable[[str], object]) -> Any:
    match node:
        case ast.Name(id=name):
            return configure(find(name))
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=keywords):
            named = {keyword.arg: _value(keyword.value, find) for keyword in keywords if keyword.arg}
            if len(named) == len(keywords):
                return configure(find(name), *(_value(argument, find) for argument in arguments), **named)
    raise SyntaxError


def _value(node: ast.expr, find: Callable[[str], object]) -> Any:
    match node:
        case ast.Name(id=word) if word.lower() in _WORDS:
            return _WORDS[word.lower()]
        case ast.UnaryOp(op=ast.USub(), operand=ast.Name(id="inf")):
            return -math.inf
        case ast.Name() | ast.Call():
            return _component(node, find)
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return tuple(_value(item, find) for item in items)
    return ast.literal_eval(node)
