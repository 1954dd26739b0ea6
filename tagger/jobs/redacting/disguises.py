"""Text without the escapes, quoting marks and invisible characters that would hide a name from the search."""

import re

import numpy as np

from tagger.data.arrays import Array
from tagger.data.strings import Strings
from tagger.formats.base.edits import Edits
from tagger.formats.base.escapes import unescaping
from tagger.jobs.redacting.candidates import rows_at
from tagger.text.invisible import without_invisible
from tagger.text.offsets import before_dropping, continuation_bytes

_ESCAPE = re.compile(
    rb"(\\u(?![dD][89a-fA-F])[0-9a-fA-F]{4}|&#?\w{2,8};"
    rb"|%(?:2[027-9BCbc]|3[ADad]|40)|%[c-eC-E][0-9a-fA-F](?:%[89abAB][0-9a-fA-F]){1,2}"
    rb"|\+(?<=[a-z]\+)(?=[A-Z][a-z])(?![\w.+-]{1,64}[@%]))"  # A query has Mira+Novak, and so may an address.
)
"""This matches the escapes that a log or a cell may hold, which belong to no format of the file."""
_QUOTE_MARKS = re.compile(rb"\n((?:> ?)++)")
"""A reply has these before each line that it quotes, so they may stand inside a name or an address."""
_URL = re.compile(rb"://[^\s\"'<>]*")


class Undisguised:
    """`texts` are the same texts in a buffer of their own."""

    def __init__(self, texts: Strings) -> None:
        self._escapes = _disguises_in(texts)
        self.texts = self._escapes.apply_to(texts) if len(self._escapes.starts) else texts
        self._dropped: Array | None = None
        data = self.texts.data
        if cleaned := without_invisible(data, continuation_bytes(data.tobytes()), final=True):
            visible, self._dropped = cleaned
            starts, ends = self.texts.starts, self.texts.ends
            self.texts = Strings(visible, *(edges - np.searchsorted(self._dropped, edges) for edges in (starts, ends)))

    def in_original(self, edits: Edits) -> Edits:
        if self._dropped is not None:
            edits = Edits(*before_dropping(edits.starts, edits.ends, self._dropped), edits.texts)
        return self._escapes.before(edits)


def _disguises_in(texts: Strings) -> Edits:
    """Return the edits that undo the escapes and drop the quoting marks, each within one text."""
    if not len(texts):
        return Edits.none()
    data = texts.data.tobytes()
    starts, ends = np.array([marks.span(1) for marks in _QUOTE_MARKS.finditer(data)], np.int64).reshape(-1, 2).T
    edits = Edits.merged(_escapes_in(data), Edits(starts, ends, Strings.from_list([""] * len(starts))))
    rows = rows_at(texts, edits.starts)
    return edits.take((rows >= 0) & (edits.ends <= texts.ends[rows]))


def _escapes_in(data: bytes) -> Edits:
    """Return the edits that undo the escapes. A URL keeps its own, since a space would end it."""
    if not any(mark in data for mark in (b"\\u", b"&", b"%", b"+")):
        return Edits.none()
    escapes = unescaping(data, _ESCAPE)
    url_starts, url_ends = np.array([(-1, -1), *(found.span() for found in _URL.finditer(data))]).T
    return escapes.take(escapes.starts >= url_ends[np.searchsorted(url_starts, escapes.starts) - 1])
