"""The trees themselves are held to the naive reference and to Weka elsewhere."""

import numpy as np
import pytest

import dtcore
from dtcore_plugins.pruning.error_based import bound
from dtcore_plugins.pruning.estimate import estimate_each
from tests.naive.c45_pruning import extra_errors

EXTRA_ERRORS = [
    (1, 0, 0.75),
    (6, 0, 1.237797),
    (16, 1, 1.475715),
    (14, 5, 1.761120),
    (3, 0.5, 1.077214),
    (1.2, 0.4, 0.573214),
]


@pytest.mark.parametrize(("total", "wrong", "extra"), EXTRA_ERRORS)
def test_the_estimates_are_wekas(total, wrong, extra):
    estimates = np.empty(1)
    estimate_each(np.array([[total - wrong, wrong]], float), *bound(0.25), estimates)
    assert estimates[0] - wrong == pytest.approx(extra, abs=5e-7)
    assert extra_errors(total, wrong) == pytest.approx(extra, abs=5e-7)


def test_quinlans_votes_become_one_leaf():
    """His worked example: three pure leaves cost 3.27, and one leaf with an error less."""
    X, y = [["n"]] * 6 + [["y"]] * 9 + [["u"]], ["democrat"] * 15 + ["republican"]
    assert dtcore.ID3.fit(X, y).n_leaves == 3
    assert dtcore.ID3.add("error_based").fit(X, y).to_dict() == "democrat"


def test_collapse_removes_only_tests_that_save_no_errors():
    def n_leaves(weights):
        X, y = [["a"], ["a"], ["b"], ["b"]], [0, 1, 0, 1]
        return [
            recipe.fit(X, y, sample_weight=weights).n_leaves
            for recipe in (dtcore.ID3, dtcore.ID3.add("collapse"))
        ]

    assert n_leaves([9, 1, 5, 5]) == [2, 1]
    assert n_leaves([9, 1, 5, 6]) == [2, 2]
