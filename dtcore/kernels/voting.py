"""Send rows down many trees, and add up their outputs.

Each node has a small table of *steps*, and a row takes `steps[hop.table + slot + (value > hop.threshold)]`. Its slot
in a column is 0 if it has no value, 1 for a number, and 1 plus a category's position. So cuts, categories and
missing values take the same few instructions, none of them a jump that the processor could guess wrong.

A step is a branch, or else NONE (the row ends here), MISSING (the tree's own predictor must finish the row) or ASK.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Bools, Floats, Ints, Records
from dtcore.kernels.jit import kernel, signed, step, unsigned
from dtcore.kernels.records import BRANCH, CATEGORIES, CODE, CUT, KNOWN, MISSING, NONE, Routes
from dtcore.kernels.route import branch_of_value, value_of

HOP = np.dtype(
    [
        ("threshold", np.float64),  # infinite unless the test is a cut
        ("column", np.uint32),
        (
            "child",
            np.uint32,
        ),  # the first; at a leaf, the node itself; where the step is ASK, its test's place
        ("table", np.uint32),
    ]
)

ASK = -3
"""The step at a test that no small table can stand for. Its record is then read."""

MOST_SLOTS = 64
"""A column with more categories than fit has the slots of a number."""

LEAF_TABLE, ASKING_TABLE, CUT_TABLES = 0, MOST_SLOTS, 2 * MOST_SLOTS
SHARED_STEPS = np.array([*[NONE] * MOST_SLOTS, *[ASK] * MOST_SLOTS, 0, 0, 1, 1, 0, 1, MISSING, 0, 1], np.int8)
"""The tables that start each tree's steps. Those of cuts are for missing rows that go below, above, or otherwise."""

QUICK_STEPS, PLAIN_STEPS = 3, 7
"""Levels that rows descend between looks at which of them have stopped. Plain steps cost less."""

LINE_BYTES, HOP_BYTES = 64, HOP.itemsize

NARROW_ROW = 64
"""Rows of up to this many cells are fetched whole, ahead of their tests."""

NODES_PER_ROW = 50
"""A tree with fewer nodes for each row is fetched whole, ahead of the rows."""

NODE, STEP, ASKED, GROUP, BOUND, TERM, OUTPUT = range(7)
"""The columns of `Grove.starts`."""


class Rows(NamedTuple):
    cells: Floats
    """[row, column]"""
    flat_cells: Floats
    """The same, in one line."""
    flat_slots: Ints
    """uint8, like those."""
    are_plain: bool
    """Whether every test is a cut, and no value is missing."""


class Grove(NamedTuple):
    """Some trees, end to end. Every position in one of them counts from that tree's own start."""

    starts: Ints
    """[tree + 1, (NODE, STEP, ASKED, GROUP, BOUND, TERM, OUTPUT)]"""
    hops: Records
    """HOP[node]"""
    steps: Ints
    """int8[place]"""
    tests: Records
    """TEST[asked test]"""
    ways: Ints
    """int32[asked test, (first child, step of a missing value)]"""
    groups: Ints
    bounds: Floats
    terms: Records
    last_output: Ints
    """uint32[node]: where its outputs that are not 0 stop. They start where the last node's stop."""
    outputs: Ints
    """int32[listed output]: which it is."""
    values: Floats
    """[listed output]"""


@kernel
def list_nonzero(dense: Floats, stops: Ints, places: Ints, values: Floats) -> int:
    """List the cells of `dense[node, place]` that are not 0, with a spare last place. Returns their number."""
    n_listed = 0
    for node in range(len(dense)):
        for place in range(dense.shape[1]):
            places[unsigned(n_listed)], values[unsigned(n_listed)] = place, dense[node, place]
            n_listed += dense[node, place] != 0
        stops[node] = n_listed
    return n_listed


