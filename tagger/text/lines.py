"""Telling the line breaks of hard-wrapped prose from those that end a sentence."""

import numpy as np

from tagger.data.arrays import Array
from tagger.data.characters import LOWER, MARK
from tagger.runtime.jit import inline, kernel
from tagger.text.tokens import BLANK, LINE, PARAGRAPH, Tokens, read_role

_WIDEST, _NARROW = 160, 40  # columns that prose is wrapped at
_NEARBY = 6  # lines on each side that are evidence
REACH = (_NEARBY + 3) * _WIDEST
"""No token further away than this has a say in a line break."""

_WIDTH, _FIRST_WORD, _STOPPED, _PROSE = range(4)


def unwrap(data: Array, tokens: Tokens, roles: Array, stops: Array) -> Array:
    """The tokens before which a line break only wraps. `stops` marks those that follow a sentence's last mark."""
    firsts = np.flatnonzero(tokens.gaps >= LINE)
    wraps = np.zeros(len(firsts), np.bool_)
    _find_wraps(data, tokens, roles, stops, firsts, np.empty((len(firsts), 4), np.int64), wraps)
    return firsts[wraps]


@inline
def _width(data: Array, start: int, end: int, roles: Array) -> int:
    width = 0
    while start < end and width <= _WIDEST:
        _, role, start = read_role(data, start, roles)
        width += role != MARK
    return width


@kernel
def _find_wraps(
    data: Array, tokens: Tokens, roles: Array, stops: Array, firsts: Array, lines: Array, wraps: Array
) -> None:
    """Line i holds the tokens `firsts[i]:firsts[i + 1]`. Lines are wrapped if most of them had no room for more."""
    starts, ends, gaps = tokens
    count = len(firsts) - 1
    for i in range(count):
        first, stop = firsts[i], firsts[i + 1]
        second = first + 1
        while second < stop and gaps[second] < BLANK:
            second += 1
        lines[i, _WIDTH] = max(_width(data, starts[first], ends[stop - 1], roles), stop - first)
        lines[i, _FIRST_WORD] = _width(data, starts[first], ends[second - 1], roles)
        lines[i, _STOPPED], lines[i, _PROSE] = stops[stop], read_role(data, starts[first], roles)[1] == LOWER
        for t in range(first + 1, stop + 1):
            lines[i, _PROSE] |= stops[t]
    for i in range(1, count):
        if gaps[firsts[i]] == PARAGRAPH or max(lines[i - 1, _WIDTH], lines[i, _WIDTH]) > _WIDEST:
            continue
        top, bottom = i - 1, i
        while top > max(0, i - _NEARBY) and gaps[firsts[top]] == LINE and lines[top - 1, _WIDTH] <= _WIDEST:
            top -= 1
        while bottom + 1 < min(count, i + _NEARBY) and gaps[firsts[bottom + 1]] == LINE:
            if lines[bottom + 1, _WIDTH] > _WIDEST:
                break
            bottom += 1
        margin = full = stopped = flush = prose = 0
        for j in range(top, bottom + 1):
            prose |= lines[j, _PROSE]
            if lines[j, _FIRST_WORD] < lines[j, _WIDTH] or data[starts[firsts[j]]] > 0x7F:  # a lone URL may overhang
                margin = max(margin, lines[j, _WIDTH])
        for j in range(top, bottom):
            needed = lines[j, _WIDTH] + 1 + lines[j + 1, _FIRST_WORD]
            full += needed > 0.85 * margin and lines[j, _WIDTH] <= margin
            flush += needed > margin >= lines[j, _WIDTH] and not lines[j, _STOPPED]
            stopped += lines[j, _STOPPED]
        breaks = bottom - top
        wrapped = (full >= 0.7 * breaks and stopped <= max(1, 0.5 * breaks)) or (flush >= 3 and 60 <= margin <= 100)
        no_room = lines[i - 1, _WIDTH] + 1 + lines[i, _FIRST_WORD] > 0.7 * margin
        wraps[i] = wrapped and no_room and margin > 0 and (prose or margin >= _NARROW)
