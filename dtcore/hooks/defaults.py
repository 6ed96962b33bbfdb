"""The engine's own plugins: the answers that hold where no component gives one."""

from __future__ import annotations

from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import numpy as np

from dtcore.arrays import Floats, Ints
from dtcore.hooks.candidates import TIE_TOLERANCE, Candidates, CutChoice, Cuts
from dtcore.hooks.markers import hookimpl
from dtcore.hooks.nodes import Nodes
from dtcore.hooks.proposals import Proposals
from dtcore.hooks.splits import Rivals
from dtcore.kernels.choose import first_best_in_rows

if TYPE_CHECKING:
    from dtcore.hooks.context import Context


class Defaults:
    """It is registered last, so that it is asked after even a component's `trylast` answer."""

    @hookimpl(trylast=True)
    def dtcore_gap(self) -> float:
        return 0.0

    @hookimpl(trylast=True)
    def dtcore_scale(self, nodes: Nodes, context: Context) -> Floats:
        return context.target.scale(nodes._facts.summary)

    @hookimpl(trylast=True)
    def dtcore_score_missing(self, candidates: Candidates, context: Context) -> Floats:
        return context.score(candidates)

    @hookimpl(trylast=True)
    def dtcore_choose_cut(self, cuts: Cuts) -> CutChoice:
        return cuts.first_best(TIE_TOLERANCE * cuts.nodes.scale[cuts.node], TIE_TOLERANCE)

    @hookimpl(trylast=True)
    def dtcore_choose_column(self, rivals: Rivals) -> tuple[Ints, Floats]:
        return first_best_in_rows(rivals.score, TIE_TOLERANCE * rivals.nodes.scale, TIE_TOLERANCE)

    @hookimpl(trylast=True)
    def dtcore_threshold(self, low: Floats, high: Floats) -> Floats:
        return midpoints(low, high)


def midpoints(low: Floats, high: Floats) -> Floats:
    """Halfway between each pair, or `low` where no double lies between them."""
    with np.errstate(invalid="ignore"):
        middle = low / 2 + high / 2  # (low + high) / 2 to the last bit, but it cannot overflow
    return np.where((low <= middle) & (middle < high), middle, low)


class KnownTests:
    """For a recipe with the trait `missing_branch`: each column may also part its known rows from the rest."""

    @hookimpl(trylast=True)
    def dtcore_propose(self, rivals: Rivals) -> Proposals | None:
        nodes = rivals.nodes
        if not nodes._has_missing:
            return None
        pairs = np.flatnonzero(rivals.tried & (nodes.missing_weight > 0))
        return Proposals.known(*np.divmod(pairs, rivals.tried.shape[1]))


class RuledOut:
    """The innermost wrapper of scores. It notes the tests that are ruled out, which no other wrapper may revive.

    A formula such as `2**gain - 1` would turn -inf into a plain number.
    """

    @hookimpl(wrapper=True, trylast=True)
    def dtcore_score(self, candidates: Candidates) -> Generator[None, Any, Any]:
        scores = yield
        if np.shape(scores) == (len(candidates),) and np.asarray(scores).dtype.kind == "f":
            candidates._ruled_out = np.isinf(scores)
        return scores

    @hookimpl(wrapper=True, trylast=True)
    def dtcore_score_missing(self, candidates: Candidates) -> Generator[None, Any, Any]:
        return (yield from self.dtcore_score(candidates))
