"""What shows only in a process of its own: pipes, signals, terminals and imports."""

import os
import signal
import subprocess
import sys

import numba
import pytest

import dtcore
from dtcore.cli import terminal

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses signals and terminals")

SLOW = """
import sys, time, dtcore

@dtcore.impurity
def slow(p):
    print("scoring", file=sys.stderr, flush=True)
    time.sleep({})
    return 1 - (p * p).sum(axis=-1)
"""


def start(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.Popen([sys.executable, "-m", "dtcore", *map(str, arguments)], **options)


def test_a_closed_pipe_ends_it_quietly_and_loses_no_file(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    with start("fit", "lenses", "--recipe", "c45", "--save", tmp_path / "t.json", stdout=writer) as process:
        os.close(writer)
        assert process.stderr.read().endswith(b"t.json\n\n")
    assert process.returncode == 141
    assert dtcore.load(tmp_path / "t.json").n_leaves == 4


def test_ctrl_c_ends_it_quietly_and_keeps_the_earlier_file(tmp_path, write):
    model = write("t.json", "earlier")
    plugin = write("slow.py", SLOW.format(60))
    arguments = "fit", "lenses", "--plugin", plugin, "--criterion", "slow", "--save", model
    # A runner in the background would hand down its deafness to the signal.
    with start(*arguments, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        assert b"scoring\n" in process.stderr
        process.send_signal(signal.SIGINT)
        assert process.stderr.read() == b""
    assert process.returncode == 130
    assert model.read_text() == "earlier"


def test_a_terminal_gets_progress_bars(write):
    import pty

    plugin, (screen, line) = write("slow.py", SLOW.format(0.6)), pty.openpty()
    arguments = (
        "fit",
        "weather",
        "--plugin",
        plugin,
        "--criterion",
        "slow",
        "--folds",
        2,
        "--add=max_depth(1)",
    )
    with start(*arguments, stderr=line, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(line)
        shown = b""
        with pytest.raises(OSError, match="Input/output"):  # how a terminal says that it was closed
            while True:
                shown += os.read(screen, 4096)
        os.close(screen)
        assert b"\x1b" not in process.stdout.read()
    assert b"Growing" in shown or b"Pruning" in shown
    assert b"Cross-validating" in shown


def test_fit_needs_no_extra_and_writes_utf8_in_any_locale(write):
    data = write(
        "d.arff", "@relation r\n@attribute x real\n@attribute y {是,否}\n@data\n" + "1,是\n2,否\n" * 4
    )
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['sklearn', 'matplotlib', 'joblib', 'polars']));"
        "from dtcore.cli import main;"
        "print(main(['fit', sys.argv[1], '--folds', '2']), main(['compare', 'lenses']),"
        "      main(['fit', 'lenses', '--plot', sys.argv[1] + '.png']))"
    )
    ran = subprocess.run(
        [sys.executable, "-c", script, data],
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    )
    assert "x > 1.5: 否" in ran.stdout.decode()
    assert ran.stdout.endswith(b"0 1 1\n")
    assert b'".[sklearn]"' in ran.stderr
    assert b'".[plot]"' in ran.stderr


@pytest.mark.compiled
def test_compiling_is_announced_once_and_only_when_it_happens(capsys):
    first, second = numba.njit(lambda: 1), numba.njit(lambda: 2)
    for announcements in (1, 0):
        with terminal.announcing_compilation():
            assert first() + second() == 3
        assert capsys.readouterr().err.count("Compiling") == announcements


@pytest.mark.compiled
@pytest.mark.parametrize("recipe", ["auto", "c45", "cart"])
def test_the_first_fit_of_a_tiny_table_compiles_nothing(recipe, tmp_path):
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    with start("fit", "lenses", "--recipe", recipe, env=env, text=True) as process:
        out, err = process.communicate()
    assert "Compiling" not in err and not list(tmp_path.rglob("*.nbc"))
    assert str(getattr(dtcore, recipe.upper()).fit(dtcore.read_table("lenses"), "contact-lenses")) in out
