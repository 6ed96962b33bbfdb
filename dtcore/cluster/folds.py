"""Deal spread rows into the folds that they would have in memory.

Each block bundles its equal rows, and sends each bundle's key to the lot that it belongs to. A lot is dealt by
the ordinary code, and the blocks are told the outcome.
"""

import functools
from typing import Any, NamedTuple

import attrs
import numpy as np

from dtcore.arrays import Floats, Ints, Seeds, sum_by
from dtcore.cluster.apart import Apart
from dtcore.cluster.blocks import Blocks, Selection, Spine
from dtcore.cluster.brief import Setting
from dtcore.cluster.workers import Held
from dtcore.data import Dataset, Folds, Table, folds
from dtcore.data.hashing import add_columns, first_keys, hash_rows
from dtcore.data.libraries import read_values


@attrs.frozen(eq=False)
class _Bundles(Dataset):
    """Rows of which only a key is left of the cells. Each stands for some equal ones."""

    keys: Seeds = attrs.field(kw_only=True)
    sizes: Floats | None = attrs.field(default=None, kw_only=True)
    """[row]: the copies of all that it stands for, or None if that is one row."""

    @property
    def copies(self) -> Floats:
        return Dataset.copies.fget(self) if self.sizes is None else self.sizes  # type: ignore[attr-defined]

    def _cell_keys(self, seed: int) -> Seeds:
        return self.keys.copy()

    def __sizeof__(self) -> int:
        return len(self) * (32 + 8 * len(self.extra))


def _as_bundles(setting: Setting, spine: Spine, keys: Seeds, sizes: Floats | None = None) -> _Bundles:
    table, whole = Table((), (), len(keys)), setting.dataset
    return _Bundles(
        table, whole.target, spine.y, spine.given, spine.extra, whole.weights_are, keys=keys, sizes=sizes
    )


class _Bundled(NamedTuple):
    of_row: Ints
    """[row]: its bundle. They are numbered in the order of their lots."""
    first: Ints
    """[lot + 1]: its first bundle."""
    spine: Spine
    """[bundle]"""
    keys: Seeds
    sizes: Floats


def deal(blocks: Blocks, setting: Held, seed: int, pattern: folds.Pattern) -> list[tuple["Fold", "Fold"]]:
    """For each fold, the rows to learn from and those held out."""
    workers, n_blocks = blocks.workers, len(blocks.sizes)
    n_lots = folds.count_lots(sum(workers.gather(blocks.map_spines(_count_copies, setting))))
    keys = workers.map(functools.partial(first_keys, seed=seed), blocks.sizes)
    for column in blocks.cells:
        keys = workers.map(_stirred, keys, column)
    settings = [setting] * n_blocks
    bundled = workers.map(functools.partial(_bundle, seed, n_lots), settings, blocks.spines, keys)
    dealing, outcomes = functools.partial(_deal_lot, seed, pattern, n_lots), []
    for lot in range(n_lots):
        dealt = workers.submit(dealing, setting, workers.map(functools.partial(_in_lot, lot), bundled))
        outcomes.append(workers.map(_item, [dealt] * n_blocks, range(n_blocks)))
    by_block = [list(own) for own in zip(*outcomes, strict=True)]
    held = workers.map(functools.partial(_unbundle, seed), settings, blocks.spines, bundled, by_block)
    sizes = np.array(workers.gather(workers.map(_count_sides, held)))
    return [
        (Fold(blocks, held, fold, 0, own[0].tolist()), Fold(blocks, held, fold, 1, own[1].tolist()))
        for fold, own in enumerate(sizes.transpose(1, 2, 0))
    ]


