"""Write a file so that a crash or a full disk leaves the earlier one whole."""

import contextlib
import errno
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO


@contextlib.contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` only once the block has ended without an error.

    A symbolic link is followed, and an earlier file's permissions are kept.
    """
    given = Path(path).expanduser()
    if given.exists() and not given.is_file():  # a pipe or a device has no earlier contents to keep
        with given.open("wb") as file:
            yield file
        return
    if given.exists() and not os.access(given, os.W_OK):  # renaming would get round the protection
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(given))
    target = given.resolve()
    draft = target.with_name(f".dtcore-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except BaseException as error:
        with contextlib.suppress(OSError):
            draft.unlink()
        if isinstance(error, OSError) and error.errno and error.filename in (None, str(draft)):
            raise OSError(error.errno, error.strerror, str(given)) from None
        raise
