"""A tree as the output of a cell, in a JupyterLab that the tests start on loopback."""

import json
import os
import secrets
import subprocess
import sys
import time
from pathlib import Path

import pytest

from dtcore.export.wording import value_text
from tests.pictures.browsing import n_in_sight, titles
from tests.pictures.samples import MARKUP, marked_up
from tests.tree.by_hand import weather

pytestmark = pytest.mark.peer

PATIENCE = 60
"""Seconds, for a server and a kernel to start on a busy machine."""

OFFLINE = [
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]


@pytest.fixture(scope="module")
def jupyter(tmp_path_factory):
    """The folder that it serves, its address and its token. It reads and changes none of the user's settings."""
    folder, home, token = (
        tmp_path_factory.mktemp("notebooks"),
        tmp_path_factory.mktemp("home"),
        secrets.token_hex(),
    )
    places = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    command = [
        sys.executable,
        "-m",
        "jupyterlab",
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
    ]
    environment = os.environ | dict.fromkeys(places, str(home)) | {"JUPYTER_TOKEN": token}
    with subprocess.Popen([*command, *OFFLINE], cwd=folder, env=environment) as server:
        try:
            # It writes this page once it is listening, and has said where.
            deadline = time.monotonic() + PATIENCE
            while not list(home.glob("jpserver-*-open.html")):
                assert server.poll() is None and time.monotonic() < deadline, "JupyterLab did not start"
                time.sleep(0.2)
            yield folder, json.loads(next(home.glob("jpserver-*.json")).read_text())["url"], token
        finally:
            server.terminate()


@pytest.fixture
def open_notebook(browser, jupyter, request):
    folder, address, token = jupyter
    name = f"{request.node.originalname}-{browser.browser_type.name}"

    def open_notebook(*cells):
        import nbformat

        kernel = {"kernelspec": {"name": "python3", "display_name": "Python"}}
        cells = [nbformat.v4.new_code_cell(**cell) for cell in cells]
        nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), folder / f"{name}.ipynb")
        page.goto(f"{address}lab/workspaces/{name}/tree/{name}.ipynb?token={token}")
        page.get_by_text("| Idle").wait_for()
        return page

    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        context.set_default_timeout(1000 * PATIENCE)
        page = context.new_page()
        yield open_notebook


def loading(tree, file: Path):
    tree.save(file)
    return {"source": f"import dtcore; dtcore.load({str(file)!r})"}


def test_a_cell_shows_a_tree_that_can_be_explored(open_notebook, tmp_path):
    page = open_notebook(loading(weather(), tmp_path / "a.json"), loading(marked_up(), tmp_path / "b.json"))
    page.locator(".jp-Cell .cm-content").first.click()
    for at in range(2):
        page.keyboard.press("Shift+Enter")
        page.locator(".jp-OutputArea iframe").nth(at).wait_for(state="attached")
    frames = page.locator(".jp-OutputArea iframe")
    first, second = (frames.nth(at).element_handle().content_frame() for at in range(2))

    frames.nth(1).scroll_into_view_if_needed()
    second.locator("#node-6").wait_for()
    assert second.locator(".branch").all_text_contents() == list(map(value_text, MARKUP))
    assert [frame.evaluate("window.ran") for frame in (page, first, second)] == [None] * 3

    frames.first.scroll_into_view_if_needed()
    assert n_in_sight(first, ".card") == 8
    first.click("#node-1 .toggle")
    assert titles(first, ".folded") == ["humidity"]
    n_cells = page.locator(".jp-Cell").count()
    page.keyboard.type("/windy")  # outside the frame, these keys would be Jupyter's shortcuts
    assert first.text_content("#found") == "1 of 2"
    assert page.locator(".jp-Cell").count() == n_cells

    top = frames.first.bounding_box()["y"]
    first.hover("#stage")
    page.mouse.wheel(0, 200)
    page.wait_for_function(
        "top => document.querySelector('.jp-OutputArea iframe').getBoundingClientRect().y < top - 50", arg=top
    )


def test_an_untrusted_notebook_still_names_the_tree(open_notebook):
    import nbformat

    tree = marked_up()
    output = nbformat.v4.new_output("display_data", {"text/html": tree._repr_html_()})
    page = open_notebook({"source": "tree", "outputs": [output]})
    assert page.text_content(".jp-OutputArea code") == repr(tree)
    assert (page.locator(".jp-OutputArea iframe").count(), page.evaluate("window.ran")) == (0, None)
