"""C4.5's growth (Quinlan 1993 and 1996), with the tolerances of Weka's J48."""

import itertools
import math
from dataclasses import dataclass
from typing import NamedTuple

from tests.naive.trees import (
    Node,
    Problem,
    Question,
    about,
    clearly_exceeds,
    errors,
    information,
    reaches,
    weight_of,
)


class Offer(NamedTuple):
    question: Question
    gain: float


def partition(question, rows):
    """Each branch's rows, with its share of those without a value, and the shares."""
    branches, missing = question.divide(rows)
    known = sum(map(weight_of, branches))
    shares = [1 / len(branches) if about(known, 0) else weight_of(branch) / known for branch in branches]
    for branch, share in zip(branches, shares, strict=True):
        if clearly_exceeds(share, 0):
            branch += [row._replace(weight=row.weight * share, part=row.part * share) for row in missing]
    return branches, shares


@dataclass
class Grower:
    problem: Problem
    weka: bool = False
    """J48's quirks: a gap between values, no test where only many-valued columns offer one, and no sliver too thin."""
    minimum: float = 2

    def grow(self, rows):
        counts = self.problem.counts(rows)
        if clearly_exceeds(2 * self.minimum, sum(counts)) or about(errors(counts), 0):
            return Node(counts)
        if not self.weka and clearly_exceeds(0.25, max(row.part for row in rows)):
            return Node(counts)
        question = self.choose(rows)
        if question is None:
            return Node(counts)
        branches, shares = partition(question, rows)
        return Node(counts, question, shares, [self.grow(branch) for branch in branches])

    def choose(self, rows):
        offers = [
            (self.by_value if attribute.kind == "categorical" else self.by_cut)(column, rows)
            for column, attribute in enumerate(self.problem.attributes)
        ]
        usable = [offer for offer in offers if offer]
        averaged = [offer for offer in usable if not self.is_many_valued(offer.question.column)]
        if not averaged and not self.weka:
            averaged = usable
        if not averaged:
            return None
        average = sum(offer.gain for offer in averaged) / len(averaged)
        best, record = None, 0
        for offer in usable:
            ratio = self.gain_ratio(offer, rows)
            if offer.gain >= average - 1e-3 and clearly_exceeds(ratio, record):
                best, record = offer.question, ratio
        return best

    def is_many_valued(self, column):
        bound = 0.3 * weight_of(self.problem.rows)
        many = [
            attribute.kind == "categorical" and not clearly_exceeds(bound, attribute.n_values)
            for attribute in self.problem.attributes
        ]
        return many[column] and not all(many)

    def gain(self, question, rows):
        branches, _ = question.divide(rows)
        known = [row for branch in branches for row in branch]
        remaining = sum(information(self.problem.counts(branch)) for branch in branches)
        fall = weight_of(known) / weight_of(rows) * (information(self.problem.counts(known)) - remaining)
        return 0 if about(fall, 0) else fall / weight_of(known)

    def gain_ratio(self, offer, rows):
        branches, missing = offer.question.divide(rows)
        split_information = information([*map(weight_of, branches), weight_of(missing)])
        return 0 if about(split_information, 0) else offer.gain / (split_information / weight_of(rows))

    def by_value(self, column, rows):
        question = Question(column, self.problem.attributes[column].n_values)
        if n_reaching(question, rows, self.minimum) < 2:
            return None
        return Offer(question, self.gain(question, rows))

    def by_cut(self, column, rows):
        known = [row for row in rows if row.values[column] is not None]
        least = 0.1 * weight_of(known) / self.problem.n_classes
        if reaches(self.minimum, least):
            least = self.minimum
        elif clearly_exceeds(least, 25):
            least = 25
        cuts = [
            (low, high)
            for low, high in itertools.pairwise(sorted({row.values[column] for row in known}))
            if low + (1e-5 if self.weka else 0) < high
            and n_reaching(Question(column, 2, low), rows, least) == 2
        ]
        best, record = None, 0
        for low, high in cuts:
            gain = self.gain(Question(column, 2, low), rows)
            if clearly_exceeds(gain, record):
                best, record = (low, high), gain
        if best is None:
            return None
        gain = record - math.log2(len(cuts)) / weight_of(rows)
        return None if reaches(0, gain) else Offer(Question(column, 2, self.snapped(column, *best)), gain)

    def snapped(self, column, low, high):
        middle = low if (low + high) / 2 == high else (low + high) / 2
        levels = range(self.problem.attributes[column].n_values)  # an ordinal column's all count as present
        pool = levels or {row.values[column] for row in self.problem.rows} - {None}
        return max(value for value in pool if value <= middle)


def n_reaching(question, rows, least):
    return sum(bool(branch) and reaches(weight_of(branch), least) for branch in question.divide(rows)[0])
