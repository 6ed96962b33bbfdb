"""With w a child's weight, W its parent's, and the log-likelihood that their test gains as its evidence:

    information = w * (W - w) / W * (1 + evidence / 50)
    value       = parent's value + (child's mean - parent's mean) * information / (information + strength)

That is ridge regression on the difference that each test makes, so the tree's overall mean stays right.
"""

import attrs
import numpy as np

from dtcore.plugin import Component, Context, Floats, Ints, Recount, Structure, hookimpl, number
from dtcore.plugin.compiled import kernel, x_log2_x

UNTUNED_STRENGTH = 2.0

CLEAR_NATS = 50.0
"""Evidence far above this lifts the damping, so that a plain effect is not blurred for the sake of doubtful ones."""

DOUBT = 0.05
"""However pure a node is, its classes keep what this many rows, in the root's proportions, would give them."""

MOST_WEIGHT = 1e9
"""A heavier node would round a probability to 1."""


@attrs.frozen
class Smoothed(Component):
    """Frequencies or means, with each test's effect damped by how few rows its smaller side has.

    No probability is 0 or 1. Without `strength`, the pruner `tuned` chooses it; with no such pruner it is 2.
    """

    strength: float | None = number(None, least=0, most=1e100)

    @hookimpl
    def dtcore_leaf(self, structure: Structure, rows: Recount, context: Context) -> Floats:
        strength = self.strength
        if strength is None:
            strength = context.notes["tuning"].strength if "tuning" in context.notes else UNTUNED_STRENGTH
        plain, weight = np.array(rows.target.estimate(rows), order="C"), np.array(rows.weight)
        values, are_shares = plain.copy(), not context.is_regression
        if are_shares:  # half a row, shared among the classes, so that even an absent one is possible
            values[0] = (plain[0] * weight[0] + 0.5 / plain.shape[1]) / (weight[0] + 0.5)
        evidence = np.zeros(len(weight))
        counts, means, variances = map(np.array, (rows.counts, rows.means, rows.variances))
        _weigh_tests(structure.parents, weight, counts, means, variances, evidence)
        _step_down(structure.parents, weight, evidence, plain, float(strength), are_shares, values)
        return values if are_shares else values.clip(plain.min(axis=0), plain.max(axis=0))


@kernel
def _weigh_tests(
    parents: Ints, weight: Floats, counts: Floats, means: Floats, variances: Floats, nats: Floats
) -> None:
    for node in range(1, len(parents)):
        parent = parents[node]
        for label in range(counts.shape[1]):
            if counts[node, label] > 0:
                expected = counts[parent, label] * (weight[node] / weight[parent])
                nats[parent] += np.log(2.0) * expected * x_log2_x(counts[node, label] / expected)
        for at in range(means.shape[1]):
            if variances[parent, at] > 0:
                nats[parent] += (
                    (means[node, at] - means[parent, at]) ** 2 / variances[parent, at] * weight[node] / 2
                )


@kernel
def _step_down(
    parents: Ints,
    weight: Floats,
    evidence: Floats,
    plain: Floats,
    strength: float,
    are_shares: bool,
    values: Floats,
) -> None:
    for node in range(1, len(parents)):
        parent, total = parents[node], 0.0
        information = weight[node] * max(1 - weight[node] / weight[parent], 0.0) if weight[node] else 0.0
        information *= 1 + evidence[parent] / CLEAR_NATS
        trust = information / (information + strength) if information else 0.0
        doubt = DOUBT / (1 + min(weight[node], MOST_WEIGHT))
        for at in range(values.shape[1]):
            value = values[parent, at] + trust * (plain[node, at] - plain[parent, at])
            if are_shares:  # the step was measured from the parent's plain share, so it could pass 0
                value = max(value, (1 - trust) * values[parent, at], doubt * values[0, at])
            values[node, at] = value
            total += value
        for at in range(values.shape[1] if are_shares else 0):
            values[node, at] /= total
