"""Every format that packs several facts into one integer, each with a worked example.

The kernels pack because they are bound by memory: an item of 32 bits moves twice as fast as a pair. Nothing
outside this file shifts them.
"""

import numpy as np

from dtcore.kernels.jit import signed, step, unsigned
from dtcore.kernels.records import MISSING

# An ITEM is one place in a sorted list: an entry, and whether its value differs from the one before.
# The values 5, 5, 7 at the entries 2, 0, 1 are the items 5, 0, 3.


@step
def pack_item(entry: int, is_new: int) -> int:
    return (entry << 1) | is_new


@step
def entry_of(item: int) -> int:
    return item >> 1


@step
def starts_value(item: int) -> int:
    return item & 1


# A RUN END says how many of a segment's items lie up to the end of a run, and whether a cut follows it.
# The classes a, a | b, b, a, with one cut at the bar, are three runs with the ends 5, 8, 10.


@step
def pack_end(n_items: int, is_cut: int) -> int:
    return (n_items << 1) | is_cut


@step
def items_upto(end: int) -> int:
    return end >> 1


@step
def ends_in_cut(end: int) -> int:
    """1 if a cut follows the run, else 0."""
    return signed(end) & 1


# A MOVE says where an entry goes when its node is split: its new place, and then three flags. A shared entry
# has a copy in several children, so in place of its new place it holds its number among the shared entries.
# An entry that becomes entry 6, in the second child, is 6 * 8 + TO_SECOND = 50. The third shared entry, if both
# children take it, is 2 * 8 + SHARED + TO_SECOND + TO_FIRST = 23.
# Where more than two children are gathered, TO_FIRST only says that some child takes the entry.
TO_FIRST, TO_SECOND, SHARED = 1, 2, 4


@step
def pack_move(place: int, flags: int) -> int:
    return (place << 3) | flags


@step
def place_of(move: int) -> int:
    """Of a move, or of a numbered one."""
    return (move & 0xFFFFFFFF) >> 3


# A NUMBERED MOVE also holds, above 32 bits, how many distinct values its sorted list has passed. Two
# neighbours in a child have the same value if those numbers are equal.
# The move 50, at the third distinct value, is 3 * 2**32 + 50.
NEXT_VALUE = 1 << 32


@step
def values_differ(numbered: int, other: int) -> bool:
    return ((numbered ^ other) >> 32) != 0


# A SURROGATE'S BRANCH is stored below MISSING (-2), because its row is not among the test's known rows.
# The branches 0 and 1 are -3 and -4.


@step
def pack_surrogate_branch(branch: int) -> int:
    return MISSING - 1 - branch


@step
def plain_branch(outcome: int) -> int:
    """The branch, whether the test or a surrogate gave it. MISSING and NONE both become -1."""
    return max(outcome, MISSING - 1 - outcome)


# A PENDING number stands where a result is expected, and says where to go on from: the node at which a row
# must be shared out, or the entry whose rank has not been fetched. A result is never negative.
# Node 0 is pending as -1, and node 5 as -6. In NumPy, `~` packs and unpacks it.


@step
def pending(number: int) -> int:
    """Packs a number, and unpacks a packed one."""
    return ~signed(number)


# A SORT KEY is a value's bits, turned so that they sort as the value does, with its row in the lowest bits.
# With a mask of 3, a value whose bits end in ...1101, in row 2, has a key that ends in ...1110.


@step
def pack_key(bits: int, row: int, row_mask: int) -> int:
    return (bits & ~row_mask) | row


@step
def row_of(key: int, row_mask: int) -> int:
    return key & row_mask


# A KEY is a code in 16 bits. In a column with more values than that, it lacks the code's lowest bits.
# With 100,000 values, the codes 6 and 7 both have the key 3. A missing value's key is the highest.
NO_KEY = 0xFFFF


@step
def code_of(key: int, coarse_bits: int) -> int:
    """The first code that has this key, or -1."""
    return -1 if key == NO_KEY else key << coarse_bits


# A RANK KEY is a key with, in 8 lower bits, a position among a few entries, so that no two are equal.
# The key 5 at position 2 is 5 * 256 + 2.


@step
def pack_rank_key(key: int, position: int) -> int:
    return (key << 8) | position


# A BIN SLOT is where an entry is counted: its bin, its label's position among the node's labels, and one of a few
# copies. With 1 bit for positions and 2 for copies, bin 5, position 1 and copy 2 are the slot 0b101_1_10.
# Once the copies have been added up, it is 0b101_1.


@step
def pack_bin_slot(which: int, position: int, copy: int, label_bits: int, copy_bits: int) -> int:
    """Shifts are held below 32, so that many slots are worked out at once."""
    return which << (unsigned(label_bits + copy_bits) & 31) | position << (copy_bits & 31) | copy


@step
def bin_of(slot: int, lower_bits: int) -> int:
    return slot >> lower_bits


@step
def position_of(folded_slot: int, label_bits: int) -> int:
    return folded_slot & (1 << label_bits) - 1


# A PACKED ROW has a field for each column, just wide enough for its codes plus 1. The codes 2 and 0, in fields of
# 2 and 3 bits, are the word 0b001_11. The highest bits of those fields, their tops, are 0b100_10.


@step
def has_bit_in_each_field(word: int, tops: int) -> bool:
    """Adding ones to the rest of a field carries into its top unless that rest is 0."""
    rest = ~tops & 0x3FFFFFFFFFFFFFFF
    return ((word & rest) + rest | word) & tops == tops


# ABSENCE FLAGS say which columns a row lacks, with a bit for each column that lacks any value.
# A row that lacks the first and the third such column has the word 0b101.
FLAGS_PER_WORD = 32


@step
def flag_of(slot: int) -> int:
    """The bit of a slot, in the word `slot // FLAGS_PER_WORD`."""
    return 1 << (slot % FLAGS_PER_WORD)


@step
def lowest_flag(flags: int) -> tuple[int, int]:
    """The position of the lowest bit that is set, which is its exponent as a float, and the other bits."""
    lowest = flags & -flags
    return signed(np.float64(lowest).view(np.int64) >> 52) - 1023, flags ^ lowest
