"""From a path, a stream or a bundled table's name to bytes, and from bytes to text."""

import gzip
import io
import json
import mmap
import os
import re
import sys
import tempfile
import unicodedata
import weakref
import zlib
from codecs import BOM_UTF8, getincrementaldecoder
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import attrs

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


class Stored:
    """Bytes that stay on disk, but for the slices that are asked for. It closes its file."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream, self._size = stream, stream.seek(0, os.SEEK_END)
        weakref.finalize(self, stream.close)

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, part: slice) -> bytes:
        start, stop, _ = part.indices(self._size)
        self.stream.seek(start)
        return self.stream.read(stop - start)


Contents = bytes | mmap.mmap | Stored


@attrs.frozen
class File:
    """A file's contents, unpacked."""

    name: str
    """What messages call it."""
    data: Contents
    path: Path | None = None

    @property
    def suffix(self) -> str:
        return Path(self.name.lower().removesuffix(".gz")).suffix

    def for_arrow(self) -> Any:
        """The contents in pyarrow's own memory. Its threads can crash the exit if they hold Python's."""
        import pyarrow as pa

        if isinstance(self.data, mmap.mmap):
            return pa.memory_map(str(self.path)).read_buffer()
        memoryview(buffer := pa.allocate_buffer(len(self.data))).cast("B")[:] = self.data[:]
        return buffer


def load(source: Any, *, on_disk: bool = False) -> File:
    """With `on_disk`, the contents are `Stored`: in a temporary file, if they had to be piped or unpacked."""
    try:
        if hasattr(source, "read"):
            name = getattr(source, "name", None)
            return _read(source, name if isinstance(name, str) else "the input", on_disk)
        if not isinstance(source, str | os.PathLike):
            raise DataTypeError(f"Read from a path or an open file, not from a {type(source).__name__}.")
        if source == "-":
            return _read(getattr(sys.stdin, "buffer", sys.stdin), "standard input", on_disk)
        path = _locate(os.fsdecode(source))
        with path.open("rb") as stream:
            return _read(stream, str(path), on_disk, path)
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
        detector = chardetng_py.EncodingDetector()
        for block in blocks(file.data):
            detector.feed(block, last=False)
        detector.feed(b"", last=True)
        chosen = detector.guess(tld=None, allow_utf8=False)
        chosen = _AS_WINDOWS_SAVES.get(chosen, chosen)
        notes.append(f"Read the text as {chosen}; {ENCODING} overrides that.")
    if chosen in ("utf-8", "utf-8-sig"):
        return file
    recoded = (text.encode(errors="replace") for text in _decoded(file.data, 0, chosen))
    return attrs.evolve(file, data=_drain(recoded, _check_size, isinstance(file.data, Stored)))


def blocks(data: Contents, start: int = 0, size: int = _BLOCK_BYTES) -> Iterator[bytes]:
    """Whole lines, of up to `size` bytes at a time unless one is longer."""
    while block := data[start : start + size]:
        end = len(block) if len(block) < size else block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
        if end:
            yield block[:end]
        start, size = start + end, size if end else 2 * size


def line_start(file: File, line: int = 1) -> int:
    """Where this line, counted from 1, starts in a file in UTF-8."""
    start = len(BOM_UTF8) if file.data[: len(BOM_UTF8)] == BOM_UTF8 else 0
    for block in blocks(file.data, start) if line > 1 else ():
        above = block.splitlines(keepends=True)[: line - 1]
        start, line = start + sum(map(len, above)), line - len(above)
        if line == 1:
            break
    return start


def lines(file: File, start: int | None = None) -> Iterator[str]:
    """The lines of a file in UTF-8, from a byte on, whichever way they end. Each but the last ends in LF."""
    for text in _decoded(file.data, line_start(file) if start is None else start, "utf-8"):
        # DOS ended its files with Ctrl-Z.
        yield from io.StringIO(unicodedata.normalize("NFC", text.removesuffix("\x1a")), newline=None)


def check_unpacked(size: int, packed_size: int) -> None:
    _check_size(size)
    limit = max(limits.FREELY_UNPACKED_BYTES, limits.MAX_UNPACKING_RATIO * packed_size)
    limits.check_limit(size, limit, "bytes or more once it is unpacked", "If it is sound, give plain CSV.")


def _is_utf8(data: Contents) -> bool:
    """chardetng would take seconds to say so, and would garble a whole file for one damaged character."""
    for start in range(0, len(data), _BLOCK_BYTES):
        if not data[start : start + _BLOCK_BYTES].isascii():
            text = getincrementaldecoder("utf-8")("replace").decode(data[start : start + 2 * _BLOCK_BYTES])
            beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
            return 4 * text.count("\N{REPLACEMENT CHARACTER}") < beyond_ascii
    return True


def _decoded(data: Contents, start: int, encoding: str) -> Iterator[str]:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)  # It refuses codecs such as hex, which give no text.
        decoder = getincrementaldecoder(encoding)()
    except LookupError:
        raise DataError(f"There is no text encoding {encoding!r}. Try utf-8, gbk, big5 or cp1252.") from None
    try:
        for block in blocks(data, start):
            yield decoder.decode(block, final=start + len(block) == len(data))
            start += len(block)
    except UnicodeError as error:
        end = start + getattr(error, "start", 0)
        above = (data[at : min(at + _CHUNK_BYTES, end)] for at in range(0, end, _CHUNK_BYTES))
        line = sum(chunk.count(b"\n") for chunk in above) + 1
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


def _read(stream: IO[Any], name: str, on_disk: bool, path: Path | None = None) -> File:
    size = os.fstat(stream.fileno()).st_size if path else 0
    data: Contents
    try:
        if path and size and on_disk:
            data = Stored(path.open("rb"))
        else:
            _check_size(size)
            mapped = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) if size > MAPPED_BYTES else None
            data = mapped or _drain(_chunks(stream), _check_size, on_disk)
        return File(name, _gunzip(data) if data[:2] == b"\x1f\x8b" else data, path)
    except DataError as error:
        raise DataError(f"{name}: {error}") from error.__cause__


def _chunks(stream: Any) -> Iterator[bytes]:
    while chunk := stream.read(_CHUNK_BYTES):
        yield chunk.encode() if isinstance(chunk, str) else chunk


def _drain(chunks: Iterable[bytes], check: Callable[[int], None], on_disk: bool) -> Contents:
    drained: Any = tempfile.SpooledTemporaryFile(MAPPED_BYTES) if on_disk else io.BytesIO()  # noqa: SIM115
    with ExitStack() as on_failure:
        on_failure.enter_context(drained)
        for chunk in chunks:
            try:
                drained.write(chunk)
            except OSError as error:
                cure = "Set TMPDIR to a folder with room."
                raise DataError(f"Cannot hold it in a temporary file: {error.strerror}. {cure}") from error
            check(drained.tell())
        on_failure.pop_all()
    return Stored(drained) if on_disk else bytes(drained.getvalue())


def _gunzip(data: Contents) -> Contents:
    packed = data.stream if isinstance(data, Stored) else io.BytesIO(data)
    packed.seek(0)
    try:
        chunks = _chunks(gzip.GzipFile(fileobj=packed, mode="rb"))
        return _drain(chunks, lambda size: check_unpacked(size, len(data)), isinstance(data, Stored))
    except (OSError, EOFError, zlib.error) as error:
        raise DataError(f"It is a damaged gzip file: {error}.") from error


def _check_size(size: int) -> None:
    limits.check_limit(size, limits.MAX_FILE_BYTES, "bytes or more in it", "Read a sample of it.")
