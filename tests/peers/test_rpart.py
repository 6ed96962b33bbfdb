"""CART against R's rpart. Every difference must be of a kind that docs/rpart.md explains.

Each of rpart's nodes is grown again on its own rows, so that one difference does not hide those below it.
Run with -s to see the counts.
"""

import collections

import numpy as np
import pytest

import dtcore
from tests.benchmarks.workloads import public
from tests.peers.rpart import NO_SIDE, Rule, as_numbers, grow

pytestmark = pytest.mark.peer

MIN_SPLIT, MIN_BRANCH, N_SURROGATES, MOST_ROWS = 20, 7, 5, 4000
"""rpart's defaults, and enough rows for some hundreds of nodes."""

EVERYWHERE = dtcore.component("surrogate(where='everywhere')")

SETS = ["adult", "autos", "breast-cancer", "colic", "credit-a", "heart-c", "hypothyroid", "mushroom", "sick"]
SETS += ["soybean", "vote", "auto-mpg"]


def load(name):
    X, y, _ = public(name, "regression" if name == "auto-mpg" else "classification")
    recipe = dtcore.CART if y.dtype == "category" else dtcore.CART_REGRESSION
    stopping = [f"min_split({MIN_SPLIT})", f"min_branch({MIN_BRANCH})"]
    rows = slice(None, None, -(-len(y) // MOST_ROWS))
    return X[rows], y[rows], recipe.replace(missing=EVERYWHERE, stopping=stopping, pruning=[])


def rule_of(test, cells):
    sides = [test.branch_of(cell) for cell in cells[:, test.position]]
    return Rule(test.position, np.array([NO_SIDE if side is None else side for side in sides]))


def same(one, other):
    return one.column == other.column and np.array_equal(one.side, other.side)


def improvement(rule, targets):
    """The fall in squared error on the known rows. For class indicators it is rpart's Gini improvement."""
    groups = targets[rule.side >= 0], targets[rule.side == 0], targets[rule.side == 1]
    whole, left, right = (((group - group.mean(axis=0)) ** 2).sum() for group in groups)
    return whole - left - right


def agreement(rule, primary):
    return rule.column, int(((rule.side == primary.side) & (primary.side >= 0)).sum())


def n_wrong(rule, primary):
    return ((rule.side == 1 - primary.side) & (primary.side >= 0)).sum()


def best_by_order(column, cells, targets):
    """The best cut of the categories in order of their means, whatever the sizes of its sides."""
    codes = cells[:, column]
    order = sorted(set(codes[codes == codes]), key=lambda code: targets[codes == code, 0].mean())
    sides = (np.where(codes == codes, np.isin(codes, order[:n]), NO_SIDE) for n in range(1, len(order)))
    return max((Rule(column, side) for side in sides), key=lambda rule: improvement(rule, targets))


def why_tests_differ(ours, theirs, targets, cells, is_category):
    lead = improvement(ours, targets) / improvement(theirs, targets) - 1
    if abs(lead) < 1e-9:
        return "tied tests"
    if lead > 0:
        assert is_category[ours.column] and targets.shape[1] <= 2
        assert np.bincount(best_by_order(ours.column, cells, targets).side + 1)[1:].min() < MIN_BRANCH
        return "better subset"
    values = cells[theirs.side >= 0, theirs.column]
    assert is_category[theirs.column] and len(set(values)) > dtcore.CART.categorical_split.exhaustive
    return "heuristic"


def why_surrogates_differ(ours, theirs, cells, is_category):
    """`ours` has every surrogate that beats the majority, not just five."""
    primary = ours[0]
    flawed = [rule for rule in ours[1:] if not is_category[rule.column] or n_wrong(rule, primary) > 1]
    scored = [agreement(rule, primary) for rule in theirs[1:]]
    assert [agreement(rule, primary) for rule in flawed[:N_SURROGATES]] == scored
    reasons = set()
    for one, other in zip(flawed, theirs[1:], strict=False):
        column = cells[:, one.column]
        for value in set(column[one.side != other.side]):
            n_left, n_right = (((column == value) & (primary.side == side)).sum() for side in (0, 1))
            assert is_category[one.column] and n_left == n_right > 0
            reasons.add("tied category")
    if [rule.column for rule in ours[1 : N_SURROGATES + 1]] != [rule.column for rule in theirs[1:]]:
        return "flawless surrogate"
    return reasons.pop() if reasons else None


@pytest.mark.parametrize("name", SETS)
def test_each_node_agrees_or_differs_for_a_known_reason(name, reference, tmp_path):
    X, y, recipe = load(name)
    is_category, all_cells = (X.dtypes == "category").tolist(), as_numbers(X)
    assert any(is_category) and np.isnan(all_cells).any()
    targets = np.eye(len(y.cat.categories))[y.cat.codes] if y.dtype == "category" else y.to_numpy()[:, None]
    stump = recipe.add("max_depth(1)").replace(missing=EVERYWHERE.replace(most=X.shape[1]))
    outcomes = collections.Counter()
    for rows, theirs, _ in grow(X, y, tmp_path, MIN_SPLIT, MIN_BRANCH).values():
        root, cells = stump.fit(X.iloc[rows], y.iloc[rows]).root, all_cells[rows]
        ours = [rule_of(test, cells) for test in (root.test, *root.surrogates)]
        ours = ours if same(ours[0], theirs[0]) else [rule.flipped() for rule in ours]
        if same(ours[0], theirs[0]):
            outcomes[why_surrogates_differ(ours, theirs, cells, is_category) or "same"] += 1
        else:
            outcomes[why_tests_differ(ours[0], theirs[0], targets[rows], cells, is_category)] += 1
    print(name, outcomes.total(), dict(outcomes))
    assert outcomes["same"] > outcomes.total() / 2


@pytest.mark.parametrize("name", SETS)
def test_whole_trees_send_rows_the_same_way_while_their_tests_agree(name, reference, tmp_path):
    X, y, recipe = load(name)
    splits, all_cells = grow(X, y, tmp_path, MIN_SPLIT, MIN_BRANCH), as_numbers(X)
    is_category = (X.dtypes == "category").tolist()
    targets = np.eye(len(y.cat.categories))[y.cat.codes] if y.dtype == "category" else y.to_numpy()[:, None]
    pairs, n_matched, n_parted = [(recipe.fit(X, y).root, 1)], 0, 0
    while pairs:
        node, number = pairs.pop()
        if node.is_leaf or number not in splits:
            continue
        rows, theirs, went = splits[number]
        assert node.weight == len(rows)
        ours = [rule_of(test, all_cells[rows]) for test in (node.test, *node.surrogates)]
        flip = not same(ours[0], theirs[0])
        ours = [rule.flipped() for rule in ours] if flip else ours
        left, right = node.children[::-1] if flip else node.children
        if not same(ours[0], theirs[0]):
            assert why_tests_differ(ours[0], theirs[0], targets[rows], all_cells[rows], is_category)
            n_parted += 1
            continue
        if not np.array_equal([right.share_of(cells) for cells in all_cells[rows]], went):
            no_majority = (ours[0].side == 0).sum() == (ours[0].side == 1).sum()
            assert no_majority or len(ours) != len(theirs) or not all(map(same, ours, theirs))
            n_parted += 1
            continue
        pairs += [(left, 2 * number), (right, 2 * number + 1)]
        n_matched += 1
    print(name, n_matched, "of", len(splits), "and parted at", n_parted)
    assert n_matched > n_parted
