"""Sets of rows as bits, and the kernels that find the rows which pass clauses.

Row r is bit r % 64 of word r // 64. The bits after the last row are 0.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Floats, Ints, Records
from dtcore.kernels.jit import kernel, signed, step
from dtcore.kernels.records import CATEGORIES, CUT, LINEAR, LINK, NO_BOUNDS, NONE, TERM, TEST, Routes
from dtcore.kernels.route import branch_of_value, value_of
from dtcore.models.rules.rule import Clause

Bits = NDArray[np.uint64]

WORD = 64
ALL = np.uint64(2**WORD - 1)
_ZERO, _ONE = np.uint64(0), np.uint64(1)

SIEVE = np.dtype(
    [
        ("above", np.float64),  # NaN for no bound
        ("at_most", np.float64),
        ("categories", np.uint64),  # if the column has up to 64: a bit for each that passes
        ("by_categories", np.bool_),
        ("or_missing", np.bool_),
    ],
    align=True,
)
"""Which values pass a clause. Its TEST says where the value comes from: a CUT reads a column, LINEAR gives a
sum, and CATEGORIES gives 0 for a listed category and 1 for another."""


class Sieves(NamedTuple):
    """Clauses, as the kernels read them."""

    routes: Routes
    sieves: Records


class Premises(NamedTuple):
    """For each rule, the clauses that it asks for: members[first[rule] : first[rule + 1]]."""

    first: Ints
    members: Ints

    @classmethod
    def of(cls, lists: Sequence[Sequence[int]]) -> "Premises":
        first = np.cumsum([0, *map(len, lists)], dtype=np.int64)
        return cls(first, np.array([member for own in lists for member in own], np.int64))


def as_sieves(clauses: Sequence[Clause]) -> Sieves:
    tests, sieves, groups, terms = [], [], list[tuple[int, int]](), list[tuple[float, float, int, int]]()
    for clause in clauses:
        condition, kind, first, size = clause.condition, CUT, 0, 0
        above, at_most, mask = condition.above, condition.at_most, None
        if condition.terms:
            kind, first, size = LINEAR, len(terms), len(condition.terms)
            terms += [(term.weight, 0.0, term.position, NONE) for term in condition.terms]
        if condition.codes == ():
            above = np.inf
        elif condition.codes and len(condition.column.categories) <= WORD:
            mask = sum(1 << code for code in condition.codes) ^ (2**WORD - 1) * condition.negated
        elif condition.codes:
            kind, first, size = CATEGORIES, len(groups), len(condition.codes)
            groups += [(code, 0) for code in condition.codes]
            above, at_most = (0, None) if condition.negated else (None, 0)
        tests.append((np.nan, kind, clause.position, NONE, 1, first, size))
        bounds = (np.nan if above is None else above, np.inf if at_most is None else at_most)
        sieves.append((*bounds, mask or 0, mask is not None, clause.or_missing))
    listed = np.array(groups, np.int32).reshape(-1, 2), NO_BOUNDS, np.array(terms, TERM)
    routes = Routes(np.array(tests, TEST), np.empty(0, LINK), np.empty(0, TEST), *listed)
    return Sieves(routes, np.array(sieves, SIEVE))


def passing(sieves: Sieves, cells: Floats) -> Bits:
    """[clause, word]: which of these encoded rows pass each clause."""
    bits = np.empty((len(sieves.sieves), -(-len(cells) // WORD)), np.uint64)
    _sift(sieves, np.require(cells.T, np.float64, ["C", "W"]), np.empty(len(cells)), bits)
    return bits


def as_bits(mask: NDArray[np.bool_]) -> Bits:
    padded = np.append(mask, np.zeros(-len(mask) % WORD, np.bool_))
    return np.packbits(padded, bitorder="little").view("<u8").astype(np.uint64, copy=False)


@kernel
def _sift(sieves: Sieves, by_column: Floats, scratch: Floats, bits: Bits) -> None:
    routes = sieves.routes
    for clause in range(len(bits)):
        test, sieve = routes.tests[clause], sieves.sieves[clause]
        values = by_column[test["column"]]
        if test["kind"] != CUT:
            values = scratch
            for row in range(len(values)):
                value = value_of(test, routes, by_column.T, row)
                is_listed = test["kind"] == CATEGORIES and value == value
                values[row] = branch_of_value(test, routes, value) if is_listed else value
        above, at_most, categories, or_missing = (
            sieve["above"],
            sieve["at_most"],
            sieve["categories"],
            sieve["or_missing"],
        )
        for word in range(bits.shape[1]):
            own, found = values[word * WORD : (word + 1) * WORD], _ZERO
            if sieve["by_categories"]:
                for at in range(len(own)):
                    is_known = own[at] == own[at]
                    code = np.uint64(np.int32(own[at] if is_known else 0.0) & (WORD - 1))
                    found |= (
                        (categories >> code) & _ONE if is_known else np.uint64(or_missing)
                    ) << np.uint64(at)
            else:
                for at in range(len(own)):
                    passes = (own[at] <= at_most) & (not own[at] <= above) | (
                        or_missing & (own[at] != own[at])
                    )
                    found |= np.uint64(passes) << np.uint64(at)
            bits[clause, word] = found


@step
def count_bits(word: np.uint64) -> int:
    """The compiler knows this idiom, and makes one instruction of it."""
    word -= (word >> _ONE) & np.uint64(0x5555555555555555)
    word = (word & np.uint64(0x3333333333333333)) + ((word >> np.uint64(2)) & np.uint64(0x3333333333333333))
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    word += word >> np.uint64(8)
    word += word >> np.uint64(16)
    return signed((word + (word >> np.uint64(32))) & np.uint64(127))


@step
def lowest_bit(word: np.uint64) -> int:
    """The position of the lowest bit that is set. There must be one."""
    return count_bits(~word & (word - _ONE))


@step
def sum_of_word(word: np.uint64, amounts: Floats) -> float:
    """The sum of amounts[bit] over the bits that are set."""
    total = 0.0
    while word:
        total += amounts[np.uintp(lowest_bit(word))]
        word &= word - _ONE
    return total


@step
def find_covered(bits: Bits, premises: Premises, rule: int, covered: Bits) -> None:
    """Set covered[word] to the rows on which a rule fires."""
    members = premises.members[premises.first[rule] : premises.first[rule + 1]]
    one = bits[members[0]]
    for word in range(len(covered)):
        covered[word] = one[word]
    for member in members[1:]:
        other = bits[member]
        for word in range(len(covered)):
            covered[word] &= other[word]


@step
def list_rows(bits: Bits, premises: Premises, rule: int, covered: Bits, rows: Ints) -> int:
    """Put the rows on which a rule fires in `rows`, and give their number. `covered[word]` is scratch."""
    find_covered(bits, premises, rule, covered)
    n_rows = 0
    for word in range(len(covered)):
        left = covered[word]
        if left == ALL:
            for at in range(WORD):
                rows[np.uintp(n_rows + at)] = word * WORD + at
            n_rows += WORD
            continue
        while left:
            rows[np.uintp(n_rows)] = word * WORD + lowest_bit(left)
            n_rows += 1
            left &= left - _ONE
    return n_rows
