"""The files that a command writes. They are checked before any long work, and never replace an input."""

import contextlib
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from dtcore.atomic import atomic_write
from dtcore.errors import DataError, import_extra

_TABLE_SUFFIXES = (".arff", ".csv", ".data", ".gz", ".names", ".parquet", ".test", ".tsv", ".xls", ".xlsx")


def check_outputs(outputs: Iterable[tuple[str, str | None]], inputs: Iterable[str | None]) -> None:
    """Refuse a path, given by its flag, that cannot be written or that is an input or another output."""
    read = [file for name in inputs if name for file in _files_behind(name)]
    taken: dict[Path, str] = {}
    for flag, name in outputs:
        if name is None:
            continue
        path = Path(os.path.expanduser(name))  # noqa: PTH111  (Path's own raises for an unknown user)
        if name in ("", "-") or name.endswith(("/", os.sep)) or path.is_dir():
            raise DataError(f"{flag} needs a file's name, not {name!r}.")
        if path.exists() and not path.is_file():
            continue  # a pipe or a device
        if path.exists() and any(os.path.samestat(path.stat(), file) for file in read):
            raise DataError(f"{flag} {name} would overwrite a file that this command reads. Choose another.")
        if path.resolve() in taken:
            raise DataError(f"{taken[path.resolve()]} and {flag} both name {name}. Give each its own file.")
        taken[path.resolve()] = flag
        folder = path.resolve().parent
        if not folder.is_dir():
            raise DataError(f"{flag} {name}: there is no folder {folder}.")
        if not os.access(folder, os.W_OK | os.X_OK) or (path.exists() and not os.access(path, os.W_OK)):
            raise DataError(f"{flag} {name}: you may not write there.")


def check_image(flag: str, name: str | None) -> None:
    """Refuse a chart that could not be drawn."""
    if name:
        if not name.lower().endswith((".png", ".svg", ".pdf")):
            raise DataError(f"{flag} {name} must end with .png, .svg or .pdf.")
        import_extra("matplotlib", "plot")


def check_no_table(flag: str, name: str | None) -> None:
    """A tree saved over a table is a slip of the tab key."""
    if name and name.lower().endswith(_TABLE_SUFFIXES) and Path(name).expanduser().is_file():
        raise DataError(f"{flag} {name} would overwrite a table. A tree's file is JSON, such as tree.json.")


@contextlib.contextmanager
def destination(path: str | None) -> Iterator[IO[Any]]:
    """A binary file that appears whole or not at all, or else standard output, as text."""
    if path is None:
        yield sys.stdout
    else:
        with atomic_write(path) as file:
            yield file


def _files_behind(name: str) -> list[os.stat_result]:
    """Standard input may be a file too, and C4.5's format is a pair of them."""
    with contextlib.suppress(OSError, ValueError, RuntimeError):
        if name == "-":
            return [os.fstat(sys.stdin.fileno())]
        path = Path(name).expanduser()
        pair = (path.with_suffix(suffix) for suffix in (".names", ".data"))
        return [file.stat() for file in (path, *pair) if file.is_file()]
    return []
