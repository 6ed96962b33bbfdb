"""A rule set as text: a numbered line for each rule, the default, and how they are combined."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from dtcore.export import wording
from dtcore.export.notes import _left_out
from dtcore.models.rules.rule import POINTS_TO_DOUBLE

if TYPE_CHECKING:
    from dtcore.models.rules.rules import Rules


def to_text(model: "Rules", *, full: bool) -> str:
    """See `Rules.to_text`."""
    lines = [f"#{number} {rule.to_text(full=full)}" for number, rule in enumerate(model)]
    lines.append(model.default.to_text())
    notes = _left_out(model) + (_notes(model, full) if len(model) else [])  # type: ignore[arg-type]
    return "\n".join([*lines, "", *notes] if notes else lines)


def points_text(model: "Rules", points: Iterable[tuple[int, int]]) -> str:
    """`yes 0, no -17`, for pairs of a class's position and its points."""
    return ", ".join(f"{wording.value_text(model.classes[position])} {own}" for position, own in points)


def is_reweighted(model: "Rules") -> bool:
    return model.class_weights is not None and len(set(model.class_weights.tolist())) > 1


def _notes(model: "Rules", full: bool) -> list[str]:
    winner = "The most points win." if model.costs is None else "The class of least expected cost wins."
    notes = [
        f"Each rule that fires adds its points to its class. {POINTS_TO_DOUBLE} points double its odds. {winner}",
        f"Points at the start: {points_text(model, enumerate(model.base_points))}.",
        "A row with a missing value is refused."
        if model.refuses_missing
        else "A missing or unseen value fails a condition that does not name it.",
    ]
    if is_reweighted(model):
        notes.append("Support, confidence and lift are of the training rows. Points are reweighted by class.")
    conditions = [] if full else [clause.condition for clause in model._clauses]
    if any(
        wording.is_long(c) or (c.terms and wording.is_rounded(c.terms, c.above, c.at_most))
        for c in conditions
    ):
        notes.append("The full text (full=True, or --full) gives whole lists and exact terms.")
    return notes
