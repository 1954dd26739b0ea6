"""This module reads bytes as text, and writes files whole or not at all."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import secrets
import shutil
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import webencodings

from tagger.runtime.errors import InputError, option

PathLike = str | os.PathLike[str]

MOST_UNPACKED_BYTES = 256 << 20
MOST_UNPACKED_RATIO = 100
_CODECS: dict[str, Any] = {".gz": gzip, ".bz2": bz2, ".xz": lzma}


def is_compressed(path: PathLike) -> bool:
    return Path(path).suffix.lower() in _CODECS


def unpacked_name(path: PathLike) -> Path:
    """Return the path without the suffix of its compression."""
    return Path(path).with_suffix("") if is_compressed(path) else Path(path)


def suffix_of(path: PathLike) -> str:
    """Return the suffix in lower case, ignoring that of any compression."""
    return unpacked_name(path).suffix.lower()


def open_bytes(path: PathLike) -> IO[bytes]:
    """Open a file for reading, undoing the compression that its name ends in."""
    return _CODECS.get(Path(path).suffix.lower(), io).open(path, "rb")


def read_blocks(stream: IO[bytes], source: str, size: int = 1 << 18) -> Iterator[bytes]:
    read = getattr(stream, "read1", stream.read)  # Unlike `read`, `read1` does not wait for a pipe to fill.
    try:
        yield from iter(lambda: read(size), b"")
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        if getattr(error, "errno", None):  # The error is the system's, and not a codec's.
            raise
        raise InputError(f"damaged compressed file ({error})", source) from None


def check_unpacked_size(size: int, path: PathLike, source: str) -> None:
    """Refuse to hold in memory what a small file unpacks to, once that is out of all proportion."""
    if size <= MOST_UNPACKED_BYTES:
        return
    if not Path(path).is_file() or size > MOST_UNPACKED_RATIO * Path(path).stat().st_size:  # An attachment has no file.
        limit = f"{MOST_UNPACKED_BYTES >> 20} MB and {MOST_UNPACKED_RATIO} times its size"
        raise InputError(f"this unpacks to more than the limit of {limit}; use a part, or a plain text file", source)


def decode(stream: IO[bytes], source: str, encoding: str | None = None, size: int = 1 << 18) -> Iterator[str]:
    """Yield a stream's text in pieces, line ends as they are. A byte order mark overrides `encoding`."""
    try:
        fallback = webencodings.Encoding(encoding or "utf-8", codecs.lookup(encoding or "utf-8"))
        "".encode(fallback.name)  # This rejects codecs that are not for text, such as base64.
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}; try a name such as cp1252 or utf-16-le") from None
    line = 1
    try:
        for piece in webencodings.iter_decode(read_blocks(stream, source, size), fallback, errors="strict")[0]:
            if "\0" in piece:
                line += piece.count("\n", 0, piece.index("\0"))
                remedy = f"for UTF-16, give {option('encoding', 'utf-16-le')}"
                raise InputError(f"this is binary, not text ({remedy})", source, line)
            line += piece.count("\n")
            yield piece
    except UnicodeDecodeError as error:
        line += error.object.count(b"\n", 0, error.start)
        cause = f"byte 0x{error.object[error.start]:02X} is not valid {error.encoding}"
        remedy = f"if this is text, name its encoding, such as {option('encoding', 'cp1252')}"
        raise InputError(f"{cause}; {remedy}", source, line) from None


def read_text(path: PathLike, encoding: str | None = None) -> str:
    with open_bytes(path) as stream:
        return "".join(decode(stream, str(path), encoding, size=1 << 24))


def check_output(output: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any work is done, an output that cannot be written or that would replace an input."""
    path = Path(output)
    if path.is_dir():
        raise InputError("this is a folder; name a file to write", output)
    if not path.parent.is_dir():
        raise InputError(f"there is no folder {path.parent}", output)
    if path.is_file() and any(Path(source).exists() and path.samefile(source) for source in inputs):
        raise InputError("the output would replace an input; choose another name", output)


@contextmanager
def atomic_write(output: PathLike) -> Iterator[IO[bytes]]:
    """Yield a binary file that takes the name `output` only once the block has ended without an error."""
    check_output(output)
    if (descriptor := _descriptor(Path(output))) is not None:  # Opening it anew would empty a log behind it.
        sys.stdout.flush()
        with os.fdopen(os.dup(descriptor), "wb") as stream:
            yield stream
        return
    if Path(output).exists() and not Path(output).is_file():  # A device or a pipe must not be replaced.
        with Path(output).open("wb") as device:
            yield device
        return
    path = Path(output).resolve()
    partial = path.with_name(f"{_partial_stem(path)}.{secrets.token_hex(6)}.partial")
    try:
        with partial.open("xb") as file:
            if path.exists():
                shutil.copymode(path, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        if error.filename in (None, str(partial)):
            error.filename = str(output)
        raise
    finally:
        partial.unlink(missing_ok=True)


def _descriptor(path: Path) -> int | None:
    """Return the file descriptor of this process that a name such as /dev/stdout or /dev/fd/3 stands for, if any."""
    if not path.exists():
        return None
    while not (path.name.isdecimal() and path.parent.resolve() == Path("/dev/fd").resolve()):
        if not path.is_symlink():
            return None
        path = path.parent / path.readlink()
    return int(path.name)


@contextmanager
def packed_write(output: PathLike, gzip_level: int = 6) -> Iterator[IO[bytes]]:
    """Write as `atomic_write` does, through the compression that the name ends in."""
    codec = _CODECS.get(Path(output).suffix.lower())
    with atomic_write(output) as file:
        if codec is None:
            yield file
            return
        # Without a name or a time in it, the same content gives the same bytes.
        packer: Any = gzip.GzipFile("", "wb", gzip_level, file, mtime=0) if codec is gzip else codec.open(file, "wb")
        with packer:
            yield packer


def remove_partials(outputs: Iterable[PathLike]) -> None:
    """Remove what writers of these outputs left behind when they were killed."""
    stems = {path.with_name(_partial_stem(path)) for path in (Path(output).resolve() for output in outputs)}
    for folder in {stem.parent for stem in stems}:
        for partial in folder.glob(".*.partial"):
            if partial.with_suffix("").with_suffix("") in stems:
                partial.unlink(missing_ok=True)


def _partial_stem(output: Path) -> str:
    return f".{zlib.crc32(os.fsencode(output.name)):08x}"
