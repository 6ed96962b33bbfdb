"""CHAID's merging: join the two groups of values that differ least, until all differ significantly."""

import math
from typing import NamedTuple

import numpy as np

from dtcore.plugin import TIE_TOLERANCE, Context, Floats, Ints, OpenNodes
from dtcore.plugin.compiled import kernel, step
from dtcore_plugins.criterion.p_values import surprise, tested
from dtcore_plugins.missing.floating import Floating, size_of_labels

MOST_VALUES = 255
"""The most that are merged pair by pair, which takes time with the cube of their number."""

UNKNOWN = -1.0


class _Rules(NamedTuple):
    is_numeric: bool
    is_ordered: bool
    floats: bool
    """Whether the missing rows take part."""
    significant: float
    """The surprise from which two groups stay apart."""
    most_groups: int


def missing_floats(context: Context) -> bool:
    return any(isinstance(one, Floating) for one in context.recipe.components)


def merged(
    tables: Floats,
    first: Ints,
    least: Floats,
    nodes: OpenNodes,
    context: Context,
    *,
    level: float,
    is_ordered: bool,
) -> Ints:
    """`[value]`: the first value of its group, counted from its column's first.

    Column i has `tables[first[i] : first[i + 1]]`. The last of these is for its missing rows, even if it has none.
    A group that is lighter than `least[i]` is merged whatever its p-value. Two groups always remain.
    """
    is_numeric, groups = len(context.target.quantities) > 0, np.empty(len(tables), np.int64)
    rules = _Rules(is_numeric, is_ordered, missing_floats(context), -math.log(level), nodes.most_branches)
    sizes, tables = tables[:, : context.n_classes] @ size_of_labels(context), tested(tables, nodes, context)
    apart = np.empty((np.diff(first).max(),) * 2)
    _merge_each(tables, sizes, first, least, rules, apart, np.empty((3, tables.shape[1])), groups)
    return groups


@kernel
def _merge_each(
    tables: Floats,
    sizes: Floats,
    first: Ints,
    least: Floats,
    rules: _Rules,
    apart: Floats,
    pair: Floats,
    groups: Ints,
) -> None:
    for test in range(len(least)):
        start, last = first[test], first[test + 1] - 1
        floats = rules.floats and sizes[last] > 0
        groups[last], stop = last - start, last + floats
        table, size, group = tables[start:stop], sizes[start:stop], groups[start:stop]
        floating = last - start
        for value in range(len(group)):
            group[value], apart[value, : len(group)] = value, UNKNOWN
        for n_groups in range(len(group), 2, -1):
            one, other = _closest(table, size, group, floating, np.inf, rules, apart, pair)
            if apart[one, other] >= rules.significant and n_groups <= rules.most_groups:
                one, other = _closest(table, size, group, floating, least[test], rules, apart, pair)
                if one == other:
                    break
            for statistic in range(table.shape[1]):
                table[one, statistic] += table[other, statistic]
            size[one] += size[other] * (other != floating)  # the rules count only the rows with a value
            for value in range(len(group)):
                apart[one, value] = apart[value, one] = UNKNOWN
                group[value] = one if group[value] == other else group[value]


@step
def _closest(
    table: Floats,
    size: Floats,
    group: Ints,
    floating: int,
    light: float,
    rules: _Rules,
    apart: Floats,
    pair: Floats,
) -> tuple[int, int]:
    """The two groups that may merge and differ least, of which one is below `light`; (0, 0) if there are none."""
    best, record = (0, 0), np.inf
    for one in range(len(group)):
        may_merge = True
        for other in range(one + 1, len(group) if group[one] == one else 0):
            if group[other] != other or not (may_merge or other == floating):
                continue
            may_merge = not rules.is_ordered
            if apart[one, other] == UNKNOWN:
                for statistic in range(table.shape[1]):
                    pair[0, statistic], pair[1, statistic] = table[one, statistic], table[other, statistic]
                apart[one, other] = surprise(pair[:2], rules.is_numeric, pair[2])
            if apart[one, other] < record and min(size[one], size[other]) < light:
                best, record = (one, other), apart[one, other] - TIE_TOLERANCE * (1 + apart[one, other])
    return best
