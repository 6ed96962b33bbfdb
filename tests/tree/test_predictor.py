import numpy as np
import pytest
from hypothesis import given

from dtcore.errors import DataError
from dtcore.tree import decide
from tests.tree.by_hand import Refused, naive_parts
from tests.tree.strategies import probe_rows, trees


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
    mixed = [sum(weight * tree.values[node] for node, weight in ends).tolist() for ends in parts]
    assert tree.predict_encoded(cells).tolist() == mixed
    assert tree.predict_encoded(np.asfortranarray(cells)).tolist() == mixed


def test_a_later_class_must_clearly_lead_the_running_record():
    rows = [[0.5, 0.5, 0], [0.3, 0.3 + 9e-7, 0.3 + 1.8e-6], [0.3, 0.3 + 1.1e-6, 0.3 + 2e-6], [0, 0, 1]]
    assert decide(np.array(rows)).tolist() == [0, 2, 1, 2]


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_costs_decide_whatever_their_unit(scale):
    costs = scale * np.array([[0, 1], [5, 0]])
    assert decide(np.array([[0.9, 0.1], [5 / 6, 1 / 6], [0.8, 0.2]]), costs).tolist() == [0, 0, 1]
