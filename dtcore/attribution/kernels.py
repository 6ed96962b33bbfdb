"""Shapley values, in one walk of a tree for each block of rows.

An edge passes on the part `absent` of a row if its column is left out, and `present` if it is not. Along a path,
the edges of one column multiply. If each column is present with chance t, a leaf then gets the product over the
columns of

    factor = absent + (present - absent) * t

and a column's Shapley value is the integral over t, from 0 to 1, of the leaf's value times that product times

    lever = (present - absent) / factor.

The integrand is a polynomial, so a few Gauss-Legendre points give it exactly. No factor is negative, so unlike a
polynomial's coefficients, the products lose no digits with depth. The leaves beneath an edge are summed before its
lever is applied. An edge that repeats a column applies only the change from the earlier edge's lever.

A lane is one row at one point: lane = point * n_rows + row. The inner loops run over lanes, several at once.
"""

from typing import NamedTuple

import numpy as np

from dtcore.arrays import Bools, Floats, Ints, Records
from dtcore.kernels.jit import fused_step, kernel, step
from dtcore.kernels.predict import term_amount
from dtcore.kernels.records import NONE, Routes
from dtcore.kernels.route import branch_by_surrogates, branch_of_value, value_of

EDGE = np.dtype(
    [
        ("absent", np.float64),  # the part of a row that it passes on if its column is left out
        ("missing", np.float64),  # the same, if the row has no value and no surrogate places it
        ("slot", np.int32),  # its column's place among those that the tree reads
        ("branch", np.int32),  # the rows that take it have this branch, or NONE if they end at its start
        ("term", np.int32),  # NONE, unless it stands for a term of a linear leaf
        ("test", np.int32),  # the node that it leads to, if that has a test; else NONE
        ("level", np.int32),  # 0 for the edge into the root
        ("earlier", np.int32),  # the level of the nearest edge above with the same column, or 0
    ]
)

NEGLIGIBLE = 1e-300
"""A smaller factor counts as 0, since its inverse could overflow."""


class Walk(NamedTuple):
    """A tree, as the kernel walks it."""

    edges: Records
    """EDGE[edge], depth first."""
    values: Floats
    """[edge, output]: what a row gets for coming this way. It is 0 unless the row ends here."""
    columns: Ints
    """[slot]"""
    terms: Records
    ranges: Floats
    """Both as in `Slopes`."""
    points: Floats
    point_weights: Floats


class Path(NamedTuple):
    """Scratch, for each level from the root to the edge in hand."""

    edge: Ints
    absent: Floats
    """[level]: the product over the edges so far that have this level's column."""
    present: Floats
    """[level, lane]: likewise."""
    inverse: Floats
    """[level, lane]: 1 / factor."""
    lever: Floats
    product: Floats
    """[level, lane]: of the point's weight and every column's factor."""
    beneath: Floats
    """[level, output, lane]: the sum of value * product, over the ends passed so far."""
    has_sum: Bools
    """[level, output]: `beneath` is in use. Deep in a tree, most classes have no probability."""
    branch: Ints
    """[level, row], at the test that the edge leads to."""
    t: Floats
    """[lane]"""


@kernel
def list_depth_first(
    edges: Records, first_child: Ints, children: Ints, scratch: Ints, order: Ints, reach: Floats
) -> int:
    """Fill `order`, reach[edge] with no column present, and the edges' levels. Gives the most columns on a path.

    `scratch[4, edge]` must be zeros.
    """
    next_child, on_path, last_level, n_columns = scratch[0], scratch[1], scratch[2], scratch[3]
    level, n_listed, most = 0, 1, 0
    order[0], reach[0] = 0, 1.0
    while level >= 0:
        parent = on_path[level]
        at = first_child[parent] + next_child[parent]
        if at == first_child[parent + 1]:
            last_level[edges[parent]["slot"]] = edges[parent]["earlier"]
            level -= 1
            continue
        next_child[parent] += 1
        level += 1
        on_path[level] = order[n_listed] = child = children[at]
        edge = edges[child]
        edge["level"], edge["earlier"] = level, last_level[edge["slot"]]
        last_level[edge["slot"]] = level
        n_columns[level] = n_columns[level - 1] + (edge["earlier"] == 0)
        reach[child] = reach[parent] * edge["absent"]
        n_listed, most = n_listed + 1, max(most, n_columns[level])
    return most


@step
def _find_branches(routes: Routes, node: int, cells: Floats, branch: Ints) -> None:
    test, link = routes.tests[node], routes.links[node]
    for row in range(len(cells)):
        value = value_of(test, routes, cells, row)
        if value == value:
            branch[row] = branch_of_value(test, routes, value)
        else:
            branch[row] = branch_by_surrogates(link, routes, cells, row, np.nan)


