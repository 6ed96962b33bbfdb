"""Turn columns of numbers into ranks and sorted lists, once for each table.

A sorted list holds items (see `packing`). Rows without a value come last, as if they had one value.
"""

import numpy as np

from dtcore.arrays import Floats, Ints
from dtcore.kernels.jit import kernel, signed, unsigned
from dtcore.kernels.packing import (
    FLAGS_PER_WORD,
    entry_of,
    flag_of,
    pack_item,
    pack_key,
    row_of,
    starts_value,
)

HASH_BITS = 12
HASH_SIZE = 1 << HASH_BITS


@kernel
def rank_few(values: Floats, codes: Ints, levels: Floats, slots: Ints, ranks: Ints) -> int:
    """Fill `codes` with ranks (-1 for NaN) and `levels` with the distinct values, unsorted. Returns their number.

    Gives up with -1 at more than `len(levels)`. `slots[HASH_SIZE]` and `ranks[len(levels) + 1]` are scratch.
    """
    for slot in range(len(slots)):
        slots[slot] = 0
    n_levels = 0
    for row in range(len(values)):
        value = values[row] + 0.0  # -0.0 becomes 0.0
        found = 0
        if value == value:
            bits = signed(np.float64(value).view(np.int64))
            folded = ((bits >> 32) ^ bits) & 0xFFFFFFFF
            slot = ((folded * 0x61C88647) >> (32 - HASH_BITS)) & (HASH_SIZE - 1)  # Fibonacci hashing
            found = signed(slots[slot])
            while found != 0 and levels[found - 1] != value:
                slot = (slot + 1) & (HASH_SIZE - 1)
                found = signed(slots[slot])
            if found == 0:
                if n_levels == len(levels):
                    return -1
                levels[n_levels] = value
                n_levels += 1
                slots[slot] = found = n_levels
        codes[row] = found
    ranks[0] = -1
    for level in range(n_levels):
        below = 0
        for other in range(n_levels):
            below += levels[other] < levels[level]
        ranks[level + 1] = below
    for row in range(len(codes)):
        codes[row] = ranks[unsigned(codes[row])]
    return n_levels


@kernel
def pack_keys(values: Floats, row_mask: int, keys: Ints) -> None:
    """The sort key of each value. NaN sorts last."""
    for row in range(len(values)):
        bits = np.float64(values[row] + 0.0).view(np.int64)
        key = bits ^ ((bits >> 63) & 0x7FFFFFFFFFFFFFFF) if values[row] == values[row] else 0x7FFFFFFFFFFFFFFF
        keys[row] = pack_key(signed(key), row, row_mask)


@kernel
def rank_sorted(values: Floats, keys: Ints, row_mask: int, codes: Ints, items: Ints, levels: Floats) -> int:
    """From sorted keys, fill `codes`, the sorted list `items` and the distinct `levels`. Returns their number.

    Values that differ only in the bits that the keys gave up are put right here. If many are, returns -1.
    """
    for at in range(len(keys)):
        levels[at] = values[row_of(keys[at], row_mask)] + 0.0
    patience = 4 * len(keys)
    for at in range(1, len(keys)):
        while at > 0 and levels[at] < levels[at - 1]:
            levels[at], levels[at - 1] = levels[at - 1], levels[at]
            keys[at], keys[at - 1] = keys[at - 1], keys[at]
            at -= 1
            patience -= 1
        if patience < 0:
            return -1
    n_levels, previous, in_missing = 0, np.nan, 0
    for at in range(len(keys)):
        row, value = row_of(keys[at], row_mask), levels[at]
        if value == value:
            differs = signed(value != previous)
            levels[n_levels] = previous = value
            n_levels += differs
            codes[row] = n_levels - 1
        else:
            differs, in_missing = 1 - in_missing, 1
            codes[row] = -1
        items[at] = pack_item(row, differs)
    return n_levels


@kernel
def pack_bytes(codes: Ints, columns: Ints, packed: Ints) -> None:
    """`packed[row, slot]` is the code in `columns[slot]` plus 1, so 0 is missing."""
    block = 512  # rows whose bytes stay in the fastest cache
    for start in range(0, len(packed), block):
        rows = packed[start : start + block]
        for slot in range(len(columns)):
            source = codes[columns[slot], start : start + block]
            for row in range(len(source)):
                rows[row, slot] = source[row] + 1


@kernel
def mark_absent(codes: Ints, columns: Ints, absent: Ints) -> None:
    """Set the absence flags `absent[word, row]` of the rows that lack `columns[slot]`."""
    for slot in range(len(columns)):
        source, words, bit = codes[columns[slot]], absent[slot // FLAGS_PER_WORD], unsigned(flag_of(slot))
        for row in range(len(source)):
            words[row] |= bit if source[row] < 0 else unsigned(0)


@kernel
def sort_codes(codes: Ints, places: Ints, items: Ints) -> None:
    """The sorted list of a column that has been ranked. `places[n_values + 1]` is scratch, and starts as 0."""
    for row in range(len(codes)):
        places[codes[row]] += 1  # -1, for missing, is the last place
    first = 0
    for code in range(len(places)):
        first, places[code] = first + places[code], pack_item(first, 1)
    for row in range(len(codes)):
        place = places[codes[row]]
        items[entry_of(place)] = pack_item(row, starts_value(place))
        places[codes[row]] = pack_item(entry_of(place) + 1, 0)


@kernel
def filter_lists(lists: Ints, entries: Ints, kept: Ints, start: int) -> None:
    """Copy each sorted list to `kept[list, start:]`, with `entries[row]` for each row, or without it if that is -1.

    Each list of `kept` needs one spare place at its end.
    """
    for which in range(len(lists)):
        items, own, at, is_new = lists[which], kept[which, start:], 0, 0
        for place in range(len(items)):
            entry = signed(entries[entry_of(items[place])])
            is_new |= signed(starts_value(items[place]))
            own[unsigned(at)] = pack_item(max(entry, 0), is_new)
            at += entry >= 0
            is_new &= entry < 0
