"""Telling the line breaks of hard-wrapped prose from those that end a sentence."""

import numpy as np

from tagger.data.arrays import Array
from tagger.data.characters import LOWER, MARK, UPPER
from tagger.data.keys import KeyTable, find, fingerprint
from tagger.runtime.jit import inline, kernel
from tagger.text.tokens import BLANK, LINE, PARAGRAPH, Tokens, read_role

_WIDEST, _NARROW = 160, 40  # columns that prose is wrapped at
_NEARBY = 6  # lines on each side that are evidence
REACH = (_NEARBY + 3) * _WIDEST
"""No token further away than this has a say in a line break."""

_LINE = np.dtype(
    [
        ("width", "i4"),
        ("first_word", "i4"),  # its width
        ("initial", "u1"),  # the class of the first character
        ("opens", "?"),  # a paragraph
        ("rigid", "?"),  # one word such as a URL, which may overhang the margin
        ("stopped", "?"),  # ends as a sentence does
        ("prose", "?"),  # holds a sentence's end, or starts in lower case
        ("dangles", "?"),  # ends with a word such as "the"
    ],
    align=True,
)


def unwrap(data: Array, tokens: Tokens, classes: Array, stops: Array, dangling: KeyTable) -> Array:
    """The tokens before which a line break only wraps. `stops` marks those that follow a sentence's last mark."""
    firsts = np.flatnonzero(tokens.gaps >= LINE)
    lines, wraps = np.empty(len(firsts) - 1, _LINE), np.zeros(len(firsts), np.bool_)
    _measure(data, tokens, classes, stops, dangling, firsts, lines)
    _find_wraps(lines, wraps)
    return firsts[wraps]


@inline
def _width(data: Array, start: int, end: int, classes: Array) -> int:
    width = 0
    while start < end and width <= _WIDEST:
        _, role, start = read_role(data, start, classes)
        width += role != MARK
    return width


@kernel
def _measure(
    data: Array, tokens: Tokens, classes: Array, stops: Array, dangling: KeyTable, firsts: Array, lines: Array
) -> None:
    starts, ends, gaps = tokens
    for i in range(len(lines)):
        line, first, stop = lines[i], firsts[i], firsts[i + 1]
        line["initial"] = read_role(data, starts[first], classes)[1]
        second, last, prose = stop, first, stops[stop] or line["initial"] == LOWER
        for t in range(first + 1, stop):
            prose |= stops[t]
            if gaps[t] == BLANK:
                second, last = min(second, t), t
        line["width"] = max(_width(data, starts[first], ends[stop - 1], classes), stop - first)
        line["first_word"] = _width(data, starts[first], ends[second - 1], classes)
        line["opens"], line["stopped"], line["prose"] = gaps[first] == PARAGRAPH, stops[stop], prose
        line["rigid"] = second == stop and data[starts[first]] < 0x80
        line["dangles"] = last > first and find(dangling, fingerprint(data, starts[last], ends[stop - 1])) >= 0


@inline
def _may_wrap(lines: Array, i: int) -> bool:
    return 0 < i < len(lines) and not lines[i]["opens"] and max(lines[i - 1]["width"], lines[i]["width"]) <= _WIDEST


@kernel
def _find_wraps(lines: Array, wraps: Array) -> None:
    """Lines are wrapped if most of those nearby had no room for the next word, and do not end as sentences do."""
    for i in range(1, len(lines)):
        if not _may_wrap(lines, i):
            continue
        top, bottom = i - 1, i
        while top > i - _NEARBY and _may_wrap(lines, top):
            top -= 1
        while bottom + 1 < i + _NEARBY and _may_wrap(lines, bottom + 1):
            bottom += 1
        margin = full = flush = stopped = prose = 0
        for line in lines[top : bottom + 1]:
            margin, prose = max(margin, 0 if line["rigid"] else line["width"]), prose + line["prose"]
        for j in range(top, bottom):
            stopped += lines[j]["stopped"]
            if lines[j]["width"] <= margin:
                needed = lines[j]["width"] + 1 + lines[j + 1]["first_word"]
                full += needed > 0.85 * margin
                flush += needed > margin and not lines[j]["stopped"]
        breaks, before, after = bottom - top, lines[i - 1], lines[i]
        runs_on = after["initial"] == LOWER and not before["stopped"]
        no_room = before["width"] + 1 + after["first_word"] > 0.7 * margin and (prose > 0 or margin >= _NARROW)
        justified = full >= 0.7 * breaks and (runs_on or stopped <= max(1, 0.5 * breaks))
        short_paragraphs = flush >= 3 and 60 <= margin <= 100
        by_hand = runs_on and breaks <= 3 and lines[top]["initial"] == UPPER and lines[bottom]["stopped"]
        wraps[i] = before["dangles"] or by_hand or (no_room and (justified or short_paragraphs))
