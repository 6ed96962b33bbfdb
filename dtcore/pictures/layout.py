"""A tidy layout of boxes of any size.

Each depth has a band of its own, and edges bend only in the gutters between bands, so that no edge meets
another's box. Subtrees are pushed together until their outlines nearly touch, and a parent is centred.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import attrs
import numpy as np

from dtcore.arrays import Floats
from dtcore.errors import ExportError

Orientation = Literal["down", "right"]
Point = tuple[float, float]
Size = tuple[float, float]

GAP = {"down": 10.0, "right": 7.0}
"""Between neighbours, in points."""
STEM = 4.0
"""Between an edge's label and its card."""
MIN_GUTTER, MAX_GUTTER, GUTTER_SLOPE = 22.0, 70.0, 0.13
"""A gutter deepens with the widest fan of edges that crosses it."""


class Box(NamedTuple):
    """In points; y grows downwards."""

    x: float
    y: float
    width: float
    height: float

    def grown(self, margin: float) -> "Box":
        return Box(self.x - margin, self.y - margin, self.width + 2 * margin, self.height + 2 * margin)


@attrs.frozen
class Layout:
    """The top left corner is at (0, 0)."""

    cards: list[Box]
    labels: list[Box]
    edges: list[tuple[Point, ...]]
    """A start, the four points of a Bézier curve, and an end. Empty for the root."""
    width: float
    height: float


def check_orientation(orientation: object) -> None:
    if orientation not in ("down", "right"):
        raise ExportError(f'orientation is "down" or "right", not {orientation!r}.')


def lay_out(
    parents: Sequence[int | None], cards: Sequence[Size], labels: Sequence[Size], orientation: Orientation
) -> Layout:
    """Place each card, and the label of the edge that leads to it. Parents come before their children."""
    axes = slice(None, None, 1 if orientation == "down" else -1)  # (x, y) <-> (across, along)
    card_across, card_along = np.array(cards)[:, axes].T
    label_across, label_along = np.array(labels)[:, axes].T
    breadths = np.maximum(card_across, label_across)
    above, depths = np.array([parent or 0 for parent in parents]), np.zeros(len(parents), np.int64)
    centres = _offsets(parents, breadths, GAP[orientation])
    fans = np.abs(centres)
    for at in range(1, len(parents)):
        depths[at] = depths[above[at]] + 1
        centres[at] += centres[above[at]]
    centres -= (centres - breadths / 2).min()

    def by_depth(values: Floats) -> Floats:
        largest = np.zeros(depths.max() + 1)
        np.maximum.at(largest, depths, values)
        return largest

    gutters = np.clip(by_depth(fans) * GUTTER_SLOPE, MIN_GUTTER, MAX_GUTTER)
    label_bands, card_bands = by_depth(label_along) + STEM, by_depth(card_along)
    gutters[0] = label_bands[0] = 0.0
    starts = (np.cumsum(gutters + label_bands + card_bands) - card_bands)[depths]

    def boxes(along: Floats, breadth: Floats, length: Floats) -> list[Box]:
        corners, sizes = np.c_[centres - breadth / 2, along], np.c_[breadth, length]
        return [Box(*each) for each in np.c_[corners[:, axes], sizes[:, axes]].tolist()]

    bend_ends = starts - label_bands[depths]
    bend_starts, middles = bend_ends - gutters[depths], bend_ends - gutters[depths] / 2
    alongs = np.c_[(starts + card_along)[above], bend_starts, middles, middles, bend_ends, starts]
    points = np.stack([np.c_[centres[above], centres].repeat(3, axis=1), alongs], axis=2)[:, :, axes]
    width, height = [float((centres + breadths / 2).max()), float((starts + card_along).max())][axes]
    return Layout(
        boxes(starts, card_across, card_along),
        boxes(starts - STEM - label_along, label_across, label_along),
        [(), *(tuple((x, y) for x, y in edge) for edge in points[1:].tolist())],
        width,
        height,
    )


def _offsets(parents: Sequence[int | None], breadths: Floats, gap: float) -> Floats:
    """Each box's centre, measured from its parent's."""
    offsets = np.zeros(len(parents))
    below: dict[int | None, list[tuple[int, Floats]]] = {}
    for at in reversed(range(len(parents))):
        children = below.pop(at, [])[::-1]
        # outline[depth, (first, last)]: how far the subtree reaches on each side of its root
        outline = np.full((1 + max((len(each) for _, each in children), default=0), 2), [np.inf, -np.inf])
        outline[0] = -breadths[at] / 2, breadths[at] / 2
        if children:
            # Packed from both sides and averaged, a small subtree floats between large neighbours.
            forwards = _pack([each for _, each in children], gap)
            backwards = -_pack([-each[:, ::-1] for _, each in reversed(children)], gap)[::-1]
            places = (forwards + backwards) / 2
            places -= (places[0] + places[-1]) / 2
            for (child, each), place in zip(children, places, strict=True):
                offsets[child] = place
                levels = outline[1 : 1 + len(each)]
                levels[:, 0] = np.minimum(levels[:, 0], each[:, 0] + place)
                levels[:, 1] = np.maximum(levels[:, 1], each[:, 1] + place)
        below.setdefault(parents[at], []).append((at, outline))
    return offsets


def _pack(outlines: list[Floats], gap: float) -> Floats:
    """Where each subtree's root goes when each is pushed against those before it."""
    frontier = np.full(max(map(len, outlines)), -np.inf)
    places = np.zeros(len(outlines))
    for at, outline in enumerate(outlines):
        if at:
            places[at] = (frontier[: len(outline)] - outline[:, 0]).max() + gap
        frontier[: len(outline)] = outline[:, 1] + places[at]
    return places
