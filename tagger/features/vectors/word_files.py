"""Files with a vector for each word: the text format of word2vec, fastText and GloVe, and word2vec's binary one."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO

import numpy as np

from tagger.data.arrays import Array
from tagger.data.strings import Strings
from tagger.features.spelling import normalised
from tagger.features.vectors.subwords import Subwords
from tagger.features.vectors.summing import QuantisedRows
from tagger.features.vectors.table import VectorTable
from tagger.runtime.errors import InputError
from tagger.runtime.files import decode, open_bytes
from tagger.runtime.notices import log

MOST_WORDS = 500_000
_MOST_DIMENSIONS, _LONGEST_BINARY_WORD = 10_000, 1000


def read_word_file(path: Path) -> VectorTable:
    with _opened(path) as (file, name):
        words, blocks = (_read_binary if ".bin" in Path(name.lower()).suffixes else _read_text)(file, path)
    if not words:
        raise InputError("this file holds no vectors", path)
    if len(words) == MOST_WORDS:
        log.warning("%s: only the first %s vectors are used.", path, f"{MOST_WORDS:,}")
    vocabulary = Subwords.of_words(normalised(Strings.from_list(words)), np.arange(len(words)))
    return VectorTable(vocabulary, QuantisedRows(np.vstack(blocks), 1.0))


@contextmanager
def _opened(path: Path) -> Iterator[tuple[IO[bytes], str]]:
    """Yield the file and its name. GloVe's archives hold one table in several widths, of which the widest is read."""
    if path.suffix.lower() != ".zip":
        with open_bytes(path) as file:
            yield file, path.name
        return
    try:
        with zipfile.ZipFile(path) as archive:
            member = max(archive.infolist(), key=lambda member: member.file_size, default=None)
            if member is None:
                raise InputError("this archive is empty", path)
            log.info("%s: reading %s.", path, member.filename)
            with archive.open(member) as file:
                yield file, member.filename
    except (zipfile.BadZipFile, zlib.error, NotImplementedError) as error:
        raise InputError(f"this zip archive cannot be read ({error})", path) from None


def _read_binary(file: IO[bytes], path: Path) -> tuple[list[str], list[Array]]:
    """Read a line with the numbers of words and dimensions, and then each word, a space and its float32 values."""
    header = re.fullmatch(rb"(\d+) (\d+)\s*", file.readline(50))
    if not header or not 0 < int(header[2]) <= _MOST_DIMENSIONS:
        raise InputError("this is not word2vec's binary format; of fastText's files, give the .vec one", path)
    size, words, rows, rest = 4 * int(header[2]), [], [], b""
    for number in range(1, min(int(header[1]), MOST_WORDS) + 1):
        word, _, rest = (rest + file.read(_LONGEST_BINARY_WORD + size - len(rest))).partition(b" ")
        row, rest = np.frombuffer(rest[:size], "<f4") if len(rest) >= size else None, rest[size:]
        if row is None or not np.isfinite(row).all():
            raise InputError(f"vector {number:,} of {int(header[1]):,} is cut short or damaged", path)
        words.append(word.lstrip(b"\n").decode(errors="replace"))  # word2vec cuts long words mid-character.
        rows.append(row)
    return words, rows


def _read_text(file: IO[bytes], path: Path) -> tuple[list[str], list[Array]]:
    words, blocks = list[str](), []
    rows: Iterator[tuple[int, str]]
    rows = ((n, _spaced(line)) for n, line in enumerate(_lines(decode(file, str(path))), 1) if line.strip())
    if (first := next(rows, None)) is None:
        return [], []
    if header := re.fullmatch(r"\d+ (\d{1,6})", first[1]):  # These are the numbers of words and dimensions.
        width = int(header[1])
    else:
        width, rows = first[1].count(" "), chain([first], rows)
    while block := list(islice(rows, min(10_000, MOST_WORDS - len(words)))):
        blocks.append(_numbers(block, width, words, path))
    return words, blocks


def _spaced(line: str) -> str:
    """Return the line with one space between its fields."""
    line = line.replace("\t", " ").strip(" \r")
    return re.sub("  +", " ", line) if "  " in line else line


def _lines(pieces: Iterator[str]) -> Iterator[str]:
    rest = ""
    for piece in pieces:
        *lines, rest = (rest + piece).split("\n")
        yield from lines
    yield rest


def _numbers(block: list[tuple[int, str]], width: int, words: list[str], path: Path) -> Array:
    """Parse some lines and add their words. GloVe has words that hold spaces, so the numbers are the last fields."""
    try:
        numbers = np.loadtxt([line for _, line in block], np.float32, None, " ", usecols=range(-width, 0), ndmin=2)
        if width and np.isfinite(numbers).all() and all(line.count(" ") >= width for _, line in block):
            words += [
                line.rsplit(" ", width)[0] if line.count(" ") > width else line[: line.index(" ")] for _, line in block
            ]
            return numbers
    except (ValueError, IndexError):
        pass
    if len(block) > 1:  # Parsing each line alone finds the one at fault.
        for line in block:
            _numbers([line], width, [], path)
    raise InputError(f"expected a word and {width or 'its'} numbers, as in word2vec's text format", path, block[0][0])
