"""Stratified folds and hold-outs that depend on a seed and on the rows' contents, not their positions.

A row with a count is dealt exactly as its copies would be. What is dealt is a *unit*: a group, a row with its few
copies, or some of the copies of a common row.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Floats, Ints, Seeds, sum_by
from dtcore.data.dataset import Dataset
from dtcore.data.hashing import hash_rows
from dtcore.data.libraries import read_values
from dtcore.data.sample import Sample
from dtcore.data.values import code_type
from dtcore.errors import DataError
from dtcore.seeds import mixed

FEW_COPIES = 5
"""Up to this many equal rows are taken for one row that was copied, and stay in one fold.

Apart, each would be tested on a tree that has seen it. More are taken for a common kind of row, and are spread.
"""

FEW_KINDS = 20
"""In a table with fewer distinct rows, any copies may well be chance, so all are spread."""

MANY_KINDS = 50
"""If this many distinct rows of a class all come in multiples of one number, the class was copied that often."""

MOST_UNITS = 2_000_000
"""Common rows are dealt in larger units once they would make about this many."""

LOT_ROWS = 2**21
"""A larger table is dealt in lots of about this many rows, so that no machine of a cluster needs them all."""
MOST_LOTS = 2**10

SEVERAL = -1

Pattern = Callable[[int], tuple[Ints, int]]
"""From a number of units, the fold of each place in their line, and the length after which that repeats."""


@attrs.frozen(eq=False)
class Folds:
    """A division of a data set's rows."""

    n_folds: int
    of_row: Ints
    """[row]: the fold that holds it out, or SEVERAL if its count is divided among several."""
    weights: Floats | None
    """[row]"""
    divided: Floats
    """[row that is divided, fold]: the weight that each fold holds out."""

    def __len__(self) -> int:
        return self.n_folds

    def split(self, fold: int) -> tuple[Sample, Sample]:
        """The rows to learn from, and the rows that this fold holds out."""
        whole = np.ones(len(self.of_row)) if self.weights is None else self.weights
        held = whole * (self.of_row == fold)
        if len(self.divided):
            held[self.of_row == SEVERAL] = self.divided[:, fold]
        return Sample.weighted(whole - held), Sample.weighted(held)


def deal_folds(dataset: Dataset, n_folds: int, seed: int) -> Folds:
    """Folds that differ by at most one unit in size, and in each class. With too few units, there are fewer."""
    return deal(dataset, seed, in_turn(n_folds))


def hold_out(dataset: Dataset, share: float, seed: int) -> tuple[Sample, Sample]:
    """The rows to learn from, and about this share held out. Given two units, each side gets at least one."""
    return deal(dataset, seed, every_so_often(share)).split(1)


def in_turn(n_folds: int) -> Pattern:
    if not isinstance(n_folds, int | np.integer) or n_folds < 2:
        raise DataError(f"The number of folds must be a whole number of at least 2, not {n_folds!r}.")
    return lambda n_units: (np.arange(n_units) % n_folds, int(n_folds))


