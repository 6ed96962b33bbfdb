"""C4.5's collapse, error estimates, pruning and subtree raising, and the whole learner."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from tests.naive.c45 import Grower, partition
from tests.naive.trees import Node, Problem, about, errors, reaches, weight_of


def c45(problem, *, weka=False, minimum=2, pruned=True, confidence=0.25, raising=True):
    problem = problem.cleaned()
    tree = collapse(Grower(problem, weka, minimum).grow(problem.rows))
    return Pruner(problem, confidence, raising).prune(tree, problem.rows) if pruned else tree


def collapse(node):
    if sum(errors(leaf.counts) for leaf in node.leaves()) >= errors(node.counts) - 1e-3:
        return Node(node.counts)
    return Node(node.counts, node.question, node.shares, [collapse(child) for child in node.children])


def extra_errors(total, wrong, confidence=0.25):
    """How many more than `wrong` errors the upper confidence limit allows."""
    single = np.float32(confidence)
    if confidence > 0.5:
        return 0
    if wrong < 1:
        flawless = total * (1 - float(single) ** (1 / total))
        return flawless + wrong * (extra_errors(total, 1, confidence) - flawless)
    if wrong + 0.5 >= total:
        return max(total - wrong, 0)
    z, p = NormalDist().inv_cdf(float(1 - single)), (wrong + 0.5) / total
    root = math.sqrt(p * (1 - p) / total + z**2 / (4 * total**2))
    return total * (p + z**2 / (2 * total) + z * root) / (1 + z**2 / total) - wrong


@dataclass
class Pruner:
    problem: Problem
    confidence: float
    raising: bool

    def prune(self, node, rows):
        if not node.children:
            return node
        branches, _ = partition(node.question, rows)
        children = list(map(self.prune, node.children, branches))
        kept = Node(node.counts, node.question, node.shares, children)
        raised = self.refilled(children[largest(branches)], rows)
        as_leaf, as_is = self.estimate(Node(node.counts)), self.estimate(kept)
        as_raised = self.estimate(raised) if self.raising else math.inf
        if reaches(as_is + 0.1, as_leaf) and reaches(as_raised + 0.1, as_leaf):
            return Node(node.counts)
        return self.prune(raised, rows) if reaches(as_is + 0.1, as_raised) else kept

    def estimate(self, node):
        return sum(
            errors(leaf.counts) + extra_errors(sum(leaf.counts), errors(leaf.counts), self.confidence)
            for leaf in node.leaves()
            if not about(sum(leaf.counts), 0)
        )

    def refilled(self, node, rows):
        """The same tests, with the counts and shares of these rows."""
        if not node.children:
            return Node(self.problem.counts(rows))
        branches, shares = partition(node.question, rows)
        return Node(
            self.problem.counts(rows),
            node.question,
            shares,
            list(map(self.refilled, node.children, branches)),
        )


def largest(branches):
    """The last wins a tie."""
    best, record = 0, 0
    for position, branch in enumerate(branches):
        if reaches(weight_of(branch), record):
            best, record = position, weight_of(branch)
    return best
