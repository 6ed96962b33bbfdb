"""Checks on what hooks return, so that no kernel sees a wrong shape. Each raises ValueError with the reason."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Bools, Floats, Ints, frozen
from dtcore.data import Column, Dataset
from dtcore.hooks.candidates import CutChoice, Cuts, Values
from dtcore.hooks.growth import BestFirst, LinearLeaves
from dtcore.hooks.proposals import Proposals
from dtcore.hooks.splits import Rivals, Routing, Splits
from dtcore.kernels.choose import all_from, shares_add_up
from dtcore.kernels.records import CATEGORIES, CODE, CUT, KNOWN, TERM
from dtcore.targets import Target
from dtcore.tree import Tree
from dtcore.tree.slopes import Slopes
from dtcore.tree.validation import check_slopes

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


def _require_type(answer: Any, kind: type) -> None:
    if not isinstance(answer, kind):
        raise ValueError(f"a {kind.__name__} was expected, not {type(answer).__name__}")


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


def direction(answer: Any, n_nodes: int, n_statistics: int) -> Floats | None:
    if answer is None:
        return None
    if np.ndim(answer) != 2 or (width := np.shape(answer)[1]) > n_statistics:
        raise ValueError(f"the shape ({n_nodes}, {n_statistics}) was expected, not {np.shape(answer)}")
    factors = finite(answer, (n_nodes, width))
    return factors if width == n_statistics else np.pad(factors, ((0, 0), (0, n_statistics - width)))


def charges(answer: Any, shape: tuple[int, ...]) -> Floats:
    array = _array(answer, shape, np.float64, "fiub", "numbers", broadcast=True)
    if not array.min() > -np.inf:
        raise ValueError("it holds NaN or -inf")
    return array


def dataset(answer: Any, given: Dataset) -> Dataset:
    if answer is None or answer is given:
        return given
    _require_type(answer, Dataset)
    own = dict(zip(given.table.columns, map(id, given.table.cells), strict=True))
    kept = zip(answer.table.columns, answer.table.cells, strict=True)
    if (
        answer.target != given.target
        or answer.y.shape != given.y.shape
        or any(own.get(c) != id(cells) for c, cells in kept)
    ):
        raise ValueError("it may leave columns out and hold rows back, but the others must stay as they are")
    return answer  # type: ignore[no-any-return]


def target_maker(answer: Any) -> Any:
    if answer is not None and not callable(answer):
        raise ValueError("on a cluster, it must be a function that makes the target of any block of rows")
    return answer


def target(answer: Any, given: Dataset) -> Target | None:
    if answer is not None:
        answer = answer(given) if callable(answer) else answer
        _require_type(answer, Target)
        if answer.dataset is not given:
            raise ValueError("the target is for another data set")
        if not (len(answer.quantities) or given.target.categories):
            raise ValueError("a target that is not classes needs a quantity")
    return answer  # type: ignore[no-any-return]


def order(answer: Any) -> BestFirst | None:
    if answer is not None:
        _require_type(answer, BestFirst)
    return answer  # type: ignore[no-any-return]


def state(answer: Any, n_children: int) -> NDArray[Any] | None:
    if answer is not None and np.shape(answer)[:1] != (n_children,):
        raise ValueError(
            f"an entry for each of {n_children} children was expected, not the shape {np.shape(answer)}"
        )
    return None if answer is None else np.array(answer)


def proposals(results: list[Any], rivals: Rivals, columns: Sequence[Column]) -> list[Proposals]:
    """Each component gives some proposals, or a list of such."""
    found = [one for result in results for one in (result if isinstance(result, list | tuple) else [result])]
    for one in found:
        _require_type(one, Proposals)
        kind, column = one._records["kind"], one._records["column"]
        if not all_within(one._node, len(rivals.nodes)) or not all_within(column, len(columns)):
            raise ValueError("a test is for a node or a column that does not exist")
        if ((kind != KNOWN) & ((kind == CATEGORIES) == rivals.nodes._context.ordered[column])).any():
            raise ValueError("a test does not suit its column's kind")
        if len(one._groups):
            sizes = np.array([len(own.categories) for own in columns])[column].repeat(
                one._records["n_values"]
            )
            if (one._groups[:, CODE] >= sizes).any():
                raise ValueError("a test lists a category that does not exist")
        if any(
            at >= len(columns) or columns[at].kind != "numeric" for at in set(one._terms["column"].tolist())
        ):
            raise ValueError("a linear test has a term on a column that is not numeric")
    return found


def all_within(positions: Ints, size: int) -> bool:
    return bool(((positions >= 0) & (positions < size)).all())


def gap(answer: Any) -> float:
    if not 0 <= float(answer) < np.inf:
        raise ValueError("a gap must be finite and not negative")
    return float(answer)


def statistics(answer: Any, n_rows: int) -> Floats:
    """Turned to [statistic, row]."""
    array = np.empty((n_rows, 0)) if answer is None else np.asarray(answer)
    array = array[:, None] if array.ndim == 1 else array
    if array.ndim != 2 or len(array) != n_rows:
        raise ValueError(f"the shape ({n_rows}, statistics) was expected, not {array.shape}")
    return finite(array.T, array.shape[::-1])


def grouping(answer: Any, values: Values) -> Ints:
    if answer is values.one_each:
        return np.asarray(answer)
    shape = values.statistics.shape[:2]
    branch = _whole(np.broadcast_to(answer, shape) if np.shape(answer) == shape[1:] else answer, shape)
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
    _require_type(answer, Routing)
    shares = _array(answer.shares, splits.split.shape, np.float64, "fiub", "numbers")
    if not shares_add_up(shares, splits.first, SHARE_TOLERANCE):
        raise ValueError("a split's shares must not be negative, and must sum to 1 or to 0")
    own_branch = None if answer.own_branch is None else mask(answer.own_branch, splits.node.shape)
    surrogates, stands_for = answer.surrogates, None
    if surrogates is not None:
        n_branches = np.zeros(len(splits.nodes), np.int64)
        n_branches[splits.node] = splits.n_branches
        stands_for = _whole(answer.surrogate_branch, surrogates.split.shape)
        if surrogates.nodes._rows.entries.rows is not splits.nodes._rows.entries.rows:
            raise ValueError("the surrogates were found at other nodes")
        if (np.diff(surrogates.node) < 0).any() or (surrogates.node < 0).any():
            raise ValueError("surrogates must be ordered by node")
        is_cut = surrogates._tests.records["kind"] == CUT
        if not (is_cut | (surrogates._tests.records["kind"] == CATEGORIES)).all():
            raise ValueError("a surrogate must be a cut, or a test of categories")
        if (is_cut[surrogates.split] & (stands_for < 0)).any():
            raise ValueError("each side of a surrogate's cut must lead to a branch")
        if (np.maximum.reduceat(stands_for, surrogates.first[:-1]) < 0).any():
            raise ValueError("a surrogate leads to no branch")
        if ((stands_for < -1) | (stands_for >= n_branches[surrogates.node[surrogates.split]])).any():
            raise ValueError("a surrogate leads to a branch that its node lacks")
    otherwise = None if answer.otherwise is None else _whole(answer.otherwise, splits.node.shape)
    if otherwise is not None and ((otherwise < 0) | (otherwise >= splits.n_branches)).any():
        raise ValueError("`otherwise` names a branch that its split lacks")
    return Routing(shares, own_branch, surrogates, stands_for, otherwise)


def leaves(answer: Any, n_nodes: int, target: Target) -> tuple[Floats, Slopes | None]:
    n_classes, slopes = len(target.dataset.target.categories), None
    shape = n_nodes, n_classes or len(target.outputs) or 1
    if isinstance(answer, LinearLeaves):
        if shape[1] > 1 or n_classes:
            raise ValueError("linear leaves are for a target of one number")
        answer, slopes = answer.values, _slopes(answer, n_nodes, target.dataset.table.columns)
    values = finite(np.asarray(answer)[:, None] if np.ndim(answer) == 1 else answer, shape)
    if n_classes:
        first = frozen(np.arange(0, values.size + 1, n_classes))
        if not shares_add_up(values.ravel(), first, SHARE_TOLERANCE) or values.sum() < n_nodes - 0.5:
            raise ValueError("probabilities must not be negative, and must sum to 1")
    return values, slopes


def _slopes(answer: LinearLeaves, n_nodes: int, columns: Sequence[Column]) -> Slopes:
    shape = n_nodes, len(np.asarray(answer.columns))
    weights, centres = finite(answer.weights, shape), finite(np.broadcast_to(answer.centres, shape), shape)
    node, term = weights.nonzero()
    terms = np.empty(len(node), TERM)
    terms["weight"], terms["centre"] = weights[node, term], centres[node, term]
    terms["column"] = _whole(answer.columns, shape[1:])[term]
    terms["category"] = _whole(np.broadcast_to(answer.categories, shape[1:]), shape[1:])[term]
    ends = [np.broadcast_to(end, shape)[node, term] for end in (answer.lows, answer.highs)]
    first = np.append(0, np.bincount(node, minlength=n_nodes).cumsum())
    slopes = Slopes(first, terms, np.stack(ends, axis=1, dtype=np.float64))
    check_slopes(slopes, n_nodes, columns)
    return slopes


def pruned(answer: Any, tree: Tree) -> Tree:
    _require_type(answer, Tree)
    if (answer.columns, answer.target) != (tree.columns, tree.target):
        raise ValueError("the tree has other columns or another target")
    if not answer._sound:
        answer.validate()
    return answer  # type: ignore[no-any-return]
