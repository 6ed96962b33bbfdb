import io
import shlex
import sys
from typing import NamedTuple

import pytest

from dtcore.cli import main
from dtcore.recipes import SWITCH, reset_registry


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line in this process, in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(SWITCH, "")

    def run(line, *, stdin=None, status=0):
        if stdin is not None:
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        ran = Ran(main(shlex.split(line)), *capsys.readouterr())
        assert ran.status == status, ran.err
        return ran

    yield run
    reset_registry()


@pytest.fixture
def write(tmp_path):
    def write(name, text, encoding="utf-8"):
        (tmp_path / name).write_text(text, encoding)
        return tmp_path / name

    return write
