"""Send rows down a validated tree."""

import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Floats, Ints, Records
from dtcore.kernels.jit import kernel, step
from dtcore.kernels.records import MISSING, NONE
from dtcore.kernels.route import branch_by_surrogates, branch_of_value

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


@step
def _branch_of_row(
    takers: Ints,
    tests: Records,
    links: Records,
    surrogates: Records,
    groups: Ints,
    cells: Floats,
    row: int,
    node: int,
) -> int:
    """The one branch that the row takes, NONE if it ends here, or MISSING if it is shared or refused.

    takers[node] is the one branch that takes every missing row, or MISSING.
    """
    if links[node]["n_children"] == 0:
        return NONE
    value = cells[row, tests[node]["column"]]
    if value == value:
        return branch_of_value(tests[node], groups, value)
    branch = branch_by_surrogates(links[node], surrogates, groups, cells, row, np.nan)
    return takers[node] if branch == MISSING else branch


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
    takers: Ints,
    tests: Records,
    links: Records,
    surrogates: Records,
    groups: Ints,
    hops: Records,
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

    ends[row] becomes the node where it ends, or ~node where it is held up. If `out` is not empty, out[row]
    gets values[node]. Rows move in flights, a level at a time, with moving[(row, node), :] as scratch: their
    reads of memory overlap, and a plain cut needs no jump that the processor could guess wrong.
    """
    rows, nodes, n_held = moving[0], moving[1], 0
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
                    branch = _branch_of_row(takers, tests, links, surrogates, groups, cells, row, node)
                    onward, goes_on = np.uint32(max(links[node]["first_child"] + branch, 0)), branch >= 0
                    ends[row] = ~np.int64(node) if branch == MISSING else np.int64(node)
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
    takers: Ints,
    tests: Records,
    links: Records,
    surrogates: Records,
    groups: Ints,
    shares: Floats,
    cells: Floats,
    rows: Ints,
    nodes: Ints,
    stack: Ints,
    stack_weights: Floats,
    values: Floats,
    mixed: Floats,
    n_parts: Ints,
    part_nodes: Ints,
    part_weights: Floats,
) -> int:
    """Send each of `rows` on from its place in `nodes`, in parts, depth first.

    Adds the weighted values of the parts' ends to mixed[i], counts them in n_parts[i], leaves the heaviest in
    nodes[i], and lists them while there is room. Gives NONE, or the first i that nodes[i] refuses.
    """
    n_listed = 0
    for i in range(len(rows)):
        stack[0], stack_weights[0], top, heaviest = nodes[i], 1.0, 1, -1.0
        while top:
            top -= 1
            node, weight = stack[top], stack_weights[top]
            branch = _branch_of_row(takers, tests, links, surrogates, groups, cells, rows[i], node)
            first = links[node]["first_child"]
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
                n_parts[i] += 1
                if n_listed < len(part_nodes):
                    part_nodes[n_listed], part_weights[n_listed] = node, weight
                    n_listed += 1
    return NONE
