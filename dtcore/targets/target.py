"""The base of every kind of target, and what it is told of the rows at a tree's nodes."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dtcore.arrays import Bools, Floats, Ints, frozen
from dtcore.data import Dataset
from dtcore.errors import DataError
from dtcore.tree import Tree

WEIGHT_TOLERANCE = 1e-6
"""A weight this close to a minimum reaches it, so that shares which add up to 2 count as 2."""

MOST_LABELS = 2**16


class Summary(NamedTuple):
    """What the builder keeps of the rows at each of some nodes."""

    counts: Floats
    """`[node, label]` weights."""
    weight: Floats
    """`[node]`"""
    minority: Floats
    """`[node]`: the weight outside its heaviest label."""
    moments: Floats
    """`[node, 2 * quantity]`: the mean and the variance of each quantity."""

    def take(self, nodes: Ints) -> "Summary":
        """That of some of the nodes."""
        return Summary._make([frozen(array.take(nodes, 0)) for array in self])


class Parts(NamedTuple):
    """Where some rows end in a tree. A row that was shared out has several parts.

    The parts beneath any node are consecutive: those of node i run from `first[i]` to `stop[i]`.
    """

    row: Ints
    """`[part]`: its position in the data set."""
    node: Ints
    """`[part]`: where it ends."""
    weight: Floats
    """`[part]`"""
    first: Ints
    """`[node]`"""
    stop: Ints
    """`[node]`"""


class Recount(Protocol):
    """Some rows, counted at every node of a tree. Each member is worked out when it is first read."""

    @property
    def target(self) -> "Target":
        """The target of the data set that the rows are from."""

    @property
    def counts(self) -> Floats:
        """`[node, label]` weights, times the factors of `class_weight=` and `costs=`."""

    @property
    def weight(self) -> Floats:
        """`[node]`"""

    @property
    def means(self) -> Floats:
        """`[node, quantity]`; 0 at a node that no row reaches."""

    @property
    def variances(self) -> Floats:
        """`[node, quantity]`"""

    @property
    def known_weights(self) -> Floats:
        """`[node, quantity]`: the weight of the rows that have it."""

    @property
    def parents(self) -> Ints:
        """`[node]`: -1 at the root."""

    @property
    def parts(self) -> Parts:
        """The rows themselves."""

    def sums(self, by_part: Floats) -> Floats:
        """`[node, ...]`: the sum of `by_part[part, ...]` times the part's weight, over the parts beneath."""

    def squared_errors(self, tree: Tree, models: Ints) -> Floats:
        """`[node]`: the weighted sum over its rows, if the linear leaf of the node `models[node]` predicted them."""

    def cells(self) -> Floats:
        """`[row, column]` of the whole data set, as `tree.route` takes them."""


class Target(ABC):
    """What is to be predicted. Each row has a label and some quantities, which the builder sums up at each node.

    Classes are labels with no quantity. A number is a quantity, with one label for all. A plugin may use both,
    say a label for each arm of a trial, and the outcome as a quantity. Its class calls
    `super().__init__(dataset, quantities, labels=None, n_labels=1)`, and defines `estimate` and `loss`.
    """

    dataset: Dataset
    """The rows that it is for."""
    labels: NDArray[np.uint16]
    """`[row]`"""
    n_labels: int
    """How many labels there may be."""
    quantities: Floats
    """`[quantity, row]`"""
    has_gaps: bool = False
    """Whether a quantity is NaN in some rows, as one of several targets may be. Its moments leave those out."""
    outputs: tuple[str, ...] = ()
    """The names of the numbers in a leaf. They may be left out if a leaf holds one number."""
    n_predicted: int = 1
    """How many of the first outputs `predict` gives."""

    def __init__(
        self, dataset: Dataset, quantities: ArrayLike, labels: ArrayLike | None = None, n_labels: int = 1
    ) -> None:
        """`quantities` is `[quantity, row]`, and `labels` are whole numbers below `n_labels`."""
        given = np.zeros(len(dataset), np.uint16) if labels is None else np.asarray(labels)
        fits = given.shape == (len(dataset),) and given.dtype.kind in "iub"
        if not (fits and 0 <= given.min() <= given.max() < n_labels <= MOST_LABELS):
            raise DataError(f"A target needs a label for each row, from 0 to {n_labels - 1}.")
        self.dataset, self.labels, self.n_labels = dataset, frozen(given.astype(np.uint16)), n_labels
        self.quantities = frozen(np.ascontiguousarray(quantities, np.float64))
        is_sound = ~np.isinf(self.quantities) if self.has_gaps else np.isfinite(self.quantities)
        if self.quantities.shape[1:] != (len(dataset),) or not is_sound.all():
            raise DataError("A target's quantities must be finite numbers, as [quantity, row].")

    @abstractmethod
    def estimate(self, rows: Recount) -> Floats:
        """`[node, output]`: the values with the least loss on these rows."""

    @abstractmethod
    def loss(self, values: Floats, rows: Recount) -> Floats:
        """`[node]`: what `values[node, output]` cost on all the rows that reach the node. Pruners lower it."""

    def wild_loss(self, rows: Recount) -> float:
        """The part of the root's loss that is due to outliers, and so says nothing of what a test is worth."""
        return 0.0

    def of(self, dataset: Dataset) -> Self:
        """The same target for other rows, such as those of `validation=`."""
        return type(self)(dataset)  # type: ignore[call-arg]

    def is_mixed(self, nodes: Summary) -> Bools:
        """`[node]`: whether its rows differ, so that a test could tell them apart."""
        differ: Bools = nodes.minority >= WEIGHT_TOLERANCE
        return differ | (nodes.moments[:, 1::2] > 0).any(axis=1)

    def variance(self, nodes: Summary) -> Floats:
        """`[node]`: how much its rows differ."""
        return nodes.moments[:, 1::2].sum(axis=1)  # type: ignore[no-any-return]

    def scale(self, nodes: Summary) -> Floats:
        """`[node]`: the size of a large score, unless the criterion answers `dtcore_scale`."""
        return self.variance(nodes)

    def unit(self, scale: Floats) -> Floats | float:
        """What to divide scores of this `scale[node]` by, so that they do not depend on the target's unit."""
        return scale

    def freedom(self, counts: Floats) -> Ints | int:
        """The degrees of freedom that a two-way test adds, at nodes with these `counts[node, label]`."""
        return 1

    label_weights: Floats | None = None
    """`[label]`: a factor on its rows' weights while the tree is grown and pruned."""
    priors: Floats | None = None
    """`[label]`: a factor on its counts when leaves are made."""
    costs: Floats | None = None
    """`[true class, predicted class]`"""

    def decide(self, values: Floats) -> NDArray[Any]:
        """`[node]`: the position of the class that these values predict; 0 if there are no classes."""
        return np.zeros(len(values), np.int64)
