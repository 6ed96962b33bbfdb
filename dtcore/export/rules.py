"""The tree as a flat list of rules, one for each place where a row can end."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import attrs

from dtcore.arrays import Floats
from dtcore.errors import DataError
from dtcore.export import wording
from dtcore.export.notes import notes
from dtcore.tree.conditions import Condition
from dtcore.tree.leaves import Probabilities
from dtcore.tree.nodes import Node
from dtcore.tree.terms import weighted_sum

if TYPE_CHECKING:
    from dtcore.tree.tree import Tree


@attrs.frozen
class Clause:
    """All that a rule asks of one column, or of one linear test's sum."""

    position: int
    """Of the column in `tree.columns`."""
    condition: Condition
    """The known values that pass."""
    style: wording.Style = attrs.field(repr=False, eq=False)
    missing: float = 1.0
    """The part of a row without a value that passes the tests that have no surrogates."""
    by_surrogates: tuple[Node, ...] = ()
    """The branches that surrogates must also choose for such a row."""
    by_weight: bool = True
    """Every test shares such a row by weight. The clause is then unmarked, as a note under the rules says so."""

    def weight(self, cells: Floats) -> float:
        """The part of an encoded row that passes."""
        terms = self.condition.terms
        cell = weighted_sum(terms, cells) if terms else cells[self.position]
        if cell == cell:
            return float(self.condition.holds(cell))
        return self.missing * math.prod(node.share_of(cells) for node in self.by_surrogates)

    @cached_property
    def text(self) -> str:
        if self.missing and self.by_surrogates:
            nodes = ", ".join(str(node.parent.index) for node in self.by_surrogates if node.parent)
            how = f"by surrogates at node {nodes}" if self.style.full else "by surrogates"
            return wording.route_text(self.condition, self.missing, self.style, how=how)
        unmarked = self.by_weight and not self.condition.is_empty
        return wording.route_text(self.condition, 0.0 if unmarked else self.missing, self.style)


@attrs.frozen(repr=False)
class Rule:
    """If every clause holds, the tree predicts `label`."""

    clauses: tuple[Clause, ...]
    """At most one for each column or sum, in the order that the tree first tests them."""
    node: Node
    """A leaf, or an inner node whose test has no branch for some categories."""
    style: wording.Style = attrs.field(eq=False)

    @property
    def label(self) -> Any:
        return self.node.label

    @property
    def support(self) -> float:
        """The training weight that it covers."""
        return self.node.weight if self.node.is_leaf else 0.0

    @property
    def confidence(self) -> float | None:
        """The part of its node's training weight that the label gets right; None for regression.

        It is before class weights and smoothing. `node.probabilities` are after them.
        """
        node, leaf = self.node, self.node.leaf
        if not isinstance(leaf, Probabilities):
            return None
        return 1 - node.errors / node.weight if node.weight else leaf.values.item(leaf.class_index)

    def weight(self, row: Any) -> float:
        """The part of a row that it covers: 0 or 1, unless the tree shares missing values among branches."""
        return self._weight(_encode_one(self.node.tree, row))

    def matches(self, row: Any) -> bool:
        """Whether it covers any part of a row."""
        return self.weight(row) > 0

    def _weight(self, cells: Floats) -> float:
        return math.prod(clause.weight(cells) for clause in self.clauses)

    def __repr__(self) -> str:
        tree = self.node.tree
        premise = " AND ".join([clause.text for clause in self.clauses]) or "TRUE"
        figures = f"support {wording.weight_text(self.support)}"
        if (confidence := self.confidence) is not None:
            figures += f", confidence {wording.percent_text(confidence)}"
        if how := wording.adjustment_text(tree):
            probability = wording.percent_text(tree.values.item(self.node.index, self.node.class_index))
            figures += f" in the training rows; {probability} {how}"
        number, rate = self.style.number_of(self.node), wording.rate_after(self.node)
        conclusion = wording.conclusion_text(self.node, full=self.style.full)
        return f"{number}IF {premise} THEN {conclusion} ({figures}){rate}"


class Rules(tuple[Rule, ...]):
    """A tree's rules, depth first. They print one to a line, followed by notes."""

    def matching(self, row: Any) -> list[tuple[Rule, float]]:
        """The rules that cover a row, each with the part that it covers."""
        cells = _encode_one(self[0].node.tree, row)
        return [(rule, weight) for rule in self if (weight := rule._weight(cells))]

    def __getitem__(self, index: Any) -> Any:
        """A slice also prints one to a line."""
        found = super().__getitem__(index)
        return Rules(found) if isinstance(index, slice) and found else found

    def __repr__(self) -> str:
        tree, style = self[0].node.tree, self[0].style
        below = notes(tree, style, (clause.condition for rule in self for clause in rule.clauses))
        if style.full:
            below += [line for node in tree.nodes() if node.surrogates for line in _surrogate_lines(node)]
        return "\n".join([*map(repr, self), *([""] if below else []), *below])


def _encode_one(tree: "Tree", row: Any) -> Floats:
    cells = tree._encoded(row, tree.columns_used).cells
    if len(cells) != 1:
        raise DataError(f"Give one row, not {len(cells):,}.")
    return cells[0]  # type: ignore[no-any-return]


def _surrogate_lines(node: Node) -> Iterator[str]:
    branches = [wording.condition_text(condition) for condition in node.conditions]
    yield f"At node {node.index}, the first of these that holds:"
    for conditions in node.surrogate_conditions:
        for condition, branch in zip(conditions, branches, strict=True):
            if not condition.is_empty:
                yield f"    {wording.condition_text(condition)} stands for {branch}"
    for child, branch in zip(node.children, branches, strict=True):
        if child.share:
            part = "" if node.missing == "one_way" else f" ({wording.percent_text(child.share)})"
            yield f"    anything else stands for {branch}{part}"


def _narrowed(clause: Clause, child: Node, condition: Condition) -> Clause:
    """The clause, narrowed to the rows that also take the branch to this child."""
    position, merged, style = clause.position, clause.condition & condition, clause.style
    if child.parent is not None and child.parent.surrogates:
        return Clause(position, merged, style, clause.missing, (*clause.by_surrogates, child), False)
    by_weight = clause.by_weight and wording.shares_by_weight(child)
    return Clause(position, merged, style, clause.missing * child.share, clause.by_surrogates, by_weight)


def rules(tree: "Tree", *, full: bool = False, numbers: bool = False) -> Rules:
    """See `Tree.rules`."""
    found, style = [], wording.Style.of(tree, full=full, numbers=numbers)
    stack: list[tuple[Node, dict[object, Clause], bool]] = [(tree.root, {}, True)]
    while stack:
        node, clauses, descend = stack.pop()
        if node.test is None or not descend:
            found.append(Rule(tuple(clauses.values()), node, style))
            continue
        position, terms = node.test.position, node.test.terms
        subject = terms or position
        clause = clauses.get(subject) or Clause(position, Condition(node.test.column, terms=terms), style)
        leftover = clause.condition & node.test.leftover()
        if not leftover.is_empty:
            unplaced = Clause(position, leftover.shortest(), style, 0.0)
            stack.append((node, clauses | {subject: unplaced}, False))
        for child, condition in zip(node.children[::-1], node.conditions[::-1], strict=True):
            stack.append((child, clauses | {subject: _narrowed(clause, child, condition)}, True))
    return Rules(found)
