"""A tree in which each row takes one path, as the nested nodes of a TreeModel.

A row takes the first child whose predicate holds. If none does, the tree refuses it, and gives no prediction.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from dtcore.export.pmml.markup import quoted
from dtcore.export.pmml.predicates import ALWAYS, NEVER, Predicates, either
from dtcore.kernels.records import NONE

if TYPE_CHECKING:
    from dtcore.tree.tree import Tree

MAX_NESTING = 40
"""Parsers limit the depth of a document. Below this, a node's largest subtree is written among its children."""


def nodes(tree: "Tree", predicates: Predicates, scores: "Scores") -> str:
    """The root's element."""
    structure = tree.structure
    tests, links, shares = structure.tests.tolist(), structure.links.tolist(), structure.shares.tolist()
    depths, weights = structure.depths.tolist(), structure.counts.sum(axis=1).tolist()
    sizes = structure.subtree_sums(np.ones(tree.n_nodes)).tolist() if tree.depth > MAX_NESTING else []
    lines: list[str] = []
    to_do: list[str | tuple[int, str]] = [(0, ALWAYS)]
    while to_do:
        if isinstance(step := to_do.pop(), str):
            lines.append(step)
            continue
        node, predicate = step
        first, n_children, _, _ = link = links[node]
        if not n_children:
            lines.append(scores.end(node, str(node), weights[node], predicate))
            continue
        if predicate != ALWAYS or depths[node] <= MAX_NESTING:
            lines.append(f'<Node id="{node}" recordCount="{weights[node]!r}">{predicate}')
            to_do.append("</Node>")
        by_branch, unplaced = predicates.of_node(tests[node], link)
        if (leftover := by_branch.pop(NONE, NEVER)) != NEVER:
            lines.append(scores.end(node, f"{node} itself", weights[node], leftover))
        # The child for missing values comes last, and so needs no predicate.
        last = next((branch for branch in range(n_children) if shares[first + branch]), None)
        if last is not None:
            if depths[node] >= MAX_NESTING:
                by_branch[last] = either(by_branch.get(last, NEVER), unplaced)
                last = max(by_branch, key=lambda branch: sizes[first + branch])
            by_branch.pop(last, None)
            to_do.append((first + last, ALWAYS))
        to_do += [(first + branch, own) for branch, own in reversed(by_branch.items())]
    return "\n".join(lines)


class Scores:
    """What a tree gives the rows that end at a node: a class and all probabilities, or one of its numbers."""

    def __init__(self, tree: "Tree", classes: Sequence[str], output: int = 0) -> None:
        self._classes, self._labels = list(map(quoted, classes)), tree.labels.tolist()
        self._values = (tree.values if classes else tree.values[:, output]).tolist()

    def end(self, node: int, name: str, weight: float, predicate: str) -> str:
        values, start = self._values[node], f'<Node id="{name}" recordCount="{weight!r}" score='
        if not self._classes:
            return f'{start}"{values!r}">{predicate}</Node>'
        # The counts follow the probabilities, since some programs work those out from the counts.
        total = weight or 1.0
        parts = [
            f'<ScoreDistribution value={label} recordCount="{total * value!r}" probability="{value!r}"/>'
            for label, value in zip(self._classes, values, strict=True)
        ]
        return f"{start}{self._classes[self._labels[node]]}>{predicate}{''.join(parts)}</Node>"
