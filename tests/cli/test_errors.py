import os

import pytest

import dtcore
from dtcore.cli import COMMANDS
from dtcore.comparing.problem import Problem

DATA = "x,y\n5,a\n7,b\n"


@pytest.fixture
def no_fit(monkeypatch):
    monkeypatch.setattr(Problem, "fit", lambda *_, **__: pytest.fail("the work started"))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fit lense", "Did you mean 'lenses'?"),
        ("fit lenses --target ag", "Did you mean 'age'?"),
        ("fit lenses --target age --ignore age", "cannot also"),
        ("fit lenses --recipe c54", "no recipe 'c54'"),
        ("fit lenses --criterion gain_raito", "gain_ratio"),
        ("fit lenses --criterion gain_ratio --criterion entropy", "once"),
        ("fit lenses --pruning max_depth(2)", "belongs in stopping"),
        ("fit lenses --folds 25", "24 rows are too few"),
        ("fit lenses --costs soft", "TRUE:PREDICTED=COST"),
        ("fit lenses --class-weight sofft=2", "Did you mean 'soft'?"),
        ("fit lenses --jobs 0", "other than 0"),
        ("fit lenses --plugin nowhere.py", "nowhere.py"),
        ("fit lenses --test d.csv", "d.csv"),
        ("fit d.csv --target x --ordinal y", "--ordinal y=LOWEST"),
        ("fit - --test -", "only once"),
        ("fit d.csv --save d.csv", "would overwrite"),
        ("fit d.csv --save link.json", "would overwrite"),
        ("fit lenses --save d.csv", "would overwrite a table"),
        ("fit d.txt --plot ./d.txt", "would overwrite"),
        ("fit d.csv --save no/t.json", "there is no folder"),
        ("fit d.csv --save .", "a file's name"),
        ("fit d.csv --save t.html --plot t.html", "both name"),
        ("fit d.csv --plot t.bmp", ".png"),
        ("predict d.csv d.csv", "d.csv"),
        ("predict nothing.json d.csv", "nothing.json"),
        ("compare d.csv --save d.csv", "would overwrite"),
        ("compare lenses --vary gini", "SLOT=TEXT"),
        ("compare lenses --estimator sklearn.tree.Nothing", "no estimator"),
        ("compare lenses --metric acuracy", "Did you mean 'accuracy'?"),
        ("plugins prunning", "Did you mean 'pruning'?"),
    ],
)
def test_bad_input_is_named_in_a_line_or_two_before_any_work(run, write, no_fit, line, cause):
    paths = [write(name, DATA) for name in ("d.csv", "d.txt")]
    os.symlink("d.csv", "link.json")  # noqa: PTH211
    ran = run(line, status=1)
    message = ran.err.partition("dtcore: error: ")[2]
    assert cause in message
    assert message.count("\n") <= 2
    assert not ran.out
    assert [path.read_text() for path in paths] == [DATA, DATA]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fitt lenses", "Did you mean 'fit'?"),
        ("fit", "DATA"),
        ("fit lenses --fold 3", "Did you mean '--folds'?"),
        ("fit lenses --folds 1", "at least 2"),
        ("fit lenses --ignore age astigmatism", "again for each"),
    ],
)
def test_a_misused_command_says_where_its_help_is(run, line, cause):
    first, second = run(line, status=2).err.splitlines()
    assert cause in first
    assert "--help" in second


@pytest.mark.parametrize("command", COMMANDS)
def test_help(run, command):
    assert run(f"{command} --help").out.startswith(f"usage: dtcore {command}")
    assert f"\n  {command} " in run("").out


def test_version(run):
    assert run("--version").out == f"dtcore {dtcore.__version__}\n"


def test_the_tree_is_still_printed_if_it_cannot_be_saved(run):
    if not os.path.exists("/dev/full"):  # noqa: PTH110
        pytest.skip("needs a device that is always full")
    ran = run("fit lenses --recipe c45 --save /dev/full", status=1)
    assert "4 leaves" in ran.out
    assert "No space left" in ran.err


def test_rows_that_were_not_split_name_the_separator(run):
    assert "--separator" in run("gains -", stdin="色泽/好瓜\n青绿/是\n乌黑/否\n", status=1).err
