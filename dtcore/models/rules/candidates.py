"""The rules to choose among: the path to each node of a tree, and what is left as its clauses are dropped."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from dtcore.arrays import Bools, Floats, Ints
from dtcore.kernels.jit import kernel, step
from dtcore.models.rules.bits import (
    WORD,
    Bits,
    Premises,
    as_bits,
    as_sieves,
    count_bits,
    passing,
    sum_of_word,
)
from dtcore.models.rules.rule import Clause
from dtcore.models.rules.training import Training
from dtcore.tree import Condition, Node, Tree

MAX_CLAUSES = 32
"""Of a longer path, the clauses nearest to its end. The time to drop them grows with their square."""

NODES_TIMES_ROWS = 2**30
MAX_NODES = 2**15
"""Bounds on the time, and on the bits that are held. Of a larger tree, only the heaviest nodes give rules."""

NODES_PER_CALL = 64
"""Keeps Ctrl-C prompt."""

SLACK = 2.0
"""The wrong rows that are added to a rule's when its merit is judged, so that a few rows count for little."""

TIE = 1e-9
"""Merits this near, over their size, differ only by the order in which weights were added."""


class Candidates(NamedTuple):
    clauses: list[Clause]
    bits: Bits
    """[clause, word]: the training rows that pass."""
    premises: Premises
    classes: Ints
    """[candidate]"""
    n_trees: int


def find_candidates(trees: Sequence[Tree], rows: Training) -> Candidates:
    """Shortest first. Each is there once, and its class has more than its share of the rows that it covers."""
    clauses, paths, classes = _paths(trees, rows)
    bits = passing(as_sieves(clauses), rows.cells)
    weights = np.empty(0) if (rows.weights == 1).all() else rows.weights
    totals, everyone = (
        np.bincount(rows.y, rows.weights, rows.n_classes),
        as_bits(np.ones(len(rows.y), np.bool_)),
    )
    found: dict[tuple[int, tuple[int, ...]], None] = {}
    for label in np.unique(classes).tolist():
        own, of_class = np.flatnonzero(classes == label).tolist(), as_bits(rows.y == label)
        for start in range(0, len(own), NODES_PER_CALL):
            premises = Premises.of([paths[at] for at in own[start : start + NODES_PER_CALL]])
            tallies, scratch = np.empty((len(premises.members), 2)), np.empty((2, len(everyone)), np.uint64)
            _order_by_need(bits, everyone, of_class, weights, premises, scratch, tallies)
            for premise in _worth_keeping(premises, tallies, totals[label] / totals.sum()):
                found[label, premise] = None
    ordered = sorted(found, key=lambda candidate: len(candidate[1]))
    labels = np.array([label for label, _ in ordered], np.int64)
    return Candidates(clauses, bits, Premises.of([premise for _, premise in ordered]), labels, len(trees))


