"""Cutting UTF-8 text into tokens: first into chunks at whitespace, then as the cache says for each chunk's outline."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.data.characters import DIGIT, LOWER, MARK, SPACE, SYMBOL, UPPER
from tagger.data.keys import KeyTable, add, find, fingerprint, multiply_add
from tagger.runtime.jit import inline, kernel
from tagger.text.character_classes import APART, class_at, read_class, step_back

SAME_CHUNK, TOUCHING, BLANK, TAB, LINE, PARAGRAPH = range(6)
"""The gap before a token. Scanning can start afresh at any token whose gap is not SAME_CHUNK."""

LONGEST_CHUNK = 2000  # bytes; so much whitespace also counts as a blank line
MOST_OUTLINES = 1 << 16
_LONGEST_OUTLINE = 62  # a bit of an int64 for each character; it also bounds spaCy's quadratic time
_LONGEST_NAMED = 30
_PLACEHOLDERS = (0, *map(ord, "Ŋŋ가7"))  # by class: letters and a digit that no rule names
_COLON, _SLASH, _OPEN_SQUARE, _COMMA, _BACKSLASH = b":/[,\\"
_NEVER_IN_ADDRESSES = tuple(b'<>"|\\')
_DELIMITERS = tuple(b'",;|')
_ESCAPED_WHITESPACE = tuple(b"nrt")


class TokenBounds(NamedTuple):
    starts: Array
    """int64 (tokens,), in bytes."""
    ends: Array
    gaps: Array
    """uint8 (tokens + 1,): the last is what follows them."""

    @staticmethod
    def empty(room: int) -> "TokenBounds":
        return TokenBounds(np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room + 1, np.uint8))

    def first(self, count: int) -> "TokenBounds":
        return TokenBounds(self.starts[:count], self.ends[:count], self.gaps[: count + 1])


class OutlineCache:
    """Where each outline is cut. `ask` is called for a new one, and a full cache starts again.

    `named` holds the keys of the words that rules name, which an outline spells out. One thread may scan at a time.
    """

    def __init__(self, named: Array, outlines: Array, cuts: Array, ask: Callable[[str], int]) -> None:
        self.named = KeyTable.of(named)
        self._ask = ask
        self._initial = outlines, cuts
        self._outline = np.empty((2, 2 * _LONGEST_OUTLINE), np.int64)
        self.clear()

    def clear(self) -> None:
        self.outlines = KeyTable.empty(MOST_OUTLINES - 1)
        self.cuts = np.empty(MOST_OUTLINES, np.int64)
        self.count = _remember(self.outlines, self.cuts, 0, *self._initial)

    def scan(self, data: Array, classes: Array) -> TokenBounds:
        tokens = TokenBounds.empty(len(data))
        at = count = 0
        while True:
            at, count, key, size = _scan(
                data, at, classes, *self.named, *self.outlines, self.cuts, *tokens, count, self._outline
            )
            if not size:
                return tokens.first(count)
            self._learn(key, "".join(map(chr, self._outline[0, :size].tolist())))

    def _learn(self, key: int, outline: str) -> None:
        if self.count == MOST_OUTLINES - 1:
            self.clear()
        keys, cuts = np.array([[key], [self._ask(outline)]], np.int64)
        self.count = _remember(self.outlines, self.cuts, self.count, keys, cuts)


@kernel
def _remember(outlines: KeyTable, cuts: Array, count: int, new_outlines: Array, new_cuts: Array) -> int:
    for i in range(len(new_outlines)):
        cuts[add(outlines, new_outlines[i], count + i)] = new_cuts[i]
    return count + len(new_outlines)


@inline
def _skip_gap(data: Array, at: int, classes: Array) -> tuple[int, int]:
    """Where the whitespace at `at` ends, and which gap it is."""
    start = at
    line_breaks = previous = 0
    gap = TOUCHING
    while at < len(data):
        point, kind, after = read_class(data, at, classes)
        if kind != SPACE:
            break
        gap = max(gap, BLANK)
        if point != 0x20:
            if point == 0x09:
                gap = TAB
            elif point in (0x0D, 0x0B, 0x85, 0x2028) or (point == 0x0A and previous != 0x0D):
                line_breaks += 1
            elif point in (0x0C, 0x2029):
                line_breaks += 2
        previous = point
        at = after
    if line_breaks > 1 or at - start >= LONGEST_CHUNK:
        return at, PARAGRAPH
    return at, LINE if line_breaks else gap


@inline
def _skip_run(data: Array, at: int, stop: int, classes: Array, first: int) -> tuple[int, int, int]:
    """Go on to the end of a word, a number, or a symbol's accents. Also return the classes of the last two letters."""
    lowest, highest = (DIGIT, DIGIT) if first == DIGIT else (UPPER, DIGIT) if SYMBOL < first < DIGIT else (1, 0)
    before_last = SYMBOL
    last = first
    while at < stop:
        _, kind, after = read_class(data, at, classes)
        if lowest <= kind <= highest:
            before_last, last = last, kind
        elif kind != MARK:
            break
        at = after
    return at, before_last, last


