"""Send rows down a validated tree."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Floats, Ints, Records
from dtcore.kernels.jit import kernel, step
from dtcore.kernels.packing import pending
from dtcore.kernels.records import MISSING, NONE, Routes
from dtcore.kernels.route import branch_by_surrogates, branch_of_value, value_of

HOP = np.dtype(
    [
        ("threshold", np.float64),  # infinite at a leaf; NaN where the test is not a plain cut
        ("column", np.uint32),
        ("child", np.uint32),  # the one below the cut, with the one above next to it; else the node itself
    ]
)
"""A node as the innermost loop sees it. A row stays put at any node that is not a plain cut."""

CELLS_PER_LINE = 8
"""Doubles in one line of the processor's cache."""

QUICK_STEPS = 3
"""Levels that rows descend before each full step, which serves other tests and drops rows that are done."""


class Ways(NamedTuple):
    """What prediction works out once for each node."""

    hops: Records
    """HOP[node]"""
    default_branch: Ints
    """[node]: the one branch that takes every missing row, or MISSING."""
    shares: Floats
    """[node]: the part of its parent's missing rows that it takes."""


class Parts(NamedTuple):
    """Where the parts of shared rows end."""

    n_parts: Ints
    """[row]"""
    nodes: Ints
    """[part]. It is empty if only their numbers are wanted."""
    weights: Floats
    """[part]"""


@step
def _branch_of_row(routes: Routes, ways: Ways, cells: Floats, row: int, node: int) -> int:
    """The one branch that the row takes, NONE if it ends here, or MISSING if it is shared or refused."""
    if routes.links[node]["n_children"] == 0:
        return NONE
    value = value_of(routes.tests[node], routes, cells, row)
    if value == value:
        return branch_of_value(routes.tests[node], routes, value)
    branch = branch_by_surrogates(routes.links[node], routes, cells, row, np.nan)
    return ways.default_branch[node] if branch == MISSING else branch


@step
def _read_ahead(cells: Floats, start: int, stop: int, columns: Ints) -> int:
    """Bring these cells into the cache in the order of memory, which is far quicker than as tests come."""
    n_blank = 0
    if cells.strides[0] > cells.strides[1]:
        for row in range(start, stop):
            for at in range(len(columns)):
                n_blank += np.isnan(cells[np.uintp(row), np.uintp(columns[at])])
    else:
        for at in range(len(columns)):
            for row in range(start, stop, CELLS_PER_LINE):
                n_blank += np.isnan(cells[np.uintp(row), np.uintp(columns[at])])
    return n_blank


@kernel
def descend(
    routes: Routes,
    ways: Ways,
    cells: Floats,
    start: int,
    stop: int,
    busy_columns: Ints,
    moving: NDArray[np.uint32],
    ends: Ints,
    values: Floats,
    out: Floats,
) -> bool:
    """Take rows start..stop as far as each goes whole. Gives whether any is shared or refused.

    ends[row] becomes the node where it ends, or the pending node where it is held up. If `out` is not empty,
    out[row] gets values[node]. Rows move in flights, a level at a time, with moving[(row, node), :] as scratch:
    their reads of memory overlap, and a plain cut needs no jump that the processor could guess wrong.
    """
    rows, nodes, hops, n_held = moving[0], moving[1], ways.hops, 0
    for first in range(start, stop, len(rows)):
        n_rows = n_moving = min(len(rows), stop - first)
        ends[first] = _read_ahead(cells, first, first + n_rows, busy_columns)  # stored, so not optimised away
        for at in range(n_rows):
            rows[at], nodes[at] = first + at, 0
        while n_moving:
            for _ in range(QUICK_STEPS):
                for at in range(n_moving):
                    hop = hops[nodes[at]]
                    value = cells[rows[at], hop["column"]]
                    onward = hop["child"] + np.uint32(value > hop["threshold"])
                    nodes[at] = onward if value == value else nodes[at]
            n_left = 0
            for at in range(n_moving):
                row, node = rows[at], nodes[at]
                value, threshold = cells[row, hops[node]["column"]], hops[node]["threshold"]
                if value == value and threshold == threshold:
                    ends[row] = onward = hops[node]["child"] + np.uint32(value > threshold)
                    goes_on = hops[onward]["threshold"] != np.inf
                else:
                    branch = _branch_of_row(routes, ways, cells, row, node)
                    onward, goes_on = (
                        np.uint32(max(routes.links[node]["first_child"] + branch, 0)),
                        branch >= 0,
                    )
                    ends[row] = pending(node) if branch == MISSING else np.int64(node)
                    n_held += branch == MISSING
                rows[np.uintp(n_left)], nodes[np.uintp(n_left)] = row, onward
                n_left += goes_on
            n_moving = n_left
        for row in range(first, min(first + n_rows, len(out))):
            end = np.uintp(max(ends[np.uintp(row)], 0))
            for at in range(out.shape[1]):
                out[np.uintp(row), np.uintp(at)] = values[end, np.uintp(at)]
    return n_held > 0


@kernel
def share_out(
    routes: Routes,
    ways: Ways,
    cells: Floats,
    rows: Ints,
    nodes: Ints,
    stack: Ints,
    stack_weights: Floats,
    values: Floats,
    mixed: Floats,
    parts: Parts,
) -> int:
    """Send each of `rows` on from its place in `nodes`, in parts, depth first.

    Adds the weighted values of the parts' ends to mixed[i], leaves the heaviest end in nodes[i], and lists the
    parts while there is room. Gives NONE, or the first i that nodes[i] refuses.
    """
    links, shares, n_listed = routes.links, ways.shares, 0
    for i in range(len(rows)):
        stack[0], stack_weights[0], top, heaviest = nodes[i], 1.0, 1, -1.0
        while top:
            top -= 1
            node, weight = stack[top], stack_weights[top]
            branch, first = _branch_of_row(routes, ways, cells, rows[i], node), links[node]["first_child"]
            if branch >= 0:
                stack[top] = first + branch
                top += 1
            elif branch == MISSING:
                before = top
                for child in range(first + links[node]["n_children"] - 1, first - 1, -1):
                    if shares[child] > 0:
                        stack[top], stack_weights[top] = child, weight * shares[child]
                        top += 1
                if top == before:
                    nodes[i] = node
                    return i
            else:
                for at in range(mixed.shape[1]):
                    mixed[i, at] += weight * values[node, at]
                if weight > heaviest:
                    nodes[i], heaviest = node, weight
                parts.n_parts[i] += 1
                if n_listed < len(parts.nodes):
                    parts.nodes[n_listed], parts.weights[n_listed] = node, weight
                    n_listed += 1
    return NONE


@step
def term_amount(terms: Records, ranges: Floats, at: int, cells: Floats, row: int) -> float:
    """What one term of a linear leaf adds for a row, which is 0 if its value is missing."""
    term = terms[at]
    value = np.float64(cells[row, term["column"]])
    if value != value:
        return 0.0
    value = value if term["category"] == NONE else np.float64(value == term["category"])
    return term["weight"] * (min(max(value, ranges[at, 0]), ranges[at, 1]) - term["centre"])  # type: ignore[no-any-return]


@kernel
def sum_terms(
    first: Ints, terms: Records, ranges: Floats, cells: Floats, rows: Ints, nodes: Ints, sums: Floats
) -> None:
    """Add to sums[part] the terms of the linear leaf at nodes[part], for the row rows[part]."""
    for part in range(len(rows)):
        for at in range(first[nodes[part]], first[nodes[part] + 1]):
            sums[part] += term_amount(terms, ranges, at, cells, rows[part])
