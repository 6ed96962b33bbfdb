"""ID3 (Quinlan 1986), with cuts at midpoints. Rows without a value join the heaviest branch."""

import itertools
import math

from tests.naive.trees import Node, Question, about, clearly_exceeds, errors, information, majority, weight_of

ROUNDING = 1e-11
"""Gains closer than this are equal."""


def id3(problem):
    problem = problem.cleaned()
    return grow(problem, problem.rows)


def grow(problem, rows):
    counts = problem.counts(rows)
    if about(errors(counts), 0):
        return Node(counts)
    best, record = None, 0
    for question in questions(problem, rows):
        branches, _ = partition(question, rows)
        remaining = sum(information(problem.counts(branch)) for branch in branches)
        gain = (information(counts) - remaining) / sum(counts)
        if gain > record + ROUNDING:
            best, record = question, gain
    if not clearly_exceeds(record, 0):
        return Node(counts)
    branches, shares = partition(best, rows)
    return Node(counts, best, shares, [grow(problem, branch) for branch in branches])


def questions(problem, rows):
    for column, attribute in enumerate(problem.attributes):
        values = sorted({row.values[column] for row in rows} - {None})
        if attribute.kind != "categorical":
            for low, high in itertools.pairwise(values):
                yield Question(column, 2, midpoint(low, high, attribute.kind))
        elif len(values) > 1:
            yield Question(column, attribute.n_values)


def midpoint(low, high, kind):
    middle = (low + high) / 2
    if kind == "ordinal":
        return math.floor(middle)
    return next(t for t in (float(f"{middle:.15g}"), middle, low) if low <= t < high)


def partition(question, rows):
    branches, missing = question.divide(rows)
    heaviest = majority([weight_of(branch) for branch in branches])
    branches[heaviest] += missing
    return branches, [float(branch == heaviest) for branch in range(len(branches))]
