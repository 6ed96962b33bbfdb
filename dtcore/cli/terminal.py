"""What the commands say beside their results, and the streams that they say it on."""

import contextlib
import errno
import io
import os
import sys
import warnings
from collections.abc import Iterator
from typing import Any, TextIO

from dtcore.errors import UnseenValuesWarning


def say(text: str) -> None:
    """Write to standard error. If nobody reads it any more, the work still goes on."""
    try:
        print(text, file=sys.stderr, flush=True)
    except OSError as error:
        if not is_closed_pipe(error):
            raise
        silence(sys.stderr)


def is_closed_pipe(error: BaseException) -> bool:
    """Whether a write failed because its reader has gone. Windows reports that as an invalid argument."""
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None
    return isinstance(error, BrokenPipeError)


def complain(error: BaseException) -> None:
    if isinstance(error, MemoryError):
        message = "There is not enough memory. Try fewer rows or columns."
    elif isinstance(error, OSError) and error.strerror:
        message = f"{error.filename or 'Cannot write'}: {error.strerror}."
        if not error.filename:
            silence(sys.stdout)
    else:
        message = str(error)
    say(f"dtcore: error: {message}")


def silence(stream: TextIO) -> None:
    """Drop what a broken stream still holds, or Python would report it on its way out."""
    with contextlib.suppress(OSError, ValueError), open(os.devnull, "w") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), stream.fileno())


@contextlib.contextmanager
def prepared() -> Iterator[None]:
    """Files and pipes get UTF-8, no character stops a terminal, and a warning takes one line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: say(f"dtcore: warning: {message}")
        # A command counts the unseen values of each table as it reads it, and need not say so twice.
        warnings.simplefilter("ignore", UnseenValuesWarning)
        yield


@contextlib.contextmanager
def announcing_compilation() -> Iterator[None]:
    """Say once that kernels are being compiled. numba sends this event only when its cache lacks one."""
    from numba.core import event

    class Announcer(event.Listener):  # type: ignore[misc]
        has_spoken = False

        def on_start(self, _: Any) -> None:
            if not self.has_spoken:
                self.has_spoken = True
                say("Compiling for this machine, which takes a few seconds. Later runs reuse the result.")

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()):
        yield
