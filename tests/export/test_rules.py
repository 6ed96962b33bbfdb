import pytest
from hypothesis import given

from dtcore.data.table import Column
from dtcore.errors import DataError
from tests.tree.by_hand import Ask, Refused, build, chain, cut, fork, leaf, naive_parts, weather
from tests.tree.strategies import predictions, probe_rows, trees


@given(trees())
def test_rules_cover_a_row_just_as_the_tree_routes_it(tree):
    rules = tree.rules()
    assert [rule.node for rule in rules if rule.node.is_leaf] == [
        node for node in tree.nodes() if node.is_leaf
    ]
    for row, cells in zip(*probe_rows(tree, 15), strict=True):
        try:
            wanted = dict(naive_parts(tree.structure, cells))
        except Refused:
            continue
        assert {rule.node.index: weight for rule, weight in rules.matching(row)} == pytest.approx(wanted)


@given(trees(routings=["one_way"], leaves=["classes", "number", "outputs"]))
def test_one_way_every_row_matches_exactly_one_rule(tree):
    rules = tree.rules()
    assert all(line.startswith("IF ") for line in str(rules).splitlines()[: len(rules)])
    for row in probe_rows(tree, 5)[0]:
        assert [rule.label for rule in rules if rule.matches(row)] == predictions(tree, [row])


def test_repeated_conditions_merge_and_missing_values_are_placed():
    columns = [Column("x", "numeric"), Column("c", "categorical", tuple("abcde"))]
    last = fork(Ask(1, listed={1: 0}, otherwise=1), leaf(1, 0), leaf(1, 3), shares=[0, 1])
    rest = fork(Ask(1, listed={0: 0}, otherwise=1), leaf(2, 0), last, shares=[1, 0])
    tree = build(
        fork(cut(0, 1), leaf(1, 0), fork(cut(0, 2.5), leaf(0, 1), rest, shares=[1, 0]), shares=[0, 1]),
        columns,
    )
    assert str(tree.rules()).splitlines() == [
        "IF x <= 1 THEN answer = no (support 1.0, confidence 100%)",
        "IF 1 < x <= 2.5 (or missing) THEN answer = yes (support 1.0, confidence 100%)",
        "IF x > 2.5 AND c = a (or missing) THEN answer = no (support 2.0, confidence 100%)",
        "IF x > 2.5 AND c = b THEN answer = no (support 1.0, confidence 100%)",
        "IF x > 2.5 AND c not in {a, b} THEN answer = yes (support 4.0, confidence 75%), 75% yes",
    ]


def test_a_category_without_a_branch_has_a_rule():
    assert (
        str(weather().rules()[-1])
        == "IF outlook = foggy THEN answer = yes (support 0.0, confidence 64.3%), 64.3% yes"
    )


def test_surrogates_are_spelt_out_once():
    root = fork(cut(0, 1), leaf(1, 0), leaf(0, 2), shares=[0, 1], surrogates=[cut(1, 5, 1, 0)])
    assert str(
        build(root, [Column("x", "numeric"), Column("z", "numeric")]).rules(full=True)
    ).splitlines() == [
        "IF x <= 1 (or missing, by surrogates at node 0) THEN answer = no (support 1.0, confidence 100%)",
        "IF x > 1 (or missing, by surrogates at node 0) THEN answer = yes (support 2.0, confidence 100%)",
        "",
        "Where a value is missing, surrogate tests on other columns are tried first.",
        "At node 0, the first of these that holds:",
        "    z > 5 stands for x <= 1",
        "    z <= 5 stands for x > 1",
        "    anything else stands for x > 1",
    ]


def test_a_deep_tree_gives_short_rules():
    rules = chain(3000).rules()
    assert (len(rules), rules[2000].clauses[0].text) == (3001, "1999.5 < x <= 2000.5")


def test_a_rule_takes_one_row():
    with pytest.raises(DataError, match="one row"):
        chain(2).rules()[0].matches([[1.0], [2.0]])


def test_the_first_few_rules_print_one_to_a_line():
    rules = weather().rules()
    assert str(rules[:2]).splitlines()[:2] == [str(rules[0]), str(rules[1])]
    assert str(rules[:0]) == "()"
