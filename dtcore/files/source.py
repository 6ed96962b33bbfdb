"""From a path, a stream or a bundled table's name to bytes, and from bytes to text."""

import gzip
import io
import json
import mmap
import os
import re
import sys
import unicodedata
import zlib
from codecs import BOM_UTF8, getincrementaldecoder
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import attrs
import numpy as np

from dtcore import limits
from dtcore.errors import DataError, DataTypeError, suggest
from dtcore.files.options import ENCODING

BUNDLED = ("fish", "weather", "lenses")
_CHUNK_BYTES = 2**24
_BLOCK_BYTES = 2**17
MAPPED_BYTES = 2**22
"""A larger file is mapped, since copying it into memory takes half as long as parsing it."""
_AS_WINDOWS_SAVES = {"Shift_JIS": "cp932", "EUC-KR": "cp949", "Big5": "big5hkscs"}
"""chardetng names encodings as browsers do. Python's codecs of those names lack some of the characters."""


@attrs.frozen
class File:
    """A file's contents, unpacked."""

    name: str
    """What messages call it."""
    data: bytes | mmap.mmap
    path: Path | None = None

    @property
    def suffix(self) -> str:
        return Path(self.name.lower().removesuffix(".gz")).suffix

    def for_arrow(self) -> Any:
        """The contents in pyarrow's own memory. Its threads can crash the exit if they hold Python's."""
        import pyarrow as pa

        if isinstance(self.data, mmap.mmap):
            return pa.memory_map(str(self.path)).read_buffer()
        memoryview(buffer := pa.allocate_buffer(len(self.data))).cast("B")[:] = self.data
        return buffer


def load(source: Any) -> File:
    try:
        if hasattr(source, "read"):
            name = getattr(source, "name", None)
            return _read(source, name if isinstance(name, str) else "the input")
        if not isinstance(source, str | os.PathLike):
            raise DataTypeError(f"Read from a path or an open file, not from a {type(source).__name__}.")
        if source == "-":
            return _read(getattr(sys.stdin, "buffer", sys.stdin), "standard input")
        path = _locate(os.fsdecode(source))
        with path.open("rb") as stream:
            return _read(stream, str(path), path)
    except OSError as error:
        raise DataError(f"Cannot read {source}: {error.strerror or error}.") from error
    except UnicodeError as error:
        raise DataError(f"Cannot read the open file: {error}. Open it in binary mode, 'rb'.") from error


def as_utf8(file: File, encoding: str | None, notes: list[str]) -> File:
    """The file with its text in UTF-8, which may start with a byte-order mark."""
    # json's function reads a byte-order mark, or else the zero bytes of UTF-16 and UTF-32.
    chosen = encoding or json.detect_encoding(file.data[:4])
    if not encoding and chosen == "utf-8" and not _is_utf8(file.data):
        import chardetng_py

        if b"\0" in file.data[:_BLOCK_BYTES]:
            raise DataError(f"It is not text, an Excel workbook or Parquet. If it is text, give {ENCODING}.")
        chosen = chardetng_py.detect(file.data[:])
        chosen = _AS_WINDOWS_SAVES.get(chosen, chosen)
        notes.append(f"Read the text as {chosen}; {ENCODING} overrides that.")
    if chosen in ("utf-8", "utf-8-sig"):
        return file
    return attrs.evolve(file, data=_decode(file.data, 0, len(file.data), chosen).encode(errors="replace"))


def text_start(file: File) -> int:
    return len(BOM_UTF8) if file.data[: len(BOM_UTF8)] == BOM_UTF8 else 0


def lines(file: File) -> Iterator[str]:
    """The lines of a file in UTF-8, whichever way they end. Each but the last ends in LF."""
    data, start = file.data, text_start(file)
    while start < len(data):
        end = data.find(b"\n", start + _BLOCK_BYTES) + 1 or len(data)
        # DOS ended its files with Ctrl-Z.
        text = _decode(data, start, end, "utf-8").removesuffix("\x1a")
        yield from io.StringIO(unicodedata.normalize("NFC", text), newline=None)
        start = end


def check_unpacked(size: int, packed_size: int) -> None:
    _check_size(size)
    limit = max(limits.FREELY_UNPACKED_BYTES, limits.MAX_UNPACKING_RATIO * packed_size)
    limits.check_limit(size, limit, "bytes or more once it is unpacked", "If it is sound, give plain CSV.")


def _is_utf8(data: bytes | mmap.mmap) -> bool:
    """chardetng would take seconds to say so, and would garble a whole file for one damaged character."""
    octets = np.frombuffer(data, np.int8)
    for start in range(0, len(data), _BLOCK_BYTES):
        if octets[start : start + _BLOCK_BYTES].min() < 0:
            text = getincrementaldecoder("utf-8")("replace").decode(data[start : start + 2 * _BLOCK_BYTES])
            beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
            return 4 * text.count("\N{REPLACEMENT CHARACTER}") < beyond_ascii
    return True


def _decode(data: bytes | mmap.mmap, start: int, end: int, encoding: str) -> str:
    try:
        return data[start:end].decode(encoding)
    except LookupError:
        raise DataError(f"There is no text encoding {encoding!r}. Try utf-8, gbk, big5 or cp1252.") from None
    except UnicodeError as error:
        line = data[: start + getattr(error, "start", 0)].count(b"\n") + 1
        raise DataError(f"Line {line} is not {encoding} text. Correct it, or give {ENCODING}.") from None


def _locate(name: str) -> Path:
    if "\n" in name and not os.path.exists(name):  # noqa: PTH110  (Path's own raises for a long name)
        raise DataError("Give a path or an open file, not the table's text. For text, use io.StringIO(text).")
    path = Path(os.path.expanduser(name))  # noqa: PTH111  (Path's own raises for an unknown user)
    if name in BUNDLED and not path.is_file():
        return Path(__file__).with_name("tables") / f"{name}.arff"
    if path.exists():
        return path
    if re.match(r"[A-Za-z][\w+.-]+://", name):
        raise DataError(f"{name} is a URL, and only files are read. Download it first.")
    nearby = os.listdir(path.parent) if path.parent.is_dir() else []  # noqa: PTH208
    hint = suggest(path.name, [*nearby, *BUNDLED])
    hint = hint if hint.startswith("Did") else f"The bundled tables are {', '.join(BUNDLED)}."
    raise DataError(f"There is no file {name!r}. {hint}")


def _read(stream: IO[Any], name: str, path: Path | None = None) -> File:
    size = os.fstat(stream.fileno()).st_size if path else 0
    try:
        _check_size(size)
        mapped = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) if size > MAPPED_BYTES else None
        data = mapped or _drain(stream, _check_size)
        return File(name, _gunzip(data[:]) if data[:2] == b"\x1f\x8b" else data, path)
    except DataError as error:
        raise DataError(f"{name}: {error}") from error.__cause__


def _drain(stream: Any, check: Callable[[int], None]) -> bytes:
    drained = io.BytesIO()
    while chunk := stream.read(_CHUNK_BYTES):
        drained.write(chunk.encode() if isinstance(chunk, str) else chunk)
        check(drained.tell())
    return drained.getvalue()


def _gunzip(data: bytes) -> bytes:
    try:
        return _drain(gzip.GzipFile(fileobj=io.BytesIO(data)), lambda size: check_unpacked(size, len(data)))
    except (OSError, EOFError, zlib.error) as error:
        raise DataError(f"It is a damaged gzip file: {error}.") from error


def _check_size(size: int) -> None:
    limits.check_limit(size, limits.MAX_FILE_BYTES, "bytes or more in it", "Read a sample of it.")
