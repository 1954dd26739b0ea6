"""HTML and Markdown: what a reader sees, and then all the rest, from attributes to scripts, without its escapes."""

import re
from collections.abc import Callable, Iterable

import numpy as np

from tagger.data.strings import Strings
from tagger.formats.base.shown import Piece, shown_texts
from tagger.jobs.redacting.cells import Cells, Edits, Find
from tagger.jobs.redacting.views import ANY_ESCAPE, View

_BLANK = b"<"  # which neither a name nor an address runs across
_SYNTAX = re.compile(rb"<(?:/?[a-z][a-z0-9]*(?=[\s/>])|!(?i:doctype)[^>]{0,300})|xmlns[\w:]{0,30}=[\"'][^\s>]*")
_PHRASE = re.compile(rb"(?:[^<>\"={}\[\]();:|\n`'/]|(?<=\w)'(?=\w))++")
_CAPITALISED = re.compile(rb"(?:^|\s)(?:[A-Z][a-z'\x80-\xff]|[A-Z]{2,20} [A-Z]|[\xc3-\xed])")
_BARE_TARGET = re.compile(rb"(?:\]\(|\]: *|=(?![\"']))[^\s\"'<>]*\Z")


def redact_markup(pieces_of: Callable[[bytes], Iterable[Piece]], source: bytes, find: Find) -> bytes:
    shown = [View.of_shown(each) for each in shown_texts(pieces_of(source)) if each.text]
    rest = View.unescaped(_without(shown, source), ANY_ESCAPE)
    gap = View(b"\n\n", np.array([0, 2]), *np.zeros((2, 1), np.int64))
    view = View.concat([*shown, gap, rest])
    middle = len(view.text) - len(rest.text)
    phrases = [found.span() for found in _PHRASE.finditer(view.text, middle) if _CAPITALISED.search(found[0])]
    prose = Strings(view.text, *np.array([(0, middle - 2), *phrases]).T)
    texts = Strings(view.text, np.array([0, middle]), np.array([middle - 2, len(view.text)]))
    edits = find(Cells(texts, np.zeros(2, np.int64), prose, np.arange(len(prose)) > 0))
    return _around_markup(view, edits, middle, source).apply(source)


def _without(shown: list[View], source: bytes) -> bytes:
    """The source with what is shown blanked out, as are the names of tags and of standards."""
    changes = np.zeros(len(source) + 1, np.int8)
    for view in shown:
        np.add.at(changes, view.starts, 1)
        np.add.at(changes, view.ends, -1)
    data = np.frombuffer(source, np.uint8)
    is_shown = (np.cumsum(changes[:-1], dtype=np.int8) != 0) & (data != ord("\n"))
    rest = np.where(is_shown, np.uint8(ord(_BLANK)), data)
    for found in _SYNTAX.finditer(source):
        rest[found.start() : found.end()] = ord(_BLANK)
    return rest.tobytes()


def _around_markup(view: View, edits: Edits, middle: int, source: bytes) -> Edits:
    """Markup inside a name stays. Each part of the name that it sets off is replaced, or else removed.

    HTML can have an empty element, but Markdown would show the marks of one.
    """
    firsts, lasts = view.pieces_under(edits)
    whole = view.in_source(edits)
    parts = []
    places = np.array([edits.starts, whole.starts, whole.ends, firsts, lasts]).T.tolist()
    for (at, start, end, first, last), text in zip(places, edits.texts, strict=True):
        if at >= middle:
            is_bare = _BARE_TARGET.search(source[max(start - 300, 0) : start])
            parts.append((start, end, text.replace(b" ", b"%20") if is_bare else text))
            continue
        placeholder = text
        for piece in range(first, last):
            between = source[view.ends[piece] : view.starts[piece + 1]].strip()
            if between:
                is_tag = between.startswith(b"<")
                if part := source[start : view.ends[piece]].rstrip():
                    parts.append((start, view.ends[piece] if is_tag else start + len(part), text))
                    text = b"" if is_tag else placeholder
                start = view.starts[piece + 1]
        parts.append((start, end, text))
    starts, ends = np.array([part[:2] for part in parts], np.int64).reshape(-1, 2).T
    return Edits(starts, ends, [text for _, _, text in parts])
