import attrs
import numpy as np

from dtcore.plugin import Component, Floats, Ints, Recount, Structure, hookimpl, number
from dtcore.plugin.compiled import brief_kernel


@attrs.frozen
class Shrinkage(Component):
    """Frequencies or means, drawn towards the ancestors' (Agarwal et al. 2022).

    The change from a node of weight w to its child is divided by 1 + `strength` / w.
    """

    strength: float = number(10, least=0, most=1e100)

    @hookimpl
    def dtcore_leaf(self, structure: Structure, counts: Floats, rows: Recount) -> Floats:
        weight, above = counts.sum(axis=1, keepdims=True), structure.parents[1:]
        plain = rows.target.estimate(rows)
        values = plain.copy()
        values[1:] = (plain[1:] - plain[above]) * (weight / (weight + self.strength))[above]
        _add_down(structure.parents, values)
        return (
            np.maximum(values, 0) if rows.target.dataset.target.categories else values
        )  # rounding can leave -1e-17


@brief_kernel
def _add_down(parents: Ints, steps: Floats) -> None:
    for node in range(1, len(parents)):
        for at in range(steps.shape[1]):
            steps[node, at] += steps[parents[node], at]
