import pytest

import dtcore


@pytest.mark.parametrize(("class_weight", "bad"), [(None, 0.15), ({"bad": 2}, 30 / 115)])
def test_costs_leave_the_probabilities_of_a_missing_value_alone(class_weight, bad):
    X, y = {"x": ["high"] * 50 + ["low"] * 50}, ["good"] * 85 + ["bad"] * 15
    tree = dtcore.C45.fit(X, y, costs={"bad": 5}, class_weight=class_weight)
    assert tree.n_leaves == 2
    assert tree.predict_proba({"x": [None]})[0, 0] == pytest.approx(bad)
