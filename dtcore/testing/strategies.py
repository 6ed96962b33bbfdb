"""Hypothesis strategies for count tables, data tables, recipes and trees.

Cells are read from bytes, since one draw for a whole row is far quicker than one for each cell. Byte 0 is
always the plainest cell, so examples shrink well.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np
from hypothesis import assume
from hypothesis import strategies as st

from dtcore.arrays import Floats
from dtcore.data.dataset import Task
from dtcore.errors import DataError, RecipeError
from dtcore.hooks.components import default_of, fields_of, slot_of
from dtcore.hooks.traits import Trait, traits_of
from dtcore.recipes import LIST_SLOTS, SLOTS, Recipe, component
from dtcore.recipes.registry import registry
from dtcore.testing.sample import TARGETS, Sample
from dtcore.testing.subject import Refused, fit_or_refuse
from dtcore.tree import Tree

Size = int | tuple[int, int]
"""A number, or the least and the most."""

WHOLE_WEIGHTS = (0, 1, 2, 3, 5, 8, 20, 100, 1000, 0, 0, 0, 1)
BINARY_FRACTIONS = (0.5, 0.25, 1.5, 2**-10)
"""Their sums are exact in any order, as the builder's are."""

CATEGORIES = "abcdefgh"

EXTREMES = (
    0.0,
    1.0,
    1e-7,
    5e-324,
    1 + 2**-52,
    2.0**53,
    2.0**53 + 2,
    1e308,
    1.7e308,
    -1.7e308,
    math.inf,
    -math.inf,
)
_NUMBERS = (0.0, 1.0, 2.0, 3.0, 4.5, -1.0, 7.0, 10.0, 0.1, 5.0, 6.0, 100.0)
_ROW_WEIGHTS = (1, 2, 3, 1, 0.5, 1.25)
_MISSING_FROM = 200
"""The bytes from this one up, about a fifth of all, are missing cells."""


def _sizes(size: Size) -> st.SearchStrategy[int]:
    return st.just(size) if isinstance(size, int) else st.integers(*size)


def _flags(choice: bool | None) -> st.SearchStrategy[bool]:
    return st.booleans() if choice is None else st.just(choice)


@st.composite
def count_tables(
    draw: st.DrawFn,
    *,
    candidates: Size = (1, 4),
    branches: Size = (2, 4),
    classes: Size = (2, 4),
    weights: Sequence[float] = WHOLE_WEIGHTS + BINARY_FRACTIONS,
) -> Floats:
    """`counts[candidate, branch, class]`, made of `weights`. A branch may be empty, a candidate never."""
    shape = draw(_sizes(candidates)), draw(_sizes(branches)), draw(_sizes(classes))
    octets = np.frombuffer(draw(st.binary(min_size=math.prod(shape), max_size=math.prod(shape))), np.uint8)
    counts = np.array(weights, np.float64)[octets % len(weights)].reshape(shape)
    if (empty := draw(st.integers(-shape[1], shape[1] - 1).map(lambda at: at - 1))) >= 0:
        counts[-1, empty] = 0
    counts[~counts.any(axis=(1, 2)), 0, 0] = 1
    return counts


