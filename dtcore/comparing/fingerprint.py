"""Hashes an object as it is in memory, with the user's own code that it leads to and the values that code names.

A pickle would not do: it holds only the name of an imported function, and differs from one process to the next.
Source files alone would not either: a notebook has none, and they do not show `config.Q = 3`.
"""

import contextlib
import copyreg
import functools
import hashlib
import sys
from collections.abc import Collection, Iterator
from types import CodeType, FunctionType, MappingProxyType, MemberDescriptorType, ModuleType
from typing import Any

import attrs
import numpy as np

from dtcore.comparing import sources

_SCALARS = (type(None), bool, int, float, complex, str, bytes)
_UNSTEADY_MEMBERS = ("__hash__", "_abc_impl", "_definition")
"""Members of a class that hold a random number or a cache, so they differ between processes."""


class Fingerprint:
    """The hash of an object, and the code that was met on the way."""

    def __init__(self, item: Any, own_packages: Collection[str] = ()) -> None:
        """`own_packages` count as the user's own even where they are installed."""
        self.packages: set[str] = set()
        """The packages that it uses, libraries too."""
        self.own_names: set[tuple[str, str]] = set()
        """The user's own modules, functions and classes that it uses, as the arguments of `find`."""
        self.not_imported: set[str] = set()
        """The user's own modules that a function may import when it is called."""
        self._is_library = functools.cache(lambda name: name not in own_packages and sources.is_library(name))
        self._places = functools.cache(sources.places)
        self.digest = self._hash(item)

    def _hash(self, root: Any) -> str:
        whole, waiting = hashlib.sha256(), [root]
        seen: dict[int, tuple[int, Any]] = {}  # holds each object, so that its id is not used again
        while waiting:
            item = waiting.pop()
            if type(item) in _SCALARS or isinstance(item, np.dtype):
                text = repr(item)
            elif id(item) in seen:
                text = f"<again {seen[id(item)][0]}>"
            else:
                if type(item) not in (tuple, frozenset, CodeType):  # Python shares equal ones as it sees fit
                    seen[id(item)] = len(seen), item
                parts = self._parts(item)
                waiting += parts
                text = f"<{type(item).__name__} {len(parts)}>"
            whole.update(text.encode(errors="backslashreplace") + b"\0")
        return whole.hexdigest()[:20]

    def _parts(self, item: Any) -> list[Any]:
        kind = type(item)
        if kind in (list, tuple):
            return list(item)
        if kind in (dict, MappingProxyType):
            return list(item.items())
        if kind in (set, frozenset):
            return sorted(item, key=repr)
        if kind is np.ndarray:
            if item.dtype.hasobject:
                return [item.dtype, item.tolist()]
            return [item.dtype, item.shape, hashlib.sha256(item.ravel().view(np.uint8).data).digest()]
        if kind is CodeType:
            return [item.co_code, item.co_exceptiontable, item.co_consts, item.co_names, item.co_varnames]
        if kind is FunctionType:
            return self._function(item)
        if isinstance(item, ModuleType):
            return [item.__name__, _members(item) if self._is_own(item.__name__) else None]
        if isinstance(item, type):
            if self._is_own(item.__module__, item.__qualname__) or "<" in item.__qualname__:
                return [item.__name__, item.__bases__, _members(item)]
            return [item.__module__, item.__qualname__]
        return self._instance(item)

    def _function(self, function: FunctionType) -> list[Any]:
        module = function.__globals__.get("__name__") or "__main__"
        is_own = self._is_own(module, function.__qualname__)
        if not is_own and find(module, function.__qualname__) is function:
            return [module, function.__qualname__]
        # The names in its code include attributes' names, which at worst adds something that it does not use.
        names = list(dict.fromkeys(_names(function.__code__))) if is_own else []
        named = {name: function.__globals__[name] for name in names if name in function.__globals__}
        closure = []
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):  # not assigned yet
                closure.append(cell.cell_contents)
        imported = self._imports(names, function.__globals__.get("__package__"))
        defaults = function.__defaults__, function.__kwdefaults__
        return [function.__code__, *defaults, vars(function), closure, named, imported]

    def _imports(self, names: list[str], parent: str | None) -> list[ModuleType]:
        """The user's own modules that an `import` inside a function with these names could give it."""
        modules = []
        for name in filter(None, names):  # `from . import` gives an empty one
            package = sources.package_of(name)
            if self._places(package):
                self.packages.add(package)
                if not self._is_library(package):
                    modules += [sys.modules.get(package), sys.modules.get(name)]
                    self.not_imported |= {name} - sys.modules.keys()
            if parent:
                modules.append(sys.modules.get(f"{parent}.{name}"))
        return list(filter(None, modules))

    def _instance(self, item: Any) -> list[Any]:
        kind, is_library = type(item), self._is_library(sources.package_of(type(item).__module__))
        state = getattr(item, "__dict__", {})
        if attrs.has(kind):  # a library's other attributes are caches, which fill as it is used
            names = [field.name for field in attrs.fields(kind) if field.init or not is_library]
            return [kind, [getattr(item, name, None) for name in names], None if is_library else state]
        if kind in (staticmethod, classmethod) or (is_library and "__wrapped__" in state):
            return [kind, item.__wrapped__]
        if kind is property:
            return [item.fget, item.fset]
        try:
            reduce = copyreg.dispatch_table.get(kind)
            reduced = reduce(item) if reduce else item.__reduce_ex__(4)
        except Exception:  # a lock, an open file or the like
            return [kind, state]
        if isinstance(reduced, str):  # known by its name, as a compiled function is
            self.packages.add(sources.package_of(getattr(item, "__module__", None)))
            return [kind, reduced]
        return [list(part) if isinstance(part, Iterator) else part for part in reduced]

    def _is_own(self, module: str, name: str = "") -> bool:
        """Whether a definition is the user's own. Its package and its name are noted."""
        package = sources.package_of(module)
        self.packages.add(package)
        if self._is_library(package):
            return False
        if self._places(package) and find(module, name) is not None:
            self.own_names.add((module, name))
        return True


def find(module: str, name: str) -> Any:
    """What an imported module holds under a dotted name, or None. The empty name gives the module."""
    try:
        return functools.reduce(getattr, name.split(".") if name else [], sys.modules[module])
    except (KeyError, AttributeError):
        return None


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _members(owner: type | ModuleType) -> dict[str, Any]:
    """Without what Python keeps there for itself, such as `__file__` and `__slotnames__`."""
    return {
        name: member
        for name, member in sorted(vars(owner).items())
        if (not name.startswith("__") or isinstance(member, FunctionType | staticmethod | classmethod))
        and name not in _UNSTEADY_MEMBERS
        and not isinstance(member, MemberDescriptorType)
    }
