"""What decides how a model can be exported."""

from typing import Any

import numpy as np

from dtcore.errors import ExportError
from dtcore.tree.tree import Tree


def trees_of(model: Any, form: str) -> list[Tree]:
    """The trees whose mean is the model's answer."""
    if model.kind not in ("tree", "forest"):
        raise ExportError(
            f"{form} is written for a tree or a forest, and this model is of the kind {model.kind!r}."
        )
    return [model] if isinstance(model, Tree) else list(model._trees)


def shares_rows(tree: Tree) -> bool:
    """Whether some test sends a row with a missing value down several branches."""
    structure = tree.structure
    return bool(np.bincount(structure.parents[1:][structure.shares[1:] > 0], minlength=1).max() > 1)