def _paths(trees: Sequence[Tree], rows: Training) -> tuple[list[Clause], list[tuple[int, ...]], Ints]:
    """The distinct clauses and, for some nodes, the numbers of those that lead there, and the node's class."""
    n_wanted = min(NODES_TIMES_ROWS // len(rows.y), MAX_NODES) // len(trees)
    has_gaps = np.asarray(np.isnan(rows.cells).any(axis=0))
    numbers: dict[tuple[Any, ...], int] = {}
    clauses: list[Clause] = []
    found: dict[tuple[tuple[int, ...], int], None] = {}
    stack = [(tree.root, _heaviest(tree, n_wanted), tuple[int, ...]()) for tree in reversed(trees)]
    while stack:
        node, is_wanted, path = stack.pop()
        if path:
            found[path, node.class_index] = None
        for branch in range(len(node.conditions)):
            if is_wanted[(child := node.child(branch)).index]:
                onward = path
                for clause in _clauses_into(child, node, has_gaps):
                    if (number := numbers.setdefault(clause.key, len(clauses))) == len(clauses):
                        clauses.append(clause)
                    onward = (*[at for at in onward if not _implies(clause, clauses[at])], number)
                stack.append((child, is_wanted, onward[-MAX_CLAUSES:]))
    return clauses, [path for path, _ in found], np.array([label for _, label in found], np.int64)


def _heaviest(tree: Tree, n_nodes: int) -> Bools:
    """[node]: it is one of so many. A rare class's rows count for more, so that it keeps its nodes."""
    counts, is_wanted = tree.structure.counts, np.zeros(tree.n_nodes, np.bool_)
    weights = (counts / np.sqrt(np.where(counts[0] > 0, counts[0], 1))).sum(axis=1)
    is_wanted[np.argsort(-weights, kind="stable")[:n_nodes]] = True
    return is_wanted & (weights > 0)  # type: ignore[no-any-return]


def _clauses_into(node: Node, parent: Node, has_gaps: Bools) -> list[Clause]:
    """An interval gives two clauses, so that either end can be dropped.

    A missing value passes only if the training rows have such values, and the tree sends them all this way.
    """
    test, condition = parent.test, parent.conditions[node.branch or 0]
    assert test is not None
    or_missing = node.share == 1 and not parent.surrogates
    or_missing = or_missing and any(has_gaps[each.position] for each in test.terms or [test])
    if condition.is_total and or_missing:
        return []
    if len(parent.conditions) == 2 and condition.codes and not condition.negated:
        # The longer list stands for all that the other lacks, even the categories that had no rows at the node.
        other = parent.conditions[1 - (node.branch or 0)]
        if other.codes and not other.negated and len(other.codes) < len(condition.codes):
            condition = Condition(condition.column, codes=other.codes, negated=True)
    parts = [condition]
    if condition.above is not None and condition.at_most is not None:
        column, terms = condition.column, condition.terms
        parts = [
            Condition(column, above=condition.above, terms=terms),
            Condition(column, at_most=condition.at_most, terms=terms),
        ]
    return [Clause(test.position, part, or_missing) for part in parts]


def _implies(clause: Clause, other: Clause) -> bool:
    """Whether every row that passes the one passes the other, as far as one column or sum can tell."""
    if clause.position != other.position or clause.subject != other.subject:
        return False
    both = Clause(clause.position, clause.condition & other.condition, clause.or_missing and other.or_missing)
    return both.key == clause.key


def _worth_keeping(premises: Premises, tallies: Floats, base_rate: float) -> list[tuple[int, ...]]:
    """Of the rules on the way from each path to its last clause: the one of most merit, the purest, and the shorter.

    But for the first of those, a rule must be right more often than wrong.
    """
    kept, members, (right, wrong) = [], premises.members.tolist(), tallies.T
    # In single precision, so that rounding in a sum does not choose.
    merits = (np.sqrt(right) - np.sqrt(wrong + SLACK)).astype(np.float32).tolist()
    purities = ((right + 1) / (right + wrong + 2)).astype(np.float32).tolist()
    has_lift = (right > base_rate * (right + wrong) * (1 + TIE)).tolist()
    is_majority, covered = (right > wrong * (1 + TIE)).tolist(), (right + wrong).tolist()
    for first, stop in itertools.pairwise(premises.first.tolist()):
        best, purest = (max(range(first, stop), key=own.__getitem__) for own in (merits, purities))
        for last in range(first, max(best, purest) + 1):
            is_idle = last > first and covered[last - 1] == covered[last]
            if has_lift[last] and (is_majority[last] or last == best) and not is_idle:
                kept.append(tuple(sorted(members[first : last + 1])))
    return kept


@step
def _weigh(rows: Bits, unless: Bits, of_class: Bits, weights: Floats) -> tuple[float, float]:
    """Of `rows` less those in `unless`: the weight with the class, and without it. No weights stand for all 1."""
    if not len(weights):
        n_rows = n_right = 0
        for word in range(len(rows)):
            own = rows[word] & ~unless[word]
            n_rows += count_bits(own)
            n_right += count_bits(own & of_class[word])
        return float(n_right), float(n_rows - n_right)
    right = wrong = 0.0
    for word in range(len(rows)):
        own = rows[word] & ~unless[word]
        if own:
            right += sum_of_word(own & of_class[word], weights[word * WORD :])
            wrong += sum_of_word(own & ~of_class[word], weights[word * WORD :])
    return right, wrong


@kernel
def _order_by_need(
    bits: Bits,
    everyone: Bits,
    of_class: Bits,
    weights: Floats,
    premises: Premises,
    scratch: Bits,
    tallies: Floats,
) -> None:
    """Reorder each rule's members so that the last is always the one that it can best do without.

    tallies[member] becomes the (right, wrong) weight of the rule that ends there. To drop a clause brings in just
    the rows that fail it and no other. The merit, sqrt(right) - sqrt(wrong), rises with both purity and size.
    """
    fail_none, fail_one = scratch[0], scratch[1]
    for rule in range(len(premises.first) - 1):
        first = premises.first[rule]
        members = premises.members[first : premises.first[rule + 1]]
        right = wrong = -1.0
        for size in range(len(members), 0, -1):
            for word in range(len(everyone)):
                fail_none[word], fail_one[word] = everyone[word], 0
            for member in members[:size]:
                passes = bits[member]
                for word in range(len(everyone)):
                    fail_one[word] = fail_one[word] & passes[word] | fail_none[word] & ~passes[word]
                    fail_none[word] &= passes[word]
            if right < 0:
                right, wrong = _weigh(fail_none, fail_one, of_class, weights)
            tallies[first + size - 1, 0], tallies[first + size - 1, 1] = right, wrong
            best, most, best_right, best_wrong = 0, -1e300, 0.0, 0.0
            for at in range(size if size > 1 else 0):
                more_right, more_wrong = _weigh(fail_one, bits[members[at]], of_class, weights)
                merit = np.sqrt(right + more_right) - np.sqrt(wrong + more_wrong + SLACK)
                is_idle = more_right + more_wrong == 0
                if is_idle or merit > most + TIE * (1 + abs(most)):
                    best, most, best_right, best_wrong = at, merit, more_right, more_wrong
                if is_idle:
                    break
            right, wrong, dropped = right + best_right, wrong + best_wrong, members[best]
            for at in range(best, size - 1):
                members[at] = members[at + 1]
            members[size - 1] = dropped
