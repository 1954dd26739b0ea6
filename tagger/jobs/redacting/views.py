"""Text without its escapes or markup, and the way back to the bytes that it came from."""

import html
import json
import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from tagger.data.arrays import Array, join_offsets, offsets_of
from tagger.formats.base.shown import Piece, ShownText
from tagger.jobs.redacting.cells import Edits

JSON_ESCAPE = re.compile(rb"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\u[0-9a-fA-F]{4}|\\[\\/\"bfnrt]")
ANY_ESCAPE = re.compile(
    JSON_ESCAPE.pattern + rb"|\\'|\\x[0-9a-fA-F]{2}|&#?\w{1,30};|%[0-7][0-9a-fA-F]|%[c-fC-F]\w(?:%[89abAB]\w){1,3}"
)


class View(NamedTuple):
    """`text[offsets[i]:offsets[i + 1]]` stands for the source's `starts[i]:ends[i]`: byte for byte, if as long."""

    text: bytes
    offsets: Array
    starts: Array
    ends: Array

    @staticmethod
    def replacing(source: bytes, pieces: Iterable[Piece]) -> "View":
        """All of the source, with these pieces as they are meant."""
        found = list(pieces)
        edges = np.array([0, *(edge for start, end, _ in found for edge in (start, end)), len(source)])
        meant = Edits(edges[1:-1:2], edges[2:-1:2], [text for _, _, text in found])
        sizes = np.diff(edges)
        sizes[1::2] = [*map(len, meant.texts)]
        return View(meant.apply(source), offsets_of(sizes), edges[:-1], edges[1:])

    @staticmethod
    def unescaped(source: bytes, escape: re.Pattern[bytes]) -> "View":
        meanings: dict[bytes, bytes] = {}
        return View.replacing(
            source,
            (
                (*found.span(), meanings.get(found[0]) or meanings.setdefault(found[0], _meaning(found[0].decode())))
                for found in escape.finditer(source)
            ),
        )

    @staticmethod
    def of_shown(shown: ShownText) -> "View":
        is_plain = shown.ends - shown.starts == 1
        goes_on = is_plain[1:] & is_plain[:-1] & (shown.starts[1:] == shown.ends[:-1])
        offsets = np.flatnonzero(np.concatenate([[True], ~goes_on, [True]]))[: len(shown.text) + 1]
        return View(shown.text, offsets, shown.starts[offsets[:-1]], shown.ends[offsets[1:] - 1])

    @staticmethod
    def concat(views: "list[View]") -> "View":
        texts, offsets, starts, ends = zip(*views, strict=True)
        return View(b"".join(texts), join_offsets(list(offsets)), np.concatenate(starts), np.concatenate(ends))

    def of_source(self, places: Array) -> Array:
        """Where places between the pieces, or in plain ones, lie in the text. The view is of all the source."""
        pieces = np.searchsorted(self.starts, places, "right") - 1
        return self.offsets[pieces] + places - self.starts[pieces]

    def pieces_under(self, edits: Edits) -> tuple[Array, Array]:
        """Each one's first and last."""
        return np.searchsorted(self.offsets, edits.starts, "right") - 1, np.searchsorted(self.offsets, edits.ends) - 1

    def in_source(self, edits: Edits) -> Edits:
        firsts, lasts = self.pieces_under(edits)
        is_plain = np.diff(self.offsets) == self.ends - self.starts
        starts = self.starts[firsts] + (edits.starts - self.offsets[firsts]) * is_plain[firsts]
        ends = self.ends[lasts] - (self.offsets[lasts + 1] - edits.ends) * is_plain[lasts]
        return Edits(starts, ends, edits.texts)


def _meaning(escape: str) -> bytes:
    if escape[0] != "\\":
        return (html.unescape if escape[0] == "&" else unquote)(escape).encode()
    try:
        return json.loads('"' + escape.replace(r"\x", r"\u00").replace(r"\'", "'") + '"').encode(errors="replace")
    except ValueError:
        return escape.encode()
