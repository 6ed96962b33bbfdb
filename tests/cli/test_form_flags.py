"""A flag for pictures and exports either changes what is written, or is refused by name."""

import argparse
import re
from pathlib import Path

import pytest

from dtcore.cli import forms, main
from dtcore.data.table import Column
from tests.tree.by_hand import Ask, build, cut, fork, leaf

VALUES = {
    "--full": [],
    "--numbers": [],
    "--draw-leaves": ["2"],
    "--draw-depth": ["0"],
    "--table": ["days"],
    "--dialect": ["postgres"],
    "--outputs": ["leaf,probabilities"],
}


def test_every_flag_is_tried_here():
    parser = argparse.ArgumentParser(add_help=False)
    forms.add_arguments(parser)
    assert set(re.findall(r"--[\w-]+", parser.format_usage())) == set(VALUES)


@pytest.mark.parametrize("form", forms.FORMS)
def test_a_flag_changes_the_file_or_is_refused(run, capsys, monkeypatch, form):
    if form in ("png", "svg", "pdf"):
        monkeypatch.setitem(pytest.importorskip("matplotlib").rcParams, "svg.hashsalt", "fixed")
        monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    columns = [Column("town", "categorical", tuple(f"town-{at}" for at in range(40))), Column("x", "numeric")]
    by_town = Ask(0, listed={at: at % 2 for at in range(40)})
    build(fork(by_town, leaf(3, 1), fork(cut(1, 0.5), leaf(1, 2), leaf(2, 1))), columns).save("t.json")
    run(f"show t.json --as {form} -o plain")
    run(f"show t.json --as {form} -o again")
    assert Path("again").read_bytes() == Path("plain").read_bytes()
    for flag, value in VALUES.items():
        file = Path(flag.strip("-"))
        if main(["show", "t.json", "--as", form, "-o", str(file), flag, *value]):
            assert re.search(f"{flag} .*does not apply to {form}", capsys.readouterr().err)
            assert not file.exists()
        else:
            assert file.read_bytes() != Path("plain").read_bytes(), flag


def test_fit_needs_one_form_that_takes_the_flag(run):
    run("fit weather --full --plot a.html --plot a.dot --draw-leaves 2")
    assert "leaves folded" in Path("a.dot").read_text()
    refused = run("fit weather --plot b.html --draw-leaves 2", status=1)
    assert "--draw-leaves does not apply to text or html. It is for dot, svg, png, pdf." in refused.err
    assert not Path("b.html").exists()
    assert "--full (--surrogates) has no tree" in run("fit weather --no-tree --surrogates", status=1).err
