"""What is said once, under a tree's text, rules or picture."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from dtcore.data.phrases import first_few
from dtcore.export import wording
from dtcore.tree.conditions import Condition

if TYPE_CHECKING:
    from dtcore.tree.tree import Tree

_ON_REQUEST = "The full text or rules (full=True, or --full) give {}."


def notes(tree: "Tree", style: wording.Style, conditions: Iterable[Condition | None]) -> list[str]:
    """Where missing values go, what the figures mean, and what only the full form says of these conditions."""
    sentences, has_hidden_routes = _missing_values(tree, style)
    hidden = ["each route"] * has_hidden_routes
    if not style.full:
        shown = [condition for condition in conditions if condition is not None]
        if len(tree.outputs) > wording.MANY_OUTPUTS or any(map(wording.is_long, shown)):
            hidden.append("the lists that are cut")
        is_rounded = any(wording.is_rounded(c.terms, c.above, c.at_most) for c in shown if c.terms)
        if is_rounded or _has_equations(tree):
            hidden.append("the exact terms")
    on_request = [_ON_REQUEST.format(" and ".join(hidden))] if hidden else []
    return [*_left_out(tree), *_figures(tree), *sentences, *on_request]


def _has_equations(tree: "Tree") -> bool:
    return tree.slopes is not None and bool(np.diff(tree.slopes.first)[tree.structure.is_leaf].any())


def _left_out(tree: "Tree") -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for name, reason in tree.left_out.items():
        by_reason.setdefault(wording.visible(reason).rstrip("."), []).append(wording.value_text(name))
    return [f"Left out: {first_few(names)} ({reason})." for reason, names in by_reason.items()]


def _missing_values(tree: "Tree", style: wording.Style) -> tuple[list[str], bool]:
    """The sentences on missing values, and whether some route is in neither them nor the branches' marks."""
    structure = tree.structure
    parents, shares, weights = structure.parents[1:], structure.shares[1:], structure.counts.sum(axis=1)
    n_takers = np.bincount(parents[shares > 0], minlength=tree.n_nodes)
    is_shared = (shares > 0) & (n_takers[parents] > 1)
    by_weight = wording.is_share_of_weight(shares, weights[1:], weights[parents])[is_shared]
    has_hidden_shares = not style.full and not by_weight.all()
    refuses = n_takers[~structure.is_leaf] == 0
    sentences = []
    if structure.has_surrogates:
        sentences.append("Where a value is missing, surrogate tests on other columns are tried first.")
    if has_hidden_shares:
        sentences.append("A row with a missing value is shared among the branches.")
    elif by_weight.any():
        sentences.append("A row with a missing value is shared among the branches by their weight.")
    if refuses.any():
        where = "" if refuses.all() else " where no branch takes it"
        sentences.append(f"A row with a missing value is refused{where}.")
    if _has_equations(tree):
        sentences.append("In a leaf's equation, a missing value counts as the centre of its term.")
        if tree.slopes and np.isfinite(tree.slopes.ranges).any():
            sentences.append("A number outside its term's range counts as the nearer end.")
    return sentences, has_hidden_shares or (structure.has_surrogates and not style.full)


def _figures(tree: "Tree") -> list[str]:
    """Why a label may not be the commonest class of its node."""
    sentences = []
    if how := wording.adjustment_text(tree):
        sentences.append(
            f"Counts are of the training rows{wording.unweighted_text(tree)}. Predictions are {how}."
        )
    if tree.costs is not None:
        sentences.append("Each label is the class of least expected cost, which may not be the commonest.")
    return sentences
