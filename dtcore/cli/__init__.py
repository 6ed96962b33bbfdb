"""The `dtcore` command. Results go to standard output; summaries, progress and errors to standard error."""

import argparse
import atexit
import gc
import glob
import importlib
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

import dtcore
from dtcore.cli import terminal
from dtcore.errors import DtcoreError, suggest

COMMANDS = {
    "fit": "learn a tree from a table, and print it",
    "predict": "apply a saved tree to a table",
    "report": "judge a saved tree on fresh data, leaf by leaf",
    "show": "print, draw or export a saved tree",
    "gains": "score each column's best test, as the textbooks do by hand",
    "compare": "cross-validate several recipes on several tables",
    "plugins": "list the components and recipes",
    "check": "test a component or a recipe against the laws of its slot",
}
"""Each is a module with `add_arguments(parser)` and `run(options)`, imported only when it is asked for."""

FAILED, MISUSED = 1, 2
INTERRUPTED, PIPE_CLOSED = 130, 141
"""What a shell reports for a program that SIGINT or SIGPIPE ended."""
_OBJECTS_BETWEEN_COLLECTIONS = 500_000


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line, and give its exit status."""
    try:
        with terminal.prepared():
            if arguments is None:
                _collect_rarely()
            status = _run(sys.argv[1:] if arguments is None else list(arguments))
            sys.stdout.flush()
            return status
    except KeyboardInterrupt:
        return INTERRUPTED
    except (DtcoreError, OSError, MemoryError) as error:
        if terminal.is_closed_pipe(error):
            terminal.silence(sys.stdout)
            return PIPE_CLOSED
        if os.environ.get("DTCORE_TRACEBACK"):
            raise
        terminal.complain(error)
        return FAILED


def _collect_rarely() -> None:
    """Looking for cycles among numba's many objects, on import and exit, takes a fifth of a short run."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(MISUSED, f"dtcore: error: {message}\nSee {self.prog} --help.\n")


def _run(arguments: list[str]) -> int:
    try:
        if not arguments or arguments[0] not in COMMANDS:
            _without_command(arguments)
        name, *rest = arguments
        command = importlib.import_module(f"dtcore.cli.{name}")
        parser = _Parser(f"dtcore {name}", description=command.__doc__, allow_abbrev=False)
        command.add_arguments(parser)
        options, unknown = parser.parse_known_intermixed_args(rest)
        if unknown:
            hint = suggest(unknown[0].partition("=")[0], parser._option_string_actions)
            hint = hint if hint.startswith("Did") else "Give an option again for each of its values."
            parser.error(f"{unknown[0]!r} is not expected here. {hint}")
        is_for_cluster = getattr(options, "scheduler", None) or getattr(options, "memory", None)
        if sys.platform == "win32" and hasattr(options, "data") and not is_for_cluster:
            options.data = _with_wildcards_expanded(options.data, parser)
    except SystemExit as stop:
        return int(stop.code or 0)
    with terminal.announcing_compilation():
        return command.run(options) or 0


def _with_wildcards_expanded(data: str | list[str], parser: _Parser) -> str | list[str]:
    """The shells of Windows leave * and ? to the program. A bracket there is only part of a name."""
    patterns = [data] if isinstance(data, str) else data
    found = (sorted(glob.glob(pattern.replace("[", "[[]"))) or [pattern] for pattern in patterns)  # noqa: PTH207
    paths = [path for matches in found for path in matches]
    if isinstance(data, list):
        return paths
    if len(paths) > 1:
        parser.error(f"{data} matches {len(paths)} files, and this command reads one.")
    return paths[0]


def _without_command(arguments: list[str]) -> NoReturn:
    listing = "".join(f"\n  {name:9}{summary}" for name, summary in COMMANDS.items())
    parser = _Parser(
        "dtcore",
        usage="dtcore COMMAND ...",
        description=f"Decision trees from pluggable parts. Try: dtcore fit lenses\n\ncommands:{listing}",
        epilog="Each command has its own --help.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"dtcore {dtcore.__version__}")
    parser.parse_known_args(arguments[:1] or ["--help"])
    parser.error(f"There is no command {arguments[0]!r}. {suggest(arguments[0], COMMANDS)}")
