import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtcore.pictures.layout import lay_out
from tests.pictures.geometry import clashes, within

SIZES = st.tuples(st.floats(1, 300), st.floats(1, 100))


def corners(boxes):
    return [(x, y, x + width, y + height) for x, y, width, height in boxes]


@given(st.lists(st.tuples(st.integers(0, 5), SIZES, SIZES), max_size=60), st.sampled_from(["down", "right"]))
def test_boxes_of_any_size_stay_apart_and_in_order(drawn, orientation):
    parents = [None, *(max(at - back, 0) for at, (back, _, _) in enumerate(drawn))]
    cards, labels = [(50, 20), *(each[1] for each in drawn)], [(0, 0), *(each[2] for each in drawn)]
    layout = lay_out(parents, cards, labels, orientation)
    boxes = corners([*layout.cards, *layout.labels[1:]])
    assert not clashes(boxes)
    assert within(boxes, (0, 0, layout.width, layout.height)).all()
    axis = orientation == "right"
    centres = np.array([box[axis] + box[axis + 2] / 2 for box in layout.cards])
    for parent in set(parents[1:]):
        below = centres[[each == parent for each in parents]]
        assert (np.diff(below) > 0).all()
        assert centres[parent] == pytest.approx((below[0] + below[-1]) / 2)


def test_a_leaf_between_two_wide_subtrees_is_in_the_middle():
    parents = [None, 0, *[1] * 5, 0, 0, *[8] * 5]
    cards = lay_out(parents, [(40, 20)] * 14, [(10, 10)] * 14, "down").cards
    assert cards[7].x == pytest.approx(cards[0].x)


def test_depth_is_no_limit():
    layout = lay_out([None, *range(3000)], [(40, 20)] * 3001, [(10, 10)] * 3001, "down")
    assert layout.width == 40
    assert (np.diff([card.y for card in layout.cards]) > 30).all()
