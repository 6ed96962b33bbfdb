"""The kernels that write a packed format give what its example says, and what plain NumPy works out."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtcore.index.keys import make_keys
from dtcore.index.packed import packed_rows
from dtcore.kernels.cuts import PADDING, RunScratch, find_runs
from dtcore.kernels.layouts import UNIT_WEIGHTS, ChildSizes, Division, Entries, Runs, SortedLists, Tally
from dtcore.kernels.moving import Moves, move_entries
from dtcore.kernels.order import mark_absent, pack_keys, rank_sorted, sort_codes
from dtcore.kernels.packing import NO_KEY
from dtcore.kernels.records import LINK, MISSING


def codes_of(*columns):
    codes = np.array(columns, np.int32)
    codes.flags.writeable = False
    return codes


def sorted_list(values):
    """The codes, the items and the distinct values of a column of up to 32 rows."""
    values, size = np.array(values, float), len(values)
    keys, codes, items, levels = (np.empty(size, kind) for kind in (np.int64, np.int32, np.uint32, float))
    pack_keys(values, 31, keys)
    n_levels = rank_sorted(values, np.sort(keys), 31, codes, items, levels)
    return codes, items, levels[:n_levels]


def test_a_sorted_list_of_three_values():
    codes, items, levels = sorted_list([5, 7, 5])
    assert (codes.tolist(), items.tolist(), levels.tolist()) == ([0, 1, 0], [1, 4, 3], [5, 7])


@given(st.lists(st.floats() | st.sampled_from([0.0, -0.0, 1.0, 1 + 2**-52]), min_size=1, max_size=8))
def test_a_sorted_list_holds_its_column(values):
    codes, items, levels = sorted_list(values)
    np.testing.assert_array_equal(levels, np.unique([value for value in values if value == value]))
    np.testing.assert_array_equal(np.append(levels, np.nan)[codes], values)
    by_counting = np.empty_like(items)
    sort_codes(codes, np.zeros(len(levels) + 1, np.int64), by_counting)
    for own in (items, by_counting):
        assert sorted(own >> 1) == list(range(len(values)))
        np.testing.assert_array_equal((own & 1).cumsum() - 1, codes[own >> 1] % (len(levels) + 1))


def test_the_run_ends_of_the_example():
    items, labels = np.array([[1, 2, 5, 6, 8]], np.uint32), np.array([0, 0, 1, 1, 0], np.uint16)
    no_terms, segments = np.empty((0, 0)), np.array([[0], [0], [0], [0], [5], [1]])
    lists = SortedLists(items, labels, UNIT_WEIGHTS, no_terms, np.arange(5, dtype=np.uint32), False)
    tally = Tally(
        no_terms, np.array([[3.0, 2]]), np.zeros((1, 2, 1)), np.zeros((1, 1)), np.zeros(1, np.int64)
    )
    scratch = RunScratch(np.empty(3 * PADDING, np.uint32), np.empty(3 * PADDING, np.uint8), np.empty(0))
    for may_skip in (False, True):
        ends, run_labels = np.zeros(6, np.uint32), np.zeros(6, np.uint16)
        runs = Runs(np.empty((3, 2), np.int64), ends, run_labels, np.empty((1, 6)), np.empty((1, 2)))
        find_runs(segments, lists, tally, np.zeros((1, 1)), np.full((1, 1), may_skip), runs, scratch)
        assert runs.extents[:2, 1].tolist() == [3, 1]
        assert (ends[:3].tolist(), run_labels[:3].tolist()) == ([5, 8, 10], [0, 1, 0])


def test_the_moves_of_the_example():
    """Each child gets its own entries, and then the three that are shared out."""
    branches = np.array([0, MISSING, 0, MISSING, 1, 1, MISSING], np.int32)
    division = Division(np.array([0]), np.array([(0, 2, 0, 0)], LINK), np.array([0.5, 0.5]), branches)
    weight = np.array([3.5, 3.5])
    sizes = ChildSizes(np.array([0, 0]), np.array([5, 5]), np.array([2, 2]), weight[:, None], weight, weight)
    old = Entries(np.array([0, 7]), np.arange(7, dtype=np.uint32), np.zeros(7, np.uint16), UNIT_WEIGHTS)
    plan = Moves(np.array([0, 1]), np.empty(7, np.uint32), np.empty(3, np.int64))
    new = Entries(plan.new_starts, np.empty(11, np.uint32), np.empty(11, np.uint16), np.empty(11))
    move_entries(division, sizes, old, plan, new, np.empty((3, 2), np.int64))
    assert plan.moves.tolist() == [1, 7, 9, 15, 42, 50, 23]
    assert new.rows[:10].tolist() == [0, 2, 1, 3, 6, 4, 5, 1, 3, 6]
    assert new.weights[:10].tolist() == [1, 1, 0.5, 0.5, 0.5] * 2


def test_the_keys_of_the_example():
    keys = make_keys(codes_of([6, 7, -1]), [100_000], [0], [], 64)
    assert (keys.keys.tolist(), keys.coarse_bits.tolist()) == ([[3, 3, NO_KEY]], [1])


@pytest.mark.parametrize("n_values", [2, NO_KEY, NO_KEY + 1, 2 * NO_KEY, 2 * NO_KEY + 1, 2**27])
def test_no_value_has_the_key_of_a_missing_one(n_values):
    keys = make_keys(codes_of([n_values - 1, -1]), [n_values], [0], [], 64)
    [[highest, missing]], [coarse_bits] = keys.keys.tolist(), keys.coarse_bits.tolist()
    assert highest == (n_values - 1) >> coarse_bits < missing == NO_KEY
    assert not coarse_bits or (n_values - 1) >> (coarse_bits - 1) >= NO_KEY, "no bit is dropped without need"


def test_the_packed_row_of_the_example():
    packed = packed_rows(codes_of([2, -1], [0, 3]), [3, 4], np.zeros(2, np.int64), gaps_differ=False)
    assert (packed.tops.tolist(), packed.fields.tolist()) == ([0b100_10], [0b000_11, 0b111_00])
    assert (packed.lows.tolist(), packed.highs.tolist()) == (
        [[0b001_11], [0b100_00]],
        [[0b001_11], [0b100_11]],
    )


@given(st.lists(st.integers(1, 2**20), min_size=1, max_size=12))
def test_packed_rows_hold_their_codes(n_values):
    codes = codes_of(*([size - 1, size // 2, 0, -1] for size in n_values))
    packed = packed_rows(codes, n_values, np.zeros(len(codes), np.int64), gaps_differ=True)
    words = packed.lows.T.repeat(np.diff(packed.first_column), axis=0)
    fields = packed.fields[:, None]
    np.testing.assert_array_equal((words & fields) // (fields & -fields) - 1, codes)


def test_the_absence_flags_of_the_example_and_a_second_word():
    codes = codes_of(
        *([-1 if column in (0, 2) else 0, -1 if column in (31, 33) else 0] for column in range(34))
    )
    absent = np.zeros((2, 2), np.uint32)
    mark_absent(codes, np.arange(34), absent)
    assert absent.tolist() == [[0b101, 2**31], [0, 0b10]]
