"""Have the values of categorical columns grouped into branches, and record each column's test."""

import functools

import numpy as np

from dtcore.arrays import Ints, frozen
from dtcore.hooks.candidates import Candidates, Values
from dtcore.hooks.context import Context
from dtcore.hooks.manager import Hooks
from dtcore.hooks.nodes import OpenNodes
from dtcore.index.ranked import RankedTests
from dtcore.kernels.layouts import COLUMN, NODE, BestSplits
from dtcore.kernels.records import CATEGORIES, NO_TEST, NONE
from dtcore.kernels.values import FIRST, WIDTH, merge_values
from dtcore.rows.ordering import InOrder, order_tests
from dtcore.rows.segments import Segments
from dtcore.rows.tables import list_values, padded_tables
from dtcore.tree.structure import offsets, spans
from dtcore.tuning import Tuning


def search_groupings(
    nodes: OpenNodes, segments: Segments, best: BestSplits, hooks: Hooks, context: Context, tuning: Tuning
) -> None:
    if not segments.n_segments or not (tests := list_values(segments, nodes._rows.index.codes, best)).size:
        return
    room = tuning.table_cells // best.statistics.shape[1]
    widest = int(np.maximum.reduce(tests[WIDTH]))
    if widest * tests.shape[1] <= room // 2:
        _group(nodes, tests, widest, best, hooks, context)
        return
    # Tables of like width go together, so that little of each is padding.
    tests = tests.take((-tests[WIDTH].clip(max=2**15 - 1)).astype(np.int16).argsort(kind="stable"), 1)
    while tests.size:
        widest = int(np.maximum.reduce(tests[WIDTH]))
        n_alike = int(np.count_nonzero(tests[WIDTH] >= widest * 2 // 3 + 1))
        size = max(1, min(room // widest, max(n_alike, room // 4 // widest)))
        _group(nodes, tests[:, :size], widest, best, hooks, context)
        tests = tests[:, size:]


def _group(
    nodes: OpenNodes, tests: Ints, widest: int, best: BestSplits, hooks: Hooks, context: Context
) -> None:
    node, column, first, width = tests[NODE], tests[COLUMN], tests[FIRST], tests[WIDTH]
    values = Values(nodes, padded_tables(best.statistics, first, width, widest), node, column)
    n_values = values.n_values = frozen(width.copy())

    def find_order(n_branches: int) -> InOrder:
        return order_tests(nodes._rows, node.copy(), _as_tests(best, column, first, n_values), n_branches)

    values._find_order = functools.partial(find_order, widest)
    grouping, grouped = hooks.group(values, context), Candidates(nodes, values.statistics, node, column)
    if grouping is not values.one_each:
        merge_values(grouping, first, width, best.branches, best.statistics, np.empty(widest, np.int64))
        widest = max(2, int(np.maximum.reduce(width)))
        grouped = Candidates(nodes, padded_tables(best.statistics, first, width, widest), node, column)
    grouped.n_values = n_values
    grouped._find_order = functools.partial(find_order, widest)
    scores = context.assess(grouped)
    best.score[node, column], best.n_branches[node, column] = scores, width * (scores > -np.inf)
    context.check()


def _as_tests(best: BestSplits, column: Ints, first: Ints, n_values: Ints) -> RankedTests:
    records, listed = NO_TEST.repeat(len(column)), spans(first, n_values)
    records["kind"], records["column"] = CATEGORIES, column
    records["first_value"], records["n_values"] = offsets(n_values), n_values
    groups = np.stack([best.codes[listed], best.branches[listed]], axis=1)
    return RankedTests(records, np.full(len(column), NONE, np.int32), groups)
