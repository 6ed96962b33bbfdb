"""Which branch a row takes. Growing, pruning and predicting all ask here."""

from typing import Any

from numpy.typing import NDArray

from dtcore.arrays import Ints, Records
from dtcore.kernels.jit import step
from dtcore.kernels.records import BRANCH, CODE, MISSING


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
