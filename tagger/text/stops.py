"""Finding where punctuation ends a sentence. It reads the text itself, so every tokenisation gives the same ends."""

import numpy as np

from tagger.data.arrays import Array
from tagger.data.characters import DIGIT, LOWER, MARK, SPACE, SYMBOL, UPPER
from tagger.data.keys import find, fingerprint
from tagger.runtime.jit import inline, kernel
from tagger.text.rulebook import Cues
from tagger.text.tokens import BLANK, LINE, PARAGRAPH, Tokens, read_role

_DOT, _ELLIPSIS, _STOP, _UNSPACED_STOP, _CLOSER, _QUOTE, _COMMA = range(1, 8)
_MARKS = np.zeros(0x10000, np.uint8)
for _kind, _characters in enumerate(
    [".", "…", "!?‼⁇⁈⁉؟۔।॥։።፧။។", "。！？｡", ")]}）」』】》", "\"'‘’“”«»‹›*_", ",;:"], 1
):
    _MARKS[[*map(ord, _characters)]] = _kind
_LONGEST_WORD = 24  # bytes of an abbreviation, or of the marks that close a sentence


def find_stops(data: Array, tokens: Tokens, classes: Array, cues: Cues) -> Array:
    """For each gap between tokens, whether the punctuation before it ends a sentence."""
    stops = np.zeros(len(tokens.gaps), np.bool_)
    _find_stops(data, tokens, classes, _MARKS, cues, stops)
    return stops


@inline
def _back(data: Array, at: int) -> int:
    at -= 1
    while data[at] & 0xC0 == 0x80:
        at -= 1
    return at


@inline
def _mark(data: Array, at: int, marks: Array) -> int:
    return read_role(data, at, marks)[1]


@inline
def _ends_in_smiley(data: Array, end: int) -> bool:
    eyes = end - 3 if end > 2 and data[end - 2] == 0x2D else end - 2
    return eyes >= 0 and data[end - 1] == 0x29 and data[eyes] in (0x3A, 0x3B)


@inline
def _dot_ends(data: Array, dot: int, start: int, classes: Array, cues: Cues, opens: bool) -> bool:
    """Judge a full stop by the word before it, which `opens` a sentence or not, and by the one at `start`."""
    word, letters, dots, first, preceding = dot, 0, 0, SYMBOL, SPACE
    while word > max(0, dot - _LONGEST_WORD):
        point, preceding, _ = read_role(data, _back(data, word), classes)
        if point != 0x2E and preceding in (SYMBOL, SPACE):
            break
        word, first = _back(data, word), preceding
        letters, dots = letters + (SYMBOL < first < MARK), dots + (point == 0x2E)
    following, end = read_role(data, start, classes)[1], start
    while end < min(len(data), start + _LONGEST_WORD):
        _, role, after = read_role(data, end, classes)
        if role in (SYMBOL, SPACE):
            break
        end = after
    key = fingerprint(data, word, dot + 1)
    if find(cues.leading, key) >= 0 or (following == DIGIT and find(cues.before_numbers, key) >= 0):
        return False
    if first == DIGIT and (following == LOWER or (opens and letters <= 2)):
        return False  # an ordinal, or the number of an item
    if word == dot and preceding == SPACE:
        return following not in (DIGIT, LOWER)  # text that is spaced out already, as in "0 . 5"
    initials = first in (UPPER, LOWER) and letters <= (2 * dots + 1 if dots else 1)
    if initials or find(cues.abbreviations, key) >= 0:
        return find(cues.openers, fingerprint(data, start, end)) >= 0
    return True


@kernel
def _find_stops(data: Array, tokens: Tokens, classes: Array, marks: Array, cues: Cues, stops: Array) -> None:
    starts, ends, gaps = tokens
    for t in range(1, len(gaps)):
        at = last = _back(data, ends[t - 1])
        mark = _mark(data, at, marks)
        if not mark:
            continue
        if gaps[t] >= BLANK and _ends_in_smiley(data, ends[t - 1]):
            stops[t] = gaps[t] == PARAGRAPH or read_role(data, starts[t], classes)[1] == UPPER
            continue
        while mark in (_CLOSER, _QUOTE) and at > max(0, last - _LONGEST_WORD):
            at = _back(data, at)
            mark = _mark(data, at, marks)
        if not _DOT <= mark <= _UNSPACED_STOP or (gaps[t] < BLANK and mark != _UNSPACED_STOP):
            continue
        if gaps[t] == PARAGRAPH:
            stops[t] = True
            continue
        point, following, _ = read_role(data, starts[t], classes)
        next_mark = _mark(data, starts[t], marks)
        if next_mark and (next_mark != _QUOTE or (gaps[t] < BLANK and point not in (0x201C, 0x2018))):
            continue  # the sentence is still being closed
        if mark == _ELLIPSIS or (mark == _DOT and at and data[at - 1] == 0x2E):
            stops[t] = following == UPPER
        elif at < last and following == LOWER:
            continue  # "Why?" she asked.
        elif mark == _DOT:
            chunk = t - 1
            while gaps[chunk] < BLANK and chunk > t - 4:
                chunk -= 1
            stops[t] = _dot_ends(data, at, starts[t], classes, cues, gaps[chunk] >= LINE or stops[chunk])
        else:
            stops[t] = True
