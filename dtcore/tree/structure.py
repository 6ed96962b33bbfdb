"""A tree's nodes as flat arrays, in breadth-first order. Node 0 is the root."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from dtcore.arrays import Bools, Floats, Ints, Records, as_frozen, frozen
from dtcore.data.table import Column
from dtcore.errors import DataError
from dtcore.kernels.records import CATEGORIES, CUT, INTERVALS, LINEAR, LINK, NO_BOUNDS, NO_TERMS, TEST, Routes
from dtcore.kernels.shape import add_to_parents, copy_breadth_first, trace_lineage

LISTS = {CATEGORIES: "groups", INTERVALS: "bounds", LINEAR: "terms"}
"""The array in which each kind of test lists its values."""


def spans(firsts: Ints, sizes: Ints) -> Ints:
    """range(first, first + size) for each pair, end to end."""
    shifts = (firsts - offsets(sizes)).repeat(sizes)
    return np.arange(len(shifts)) + shifts


def offsets(sizes: Ints) -> Ints:
    """Where each run starts, when runs of these sizes are laid end to end."""
    return np.add.accumulate(sizes, dtype=np.int64) - sizes


@attrs.frozen(eq=False)
class Structure:
    """The tests of a tree, and the training weight that reached each node.

    At an inner node, a row with a value takes the branch that the test gives. Where the test gives none (a
    known category that had no rows here), the row ends at this node. A row without a value tries the
    surrogates, and failing those goes down every child in proportion to `shares`. Where the children's
    shares are all 0, such a row is refused. A child that no value leads to is for missing rows alone.
    """

    tests: Records = attrs.field(converter=as_frozen)
    """`[node]` records, read as in `tests["column"]`. `tree.node(index).test` gives one as an object.

    `kind` is 0 at a leaf, 1 for a cut, 2 for intervals, 3 for categories, 4 for known against missing and 5 for a
    linear test. `column` is a position in `context.columns`, or -1 at a leaf. A cut or a linear test sends values up
    to `threshold` down the branch `below`. `otherwise` is the branch of all other values, or -1. The test's entries
    in `groups`, `bounds` or `terms` start at `first_value`, and there are `n_values` of them.
    """
    links: Records = attrs.field(converter=as_frozen)
    """`[node]` records, with the fields `first_child`, `n_children` and `n_surrogates`."""
    surrogates: Records = attrs.field(converter=as_frozen)
    """Records like `tests`."""
    groups: Ints = attrs.field(converter=as_frozen)
    """`[listed category, (its position, its branch)]`"""
    shares: Floats = attrs.field(converter=as_frozen)
    """[node]: the part of its parent's missing rows that it takes. Siblings' shares sum to 1, or to 0."""
    counts: Floats = attrs.field(converter=as_frozen)
    """[node, label]: training weight, without `class_weight=` and `costs=`. The labels are the classes, if any."""
    moments: Floats = attrs.field(converter=as_frozen)
    """[node, 2 * quantity]: the mean and the variance of each of the target's quantities. Classes have none."""
    bounds: Floats = attrs.field(default=NO_BOUNDS, converter=as_frozen)
    """`[bound]` of the tests of intervals."""
    terms: Records = attrs.field(default=NO_TERMS, converter=as_frozen)
    """`[term]` records of the linear tests."""

    @property
    def routes(self) -> Routes:
        """The arrays that [kernels](compiled.md) route rows by."""
        return Routes(self.tests, self.links, self.surrogates, self.groups, self.bounds, self.terms)

    @property
    def n_nodes(self) -> int:
        """Leaves included."""
        return len(self.links)

    @property
    def is_leaf(self) -> Bools:
        """[node]"""
        return self.links["n_children"] == 0  # type: ignore[no-any-return]

    @property
    def has_surrogates(self) -> bool:
        """Whether any test has one."""
        return bool(self.links["n_surrogates"][~self.is_leaf].any())

    @property
    def parents(self) -> Ints:
        """[node], read-only: -1 at the root."""
        return self._lineage[0]

    @property
    def depths(self) -> Ints:
        """[node], read-only: 0 at the root."""
        return self._lineage[1]

    @cached_property
    def _lineage(self) -> tuple[Ints, Ints]:
        size = len(self.links)
        parents, depths = np.empty(size, np.int64), np.empty(size, np.int64)
        if not size or not trace_lineage(self.links, parents, depths):
            raise DataError("The nodes are not a tree in breadth-first order.")
        return frozen(parents), frozen(depths)

    def subtree_sums(self, values: ArrayLike) -> NDArray[Any]:
        """For each node, the sum of values[leaf, ...] over the leaves beneath it. Integers stay integers."""
        given = np.asarray(values)
        if given.shape[:1] != (len(self.links),):
            raise DataError(f"Give a value for each of the {len(self.links)} nodes, not shape {given.shape}.")
        sums = given.astype(np.float64, order="C")
        add_to_parents(self.parents, sums.reshape(len(sums), -1))
        return sums if given.dtype.kind == "f" else sums.astype(np.int64)

    def thresholds_by_column(self, n_columns: int) -> list[Floats]:
        """[column]: the thresholds of its cuts and intervals, those of surrogates included."""
        packed = self.packed()
        tests = np.concatenate([packed.tests, packed.surrogates])
        cuts, intervals = tests[tests["kind"] == CUT], tests[tests["kind"] == INTERVALS]
        columns = np.append(cuts["column"], intervals["column"].repeat(intervals["n_values"]))
        ends = np.bincount(columns, minlength=n_columns).cumsum()
        return np.split(np.append(cuts["threshold"], packed.bounds)[columns.argsort()], ends[:-1])

    def compact(self, cut: Bools | None = None, root: int = 0) -> tuple["Structure", Ints]:
        """The nodes that the root reaches, in breadth-first order, and the index that each had here.

        Here siblings must be consecutive, but nodes may otherwise be in any order. Those marked in `cut`
        become leaves. Surrogates and lists that fall out of use stay, unread.
        """
        size = len(self.links)
        cut = np.zeros(size, np.bool_) if cut is None else cut
        if not 0 <= root < size == len(self.tests) == len(cut):
            raise DataError("A tree needs a root, and one test and one link for each node.")
        kept, tests, links = np.empty(size, np.int64), np.empty(size, TEST), np.empty(size, LINK)
        n_kept = copy_breadth_first(self.tests, self.links, root, cut, kept, tests, links)
        if n_kept < 0:
            raise DataError("The nodes are not a tree: a child does not exist, or is its own ancestor.")
        kept = kept[:n_kept]
        shares, per_node = self.shares.take(kept), (self.counts.take(kept, 0), self.moments.take(kept, 0))
        shares[0] = 1.0
        tests, links = tests[:n_kept], links[:n_kept]
        return Structure(
            tests, links, self.surrogates, self.groups, shares, *per_node, self.bounds, self.terms
        ), kept

    def packed(self) -> "Structure":
        """A copy without unused entries, whose lists follow the order of the nodes. Equal trees pack alike."""
        compact, _ = self.compact()
        tests, links = compact.tests.copy(), compact.links.copy()
        surrogates = self.surrogates.take(spans(links["first_surrogate"], links["n_surrogates"]))
        links["first_surrogate"] = offsets(links["n_surrogates"])
        lists: dict[str, Any] = {}
        for kind, name in LISTS.items():
            pieces: list[NDArray[Any]] = []
            for records in (tests, surrogates):
                sizes = records["n_values"] * (is_own := records["kind"] == kind)
                pieces.append(getattr(self, name).take(spans(records["first_value"], sizes), 0))
                records["first_value"][is_own] = offsets(sizes)[is_own] + sum(map(len, pieces[:-1]))
            lists[name] = np.concatenate(pieces, dtype=pieces[0].dtype)
        for records in (tests, surrogates):
            lists_none = np.isin(records["kind"], list(LISTS), invert=True)
            records["first_value"][lists_none] = records["n_values"][lists_none] = 0
            records["threshold"][records["below"] < 0] = np.nan
        return attrs.evolve(compact, tests=tests, links=links, surrogates=surrogates, **lists)

    def with_leaves(
        self, nodes: ArrayLike, codes: ArrayLike, counts: ArrayLike, shares: ArrayLike
    ) -> "Structure":
        """Add a leaf for each (node, category code), under tests that have one branch for each value.

        Branches stay in order of their codes. The new leaves get counts[leaf, class] and shares[leaf], and
        their parent's moments. No other node's counts or share change.
        """
        from dtcore.tree.grafting import add_leaves

        return add_leaves(self, nodes, codes, counts, shares)[0]

    def validate(self, columns: Sequence[Column]) -> None:
        """Raise a DataError, naming the fault, unless this is a well-formed tree over those columns."""
        from dtcore.tree.validation import check_structure

        check_structure(self, columns)
