"""A part that needs all of a node's rows in one place is refused by name, from the first rows alone."""

import attrs
import numpy as np
import pytest

import dtcore
from dtcore import AUTO, AUTO_REGRESSION, C45, CART_REGRESSION, hookimpl
from dtcore.cluster.partitions import Reading
from dtcore.cluster.rehearsal import rehearse
from dtcore.errors import RowsApartError
from dtcore.plugin import Component
from tests.cluster.in_process import messy


@attrs.frozen
class FromTheMedian(Component):
    @hookimpl
    def dtcore_statistics(self, rows):
        return rows.y - np.median(rows.y)


@attrs.frozen
class MiddleValue(Component):
    @hookimpl
    def dtcore_threshold(self, low, high, values):
        return values[(values.searchsorted(low) + values.searchsorted(high) - 1) // 2]


@attrs.frozen
class ReadsTheTarget(Component):
    @hookimpl
    def dtcore_stop(self, nodes, context):
        return nodes.weight < np.mean(context.dataset.y)


@attrs.frozen
class ReadsEveryScore(Component):
    @hookimpl
    def dtcore_choose_cut(self, cuts):
        return cuts.first_best(cuts.scores.std())


def rehearsed(recipe):
    rehearse(lambda _: recipe, messy(0, 100, task=recipe.task), Reading(y="y", task=recipe.task))


@pytest.mark.parametrize(
    ("recipe", "name"),
    [
        (dtcore.CART, "surrogate"),
        (dtcore.CHAID, "intervals"),
        (dtcore.M5, "linear"),
        (AUTO.add("oblique"), "oblique"),
        (AUTO_REGRESSION.replace(criterion="absolute_error"), "absolute_error"),
        (AUTO_REGRESSION.replace(leaf="median"), "median"),
        (C45.replace(numeric_split="random_cuts"), "random_cuts"),
        (CART_REGRESSION.replace(missing="fractional", pruning=[]).add(FromTheMedian()), "from_the_median"),
        (C45.replace(numeric_split=MiddleValue()), "middle_value"),
        (C45.add(ReadsTheTarget()), "reads_the_target"),
        (AUTO.add(ReadsEveryScore()), "reads_every_score"),
    ],
    ids=lambda given: given if isinstance(given, str) else "",
)
def test_it_is_named(recipe, name):
    with pytest.raises(RowsApartError, match=f"needs all of a node's rows in one place.*in {name}"):
        rehearsed(recipe)


@pytest.mark.parametrize("recipe", [dtcore.ID3, C45, AUTO, AUTO_REGRESSION], ids=lambda recipe: recipe.name)
def test_a_watcher_sees_no_rehearsal(recipe):
    class Watcher:
        @hookimpl
        def dtcore_start(self):
            started.append(True)

    started = []
    rehearsed(recipe.add(Watcher()))
    assert not started
