"""A hash of all that the compiler builds into a kernel: its code, its steps' code, and the constants they read.

Constants are hashed by value, since `from records import NONE` leaves no trace of the file that it came from.
"""

import enum
import hashlib
import inspect
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.extending import is_jitted

_KNOWN_BY_VERSION = {"numpy", "numba", "llvmlite", *sys.stdlib_module_names}
_first_seen: dict[FunctionType, tuple[bytes, list[FunctionType]]] = {}


def fingerprint(kernel: Any) -> bytes:
    """The same in every process, until something changes that could change the kernel's machine code."""
    reached, whole = [kernel.py_func], hashlib.sha256(repr(_options(kernel)).encode())
    for function in reached:
        callees: list[FunctionType] = []
        own = hashlib.sha256(repr(list(_describe_function(function, callees))).encode()).digest()
        # If a global has been assigned to in this process, a step may hold its old value or its new one.
        # A random hash then keeps that code from being found again.
        if _first_seen.setdefault(function, (own, callees)) != (own, callees):
            own = os.urandom(len(own))
        reached += [callee for callee in dict.fromkeys(callees) if callee not in reached]
        whole.update(own + repr(list(map(reached.index, callees))).encode())
    return whole.digest()


def _describe_function(function: FunctionType, callees: list[FunctionType]) -> Iterator[Any]:
    """Its code and the values that it names. The functions among those are added to `callees`."""
    codes = list(_nested_codes(function.__code__))
    for code in codes:
        constants = [constant for constant in code.co_consts if not isinstance(constant, CodeType)]
        yield code.co_code, code.co_exceptiontable, code.co_names, code.co_varnames, constants
    names = list(dict.fromkeys(name for code in codes for name in code.co_names))
    values = [function.__defaults__, *(cell.cell_contents for cell in function.__closure__ or ())]
    values += [(name, function.__globals__[name]) for name in names if name in function.__globals__]
    modules: set[ModuleType] = set()
    while values:
        value = values.pop()
        yield _describe_value(value, callees)
        if isinstance(value, tuple):
            values += value
        elif isinstance(value, ModuleType) and value not in modules and not _is_library(value.__name__):
            modules.add(value)
            values += [(name, vars(value)[name]) for name in names if name in vars(value)]


def _nested_codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested_codes(constant)


def _describe_value(value: Any, callees: list[FunctionType]) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype, value.shape, value.flags.f_contiguous, hashlib.sha256(value.tobytes()).digest()
    if isinstance(value, tuple):
        return type(value), getattr(value, "_fields", len(value))
    if isinstance(value, ModuleType):
        return value.__name__
    if isinstance(value, enum.EnumType):
        return value, dict(value.__members__)
    if isinstance(value, type):
        return value, getattr(value, "_fields", None), getattr(value, "_field_defaults", None)
    if isinstance(
        value, list | dict | set
    ):  # the compiler refuses these, so an attribute only shares its name
        return None
    if callable(value) and isinstance(function := inspect.unwrap(value), FunctionType):
        if _is_library(function.__module__):
            return function.__module__, function.__qualname__
        callees.append(function)
        return _options(value) if is_jitted(value) else _source(function)
    return re.sub(" at 0x[0-9a-fA-F]+", "", repr(value))  # an address differs between processes


def _is_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _KNOWN_BY_VERSION


def _options(compiled: Any) -> dict[str, Any]:
    return {
        name: sorted(one) if isinstance(one, set) else one for name, one in compiled.targetoptions.items()
    }


def _source(function: FunctionType) -> bytes | None:
    """A plain function that a kernel calls is a stub, and the `numba.extending.overload` beside it is the code."""
    path = Path(function.__code__.co_filename)
    return hashlib.sha256(path.read_bytes()).digest() if path.is_file() else None
