"""The examples in the README and the docs run, and print what they say that they print."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(
    r"^```(python|console)\n(.*?)^```\n(?:\s*^```text\n(.*?)^```\n)?", re.MULTILINE | re.DOTALL
)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
NEEDS_PUBLIC_DATA = re.compile(r"\bdata/(classification|regression|textbook)/")
END_OF_BLOCK = "-- end of block --"


def assert_shows(printed, shown):
    """A line of `...` stands for any lines."""
    printed, shown = (
        "".join(f"{line.rstrip()}\n" for line in text.strip().splitlines()) for text in (printed, shown)
    )
    pattern = "".join(
        "(?:.*\n)*" if line.strip() == "..." else re.escape(line) for line in shown.splitlines(True)
    )
    if not re.fullmatch(pattern, printed):
        assert printed == shown


def run(command, folder, **options):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "PYTHONUTF8": "1", "MPLBACKEND": "agg"}
    return subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, encoding="utf-8", **options
    )


@pytest.mark.compiled
@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda page: page.name
)
def test_examples(page, tmp_path):
    blocks = BLOCK.findall(page.read_text("utf-8"))
    if reference := os.environ.get("DTCORE_REFERENCE"):
        (tmp_path / "data").symlink_to(Path(reference, "data").resolve())
    elif needs_data := [at for at, block in enumerate(blocks) if NEEDS_PUBLIC_DATA.search(block[1])]:
        blocks = blocks[: needs_data[0]]
        if not blocks:
            pytest.skip("set DTCORE_REFERENCE to the folder that holds data/")

    # One script holds the page, so that its blocks share their names, and its commands see their files.
    script, expected = ["import subprocess as _subprocess, sys as _sys"], []
    for language, code, shown in blocks:
        for step, output in [(code, shown or None)] if language == "python" else COMMAND.findall(code):
            shell = f"_sys.stdout.flush(); _subprocess.run({step!r}, shell=True, check=True)"
            script += [step if language == "python" else shell, f"print({END_OF_BLOCK!r})"]
            expected.append(output)
    (tmp_path / "_page.py").write_text("\n".join(script), "utf-8")
    result = run([sys.executable, "_page.py"], tmp_path)
    assert result.returncode == 0, result.stderr
    for printed, shown in zip(result.stdout.split(END_OF_BLOCK)[:-1], expected, strict=True):
        if shown is not None:
            assert_shows(printed, shown)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", re.sub("`[^`\n]*`", "", prose))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page_and_ci_runs_its_test_command():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
    assert re.search(r"^.*bin/tox$", readme, re.MULTILINE)[0] in (ROOT / ".ci" / "run").read_text()


def test_a_wrong_output_is_noticed():
    assert_shows("a\nb\nc\n", "a\n...\nc")
    with pytest.raises(AssertionError):
        assert_shows("a\nb\nc\n", "a\nc")
