"""A marked-up file as a reader sees it, and the way back from that text to the file."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array, ranges
from tagger.data.strings import Strings
from tagger.text import Passage

Piece = tuple[int, int, bytes]
"""A piece is the bytes `start:end` of the source, and what is shown for them. Pieces come in the source's order."""

BLOCK_END = b"\n\n"
TO_SPACES = bytes.maketrans(b"\t\n\f\r", b"    ")
_PIECES_AT_A_TIME = 8192


class ShownText(NamedTuple):
    """Byte i of `text` shows the bytes `starts[i]:ends[i]` of the source. Both are in UTF-8.

    That is one byte for plain text, all of a character reference for each of its bytes, and none for a break.
    """

    text: bytes
    starts: Array
    ends: Array

    @staticmethod
    def of(pieces: Iterable[Piece]) -> "ShownText":
        """Return the text of all the pieces as one."""
        nowhere = np.zeros(0, np.int64)
        texts, starts, ends = zip(ShownText(b"", nowhere, nowhere), *shown_texts(pieces), strict=True)
        return ShownText(b"".join(texts), np.concatenate(starts), np.concatenate(ends))

    def in_source(self, starts: Array, ends: Array) -> tuple[Array, Array]:
        """Return where slices of the text lie in the source, with any markup inside them and none around them."""
        return self.starts[starts], self.ends[ends - 1]


@dataclass(eq=False, kw_only=True)
class MarkupPassage(Passage):
    shown: Strings
    """The tokens as slices of the shown text, where `written` has them as slices of the source."""

    def take(self, sentences: slice) -> Passage:
        first, stop, _ = sentences.indices(len(self.sentences))
        taken = super().take(sentences)
        assert isinstance(taken, MarkupPassage)
        taken.shown = self.shown.take(slice(self.sentences.offsets[first], self.sentences.offsets[stop]))
        return taken


def as_shown(passage: Passage) -> Passage:
    """Return the passage with the same offsets, and with `written` and `texts` free of markup."""
    return replace(passage, written=passage.shown) if isinstance(passage, MarkupPassage) else passage


def shown_texts(pieces: Iterable[Piece]) -> Iterator[ShownText]:
    """Yield the text of the pieces, some whole blocks at a time."""
    pieces = iter(pieces)
    while batch := list(islice(pieces, _PIECES_AT_A_TIME)):
        while batch[-1][2] != BLOCK_END and (piece := next(pieces, None)):
            batch.append(piece)
        yield _join_pieces(batch)


def _join_pieces(pieces: list[Piece]) -> ShownText:
    """Join pieces, with one space for any run of spaces, as a browser does."""
    first_bytes, stop_bytes, texts = zip(*pieces, strict=True)
    firsts = np.array(first_bytes, np.int64)
    stops = np.array(stop_bytes, np.int64)
    sizes = np.fromiter(map(len, texts), np.int64, len(texts))
    starts, offsets = ranges(firsts, firsts + sizes)
    ends = starts + 1

    decoded = np.flatnonzero(sizes != stops - firsts)
    places = ranges(offsets[decoded], offsets[decoded + 1])[0]
    starts[places] = np.repeat(firsts[decoded], sizes[decoded])
    ends[places] = np.repeat(stops[decoded], sizes[decoded])

    text = np.frombuffer(b"".join(texts), np.uint8)
    kept = text != ord(" ")
    kept[1:] |= text[:-1] > ord(" ")
    return ShownText(text[kept].tobytes(), starts[kept], ends[kept])