def every_so_often(share: float) -> Pattern:
    if not 0 < share < 1:
        raise DataError(f"The share of rows to hold out must be between 0 and 1, not {share!r}.")

    def pattern(n_units: int) -> tuple[Ints, int]:
        count = min(max(round(n_units * share), 1), n_units - 1)
        is_held = np.zeros(n_units, np.intp)
        is_held[(2 * np.arange(count) + 1) * n_units // (2 * count or 1)] = 1
        return is_held, math.ceil(n_units / (min(count, n_units - count) or 1))

    return pattern


def count_lots(n_copies: float) -> int:
    return min(math.ceil(n_copies / LOT_ROWS), MOST_LOTS)


def lots_of(dataset: Dataset, seed: int, n_lots: int) -> Ints:
    """[row]: its lot. Equal rows have the same."""
    return (dataset.row_keys(seed, by_rank=False) % np.uint64(n_lots)).astype(np.int16)


def deal(dataset: Dataset, seed: int, pattern: Pattern) -> Folds:
    n_lots = count_lots(len(dataset) if dataset.weights is None else dataset.copies.sum())
    if n_lots == 1 or dataset.groups is not None:
        return deal_lot(dataset, seed, pattern)
    lots = lots_of(dataset, seed, n_lots)
    members = np.split(lots.argsort(kind="stable"), np.bincount(lots).cumsum()[:-1])
    dealt = [(rows, deal_lot(dataset.take(rows), seed, pattern, n_lots)) for rows in members if len(rows)]
    return joined(dealt, dataset.weights)


def joined(dealt: Sequence[tuple[Ints, Folds]], weights: Floats | None) -> Folds:
    """From each lot's rows and their folds."""
    n_folds = max(folds.n_folds for _, folds in dealt)
    of_row = np.empty(sum(len(rows) for rows, _ in dealt), code_type(n_folds + 1))
    for rows, folds in dealt:
        of_row[rows] = folds.of_row
    divided = np.vstack([np.pad(folds.divided, [(0, 0), (0, n_folds - len(folds))]) for _, folds in dealt])
    order = np.concatenate([rows[folds.of_row == SEVERAL] for rows, folds in dealt]).argsort()
    return Folds(n_folds, of_row, weights, divided[order])


class _Kinds(NamedTuple):
    """Rows that belong together: equal rows, or a group's."""

    of_row: Ints
    keys: Seeds
    """[kind]"""
    strata: NDArray[Any]
    """[kind]: a class, or a number by which kinds are sorted."""
    copies: Floats
    """[kind]"""
    n_units: Ints
    """[kind]: into how many units it is cut."""


def kinds_of_rows(dataset: Dataset, keys: Seeds, most_units: int = MOST_UNITS) -> _Kinds:
    """The groups if there are any, and otherwise the sets of rows whose `keys[row]` are equal."""
    return (
        _equal_rows(dataset, keys, most_units)
        if dataset.groups is None
        else _groups(dataset, dataset.groups, keys)
    )


def deal_lot(dataset: Dataset, seed: int, pattern: Pattern, n_lots: int = 1) -> Folds:
    kinds = kinds_of_rows(dataset, dataset.row_keys(seed), MOST_UNITS // n_lots)
    kind = np.arange(len(kinds.keys)).repeat(kinds.n_units)
    number = np.arange(len(kind)) - (kinds.n_units.cumsum() - kinds.n_units)[kind]
    is_cut = kinds.n_units[kind] > 1
    unit_keys = np.where(is_cut, mixed(kinds.keys[kind] + number.astype(np.uint64)), kinds.keys[kind])
    in_line, round_size = pattern(len(kind))
    folds, n_folds = np.empty(len(kind), np.intp), int(in_line.max()) + 1
    folds[_line_up(unit_keys, kinds.strata[kind], round_size)] = in_line
    of_kind = np.full(len(kinds.keys), SEVERAL, code_type(n_folds + 1))
    of_kind[kind[~is_cut]] = folds[~is_cut]

    # A kind's copies are cut into units as evenly as whole numbers allow.
    kind, number, folds = kind[is_cut], number[is_cut], folds[is_cut]
    least, n_larger = np.divmod(kinds.copies[kind], kinds.n_units[kind])
    places = ((kinds.n_units > 1).cumsum() - 1)[kind] * n_folds + folds
    held = sum_by(places, least + (number < n_larger), np.count_nonzero(kinds.n_units > 1) * n_folds)
    return share_among_rows(dataset, kinds.of_row, of_kind[kinds.of_row], held.reshape(-1, n_folds), seed)


def _equal_rows(dataset: Dataset, row_keys: Seeds, most_units: int) -> _Kinds:
    keys, of_row = np.unique(row_keys, return_inverse=True)
    copies, strata = sum_by(of_row, dataset.copies), np.empty(len(keys), dataset.y.dtype)
    strata[of_row] = dataset.y.reshape(len(dataset), -1)[:, 0]
    n_units = copies.astype(np.int64)
    if len(keys) >= FEW_KINDS:
        if n_units.max() > FEW_COPIES:
            classes = strata if dataset.target.categories else np.zeros(len(keys), np.intp)
            factors = np.zeros(classes.max() + 1, np.int64)
            np.gcd.at(factors, classes, n_units)
            n_units //= np.where(np.bincount(classes) >= MANY_KINDS, factors, 1)[classes]
        n_units[n_units <= FEW_COPIES] = 1
    most = min(max(most_units // (np.count_nonzero(n_units > 1) or 1), 10), 1000)
    return _Kinds(of_row, keys, strata, copies, np.minimum(n_units, most))


def _groups(dataset: Dataset, groups: Ints, row_keys: Seeds) -> _Kinds:
    """A row without a group is in one with its copies."""
    alone = groups.max() + 1 + np.unique(row_keys, return_inverse=True)[1]
    of_row = np.unique(np.where(groups < 0, alone, groups), return_inverse=True)[1]
    copies, y = dataset.copies, dataset.y.reshape(len(dataset), -1)[:, 0]
    sizes, keys = sum_by(of_row, copies), np.zeros(of_row.max() + 1, np.uint64)
    np.add.at(keys, of_row, row_keys * copies.astype(np.uint64))
    if (
        dataset.target.categories
    ):  # a group counts as its rarest class, which is the one that folds could lack
        rarity = np.bincount(y, copies).argsort(kind="stable").argsort()
        strata = np.full(len(keys), len(rarity))
        np.minimum.at(strata, of_row, rarity[y])
        strata = strata * 64 + np.frexp(sizes)[1]  # groups of like size are dealt in turn
    else:
        strata = np.bincount(of_row, copies * np.unique(y, return_inverse=True)[1]) / sizes
    return _Kinds(of_row, mixed(keys), strata, sizes, np.ones(len(keys), np.int64))


def _line_up(keys: Seeds, strata: NDArray[Any], round_size: int) -> Ints:
    """The units by class or by number, shuffled within each class or each round of the deal."""
    order = keys.argsort(kind="stable")
    if strata.dtype.kind != "f":
        return order[strata[order].astype(code_type(int(strata.max()) + 1)).argsort(kind="stable")]
    order = order[strata[order].argsort(kind="stable")]
    # Without this, distinct numbers would be dealt alike under every seed.
    whole = len(order) - len(order) % round_size
    for rounds in (order[:whole].reshape(-1, round_size), order[whole:].reshape(1, -1)):
        rounds[:] = np.take_along_axis(rounds, np.argsort(mixed(keys[rounds]), axis=1), axis=1)
    return order


def share_among_rows(dataset: Dataset, kinds: Ints, of_row: Ints, held: Floats, seed: int) -> Folds:
    """Give the rows of each kind that was cut its `held[kind, fold]` copies, in turn."""
    rows, n_folds = np.flatnonzero(of_row == SEVERAL), held.shape[1]
    weights = np.ones(len(rows)) if dataset.weights is None else dataset.weights[rows]
    extras = [read_values(dataset.extra[name][rows], name).coded().codes for name in sorted(dataset.extra)]
    ranks = np.unique(weights, return_inverse=True)[1]  # so that the rounding of their scale changes nothing
    order = np.lexsort((hash_rows([ranks, *extras], len(rows), seed), kinds[rows]))
    rows, weights, copies = rows[order], weights[order], dataset.copies[rows[order]]
    edges, stop = np.append(0, held.cumsum()), copies.cumsum()
    first, last = edges.searchsorted(stop - copies, "right") - 1, edges.searchsorted(stop) - 1
    of_row[rows] = np.where(first == last, first % n_folds, SEVERAL)

    own = np.flatnonzero(first != last)
    own = own[rows[own].argsort()]
    places = (first[own] // n_folds * n_folds)[:, None] + np.arange(n_folds + 1)
    reached = edges[places].clip((stop - copies)[own, None], stop[own, None])
    return Folds(n_folds, of_row, dataset.weights, np.diff(reached) * (weights / copies)[own, None])
