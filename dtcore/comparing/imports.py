"""Tells whether a worker process holds the same code as the caller.

A worker imports the user's own modules for itself, and outlives a comparison. So it misses `config.Q = 3`, and it
may hold an older or a newer version of a file than the caller does.
"""

import importlib
import sys
from typing import Any, NamedTuple, Self

import cloudpickle

from dtcore.comparing.fingerprint import Fingerprint, find
from dtcore.comparing.sources import package_of


class Imports(NamedTuple):
    """What a model takes from the user's own modules, as one process sees it."""

    names: tuple[tuple[str, str], ...]
    """Each is a module, and a name in it."""
    digest: str
    not_imported: tuple[str, ...]

    @classmethod
    def of(cls, model: Any) -> Self:
        found = Fingerprint(model)
        # cloudpickle sends these whole, so a worker does not import them.
        sent = tuple(f"{module}." for module in cloudpickle.list_registry_pickle_by_value())
        names = tuple(sorted(one for one in found.own_names if not f"{one[0]}.".startswith(sent)))
        return cls(names, _digest(names), tuple(found.not_imported))

    def are_the_same_here(self) -> bool:
        # A module that only an earlier comparison's worker has imported may have been edited since.
        if any(name in sys.modules for name in self.not_imported):
            return False
        try:
            for module, _ in self.names:
                importlib.import_module(module)
        except Exception:  # it is missing here, or its file no longer runs
            return False
        return _digest(self.names) == self.digest


def _digest(names: tuple[tuple[str, str], ...]) -> str:
    # On a cluster, a package that the caller is editing may be installed.
    own = {package_of(module) for module, _ in names}
    return Fingerprint([find(*name) for name in names], own).digest
