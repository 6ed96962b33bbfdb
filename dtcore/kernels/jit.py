"""The one place that decides how kernels are compiled and cached.

A call costs about 0.1 microseconds for each array in a named tuple, nested or not. A text or an enum member
in the tuple makes it cost about 40, and a second class with the same name and fields can make it cost 140.
"""

import contextlib
import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

from dtcore.kernels.uncompiled import code_for

Function = TypeVar("Function", bound=Callable[..., Any])

# Options that numba does not document. The figures are for `dtcore fit lenses`.
# - Kernels allocate nothing, so they need no reference counts (`_nrt`). That saves 17% of a first run, and
#   lets `KernelCache` load them quickly.
# - Nothing calls a kernel from C, or a step from Python. Leaving out those wrappers saves 12% of a first run.
_KERNEL_OPTIONS = {"_nrt": False, "no_cfunc_wrapper": True}
_STEP_OPTIONS = {**_KERNEL_OPTIONS, "no_cpython_wrapper": True}

try:
    from numba.core.cpu import CPUTargetOptions
    from numba.core.dispatcher import Dispatcher

    from dtcore.kernels.cache import KernelCache

    _HAS_PRIVATE_PARTS = hasattr(Dispatcher, "_compile_for_args") and all(
        hasattr(CPUTargetOptions, option) for option in _STEP_OPTIONS
    )
except ImportError:
    _HAS_PRIVATE_PARTS = False

signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]
"""Widens an array's element. In a kernel, a sum of signed and unsigned 64-bit integers would be a float."""

unsigned: Callable[[Any], int] = np.uint32  # type: ignore[assignment]
"""Marks an index as not negative, which saves a test and a jump on each use."""


def _compiled(function: Function, private: dict[str, bool], **options: Any) -> Any:
    """With a numba that has renamed a private part, this is plain `njit`."""
    return numba.njit(error_model="numpy", **options, **(private if _HAS_PRIVATE_PARTS else {}))(function)


def _cached(function: Function, **options: Any) -> Function:
    compiled = _compiled(function, _KERNEL_OPTIONS, **options)
    # `cache=True` is no fallback, since it would run old code after a step in another file had changed.
    if _HAS_PRIVATE_PARTS and compiled is not function:  # the same function if the JIT is off
        with contextlib.suppress(RuntimeError):  # no cache folder is writable
            compiled._cache = KernelCache(compiled)
        # numba calls whatever this returns. It saves three quarters of the first `dtcore fit lenses`.
        compiled._compile_for_args = functools.partial(code_for, function, compiled._compile_for_args)
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile a long loop, which lets other threads run. It must not allocate, and it checks no bounds."""
    return _cached(function, nogil=True)


def brief_kernel(function: Function) -> Function:
    """Compile a loop so short that handing over the interpreter's lock would cost more than it does."""
    return _cached(function)


def _inlined(function: Function, *fastmath: str) -> Function:
    return cast(Function, _compiled(function, _STEP_OPTIONS, forceinline=True, fastmath=set(fastmath)))


def step(function: Function) -> Function:
    """Compile a piece of a kernel, which only kernels call."""
    return _inlined(function)


def fused_step(function: Function) -> Function:
    """A `step` that may round a product and a sum as one."""
    return _inlined(function, "contract")


def loose_step(function: Function) -> Function:
    """A `step` that may add its terms in any order, and so several at once."""
    return _inlined(function, "reassoc")
