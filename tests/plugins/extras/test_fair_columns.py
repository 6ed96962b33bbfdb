import attrs
import numpy as np
import pytest

import dtcore
from dtcore.plugin import Component, hookimpl

UNPRUNED = dtcore.CART.replace(criterion="entropy", missing="most_common", pruning=[], extras=[])


@attrs.frozen
class KeepsScores(Component):
    @hookimpl(wrapper=True)
    def dtcore_choose_column(self, rivals, context):
        context.notes.setdefault("scores", rivals.score[0])
        return (yield)


def test_the_charges_by_hand():
    X = {"two": list("aabbaabb"), "four": list("ppqqrrss"), "number": [1, 1, 2, 2, 3, 3, 4, 4]}
    y = [0, 0, 0, 1, 0, 1, 1, 1]
    plain, fair = (
        recipe.add(KeepsScores()).fit(X, y).notes["scores"]
        for recipe in (UNPRUNED, UNPRUNED.add("fair_columns"))
    )
    assert (plain - fair) * 8 == pytest.approx([0, np.log2(7), np.log2(3) / 2])


@pytest.mark.parametrize("criterion", ["entropy", "gini", "squared_error"])
def test_a_column_no_longer_wins_for_its_many_values(criterion):
    random = np.random.default_rng(0)
    X = {"code": random.integers(0, 300, 1000).astype(str), "real": random.integers(0, 2, 1000)}
    y = (random.random(1000) < 0.1 + 0.15 * X["real"]) * 1.0
    recipe = UNPRUNED.replace(criterion=criterion, leaf="shrinkage(0)")
    assert recipe.fit(X, y).root.test.column.name == "code"
    fair = recipe.add("fair_columns").fit(X, y)
    assert (fair.root.test.column.name, fair.n_leaves) == ("real", 2)


def test_a_tie_goes_to_the_column_that_did_well_above():
    # Among the last four rows, either column parts the classes. Only `size` told anything at the root.
    size = [0] * 18 + [1] * 12 + [0, 0, 0, 1]
    X = {"noise": [0, 1] * 15 + [0, 0, 0, 1], "side": [1] * 30 + [0] * 4, "size": size}
    y = [*size[:30], 2, 2, 2, 3]

    def second_test(memory):
        recipe = UNPRUNED.add(f"fair_columns({memory})", SideFirst())
        return recipe.fit(X, y).root.child(0).test.column.name

    assert (second_test(0), second_test(1.5)) == ("noise", "size")


@attrs.frozen
class SideFirst(Component):
    @hookimpl
    def dtcore_charge(self, rivals):
        return np.where((rivals.nodes.depth[:, None] == 0) & (np.arange(3) != 1), np.inf, 0.0)


def test_it_still_solves_xor():
    X = np.random.default_rng(0).integers(0, 2, (200, 2))
    assert (dtcore.fit(X, X[:, 0] ^ X[:, 1]).predict(X) == X[:, 0] ^ X[:, 1]).all()


@pytest.mark.parametrize("charge", [np.nan, -np.inf, np.zeros(7)])
def test_a_bad_charge_names_its_component(charge):
    @attrs.frozen
    class Toll(Component):
        @hookimpl
        def dtcore_charge(self):
            return charge

    with pytest.raises(dtcore.PluginError, match=r"toll\.dtcore_charge"):
        UNPRUNED.add(Toll()).fit({"x": [0, 1]}, [0, 1])
