"""Checks on what hooks return, so that no kernel sees a wrong shape. Each raises ValueError with the reason."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Bools, Floats, Ints, frozen
from dtcore.hooks.candidates import CutChoice, Cuts, Values
from dtcore.hooks.splits import Rivals, Routing, Splits
from dtcore.hooks.traits import Trait
from dtcore.kernels.choose import all_from, shares_add_up
from dtcore.tree import Tree

SHARE_TOLERANCE = 1e-9
"""Shares and probabilities sum to 1 within rounding."""


def _array(
    answer: Any, shape: tuple[int, ...], dtype: Any, kinds: str, what: str, broadcast: bool = False
) -> NDArray[Any]:
    """With `broadcast`, one answer may stand for all, and an axis of length 1 for its whole length."""
    array = np.asarray(answer)
    if array.dtype.type is dtype and array.shape == shape and array.flags.carray:
        return array
    if array.dtype.kind not in kinds:
        raise ValueError(f"{what} were expected, not {type(answer).__name__} of {array.dtype}")
    if broadcast and array.ndim in (0, len(shape)):
        array = np.broadcast_to(array, shape)
    if array.shape != shape:
        raise ValueError(f"the shape {shape} was expected, not {array.shape}")
    return np.array(array, dtype, order="C")


def _whole(answer: Any, shape: tuple[int, ...]) -> Ints:
    return _array(answer, shape, np.int64, "iub", "whole numbers")


def mask(answer: Any, shape: tuple[int, ...]) -> Bools:
    return _array(answer, shape, np.bool_, "b", "booleans", broadcast=True)


def scores(answer: Any, shape: tuple[int, ...]) -> Floats:
    """Numbers without NaN, in which either infinity becomes -inf."""
    array = _array(answer, shape, np.float64, "fiub", "numbers")
    if all_from(array.ravel(), -np.inf):
        return array
    if np.isnan(array).any():
        raise ValueError("it holds NaN; mind empty branches and absent classes")
    return np.where(array == np.inf, -np.inf, array)


def finite(answer: Any, shape: tuple[int, ...]) -> Floats:
    array = _array(answer, shape, np.float64, "fiub", "numbers", broadcast=True)
    if not all_from(array.ravel(), -sys.float_info.max):
        raise ValueError("it holds NaN or an infinity")
    return array


def gap(answer: Any) -> float:
    if not 0 <= float(answer) < np.inf:
        raise ValueError("a gap must be finite and not negative")
    return float(answer)


def statistics(answer: Any, n_rows: int) -> Floats:
    """Turned to [statistic, row]."""
    array = np.asarray(answer)
    array = array[:, None] if array.ndim == 1 else array
    if array.ndim != 2 or len(array) != n_rows:
        raise ValueError(f"the shape ({n_rows}, statistics) was expected, not {array.shape}")
    return finite(array.T, array.shape[::-1])


def grouping(answer: Any, values: Values) -> Ints:
    if answer is values.one_each:
        return np.asarray(answer)
    branch = _whole(answer, values.statistics.shape[:2])
    present = values.one_each < values.n_values[:, None]
    if (present & ((branch < 0) | (branch >= values.n_values[:, None]))).any():
        raise ValueError("a branch must be at least 0 and below the number of values")
    return branch


def cut_choice(answer: Any, cuts: Cuts) -> CutChoice:
    """The kernel that records the choice checks that each cut is its group's own."""
    cut, score, margin = answer
    shape = (len(cuts),)
    return CutChoice(_whole(cut, shape), scores(score, shape), finite(margin, shape))


def winners(answer: Any, rivals: Rivals) -> Splits | None:
    shape = rivals.score.shape[:1]
    column, score = answer
    column, score = _whole(column, shape), scores(score, shape)
    node = (column >= 0).nonzero()[0]
    return rivals.take(node, column[node], score[node]) if len(node) else None


def thresholds(answer: Any, low: Floats, high: Floats) -> Floats:
    threshold = _array(answer, low.shape, np.float64, "fiu", "numbers")
    if np.count_nonzero((low <= threshold) & (threshold < high)) < len(low):
        raise ValueError("a threshold must be at least low and below high")
    return threshold


def routing(answer: Any, splits: Splits) -> Routing:
    if not isinstance(answer, Routing):
        raise ValueError(f"a Routing was expected, not {type(answer).__name__}")
    shares = _array(answer.shares, splits.split.shape, np.float64, "fiub", "numbers")
    if not shares_add_up(shares, splits.first, SHARE_TOLERANCE):
        raise ValueError("a split's shares must not be negative, and must sum to 1 or to 0")
    own_branch = None if answer.own_branch is None else mask(answer.own_branch, splits.node.shape)
    if splits.nodes._batch.context.recipe.has(Trait.MISSING_BRANCH):
        alone = splits.n_branches < 2
        if (alone if own_branch is None else alone & ~own_branch).any():
            raise ValueError("a test of a single category needs a branch for the missing rows")
    surrogates, stands_for = answer.surrogates, None
    if surrogates is not None:
        n_branches = np.zeros(len(splits.nodes), np.int64)
        n_branches[splits.node] = splits.n_branches
        stands_for = _whole(answer.surrogate_branch, surrogates.split.shape)
        if surrogates.nodes._batch.rows is not splits.nodes._batch.rows:
            raise ValueError("the surrogates were found at other nodes")
        if (np.diff(surrogates.node) < 0).any() or (surrogates.node < 0).any():
            raise ValueError("surrogates must be ordered by node")
        is_cut = surrogates._tests["below"] >= 0
        if (is_cut[surrogates.split] & (stands_for < 0)).any():
            raise ValueError("each side of a surrogate's cut must lead to a branch")
        if (np.maximum.reduceat(stands_for, surrogates.first[:-1]) < 0).any():
            raise ValueError("a surrogate leads to no branch")
        if ((stands_for < -1) | (stands_for >= n_branches[surrogates.node[surrogates.split]])).any():
            raise ValueError("a surrogate leads to a branch that its node lacks")
    return Routing(shares, own_branch, surrogates, stands_for)


def predictions(answer: Any, shape: tuple[int, ...], is_regression: bool) -> Floats:
    values = finite(np.asarray(answer)[:, None] if np.ndim(answer) == 1 else answer, shape)
    if not is_regression:
        first = frozen(np.arange(0, values.size + 1, shape[1]))
        if not shares_add_up(values.ravel(), first, SHARE_TOLERANCE) or values.sum() < shape[0] - 0.5:
            raise ValueError("probabilities must not be negative, and must sum to 1")
    return values


def pruned(answer: Any, tree: Tree) -> Tree:
    if not isinstance(answer, Tree):
        raise ValueError(f"a Tree was expected, not {type(answer).__name__}")
    if (answer.columns, answer.target) != (tree.columns, tree.target):
        raise ValueError("the tree has other columns or another target")
    if not answer._sound:
        answer.validate()
    return answer
