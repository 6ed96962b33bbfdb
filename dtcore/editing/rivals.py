"""The tests that a node could make, in the order in which the recipe would choose them."""

import math
from typing import Any

import attrs
import numpy as np

from dtcore.arrays import Floats
from dtcore.editing.subtrees import SubtreeContext
from dtcore.export import wording
from dtcore.hooks import splits as engine
from dtcore.judging import layout
from dtcore.tree.conditions import Categories, Intervals, Test

_BRANCHES_SHOWN = 4


@attrs.frozen
class Rival:
    """One column's best test."""

    column: str
    test: str
    """In words that `split` takes."""
    score: float
    """The criterion's; NaN for a test that it would never choose."""
    weights: tuple[float, ...]
    """[branch]: the rows with a value, with any class weights and costs."""
    missing: float
    """The weight of the rows without a value."""
    _brief: str = attrs.field(repr=False, eq=False)


class Rivals(tuple[Rival, ...]):
    """They print as a table, the best first."""

    def to_rows(self) -> list[dict[str, Any]]:
        """A dict for each, ready for a data frame."""
        return [attrs.asdict(rival, filter=lambda field, _: field.repr is True) for rival in self]

    def _blocks(self) -> list[layout.Block]:
        if not self:
            return ["No column offers a test here."]
        rows = [["column", "score", "rows by branch", "missing", "test"]]
        for rival in self:
            score = "-" if math.isnan(rival.score) else wording.rounded_text(rival.score, 4)
            sizes = _some(list(map(layout.amount_text, rival.weights)))
            rows.append(
                [
                    wording.value_text(rival.column),
                    score,
                    sizes,
                    layout.amount_text(rival.missing),
                    rival._brief,
                ]
            )
        return [layout.Grid(rows, (0, 4))]

    def __repr__(self) -> str:
        return layout.as_text(self._blocks())

    def _repr_html_(self) -> str:
        return layout.as_html(self._blocks())


def _some(texts: list[str]) -> str:
    more = len(texts) - _BRANCHES_SHOWN
    return " | ".join(texts if more <= 1 else [*texts[:_BRANCHES_SHOWN], f"... and {more:,} more"])


def rank_rivals(context: SubtreeContext, n: int | None) -> Rivals:
    """The recipe chooses a column, then another without that one, and so on. A choice need not go by the score."""
    rivals = context.rivals()
    is_left = rivals.score[0] > -np.inf
    ranked: list[tuple[int, float]] = []
    most = min(int(is_left.sum()), n or len(is_left))
    while len(ranked) < most and (chosen := context._hooks.choose_column(_among(rivals, is_left), context)):
        ranked.append((chosen.column.item(), chosen.score.item()))
        is_left[chosen.column] = False
    unwanted = np.flatnonzero(is_left)[np.argsort(-rivals.score[0, is_left], kind="stable")]
    ranked += [(column, math.nan) for column in unwanted[: most - len(ranked)].tolist()]
    if not ranked:
        return Rivals()
    splits = rivals.take(np.zeros(len(ranked), np.int64), np.array([column for column, _ in ranked]))
    weights = np.split(splits.branch_weight, splits.first[1:-1])
    scores = (score for _, score in ranked)
    return Rivals(map(_rival, splits.tests(), scores, weights, splits.missing_weight.tolist()))


def _among(rivals: engine.Rivals, columns: Any) -> engine.Rivals:
    best = rivals._best._replace(
        score=np.where(columns, rivals.score, -np.inf), n_branches=rivals.n_branches * columns
    )
    taken = ~columns & (rivals.score > -np.inf)
    return engine.Rivals(rivals.nodes, best, rivals.tried & ~taken, rivals._proposed)


def _rival(test: Test, score: float, weights: Floats, missing: float) -> Rival:
    named = test.conditions()[: None if isinstance(test, Categories | Intervals) else 1]
    whole, brief = ([wording.condition_text(one, full=full) for one in named] for full in (True, False))
    return Rival(test.column.name, " | ".join(whole), score, tuple(weights.tolist()), missing, _some(brief))
