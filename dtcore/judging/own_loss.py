"""A plugin's own target is judged by its own loss."""

import attrs

from dtcore.data import Dataset, Table, encode_target
from dtcore.data.values import Coded
from dtcore.judging.scores import Figures
from dtcore.rows.recount import FreshRecount
from dtcore.rows.weighing import weighted
from dtcore.targets import Target
from dtcore.tree import Model, Tree


@attrs.frozen
class LossScores:
    loss: float
    weight: float

    def __add__(self, other: "LossScores") -> "LossScores":
        return LossScores(self.loss + other.loss, self.weight + other.weight)

    def figures(self, model: Model) -> Figures:
        return {"loss": self.loss / self.weight}


def own_losses(tree: Tree, trained: Target, rows: Dataset) -> tuple[LossScores, LossScores]:
    """The loss of the tree on some rows, and that of its root alone. `trained` is the target that it grew on."""
    if tree.classes:  # as under `validation=`, a class that is new to the tree is left out
        y = encode_target(Coded(rows.y, rows.target.categories), tree.target)
        rows = attrs.evolve(rows, target=tree.target, y=y).take(y >= 0)
    target = trained.of(attrs.evolve(rows, table=Table.of_cells(tree.columns, tree.encode(rows.table))))
    counted = FreshRecount(tree.structure, target, weighted(rows.sample(), target))
    own, as_parent = (
        target.loss(values, counted) for values in (tree.values, tree.values[tree.structure.parents])
    )
    # As pruners reckon it: the root's loss less what each test saves, which is nothing on a row that it cannot place.
    root, weight = float(own[0]), float(counted.weight[0])
    return LossScores(root - float((as_parent - own)[1:].sum()), weight), LossScores(root, weight)
