"""What differs on Windows, by simulation."""

import errno
import io
import sys
from types import SimpleNamespace

import pytest

import dtcore.cli
from dtcore.cli import terminal

ARFF = "@relation r\n@attribute x real\n@attribute y {a,b}\n@data\n" + "1,a\n2,b\n" * 4


class ClosedPipe(io.StringIO):
    def write(self, text):
        raise OSError(errno.EINVAL, "Invalid argument")


@pytest.fixture
def windows(monkeypatch):
    """Only the command line is told, since the libraries would look for their Windows builds."""

    class System(SimpleNamespace):
        def __getattr__(self, name):
            return getattr(sys, name)

    for module in dtcore.cli, terminal:
        monkeypatch.setattr(module, "sys", System(platform="win32"))


def test_wildcards_name_the_tables(run, write, windows):
    for name in "one[1].arff", "two.arff":
        write(name, ARFF)
    compared = run("compare *.arff --recipe id3 --folds 2 --jobs 1").out
    assert "one[1]" in compared
    assert "two" in compared
    assert run("fit t?o.arff").out == run("fit one[1].*").out == run("fit two.arff").out
    assert "matches 2 files" in run("fit *.arff", status=2).err
    assert "There is no file '*.csv'" in run("fit *.csv", status=1).err


def test_a_closed_pipe_ends_it_quietly(run, windows, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", ClosedPipe())
        assert "dtcore: error" not in run("fit lenses --recipe c45 --save t.json", status=141).err
    assert dtcore.load("t.json").n_leaves == 4


def test_the_work_goes_on_when_nobody_reads_the_summary(run, windows, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", ClosedPipe())
        assert "4 leaves" in run("fit lenses --recipe c45").out


def test_a_bad_file_name_is_no_closed_pipe(windows):
    assert not terminal.is_closed_pipe(OSError(errno.EINVAL, "Invalid argument", "a?.json"))
