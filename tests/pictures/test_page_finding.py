"""The page's search, its marked row, and how both stand out."""

import datetime

import numpy as np
import pytest

from dtcore.data.table import Column
from dtcore.pictures import colours
from tests.pictures.browsing import box, n_in_sight, pixels, press, selected, titles, without_policy
from tests.pictures.samples import bushy, named, regression
from tests.tree.by_hand import Ask, build, chain, cut, fork, leaf, weather


def found(page, query):
    """The indices of the matches, as Enter steps through them."""
    page.fill("#search", query)
    count = page.text_content("#found")
    indices = []
    for _ in range(0 if count == "No match" else int(count.split()[-1])):
        indices.append(selected(page))
        press(page, "Enter")
    return sorted(indices)


def every_kind():
    """Test k leads to leaf 2k + 1 and to node 2k + 2."""
    columns = [
        Column("capital-gain", "numeric"),
        Column("cylinders", "categorical", (3, 4, 5, 40)),
        Column("Café_size", "ordinal", ("small", "medium", "large")),
        Column("day", "numeric", time="date"),
        Column("workclass", "categorical", ("bad", "A-", "A")),
    ]
    day = datetime.datetime(2020, 3, 1, tzinfo=datetime.UTC).timestamp()
    asks = [cut(0, -2.5), Ask(1, listed={0: 0, 1: 0, 2: 1, 3: 1}), cut(2, 1), cut(3, day)]
    node = fork(Ask(4, listed={1: 0}, otherwise=1), leaf(0, 0, 1), leaf(0, 1, 0))
    for ask in reversed(asks):
        node = fork(ask, leaf(1, 0, 0), node)
    return build(node, columns, Column("class", "categorical", ("good", "bad", "badly off")))


SEARCHES = {
    "capital gain": [1, 2],
    "Capital_Gain ≤ -2.5": [1],
    "capital-": [1, 2],
    "capital gain <= 2.5": [],
    "capital.gain = -2.5": [1],
    "capital gain = 0": [2],
    "cylinders = 4": [3],
    "cyl == 40": [4],
    "cylinders = 7": [],
    "cylinders in {5": [4],
    "cafe size = small": [5],
    "cafe size = large": [6],
    "day = 2020-03-01": [7],
    "day = 2020-03-02": [8],
    "workclass = A-": [9],
    "workclass = bad": [10],
    "workclass ≠ A-": [10],
    "class = bad": [10],
    "class = 'badly off'": [9],
    "class = ba": [9, 10],
    "bad": [9, 10],
    "#4": [4],
}


def test_a_search_finds_what_an_analyst_would_type(visit):
    page = visit(every_kind().to_html())
    assert {query: found(page, query) for query in SEARCHES} == SEARCHES


def test_signs_in_a_class_and_numbers_in_a_leaf_are_found(visit):
    page = visit(named("x=1", ["<0", "0<=X<200"], ("<=50K", ">50K"), "class").to_html())
    assert [found(page, query) for query in ("class = <=50K", ">50K", "x=1 = <0")] == [[1], [2], [1]]
    page = visit(regression().to_html())
    assert [found(page, query) for query in ("price = 30", "price = 3")] == [[2], []]


def test_a_value_finds_no_branch_that_it_cannot_get_to(visit):
    assert found(visit(chain(4).to_html()), "x = 1") == [2, 3]


def test_a_long_label_that_matches_fits_a_phone(visit):
    page = visit(named("x", [f"{at} " + "long " * 20 for at in range(40)]).to_html(), 390, 740)
    page.click("#fit")
    page.fill("#search", "17 long")
    assert n_in_sight(page, ".selected .branch, .selected .card") == 2


def test_reset_forgets_the_search(visit):
    page = visit(weather().to_html())
    page.fill("#search", "windy")
    page.click("#reset")
    assert (page.input_value("#search"), page.text_content("#found")) == ("", "")
    page.click("#next")
    assert not page.locator(".branch-match, .selected, #panel:visible").count()


def test_a_search_outlives_leaving_the_page(visit):
    page = visit(weather().to_html())
    page.type("#search", "humidity")
    visit("<!doctype html><meta charset=utf-8><title>Elsewhere</title>")
    page.evaluate("history.back()")
    page.locator("#found", has_text="1 of 2").wait_for()
    page.press("#search", "Enter")
    assert page.text_content("#found") == "2 of 2"
    page.evaluate("document.querySelector('#search').value = 'outlook'")
    page.click("#next")
    assert page.text_content("#found") == "1 of 3"


def test_typing_leaves_no_trail_of_unfolded_nodes(visit):
    page = visit(bushy(100).to_html())
    before = titles(page, ".folded")
    page.type("#search", "#198")
    assert selected(page) == 198
    page.fill("#search", "#0")
    page.click("#close")
    page.click("#fit")
    assert titles(page, ".folded") == before


def test_a_fold_button_says_that_it_hides_a_match(visit):
    page = visit(weather().to_html())
    page.fill("#search", "humidity")
    page.click("#node-3 .toggle")
    page.click("#node-1 .toggle")
    assert titles(page, ".hides-match") == ["humidity"]


