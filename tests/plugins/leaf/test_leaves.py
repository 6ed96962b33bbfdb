import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dtcore
from tests.engine.problems import fit, problems
from tests.plugins.pruning.brute_force import GROWERS

X, Y, WEIGHTS = [["a"], ["a"], ["b"]], [0, 1, 1], [6, 2, 2]


@pytest.mark.parametrize(
    ("leaf", "expected"),
    [
        ("frequency", [0.25, 1]),
        ("laplace", [0.3, 0.75]),
        ("laplace(0.5)", [2.5 / 9, 2.5 / 3]),
        ("shrinkage(10)", [0.325, 0.7]),
        ("shrinkage(0)", [0.25, 1]),
    ],
)
def test_probabilities(leaf, expected):
    tree = dtcore.ID3.replace(leaf=leaf).fit(X, Y, sample_weight=WEIGHTS)
    assert tree.predict_proba([["a"], ["b"]])[:, 1] == pytest.approx(expected)


@pytest.mark.parametrize(("leaf", "expected"), [("mean", [0.25, 1]), ("shrinkage(10)", [0.325, 0.7])])
def test_numbers(leaf, expected):
    tree = dtcore.CART_REGRESSION.replace(leaf=leaf, pruning=[]).fit(X, Y, sample_weight=WEIGHTS)
    assert tree.predict([["a"], ["b"]]) == pytest.approx(expected)


@given(st.sampled_from(GROWERS), problems())
def test_shrinkage_damps_each_step_of_the_path(grower, problem):
    plain, shrunk = fit(grower, problem), fit(grower.replace(leaf="shrinkage(4)"), problem)

    def expected(node):
        if node.parent is None:
            return plain.values[0]
        step = plain.values[node.index] - plain.values[node.parent.index]
        return expected(node.parent) + step / (1 + 4 / node.parent.weight)

    np.testing.assert_allclose(
        shrunk.values, [expected(plain.node(at)) for at in range(plain.n_nodes)], atol=1e-12
    )


def test_shrinkage_gives_better_probabilities_than_frequencies():
    random = np.random.default_rng(0)
    X = random.normal(size=(2000, 3))
    chance = 1 / (1 + np.exp(-X.sum(axis=1)))
    y = random.random(2000) < chance
    errors = [
        np.mean(
            (
                dtcore.ID3.replace(leaf=leaf).fit(X[:1000], y[:1000]).predict_proba(X[1000:])[:, 1]
                - chance[1000:]
            )
            ** 2
        )
        for leaf in ("shrinkage", "frequency")
    ]
    assert errors[0] < errors[1] / 2


@pytest.mark.parametrize(("base", "leaf"), [(dtcore.ID3, "mean"), (dtcore.CART_REGRESSION, "laplace")])
def test_a_leaf_for_the_other_task_is_refused(base, leaf):
    with pytest.raises(dtcore.RecipeError, match=f"{leaf} is for"):
        base.replace(leaf=leaf).fit(X, Y)