@fused_step
def _go_down(walk: Walk, path: Path, at: int, cells: Floats, n_lanes: int) -> None:
    """Work out the level of this edge from those above it."""
    edge, n_rows = walk.edges[at], len(cells)
    level, earlier = edge["level"], edge["earlier"]
    present, before = path.present[level], path.present[earlier]
    if edge["term"] == NONE:
        branch, own, missing = path.branch[level - 1], edge["branch"], edge["missing"]
        for row in range(n_rows):
            present[row] = before[row] * (
                1.0 if branch[row] == own else missing if branch[row] < NONE else 0.0
            )
    else:
        for row in range(n_rows):
            present[row] = before[row] * term_amount(walk.terms, walk.ranges, edge["term"], cells, row)
    for first in range(n_rows, n_lanes, n_rows):
        copy = present[first:]
        for row in range(n_rows):
            copy[row] = present[row]

    path.absent[level] = absent = path.absent[earlier] * edge["absent"]
    t, inverse, lever, product = path.t, path.inverse[level], path.lever[level], path.product[level]
    for lane in range(n_lanes):
        product[lane] = factor = absent + (present[lane] - absent) * t[lane]
        inverse[lane] = 1.0 / factor if abs(factor) > NEGLIGIBLE else 0.0
    above, undo = path.product[level - 1], path.inverse[earlier]
    for lane in range(n_lanes):
        product[lane] *= above[lane] * undo[lane]
    for lane in range(n_lanes):
        lever[lane] = (present[lane] - absent) * inverse[lane]


@fused_step
def _go_up(walk: Walk, path: Path, level: int, n_lanes: int, credit: Floats) -> None:
    """Credit the column of this level's edge, and pass on the sums beneath it."""
    at = path.edge[level]
    edge, product = walk.edges[at], path.product[level]
    lever, earlier = path.lever[level], path.lever[edge["earlier"]]
    for output in range(walk.values.shape[1]):
        value, has_sum = walk.values[at, output], path.has_sum[level, output]
        if value == 0 and not has_sum:
            continue
        beneath, above = path.beneath[level, output], path.beneath[level - 1, output]
        if has_sum and value != 0:  # a linear leaf, beneath which its terms stand
            for lane in range(n_lanes):
                beneath[lane] += value * product[lane]
        sums, scale, own = (
            beneath if has_sum else product,
            1.0 if has_sum else value,
            credit[edge["slot"], output],
        )
        for lane in range(n_lanes):
            own[lane] += scale * sums[lane] * (lever[lane] - earlier[lane])
        if path.has_sum[level - 1, output]:
            for lane in range(n_lanes):
                above[lane] += scale * sums[lane]
        else:
            for lane in range(n_lanes):
                above[lane] = scale * sums[lane]
        path.has_sum[level, output], path.has_sum[level - 1, output] = False, True


@step
def _start(walk: Walk, path: Path, n_rows: int) -> None:
    """Level 0 has a factor of 1, so it can stand in for the earlier edge of a column that has none."""
    path.absent[0] = 1.0
    for point in range(len(walk.points)):
        for lane in range(point * n_rows, (point + 1) * n_rows):
            path.t[lane], path.product[0, lane] = walk.points[point], walk.point_weights[point]
            path.present[0, lane], path.inverse[0, lane], path.lever[0, lane] = 1.0, 1.0, 0.0
    for output in range(path.has_sum.shape[1]):
        path.has_sum[0, output] = False


@step
def _integrate(walk: Walk, credit: Floats, out: Floats) -> None:
    """Add each row's points to `out`, and clear `credit`."""
    n_rows = len(out)
    for slot in range(len(walk.columns)):
        for output in range(out.shape[2]):
            own = credit[slot, output]
            for point in range(1, len(walk.points)):
                other = own[point * n_rows :]
                for row in range(n_rows):
                    own[row] += other[row]
            for row in range(n_rows):
                out[row, walk.columns[slot], output] += own[row]
            for lane in range(len(walk.points) * n_rows):
                own[lane] = 0.0


@kernel
def add_contributions(
    walk: Walk, routes: Routes, cells: Floats, path: Path, credit: Floats, out: Floats
) -> None:
    """Add a tree's Shapley values to out[row, column, output]. `credit[slot, output, lane]` must be zeros."""
    block = path.branch.shape[1]
    for first in range(0, len(cells), block):
        rows = cells[first : first + block]
        n_lanes, level = len(rows) * len(walk.points), 0
        _start(walk, path, len(rows))
        for at in range(len(walk.edges)):
            if at:
                level += 1
                path.edge[level] = at
                _go_down(walk, path, at, rows, n_lanes)
            if walk.edges[at]["test"] != NONE:
                _find_branches(routes, walk.edges[at]["test"], rows, path.branch[level])
            next_level = walk.edges[at + 1]["level"] if at + 1 < len(walk.edges) else 1
            while level >= next_level:
                _go_up(walk, path, level, n_lanes, credit)
                level -= 1
        _integrate(walk, credit, out[first : first + block])
