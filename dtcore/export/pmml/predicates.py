"""Tests as PMML's predicates. This is the one place that knows how each kind is followed."""

import math
import sys
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from dtcore.errors import ExportError
from dtcore.export.pmml.fields import Fields
from dtcore.export.pmml.markup import quoted
from dtcore.kernels.records import CATEGORIES, CUT, INTERVALS, KNOWN, LINEAR, NONE

if TYPE_CHECKING:
    from dtcore.tree.tree import Tree

ALWAYS, NEVER = "<True/>", "<False/>"


class Predicates:
    """Those of one tree. A comparison with a missing value is unknown, and so it does not hold."""

    def __init__(self, tree: "Tree", fields: Fields) -> None:
        self._structure, self._fields, self._quoted = tree.structure, fields, cache(quoted)
        self.read: dict[str, None] = {}
        """The fields that they have read so far."""

    def of_node(self, test: Sequence[Any], link: Sequence[int]) -> tuple[dict[int, str], str]:
        """The rows that take each branch or, under NONE, end at the node. Then those that nothing places."""
        by_branch, unplaced = self._of_test(test)
        _, _, first, n_surrogates = link
        for surrogate in (
            self._structure.surrogates[first : first + n_surrogates].tolist() if n_surrogates else ()
        ):
            own, lacking = self._of_test(surrogate)
            leftover = own.pop(NONE, NEVER)
            for branch, predicate in own.items():
                by_branch[branch] = either(by_branch.get(branch, NEVER), _both(unplaced, predicate))
            unplaced = _both(unplaced, either(lacking, leftover))
        return by_branch, unplaced

    def _of_test(self, record: Sequence[Any]) -> tuple[dict[int, str], str]:
        """For a TEST record: the known values that take each branch, or none, and the missing ones."""
        threshold, kind, column, below, otherwise, first, size = record
        name, own = self._fields.cells[column], slice(first, first + size)
        if kind == LINEAR:
            name = self._fields.sum_of(self._structure.terms[own][["weight", "column"]].tolist())
        self.read[name], field = None, self._quoted(name)
        known = f'<SimplePredicate field={field} operator="isNotMissing"/>'
        if kind in (CUT, LINEAR):
            low, high = _sides(field, threshold, known)
            by_branch = {below: known} if below == otherwise else {below: low, otherwise: high}
        elif kind == INTERVALS:
            lows, highs = zip(
                *(_sides(field, bound, known) for bound in self._structure.bounds[own].tolist()), strict=True
            )
            by_branch = dict(enumerate([lows[0], *map(_both, highs, lows[1:]), highs[-1]]))
        elif kind == KNOWN:
            by_branch = {0: known}
        elif kind == CATEGORIES:
            codes: dict[int, list[int]] = {}
            for code, branch in self._structure.groups[own].tolist():
                if branch != otherwise:
                    codes.setdefault(branch, []).append(code)
            by_branch = {branch: _among(field, "isIn", listed) for branch, listed in codes.items()}
            others = [code for listed in codes.values() for code in listed]
            if len(others) < len(self._fields.inputs[column].categories):
                by_branch[otherwise] = _both(known, _among(field, "isNotIn", others)) if others else known
        else:
            raise ExportError(f"The PMML export has no form for a test of kind {kind}.")
        return by_branch, f'<SimplePredicate field={field} operator="isMissing"/>'


def either(left: str, right: str) -> str:
    return right if left == NEVER else left if right == NEVER else _compound("or", left, right)


def _both(left: str, right: str) -> str:
    return _compound("and", left, right)


def _compound(operator: str, left: str, right: str) -> str:
    return f'<CompoundPredicate booleanOperator="{operator}">{left}{right}</CompoundPredicate>'


def _sides(field: str, threshold: float, known: str) -> tuple[str, str]:
    """The values up to a threshold, and those above it. Programs spell an infinity differently, so none is written."""
    if threshold == math.inf:
        return known, NEVER
    low, high = ("lessOrEqual", "greaterThan") if threshold > -math.inf else ("lessThan", "greaterOrEqual")
    start, end = (
        f'<SimplePredicate field={field} operator="',
        f'" value="{max(threshold, -sys.float_info.max)!r}"/>',
    )
    return start + low + end, start + high + end


def _among(field: str, operator: str, codes: list[int]) -> str:
    array = f'<Array type="real">{" ".join(map(str, codes))}</Array>'
    return f'<SimpleSetPredicate field={field} booleanOperator="{operator}">{array}</SimpleSetPredicate>'
