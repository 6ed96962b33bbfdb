"""The component that makes `y` a time, and reads the column that says whether the event was seen then."""

from typing import Any

import attrs
import numpy as np

from dtcore.plugin import (
    Bools,
    Component,
    Context,
    DataError,
    Dataset,
    Floats,
    RecipeError,
    hookimpl,
    slot_of,
    text_of,
)
from dtcore_survival.target import Baseline, Survival

SUITED = ("squared_error", "mean", "shrinkage")
"""The built-in criteria and leaves that have a meaning here. The others would take censored times for events."""


_ANSWERS = {"1": 1, "true": 1, "yes": 1, "0": 0, "false": 0, "no": 0}


def _plain(value: Any) -> Any:
    """Text without its case and padding, or the 1 or 0 that it spells."""
    text = value.strip().casefold() if isinstance(value, str) else None
    return value if text is None else _ANSWERS.get(text, text)


def _as_times(given: Any) -> int | tuple[float, ...]:
    if isinstance(given, int | np.integer) and not isinstance(given, bool) and given >= 1:
        return int(given)
    times = np.asarray(given)
    if (
        times.ndim == 1
        and len(times)
        and times.dtype.kind in "iuf"
        and ((times >= 0) & (times < np.inf)).all()
    ):
        return tuple(np.unique(times).astype(np.float64).tolist())
    raise ValueError(f"times must be a number of points, or a list of times from 0 up; got {given!r}.")


@attrs.frozen
class TimeToEvent(Component):
    """Makes `y` a time that may be censored, and each leaf a Kaplan-Meier curve (Kaplan and Meier 1958).

    The extra column `column` holds 1, true or yes where the event was seen, or else the value `event`. It may be left
    unnamed if it is the only one, or is called "event". A leaf keeps its curve at the listed `times`, or at up to that
    many of the training events' times.
    """

    traits = ("regression",)

    column: str | None = None
    event: Any = None
    times: int | tuple[float, ...] = attrs.field(default=100, converter=_as_times)

    @hookimpl
    def dtcore_target(self, dataset: Dataset) -> Survival:
        if dataset.target_names:
            raise DataError("A survival tree takes one target, the time. Give the event's column as extra=.")
        column = self.column or (next(iter(dataset.extra)) if len(dataset.extra) == 1 else "event")
        if column not in dataset.extra:
            raise DataError(
                "Give the column that says whether each row's event was seen, as "
                f"extra=[{column!r}] (--extra {column}). Among several, name it: time_to_event('NAME')."
            )

        def read(rows: Dataset) -> Bools:
            if (rows.y < 0).any():
                raise DataError(f"A time cannot be negative, and {rows.target.name!r} has {rows.y.min():g}.")
            return self._events(rows.extra_column(column).tolist(), column)

        if not (seen := read(dataset)).any():
            wanted = 1 if self.event is None else self.event
            raise DataError(f"No row has the event {wanted!r} in {column!r}, so there is nothing to learn.")
        weights = dataset.sample().by_row(len(dataset))
        return Survival(
            dataset, read, Baseline.of(dataset.y, seen, weights), self._grid(dataset.y[seen], weights[seen])
        )

    def _events(self, cells: list[Any], column: str) -> Bools:
        plain = {value: _plain(value) for value in set(cells)}
        if any(value is None or value != value for value in plain):
            raise DataError(
                f"Column {column!r} has missing values. Each row must say whether its event was seen."
            )
        if self.event is None and not set(plain.values()) <= {0, 1}:
            shown = ", ".join(sorted(map(repr, plain))[:5])
            raise DataError(
                f"Column {column!r} must hold 1 for an event and 0 for none, but has {shown}. "
                "Name the event's value, as in time_to_event(event='dead')."
            )
        event = 1 if self.event is None else _plain(self.event)
        return np.array([plain[value] == event for value in cells])

    def _grid(self, event_times: Floats, weights: Floats) -> Floats:
        """All the events' times or, if they are too many, their quantiles up to the last."""
        if isinstance(self.times, tuple):
            return np.array(self.times)
        if len(distinct := np.unique(event_times)) <= self.times:
            return distinct
        shares = np.arange(1, self.times + 1) / self.times
        return np.unique(np.quantile(event_times, shares, method="inverted_cdf", weights=weights))

    @hookimpl
    def dtcore_start(self, context: Context) -> None:
        if not isinstance(context.target, Survival):
            raise RecipeError("time_to_event cannot share a recipe with another kind of target.")
        for one in context.recipe.components:
            name, is_built_in = (
                text_of(one).partition("(")[0],
                type(one).__module__.startswith("dtcore_plugins."),
            )
            if is_built_in and slot_of(one) in ("criterion", "leaf") and name not in SUITED:
                raise RecipeError(
                    f"{name} has no meaning for censored times. Choose log_rank or squared_error as the criterion, "
                    "and mean or shrinkage as the leaf."
                )
