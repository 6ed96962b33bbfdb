"""From the sums at each leaf to its line of the report."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Floats, Ints
from dtcore.data import label_array
from dtcore.judging.intervals import effective_size, mean_interval, rate_interval, ratio
from dtcore.judging.scores import ClassScores, NumberScores
from dtcore.judging.sums import LeafSums, Sums
from dtcore.tree import Tree

Columns = dict[str, NDArray[Any]]

_ROUNDING = 1e-9
"""A training mean within this part of itself from an interval is inside it."""


class Stability(NamedTuple):
    """How far the leaves' shares of the rows have moved since training."""

    index: float  # type: ignore[assignment]
    """The population stability index: the sum of (share - training share) * log(share / training share)."""
    by_chance: float
    """About what it would be if nothing had moved."""


class _Rates(NamedTuple):
    """For each line: a class's rate, or a target's mean."""

    of: NDArray[Any]
    """The class, or the target's name."""
    predicted: Floats
    rate: Floats
    low: Floats
    high: Floats
    overall: Floats
    trained: Floats


def leaf_lines(tree: Tree, sums: Sums, positive: int | None) -> Columns:
    """A line for each leaf and target, from the highest prediction down. NaN stands for no value.

    `positive` is the position of the class whose rate is wanted. Without it, each leaf has its own label's.
    """
    leaves = sums.leaves
    assert leaves is not None
    nodes, trained = _ends(tree, leaves)
    share, trained_share = leaves.weight[nodes] / leaves.weight.sum(), trained / trained.sum()
    rows = leaves.rows[nodes]
    columns: Columns = {
        "node": nodes,
        "rows": rows if (rows % 1).any() else rows.astype(np.int64),
        "weight": leaves.weight[nodes],
        "share": share,
    }
    drift = {"training_share": trained_share, "share_drift": share - trained_share}
    if sums.scores is None:
        return _taken(columns | drift, np.argsort(-tree.values[nodes, 0], kind="stable"))

    if isinstance(sums.scores, ClassScores):
        which = tree.labels[nodes] if positive is None else np.full(len(nodes), positive)
        rates = _class_rates(tree, leaves, sums.scores, nodes, which)
        order = np.lexsort((-rates.predicted, which))
    else:
        each = [_means(tree, leaves, sums.scores, nodes, at) for at in range(len(leaves.moments))]
        rates = _Rates._make(map(np.concatenate, zip(*each, strict=True)))
        order = np.lexsort((-rates.predicted, np.arange(len(each)).repeat(len(nodes))))
    of, word = ("class", "rate") if tree.classes else ("target", "mean")
    of_leaf = np.arange(len(order)) % len(nodes)
    before = np.where(trained[of_leaf] > 0, rates.trained, np.nan)
    slack = _ROUNDING * np.abs(before)
    columns = {
        **_taken(columns, of_leaf),
        of: rates.of,
        "predicted": rates.predicted,
        word: rates.rate,
        "low": rates.low,
        "high": rates.high,
        "lift": ratio(rates.rate, rates.overall),
        **_taken(drift, of_leaf),
        f"training_{word}": before,
        f"{word}_drift": rates.rate - before,
        "drifted": (before + slack < rates.low) | (before - slack > rates.high),
    }
    return _taken(columns, order)


def stability(tree: Tree, leaves: LeafSums) -> Stability:
    """A leaf that one side left empty counts as half a row there, or its logarithm would be infinite."""
    nodes, trained = _ends(tree, leaves)
    n_now, n_before = float(effective_size(leaves.weight.sum(), leaves.squares.sum())), float(trained.sum())
    now, before = leaves.weight[nodes] / leaves.weight.sum(), trained / n_before
    is_used = (now > 0) | (before > 0)
    now, before = (
        np.where(now > 0, now, 0.5 / n_now)[is_used],
        np.where(before > 0, before, 0.5 / n_before)[is_used],
    )
    return Stability(
        float((now - before) @ np.log(now / before)), (len(now) - 1) * (1 / n_now + 1 / n_before)
    )


def _ends(tree: Tree, leaves: LeafSums) -> tuple[Ints, Floats]:
    """The leaves and any inner nodes where rows ended, with the training weight that ended at each."""
    structure = tree.structure
    nodes = np.flatnonzero(structure.is_leaf | (leaves.weight > 0))
    return nodes, structure.counts[nodes].sum(axis=1) * structure.is_leaf[nodes]


def _taken(columns: Columns, lines: Ints) -> Columns:
    return {name: values[lines] for name, values in columns.items()}


def _class_rates(tree: Tree, leaves: LeafSums, scores: ClassScores, nodes: Ints, which: Ints) -> _Rates:
    rate, counts = ratio(leaves.counts[nodes, which], leaves.weight[nodes]), tree.structure.counts
    overall = leaves.counts.sum(axis=0)[which] / scores.weight
    trained = ratio(counts[nodes, which], counts[nodes].sum(axis=1))
    size = effective_size(leaves.weight, leaves.squares)[nodes]
    labels = label_array(tree.classes)[which]
    return _Rates(labels, tree.values[nodes, which], rate, *rate_interval(rate, size), overall, trained)


def _means(tree: Tree, leaves: LeafSums, scores: NumberScores, nodes: Ints, at: int) -> _Rates:
    moments = leaves.moments[at]
    mean = np.where(moments.weight[nodes] > 0, moments.mean[nodes], np.nan)
    overall = np.full(len(nodes), scores.truth[at].mean.item() if scores.least[at] >= 0 else np.nan)
    names = np.full(len(nodes), list(scores.rankings)[at])
    interval = mean_interval(
        mean, moments.variance[nodes], effective_size(moments.weight, moments.squares)[nodes]
    )
    return _Rates(
        names, tree.values[nodes, at], mean, *interval, overall, tree.structure.moments[nodes, 2 * at]
    )
