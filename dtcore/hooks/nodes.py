"""The batch of nodes that a hook is asked about, and their rows."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Floats, Ints, Seeds, frozen

if TYPE_CHECKING:
    from dtcore.builder.batch import Batch

Value = TypeVar("Value")


class lazy(Generic[Value]):
    """`functools.cached_property` without the lock that makes all threads take turns on Python 3.11."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value


def child_seeds(seeds: Seeds, branches: Ints) -> Seeds:
    """The seeds of the children on these branches of nodes with these seeds (SplitMix64)."""
    mixed = seeds + (branches.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))


class Nodes:
    """Nodes that may yet be split. `dtcore_stop` sees these; later hooks see `OpenNodes`."""

    counts: Floats
    """`[node, class]` weights. Regression has one class."""
    weight: Floats
    """`[node]`"""

    def __init__(
        self, counts: Floats, weight: Floats, moments: Floats, level: int, seeds: Callable[[], Seeds]
    ) -> None:
        self.counts, self.weight = counts, weight
        self._moments, self._level, self._seeds = moments, level, seeds

    def __len__(self) -> int:
        return len(self.weight)

    @property
    def depth(self) -> Ints:
        """`[node]`: 0 at the root."""
        return np.full(len(self), self._level)

    @lazy
    def seed(self) -> Seeds:
        """`[node]`: a number that depends only on the fit's seed and the node's path, so it also names it."""
        return frozen(self._seeds())

    @property
    def mean(self) -> Floats:
        """`[node]`: the mean of a regression target."""
        return self._moments[:, 0]

    @property
    def variance(self) -> Floats:
        """`[node]`: the variance of a regression target, or the Gini impurity of the classes."""
        if self._moments.shape[1]:
            return self._moments[:, 1]
        return 1 - np.vecdot(self.counts, self.counts) / self.weight**2  # type: ignore[no-any-return]


class OpenNodes(Nodes):
    """Nodes whose rows are at hand, while their tests are sought."""

    def __init__(self, batch: Batch) -> None:
        super().__init__(batch.counts, batch.weight, batch.moments, batch.level, batch.seeds)
        self._batch = batch

    @property
    def rows(self) -> Rows:
        """The rows of all the nodes, node by node."""
        return Rows(self._batch, self)

    @lazy
    def missing_weight(self) -> Floats:
        """`[node, column]`: the weight of the rows without a value."""
        return frozen(self._batch.missing_weight)

    @lazy
    def known_weight(self) -> Floats:
        """`[node, column]`: the weight of the rows with a value."""
        return frozen(self.weight[:, None] - self._batch.missing_weight)

    @lazy
    def scale(self) -> Floats:
        """`[node]`: the size of a large score, from `dtcore_scale`."""
        context = self._batch.context
        plain = Nodes(self.counts, self.weight, self._moments, self._level, self._seeds)
        return frozen(context.hooks.scale(plain, context))


class Rows:
    """The rows at some nodes. A row that was shared out stands once for each node that it reached."""

    nodes: OpenNodes

    def __init__(self, batch: Batch, nodes: OpenNodes) -> None:
        self._batch, self.nodes = batch, nodes

    def __len__(self) -> int:
        return len(self._batch.rows)

    @property
    def index(self) -> NDArray[np.uint32]:
        """`[row]`: its position in `context.dataset`."""
        return frozen(self._batch.rows)

    def spread(self, by_node: NDArray[Any]) -> NDArray[Any]:
        """`[row, ...]` from `[node, ...]`."""
        return by_node.repeat(self._batch.sizes, axis=0)

    @property
    def node(self) -> Ints:
        """`[row]`: its node."""
        return self.spread(np.arange(len(self.nodes)))

    @property
    def weight(self) -> Floats:
        """`[row]`: its weight at that node."""
        return frozen(self._batch.weights) if len(self._batch.weights) else np.ones(len(self))

    @property
    def y(self) -> NDArray[Any]:
        """`[row]`: its class's position, or its regression target."""
        return self._batch.context.dataset.y.take(self.index)

    def extra(self, name: str) -> NDArray[Any]:
        """`[row]`: its value in a column of `extra=`."""
        return self._batch.context.extra(name).take(self.index, axis=0)
