"""The sums that the textbooks do by hand: entropy, and each column's gain."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any

import attrs
import numpy as np

from dtcore.arrays import Floats
from dtcore.authoring.where import narrow
from dtcore.builder.fit import fit
from dtcore.data import prepare
from dtcore.data.table import find_columns
from dtcore.data.targets import read_vector
from dtcore.export.wording import rounded_text, value_text
from dtcore.hooks.components import text_of
from dtcore.hooks.logarithm import xlogx
from dtcore.recipes import component, resolve_recipe
from dtcore.recipes.plain import plainest_recipes

_BOOK_CRITERIA = ("information_gain", "entropy")


def entropy(y: Any, *, sample_weight: Any = None) -> float:
    """The entropy of some labels, in bits. Missing labels are left out."""
    labels = read_vector(y, "y")[0].user_values()
    X = {"y": labels, "blank": np.zeros(len(labels))}
    dataset = prepare(X, "y", task="classification", categorical=["y"], sample_weight=sample_weight)
    return _entropy(np.bincount(dataset.y, dataset.weights))


def _entropy(weights: Any) -> float:
    return abs(float(xlogx(weights / weights.sum()).sum())) if len(weights) else math.nan


@attrs.frozen
class Gain:
    """One column's best test. Gain, split information and ratio are NaN in regression."""

    column: str
    test: str | None = None
    """Its branches in words; None if the column offers no test."""
    threshold: Any = None
    gain: float = 0.0
    """The fall in entropy among the rows with a value, times their share."""
    split_information: float = 0.0
    """The entropy of the branches' weights. The rows without a value count as one more branch."""
    ratio: float = 0.0
    score: float = math.nan
    """The criterion's own; NaN if the column offers no test."""
    counts: Floats | None = attrs.field(default=None, eq=False, repr=False)
    """`[branch, class]` weights of the rows with a value."""


@attrs.frozen(repr=False)
class Gains(Mapping[str, Gain]):
    """Each column's `Gain`, by name or position. It prints as a table."""

    _rows: dict[str, Gain]
    best: str | None
    """The column that the recipe would choose."""
    weight: float
    entropy: float
    """NaN in regression."""
    criterion: str

    def __getitem__(self, key: str | int) -> Gain:
        if isinstance(key, str) and key in self._rows:
            return self._rows[key]
        return list(self._rows.values())[find_columns([key], list(self._rows))[0]]

    def __contains__(self, key: object) -> bool:
        return key in self._rows

    def get(self, key: Any, default: Any = None) -> Any:
        return self._rows.get(key, default)

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def to_rows(self) -> list[dict[str, Any]]:
        """A dict for each column, as a data frame takes them."""
        return [attrs.asdict(row, filter=lambda field, _: field.name != "counts") for row in self.values()]

    def __repr__(self) -> str:
        from rich.cells import cell_len

        has_classes = not math.isnan(self.entropy)
        fields = ["gain", "split_information", "ratio"] * has_classes
        fields += ["score"] * (self.criterion not in _BOOK_CRITERIA)
        table = [["column", *(field.replace("_information", " info") for field in fields), "test"]]
        for row in self.values():
            numbers = [_number(getattr(row, field), has_classes) for field in fields]
            table.append(
                [value_text(row.column) + " *" * (row.column == self.best), *numbers, row.test or "-"]
            )
        facts = [f"{self.weight:,.3f}".rstrip("0").rstrip(".") + " rows"]
        facts += [f"entropy {self.entropy:.3f}"] * has_classes
        facts += [f"scores by {self.criterion}"] * ("score" in fields)
        lines, widths = [", ".join(facts)], [max(map(cell_len, cells)) for cells in zip(*table, strict=True)]
        for name, *numbers, test in table:
            aligned = (number.rjust(width) for number, width in zip(numbers, widths[1:], strict=False))
            lines.append("  ".join([name + " " * (widths[0] - cell_len(name)), *aligned, test]))
        return "\n".join(lines)


def _number(number: float, has_classes: bool) -> str:
    return "-" if math.isnan(number) else f"{number:z.3f}" if has_classes else rounded_text(number, 4)


def gains(
    X: Any, y: Any, *, criterion: Any = None, recipe: Any = None, where: Any = None, **columns: Any
) -> Gains:
    """Each column's best test, with its gain, split information, ratio and the criterion's score.

    The defaults are the books': plain gain, midpoints, a branch for each value, the fractional policy. A
    `recipe` brings its own components instead. `where` picks an inner node: {"outlook": "sunny"},
    ["outlook = sunny", "humidity <= 75"], or a tree's node. `columns` are `fit`'s options about the data:
    `feature_names`, `categorical`, `ordinal`, `ignore`, `extra`, `sample_weight` and `weights_are`.
    """
    if recipe is None:
        own = component(_BOOK_CRITERIA[0] if criterion is None else criterion)
        recipe = plainest_recipes(own)[0]
    learner = resolve_recipe(recipe)
    learner = learner.replace(criterion=learner.criterion if criterion is None else criterion, pruning=[])
    learner.check()
    dataset = prepare(X, y, task=learner.task, **columns)
    dataset = dataset if where is None else narrow(dataset, where)
    tree = fit(learner.add("max_depth(1)", "trace(depth=0)"), dataset)
    step, classes = tree.notes["trace"].steps[0], slice(len(tree.classes))
    impurity = _entropy(tree.root.counts[classes])
    blank = 0.0 * impurity  # NaN, like the entropy, if there are no classes
    rows = {column.name: Gain(column.name, None, None, blank, blank, blank) for column in tree.columns}
    for rival in step.rivals or ():
        measures = _measures(rival.counts[:, classes], rival.missing_weight)
        test = rival.outcomes, rival.test.threshold
        rows[rival.column] = Gain(rival.column, *test, *measures, rival.final, rival.counts)
    return Gains(
        rows, step.winner and step.winner.column, tree.root.weight, impurity, text_of(learner.criterion)
    )


def _measures(counts: Floats, missing_weight: float) -> tuple[float, float, float]:
    """The gain, split information and ratio of `counts[branch, class]`."""
    if not counts.size:
        return math.nan, math.nan, math.nan
    branches = counts.sum(axis=1)
    remainder = xlogx(branches).sum() - xlogx(counts).sum()
    gain = (branches.sum() * _entropy(counts.sum(axis=0)) - remainder) / (branches.sum() + missing_weight)
    gain, information = max(float(gain), 0.0), _entropy(np.append(branches, missing_weight))
    return gain, information, gain / information if information else 0.0
