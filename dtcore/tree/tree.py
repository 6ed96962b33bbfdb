"""The tree that users hold."""

from typing import Any

import attrs

from dtcore.arrays import Floats, Ints
from dtcore.data.table import Column
from dtcore.tree.structure import Structure


@attrs.frozen(eq=False, repr=False)
class Tree:
    """A fitted decision tree."""

    columns: tuple[Column, ...]
    target: Column
    structure: Structure
    values: Floats
    """[node, class] probabilities, or [node, 1] predictions of a regression tree."""
    labels: Ints
    """[node]: the class that each node predicts; 0 for regression."""
    recipe: dict[str, Any]
    """The recipe that grew it, as component text by slot."""
    costs: Floats | None = None
    """[true class, predicted class]. With costs, the prediction is the class of least expected cost."""
    notes: dict[str, Any] = attrs.field(factory=dict)
    """What components recorded during the fit, such as a pruning path. Notes are not saved."""
