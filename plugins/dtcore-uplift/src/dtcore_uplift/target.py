"""The effects of some treatments against a control, and the loss by which a tree of them is pruned."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from dtcore.plugin import (
    WEIGHT_TOLERANCE,
    Bools,
    Context,
    Dataset,
    Floats,
    Ints,
    RecipeError,
    Recount,
    Summary,
    Target,
)


def ratio(above: Floats, below: Floats) -> Floats:
    """0 where there is nothing to divide by."""
    return above / np.where(below > 0, below, np.inf)


class Trial(NamedTuple):
    """What is known from the rows that the tree grows on. Arm 0 is the control."""

    read: Callable[[Dataset], Ints]
    """Gives each row's arm."""
    treatments: tuple[str, ...]
    shares: Floats
    """`[arm]`"""
    means: Floats
    """`[arm]`"""

    @classmethod
    def of(
        cls, read: Callable[[Dataset], Ints], names: tuple[str, ...], arm: Ints, y: Floats, weights: Floats
    ) -> Self:
        sizes = np.bincount(arm, weights)
        return cls(read, names, sizes / sizes.sum(), np.bincount(arm, weights * y) / sizes)


class Effects(Target):
    """A row's label is its arm. Its quantities are transformed outcomes, whose expectations are the effects."""

    def __init__(self, dataset: Dataset, trial: Trial) -> None:
        self.trial, arm, names = trial, trial.read(dataset), trial.treatments
        signs = (arm == np.arange(1, len(names) + 1)[:, None]) - (arm == 0).astype(np.float64)
        surprise = (dataset.y - trial.means[arm]) / trial.shares[arm]
        super().__init__(
            dataset, (trial.means[1:] - trial.means[0])[:, None] + signs * surprise, arm, len(names) + 1
        )
        ends = [f" of {name}" for name in names] if len(names) > 1 else [""]
        self.outputs = (
            *(kind + end for kind in ("effect", "error") for end in ends),
            *("control", *(f"treated{end.replace('of', 'with', 1)}" for end in ends)),
        )
        self.n_predicted = len(names)

    def of(self, dataset: Dataset) -> Self:
        return type(self)(dataset, self.trial)

    def is_mixed(self, nodes: Summary) -> Bools:
        """Without the control and a treatment, there is no effect to tell apart."""
        return (nodes.counts[:, 0] > 0) & (nodes.minority >= WEIGHT_TOLERANCE) & (self.variance(nodes) > 0)

    def _by_arm(self, rows: Recount, by_part: Floats) -> Floats:
        """`[node, arm]`: weighted sums."""
        return rows.sums((self.labels[rows.parts.row, None] == np.arange(self.n_labels)) * by_part[:, None])

    def _outcomes(self, rows: Recount) -> Floats:
        """`[part]`, from the control's mean, so that a large offset costs no precision."""
        return self.dataset.y[rows.parts.row] - self.trial.means[0]  # type: ignore[no-any-return]

    def estimate(self, rows: Recount) -> Floats:
        y = self._outcomes(rows)
        # A relative weight is one row's, however large. A count is that many rows'.
        unit = np.ones(len(y)) if self.dataset.weights_are == "counts" else rows.parts.weight
        weight, total, units, first, second = (
            self._by_arm(rows, terms) for terms in (np.ones(len(y)), y, unit, unit * y, unit * y * y)
        )
        means, n_rows = ratio(total, weight), ratio(weight**2, units)
        scatter = np.maximum(second - 2 * means * first + means**2 * units, 0)
        variances = ratio(scatter * n_rows, units * (n_rows - 1))
        variances = _or_ancestors(variances, n_rows >= 2 - WEIGHT_TOLERANCE, rows.parents)
        has_both = (weight[:, 1:] > 0) & (weight[:, :1] > 0)
        noise = ratio(variances, np.maximum(n_rows, 1))
        effects, errors = means[:, 1:] - means[:, :1], np.sqrt(noise[:, 1:] + noise[:, :1])
        known = np.hstack([has_both, has_both, weight > 0])
        return _or_ancestors(np.hstack([effects, errors, means + self.trial.means[0]]), known, rows.parents)

    def loss(self, values: Floats, rows: Recount) -> Floats:
        """The squared error of the outcomes, given the effect and whatever level fits the node's rows best.

        So a test earns nothing by predicting the outcome, only by predicting the effect.
        """
        y = self._outcomes(rows)
        weight, total, squares = (self._by_arm(rows, terms) for terms in (np.ones(len(y)), y, y * y))
        means = ratio(total, weight)
        within, miss = (
            np.maximum(squares - total * means, 0),
            means[:, 1:] - means[:, :1] - values[:, : self.n_predicted],
        )
        return within.sum(axis=1) + (precision(weight) * miss**2).sum(axis=1)  # type: ignore[no-any-return]


def precision(weight: Floats) -> Floats:
    """`[..., treatment]` from `[..., arm]`: the inverse variance of an effect, if each outcome's variance is 1."""
    return ratio(weight[..., 1:] * weight[..., :1], weight[..., 1:] + weight[..., :1])


def _or_ancestors(values: Floats, is_known: Bools, parents: Ints) -> Floats:
    """`[node, ...]`: each value that is not known comes from the nearest node above where it is, or from the root."""
    source, column = np.arange(len(values))[:, None].repeat(values.shape[1], 1), np.arange(values.shape[1])
    while (lacking := ~is_known[source, column] & (source > 0)).any():
        source[lacking] = parents[source[lacking]]
    return values[source, column]


def require_effects(name: str, context: Context) -> None:
    if not isinstance(context.target, Effects):
        raise RecipeError(f"{name} needs a treatment column. Add treatment, or take the recipe uplift.")
