"""Every test that a recipe could make at a node, and its score."""

import itertools

from tests.naive.scores import CRITERIA, joined
from tests.naive.trees import majority, reaches, weight_of

# The branch with the first value comes first, which decides a tie for the heaviest.
GROUPINGS = {
    "multiway": lambda values: [[[value] for value in values]],
    "one_vs_rest": lambda values: [sorted([[value], sorted({*values} - {value})]) for value in values],
    "subset": lambda values: [
        [[*{*values} - {*group}], group]
        for size in range(1, len(values))
        for group in itertools.combinations(values[1:], size)
    ],
}


def divisions(problem, rows, categorical_split, policy):
    """The rows of each branch, and the rows without a value, for each test."""
    for column, attribute in enumerate(problem.attributes):
        values = sorted({row.values[column] for row in rows} - {None})
        if attribute.kind == "categorical" and len(values) > 1:
            groupings = GROUPINGS[categorical_split](values)
        else:
            groupings = [[values[:cut], values[cut:]] for cut in range(1, len(values))]
        if values and policy in ("own_branch", "best_branch"):
            groupings.append([values])
        for groups in groupings:
            *branches, missing = (
                [row for row in rows if row.values[column] in one] for one in [*groups, [None]]
            )
            yield branches, missing


def score(branches, missing, criterion, policy):
    plain = CRITERIA[criterion]

    def if_taken_by(host):
        return plain([branch + missing * (at == host) for at, branch in enumerate(branches)])

    if not missing:
        return plain(branches)
    if policy == "most_common":
        return if_taken_by(majority(list(map(weight_of, branches))))
    if policy == "best_branch" and len(branches) > 1:
        return max(map(if_taken_by, range(len(branches))))
    if policy in ("own_branch", "best_branch") or len(branches) == 1:
        return plain([*branches, missing])
    return plain(branches) * weight_of(joined(branches)) / weight_of(joined([*branches, missing]))


def is_allowed(branches, missing, least):
    if len(branches) == 1:  # the known rows are parted from the missing ones
        return bool(missing) and is_allowed([*branches, missing], [], least)
    return sum(reaches(weight_of(branch), least) for branch in branches) >= 2
