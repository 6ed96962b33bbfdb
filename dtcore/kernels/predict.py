"""Send rows down a validated tree."""

import numpy as np

from dtcore.arrays import Floats, Ints, Records
from dtcore.kernels.jit import kernel, step
from dtcore.kernels.records import MISSING, NONE
from dtcore.kernels.route import branch_by_surrogates, branch_of_value

HOP = np.dtype(
    [
        ("threshold", np.float64),  # NaN unless the test is a cut with a child on each side
        ("column", np.uint32),
        ("missing", np.int32),  # the one branch that takes every missing row, or MISSING
        ("below", np.int32),  # the child on each side of the cut, or ~child if it is a leaf
        ("above", np.int32),
    ],
    align=True,
)
"""What most steps need to know about a node, in one place."""


@step
def _branch_of_row(
    hops: Records,
    tests: Records,
    links: Records,
    surrogates: Records,
    groups: Ints,
    cells: Floats,
    row: int,
    node: int,
) -> int:
    """The one branch that the row takes, NONE if it ends here, or MISSING if it is shared or refused."""
    if links[node]["n_children"] == 0:
        return NONE
    value = cells[row, tests[node]["column"]]
    if value == value:
        return branch_of_value(tests[node], groups, value)
    branch = branch_by_surrogates(links[node], surrogates, groups, cells, row, np.nan)
    return hops[node]["missing"] if branch == MISSING else branch


@kernel
def descend(
    hops: Records,
    tests: Records,
    links: Records,
    surrogates: Records,
    groups: Ints,
    cells: Floats,
    start: int,
    stop: int,
    moving: Ints,
    ends: Ints,
    values: Floats,
    out: Floats,
) -> int:
    """Take rows start..stop as far as each goes whole, and count those that come to be shared or refused.

    ends[row] becomes the node where it ends, or ~node where it is held up. If `out` has rows, out[row] gets
    values[node]. Rows move in flights of len(moving), a level at a time: their reads of memory overlap, and
    no step needs a branch that the processor could guess wrong.
    """
    n_held = 0
    for first in range(start, stop, len(moving)):
        n_rows = n_moving = min(len(moving), stop - first)
        for at in range(n_rows):
            moving[at, 0], moving[at, 1] = first + at, 0
        while n_moving:
            n_left = 0
            for at in range(n_moving):
                row, node = moving[at, 0], moving[at, 1]
                hop = hops[np.uintp(node)]
                value, threshold = cells[np.uintp(row), hop["column"]], hop["threshold"]
                if value == value and threshold == threshold:
                    onward = hop["below"] + (hop["above"] - hop["below"]) * (value > threshold)
                    ends[np.uintp(row)] = ~onward
                else:
                    branch = _branch_of_row(hops, tests, links, surrogates, groups, cells, row, node)
                    onward = links[node]["first_child"] + branch if branch >= 0 else NONE
                    ends[row] = ~node if branch == MISSING else node
                    n_held += branch == MISSING
                moving[np.uintp(n_left), 0], moving[np.uintp(n_left), 1] = row, onward
                n_left += onward >= 0
            n_moving = n_left
        for row in range(first, min(first + n_rows, len(out))):
            node = max(ends[np.uintp(row)], 0)
            for at in range(out.shape[1]):
                out[np.uintp(row), np.uintp(at)] = values[np.uintp(node), np.uintp(at)]
    return n_held


@kernel
def share_out(
    hops: Records,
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
            branch = _branch_of_row(hops, tests, links, surrogates, groups, cells, rows[i], node)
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
