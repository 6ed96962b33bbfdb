"""What a user sees of the page, and does to it."""

import io

import numpy as np
import pytest


def without_policy(source):
    """The page with its content security policy switched off."""
    return source.replace("Content-Security-Policy", "none")


def settle(page):
    """Waits until the page has seen a new size, and drawn itself."""
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def titles(page, selector=".node"):
    return sorted(page.locator(f"{selector} .title").all_text_contents())


def box(page, index):
    settle(page)
    return page.locator(f"#node-{index}").bounding_box()


def selected(page):
    return int(page.get_attribute(".selected", "id").removeprefix("node-"))


def n_in_sight(page, selector, within="#stage"):
    """How many such elements lie wholly inside another."""
    settle(page)
    return page.locator(selector).evaluate_all(
        """(all, within) => all.filter(each => {
            const a = each.getBoundingClientRect(), b = each.closest(within).getBoundingClientRect();
            return a.width && a.left >= b.left && a.right <= b.right && a.top >= b.top && a.bottom <= b.bottom;
        }).length""",
        within,
    )


def resize(page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    settle(page)


def drag(page, right, down):
    """From the middle of the tree's part of the window."""
    stage = page.locator("#stage").bounding_box()
    x, y = stage["x"] + stage["width"] / 2, stage["y"] + stage["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + right, y + down, steps=2)
    page.mouse.up()


def press(page, *keys):
    """Wherever the focus is."""
    for key in keys:
        page.keyboard.press(key)


def pixels(page):
    """[row, column, channel]: a screenshot of the tree's part of the window.

    To take one in Firefox, Playwright adds a style, so the page must be `without_policy`.
    """
    image = pytest.importorskip("PIL.Image")
    settle(page)
    shot = page.screenshot(clip=page.locator("#stage").bounding_box())
    return np.asarray(image.open(io.BytesIO(shot)).convert("RGB"), int)