@kernel
def lay_out_hops(
    routes: Routes, shares: Floats, n_slots: Ints, hops: Records, steps: Ints, asked: Ints
) -> tuple[int, int]:
    """Fill a valid tree's hops, its steps after the shared ones, and `asked[test, (node, first child, step)]`.

    `n_slots[column]` is 2 where categories have no slots. Returns the numbers of steps and of asked tests.
    """
    n_steps, n_asked = len(SHARED_STEPS), 0
    for node in range(len(hops)):
        hop, test, link = hops[node], routes.tests[node], routes.links[node]
        hop["threshold"], hop["column"], hop["child"], hop["table"] = np.inf, 0, node, LEAF_TABLE
        if not link["n_children"]:
            continue
        kind, first, if_missing, n_hosts = test["kind"], link["first_child"], MISSING, link["n_surrogates"]
        for branch in range(link["n_children"]):
            n_hosts += shares[first + branch] > 0
            if_missing = branch if shares[first + branch] > 0 else if_missing
        if_missing = if_missing if n_hosts == 1 else MISSING
        hop["column"], hop["child"], size = test["column"], first, n_slots[test["column"]]
        if kind == CUT and test["below"] == 0 and test["otherwise"] == 1 and if_missing < 2:
            hop["threshold"] = test["threshold"]
            hop["table"] = CUT_TABLES + 3 * (2 if if_missing == MISSING else if_missing)
        elif (kind == KNOWN or (kind == CATEGORIES and size > 2)) and link["n_children"] < 128:
            hop["table"], steps[n_steps] = n_steps, if_missing
            for slot in range(1, size):
                steps[n_steps + slot] = test["otherwise"]
            for at in range(
                test["first_value"], test["first_value"] + test["n_values"] * (kind == CATEGORIES)
            ):
                steps[n_steps + 1 + routes.groups[at, CODE]] = routes.groups[at, BRANCH]
            n_steps += size
        else:
            hop["table"], hop["child"] = ASKING_TABLE, n_asked
            asked[n_asked, 0], asked[n_asked, 1], asked[n_asked, 2] = node, first, if_missing
            n_asked += 1
    return n_steps, n_asked


@kernel
def find_slots(cells: Floats, n_slots: Ints, slots: Ints) -> None:
    """Fill `slots[row, column]`. A column's last slot is for what is no category."""
    for row in range(len(cells)):
        for column in range(len(n_slots)):
            value, last = cells[row, column], n_slots[column] - 1
            code = signed(value) if 0 <= value < last else last
            slots[row, column] = (min(code + 1, last) if code == value else last) if value == value else 0


@step
def _step_at(hop: Any, steps: Ints, rows: Rows, first_cell: int) -> int:
    cell = first_cell + hop["column"]
    return signed(
        steps[hop["table"] + rows.flat_slots[cell] + np.uint32(rows.flat_cells[cell] > hop["threshold"])]
    )


@step
def _fly(hops: Records, steps: Ints, rows: Rows, flight: Ints, n_moving: int, ends: Ints) -> int:
    """Take `flight[(row, its first cell, node), :]` a few levels down, together, so that their reads of memory overlap.

    Each notes in `ends[row]` where it has come to. Returns the number that move on.
    """
    which, first_cells, nodes, n_left = flight[0], flight[1], flight[2], 0
    for _ in range(PLAIN_STEPS if rows.are_plain else 0):
        for at in range(n_moving):
            hop = hops[nodes[at]]
            nodes[at] = hop["child"] + np.uint32(
                rows.flat_cells[first_cells[at] + hop["column"]] > hop["threshold"]
            )
    for _ in range(0 if rows.are_plain else QUICK_STEPS):
        for at in range(n_moving):
            node = nodes[at]
            taken = _step_at(hops[node], steps, rows, first_cells[at])
            stays = taken >> 63  # a mask, so that there is no jump
            nodes[at] = signed(node) & stays | signed(hops[node]["child"]) + taken & ~stays
    for at in range(n_moving):
        row, first_cell, node, left = which[at], first_cells[at], nodes[at], unsigned(n_left)
        taken = _step_at(hops[node], steps, rows, first_cell)
        which[left], first_cells[left], nodes[left], ends[row] = (
            row,
            first_cell,
            signed(hops[node]["child"]) + taken,
            node,
        )
        n_left += taken >= 0
    return n_left


