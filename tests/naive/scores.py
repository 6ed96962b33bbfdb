"""Each criterion as its definition reads, on the rows of each branch that has any."""

import math
from collections import Counter

from scipy import stats

from tests.naive.trees import weight_of


def shares(rows):
    found = Counter()
    for row in rows:
        found[row.label] += row.weight / weight_of(rows)
    return found


def bits(probabilities):
    return -sum(p * math.log2(p) for p in probabilities)


def mean(rows):
    return sum(label * share for label, share in shares(rows).items())


def joined(branches):
    return [row for branch in branches for row in branch]


def fall_in(impurity):
    def score(branches):
        rows = joined(branches)
        return impurity(rows) - sum(weight_of(one) * impurity(one) for one in branches) / weight_of(rows)

    return score


information_gain = fall_in(lambda rows: bits(shares(rows).values()))
gini = fall_in(lambda rows: 1 - sum(p**2 for p in shares(rows).values()))
squared_error = fall_in(lambda rows: sum(p * (y - mean(rows)) ** 2 for y, p in shares(rows).items()))
deviance = fall_in(
    lambda rows: 2 * sum(p * y * math.log(y / mean(rows)) for y, p in shares(rows).items() if y)
)


def poisson(branches):
    return deviance(branches) if all(map(mean, branches)) else -math.inf


def twoing(branches):
    left, right = map(shares, branches)
    both = math.prod(weight_of(one) / weight_of(joined(branches)) for one in branches)
    return both / 4 * sum(abs(left[label] - right[label]) for label in {*left, *right}) ** 2


def mantaras(branches):
    total = weight_of(joined(branches))
    joint = bits([p * weight_of(one) / total for one in branches for p in shares(one).values()])
    return information_gain(branches) / joint


def chi_square(branches):
    overall = shares(joined(branches))
    statistic = sum(
        weight_of(one) * (shares(one)[label] - p) ** 2 / p for one in branches for label, p in overall.items()
    )
    freedom = (len(branches) - 1) * (len(overall) - 1)
    return -stats.chi2.logsf(statistic, freedom) / math.log(10) if freedom else 0


CRITERIA = {
    "entropy": information_gain,
    "information_gain": information_gain,
    "gini": gini,
    "squared_error": squared_error,
    "poisson": poisson,
    "twoing": twoing,
    "mantaras": mantaras,
    "chi_square": chi_square,
}
