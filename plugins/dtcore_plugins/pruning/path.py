"""The nested subtrees among which cost-complexity pruning chooses."""

from typing import Any

import attrs
import numpy as np

import dtcore
from dtcore.plugin import Floats, Ints

PRINTED_STEPS = 40
"""A longer path is printed in part: its ends, and the steps around the chosen one."""


@attrs.frozen(eq=False, repr=False)
class PruningPath:
    """Each array has an entry for each subtree, from the largest to the lone root.

    Costs, and the price `alpha` of a leaf, are per unit of training weight.
    """

    alphas: Floats
    """The least alpha at which the subtree is the cheapest."""
    n_leaves: Ints
    costs: Floats
    """On the training rows."""
    chosen: int
    """The position of the subtree that was kept."""
    cv_costs: Floats | None = None
    """The errors on held-out rows; None where nothing was cross-validated."""
    cv_errors: Floats | None = None
    """The standard errors of `cv_costs`, from their spread over the folds."""

    @property
    def alpha(self) -> float:
        """Give this to `cost_complexity` to get the same tree without cross-validation."""
        return float(self.alphas[self.chosen])

    def __len__(self) -> int:
        return len(self.alphas)

    def plot(self, *args: Any, **options: Any) -> Any:
        """Draw the costs against the size. See `dtcore.pictures.plot_pruning_path`."""
        return dtcore.pictures.plot_pruning_path(self, *args, **options)

    def __repr__(self) -> str:
        named = {"alpha": self.alphas, "leaves": self.n_leaves, "cost": self.costs}
        if self.cv_costs is not None and self.cv_errors is not None:
            named |= {"cv cost": self.cv_costs, "cv error": self.cv_errors}
        steps = np.arange(len(self))
        if len(self) > PRINTED_STEPS:
            distances = np.abs(steps[:, None] - [0, self.chosen, len(self) - 1]).min(axis=1)
            steps = steps[distances < PRINTED_STEPS // 4]
        lines = ["".join(f"{name:>12}" for name in named)]
        for step, gap in zip(steps.tolist(), np.diff(steps, prepend=-1), strict=True):
            cells = (_five_digits(values[step]).rjust(12) for values in named.values())
            lines += [f"{'...':>12}"] * int(gap > 1)
            lines.append("".join(cells) + ("  <- chosen" if step == self.chosen else ""))
        return "\n".join(lines)


def _five_digits(number: float) -> str:
    """No whole digit is rounded away, unless there are too many for the column."""
    return f"{number:.0f}" if 10**4 <= abs(number) < 10**11 else f"{number:.5g}"
