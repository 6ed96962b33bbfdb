"""Plan the search of a batch whose index keeps no order for its columns, and fetches those that are tried."""

import functools

import numpy as np

from dtcore.arrays import Bools, Ints
from dtcore.index.keys import Keys
from dtcore.kernels.fetching import COPY_BITS, FEW_ENTRIES, Bins, fetch_keys, order_fetched
from dtcore.kernels.layouts import Fetched, Tally
from dtcore.rows.node_rows import NodeRows
from dtcore.rows.segments import Segments, Task, even_ranges, no_cells_yet


def fetch(rows: NodeRows, tried: Bools) -> Fetched:
    """The keys of the tried `[node, column]` that have any. The rows keep them, for when they are divided."""
    keys, n_columns = rows.index.keys, tried.shape[1]
    assert keys is not None
    pairs = (tried & keys.is_keyed).ravel().nonzero()[0]
    nodes, first = pairs // n_columns, np.zeros(len(pairs) + 1, np.int64)
    columns = pairs - nodes * n_columns
    rows.sizes.take(nodes).cumsum(out=first[1:])
    rows.fetched = Fetched(nodes, columns, first, np.empty(first[-1], np.uint16), keys.coarse_bits)
    order = columns.astype(np.min_scalar_type(n_columns)).argsort(kind="stable")
    fetch_keys(order, rows.entries, keys.keys, rows.fetched)
    return rows.fetched


def plan_fetched(
    rows: NodeRows, tally: Tally, fetched: Fetched, which: Bools, most_cells: int, is_lined_up: bool
) -> list[Task]:
    """Tasks that cover these of the fetched pairs, each with about `most_cells` cells or fewer.

    Categorical columns that are lined up are cut, and so share the ordered ones' tasks.
    """
    keys, tasks, n_labels = rows.index.keys, list[Task](), tally.totals.shape[1]
    assert keys is not None
    ordered, sizes = rows.index.ordered.take(fetched.columns), fetched.first[1:] - fetched.first[:-1]
    kinds = [(True, which & ordered), (False, which & ~ordered)]
    longest = max(keys.most_values * n_labels, FEW_ENTRIES)
    for is_ordered, own in [(False, which)] if is_lined_up else kinds:
        if not len(pairs := own.nonzero()[0]):
            continue
        n_cells = np.minimum(sizes.take(pairs), longest)
        for start, stop in even_ranges(n_cells, most_cells):
            room = int(np.add.reduce(n_cells[start:stop])) + 1
            find = functools.partial(_ordered, rows, tally, fetched, pairs[start:stop], keys, room, longest)
            tasks.append(Task(is_ordered, find))
    return tasks


def _ordered(
    rows: NodeRows,
    tally: Tally,
    fetched: Fetched,
    pairs: Ints,
    keys: Keys,
    room: int,
    longest: int,
    wanted: Bools,
) -> Segments:
    n_labels, (cells, fields) = tally.totals.shape[1], no_cells_yet(tally, room, len(pairs))
    n_slots, labels = (
        keys.most_values + 1 << (n_labels - 1).bit_length(),
        np.empty((2, n_labels + 1), np.uint16),
    )
    amounts = np.zeros(n_slots << COPY_BITS), np.zeros((len(tally.terms), keys.most_values + 1 << COPY_BITS))
    most = max(n_slots, FEW_ENTRIES, len(rows))
    bins = Bins(*amounts, labels[0], labels[1], np.empty(most, np.uint16), np.empty(most, np.uint32))
    size = order_fetched(pairs, fetched, keys.most_bins, rows.entries, tally, wanted, bins, cells, fields)
    return Segments(fields, size, cells, room, min(room, longest))
