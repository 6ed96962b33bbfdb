"""From a path, a stream or a bundled table's name to bytes, and from bytes to text."""

import io
import os
import re
import sys
from pathlib import Path
from typing import IO, Any

import attrs

from dtcore import limits
from dtcore.errors import DataError, DataTypeError, suggest
from dtcore.files.options import ENCODING

BUNDLED = ("fish", "weather", "lenses")
_GZIP_MAGIC = b"\x1f\x8b"
_CHUNK_BYTES = 2**24
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5hkscs", "cp932", "cp949", "cp1251", "cp1252"),
)
"""What spreadsheets save. Among all encodings, a table's few accented letters are too little to go by."""


@attrs.frozen
class File:
    """A file's contents, unpacked."""

    name: str
    """What messages call it."""
    data: bytes
    path: Path | None = None

    @property
    def suffix(self) -> str:
        return Path(self.name.lower().removesuffix(".gz")).suffix


def load(source: Any) -> File:
    try:
        if hasattr(source, "read"):
            name = getattr(source, "name", None)
            return _read(source, name if isinstance(name, str) else "the input")
        if not isinstance(source, str | os.PathLike):
            raise DataTypeError(
                f"A table is read from a path or an open file, not from a {type(source).__name__}."
            )
        if source == "-":
            return _read(getattr(sys.stdin, "buffer", sys.stdin), "standard input")
        path = _locate(os.fsdecode(source))
        with path.open("rb") as stream:
            _check_size(os.fstat(stream.fileno()).st_size, str(path))
            return _read(stream, str(path), path)
    except OSError as error:
        raise DataError(f"Cannot read {source}: {error.strerror or error}.") from error
    except UnicodeError as error:
        raise DataError(f"Cannot read the open file: {error}. Open it in binary mode, 'rb'.") from error


def as_utf8(file: File, encoding: str | None, notes: list[str]) -> bytes:
    """The text in UTF-8, with no byte-order mark, and with lines that end in LF."""
    data = file.data
    # Plain ASCII has nothing to decode, so small files start without importing chardet.
    if encoding is not None or not data.isascii() or b"\0" in data:
        data = _decode(file, encoding, notes).lstrip("\ufeff").encode(errors="replace")
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data.removesuffix(b"\x1a")


def _decode(file: File, encoding: str | None, notes: list[str]) -> str:
    if encoding is None:
        import chardet

        encoding = chardet.detect(
            file.data, max_bytes=len(file.data), include_encodings=_ENCODINGS, compat_names=False
        )["encoding"]
        if encoding is None:
            raise DataError(f"It is not text, an Excel workbook or Parquet. If it is text, give {ENCODING}.")
        if not encoding.startswith(("utf", "ascii")):
            notes.append(f"Read the text as {encoding}; {ENCODING} overrides that.")
    try:
        return file.data.decode(encoding)
    except LookupError:
        raise DataError(f"There is no text encoding {encoding!r}. Try utf-8, gbk, big5 or cp1252.") from None
    except UnicodeError as error:
        line = file.data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise DataError(f"Line {line} is not {encoding} text. Give the right {ENCODING}.") from None


def _locate(name: str) -> Path:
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
    data = stream.read() if path and path.is_file() else _drain(stream, name)
    return File(name, _gunzip(data, name) if data.startswith(_GZIP_MAGIC) else data, path)


def _drain(stream: IO[Any], name: str) -> bytes:
    drained = io.BytesIO()
    while chunk := stream.read(_CHUNK_BYTES):
        drained.write(chunk.encode() if isinstance(chunk, str) else chunk)
        _check_size(drained.tell(), name)
    return drained.getvalue()


def _gunzip(data: bytes, name: str) -> bytes:
    import gzip
    import zlib

    try:
        return _drain(gzip.GzipFile(fileobj=io.BytesIO(data)), name)  # type: ignore[arg-type]
    except (OSError, EOFError, zlib.error) as error:
        raise DataError(f"{name} is a damaged gzip file: {error}.") from error


def _check_size(size: int, name: str) -> None:
    limits.check_limit(size, limits.MAX_FILE_BYTES, f"bytes or more in {name}", "Read a sample of it.")
