"""The ranges of `monotonic`. A node's value is its number, or its later class's probability."""

import numpy as np
from numpy.typing import ArrayLike

from dtcore.plugin import TIE_TOLERANCE, Bools, Candidates, Context, Floats, Ints, Structure
from dtcore.plugin.compiled import Sweep, brief_kernel, by_branch, ends_in_cut, kernel, step

UNLIMITED = (-np.inf, np.inf)


def narrowed(above: Floats, parents: Ints, direction: Ints, values: Floats, weight: Floats) -> Floats:
    """`[child, (low, high)]`, from `above[parent]`. `direction[child]` orders it after the child before it."""
    ranges = np.vstack([above, np.empty((len(parents), 2))])
    _narrow(parents.copy(), direction, values.copy(), weight.copy(), ranges)
    return ranges[len(above) :]


def clipped(structure: Structure, values: ArrayLike, directions: Ints) -> Floats:
    """`values[node, output]`, with each node's held within its range."""
    values = np.array(values, np.float64).reshape(structure.n_nodes, -1)
    parents, tests = structure.parents[1:], structure.tests
    branch = np.arange(1, structure.n_nodes) - structure.links["first_child"][parents]
    # Rising values take the branches from 0 to `otherwise`. Any later one is for missing values alone.
    direction = directions[tests["column"][parents]] * (
        (branch > 0) & (branch <= tests["otherwise"][parents])
    )
    weight = structure.counts[1:].sum(axis=1)
    ranges = narrowed(np.array([UNLIMITED]), parents, direction, values[1:, -1], weight)
    held = np.append(values[0, -1], values[1:, -1].clip(*ranges.T))
    moved = held != values[:, -1]
    values[moved, 0] = 1 - held[moved]  # of the earlier class; a number is overwritten next
    values[:, -1] = held
    return values


@brief_kernel
def _narrow(parents: Ints, direction: Ints, values: Floats, weight: Floats, ranges: Floats) -> None:
    """Fill the last `ranges`, one for each child. A parent comes before its children."""
    own = ranges[len(ranges) - len(parents) :]
    for child in range(len(parents)):
        own[child, 0], own[child, 1] = ranges[parents[child], 0], ranges[parents[child], 1]
        values[child] = min(max(values[child], own[child, 0]), own[child, 1])
        if direction[child]:
            way, before, total = direction[child], child - 1, weight[child - 1] + weight[child]
            rise = values[child] - values[before]
            # Two that are out of order meet nearer to the heavier.
            middle = values[before] + rise * (weight[child] / total if way * rise < 0 < total else 0.5)
            middle = min(max(middle, own[before, 0]), own[before, 1])
            own[before, (1 + way) // 2] = own[child, (1 - way) // 2] = middle
            values[child] = min(max(values[child], own[child, 0]), own[child, 1])


def keep_order(candidates: Candidates, directions: Ints, ranges: Floats, context: Context) -> Bools | None:
    """`[candidate]`: whether the values of its branches' known rows are in order, and within their node's range."""
    nodes, direction = candidates.nodes, directions.take(candidates.column)
    if not direction.any():
        return None
    # A number's sums are of its distances from the node's mean.
    is_number = len(context.target.quantities) > 0
    limits = np.column_stack([ranges - nodes.means if is_number else ranges, np.sqrt(nodes.variance)])
    allowed = np.ones(len(candidates), np.bool_)
    if candidates.sweep is not None:
        _check_sweep(candidates.sweep, direction, candidates.node, limits, allowed)
        return allowed
    if context.has_missing:  # a test of known against missing has no order
        direction *= (candidates.known_share < 1) | (candidates.spread(nodes.missing_weight) == 0)
    tables, statistic = by_branch(candidates.statistics), nodes.own_sums.start if is_number else 1
    _check_tables(tables, context.n_classes, statistic, direction, candidates.node, limits, allowed)
    return allowed


@step
def _are_in_order(before: float, after: float, way: int, limits: Floats) -> bool:
    """`limits` are the node's low, high and standard deviation."""
    slack, lower, upper = (
        TIE_TOLERANCE * limits[2],
        before if way > 0 else after,
        after if way > 0 else before,
    )
    return bool((limits[0] - slack <= lower) & (lower <= upper + slack) & (upper <= limits[1] + slack))


@kernel
def _check_tables(
    tables: Floats,
    n_classes: int,
    statistic: int,
    direction: Ints,
    node: Ints,
    limits: Floats,
    allowed: Bools,
) -> None:
    for at in range(len(allowed)):
        before = np.nan
        for branch in range(len(tables) if direction[at] else 0):
            weight = tables[branch, 0, at] + (tables[branch, 1, at] if n_classes == 2 else 0.0)
            if weight > 0:
                value = tables[branch, statistic, at] / weight
                if before == before:
                    allowed[at] &= _are_in_order(before, value, direction[at], limits[node[at]])
                before = value


@kernel
def _check_sweep(sweep: Sweep, direction: Ints, node: Ints, limits: Floats, allowed: Bools) -> None:
    first, weight, sums, is_number, cut = (
        sweep.first,
        sweep.upto[0],
        sweep.upto[-1],
        sweep.known.shape[1] == 1,
        0,
    )
    for group in range(len(first) - 1):
        last, below, so_far = first[group + 1] - 1, 0.0, 0.0
        for run in range(first[group], last):
            so_far = sums[run] if is_number else so_far + sweep.classes[run] * (weight[run] - below)
            below = weight[run]
            if ends_in_cut(sweep.ends[run]):
                if direction[cut]:
                    rest = (sums[last] if is_number else sweep.known[group, 1]) - so_far
                    after = rest / (weight[last] - below)
                    allowed[cut] = _are_in_order(so_far / below, after, direction[cut], limits[node[cut]])
                cut += 1
