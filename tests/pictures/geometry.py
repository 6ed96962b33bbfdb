"""Measures a drawn figure, in pixels, with matplotlib's own renderer."""

import numpy as np

TOUCH = 0.01
"""Boxes that share a side differ by rounding alone."""


def overlaps(first, second):
    """[i, j]: boxes, given as (x0, y0, x1, y1), have area in common."""
    a, b = np.reshape(first, (-1, 1, 4)), np.reshape(second, (1, -1, 4))
    return (np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2]) > TOUCH).all(axis=2)


def within(inner, outer):
    """[i, j]: inner box i lies in outer box j."""
    a, b = np.reshape(inner, (-1, 1, 4)), np.reshape(outer, (1, -1, 4))
    return ((a[..., :2] >= b[..., :2] - TOUCH) & (a[..., 2:] <= b[..., 2:] + TOUCH)).all(axis=2)


def clashes(boxes):
    return np.argwhere(np.triu(overlaps(boxes, boxes), 1)).tolist()


def paths(ax, *names):
    groups = [group for group in ax.collections if group.get_gid() in names]
    return [path.transformed(ax.transData) for group in groups for path in group.get_paths()]


def words(figure):
    return [text.get_text() for ax in figure.axes for text in ax.texts]


def assert_tidy(ax):
    ax.figure.draw_without_rendering()
    texts = [text.get_window_extent().extents for text in ax.texts if text.get_visible()]
    boxes = [path.get_extents().extents for path in paths(ax, "cards", "folded", "labels")]
    marks = [path.get_extents().extents for path in paths(ax, "bars", "legend")]
    assert texts and boxes
    assert not clashes(texts)
    assert not clashes(boxes)
    assert not overlaps(texts, marks).any()
    assert (overlaps(texts, boxes) == within(texts, boxes)).all(), "text spills out of a box"
    assert within([*texts, *boxes], ax.bbox.extents).all()
    insides = np.add(boxes, [0.2, 0.2, -0.2, -0.2])  # an edge starts and ends on a card's border
    steps = np.linspace(0.02, 0.98, 25)
    for edge, label in zip(paths(ax, "edges"), paths(ax, "labels"), strict=True):
        points = np.concatenate([piece(steps) for piece, _ in list(edge.iter_bezier())[1:]])
        crossed = overlaps(np.c_[points - 0.1, points + 0.1], insides).any(axis=0)
        assert within(np.array(boxes)[crossed], label.get_extents().extents).all(), "an edge crosses a box"
