"""Where several components answer `dtcore_statistics`, each is shown its own totals as `sums`."""

import copy
import functools
import inspect
from collections.abc import Callable, Generator
from typing import Any

from dtcore.hooks.markers import PROJECT
from dtcore.hooks.nodes import OpenNodes


def seeing_sums(component: object, which: int) -> object:
    """A plugin that answers as the component does, on arguments whose sums are the `which`-th component's."""
    methods = {
        name: _rebinding(method, component, which)
        for name, method in inspect.getmembers(type(component), inspect.isfunction)
        if hasattr(method, f"{PROJECT}_impl")
    }
    return type("OwnSums", (), methods)()


def _rebinding(method: Callable[..., Any], component: object, which: int) -> Callable[..., Any]:
    def answer(_: object, *arguments: Any) -> Any:
        return method(component, *(_rebound(argument, which) for argument in arguments))

    def wrap(_: object, *arguments: Any) -> Generator[None, Any, Any]:
        return (yield from answer(_, *arguments))

    return functools.wraps(method)(wrap if inspect.isgeneratorfunction(method) else answer)


def _rebound(argument: Any, which: int) -> Any:
    nodes = getattr(argument, "nodes", argument)
    if not isinstance(nodes, OpenNodes) or all(own == nodes.own_sums for own in nodes._all_sums):
        return argument
    if argument is nodes:
        nodes = copy.copy(argument)
        nodes.own_sums = argument._all_sums[which]
        return nodes
    view = copy.copy(argument)
    view.nodes = _rebound(argument.nodes, which)
    if (sweep := getattr(view, "sweep", None)) is not None:
        own, offset = view.nodes.own_sums, view.nodes.counts.shape[1] - 1
        view.sweep = sweep._replace(upto=sweep.upto[[0, *range(own.start - offset, own.stop - offset)]])
        view._statistics = lambda: argument.statistics  # a sweep's tables can be made only once
    return view