class Fold(Apart):
    """One side of a fold. It stands for a `Sample`, and its rows are copied only while they are needed."""

    def __init__(self, source: Blocks, dealt: list[Held], fold: int, side: int, sizes: list[int]) -> None:
        self._source, self._dealt, self._sizes = source, dealt, sizes
        self._selecting = functools.partial(_select, fold, side)

    def __len__(self) -> int:
        return sum(self._sizes)

    def copied(self) -> Blocks:
        return self._source.select(self._source.workers.map(self._selecting, self._dealt), self._sizes)


def _count_copies(setting: Setting, spine: Spine) -> float:
    return float(setting.dataset.of_block(spine, {}).copies.sum())


def _stirred(keys: Seeds, cells: Any) -> Seeds:
    return add_columns(keys.copy(), [cells])


def _bundle(seed: int, n_lots: int, setting: Setting, spine: Spine, keys: Seeds) -> _Bundled:
    rows = _as_bundles(setting, spine, keys)
    others: list[Any] = [read_values(own, name).coded().codes for name, own in spine.extra.items()]
    others += [] if spine.given is None else [spine.given]
    marks = rows.row_keys(seed, by_rank=False) + hash_rows(others, len(rows), seed)
    _, firsts, of_row = np.unique(marks, return_index=True, return_inverse=True)
    lots = folds.lots_of(rows, seed, n_lots)[firsts]
    order, places = lots.argsort(kind="stable"), np.empty_like(firsts)
    places[order] = np.arange(len(order))
    firsts, of_row, first = firsts[order], places[of_row], np.bincount(lots, minlength=n_lots).cumsum()
    bundles = Spine(spine.y, spine.extra, spine.given).take(firsts)
    return _Bundled(of_row, np.append(0, first), bundles, keys[firsts], sum_by(of_row, rows.copies))


def _in_lot(lot: int, bundled: _Bundled) -> tuple[Spine, Seeds, Floats]:
    own = np.arange(bundled.first[lot], bundled.first[lot + 1])
    return bundled.spine.take(own), bundled.keys[own], bundled.sizes[own]


def _deal_lot(
    seed: int, pattern: folds.Pattern, n_lots: int, setting: Setting, pieces: list[Any]
) -> list[Folds]:
    """[block]: the folds of its bundles. They divide copies, and not weights."""
    spines, keys, sizes = zip(*pieces, strict=True)
    bundles = _as_bundles(setting, Spine.joined(spines), np.concatenate(keys), np.concatenate(sizes))
    if not len(bundles):
        return [Folds(1, np.empty(0, np.int8), None, np.empty((0, 1)))] * len(pieces)
    dealt = folds.deal_lot(bundles, seed, pattern, n_lots)
    rows = np.flatnonzero(dealt.of_row == folds.SEVERAL)
    weights = 1.0 if bundles.weights is None else bundles.weights[rows]
    copies, edges = (
        np.rint(dealt.divided * (bundles.copies[rows] / weights)[:, None]),
        np.cumsum([*map(len, keys)]),
    )
    parts = np.split(dealt.of_row, edges[:-1]), np.split(copies, rows.searchsorted(edges[:-1]))
    return [Folds(len(dealt), of_row.copy(), None, own.copy()) for of_row, own in zip(*parts, strict=True)]


def _item(items: list[Any], at: int) -> Any:
    return items[at]


def _unbundle(seed: int, setting: Setting, spine: Spine, bundled: _Bundled, lots: list[Folds]) -> Folds:
    bundles = map(np.arange, bundled.first[:-1], bundled.first[1:])
    dealt, rows = folds.joined(list(zip(bundles, lots, strict=True)), None), bundled.of_row
    return folds.share_among_rows(
        setting.dataset.of_block(spine, {}), rows, dealt.of_row[rows], dealt.divided, seed
    )


def _count_sides(dealt: Folds) -> list[list[int]]:
    """[fold, side]"""
    return [list(map(len, dealt.split(fold))) for fold in range(len(dealt))]


def _select(fold: int, side: int, dealt: Folds) -> Selection:
    sample = dealt.split(fold)[side]
    return Selection(sample.rows, {"given": sample.weights})
