"""Uplift trees: the groups that a treatment helps or harms, and by how much."""

from dtcore.plugin import Recipe, hookimpl
from dtcore_uplift.by_effect import ByEffect
from dtcore_uplift.criteria import Divergence, EffectVariance
from dtcore_uplift.honest import Honest
from dtcore_uplift.min_arm import MinArm
from dtcore_uplift.target import Effects
from dtcore_uplift.treatment import Treatment

__all__ = ["UPLIFT", "ByEffect", "Divergence", "EffectVariance", "Effects", "Honest", "MinArm", "Treatment"]

UPLIFT = Recipe(
    name="uplift",
    criterion=EffectVariance(),
    numeric_split="threshold",
    categorical_split=ByEffect(),
    missing="best_branch",
    stopping=[MinArm(), "min_gain"],
    pruning=["tuned(thrift=0.02)", Honest()],
    leaf="mean",  # whatever the target estimates
    extras=["identifiers", "fair_columns", Treatment()],
)


@hookimpl
def dtcore_components() -> list[object]:
    return [EffectVariance, Divergence, ByEffect, MinArm, Honest, Treatment]


@hookimpl
def dtcore_recipes() -> list[Recipe]:
    return [UPLIFT]
