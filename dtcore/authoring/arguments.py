"""What a decorated function may ask for by naming it."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtcore.errors import PluginError, suggest

if TYPE_CHECKING:
    from dtcore.hooks.candidates import Candidates
    from dtcore.hooks.context import Context
    from dtcore.hooks.nodes import Rows


class Extras:
    """`extra[name]` is `[row]`: a column of `extra=`."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._rows.extra(name)


def _column_names(candidates: Candidates, context: Context) -> NDArray[Any]:
    if _column_names not in context.cache:
        context.cache[_column_names] = np.array([column.name for column in context.columns], object)
    return context.cache[_column_names][candidates.column]  # type: ignore[no-any-return]


def _root_counts(_: Any, context: Context) -> NDArray[Any]:
    return context.root_counts


OF_FIT: dict[str, Callable[[Any, Context], Any]] = {
    "root": _root_counts,
    "n_classes": lambda _, context: context.n_classes,
    "context": lambda _, context: context,
}
OF_EACH_CANDIDATE: dict[str, Callable[[Candidates, Context], Any]] = {
    "missing": lambda candidates, _: candidates.missing,
    "missing_sums": lambda candidates, _: candidates.missing_statistics[:, candidates.nodes.own_sums],
    "column": lambda candidates, _: candidates.column,
    "column_name": _column_names,
    "depth": lambda candidates, _: candidates.nodes.depth[candidates.node],
}
FOR_CRITERIA: dict[str, Callable[[Candidates, Context], Any]] = {
    "counts": lambda candidates, _: candidates.counts,
    "sums": lambda candidates, _: candidates.sums,
    **OF_EACH_CANDIDATE,
    "candidates": lambda candidates, _: candidates,
    **OF_FIT,
}
FOR_IMPURITIES = ("p", "counts", "sums", "means", "weight", *OF_EACH_CANDIDATE, *OF_FIT)
FOR_STATISTICS: dict[str, Callable[[Rows, Context], Any]] = {
    "y": lambda rows, _: rows.y,
    "extra": lambda rows, _: Extras(rows),
    "rows": lambda rows, _: rows,
    **OF_FIT,
}


class Request(NamedTuple):
    """A function, the arguments that it names, and the defaults of its keyword-only parameters."""

    function: Callable[..., Any]
    wanted: tuple[str, ...]
    defaults: dict[str, Any]

    def call(self, component: object, arguments: list[Any]) -> Any:
        return self.function(*arguments, **{name: getattr(component, name) for name in self.defaults})


def read_request(function: Callable[..., Any], offered: Collection[str], name: str) -> Request:
    """Read a signature, and refuse what would never be passed."""
    wanted, defaults = [], {}
    for key, parameter in inspect.signature(function).parameters.items():
        has_default = parameter.default is not parameter.empty
        if parameter.kind is parameter.KEYWORD_ONLY:
            if not has_default:
                raise PluginError(f"{name}: give the parameter {key!r} a default.")
            defaults[key] = parameter.default
        elif parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            raise PluginError(f"{name} takes {parameter}, but must name each argument that it needs.")
        elif key in offered:
            wanted.append(key)
        elif has_default:
            raise PluginError(
                f"{name}: to make {key!r} a parameter, put it after a star: (..., *, {parameter})."
            )
        elif offered is FOR_CRITERIA and key in FOR_IMPURITIES:
            raise PluginError(f"{name} asks for {key!r}, which only a function under @dtcore.impurity gets.")
        else:
            raise PluginError(f"{name} asks for {key!r}, which is not on offer. {suggest(key, offered)}")
    return Request(function, tuple(wanted), defaults)
