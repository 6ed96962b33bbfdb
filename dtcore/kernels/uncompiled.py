"""Runs kernels as plain Python, so that a tiny table need not wait seconds for the compiler."""

import contextlib
import functools
import inspect
import math
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from types import FunctionType
from typing import Any

import numpy as np
from numba.extending import is_jitted

MOST_CELLS = 3000
"""Plain Python fits a tree on this many in a fraction of a second."""

_is_wanted: ContextVar[bool] = ContextVar("uncompiled", default=False)


class _NeedsCompilerError(Exception):
    pass


@contextlib.contextmanager
def uncompiled_if_few(n_cells: int) -> Iterator[None]:
    """For work on few cells, a kernel that has no machine code in this process yet runs without."""
    before = _is_wanted.set(n_cells <= MOST_CELLS)
    try:
        yield
    finally:
        _is_wanted.reset(before)


def code_for(function: Any, compile_for: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
    """What to call, when numba has no machine code for these arguments."""
    if _is_wanted.get():
        with contextlib.suppress(_NeedsCompilerError, RecursionError):
            return np.errstate(all="ignore")(_plain(function))  # compiled arithmetic gives no warnings
    return compile_for(*arguments, **named)


@functools.cache
def _plain(function: FunctionType) -> FunctionType:
    """A copy that calls plain copies of its steps."""
    if function.__closure__ or any(map(inspect.iscode, function.__code__.co_consts)):
        raise _NeedsCompilerError
    names: dict[str, Any] = {}
    for name in function.__globals__.keys() & function.__code__.co_names:
        value = function.__globals__[name]
        # Other functions may mean something else to the compiler, as the stubs of its overloads do.
        is_foreign = (callable(value) and not isinstance(value, type)) or inspect.ismodule(value)
        if is_jitted(value):
            value = _plain(value.py_func)
        elif is_foreign and value is not np and value is not math:
            raise _NeedsCompilerError
        names[name] = value
    return FunctionType(function.__code__, names, argdefs=function.__defaults__)
