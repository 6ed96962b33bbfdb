"""From partitions to blocks of encoded rows."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from dtcore.builder.fit import UNSETTLED_WEIGHTS
from dtcore.cluster.apart import ApartArray
from dtcore.cluster.blocks import Blocks, Spine, block_rows, join, slices_of
from dtcore.cluster.dataset import SpreadColumn, SpreadDataset
from dtcore.cluster.partitions import Partition, Profile, Reading, profile, read_partition
from dtcore.cluster.reconciling import common_columns, common_targets, new_codes
from dtcore.cluster.workers import Held, Workers
from dtcore.data import Column, Table, encode_target
from dtcore.data.dataset import Task
from dtcore.data.preparing import as_target
from dtcore.data.targets import check_class_tables
from dtcore.data.values import code_type
from dtcore.data.weights import WeightTotals, kind_of
from dtcore.errors import DataError


class Loaded(NamedTuple):
    dataset: SpreadDataset
    n_missing: dict[str, int]
    """By column."""
    notes: tuple[str, ...]
    """The guesses that a file reader made."""

    @property
    def task(self) -> Task:
        return "classification" if self.dataset.target.categories else "regression"


class _Encoding(NamedTuple):
    columns: tuple[Column, ...]
    target: Column
    mean_weight: float | None
    """What the weights are divided by. None if they are then all 1."""


def load(workers: Workers, frames: Sequence[Any], names: Sequence[str], reading: Reading) -> Loaded:
    partitions = workers.read(functools.partial(read_partition, reading), names, frames)
    found = workers.gather(workers.map(functools.partial(profile, reading.task), names, partitions))
    partitions = [one for one, own in zip(partitions, found, strict=True) if own is not None]
    if not (profiles := [own for own in found if own is not None]):
        raise DataError("No row has a target and a weight above zero, so nothing is left to learn from.")

    columns, layout, given = common_columns(profiles), profiles[0].layout, common_targets(profiles)
    target, y, target_names = as_target(given, reading.task, layout, None)
    if layout.source.notations and given[0].position is not None:
        target = attrs.evolve(target, notation=layout.source.notations[given[0].position])
    check_class_tables(Table(columns, (), 0), len(target.categories))
    weights_are, mean_weight = _settle_weights(profiles, reading.weights_are)
    encoding = workers.share(_Encoding(columns, target, mean_weight))
    blocks = _in_blocks(workers, partitions, [own.n_rows for own in profiles], encoding, len(columns))

    n_rows: Any = len(blocks)
    cells: Any = tuple(SpreadColumn(n_rows, held) for held in blocks.cells)
    apart: Any = ApartArray(n_rows, *y.shape[1:])
    dataset = SpreadDataset(
        Table(columns, cells, n_rows),
        target,
        apart,
        None if mean_weight is None else apart,
        dict.fromkeys(workers.gather([workers.submit(_extra_names, blocks.spines[0])])[0], apart),
        weights_are,
        target_names=target_names,
        named=layout.named,
        spines=Blocks(workers, blocks.sizes, blocks.spines, []),
    )
    n_missing = dict.fromkeys(dataset.table.names, 0)
    for own in profiles:
        for column, count in zip(own.columns, own.n_missing, strict=True):
            n_missing[column.name] += count
    return Loaded(dataset, n_missing, tuple(dict.fromkeys(note for own in profiles for note in own.notes)))


def _extra_names(spine: Spine) -> list[str]:
    return list(spine.extra)


def _settle_weights(profiles: list[Profile], declared: Any) -> tuple[Any, float | None]:
    if profiles[0].weights is None:
        return kind_of(None, declared), None
    totals = WeightTotals(*np.sum([own.weights for own in profiles], axis=0))  # type: ignore[arg-type]
    if (kind := kind_of(totals, declared)) is None:
        raise DataError(UNSETTLED_WEIGHTS)
    ranges = np.array([own.weight_range for own in profiles])
    mean = totals.total / totals.n_rows if kind == "relative" else 1.0
    are_all_one = ranges.min() == ranges.max() and (kind == "relative" or ranges.min() == 1)
    return kind, None if are_all_one else mean


def _in_blocks(
    workers: Workers, partitions: list[Held], sizes: list[int], encoding: Held, width: int
) -> Blocks:
    """Cut large partitions, and join small ones."""
    most, blocks = block_rows(workers), Blocks(workers, [], [], [[] for _ in range(width)])
    waiting: list[list[Held]] = []

    def close_block() -> None:
        spines, *cells = map(list, zip(*waiting, strict=True))
        blocks.spines.append(workers.submit(Spine.joined, spines))
        for own, held in zip(blocks.cells, workers.map(join, cells), strict=True):
            own.append(held)
        waiting.clear()

    for partition, size in zip(partitions, sizes, strict=True):
        for rows in slices_of(size, most):
            if waiting and blocks.sizes[-1] + rows.stop - rows.start > most:
                close_block()
            if not waiting:
                blocks.sizes.append(0)
            blocks.sizes[-1] += rows.stop - rows.start
            pieces = [None, *range(width)]
            same = [[one] * len(pieces) for one in (encoding, partition)]
            waiting.append(workers.map(functools.partial(_encode, rows), *same, pieces))
    close_block()
    return blocks


def _encode(rows: slice, encoding: _Encoding, partition: Partition, position: int | None) -> Any:
    """One column of some rows or, without a position, their spine."""
    if position is not None:
        return _cells(encoding.columns[position], partition.table, rows)
    answers = [encode_target(one.values.take(rows), encoding.target) for one in partition.targets]
    weights, mean = partition.weights, encoding.mean_weight
    return Spine(
        answers[0].copy() if len(answers) == 1 else np.array(answers).T,
        {name: values[rows].copy() for name, values in partition.extra.items()},
        None if weights is None or mean is None else weights[rows] / mean,
    )


def _cells(column: Column, table: Table, rows: slice) -> NDArray[Any]:
    position = table.names.index(column.name)
    own, cells = table.columns[position], table.cells[position][rows]
    if column.kind == "numeric":
        return cells.copy() if own.kind == "numeric" else np.full(len(cells), np.nan)
    codes = np.full(len(cells), -1) if own.kind == "numeric" else cells
    return new_codes(own.categories, column.categories).astype(code_type(len(column.categories)))[codes]  # type: ignore[no-any-return]
