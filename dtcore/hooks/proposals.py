"""Whole tests that a component puts forward, beside those that the builder's search finds."""

from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from dtcore.arrays import Bools, Floats, Ints, Records
from dtcore.index.ranked import NO_GROUPS
from dtcore.kernels.records import (
    CATEGORIES,
    CUT,
    INTERVALS,
    KNOWN,
    LINEAR,
    NO_BOUNDS,
    NO_TERMS,
    NO_TEST,
    NONE,
    TERM,
)
from dtcore.tree.structure import offsets


@attrs.frozen(eq=False)
class Proposals:
    """Tests of one kind, each for a node and a column. Make them with one of the methods below.

    The criterion scores each, and the rules may refuse it. One with an empty branch is dropped. One that scores
    at least as well as its column's best test, after `penalty` is taken off, replaces that test.
    """

    _node: Ints
    _records: Records
    _n_branches: Ints
    _penalty: Floats
    _groups: Ints = NO_GROUPS
    _bounds: Floats = NO_BOUNDS
    _terms: Records = NO_TERMS
    _n_values: Ints | None = None
    _discount: Floats | None = None

    @classmethod
    def cuts(cls, node: ArrayLike, column: ArrayLike, threshold: ArrayLike, penalty: ArrayLike = 0.0) -> Self:
        """`value <= threshold`, and the rest. On an ordinal column, a threshold is a level's position."""
        return cls._of(CUT, node, column, 2, penalty, threshold=_numbers(threshold), below=0, otherwise=1)

    @classmethod
    def intervals(
        cls, node: ArrayLike, column: ArrayLike, bounds: ArrayLike, penalty: ArrayLike = 0.0
    ) -> Self:
        """A branch up to each of the rising `bounds[test, bound]`, and one for the rest. NaN pads a short list."""
        bounds = _matrix(bounds, np.float64)
        is_used = ~np.isnan(bounds)
        if (is_used[:, 1:] & ~(bounds[:, 1:] > bounds[:, :-1])).any():
            raise ValueError("the bounds of a test must rise, with any NaN at the end")
        sizes = is_used.sum(axis=1)
        made = cls._of(INTERVALS, node, column, sizes + 1, penalty, otherwise=sizes, **_listing(sizes))
        return attrs.evolve(made, bounds=bounds[is_used])

    @classmethod
    def categories(
        cls, node: ArrayLike, column: ArrayLike, branches: ArrayLike, penalty: ArrayLike = 0.0
    ) -> Self:
        """`branches[test, category]` numbers each category's branch from 0, or is -1 if the node lacks it."""
        branches = _matrix(branches, np.int32)
        test, code = (branches >= 0).nonzero()
        sizes = np.bincount(test, minlength=len(branches))
        made = cls._of(
            CATEGORIES, node, column, branches.max(axis=1, initial=NONE) + 1, penalty, **_listing(sizes)
        )
        return attrs.evolve(made, groups=np.stack([code, branches[test, code]], axis=1).astype(np.int32))

    @classmethod
    def known(cls, node: ArrayLike, column: ArrayLike, penalty: ArrayLike = 0.0) -> Self:
        """The rows with a value, and those without."""
        return cls._of(KNOWN, node, column, 2, penalty, otherwise=0)

    @classmethod
    def linear(
        cls,
        node: ArrayLike,
        column: ArrayLike,
        weights: ArrayLike,
        threshold: ArrayLike,
        penalty: ArrayLike = 0.0,
    ) -> Self:
        """`weights[test, column] @ row <= threshold`, and the rest, over numeric columns. Weights of 0 are no terms.

        It competes in the place of `column`, which must have a term, and is written first.
        """
        weights, column = _numbers(_matrix(weights, np.float64)), np.asarray(column, np.int64)
        if not (np.isfinite(weights).all() and weights[np.arange(len(weights)), column].all()):
            raise ValueError("weights must be finite, and that of a test's own column must not be 0")
        test, position = weights.nonzero()
        order = np.lexsort((position != column[test], test))
        terms = np.zeros(len(test), TERM)
        terms["weight"], terms["column"], terms["category"] = (
            weights[test, position][order],
            position[order],
            NONE,
        )
        fields = _listing(np.bincount(test, minlength=len(weights))) | {"threshold": _numbers(threshold)}
        return attrs.evolve(
            cls._of(LINEAR, node, column, 2, penalty, below=0, otherwise=1, **fields), terms=terms
        )

    def without_terms_on(self, columns: Bools) -> Self:
        """The same proposals, less the linear tests that have a term on a column in the mask `columns[column]`."""
        if not len(self._terms):
            return self
        is_barred = np.logical_or.reduceat(columns[self._terms["column"]], self._records["first_value"])
        return attrs.evolve(self, n_branches=self._n_branches * ~is_barred)

    def discounted(self, share: ArrayLike) -> Self:
        """The same tests, each of which loses this share of its score. Unlike `penalty`, it suits any criterion."""
        return attrs.evolve(self, discount=np.broadcast_to(_numbers(share), self._node.shape))

    def merged_from(self, n_values: ArrayLike) -> Self:
        """The same tests, whose branches were merged from this many values each. Criteria see it as `n_values`."""
        return attrs.evolve(self, n_values=np.broadcast_to(n_values, self._node.shape).astype(np.int64))

    @classmethod
    def _of(cls, kind: int, node: Any, column: Any, n_branches: Any, penalty: Any, **fields: Any) -> Self:
        node = np.array(node, np.int64).reshape(-1)
        records, sizes, penalties = (
            np.empty(len(node), NO_TEST.dtype),
            np.empty_like(node),
            np.empty(len(node)),
        )
        records[:], sizes[:], penalties[:] = NO_TEST, n_branches, _numbers(penalty)
        for name, values in {"kind": kind, "column": column, **fields}.items():
            records[name] = values
        return cls(node, records, sizes, penalties)


def _listing(sizes: Ints) -> dict[str, Any]:
    return {"first_value": offsets(sizes), "n_values": sizes}


def _numbers(given: ArrayLike) -> Floats:
    if np.isnan(numbers := np.asarray(given, np.float64)).any():
        raise ValueError("a threshold, weight or penalty is NaN")
    return numbers


def _matrix(given: ArrayLike, dtype: type) -> NDArray[Any]:
    matrix: NDArray[Any] = np.array(given, dtype)
    if matrix.ndim != 2:
        raise ValueError(f"a row for each test was expected, not the shape {matrix.shape}")
    return matrix
