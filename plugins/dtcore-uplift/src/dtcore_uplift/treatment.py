"""The component that reads the treatment column, and so makes the target an effect."""

from typing import Any

import attrs
import numpy as np

from dtcore.plugin import (
    Component,
    Context,
    DataError,
    Dataset,
    Ints,
    RecipeError,
    hookimpl,
    slot_of,
    text_of,
    wording,
)
from dtcore_uplift.target import Effects, Trial

MOST_ARMS = 10
"""A column with more values is a dose or an id."""

CONTROLS = (0, "0", "control", "placebo", "untreated", "none", "no", "false")
"""The values that are taken for the control unasked, in any case. 0 is also False."""

SUITED = ("squared_error", "mean", "shrinkage", "smoothed")
"""The built-in criteria and leaves that have a meaning here. The others would model the outcome, not the effect."""


@attrs.frozen
class Treatment(Component):
    """Makes each leaf give a treatment's effect on `y`: its mean less that of the `control` (Athey and Imbens 2016).

    The extra column `column` holds each row's arm, of which there may be several. It may be left unnamed if it is the
    only one, or is called "treatment". The arms must have been assigned at random, with the same chances for all rows.
    """

    traits = ("regression",)

    column: str | None = None
    control: Any = None

    @hookimpl
    def dtcore_target(self, dataset: Dataset) -> Effects:
        if dataset.target_names:
            raise DataError(
                "An uplift tree takes one target, the outcome. Give the treatment's column as extra=."
            )
        column = self.column or (next(iter(dataset.extra)) if len(dataset.extra) == 1 else "treatment")
        if column not in dataset.extra:
            raise DataError(
                f"Give the column that holds each row's arm, as extra=[{column!r}] (--extra {column}). "
                "Among several, name it: treatment('NAME')."
            )
        arms = self._arms(set(_cells(dataset, column)), column)
        places = {arm: place for place, arm in enumerate(arms)}

        def read(rows: Dataset) -> Ints:
            try:
                return np.array([places[arm] for arm in _cells(rows, column)])
            except KeyError as error:
                raise DataError(f"No training row has the arm {error} in {column!r}.") from None

        labels, weights = read(dataset), dataset.sample().by_row(len(dataset))
        held = 0 * weights if dataset.held_back is None else dataset.held_back.by_row(len(dataset))
        for own in (weights - held, held) if held.any() else ():
            if not (sizes := np.bincount(labels, own)).all():
                raise DataError(
                    f"The arm {arms[sizes.argmin()]!r} has too few rows both to grow a tree and to hold some back. "
                    "Leave honest out of the pruners."
                )
        names = tuple(map(wording.value_text, arms[1:]))
        return Effects(dataset, Trial.of(read, names, labels, dataset.y, weights - held))

    def _arms(self, values: set[Any], column: str) -> list[Any]:
        """The control, and then the treatments."""
        if not 2 <= len(values) <= MOST_ARMS:
            raise DataError(f"A trial needs from 2 to {MOST_ARMS} arms, and {column!r} has {len(values):,}.")
        arms = sorted(values, key=lambda arm: (isinstance(arm, str), arm))
        if self.control is None:
            found = [
                arm for arm in arms if (arm.strip().lower() if isinstance(arm, str) else arm) in CONTROLS
            ]
        else:
            found = [arm for arm in arms if arm == self.control]
        if len(found) != 1:
            raise DataError(
                f"Say which of {', '.join(map(repr, arms))} in {column!r} is the control, "
                f"as in treatment(control={arms[0]!r})."
            )
        return sorted(arms, key=lambda arm: arm not in found)

    @hookimpl
    def dtcore_start(self, context: Context) -> None:
        if not isinstance(context.target, Effects):
            raise RecipeError("treatment cannot share a recipe with another kind of target.")
        for one in context.recipe.components:
            name, is_built_in = (
                text_of(one).partition("(")[0],
                type(one).__module__.startswith("dtcore_plugins."),
            )
            if is_built_in and slot_of(one) in ("criterion", "leaf") and name not in SUITED:
                raise RecipeError(
                    f"{name} has no meaning for a treatment's effect. Choose effect_variance, divergence or "
                    "squared_error as the criterion, and mean, shrinkage or smoothed as the leaf."
                )


def _cells(dataset: Dataset, column: str) -> list[Any]:
    cells: list[Any] = dataset.extra_column(column).tolist()
    if any(arm is None or arm != arm for arm in set(cells)):
        raise DataError(f"Column {column!r} has missing values. Each row must have an arm.")
    return cells