@step
def _touch(array: NDArray[Any], start: int, stop: int) -> int:
    """Bring a stretch into the cache in the order of memory, which is far quicker than as rows come to need it."""
    touched = 0
    for at in range(start, stop, LINE_BYTES // array.itemsize):
        touched += array[np.uintp(at)] == 0
    return touched


@step
def _descend(hops: Records, steps: Ints, rows: Rows, listed: Ints, flight: Ints, ends: Ints) -> None:
    """Take each listed row from the node `ends[row]` to the first that gives it no branch."""
    width, n_started, n_moving = rows.cells.shape[1], 0, 0
    while n_moving or n_started < len(listed):
        joining, touched = listed[n_started : n_started + flight.shape[1] - n_moving], 0
        for at in range(len(joining)):
            row, place = joining[at], unsigned(n_moving + at)
            flight[0, place], flight[1, place], flight[2, place] = row, row * width, ends[row]
        for column in range(0, width if width <= NARROW_ROW else 0, LINE_BYTES // 8):
            for at in range(len(joining)):
                touched += rows.cells[joining[at], unsigned(column)] == 0
        ends[-1], n_started = touched, n_started + len(joining)  # stored, so that the reads are not dropped
        n_moving = _fly(hops, steps, rows, flight, n_moving + len(joining), ends)


@kernel
def add_outputs(
    grove: Grove,
    trees: tuple[int, int],
    no_routes: Routes,
    rows: Rows,
    waiting: Bools,
    flight: Ints,
    scratch: Ints,
    sums: Floats,
) -> int:
    """Add to `sums[row, output]` what a range of trees give for the rows that are `waiting[tree of the range, row]`.

    Those that a tree cannot finish stay waiting, and their number is returned. Outputs past `sums` are dropped.
    `flight[3, n]` and `scratch[4, row + 1]` are scratch.
    """
    n_held, listed, ends, firsts, stops = 0, scratch[0], scratch[1], scratch[2], scratch[3]
    for tree in range(trees[0], trees[1]):
        start, stop, wanted, n_listed = (
            grove.starts[tree],
            grove.starts[tree + 1],
            waiting[tree - trees[0]],
            0,
        )
        hops, steps, last_output = (
            grove.hops[start[NODE] :],
            grove.steps[start[STEP] :],
            grove.last_output[start[NODE] :],
        )
        groups, bounds, terms = (
            grove.groups[start[GROUP] :],
            grove.bounds[start[BOUND] :],
            grove.terms[start[TERM] :],
        )
        routes = Routes(
            grove.tests[start[ASKED] :], no_routes.links, no_routes.surrogates, groups, bounds, terms
        )
        for row in range(len(wanted)):
            listed[unsigned(n_listed)], ends[row], firsts[row], stops[row] = row, 0, 0, 0
            n_listed += wanted[row]
        is_busy = n_listed * NODES_PER_ROW > stop[NODE] - start[NODE]
        if is_busy:
            ends[-1] = _touch(grove.steps, start[STEP], stop[STEP])
            for node in range(0, stop[NODE] - start[NODE], LINE_BYTES // HOP_BYTES):
                ends[-1] += hops[unsigned(node)]["child"]
        while n_listed:
            _descend(hops, steps, rows, listed[:n_listed], flight, ends)
            stopped, n_listed = listed[:n_listed], 0
            for row in stopped:
                node, taken = ends[row], NONE
                if not rows.are_plain:
                    taken = _step_at(hops[node], steps, rows, unsigned(row * rows.cells.shape[1]))
                if taken == ASK:
                    test, way = (
                        routes.tests[hops[node]["child"]],
                        grove.ways[start[ASKED] + hops[node]["child"]],
                    )
                    value = value_of(test, routes, rows.cells, row)
                    taken = branch_of_value(test, routes, value) if value == value else way[1]
                    listed[n_listed], ends[row] = row, way[0] + taken
                    n_listed += taken >= 0
                if taken == NONE:
                    wanted[row], stops[row] = False, last_output[node]
                    firsts[row] = last_output[unsigned(node - 1)] if node else 0
                n_held += taken == MISSING
        if is_busy:
            ends[-1] = _touch(grove.values, start[OUTPUT], stop[OUTPUT]) + _touch(
                grove.outputs, start[OUTPUT], stop[OUTPUT]
            )
        outputs, values = grove.outputs[start[OUTPUT] :], grove.values[start[OUTPUT] :]
        for row in range(len(wanted)):
            at, last = firsts[row], stops[row]
            while at < last and outputs[at] < sums.shape[1]:
                sums[row, unsigned(outputs[at])] += values[at]
                at = unsigned(at + 1)
    return n_held
