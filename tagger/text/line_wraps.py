"""Telling the line breaks of hard-wrapped prose from those that end a sentence."""

import numpy as np

from tagger.data.arrays import Array
from tagger.data.characters import LOWER, MARK, UPPER
from tagger.runtime.jit import inline, kernel
from tagger.text.character_classes import class_at, read_class
from tagger.text.scanning import BLANK, LINE, PARAGRAPH, TAB, TokenBounds
from tagger.text.word_lists import NONFINAL, WordLists, flags_of

_WIDEST = 160  # columns that prose is wrapped at
_NARROW = 40
_NEARBY = 6  # lines on each side that are evidence
CONTEXT_TOKENS = (_NEARBY + 3) * _WIDEST
"""No token further away than this has a say in a line break."""

_LINE = np.dtype(
    [
        ("width", "i4"),
        ("first_word_width", "i4"),
        ("initial", "u1"),  # the class of the first character
        ("starts_paragraph", "?"),
        ("unbreakable", "?"),  # It is one word, such as a URL, which may overhang the margin.
        ("ends_sentence", "?"),
        ("prose", "?"),  # It holds a sentence's end, or starts in lower case.
        ("unfinished", "?"),  # It ends with a word such as "the".
        ("tabular", "?"),  # It holds a tab between words.
    ],
    align=True,
)


def find_wraps(data: Array, tokens: TokenBounds, classes: Array, is_end: Array, lists: WordLists) -> Array:
    """Return the tokens before which a line break only wraps. `is_end` marks those after a sentence's last mark."""
    firsts = np.flatnonzero(tokens.gaps >= LINE)
    lines = np.empty(len(firsts) - 1, _LINE)
    _measure(data, tokens, classes, is_end, lists, firsts, lines)
    wraps = np.zeros(len(firsts), np.bool_)
    _find_wraps(lines, wraps)
    return firsts[wraps]


@inline
def _width(data: Array, start: int, end: int, classes: Array) -> int:
    width = 0
    while start < end and width <= _WIDEST:
        _, kind, start = read_class(data, start, classes)
        width += kind != MARK
    return width


@kernel
def _measure(
    data: Array,  # uint8 (bytes,)
    tokens: TokenBounds,
    classes: Array,  # uint8 (code points,)
    is_end: Array,  # bool (tokens + 1,)
    lists: WordLists,
    firsts: Array,  # int64 (lines + 1,): each line's first token
    lines: Array,  # _LINE (lines,)
) -> None:
    starts, ends, gaps = tokens
    for i in range(len(lines)):
        line = lines[i]
        first, stop = firsts[i], firsts[i + 1]
        line["initial"] = class_at(data, starts[first], classes)
        second_word = stop
        last_word = first
        prose = is_end[stop] or line["initial"] == LOWER
        tabular = False
        for t in range(first + 1, stop):
            prose |= is_end[t]
            tabular |= gaps[t] == TAB
            if gaps[t] >= BLANK:
                second_word = min(second_word, t)
                last_word = t
        line["width"] = max(_width(data, starts[first], ends[stop - 1], classes), stop - first)
        line["first_word_width"] = _width(data, starts[first], ends[second_word - 1], classes)
        line["starts_paragraph"] = gaps[first] == PARAGRAPH
        line["ends_sentence"] = is_end[stop]
        line["prose"] = prose
        line["tabular"] = tabular
        line["unbreakable"] = second_word == stop and data[starts[first]] < 0x80
        line["unfinished"] = (
            last_word > first and flags_of(lists, data, starts[last_word], ends[stop - 1]) & NONFINAL > 0
        )


@inline
def _may_wrap(lines: Array, i: int) -> bool:
    """Return whether the break before line i can be a wrap at all."""
    if not 0 < i < len(lines) or lines[i]["starts_paragraph"] or lines[i]["tabular"] or lines[i - 1]["tabular"]:
        return False
    return max(lines[i - 1]["width"], lines[i]["width"]) <= _WIDEST


@kernel
def _find_wraps(
    lines: Array,  # _LINE (lines,)
    wraps: Array,  # bool (lines + 1,)
) -> None:
    """Mark a break as a wrap if most lines nearby had no room for the next word, and do not end as sentences do."""
    for i in range(1, len(lines)):
        if not _may_wrap(lines, i):
            continue
        top = i - 1
        bottom = i
        while top > i - _NEARBY and _may_wrap(lines, top):
            top -= 1
        while bottom + 1 < i + _NEARBY and _may_wrap(lines, bottom + 1):
            bottom += 1
        margin = full = flush = ended = prose = 0
        for line in lines[top : bottom + 1]:
            margin = max(margin, 0 if line["unbreakable"] else line["width"])
            prose += line["prose"]
        for j in range(top, bottom):
            ended += lines[j]["ends_sentence"]
            if lines[j]["width"] <= margin:
                needed = lines[j]["width"] + 1 + lines[j + 1]["first_word_width"]
                full += needed > 0.85 * margin
                flush += needed > margin and not lines[j]["ends_sentence"]
        breaks = bottom - top
        before, after = lines[i - 1], lines[i]
        runs_on = after["initial"] == LOWER and not before["ends_sentence"]
        no_room = before["width"] + 1 + after["first_word_width"] > 0.7 * margin and (prose > 0 or margin >= _NARROW)
        justified = full >= 0.7 * breaks and (runs_on or ended <= max(1, 0.5 * breaks))
        short_paragraphs = flush >= 3 and 60 <= margin <= 100
        by_hand = runs_on and breaks <= 3 and lines[top]["initial"] == UPPER and lines[bottom]["ends_sentence"]
        wraps[i] = before["unfinished"] or by_hand or (no_room and (justified or short_paragraphs))
