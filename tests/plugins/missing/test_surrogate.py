import numpy as np
import pandas as pd
import pytest

import dtcore
from dtcore.tree import Known
from dtcore_plugins.missing.surrogate import MOST_LABELS
from tests.plugins.by_definition import mixed_table, stump

UNPRUNED = dtcore.CART.replace(pruning=[])


def branches(test, cells):
    """-1 where the test does not say."""
    return np.array([-1 if (to := test.branch_of(cell)) is None else to for cell in cells[:, test.position]])


def best_agreement(values, primary, is_cut):
    both = (values == values) & (primary >= 0)
    values, primary = values[both], primary[both]
    ways = [values <= low for low in set(values) if 2 <= (values <= low).sum() <= len(values) - 2]
    totals = (
        sum(np.bincount(primary[way == group]).max() for group in set(way))
        for way in (ways if is_cut else [values])
    )
    return max(totals, default=0)


@pytest.mark.parametrize("split", ["subset", "multiway"])
@pytest.mark.parametrize(("seed", "missing", "most"), [(0, 0, 5), (1, 0.15, 5), (2, 0.4, 2)])
def test_every_node_has_the_surrogates_that_brute_force_finds(split, seed, missing, most):
    X, y = mixed_table(seed, 500, missing=missing)
    tree = UNPRUNED.replace(categorical_split=split, missing=f"surrogate(most={most})").fit(X, y)
    stack, n_found = [(tree.root, tree.encode(X))], 0
    while stack:
        node, cells = stack.pop()
        assert node.weight == len(cells)
        if node.is_leaf or isinstance(node.test, Known):
            continue
        primary = branches(node.test, cells)
        weights = np.bincount(primary[primary >= 0])
        best = [
            (at, best_agreement(cells[:, at], primary, column.kind == "numeric"))
            for at, column in enumerate(tree.columns)
            if at != node.test.position and len(cells) >= 4
        ]
        expected = sorted((pair for pair in best if pair[1] > weights.max()), key=lambda pair: -pair[1])
        found = [
            (one.position, (branches(one, cells) == primary)[primary >= 0].sum()) for one in node.surrogates
        ]
        assert found == expected[:most]
        n_found += len(found)
        for one in node.surrogates:
            primary = np.where(primary < 0, branches(one, cells), primary)
        primary[primary < 0] = weights.argmax()
        stack += [(child, cells[primary == child.branch]) for child in node.children]
    assert n_found > 10


def twins(n_rows=60):
    size = np.arange(float(n_rows))
    return pd.DataFrame({"size": size, "mirror": -size}), size < n_rows / 3


@pytest.mark.parametrize("pruner", ["cost_complexity", "reduced_error"])
def test_a_column_that_was_complete_in_training_has_surrogates_at_prediction(pruner):
    tree = dtcore.CART.replace(pruning=[pruner]).fit(*twins())
    rows = pd.DataFrame({"size": [np.nan] * 3, "mirror": [-1, -58, np.nan]})
    assert tree.predict(rows).tolist() == [True, False, False]


@pytest.mark.parametrize("policy", ["surrogate(most=0)", "surrogate(where='needed')"])
def test_surrogates_can_be_left_out(policy):
    assert UNPRUNED.replace(missing=policy).fit(*twins()).root.surrogates == ()


def test_a_large_complete_table_gets_them_at_every_depth():
    X, y = mixed_table(4, 6000, missing=0)
    tree = UNPRUNED.fit(X, y, max_depth=6)
    assert {node.depth for node in tree.nodes() if node.surrogates} == set(range(6))


def test_where_only_the_gaps_tell_the_rows_apart_one_test_does():
    x = np.append(np.arange(100.0), np.full(100, np.nan))
    tree = dtcore.CART.fit({"x": x}, np.isnan(x))
    assert (tree.n_nodes, tree.predict({"x": [1e9, None]}).tolist()) == (3, [False, True])


def test_seeking_only_where_needed_divides_the_training_rows_alike():
    X, y = mixed_table(3)
    sparing, full = UNPRUNED.replace(missing="surrogate(where='needed')").fit(X, y), UNPRUNED.fit(X, y)
    assert np.array_equal(sparing.apply(X), full.apply(X))
    assert 0 < len(sparing.structure.surrogates) < len(full.structure.surrogates)


def test_a_category_with_nothing_to_agree_with_is_left_to_the_next_surrogate():
    X, y = twins()
    X.insert(1, "kind", np.where(y, "small", "large"))
    X.loc[0, ["size", "kind"]] = np.nan, "new"
    X.loc[[17, 18], "mirror"], X.loc[[30, 31], "kind"] = [-50, -51], ["small", None]
    X.loc[19, "mirror"] = -52
    root = stump().fit(X, y).root
    assert [test.column.name for test in (root.test, *root.surrogates)] == ["size", "kind", "mirror"]
    assert [child.errors for child in root.children] == [0, 0]


def test_only_the_heaviest_branches_of_a_very_wide_test_are_mimicked():
    n_values = 2 * MOST_LABELS
    codes = np.arange(n_values).repeat(np.where(np.arange(n_values) % 2, 3, 2))
    tree = stump(categorical_split="multiway").fit(
        np.column_stack([codes, codes]), codes % 7, categorical="all"
    )
    (surrogate,) = tree.root.surrogates
    assert surrogate.listed == {code: code for code in range(1, n_values, 2)}
