"""Keeps kernels' machine code on disk, in the folder that numba would use.

numba's own cache notices only a change to the kernel's file. It also lists its files in an index, which two
processes or a full disk can leave pointing at the wrong code. Here a file stands alone: it holds one kernel for one
signature, after a checksum of both that code and the kernel's fingerprint. If either differs, it is compiled afresh.
"""

import contextlib
import hashlib
import pickle
import sys
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.serialize import dumps

from dtcore.atomic import atomic_write
from dtcore.kernels.fingerprint import fingerprint

_VERSIONS = f"{sys.version} {numba.__version__} {llvmlite.__version__} {np.__version__}"
_CHECKSUM_SIZE = hashlib.sha256().digest_size


class KernelCache(NullCache):  # type: ignore[misc]
    """Any failure here costs a compile, never the fit: a full disk, say, or a method that numba has renamed."""

    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel
        # It finds a writable folder or raises RuntimeError, and turns machine code into bytes and back.
        self._numba = CompileResultCacheImpl(kernel.py_func)

    def load_overload(self, signature: tuple[Any, ...], target_context: Any) -> Any:
        # numba's own first imports its array library, which no kernel needs. Skipping that saves 30% of a warm start.
        with contextlib.suppress(Exception):
            kept = self._path(signature, target_context.codegen()).read_bytes()
            checksum, code = kept[:_CHECKSUM_SIZE], kept[_CHECKSUM_SIZE:]
            if checksum == self._checksum(code):
                compiled = self._numba.rebuild(target_context, pickle.loads(code))
                # A named tuple defined in a function or a script is unpickled as another class.
                return compiled if compiled.signature.args == signature else None
        return None

    def save_overload(self, signature: tuple[Any, ...], compiled: Any) -> None:
        with contextlib.suppress(Exception):
            if self._numba.check_cachable(compiled):
                code = dumps(self._numba.reduce(compiled))
                self._numba.locator.ensure_cache_path()
                path = self._path(signature, compiled.codegen)
                path.unlink(missing_ok=True)  # it may be another user's, and so protected from writing
                with atomic_write(path) as file:
                    file.write(self._checksum(code) + code)

    def _path(self, signature: tuple[Any, ...], codegen: Any) -> Path:
        function, machine = self._kernel.py_func, (codegen.magic_tuple(), sys.implementation.cache_tag)
        variant = function.__module__, function.__qualname__, machine, list(map(_describe_type, signature))
        name = (
            f"{function.__name__.strip('<>')}-{hashlib.sha256(repr(variant).encode()).hexdigest()[:16]}.nbc"
        )
        return Path(self._numba.locator.get_cache_path(), name)

    def _checksum(self, code: bytes) -> bytes:
        return hashlib.sha256(
            f"{_VERSIONS} {numba.config.BOUNDSCHECK}".encode() + fingerprint(self._kernel) + code
        ).digest()


def _describe_type(argument: Any) -> Any:
    """numba's name for a named tuple's type leaves out its fields, whose order the machine code depends on."""
    if not isinstance(argument, numba.types.BaseTuple):
        return str(argument)
    members = list(map(_describe_type, argument))
    return getattr(argument, "instance_class", None), getattr(argument, "fields", None), members