@inline
def _skip_address(data: Array, at: int, stop: int, classes: Array) -> int:
    """The end of the last letter, digit or slash of a web address, which markup or a citation mark may follow."""
    end = at
    while at < stop:
        point, kind, at = read_class(data, at, classes)
        if kind >= SPACE or point in _NEVER_IN_ADDRESSES:
            break
        if point == _OPEN_SQUARE and at < stop and classes[data[at]] == DIGIT:
            break
        if kind != SYMBOL or point == _SLASH:
            end = at
    return end


@inline
def _follows_delimiter(data: Array, at: int, kind: int, classes: Array) -> bool:
    """Return whether the character at `at`, of class `kind`, starts a word or a number after a delimiter.

    A chunk ends there, so that a line of JSON or CSV is many short chunks whose outlines recur.
    """
    if data[at - 1] not in _DELIMITERS:
        return False
    if kind == DIGIT:
        return data[at - 1] != _COMMA or class_at(data, step_back(data, at - 1), classes) != DIGIT
    return kind in (UPPER, LOWER)


@inline
def is_escape(data: Array, at: int, classes: Array) -> bool:
    """Return whether `data[at:]` starts with an escaped line break or tab and then a capital, as in a log."""
    if data[at] != _BACKSLASH or at + 2 >= len(data):
        return False
    return data[at + 1] in _ESCAPED_WHITESPACE and class_at(data, at + 2, classes) == UPPER


@kernel
def _scan(
    data: Array,  # uint8 (bytes,)
    at: int,
    classes: Array,  # uint8 (code points,)
    named_keys: Array,  # tables and tuples come as their arrays, which costs a short text much less
    named_slots: Array,
    outline_keys: Array,
    outline_slots: Array,
    cuts: Array,  # int64 (outlines,): a bit for each character that starts a token
    starts: Array,  # int64 (bytes,)
    ends: Array,  # int64 (bytes,)
    gaps: Array,  # uint8 (bytes + 1,)
    count: int,
    work: Array,  # int64 (2, 2 * _LONGEST_OUTLINE)
) -> tuple[int, int, int, int]:
    """Add tokens until the end or an unknown outline. Return how far it got, and that outline's key and size."""
    named = KeyTable(named_keys, named_slots)
    outlines = KeyTable(outline_keys, outline_slots)
    outline = work[0]
    places = work[1]  # of the outline's characters in the text, or -1 where no token can start
    while True:
        start, gaps[count] = _skip_gap(data, at, classes)
        if start == len(data):
            return start, count, 0, 0
        stop = min(start + LONGEST_CHUNK, len(data))
        end = start
        size = runs = 0
        plain = True
        has_word = False
        while end < stop:
            point, kind, after = read_class(data, end, classes)
            if kind == SYMBOL and is_escape(data, end, classes):
                if not runs:
                    end += 2
                break
            if kind == SPACE or (kind == APART and runs) or (has_word and _follows_delimiter(data, end, kind, classes)):
                break
            has_word |= kind != SYMBOL
            run = end
            filled = size
            after, before_last, last = _skip_run(data, after, stop, classes, kind)
            if kind == APART:
                end = after
                break
            if after + 2 < stop and data[after] == _COLON and data[after + 1] == data[after + 2] == _SLASH:
                after = _skip_address(data, after, stop, classes)
                kind = before_last = last = LOWER
            if not SYMBOL < kind < MARK:
                plain = False
                outline[filled] = point
                places[filled] = run
                filled += 1
            elif after - run <= _LONGEST_NAMED and find(named, fingerprint(data, run, after)) >= 0:
                plain = False
                while run < after:
                    point, kind, following = read_class(data, run, classes)
                    outline[filled] = point
                    places[filled] = -1 if kind == MARK else run
                    filled += 1
                    run = following
            else:
                outline[filled] = _PLACEHOLDERS[kind]
                outline[filled + 1] = _PLACEHOLDERS[before_last]
                outline[filled + 2] = _PLACEHOLDERS[last]
                places[filled] = run
                places[filled + 1] = places[filled + 2] = -1
                filled += 1 if before_last == SYMBOL or kind == DIGIT else 3
            if filled > _LONGEST_OUTLINE:
                break
            end = after
            size = filled
            runs += 1
        starts[count] = start
        if size > 1 and not (plain and runs == 1):
            key = 0
            for i in range(size):
                key = multiply_add(key ^ key >> 29, 0x2545F4914F6CDD1D, outline[i] + 1)
            known = find(outlines, key)
            if known < 0:
                return at, count, key, size
            for i in range(1, size):
                if cuts[known] >> i & 1 and places[i] >= 0:
                    ends[count] = starts[count + 1] = places[i]
                    gaps[count + 1] = SAME_CHUNK
                    count += 1
        ends[count] = at = end
        count += 1
