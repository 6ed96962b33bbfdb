"""The rows on which rules are found and weighed, laid out so that few words of bits need any work."""

from typing import Any, NamedTuple

import numpy as np

from dtcore.arrays import Floats, Ints, sum_by
from dtcore.data import Dataset
from dtcore.kernels.jit import kernel
from dtcore.models.rules.bits import WORD, Bits, count_bits, lowest_bit
from dtcore.tree import Tree

MAX_SEARCH_ROWS, MAX_SEARCH_CELLS = 2**18, 2**26
"""Rules are chosen on a sample of a table with more rows, or with more rows times columns or classes."""


class Training(NamedTuple):
    cells: Floats
    """[row, column]"""
    y: Ints
    weights: Floats
    """[row], before class weights and costs. It is 0 in a class that those leave out."""
    n_classes: int


def training_rows(tree: Tree, dataset: Dataset, factors: Floats, seed: int) -> Training:
    """In the order of their leaves, so that a rule mostly fires on all of a word's rows or on none."""
    y, n_classes = dataset.y.astype(np.int64), len(dataset.target.categories)
    weights = _as_evidence(dataset) * (factors > 0)[y]
    most = max(min(MAX_SEARCH_ROWS, MAX_SEARCH_CELLS // max(n_classes, len(dataset.table.columns))), 1)
    rows: Any = slice(None)
    if len(y) > most:
        rows, weights = _sample(y, weights, dataset.row_keys(seed), most)
    cells = dataset.cells(rows)
    order = np.argsort(_depth_first_ranks(tree)[tree._predictor.ends(cells, 1)], kind="stable")
    return Training(cells.T.take(order, axis=1).T, y[rows][order], weights[order], n_classes)


def _as_evidence(dataset: Dataset) -> Floats:
    """[row]: its weight. Relative ones sum to Kish's effective size, or a heavy row could pay for a rule of its own."""
    if dataset.weights is None:
        return np.ones(len(dataset))
    weights = np.array(dataset.weights)
    return weights if dataset.weights_are == "counts" else weights * (weights.sum() / (weights @ weights))


def _sample(y: Ints, weights: Floats, keys: Any, size: int) -> tuple[Ints, Floats]:
    """About `size` rows and their weights. Each class keeps its share of the weight, and a rare one all its rows."""
    order, sizes = np.lexsort((weights, keys, y)), np.bincount(y)
    spare = size // (8 * np.count_nonzero(sizes)) + 1
    wanted = np.minimum(sizes, np.maximum(sizes * size // len(y), spare))
    starts = sizes.cumsum() - sizes
    picks = [
        start + np.arange(n) * whole // (n or 1)
        for start, whole, n in zip(starts, sizes, wanted, strict=True)
    ]
    rows = order[np.concatenate(picks)]
    totals, drawn = np.bincount(y, weights), np.bincount(y[rows], weights[rows])
    scales = totals / np.where(drawn > 0, drawn, 1) * len(rows) / len(y)
    return rows, weights[rows] * scales[y[rows]]


def _depth_first_ranks(tree: Tree) -> Ints:
    """[node], in a type so narrow that NumPy sorts it by radix."""
    sizes = tree.structure.subtree_sums(np.ones(tree.n_nodes)).astype(np.int64).tolist()
    ranks, free = [0], [1]
    for parent, size in zip(tree.structure.parents[1:].tolist(), sizes[1:], strict=True):
        ranks.append(free[parent])
        free.append(free[parent] + 1)
        free[parent] += size
    return np.array(ranks, np.min_scalar_type(tree.n_nodes))


def merge_alike(rows: Training, bits: Bits) -> Training | None:
    """One row for all that have the same class and pass the same clauses. None unless that halves them."""
    keys = np.random.default_rng(0).integers(0, 2**62 // (len(bits) + 1), len(bits) + rows.n_classes)
    hashes = np.zeros(bits.shape[1] * WORD, np.int64)
    _add_keys(bits, keys, hashes)
    hashes = hashes[: len(rows.y)] + keys[len(bits) + rows.y]
    if np.count_nonzero(np.diff(np.sort(hashes))) >= len(hashes) // 2:
        return None
    _, firsts, groups = np.unique(hashes, return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    kept = firsts[order]
    return Training(
        rows.cells[kept], rows.y[kept], sum_by(groups, rows.weights, len(kept))[order], rows.n_classes
    )


@kernel
def _add_keys(bits: Bits, keys: Ints, hashes: Ints) -> None:
    """Add to hashes[row] the key of each clause that it passes."""
    for word in range(bits.shape[1]):
        own, shared = hashes[word * WORD : (word + 1) * WORD], 0
        for clause in range(len(bits)):
            left, key = bits[clause, word], keys[clause]
            if count_bits(left) > WORD // 2:
                left, key, shared = ~left, -key, shared + key
            while left:
                own[lowest_bit(left)] += key
                left &= left - np.uint64(1)
        for at in range(WORD):
            own[at] += shared
