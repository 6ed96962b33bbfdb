"""A typed view of one node, over the tree's flat arrays."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from dtcore.arrays import Floats
from dtcore.tree.conditions import Condition, Test, read_test
from dtcore.tree.leaves import Leaf, LinearModel, Probabilities
from dtcore.tree.terms import read_terms

if TYPE_CHECKING:
    from dtcore.tree.tree import Tree

MissingRule = Literal["one_way", "shared", "refused"]


class Node:
    """A node of a fitted tree. Views are made on demand; two views of one node are equal."""

    def __init__(self, tree: "Tree", index: int, parent: "Node | None" = None) -> None:
        self.tree = tree
        self.index = index
        """Its place in breadth-first order, and in the tree's arrays. The root is 0."""
        link: tuple[int, ...] = tree.structure.links.item(index)  # type: ignore[assignment]
        self._first_child, self._n_children, self._first_surrogate, self._n_surrogates = link
        if parent is not None:
            self.parent = parent  # siblings share one view of it, so its test is read once

    @cached_property
    def parent(self) -> "Node | None":
        return Node(self.tree, self.tree.structure.parents.item(self.index)) if self.index else None

    @property
    def depth(self) -> int:
        return self.tree.structure.depths.item(self.index)

    @property
    def is_leaf(self) -> bool:
        return not self._n_children

    @property
    def children(self) -> tuple["Node", ...]:
        """One for each branch, in order."""
        return tuple(Node(self.tree, self._first_child + branch, self) for branch in range(self._n_children))

    def child(self, branch: int) -> "Node":
        """`children[branch]`, without making the others."""
        return Node(self.tree, self._first_child + range(self._n_children)[branch], self)

    @property
    def branch(self) -> int | None:
        """Which of its parent's children it is; None at the root."""
        return None if self.parent is None else self.index - self.parent._first_child

    def walk(self) -> Iterator["Node"]:
        """This node and all beneath it, depth first, branches in order."""
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack.extend(reversed(node.children))

    @property
    def counts(self) -> Floats:
        """[class, or another label]: the training weight that reached it, before class weights and costs."""
        return self.tree.structure.counts[self.index].copy()  # type: ignore[no-any-return]

    @cached_property
    def weight(self) -> float:
        return float(self.tree.structure.counts[self.index].sum())

    @property
    def leaf(self) -> Leaf:
        """What it predicts for a row that ends here. An inner node has one too."""
        tree, index = self.tree, self.index
        if tree.slopes is None:
            return tree._constant(tree.values[index], tree.labels.item(index))
        terms, ranges = tree.slopes.of(index)
        return LinearModel(tree.values.item(index, 0), read_terms(terms, tree.columns, ranges))

    @property
    def label(self) -> Any:
        """What it predicts: a class, with the type that it came in, a number, or a tuple of several."""
        return self.leaf.prediction

    @property
    def probabilities(self) -> Floats | None:
        """[class]; None for regression."""
        leaf = self.leaf
        return leaf.values.copy() if isinstance(leaf, Probabilities) else None

    @property
    def value(self) -> Any:
        """The `label` of a regression tree's node; None for classification."""
        leaf = self.leaf
        return None if isinstance(leaf, Probabilities) else leaf.prediction

    @property
    def variance(self) -> float | None:
        """Of a regression target here, or of the first of several; None for classification."""
        moments = self.tree.structure.moments
        return moments.item(self.index, 1) if moments.size else None

    @property
    def class_index(self) -> int:
        """The position of its label in `tree.classes`; 0 for regression."""
        return self.tree.labels.item(self.index)

    @property
    def errors(self) -> float:
        """The training weight that its label gets wrong; for regression, its label's sum of squared errors."""
        tree, index = self.tree, self.index
        if not tree.structure.moments.size:
            return max(self.weight - tree.structure.counts.item(index, self.class_index), 0.0)
        moments, predicted = tree.structure.moments[index].tolist(), tree.values[index, : tree.n_predicted]
        targets = zip(moments[::2], moments[1::2], predicted.tolist(), strict=False)
        squares = sum(variance + (mean - value) * (mean - value) for mean, variance, value in targets)
        return float(self.weight and self.weight * squares)

    @property
    def share(self) -> float:
        """Its part of the parent's rows that have no value and that no surrogate places."""
        return self.tree.structure.shares.item(self.index) if self.index else 1.0

    @cached_property
    def missing(self) -> MissingRule | None:
        """What its test does with a row that has no value and that no surrogate places; None at a leaf."""
        if self.is_leaf:
            return None
        shares = self.tree.structure.shares[self._first_child : self._first_child + self._n_children].tolist()
        n_takers = len(shares) - shares.count(0.0)
        return "shared" if n_takers > 1 else "one_way" if n_takers else "refused"

    @cached_property
    def test(self) -> Test | None:
        """None at a leaf."""
        return None if self.is_leaf else self._read_test(self.tree.structure.tests.item(self.index))

    @cached_property
    def surrogates(self) -> tuple[Test, ...]:
        """The tests to try, in order, on a row that has no value for the node's own."""
        first, size = self._first_surrogate, self._n_surrogates
        records = [] if self.is_leaf else self.tree.structure.surrogates[first : first + size].tolist()
        return tuple(map(self._read_test, records))

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        """The condition of each child."""
        return () if self.test is None else self.test.conditions()

    @cached_property
    def surrogate_conditions(self) -> tuple[tuple[Condition, ...], ...]:
        """[surrogate][branch]: the values that each surrogate sends to each child."""
        return tuple(surrogate.conditions() for surrogate in self.surrogates)

    @property
    def condition(self) -> Condition | None:
        """The known values that its parent's test sends here; None at the root."""
        return None if self.parent is None else self.parent.conditions[self.branch or 0]

    def decide_branch(self, cells: Floats) -> tuple[Test | None, int | None]:
        """For one encoded row: the test or surrogate that decides here, and the branch that it gives.

        With no test, the children's shares apply. With a test but no branch, the row ends here.
        """
        if self.test is not None and not math.isnan(value := self.test.value_in(cells)):
            return self.test, self.test.branch_of(value)
        for surrogate in self.surrogates:
            if (branch := surrogate.branch_of(surrogate.value_in(cells))) is not None:
                return surrogate, branch
        return None, None

    def share_of(self, cells: Floats) -> float:
        """The part of one encoded row that comes here, if it reaches the parent."""
        decider, branch = self.parent.decide_branch(cells) if self.parent else (None, None)
        return self.share if decider is None else float(branch == self.branch)

    def _read_test(self, record: Any) -> Test:
        lists, columns = self.tree.structure, self.tree.columns
        return read_test(record, lists.groups, lists.bounds, lists.terms, columns, self._n_children)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and other.tree is self.tree and other.index == self.index

    def __hash__(self) -> int:
        return hash((id(self.tree), self.index))

    def __reduce__(self) -> tuple[Any, ...]:
        return Node, (self.tree, self.index)  # not the chain of parents, which may be thousands long

    def __repr__(self) -> str:
        if self.test is None:
            does = f"predicts {self.label!r}"
        else:
            does = "tests " + ", ".join(repr(each.column.name) for each in self.test.terms or [self.test])
        return f"<Node {self.index}: {does}, weight {self.weight:g}>"
