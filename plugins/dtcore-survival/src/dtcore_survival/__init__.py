"""Survival trees: log-rank tests, and a Kaplan-Meier curve in each leaf."""

from dtcore.plugin import Recipe, hookimpl
from dtcore_survival.curves import curves
from dtcore_survival.log_rank import LogRank
from dtcore_survival.target import Survival
from dtcore_survival.time_to_event import TimeToEvent

__all__ = ["SURVIVAL", "LogRank", "Survival", "TimeToEvent", "curves"]

SURVIVAL = Recipe(
    name="survival",
    criterion=LogRank(),
    numeric_split="threshold",
    categorical_split="subset",
    missing="best_branch",
    stopping=["min_leaf(10)", "min_gain"],
    pruning=["tuned(thrift=0.02)"],
    leaf="mean",  # whatever the target estimates
    extras=["identifiers", "fair_columns", TimeToEvent()],
)


@hookimpl
def dtcore_components() -> list[object]:
    return [LogRank, TimeToEvent]


@hookimpl
def dtcore_recipes() -> list[Recipe]:
    return [SURVIVAL]
