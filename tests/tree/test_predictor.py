import math

import numpy as np
import pytest
from hypothesis import given

from dtcore.errors import DataError
from dtcore.tree import LinearModel, decide
from tests.tree.by_hand import Refused, naive_amounts, naive_outputs, naive_parts
from tests.tree.strategies import comparable, probe_rows, trees


@given(trees())
def test_the_kernels_equal_the_naive_walk(tree):
    _, cells = probe_rows(tree)
    kept, parts = [], []
    for row in cells:
        try:
            parts.append(naive_parts(tree.structure, row))
            kept.append(row)
        except Refused:
            with pytest.raises(DataError, match="refuses missing"):
                tree.predict_encoded(row[None])
    cells = np.reshape(kept, (-1, len(tree.columns)))
    listed = [(at, node, weight) for at, ends in enumerate(parts) for node, weight in ends]
    assert list(zip(*tree.route(cells), strict=True)) == listed
    mixed = comparable([naive_outputs(tree, row) for row in cells])
    assert comparable(tree.predict_encoded(cells).tolist()) == mixed
    assert comparable(tree.predict_encoded(np.asfortranarray(cells)).tolist()) == mixed


@given(trees(routings=["one_way", "shared"]))
def test_the_node_view_equals_the_naive_walk(tree):
    for row in probe_rows(tree, 10)[1]:
        parts = naive_parts(tree.structure, row)
        for (index, weight), amounts in zip(parts, naive_amounts(tree, row), strict=True):
            node, reach = tree.node(index), 1.0
            values = [node.leaf.at(row)] if isinstance(node.leaf, LinearModel) else node.leaf.values.tolist()
            assert comparable([float(weight) * value for value in values]) == comparable(amounts)
            while node.parent:
                test, reach = node.parent.test, reach * node.share_of(row)
                assert node.condition.holds(test.value_in(row)) != math.isnan(test.value_in(row))
                node = node.parent
            assert reach == pytest.approx(weight)


def test_a_later_class_must_clearly_lead_the_running_record():
    rows = [[0.5, 0.5, 0], [0.3, 0.3 + 9e-7, 0.3 + 1.8e-6], [0.3, 0.3 + 1.1e-6, 0.3 + 2e-6], [0, 0, 1]]
    assert decide(np.array(rows)).tolist() == [0, 2, 1, 2]


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_costs_decide_whatever_their_unit(scale):
    costs = scale * np.array([[0, 1], [5, 0]])
    assert decide(np.array([[0.9, 0.1], [5 / 6, 1 / 6], [0.8, 0.2]]), costs).tolist() == [0, 0, 1]
