"""The best threshold on each node's sum, and its evidence: the log-likelihood that it gains, in nats."""

import math

from dtcore.plugin import TIE_TOLERANCE, Floats, Ints
from dtcore.plugin.compiled import kernel, step, x_log2_x
from dtcore_plugins.pruning.oblique.rows import NodeRows
from dtcore_plugins.pruning.oblique.sums import shortest

MOST_EXPLAINED = 1 - 1e-9
"""A cut that leaves no variance would have endless evidence."""


@kernel
def find_cuts(
    rows: NodeRows, values: Floats, order: Ints, least: Floats, blur: Floats, sides: Floats, found: Floats
) -> None:
    """Fill `found[(evidence, threshold), node]`. `order` has each node's rows by rising value, with NaN last.

    Each side needs a weight of `least[node]`, and values within `blur[node]` are not parted. `sides` is scratch.
    """
    left, totals = sides[0], sides[1]
    for node in range(len(least)):
        own, n_known, whole = order[rows.first[node] : rows.first[node + 1]], 0, 0.0
        sides[:] = 0.0
        while n_known < len(own) and values[own[n_known]] == values[own[n_known]]:
            _add(rows, own[n_known], totals)
            whole, n_known = whole + rows.weights[own[n_known]], n_known + 1
        weight, cells, best, record = 0.0, x_log2_x(whole), -1, 0.0
        for at in range(n_known - 1):
            row, label = own[at], rows.labels[own[at]]
            if len(rows.numbers):
                _add(rows, row, left)
            else:
                cells -= x_log2_x(left[label]) + x_log2_x(totals[label] - left[label])
                _add(rows, row, left)
                cells += x_log2_x(left[label]) + x_log2_x(totals[label] - left[label])
            weight += rows.weights[row]
            if values[own[at + 1]] - values[row] <= blur[node] or min(weight, whole - weight) < least[node]:
                continue
            gain = 0.0 if len(rows.numbers) else cells - x_log2_x(weight) - x_log2_x(whole - weight)
            for quantity in range(len(rows.numbers)):
                gain += (
                    (left[quantity] - totals[quantity] * weight / whole) ** 2
                    * whole
                    / (weight * (whole - weight))
                )
            if gain > record + TIE_TOLERANCE * whole:
                best, record = at, gain
        if best >= 0:
            low, high = values[own[best]], values[own[best + 1]]
            found[0, node] = _nats(rows, node, record)
            found[1, node] = shortest(low / 2 + high / 2, (high - low) * 0.24)  # well clear of both


@step
def _add(rows: NodeRows, row: int, sums: Floats) -> None:
    if not len(rows.numbers):
        sums[rows.labels[row]] += rows.weights[row]
    for quantity in range(len(rows.numbers)):
        sums[quantity] += rows.weights[row] * rows.numbers[quantity, row]


@step
def _nats(rows: NodeRows, node: int, gain: float) -> float:
    """From a gain in bits, or in the sum of squares of standardised numbers."""
    if not len(rows.numbers):
        return gain * math.log(2.0)
    weight = rows.weights[rows.first[node] : rows.first[node + 1]].sum()
    return float(-weight / 2 * math.log1p(-min(gain / weight / len(rows.numbers), MOST_EXPLAINED)))
