"""What is said once, under a tree's text, rules or picture."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from dtcore.export import wording
from dtcore.tree.conditions import Condition

if TYPE_CHECKING:
    from dtcore.tree.tree import Tree

_ON_REQUEST = "The full text or rules (full=True, or --full) give {}."


def notes(tree: "Tree", style: wording.Style, conditions: Iterable[Condition | None]) -> list[str]:
    """Where missing values go, what the figures mean, and what was left out of these conditions."""
    sentences, has_hidden_routes = _missing_values(tree, style)
    has_cut_lists = not style.full and any(each is not None and wording.is_long(each) for each in conditions)
    left_out = ["each route"] * has_hidden_routes + ["the lists that are cut"] * has_cut_lists
    on_request = [_ON_REQUEST.format(" and ".join(left_out))] if left_out else []
    return [*_figures(tree), *sentences, *on_request]


def _missing_values(tree: "Tree", style: wording.Style) -> tuple[list[str], bool]:
    """The sentences that go with the marks on the branches, and whether the two leave some route unsaid."""
    inner = [node for node in tree.nodes() if not node.is_leaf]
    rules = {node.missing for node in inner}
    sharing = [child for node in inner if node.missing == "shared" for child in node.children]
    by_weight = [wording.shares_by_weight(child) for child in sharing if child.share]
    has_hidden_shares = not style.full and not all(by_weight)
    sentences = []
    if tree.structure.has_surrogates:
        sentences.append("Where a value is missing, surrogate tests on other columns are tried first.")
    if has_hidden_shares:
        sentences.append("A row with a missing value is shared among the branches.")
    elif any(by_weight):
        sentences.append("A row with a missing value is shared among the branches by their weight.")
    if "refused" in rules:
        where = "" if len(rules) == 1 else " where no branch takes it"
        sentences.append(f"A row with a missing value is refused{where}.")
    return sentences, has_hidden_shares or (tree.structure.has_surrogates and not style.full)


def _figures(tree: "Tree") -> list[str]:
    """Why a label may not be the commonest class of its node."""
    sentences = []
    if tree.adjustment:
        how = wording.ADJUSTMENTS[tree.adjustment]
        sentences.append(f"Counts are of the training rows, not reweighted. Predictions are {how}.")
    if tree.costs is not None:
        sentences.append("Each label is the class of least expected cost, which may not be the commonest.")
    return sentences
