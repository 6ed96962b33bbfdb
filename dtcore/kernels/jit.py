"""The one place that decides how kernels are compiled and cached."""

import contextlib
import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.compiler import Compiler

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they need no reference counts, which are atomic and slow in inner calls.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]
"""Widens an array's element. In a kernel, a sum of signed and unsigned 64-bit integers would be a float."""

unsigned: Callable[[Any], int] = np.uint32  # type: ignore[assignment]
"""Marks an index as not negative, which saves a test and a jump on each use."""


@functools.cache
def _fingerprint(folder: Path) -> str:
    sources = sorted(folder.glob("*.py")) if (folder / "__init__.py").exists() else []
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()


class _Cache(FunctionCache):  # type: ignore[misc]
    """numba watches only a kernel's own file, but a kernel may inline steps from its own package or from this one."""

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        own = Path(self._py_func.__code__.co_filename).parent
        return super()._index_key(sig, codegen), _fingerprint(own), _fingerprint(Path(__file__).parent)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba's own would first import its whole array library and SciPy, which no kernel needs.
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # a full disk costs a recompile, not the fit
            super().save_overload(sig, data)


def _cached(function: Function, **options: Any) -> Function:
    compiled = numba.njit(**_OPTIONS, **options)(function)
    if compiled is not function:  # the JIT is on
        with contextlib.suppress(RuntimeError):  # no cache folder is writable
            compiled._cache = _Cache(function)
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile a long loop, which lets other threads run. It must not allocate, and it checks no bounds."""
    return _cached(function, nogil=True)


def brief_kernel(function: Function) -> Function:
    """Compile a loop so short that handing over the interpreter's lock would cost more than it does."""
    return _cached(function)


class _StepCompiler(Compiler):  # type: ignore[misc]
    """A step is optimised with each kernel that takes it in. Doing so on its own too would slow the first run."""

    def define_pipelines(self) -> Any:
        self.state.library = self.state.targetctx.codegen().create_library("step")
        self.state.library._optimize_final_module = lambda: None
        return super().define_pipelines()


def _inlined(function: Function, *liberties: str) -> Function:
    options = {"no_cpython_wrapper": True, "forceinline": True, "fastmath": set(liberties)}
    return cast(Function, numba.njit(pipeline_class=_StepCompiler, **_OPTIONS, **options)(function))


def step(function: Function) -> Function:
    """Compile a piece of a kernel, which only kernels call."""
    return _inlined(function)


def fused_step(function: Function) -> Function:
    """A `step` that may round a product and a sum as one."""
    return _inlined(function, "contract")


def loose_step(function: Function) -> Function:
    """A `step` that may add its terms in any order, and so several at once."""
    return _inlined(function, "reassoc")
