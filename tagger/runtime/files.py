"""Reading bytes as text, and writing files whole or not at all."""

import codecs
import gzip
import os
import secrets
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

import webencodings

from tagger.runtime.errors import InputError

PathLike = str | os.PathLike[str]


def open_bytes(path: PathLike) -> IO[bytes]:
    """Open a file for reading, through gzip if its name ends in `.gz`."""
    return cast(IO[bytes], gzip.open(path)) if Path(path).suffix.lower() == ".gz" else Path(path).open("rb")


def decode(stream: IO[bytes], source: str, encoding: str | None = None, size: int = 1 << 18) -> Iterator[str]:
    """Yield a stream's text in pieces, line ends as they are. A byte order mark overrides `encoding`."""
    try:
        fallback = webencodings.Encoding(encoding or "utf-8", codecs.lookup(encoding or "utf-8"))
        "".encode(fallback.name)  # rejects codecs that are not for text, such as base64
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}; try a name such as cp1252 or utf-16-le") from None
    read, line = getattr(stream, "read1", stream.read), 1  # read1 does not wait for a pipe to fill
    try:
        for piece in webencodings.iter_decode(iter(lambda: read(size), b""), fallback, errors="strict")[0]:
            if "\0" in piece:
                line += piece.count("\n", 0, piece.index("\0"))
                raise InputError("this is binary, not text (for UTF-16, give --encoding utf-16-le)", source, line)
            line += piece.count("\n")
            yield piece
    except UnicodeDecodeError as error:
        line += error.object.count(b"\n", 0, error.start)
        cause = f"byte 0x{error.object[error.start]:02X} is not valid {error.encoding}"
        remedy = "if this is text, name its encoding, such as --encoding cp1252"
        raise InputError(f"{cause}; {remedy}", source, line) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"damaged gzip file ({error})", source) from None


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
    if Path(output).exists() and not Path(output).is_file():  # a device or a pipe must not be replaced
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


def remove_partials(outputs: Iterable[PathLike]) -> None:
    """Remove what writers of these outputs left behind when they were killed."""
    stems = {path.with_name(_partial_stem(path)) for path in (Path(output).resolve() for output in outputs)}
    for folder in {stem.parent for stem in stems}:
        for partial in folder.glob(".*.partial"):
            if partial.with_suffix("").with_suffix("") in stems:
                partial.unlink(missing_ok=True)


def _partial_stem(output: Path) -> str:
    return f".{zlib.crc32(os.fsencode(output.name)):08x}"
