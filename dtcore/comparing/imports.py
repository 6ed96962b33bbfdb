"""Tells whether a worker process holds the same code as the caller.

A worker imports the user's own modules for itself, and outlives a comparison. So it misses `config.Q = 3`, and it
may hold an older or a newer version of a file than the caller does.
"""

import pkgutil
import sys
from typing import Any, NamedTuple, Self

import cloudpickle

from dtcore.comparing.fingerprint import Fingerprint
from dtcore.comparing.sources import package_of


class Imports(NamedTuple):
    """What a model takes from the user's own modules, as one process sees it."""

    names: tuple[str, ...]
    digest: str
    not_imported: tuple[str, ...]

    @classmethod
    def of(cls, model: Any) -> Self:
        found = Fingerprint(model)
        sent_whole = tuple(name + end for name in cloudpickle.list_registry_pickle_by_value() for end in ":.")
        names = tuple(sorted(name for name in found.own_names if not name.startswith(sent_whole)))
        return cls(names, _digest(names), tuple(found.not_imported))

    def are_the_same_here(self) -> bool:
        # A module that only an earlier comparison's worker has imported may have been edited since.
        if any(name in sys.modules for name in self.not_imported):
            return False
        try:
            return _digest(self.names) == self.digest
        except Exception:  # a module or a name is missing here, or its file no longer runs
            return False


def _digest(names: tuple[str, ...]) -> str:
    # On a cluster, a package that the caller is editing may be installed.
    own = {package_of(name.partition(":")[0]) for name in names}
    return Fingerprint(list(map(pkgutil.resolve_name, names)), own).digest