@st.composite
def data_tables(
    draw: st.DrawFn,
    task: Task | None = "classification",
    *,
    most_rows: int = 40,
    columns: Size | Sequence[str] = (1, 4),
    kinds: Sequence[str] = ("numeric", "categorical", "ordinal"),
    most_classes: int = 4,
    missing: bool | None = None,
    weights: Sequence[float] | None = _ROW_WEIGHTS,
    numbers: Sequence[float] = _NUMBERS,
    extra: Mapping[str, Sequence[Any]] | None = None,
    targets: Sequence[float] = TARGETS,
) -> Sample:
    """A `Sample` with many ties, and a target that partly follows the first column.

    `columns` is a size or their names. `missing` is whether cells may be missing; None for sometimes. Half
    of the samples have row weights, from `weights`. `extra` gives the values of each extra column, and
    `targets` those of a regression target.
    """
    is_sized = isinstance(columns, int) or isinstance(columns[0], int)
    names = [f"x{at}" for at in range(draw(_sizes(columns)))] if is_sized else list(map(str, columns))  # type: ignore[arg-type]
    shapes = [(draw(st.sampled_from(kinds)), draw(st.integers(2, 6))) for _ in names]
    labels = (list(map(float, targets)) if task == "regression" else "ABCDEFGH")[
        : draw(st.integers(2, most_classes))
    ]
    first_missing = _MISSING_FROM if draw(_flags(missing)) else 256
    is_weighted, extra = draw(_flags(None if weights else False)), extra or {}
    width, least = len(names) + len(extra) + 2, min(draw(st.sampled_from((2, 8, 16, 28))), most_rows)
    rows = draw(st.lists(st.binary(min_size=width, max_size=width), min_size=least, max_size=most_rows))
    octets = list(zip(*rows, strict=True))

    def cells(own: Sequence[int], values: Sequence[Any], first_missing: int = 256) -> list[Any]:
        return [values[octet % len(values)] if octet < first_missing else None for octet in own]

    X, ordinal = {}, {}
    for name, (kind, size), own in zip(names, shapes, octets[2:], strict=False):
        values = numbers[: len(numbers) * size // 6] if kind == "numeric" else CATEGORIES[:size]
        X[name] = cells(own, values, first_missing)
        if kind == "ordinal":
            ordinal[name] = list(CATEGORIES[:size])
    follows = [noise if noise < 128 else first for noise, first in zip(octets[0], octets[2], strict=True)]
    extras = {
        name: cells(own, extra[name]) for name, own in zip(extra, octets[2 + len(names) :], strict=True)
    }
    row_weights = cells(octets[1], weights) if weights and is_weighted else None
    return Sample(X, cells(follows, labels), row_weights, ordinal or None, extras or None)


@st.composite
def recipes(draw: st.DrawFn, task: Task = "classification") -> Recipe:
    """A valid combination of registered components, with their default parameters and no extras."""
    classes = [entries[0].item for entries in registry().components.values() if len(entries) == 1]
    ready = [
        cls for cls in classes if all(default_of(field) is not attrs.NOTHING for field in fields_of(cls))
    ]
    usable = [one for one in map(component, ready) if _suits(one, task)]
    chosen: dict[str, Any] = {}
    declared: set[Trait] = set()
    for slot in SLOTS[:-1]:
        clashing = {Trait.TWO_BRANCHES, Trait.MANY_BRANCHES} - declared
        fitting = [
            one for one in usable
            if slot_of(one) == slot and (len(clashing) == 2 or clashing.isdisjoint(traits_of(one)))
        ]  # fmt: skip
        members = st.sampled_from(fitting)
        chosen[slot] = draw(st.lists(members, max_size=2) if slot in LIST_SLOTS else members)
        declared.update(*map(traits_of, chosen[slot] if slot in LIST_SLOTS else [chosen[slot]]))
    recipe = Recipe(**chosen)
    try:
        # Some mixes are refused only once the target is known.
        recipe.fit({"x": [0.0, 1.0]}, [0, 1], task=task)
    except RecipeError:
        assume(False)
    except DataError:  # such as a lack of the extra column that a plugin needs
        pass
    return recipe


def _suits(member: object, task: Task) -> bool:
    traits = traits_of(member)
    if task == "classification":
        return Trait.REGRESSION not in traits
    return (
        Trait.REGRESSION in traits if slot_of(member) == "criterion" else Trait.CLASSIFICATION not in traits
    )


@st.composite
def trees(draw: st.DrawFn, task: Task = "classification", *, recipe: Recipe | None = None) -> Tree:
    """The tree that the recipe, or any of `recipes`, fits to one of `data_tables`."""
    learner = recipe or draw(recipes(task))
    sample = draw(data_tables(learner.task, most_classes=2 if learner.has(Trait.TWO_CLASSES) else 4))
    try:
        tree = fit_or_refuse(lambda: sample.fit(learner))
    except Refused:
        assume(False)
    return tree
