"""Keys, drags, zooms and windows of any size never lose the tree, or the card that is in use."""

import attrs
import pytest

from tests.pictures.browsing import box, drag, n_in_sight, press, resize, selected, titles
from tests.pictures.samples import bushy, named
from tests.tree.by_hand import chain, weather

PHONE = (390, 740)


def test_enter_acts_on_the_card_last_used(visit):
    page = visit(weather().to_html())
    page.click("#node-1 .toggle")
    page.click("#node-3 .toggle")
    assert page.is_hidden("#panel")
    press(page, "Enter")
    assert titles(page, ".folded") == ["humidity"]
    press(page, "ArrowUp", "ArrowUp", "Enter")
    assert (selected(page), titles(page, ".folded")) == (1, [])


def test_the_keys_work_whatever_was_used_last(visit):
    page = visit(weather().to_html())
    press(page, "Enter")
    assert (selected(page), titles(page, ".folded")) == (0, [])
    for control in ("#close", "#fit", "#node-1 .card", "#details .link"):
        page.click(control)
        press(page, "ArrowRight", "ArrowLeft", "Enter")
        assert titles(page, ".selected.folded"), control
        press(page, "Enter")
    press(page, "/", "w", "i", "Escape", "ArrowLeft")
    assert (page.input_value("#search"), selected(page)) == ("wi", 3)


def test_enter_brings_back_a_card_that_was_dragged_away(visit):
    page = visit(chain(30).to_html())
    page.click("#node-2 .toggle")
    page.click("#node-2 .toggle")
    drag(page, -600, 0)
    drag(page, -600, 0)
    assert not n_in_sight(page, "#node-2")
    press(page, "Enter")
    assert n_in_sight(page, "#node-2.folded")


def test_unfolding_by_key_leaves_the_card_in_place(visit):
    page = visit(weather().to_html())
    page.click("#node-1 .card")
    press(page, "Escape", "Enter")
    before = box(page, 1)
    press(page, "ArrowRight")
    assert box(page, 1) == pytest.approx(before, abs=0.1)


def test_no_drag_empties_the_window(visit):
    page = visit(bushy(12).to_html(), 800, 600)
    for right, down in ((390, 0), (-390, 230), (0, -230), (390, 230)):
        for _ in range(4):
            drag(page, right, down)
        assert n_in_sight(page, ".card"), (right, down)
    page.mouse.move(400, 300)
    page.mouse.wheel(5000, 0)
    assert n_in_sight(page, ".card")


def test_a_drag_can_follow_an_edge_that_is_longer_than_the_window(visit):
    page = visit(bushy(150).to_html(), 390, 500)
    page.click("#unfold")
    press(page, "Home", "Escape")
    drag(page, -100, 0)
    gap = page.evaluate("root.children[1].y - root.y")
    assert gap > 1000
    for _ in range(round(gap / 150)):
        drag(page, 0, -150)
    assert n_in_sight(page, "#node-2 .branch")


def test_zooming_keeps_the_selected_card(visit):
    page = visit(bushy(12).to_html())
    page.click("#node-22 .card")
    page.click("#fit")
    for _ in range(5):
        page.click("#zoom-in")
    assert n_in_sight(page, "#node-22") and box(page, 22)["height"] > 130
    press(page, *"-" * 8, *"+" * 4)
    assert n_in_sight(page, "#node-22")


@pytest.mark.parametrize("point", [(0.01, 0.98), (0.99, 0.02)])
@pytest.mark.parametrize("padding", [0, 12, 60])
def test_zooming_into_a_gap_still_shows_a_card(visit, padding, point):
    tree = chain(6)
    wide = tuple(attrs.evolve(column, name=column.name + "w" * padding) for column in tree.columns)
    classes = tuple(f"{label}{'w' * padding}" for label in tree.classes)
    tree = attrs.evolve(tree, columns=wide, target=attrs.evolve(tree.target, categories=classes))
    page = visit(tree.to_html())
    stage = page.locator("#stage").bounding_box()
    page.mouse.move(stage["x"] + point[0] * stage["width"], stage["y"] + point[1] * stage["height"])
    for _ in range(12):
        page.mouse.wheel(0, -200)
    page.locator("#cards[style*='scale(3)']").wait_for(state="attached")
    assert n_in_sight(page, ".card")


def test_a_tree_that_was_whole_stays_whole_in_any_window(visit):
    page = visit(weather().to_html())
    page.click("#fit")
    for size in (PHONE, PHONE[::-1], (1280, 720)):
        resize(page, *size)
        assert n_in_sight(page, ".card") == 8, size


def test_an_untouched_page_is_folded_to_fit_a_new_window(visit):
    page = visit(bushy(40).to_html())
    n_wide = n_in_sight(page, ".card")
    resize(page, *PHONE)
    assert 3 <= n_in_sight(page, ".card") == len(titles(page)) < n_wide


@pytest.mark.parametrize("card", [".selected .card", ".card"])
def test_a_card_stays_when_the_window_changes(visit, card):
    page = visit(bushy(40).to_html())
    page.fill("#search", "#78")
    if card == ".card":
        press(page, "Escape", "Escape", "Escape")
    for size in (PHONE, PHONE[::-1], (320, 480), (1280, 720)):
        resize(page, *size)
        assert n_in_sight(page, card), size


def test_on_a_phone_the_panel_lies_below_and_closes(visit):
    page = visit(weather().to_html(row={"outlook": None, "humidity": 75, "windy": True}), *PHONE)
    assert page.locator("#stage").bounding_box()["width"] == PHONE[0]
    page.click("#node-2 .card")
    page.click("#close")
    assert page.is_visible("#row")
    page.click("#close")
    press(page, "ArrowUp")
    assert page.is_hidden("#panel")
    assert page.locator("#stage").bounding_box()["height"] > 0.75 * PHONE[1]
    page.click("#show-row")
    assert page.is_visible("#row")
    page.click("summary")
    assert page.is_visible("#legend")


@pytest.mark.parametrize("size", [(320, 568), PHONE[::-1]])
def test_every_button_is_in_the_window_and_large_enough_for_a_finger(visit, size):
    tree = named("a column with rather a long name " * 3, ["one " * 30, "two"], target="target " * 20)
    for source in (tree.to_html(row={tree.columns[0].name: None}), bushy(12).to_html()):
        page = visit(source, *size)
        for _ in range(3):
            sides = page.locator("button:visible").evaluate_all(
                "all => all.map(each => each.getBoundingClientRect()).flatMap(b => [b.width, b.height])"
            )
            assert min(sides) >= 24
            press(page, "-")
        assert n_in_sight(page, "header button", "body") == page.locator("header button:visible").count()
        assert page.evaluate("document.documentElement.scrollWidth") == size[0]
