"""The answers that hold where no component of the recipe gives one."""

from __future__ import annotations

from typing import TYPE_CHECKING

import attrs
import numpy as np

from dtcore.arrays import Floats, Ints
from dtcore.hooks.candidates import TIE_TOLERANCE, Candidates, CutChoice, Cuts
from dtcore.hooks.markers import hookimpl
from dtcore.hooks.nodes import Nodes
from dtcore.hooks.splits import Rivals
from dtcore.kernels.choose import first_best_in_rows

if TYPE_CHECKING:
    from dtcore.builder.context import Context

LEAST_CLASS_SCALE = 1e-4
"""Scores of classes carry rounding of about 1e-15 however pure the node is, and ties must absorb it."""


@attrs.frozen
class Defaults:
    traits = ("concave", "sweeps")

    @hookimpl(trylast=True)
    def dtcore_gap(self) -> float:
        return 0.0

    @hookimpl(trylast=True)
    def dtcore_scale(self, nodes: Nodes, context: Context) -> Floats:
        return nodes.variance if context.is_regression else np.maximum(nodes.variance, LEAST_CLASS_SCALE)

    @hookimpl(trylast=True)
    def dtcore_score_missing(self, candidates: Candidates, context: Context) -> Floats:
        return context.score(candidates)

    @hookimpl(trylast=True)
    def dtcore_choose_cut(self, cuts: Cuts) -> CutChoice:
        return cuts.first_best(TIE_TOLERANCE * cuts.nodes.scale[cuts.node], TIE_TOLERANCE)

    @hookimpl(trylast=True)
    def dtcore_choose_column(self, rivals: Rivals) -> tuple[Ints, Floats]:
        return first_best_in_rows(rivals.score, TIE_TOLERANCE * rivals.nodes.scale, TIE_TOLERANCE)
