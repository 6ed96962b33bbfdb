import warnings

import numpy as np
import pytest

import dtcore

ROOT = dtcore.CART_REGRESSION.add("wild_targets", "max_depth(0)")
USUAL = list(np.linspace(10, 20, 500))


def root_mean(y, recipe=ROOT, **options):
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        tree = recipe.fit({"x": np.arange(len(y))}, y, **options)
    return tree.values[0], [str(one.message) for one in said]


def test_a_wild_value_counts_as_the_nearest_usual_one():
    mean, said = root_mean([*USUAL, 1e6, -999])
    assert mean == pytest.approx(np.mean([*USUAL, 20, 10]))
    assert "holds -999, far from all its other values. It was counted as 10." in said[0]
    assert len(said) == 2


@pytest.mark.parametrize(
    "y",
    [[*USUAL, 35], [*USUAL, *[1e6] * 4], [0] * 500 + [1e6], [1, 2, 3, 1e6], [*USUAL[::10], 1e6, 1e6]],
    ids=["near", "a segment", "the only one that differs", "too few rows", "too many for the table"],
)
def test_other_values_are_kept(y):
    assert root_mean(y) == (pytest.approx(np.mean(y)), [])


def test_a_count_is_judged_as_its_rows():
    y, counts = [*USUAL, 1e6], [1] * 500 + [4]
    assert root_mean(y, sample_weight=counts) == (pytest.approx(np.average(y, weights=counts)), [])


def test_each_of_several_targets_is_judged_alone():
    mean, said = root_mean(np.array([[*USUAL, 1e6], [*USUAL, np.nan]]).T)
    assert (mean, len(said)) == (pytest.approx([np.mean([*USUAL, 20]), 15]), 1)


def test_another_target_goes_first():
    medians = ROOT.replace(criterion="absolute_error", leaf="median")
    assert root_mean([*USUAL, 1e6], medians) == (pytest.approx(15, abs=0.02), [])
