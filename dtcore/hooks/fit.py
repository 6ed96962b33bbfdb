"""The recipe and the data of a fit, which all of its trees share."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, Any, Protocol

from dtcore.data import Dataset
from dtcore.hooks.traits import Trait
from dtcore.index.columns import ColumnIndex
from dtcore.targets import Target
from dtcore.threads import ThreadPool
from dtcore.tuning import Tuning

if TYPE_CHECKING:
    from dtcore.hooks.manager import Hooks


class RecipeLike(Protocol):
    """A `Recipe`, as the engine and its hooks see it."""

    @property
    def criterion(self) -> Any: ...
    @property
    def categorical_split(self) -> Any: ...
    @property
    def pruning(self) -> tuple[Any, ...]: ...
    @property
    def leaf(self) -> Any: ...
    @property
    def extras(self) -> tuple[Any, ...]: ...
    @property
    def components(self) -> tuple[Any, ...]: ...
    @property
    def hooks(self) -> Hooks: ...
    def has(self, trait: Trait) -> bool: ...
    def check(self, n_classes: int | None = None) -> None: ...
    def replace(self, **slots: Any) -> RecipeLike: ...
    def add(self, *members: Any) -> RecipeLike: ...
    def to_dict(self) -> dict[str, Any]: ...


class Fit:
    """What all the trees of one fit share."""

    def __init__(
        self,
        dataset: Dataset,
        target: Target,
        seed: int,
        tuning: Tuning,
        pool: ThreadPool,
        bins: int | None = None,
    ) -> None:
        self._bins = bins
        self.dataset, self.target, self.seed, self.tuning, self.pool = dataset, target, seed, tuning, pool
        self._indexes: dict[float, ColumnIndex] = {}
        self._lock = threading.RLock()

    def index(self, gap: float) -> ColumnIndex:
        """It is built when first needed, so that a component can refuse the data before any work."""
        with self._lock:
            if gap not in self._indexes:
                table, n_labels = self.dataset.table, self.target.n_labels
                self._indexes[gap] = ColumnIndex(table, n_labels, gap, self.tuning, self.pool, self._bins)
            return self._indexes[gap]
