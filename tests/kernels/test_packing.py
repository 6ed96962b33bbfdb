"""The worked examples of `kernels.packing`, and round trips at the limits of each format."""

import types

import numba
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from dtcore.kernels import packing
from dtcore.kernels.packing import NEXT_VALUE, NO_KEY, SHARED, TO_FIRST, TO_SECOND
from dtcore.kernels.records import MISSING, NONE
from dtcore.limits import MAX_ROWS

# Only compiled code can call a step, so these are the steps as Python.
plain = types.SimpleNamespace(**{name: getattr(own, "py_func", own) for name, own in vars(packing).items()})


def test_items():
    items = [plain.pack_item(entry, is_new) for entry, is_new in [(2, 1), (0, 0), (1, 1)]]
    assert items == [5, 0, 3]
    assert [plain.entry_of(item) for item in items] == [2, 0, 1]
    assert [plain.starts_value(item) for item in items] == [1, 0, 1]


def test_run_ends():
    ends = [plain.pack_end(n_items, is_cut) for n_items, is_cut in [(2, 1), (4, 0), (5, 0)]]
    assert ends == [5, 8, 10]
    assert [plain.items_upto(end) for end in ends] == [2, 4, 5]
    assert [plain.ends_in_cut(end) for end in ends] == [1, 0, 0]


def test_moves():
    assert plain.pack_move(6, TO_SECOND) == 50
    assert plain.pack_move(2, SHARED + TO_SECOND + TO_FIRST) == 23
    numbered = 3 * NEXT_VALUE + 50
    assert (numbered, plain.place_of(numbered), plain.place_of(23)) == (3 * 2**32 + 50, 6, 2)
    assert not plain.values_differ(numbered, 3 * NEXT_VALUE + 23)
    assert plain.values_differ(numbered, 4 * NEXT_VALUE + 50)


def test_a_surrogate_s_branch():
    assert [plain.pack_surrogate_branch(branch) for branch in (0, 1)] == [-3, -4]
    outcomes = [-3, -4, 0, 1, MISSING, NONE]
    assert [plain.plain_branch(outcome) for outcome in outcomes] == [0, 1, 0, 1, -1, -1]


def test_pending_numbers():
    assert [plain.pending(number) for number in (0, 5, -1, -6)] == [-1, -6, 0, 5]


def test_sort_keys():
    key = plain.pack_key(0b1101, 2, 3)
    assert (key, plain.row_of(key, 3)) == (0b1110, 2)


def test_keys_and_rank_keys():
    assert [plain.code_of(3, 1), plain.code_of(3, 0), plain.code_of(NO_KEY, 1)] == [6, 3, -1]
    assert plain.pack_rank_key(5, 2) == 5 * 256 + 2
    assert plain.pack_rank_key(5, 255) < plain.pack_rank_key(6, 0) < plain.pack_rank_key(NO_KEY, 255) < 2**32


def test_bin_slots():
    assert plain.pack_bin_slot(5, 1, 2, 1, 2) == 0b101_1_10
    assert plain.pack_bin_slot(5, 1, 0, 1, 0) == 0b101_1
    assert (plain.bin_of(0b101_1_10, 3), plain.bin_of(0b101_1, 1), plain.position_of(0b101_1, 1)) == (5, 5, 1)


def test_absence_flags():
    assert plain.flag_of(0) | plain.flag_of(2) == 0b101
    assert [plain.lowest_flag(0b101), plain.lowest_flag(0b100)] == [(0, 0b100), (2, 0)]


@given(st.sets(st.integers(0, packing.FLAGS_PER_WORD - 1)), st.integers(0, 3))
def test_every_flag_is_found_in_order(slots, word):
    flags, found = sum(plain.flag_of(word * packing.FLAGS_PER_WORD + slot) for slot in slots), []
    while flags:
        slot, flags = plain.lowest_flag(flags)
        found.append(slot)
    assert found == sorted(slots)


@given(
    st.lists(st.integers(1, 9).flatmap(lambda n: st.tuples(st.just(n), st.integers(0, 2**n - 1))), max_size=7)
)
@example([(2, 0b11), (3, 0b001)])
@example([(2, 0b11), (3, 0)])
@example([(9, 1)] * 7)
@example([(9, 511)] * 6 + [(9, 0)])
def test_a_bit_in_each_field_of_a_packed_row(fields):
    word = tops = used = 0
    for width, value in fields:
        word, used = word | value << used, used + width
        tops |= 1 << used - 1
    assert plain.has_bit_in_each_field(word, tops) == all(value for _, value in fields)


@numba.njit
def through_32_bits(number, flag, stored):
    """Kernels keep these formats in unsigned words of 32 bits, but work on them in signed ones of 64."""
    stored[0], stored[1] = packing.pack_item(number, flag), packing.pack_end(number, flag)
    stored[2] = packing.pack_move(number, flag * (SHARED + TO_SECOND + TO_FIRST))
    numbered = number * NEXT_VALUE + packing.signed(stored[2])
    numbers = packing.entry_of(stored[0]), packing.items_upto(stored[1]), packing.place_of(numbered)
    return numbers, (packing.starts_value(stored[0]), packing.ends_in_cut(stored[1]), stored[2] & TO_FIRST)


@pytest.mark.parametrize("flag", [0, 1])
@pytest.mark.parametrize("number", [0, 1, MAX_ROWS, 2**29 - 1])
def test_the_largest_table_fits_each_format(number, flag):
    assert through_32_bits(number, flag, np.empty(3, np.uint32)) == ((number,) * 3, (flag,) * 3)
