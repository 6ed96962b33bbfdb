"""Why a row gets its prediction: the rules that fired, in words."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from dtcore.export.facts import fact_text, shown_values
from dtcore.export.wording import percent_text, value_text
from dtcore.models.rules.prediction import labels_of, probabilities_of
from dtcore.models.rules.rule import Rule
from dtcore.models.rules.text import is_reweighted, points_text

if TYPE_CHECKING:
    from dtcore.models.rules.rules import Rules


@attrs.frozen(repr=False)
class Explanation:
    """A prediction and the rules behind it. It prints in words."""

    prediction: Any
    probabilities: dict[Any, float]
    points: dict[Any, int]
    """By class: its base points, and those of the rules that fired."""
    rules: tuple[Rule, ...]
    """Those that fired, the predicted class's first. If there are none, the default applied."""
    lines: tuple[str, ...]

    def __repr__(self) -> str:
        return "\n".join(self.lines)


def explain_each(model: "Rules", X: Any, *, full: bool) -> Iterator[Explanation]:
    """See `Rules.explain_each`."""
    predictor = model._predictor
    rows = model._encoded(X, predictor.needed)
    points = predictor.points(rows.cells)
    probabilities, labels = probabilities_of(points, model.floor), labels_of(points, model.floor, model.costs)
    texts = [f"#{number} {rule.to_text(full=full)}" for number, rule in enumerate(model)]
    how = " (reweighted by class)" * is_reweighted(model) + " and the least expected cost" * (
        model.costs is not None
    )

    def explain(row: int, fired: list[int]) -> Explanation:
        label = labels.item(row)
        fired.sort(key=lambda at: (model[at].class_index != label, -model[at].points))
        rules, prediction = tuple(model[at] for at in fired), model.classes[label]
        chance = percent_text(probabilities.item(row, label))
        lines = [
            f"{value_text(model.target.name)} = {value_text(prediction)}, with probability {chance}{how}"
        ]
        # A missing value is told too, as it may be why a rule did not fire.
        read = {position for rule in rules for clause in rule.clauses for position in clause.positions}
        read.update(np.flatnonzero(np.isnan(rows.cells[row]) & predictor.needed).tolist())
        facts = [
            fact_text(model.columns[at], shown_values(rows, model.columns, at, [row])[0], rows)
            for at in sorted(read)
        ]
        lines += [f"Given: {', '.join(facts)}"] * bool(facts)
        if rules:
            rivals = dict.fromkeys([label, *(rule.class_index for rule in rules), model.default.class_index])
            lines += [
                *(texts[at] for at in fired),
                f"Points: {points_text(model, ((at, points.item(row, at)) for at in rivals))}",
            ]
        else:
            lines.append(f"No rule fires: {model.default}")
        return Explanation(
            prediction,
            dict(zip(model.classes, probabilities[row].tolist(), strict=True)),
            dict(zip(model.classes, points[row].tolist(), strict=True)),
            rules,
            tuple(lines),
        )

    return (explain(row, fired.tolist()) for row, fired in enumerate(predictor.firing.by_row(rows.cells)))