def test_from_afar_matches_look_like_no_class_and_the_current_one_like_no_other(visit):
    classes = tuple("abcdefghi")
    tree = named("x", [f"{at}{'!' * (at in (7, 30))}" for at in range(60)], classes)
    page = visit(without_policy(tree.to_html()))
    page.fill("#search", "!")
    page.click("#fit")
    shot = pixels(page)

    def around(index):
        """The pixels from the middle of a card upwards."""
        x, y = page.evaluate("index => Object.values(middleOf(byIndex.get(index)))", index)
        return shot[round(y) : round(y) - 12 : -1, round(x)]

    current, other, unmatched = around(31), around(8), around(17)
    assert (current[0] == other[0]).all()
    taken = [list(bytes.fromhex(each[1:])) for each in (*colours.DISTINCT, *colours.RAMP, colours.OTHER)]
    assert np.linalg.norm(taken - other[0], axis=1).min() > 100
    assert unmatched[0].mean() > other[0].mean() + 70  # so they differ without colour too
    assert current.max(axis=1).min() < 60 < other.max(axis=1).min()  # a dark ring


def divided():
    """A row without x ends in all 21 leaves, and mostly in the deepest, which is the last of its lines."""
    return chain(20, shares=[0.02, 0.98]).to_html(row={"x": None})


@pytest.mark.parametrize("size", [(1280, 720), (390, 740)])
def test_a_divided_row_opens_on_its_heaviest_outcome(visit, size):
    page = visit(divided(), *size)
    assert selected(page) == 40
    assert n_in_sight(page, ".selected .card") and box(page, 40)["height"] > 30
    assert page.locator(".outcomes .link").first.text_content() == "66.8% no #40"
    assert n_in_sight(page, ".outcomes .link", "#panel") >= 3
    assert "and 15 more" in page.text_content("#row")


def test_the_explanation_has_the_whole_panel_and_each_line_leads_to_its_card(visit):
    page = visit(divided())
    assert page.locator("#row").bounding_box()["height"] == page.locator("#stage").bounding_box()["height"]
    assert page.locator(".steps").evaluate("steps => steps.scrollHeight - steps.clientHeight") == 0
    lines = page.locator(".steps .link")
    for at, index in ((0, 1), (1, 1), (2, 2), (30, 21), (lines.count() - 1, 40)):
        lines.nth(at).click()
        assert selected(page) == index and n_in_sight(page, ".selected .card")
    page.locator(".outcomes .link").nth(1).click()
    assert selected(page) == 1 and page.is_visible("#row")


def test_a_long_label_keeps_its_marks(visit):
    page = visit(named("x", ["long " * 40, "longer " * 40]).to_html(row={"x": None}))
    assert page.locator(".marks").all_text_contents() == [" [33.3%]", " [66.7%]"]
    assert n_in_sight(page, ".marks", ".branch") == 2
    column = Column("x", "categorical", ("long " * 40, "short"))
    tree = build(fork(Ask(0, listed={0: 0, 1: 1}), leaf(1, 0), leaf(0, 1), shares=[1, 0]), [column])
    page = visit(tree.to_html())
    assert page.text_content("#node-1 .marks").strip() == "†"
    assert n_in_sight(page, "#node-1 .marks", ".branch")


def test_forced_colours_keep_the_path_the_matches_and_the_classes(visit_in_forced_colours):
    source = weather().to_html(row={"outlook": "sunny", "humidity": 70, "windy": True})
    page = visit_in_forced_colours(without_policy(source))
    assert page.evaluate("matchMedia('(forced-colors: active)').matches")
    page.fill("#search", "windy")
    shot, stage = pixels(page), page.locator("#stage").bounding_box()
    paper = shot[2, 2]

    def beside(selector, gap):
        """The pixel this far to the left of an element, or inside it if the gap is negative."""
        at = page.locator(selector).first.bounding_box()
        return shot[int(at["y"] + at["height"] / 2 - stage["y"]), int(at["x"] - gap)]

    def above(selector):
        """The pixel just over an element, where only an outline paints."""
        at = page.locator(selector).bounding_box()
        return shot[int(at["y"] - 1.2 - stage["y"]), int(at["x"] + at["width"] / 2)]

    def differ(one, other):
        return np.abs(one - other).max() > 80

    path, edge = beside("#node-1 .branch", 4), beside("#node-3 .branch", 4)
    assert differ(path, paper) and differ(edge, paper) and differ(path, edge)
    current, match = beside("#node-6 .branch", -4), beside("#node-7 .branch", -4)
    assert differ(current, match)
    for marked, plain in (("#node-7 .branch", "#node-2 .branch"), ("#node-1 .card", "#node-3 .card")):
        assert differ(above(marked), paper) and not differ(above(plain), paper), marked
    assert beside("#node-2 .bar", -5).tolist() == list(bytes.fromhex(colours.DISTINCT[1][1:]))
