"""Which branch a row takes. Growing, pruning and predicting all ask here."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Ints, Records
from dtcore.kernels.jit import step, unsigned
from dtcore.kernels.records import BRANCH, CODE, MISSING

LOOKUP_SIZE = 260
"""Room for the branch of each category of a column with few."""


@step
def branch_of_value(test: Any, groups: Ints, value: Any) -> int:
    """The branch for a known value, or NONE if the test has none for it."""
    if test["below"] >= 0:
        return test["below"] if value <= test["threshold"] else test["otherwise"]  # type: ignore[no-any-return]
    at, left = test["first_value"], test["n_values"]
    while left > 1:
        half = left >> 1
        at += half if groups[at + half, CODE] <= value else 0
        left -= half
    return groups[at, BRANCH] if groups[at, CODE] == value else test["otherwise"]  # type: ignore[no-any-return]


@step
def branch_by_surrogates(
    link: Any, surrogates: Records, groups: Ints, cells: NDArray[Any], row: int, blank: Any
) -> int:
    """The branch from the first stand-in test that can tell, or MISSING.

    `cells[row, column]` is missing where it is NaN or equals `blank`.
    """
    for at in range(link["first_surrogate"], link["first_surrogate"] + link["n_surrogates"]):
        value = cells[row, surrogates[at]["column"]]
        if value == value and value != blank:
            branch = branch_of_value(surrogates[at], groups, value)
            if branch >= 0:
                return branch
    return MISSING


@step
def branch_of_each(
    test: Any, link: Any, surrogates: Records, groups: Ints, codes: Ints, rows: NDArray[Any], lookup: Ints,
    branches: Ints,
) -> None:  # fmt: skip
    """For many rows of `codes[column, row]`: the branch, NONE, MISSING, or MISSING - 1 - a surrogate's branch.

    `lookup[LOOKUP_SIZE]` is scratch. Each pass is a tight loop, so that many rows are fetched at once.
    """
    values = codes[test["column"]]
    for at in range(len(rows)):
        branches[at] = values[rows[at]]
    if test["below"] >= 0:
        rank, below, above = np.int32(test["threshold"]), test["below"], test["otherwise"]
        for at in range(len(rows)):
            branches[at] = MISSING if branches[at] < 0 else below if branches[at] <= rank else above
    else:
        listed = groups[test["first_value"] : test["first_value"] + test["n_values"]]
        beyond = listed[-1, CODE] + 2
        if beyond < min(LOOKUP_SIZE, 8 * len(rows)):
            for code in range(beyond + 1):
                lookup[code] = test["otherwise"] if code else MISSING
            for at in range(len(listed)):
                lookup[listed[at, CODE] + 1] = listed[at, BRANCH]
            for at in range(len(rows)):
                branches[at] = lookup[unsigned(min(branches[at] + 1, beyond))]
        else:
            for at in range(len(rows)):
                branches[at] = MISSING if branches[at] < 0 else branch_of_value(test, groups, branches[at])
    for at in range(len(rows) if link["n_surrogates"] else 0):
        if branches[at] == MISSING:
            branch = branch_by_surrogates(link, surrogates, groups, codes.T, rows[at], -1)
            branches[at] = MISSING if branch < 0 else MISSING - 1 - branch
