"""The page, in a headless browser."""

import pytest

from dtcore.export.wording import value_text
from dtcore.pictures import page as page_module
from tests.pictures.browsing import box, titles, without_policy
from tests.pictures.geometry import clashes
from tests.pictures.samples import MARKUP, bushy, marked_up, named, regression
from tests.tree.by_hand import chain, weather


def test_it_folds_and_unfolds_in_place(visit):
    page = visit(weather().to_html())
    assert len(titles(page)) == 8
    before = box(page, 1)
    page.click("#node-1 .toggle")
    assert titles(page) == ["humidity", "no", "outlook", "windy", "yes", "yes"]
    assert page.text_content("#node-1 .toggle") == "+2"
    assert box(page, 1) == pytest.approx(before, abs=0.1)
    page.click("#node-1 .toggle")
    assert len(titles(page)) == 8


def test_it_pans_and_zooms_about_the_pointer(visit):
    page = visit(weather().to_html())
    start = box(page, 2)
    page.mouse.move(start["x"] + 5, start["y"] + 5)
    page.mouse.down()
    page.mouse.move(start["x"] + 65, start["y"] + 35, steps=3)
    page.mouse.up()
    moved = box(page, 2)
    assert (moved["x"] - start["x"], moved["y"] - start["y"]) == pytest.approx((60, 30), abs=0.1)
    assert page.is_hidden("#details")
    page.mouse.move(moved["x"], moved["y"])
    page.mouse.wheel(0, -200)
    page.locator("#cards[style*='scale(1.7']").wait_for(state="attached")
    zoomed = box(page, 2)
    assert zoomed["width"] > 1.3 * start["width"]
    assert (zoomed["x"], zoomed["y"]) == pytest.approx((moved["x"], moved["y"]), abs=1)
    page.click("#fit")
    assert box(page, 2) == pytest.approx(start, abs=0.1)


def test_search_steps_through_matches_and_shows_details(visit):
    page = visit(weather().to_html())
    page.fill("#search", "HUMIDITY")
    assert page.text_content("#found") == "1 of 2"
    assert page.locator("#details li").all_text_contents() == ["outlook = sunny", "humidity > 75"]
    assert page.locator("#details td").all_text_contents() == ["no", "3", "100%"]
    page.press("#search", "Enter")
    assert page.text_content(".selected .branch") == "≤ 75"
    page.fill("#search", "humidity ≤75")
    assert page.text_content("#found") == "1 of 1"
    page.fill("#search", "(.*")
    assert page.text_content("#found") == "No match"


def test_the_keyboard_walks_and_folds(visit):
    page = visit(weather().to_html())
    for key in ("ArrowRight", "ArrowRight", "ArrowDown", "ArrowDown", "Enter"):
        page.press("#stage", key)
    assert titles(page, ".selected.folded") == ["windy"]


def test_regression_details_give_the_spread_and_the_surrogates(visit):
    page = visit(regression().to_html())
    page.click("#node-1 .card")
    text = page.text_content("#details")
    assert "Predicts 10" in text and "Standard deviation 1" in text and "age > 4.5" in text


def test_a_rows_weighted_paths_are_marked(visit):
    page = visit(weather().to_html(row={"outlook": None, "humidity": 75, "windy": True}))
    marked = page.locator(".reached .branch").all_text_contents()
    assert marked == ["sunny [35.7%]", "≤ 75", "overcast [28.6%]", "rainy [35.7%]", "True"]
    assert "answer = yes, with probability 64.3%" in page.text_content("#row")


@pytest.mark.parametrize("has_policy", [True, False])
def test_no_value_runs_as_a_script(visit, has_policy):
    source = marked_up().to_html(row={MARKUP[0]: MARKUP[1]}, title=f"</title>{MARKUP[1]}")
    page = visit(source if has_policy else without_policy(source))
    assert page.locator(".branch").all_text_contents() == [value_text(value) for value in MARKUP]
    assert f"{MARKUP[0]} = {MARKUP[1]}" in page.locator("#row .link").all_text_contents()
    for at, value in enumerate(MARKUP):
        page.click(f"#node-{at + 1} .card")
        assert value_text(value) in page.text_content("#details")
    page.fill("#search", MARKUP[2])
    assert page.text_content(".selected .title") == MARKUP[2]
    assert page.title() == f"</title>{MARKUP[1]}"
    assert page.evaluate("window.ran") is None
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_a_divided_rows_outcomes_stay_text(visit):
    page = visit(without_policy(marked_up().to_html(row={MARKUP[0]: None})))
    assert set(page.locator(".outcomes span").all_text_contents()) == set(map(value_text, MARKUP[:4]))
    assert (page.evaluate("window.ran"), page.locator("img").count()) == (None, 0)


def test_chinese_survives_any_encoding(visit, tmp_path):
    source = named("色泽", ["青绿", "乌黑"], target="好瓜").to_html(tmp_path / "saved.html")
    assert source == (tmp_path / "saved.html").read_text("ascii")
    page = visit(source)
    page.fill("#search", "乌黑")
    assert (page.title(), page.text_content(".selected .branch")) == ("Tree for 好瓜", "乌黑")


def test_cards_and_labels_stay_apart(visit):
    page = visit(bushy(25).to_html())
    page.click("#unfold")
    boxes = page.locator(".card, .branch").evaluate_all(
        "all => all.map(each => each.getBoundingClientRect()).map(b => [b.left, b.top, b.right, b.bottom])"
    )
    assert len(boxes) == 49 + 48
    assert not clashes(boxes)


@pytest.mark.parametrize("make", [lambda: bushy(5001), lambda: chain(5000)], ids=["bushy", "deep"])
def test_ten_thousand_nodes_need_only_a_windowful_of_cards(visit, make):
    tree = make()
    page = visit(tree.to_html())
    assert 5 < len(titles(page)) < 100
    last = tree.n_nodes - 1
    for unfold in (False, True):
        if unfold:
            page.click("#unfold")
            assert page.evaluate("world.shown.length") == 10_001
        page.fill("#search", f"#{last - unfold}")
        assert page.get_attribute(".selected", "id") == f"node-{last - unfold}"
        assert len(titles(page)) < 200
    gaps = page.evaluate("""() => {
        const lastAt = [];
        return world.shown.map(node => -(lastAt[node.depth] ?? -1e9) + (lastAt[node.depth] = node.y));
    }""")
    assert min(gaps) > 44


def test_two_trees_in_a_notebook_keep_to_themselves(visit, monkeypatch):
    monkeypatch.setattr(page_module, "NOTEBOOK_LEAVES", 4)
    page = visit(weather()._repr_html_() + marked_up()._repr_html_())
    first, second = (page.frame_locator("iframe").nth(at) for at in range(2))
    first.locator("#node-0 .toggle").click()
    assert titles(first) == ["outlook"]
    second.locator("#node-0").wait_for()
    assert len(titles(second)) == 5
    assert "3 of the 6 leaves" in second.locator("#notes").text_content()
    assert [frame.evaluate("window.ran") for frame in page.frames] == [None] * 3
