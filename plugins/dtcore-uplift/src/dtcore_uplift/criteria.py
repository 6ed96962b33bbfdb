"""Criteria that score a test by how much the effect differs between its branches."""

import attrs
import numpy as np

from dtcore.plugin import (
    Candidates,
    Component,
    Context,
    DataError,
    Floats,
    Nodes,
    Rows,
    hookimpl,
    number,
    option,
    xlogx,
)
from dtcore_uplift.target import Effects, precision, ratio, require_effects

LEAST_RATE = 1e-6
"""A control's rate is kept this far from 0 and 1, where two of the divergences are infinite."""


def by_arm(rows: Rows, outcome: Floats) -> Floats:
    """`[row, arm]`: its outcome under its own arm, and 0 under the others."""
    return ((rows.label == np.arange(rows.nodes.counts.shape[1])[:, None]) * outcome).T  # type: ignore[no-any-return]


def centred_by_arm(rows: Rows) -> Floats:
    """Outcomes count from their node's least. Sums then keep their precision, and equal outcomes give exactly 0."""
    return by_arm(rows, rows.y - rows.spread(np.minimum.reduceat(rows.y, rows.first[:-1])))


def _noise(context: Context) -> Floats:
    """`[treatment]`: how many times the outcome's variance that of its transformed outcome is."""
    assert isinstance(context.target, Effects)
    return 1 / precision(context.target.trial.shares)


@attrs.frozen
class EffectVariance(Component):
    """The variance of the branches' effects, each weighted by its precision (after Su et al. 2009).

    It is the fall in squared error, for each unit of weight, when each branch gets an effect of its own as well as a
    level of its own. Several treatments each add such a score.
    """

    traits = ("regression", "scale_free")

    @hookimpl
    def dtcore_start(self, context: Context) -> None:
        require_effects("effect_variance", context)

    @hookimpl
    def dtcore_scale(self, nodes: Nodes, context: Context) -> Floats:
        """The outcome's variance, so that a useless test's score times weight is about this."""
        return nodes.variance / _noise(context).sum()  # type: ignore[no-any-return]

    @hookimpl
    def dtcore_statistics(self, rows: Rows) -> Floats:
        return centred_by_arm(rows)

    @hookimpl
    def dtcore_score(self, candidates: Candidates) -> Floats:
        weight = candidates.counts
        means, sureness = ratio(candidates.sums, weight), precision(weight)
        effects = means[:, :, 1:] - means[:, :, :1]
        effects -= ratio((sureness * effects).sum(axis=1), sureness.sum(axis=1))[:, None]
        return (sureness * effects**2).sum(axis=(1, 2)) / weight.sum(axis=(1, 2))  # type: ignore[no-any-return]


@attrs.frozen
class Divergence(Component):
    """The gain in divergence between the arms' rates, for outcomes of 0 and 1 (Rzepakowski and Jaroszewicz 2012).

    Each rate is smoothed with `laplace` more rows of each outcome. Several treatments each add such a score.
    """

    traits = ("regression",)

    measure: str = option("kl", "euclidean", "chi_square")
    laplace: float = number(1, least=0, most=1e100)

    @hookimpl
    def dtcore_start(self, context: Context) -> None:
        require_effects("divergence", context)
        if not np.isin(context.dataset.y, (0, 1)).all():
            raise DataError(
                "divergence takes outcomes of 0 and 1. For other numbers, choose effect_variance."
            )

    @hookimpl
    def dtcore_scale(self, nodes: Nodes, context: Context) -> Floats:
        """About what a useless test's score times weight is."""
        if self.measure == "euclidean":
            return 2 * nodes.variance / len(_noise(context))
        return np.full(len(nodes), _noise(context).mean() / (2 if self.measure == "kl" else 1))

    @hookimpl
    def dtcore_statistics(self, rows: Rows) -> Floats:
        return by_arm(rows, rows.y)

    @hookimpl
    def dtcore_score(self, candidates: Candidates) -> Floats:
        weight, successes = candidates.counts, candidates.sums
        sizes = weight.sum(axis=2)
        after = (sizes * self._divergence(weight, successes)).sum(axis=1) / sizes.sum(axis=1)
        return after - self._divergence(weight.sum(axis=1), successes.sum(axis=1))  # type: ignore[no-any-return]

    def _divergence(self, weight: Floats, successes: Floats) -> Floats:
        """From `[..., arm]`. It is 0 where an arm has no rows."""
        rates = ratio(successes + self.laplace, weight + 2 * self.laplace).clip(0, 1)
        treated, control = rates[..., 1:], rates[..., :1]
        bounded = control.clip(LEAST_RATE, 1 - LEAST_RATE)
        if self.measure == "kl":
            each = (xlogx(treated) + xlogx(1 - treated)) * np.log(2)
            each -= treated * np.log(bounded) + (1 - treated) * np.log1p(-bounded)
        else:
            each = (treated - control) ** 2 * (
                2 if self.measure == "euclidean" else 1 / (bounded * (1 - bounded))
            )
        return (each * (weight[..., 1:] * weight[..., :1] > 0)).sum(axis=-1)  # type: ignore[no-any-return]
