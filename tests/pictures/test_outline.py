import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtcore.errors import ExportError
from dtcore.pictures.colours import DISTINCT, OTHER
from dtcore.pictures.outline import outline
from tests.pictures.samples import bushy, named, regression
from tests.tree.by_hand import chain, weather
from tests.tree.strategies import probe_rows, trees


def tips(shown):
    parents = {card.part.parent for card in shown.cards}
    return [card for at, card in enumerate(shown.cards) if at not in parents]


def test_cards_say_the_test_the_weight_and_the_mix():
    cards = outline(weather()).cards
    assert [(card.branch, card.title, card.facts) for card in cards[:4]] == [
        ("", "outlook", "n = 14"),
        ("sunny", "humidity", "n = 5"),
        ("≤ 75", "yes", "n = 2 · 100%"),
        ("> 75", "no", "n = 3 · 100%"),
    ]
    assert cards[0].bar == ((DISTINCT[0], 5 / 14), (DISTINCT[1], 9 / 14))


def test_with_more_classes_a_card_gives_the_predicted_ones_part():
    assert outline(named("id", "ab", tuple("xyz")).cut([0])).cards[0].facts == "n = 3 · 67%"


def test_a_long_class_is_cut_in_the_rate_and_whole_in_the_legend():
    shown = outline(named("id", "ab", ("no", "y" * 50)).cut([0]))
    assert (shown.cards[0].facts, shown.legend[1].text) == (f"n = 3 · 66.7% {'y' * 17}…", "y" * 50)


def test_regression_cards_show_the_prediction_and_where_missing_values_go():
    shown = outline(regression())
    assert [(card.branch, card.title, card.facts) for card in shown.cards] == [
        ("", "size", "n = 4 · ŷ = 15"),
        ("≤ 2.5\xa0†", "10", "n = 3"),
        ("> 2.5", "30", "n = 1"),
    ]
    assert shown.legend[0].text == "10 to 30"
    assert "surrogate" in shown.notes[0] and shown.notes[-1].startswith("†")


@given(trees(), st.integers(1, 12))
def test_folding_fills_its_room_and_loses_no_leaf(tree, max_leaves):
    shown = outline(tree, max_leaves=max_leaves)
    ends = tips(shown)
    assert len(ends) == min(max_leaves, tree.n_leaves)
    covered = [
        each.index for card in ends for node in card.part.nodes for each in node.walk() if each.is_leaf
    ]
    assert sorted(covered) == np.flatnonzero(tree.structure.is_leaf).tolist()
    n_folded = tree.n_leaves - sum(not card.folded for card in ends)
    assert any(f"{n_folded} of the {tree.n_leaves} leaves" in note for note in shown.notes) == (n_folded > 0)


def test_the_lightest_subtrees_fold():
    cards = outline(bushy(300), max_leaves=16).cards
    opened = [card.weight for card in cards if card.colour is None]
    assert max(card.weight for card in cards if card.folded) <= min(opened)


def test_the_lightest_branches_of_a_wide_test_are_bundled():
    cards = outline(named("id", range(1000)), max_leaves=4).cards
    assert [card.branch for card in cards[1:]] == ["997", "998", "999", "997 other branches"]
    assert cards[-1].weight == sum(range(998))
    assert outline(named("id", "abcd"), max_leaves=3).cards[-1].branch == "a | b"


def test_depth_and_root_choose_a_part():
    assert [card.folded for card in outline(weather(), max_depth=1).cards if card.folded] == [
        "2 leaves folded"
    ] * 2
    tree = weather()
    shown = outline(tree, root=tree.root.child(2))
    assert [card.title for card in shown.cards] == ["windy", "yes", "no"]
    assert "outlook = rainy" in shown.notes[0]
    assert len(outline(chain(3000), root=4, max_depth=2000).cards) == 4001


@given(trees(routings=("one_way", "shared")))
def test_the_marked_path_is_the_predicted_one(tree):
    rows, cells = probe_rows(tree, 3)
    for at, row in enumerate(rows):
        expected = np.zeros(tree.n_nodes)
        for _, node, weight in zip(*tree.route(cells[at : at + 1]), strict=True):
            while node >= 0:
                expected[node] += weight
                node = tree.structure.parents[node]
        found = {card.part.nodes[0].index: card.reach for card in outline(tree, row=row).cards}
        assert [found[index] for index in range(tree.n_nodes)] == pytest.approx(expected)


def test_a_marked_path_stays_open_however_light_or_deep():
    for tree, row in ((named("id", range(1000)), {"id": 0}), (chain(40), {"x": 39})):
        (end,) = [card for card in tips(outline(tree, max_leaves=4, row=row)) if card.reach]
        assert [node.index for node in end.part.nodes] == tree.apply([row]).tolist()


def test_a_divided_row_shows_its_parts():
    shown = outline(weather(), row={"outlook": None, "humidity": 75, "windy": True})
    marked = [shown.edge_text(card) for card in shown.cards[1:] if card.reach]
    assert marked == ["sunny [35.7%]", "≤ 75", "overcast [28.6%]", "rainy [35.7%]", "True"]


def test_light_classes_share_grey():
    shown = outline(named("id", range(11), tuple("abcdefghijk")))
    assert [key.text for key in shown.legend] == [*"defghijk", "3 other classes"]
    assert shown.cards[0].bar[-1] == (OTHER, pytest.approx(6 / 66))


def test_a_branch_without_rows_has_an_empty_bar():
    (empty,) = [card for card in outline(weather().with_empty_branches()).cards if not card.weight]
    assert (empty.branch, empty.facts, empty.bar) == ("foggy", "n = 0", ())


@pytest.mark.parametrize(
    ("name", "value"), list(itertools.product(["max_leaves", "max_depth", "root"], [-1, 2.5, "3"]))
)
def test_bad_options_are_named(name, value):
    with pytest.raises(ExportError, match=name):
        outline(weather(), **{name: value})
