"""Which branch a row takes. Growing, pruning and predicting all ask here."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Floats, Ints
from dtcore.kernels.jit import step, unsigned
from dtcore.kernels.packing import pack_surrogate_branch
from dtcore.kernels.records import BRANCH, CATEGORIES, CODE, CUT, INTERVALS, KNOWN, LINEAR, MISSING, Routes

LOOKUP_SIZE = 260
"""Room for the branch of each category of a column with few."""


class Codes(NamedTuple):
    """A table as ranks, which tests route once their thresholds and bounds are ranks too."""

    codes: Ints
    """[column, row]: a number's rank among its column's distinct values, or a category's position; -1 if missing."""
    levels: Floats
    """The numeric columns' distinct values, end to end. Only LINEAR tests read them, so it may be empty."""
    first_level: Ints
    """[column]: where its values start in `levels`."""


@step
def value_of(test: Any, routes: Routes, cells: Floats, row: int) -> float:
    """What a test compares, from `cells[row, column]`; NaN if the row has no value for it."""
    if test["kind"] != LINEAR:
        return cells[row, test["column"]]  # type: ignore[no-any-return]
    total = 0.0
    for at in range(test["first_value"], test["first_value"] + test["n_values"]):
        total += routes.terms[at]["weight"] * cells[row, routes.terms[at]["column"]]
    return total


@step
def branch_of_value(test: Any, routes: Routes, value: Any) -> int:
    """The branch for a known value, or NONE if the test has none for it."""
    kind, at, left, branch = test["kind"], test["first_value"], test["n_values"], test["otherwise"]
    if kind == CATEGORIES:
        while left > 1:
            half = left >> 1
            at += half if routes.groups[at + half, CODE] <= value else 0
            left -= half
        branch = routes.groups[at, BRANCH] if routes.groups[at, CODE] == value else branch
    elif kind == INTERVALS:
        for bound in range(left - 1, -1, -1):
            branch = bound if value <= routes.bounds[at + bound] else branch
    elif value <= test["threshold"]:  # never at a KNOWN test, whose threshold is NaN
        branch = test["below"]
    return branch  # type: ignore[no-any-return]


@step
def branch_by_surrogates(link: Any, routes: Routes, cells: NDArray[Any], row: int, blank: Any) -> int:
    """The branch from the first surrogate that can tell, or MISSING.

    `cells[row, column]` is missing where it is NaN or equals `blank`.
    """
    for at in range(link["first_surrogate"], link["first_surrogate"] + link["n_surrogates"]):
        value = cells[row, routes.surrogates[at]["column"]]
        if value == value and value != blank:
            branch = branch_of_value(routes.surrogates[at], routes, value)
            if branch >= 0:
                return branch
    return MISSING


@step
def _branch_by_terms(test: Any, routes: Routes, table: Codes, row: int) -> int:
    total = 0.0
    for at in range(test["first_value"], test["first_value"] + test["n_values"]):
        term = routes.terms[at]
        rank = table.codes[term["column"], row]
        value = table.levels[table.first_level[term["column"]] + rank] if rank >= 0 else np.nan
        total += term["weight"] * value
    branch = test["below"] if total <= test["threshold"] else test["otherwise"]
    return branch if total == total else MISSING


@step
def branch_of_each(
    routes: Routes, node: int, table: Codes, rows: NDArray[Any], lookup: Ints, branches: Ints
) -> None:
    """Give each of these rows its branch at a node whose thresholds are ranks.

    That is a branch, NONE, MISSING, or a surrogate's branch (see `packing`). `lookup[LOOKUP_SIZE]` is scratch.
    Each pass is a tight loop, so that many rows are fetched at once.
    """
    fetch_codes(table.codes[routes.tests[node]["column"]], rows, branches)
    branch_of_codes(routes, node, table, rows, lookup, branches)


@step
def fetch_codes(values: Ints, rows: NDArray[Any], codes: Ints) -> None:
    for at in range(len(rows)):
        codes[at] = values[rows[at]]


@step
def branch_of_codes(
    routes: Routes, node: int, table: Codes, rows: NDArray[Any], lookup: Ints, branches: Ints
) -> None:
    """`branch_of_each`, where `branches` starts as the rows' codes in the test's column."""
    test, link = routes.tests[node], routes.links[node]
    kind = test["kind"]
    listed = routes.groups[test["first_value"] : test["first_value"] + test["n_values"]]
    if kind == CUT:
        rank, below, above = np.int32(test["threshold"]), test["below"], test["otherwise"]
        for at in range(len(rows)):
            branches[at] = MISSING if branches[at] < 0 else below if branches[at] <= rank else above
    elif kind == CATEGORIES and listed[-1, CODE] + 2 < min(LOOKUP_SIZE, 8 * len(rows)):
        beyond = listed[-1, CODE] + 2
        for code in range(beyond + 1):
            lookup[code] = test["otherwise"] if code else MISSING
        for at in range(len(listed)):
            lookup[listed[at, CODE] + 1] = listed[at, BRANCH]
        for at in range(len(rows)):
            branches[at] = lookup[unsigned(min(branches[at] + 1, beyond))]
    else:
        if_missing = 1 if kind == KNOWN else MISSING
        for at in range(len(rows)):
            if kind == LINEAR:
                branches[at] = _branch_by_terms(test, routes, table, rows[at])
            else:
                branches[at] = if_missing if branches[at] < 0 else branch_of_value(test, routes, branches[at])
    for at in range(len(rows) if link["n_surrogates"] else 0):
        if branches[at] == MISSING:
            branch = branch_by_surrogates(link, routes, table.codes.T, rows[at], -1)
            branches[at] = MISSING if branch < 0 else pack_surrogate_branch(branch)
