import math
import subprocess
import sys

import pytest

import dtcore
from dtcore.recipes import list_components, resolve_recipe
from dtcore.testing import parametrize_with_laws, scores


@parametrize_with_laws("hellinger", resolve_recipe("imbalanced"), max_examples=30)
def test_laws(law):
    law()


def test_known_distances():
    perfect, useless, partial = [[9, 0], [0, 1]], [[6, 2], [3, 1]], [[16, 9], [9, 16]]
    assert scores("hellinger", [perfect, useless, partial]) == pytest.approx(
        [math.sqrt(2), 0, math.sqrt(0.08)]
    )


def test_the_classes_sizes_do_not_matter():
    balanced, skewed = scores("hellinger", [[[8, 3], [2, 7]], [[800, 3], [200, 7]]])
    assert balanced == pytest.approx(skewed)


def test_it_finds_the_rare_class_where_c45_does_not():
    X = {"alarm": ["on"] * 30 + ["off"] * 970}
    y = ["fault"] * 10 + ["fine"] * 990
    assert dtcore.C45.fit(X, y).n_leaves == 1
    on, off = resolve_recipe("imbalanced").fit(X, y).predict_proba({"alarm": ["on", "off"]})[:, 0]
    assert (on, off) == pytest.approx((11 / 32, 1 / 972))


def test_three_classes_are_refused():
    with pytest.raises(dtcore.RecipeError, match="hellinger handles only two classes"):
        resolve_recipe("imbalanced").fit(dtcore.read_table("lenses"), -1)


def test_it_is_listed_under_this_package():
    assert [one.name for one in list_components() if one.package == "dtcore-example"] == ["hellinger"]


def test_the_command_line_finds_it_by_name():
    command = [sys.executable, "-m", "dtcore", "fit", "weather", "--recipe", "imbalanced"]
    assert (
        "outlook = overcast: yes"
        in subprocess.run(command, capture_output=True, text=True, check=True).stdout
    )
