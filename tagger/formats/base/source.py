"""One open input, with what the user said about it."""

import codecs
import io
import lzma
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import IO, Any

from tagger.formats.base.foreign import binary_format
from tagger.runtime import files
from tagger.runtime.errors import InputError
from tagger.runtime.files import PathLike
from tagger.runtime.lazy import lazy

STDIN = "-"
PIECE_SIZE = 1 << 18
TABLE_SUFFIXES = (".csv", ".tsv")
ARCHIVE_SUFFIXES = (".zip", ".zst", ".7z", ".rar", ".tar", ".tgz")
_FIRST_BYTES = 4096
_BYTE_ORDER_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


@dataclass(frozen=True)
class ReadOptions:
    token_column: str | int | None = None
    """The column of the tokens or, in records without labels, of the texts."""
    tag_column: str | int | None = None
    encoding: str | None = None
    lang: str = "en"
    sheet: str | None = None
    """The name of a workbook's sheet."""
    delimiter: str | None = None
    """The character between a table's cells, or "tab". None works it out."""
    header: int | str | None = None
    """The number of the row that holds a table's headings, from 1, or "none". None works it out."""
    tokenised: bool | None = None
    """Whether a text file has tokens, as a corpus does, or is running text. None judges by its name and first lines."""
    lines: str = "auto"
    piece_size: int = PIECE_SIZE
    """About how many bytes of text are handled at a time."""
    features: dict[str, Any] | None = None
    """A data set's features, as JSON. They name its integer tags, or else `label_file` does."""
    label_file: Path | None = None
    offsets: tuple[str, ...] | None = None
    """These words say how spans' offsets are counted. None works it out."""
    label_names: dict[int, str] | None = None
    """The user's names for integer tags, which come before all others."""


@dataclass(eq=False)
class Source:
    """Any format may look at `suffix` and `head`. One reads it, once, as a stream or whole."""

    name: str
    """The name that messages and outputs show."""
    path: Path
    file: IO[bytes]
    options: ReadOptions
    advance: Callable[[float], None] = lambda size: None
    """It is told of the bytes that have been read."""
    _first_bytes: bytes | None = field(default=None, repr=False)

    @property
    def suffix(self) -> str:
        return files.suffix_of(self.path)

    @property
    def first_bytes(self) -> bytes:
        """The start of the file, which stays unread."""
        if self._first_bytes is None:
            self._first_bytes = b""
            # Damage is reported when the file is read.
            with suppress(OSError, EOFError, zlib.error, lzma.LZMAError):
                if hasattr(self.file, "peek"):
                    self._first_bytes = self.file.peek(_FIRST_BYTES)[:_FIRST_BYTES]
                else:
                    self._first_bytes = self.file.read(_FIRST_BYTES)
                    self.file.seek(0)
        return self._first_bytes

    @property
    def is_binary(self) -> bool:
        return binary_format(self.first_bytes) is not None

    def reopened(self, file: IO[bytes] | None = None) -> "Source":
        """Return this source to be read again from its start, or with another file's content. It must be seekable."""
        (file or self.file).seek(0)
        source = replace(self, file=file or self.file, _first_bytes=None)
        return replace(source, _first_bytes=source.first_bytes)

    def in_encoding(self, encoding: str | None) -> "Source":
        """Return this source, which is unread, with another encoding."""
        return replace(self, options=replace(self.options, encoding=encoding))

    @lazy
    def _decoded(self) -> Iterator[str]:
        if what := binary_format(self.first_bytes):
            raise InputError(f"this is not text but {what}", self.name)
        return files.decode(self.file, self.name, self.options.encoding, self.options.piece_size)

    @lazy
    def _first_piece(self) -> str:
        return next(self._decoded, "")

    @property
    def head(self) -> str:
        """The start of the text, to judge its format by. It is empty where the user has said what its lines are."""
        return self._first_piece if self.options.lines == "auto" else ""

    def pieces(self) -> Iterator[str]:
        """Yield the text in pieces, with its line ends as they are."""
        for piece in chain([self._first_piece], self._decoded):
            self.advance(len(piece) if piece.isascii() else len(piece.encode(errors="replace")))
            yield piece

    def blocks_of_lines(self, least_size: int = 0) -> Iterator[str]:
        """Yield the text in blocks that end with an LF, and have about `least_size` characters or more."""
        waiting: list[str] = []
        size = 0
        for piece in self.pieces():
            lines, newline, rest = piece.rpartition("\n")
            if newline and size + len(piece) >= least_size:
                yield "".join([*waiting, lines, newline])
                waiting, size = [rest], len(rest)
            else:
                waiting.append(piece)
                size += len(piece)
            self.check_held(size)
        yield "".join(waiting)

    def as_written(self) -> bytes:
        """Return the whole text in UTF-8, with its line ends as they are."""
        return self.whole(map(str.encode, self.pieces()))  # One emoji would make a str four times the size.

    @lazy
    def utf8(self) -> bytes:
        """The whole text, with LF at the end of every line. Other Unicode line breaks are ordinary characters."""
        text = self.as_written()
        if b"\r" in text:
            text = text.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        return text if text.endswith(b"\n") else text + b"\n"

    def write_back(self, blocks: Iterable[bytes], output: IO[bytes]) -> None:
        """Write blocks of UTF-8, each of whole characters, in this source's encoding and with its byte order mark."""
        mark = next(filter(self.first_bytes.startswith, _BYTE_ORDER_MARKS), b"")
        encoding = _BYTE_ORDER_MARKS.get(mark) or codecs.lookup(self.options.encoding or "utf-8").name
        output.write(mark)
        if encoding in ("utf-8", "utf-8-sig"):
            output.writelines(blocks)
            return
        try:
            output.writelines(codecs.iterencode(map(bytes.decode, blocks), encoding))
        except UnicodeEncodeError:
            raise InputError(f"this cannot be written back in {encoding}; save it as UTF-8", self.name) from None

    def as_bytes(self) -> bytes:
        """Return the whole file undecoded. Nothing may have looked at its text, not even at `head`."""
        assert "_decoded" not in vars(self)
        return self.whole(files.read_blocks(self.file, self.name))

    def binary(self) -> IO[bytes]:
        """Return the bytes as a file that is quick to seek in."""
        self.advance(self.path.stat().st_size if self.path.is_file() else 0)
        if files.is_compressed(self.path):
            return io.BytesIO(self.whole(files.read_blocks(self.file, self.name)))
        return self.file

    def whole(self, blocks: Iterator[bytes]) -> bytes:
        """Return the blocks joined, within the limit on what a file may unpack to."""
        whole = io.BytesIO()
        for block in blocks:
            whole.write(block)
            self.check_held(whole.tell())
        return whole.getvalue()

    def check_held(self, size: int) -> None:
        """Refuse to hold so many bytes in memory if a small file has unpacked to them."""
        if files.is_compressed(self.path) and not isinstance(self.file, io.BytesIO):
            files.check_unpacked_size(size, self.path, self.name)


@contextmanager
def open_source(path: PathLike, options: ReadOptions, name: str | None = None) -> Iterator[Source]:
    """Open a file, or standard input for STDIN."""
    name = name or ("<stdin>" if path == STDIN else str(path).encode(errors="surrogateescape").decode(errors="replace"))
    if files.suffix_of(path) in ARCHIVE_SUFFIXES:
        raise InputError("unpack this archive first; only .gz, .bz2 and .xz files are read as they are", name)
    with nullcontext(sys.stdin.buffer) if path == STDIN else files.open_bytes(path) as file:
        yield Source(name, Path(path), file, options)
