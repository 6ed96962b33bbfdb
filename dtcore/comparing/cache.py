"""Keeps each fold's outcome in a folder, under a key that changes when its data, options or code do."""

import dis
import functools
import hashlib
import itertools
import os
import sys
import sysconfig
import types
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs
import joblib
import numpy as np

from dtcore.atomic import atomic_write
from dtcore.comparing.models import Outcome

_INSTALLED = (
    *(sysconfig.get_path(place) for place in ("stdlib", "purelib", "platlib")),
    str(Path(__file__).parents[1]) + os.sep,
)
"""Code in these folders is known by its name and its file's date. Other code is being edited, and is read."""
_UNSTEADY_MEMBERS = ("__", "_abc_", "_definition")
"""These differ between processes. A decorated function's `_definition` holds a random token."""


class Cache:
    """A folder of plain arrays. Reading it runs no code."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).expanduser()
        self.folder.mkdir(parents=True, exist_ok=True)

    def get(self, key: str) -> Outcome | None:
        try:
            with (self.folder / f"{key}.npz").open("rb") as file, np.load(file) as kept:
                return Outcome(kept["predicted"], kept["probabilities"], *kept["size_and_time"].tolist())
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            return None  # absent or damaged, so the fold is run again

    def put(self, key: str, outcome: Outcome) -> None:
        with atomic_write(self.folder / f"{key}.npz") as file:
            predicted, probabilities, *size_and_time, _ = outcome
            np.savez(file, predicted=predicted, probabilities=probabilities, size_and_time=size_and_time)


def fingerprint(item: Any) -> str:
    """The same in every process. A pickle would not do: it names a function, and misses an edit to it."""
    return hashlib.sha256("\0".join(_describe(item, ())).encode(errors="replace")).hexdigest()[:20]


def _describe(item: Any, above: tuple[int, ...]) -> Iterator[str]:
    if item is None or isinstance(item, str | bytes | int | float):
        yield repr(item)
    elif id(item) not in above:
        yield f"<{type(item).__name__}"
        for part in _parts(item):
            yield from _describe(part, (*above, id(item)))
        yield ">"


def _parts(item: Any) -> list[Any]:
    if isinstance(item, list | tuple):
        return list(item)
    if isinstance(item, Mapping):
        return list(item.items())
    if isinstance(item, set | frozenset):
        return sorted(map(fingerprint, item))
    if isinstance(item, np.ndarray):
        return item.tolist() if item.dtype.hasobject else [joblib.hash(item)]
    if isinstance(item, types.ModuleType):
        return [item.__name__, _edition(item.__name__)]
    if isinstance(item, types.CodeType):
        return [item.co_code, item.co_consts, item.co_names]
    if isinstance(item, type | types.FunctionType):
        return _definition(item)
    if isinstance(item, functools.partial):
        return [item.func, item.args, item.keywords]
    if isinstance(item, property | types.MethodType):
        return [item.fget] if isinstance(item, property) else [item.__func__, item.__self__]
    if hasattr(item, "__wrapped__") and not attrs.has(type(item)):  # static, cached or compiled
        return [item.__wrapped__]
    if hasattr(item, "get_params"):
        return [type(item), item.get_params(deep=False)]
    if attrs.has(type(item)):
        return [type(item), *(getattr(item, field.name) for field in attrs.fields(type(item)) if field.init)]
    try:
        return [type(item), joblib.hash(item)]
    except Exception:
        return [repr(item)]  # an address in it only costs a miss


def _definition(item: Any) -> list[Any]:
    module = sys.modules.get(item.__module__)
    file = getattr(module, "__file__", None) or ""
    is_installed = file.startswith(_INSTALLED) or item.__module__ in sys.stdlib_module_names
    is_named = item.__module__ != "__main__" and "<" not in item.__qualname__  # no lambda, no closure
    if is_installed and is_named:
        return [item.__module__, item.__qualname__, _edition(item.__module__)]
    if isinstance(item, type):
        members = {
            name: member
            for name, member in vars(item).items()
            if (not name.startswith(_UNSTEADY_MEMBERS) or name == "__call__")
            and not isinstance(member, types.MemberDescriptorType)
        }
        return [item.__name__, item.__bases__, members]
    cells = (cell.cell_contents for cell in item.__closure__ or ())
    scope = item.__globals__ | dict(zip(item.__code__.co_freevars, cells, strict=True))
    used = {name: scope[name] for name in _names_read(item.__code__) if name in scope}
    return [item.__code__, item.__defaults__, item.__kwdefaults__, used]


def _names_read(code: types.CodeType) -> Iterator[str]:
    """The outer variables that it reads. A log that it only appends to cannot change its answers."""
    for instruction, following in itertools.pairwise(dis.get_instructions(code)):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_NAME") and following.argval != "append":
            yield instruction.argval
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            yield from _names_read(inner)


def _edition(module: str) -> tuple[Any, ...]:
    file = getattr(sys.modules.get(module), "__file__", None)
    version = getattr(sys.modules.get(module.partition(".")[0]), "__version__", None)
    return str(version), Path(file).stat().st_mtime_ns if file and Path(file).is_file() else None
