"""Put a column's values in a line, so that those with like targets are neighbours."""

import numpy as np

from dtcore.plugin import TIE_TOLERANCE, Bools, Context, Floats, Ints, Values
from dtcore.plugin.compiled import kernel, step

POWER_STEPS = 8
"""Steps towards the principal component. Where more would be needed, the second is nearly as good a line."""

NOISE = 1e-12
"""Means that differ by this part of a regression target's standard deviation differ only by rounding."""


def order_values(values: Values, tables: Floats, context: Context, few: int) -> tuple[Ints, Bools]:
    """`[candidate, rank]`: the values in order; `[candidate]`: whether their means truly lie on a line.

    They do with two classes or one sum. If not, they are ordered along their first principal component, or
    not at all if they are `few`. Values that tie keep the order of their categories.
    """
    (width, _, size), n_statistics = tables.shape, values.nodes.own_sums.stop
    keys, on_line = np.full((size, width), np.inf), np.empty(size, np.bool_)
    has_sums = len(context.target.quantities) > 0
    noise = NOISE * np.sqrt(values.nodes.variance[values.node]) if has_sums else np.full(size, NOISE)
    scratch, direction = np.empty((n_statistics + 1, width)), np.empty(n_statistics)
    _place(tables, values.n_values, context.n_classes, few, noise, scratch, direction, keys, on_line)
    return keys.argsort(axis=1, kind="stable"), on_line


@kernel
def _place(
    tables: Floats,
    n_values: Ints,
    n_classes: int,
    few: int,
    noise: Floats,
    scratch: Floats,
    direction: Floats,
    keys: Floats,
    on_line: Bools,
) -> None:
    for candidate in range(len(keys)):
        key, weight = keys[candidate, : n_values[candidate]], scratch[-1]
        total, n_varying, n_present = 0.0, 0, 0
        for value in range(len(key)):
            weight[value] = key[value] = 0.0
            for label in range(n_classes):
                weight[value] += tables[value, label, candidate]
            total += weight[value]
        for statistic in range(n_classes == 1, len(direction)):
            own, deviation, mean = tables[:, statistic, candidate], scratch[n_varying], 0.0
            for value in range(len(key)):
                mean += own[value]
            if mean > 0 or statistic >= n_classes:
                for value in range(len(key)):
                    deviation[value] = own[value] / weight[value] - mean / total
                n_varying += 1
                n_present += statistic < n_classes
        on_line[candidate] = n_varying - (n_present > 0) <= 1  # the classes' shares add up to 1
        if on_line[candidate]:
            for value in range(len(key) if n_varying else 0):
                key[value] = scratch[n_varying - 1, value]
        elif len(key) > few:
            _project(scratch, n_varying, weight, direction, key)
        resolution = noise[candidate]
        for value in range(len(key)):
            resolution = max(resolution, TIE_TOLERANCE * abs(key[value]))
        for value in range(len(key) if resolution > 0 else 0):
            key[value] = np.rint(key[value] / resolution)


@step
def _project(deviations: Floats, n_varying: int, weight: Floats, direction: Floats, key: Floats) -> None:
    """Power iteration on `deviations[statistic, value]`, from the statistic that varies most."""
    most = 0.0
    for statistic in range(n_varying):
        variation = 0.0
        for value in range(len(key)):
            variation += weight[value] * deviations[statistic, value] ** 2
        if variation > most * (1 + TIE_TOLERANCE):
            most = variation
            for value in range(len(key)):
                key[value] = deviations[statistic, value]
    for _ in range(POWER_STEPS if most > 0 else 0):
        largest = 0.0
        for statistic in range(n_varying):
            along = 0.0
            for value in range(len(key)):
                along += weight[value] * key[value] * deviations[statistic, value]
            direction[statistic], largest = along, max(largest, abs(along))
        for statistic in range(n_varying):
            along = direction[statistic] / largest
            for value in range(len(key)):
                key[value] = along * deviations[statistic, value] + (key[value] if statistic else 0.0)
