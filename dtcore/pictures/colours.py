"""Colours that readers with any common colour blindness can tell apart."""

from functools import cache

import attrs
import numpy as np

from dtcore.arrays import Floats
from dtcore.data.phrases import count_text
from dtcore.export import wording
from dtcore.tree import Tree

DISTINCT = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#332288")
"""Okabe and Ito's palette, with Paul Tol's indigo in place of its black."""

RAMP = ("#0072b2", "#56b4e9", "#c9cdc4", "#e69f00", "#d55e00")
"""From a low prediction to a high one: blue against orange, which colour blindness keeps apart."""

RAMP_STEPS = 33
OTHER, TRACK = "#a3a9b1", "#e6e9ed"
INK, MUTED, LINE, PILL, PAPER = "#1c2430", "#566070", "#b6bdc7", "#eef1f5", "#ffffff"

Bar = tuple[tuple[str, float], ...]
"""Colours, and the part of the bar that each fills."""


def blend(start: str, end: str, part: float) -> str:
    """The colour that lies `part` of the way from one to another."""
    pairs = zip(bytes.fromhex(start[1:]), bytes.fromhex(end[1:]), strict=True)
    return "#" + bytes(round(a + (b - a) * part) for a, b in pairs).hex()


@cache
def tint(colour: str) -> str:
    """Pale enough to write on."""
    return blend(colour, PAPER, 0.8)


@cache
def ramp(step: int) -> str:
    """One of RAMP_STEPS colours."""
    place = step / (RAMP_STEPS - 1) * (len(RAMP) - 1)
    at = min(int(place), len(RAMP) - 2)
    return blend(RAMP[at], RAMP[at + 1], place - at)


@attrs.frozen
class Key:
    """One entry of a legend."""

    text: str
    colours: tuple[str, ...]


class ClassColours:
    """A colour for each of the heaviest classes, and grey for the rest."""

    def __init__(self, tree: Tree) -> None:
        heaviest = np.argsort(-tree.root.counts, kind="stable")[: len(DISTINCT)]
        self._colours = dict(zip(sorted(heaviest.tolist()), DISTINCT, strict=False))
        self.legend = [Key(wording.value_text(tree.classes[at]), (c,)) for at, c in self._colours.items()]
        n_others = len(tree.classes) - len(heaviest)
        if n_others:
            self.legend.append(Key(count_text(n_others, "other class", "other classes"), (OTHER,)))

    def colour(self, class_index: int) -> str:
        return self._colours.get(class_index, OTHER)

    def bar(self, counts: Floats, weight: float) -> Bar:
        if not weight:
            return ()
        parts = [(colour, counts.item(at) / weight) for at, colour in self._colours.items()]
        if len(parts) < len(counts):
            parts.append((OTHER, 1 - sum(part for _, part in parts)))
        return tuple(each for each in parts if each[1] > wording.NEGLIGIBLE_WEIGHT)


class ValueColours:
    """A ramp over the range of some predictions. With several outputs, they are of the first."""

    def __init__(self, tree: Tree, predictions: list[float]) -> None:
        self._low, self._high = min(predictions), max(predictions)
        ends = dict.fromkeys(wording.output_text(tree, end) for end in (self._low, self._high))
        name = f"{wording.value_text(tree.outputs[0])}: " if tree.outputs else ""
        self.legend = [Key(name + " to ".join(ends), tuple(map(ramp, range(0, RAMP_STEPS, 4))))]

    def bar(self, prediction: float) -> Bar:
        """Longer and warmer for a higher prediction. The lowest still shows its colour."""
        span = self._high / 2 - self._low / 2  # halved, so that it cannot overflow
        place = (prediction / 2 - self._low / 2) / span if span else 0.5
        return ((ramp(round(place * (RAMP_STEPS - 1))), 0.08 + 0.92 * place),)
