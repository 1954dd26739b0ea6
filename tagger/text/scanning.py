"""The tokenizer's inner loop, which splits text into chunks at whitespace and each chunk as its shape is split."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.data.characters import DIGIT, LOWER, MARK, SPACE, SYMBOL, UPPER
from tagger.data.keys import KeyTable, add, find, fingerprint, multiply_add
from tagger.runtime.jit import inline, kernel
from tagger.text.character_classes import APART, class_at, read_class, step_back

SAME_CHUNK, TOUCHING, BLANK, TAB, LINE, PARAGRAPH = range(6)
"""These are the gaps that may precede a token. Scanning can start afresh after any gap but SAME_CHUNK."""

LONGEST_CHUNK = 2000  # So many bytes of whitespace also count as a blank line.
MOST_SHAPES = 1 << 16
_LONGEST_SHAPE = 62  # Each character takes a bit of an int64. This also bounds spaCy's quadratic time.
_LONGEST_LITERAL = 30
_PLACEHOLDERS = (0, *map(ord, "Ŋŋ가7"))  # Each class has a character that no rule spells out.
_COLON, _SLASH, _OPEN_SQUARE, _COMMA, _BACKSLASH = b":/[,\\"
_NEVER_IN_URLS = tuple(b'<>"|\\')
_DELIMITERS = tuple(b'",;|')
_ESCAPE, _COLOUR_END = b"\x1bm"
_COLOUR_PARAMETERS = tuple(b"0123456789;")
_LONGEST_COLOUR = 48  # bytes
_ESCAPED_WHITESPACE = tuple(b"nrt")


class TokenBounds(NamedTuple):
    starts: Array  # int64 (tokens,), in bytes
    ends: Array
    gaps: Array  # uint8 (tokens + 1,): the gap before each token, and after the last

    @staticmethod
    def empty(room: int) -> "TokenBounds":
        return TokenBounds(np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room + 1, np.uint8))

    def first(self, count: int) -> "TokenBounds":
        return TokenBounds(self.starts[:count], self.ends[:count], self.gaps[: count + 1])


class ShapeCache:
    """A cache of where each shape is split. It calls `split_shape` for a new one, and starts again when it is full.

    `literals` holds the keys of the words that rules spell out, as shapes then do. One thread may scan at a time.
    """

    def __init__(self, literals: Array, shapes: Array, splits: Array, split_shape: Callable[[str], int]) -> None:
        self.literals = KeyTable.of(literals)
        self._split_shape = split_shape
        self._initial = shapes, splits
        self._shape = np.empty((2, 2 * _LONGEST_SHAPE), np.int64)
        self.clear()

    def clear(self) -> None:
        self.shapes = KeyTable.empty(MOST_SHAPES - 1)
        self.splits = np.empty(MOST_SHAPES, np.int64)
        self.count = _add_shapes(self.shapes, self.splits, 0, *self._initial)

    def scan(self, data: Array, classes: Array) -> TokenBounds:
        tokens = TokenBounds.empty(len(data))
        at = count = 0
        while True:
            at, count, key, size = _scan(
                data, at, classes, *self.literals, *self.shapes, self.splits, *tokens, count, self._shape
            )
            if not size:
                return tokens.first(count)
            self._add(key, "".join(map(chr, self._shape[0, :size].tolist())))

    def _add(self, key: int, shape: str) -> None:
        if self.count == MOST_SHAPES - 1:
            self.clear()
        keys, splits = np.array([[key], [self._split_shape(shape)]], np.int64)
        self.count = _add_shapes(self.shapes, self.splits, self.count, keys, splits)


@kernel
def _add_shapes(shapes: KeyTable, splits: Array, count: int, new_shapes: Array, new_splits: Array) -> int:
    for i in range(len(new_shapes)):
        splits[add(shapes, new_shapes[i], count + i)] = new_splits[i]
    return count + len(new_shapes)


@inline
def _skip_gap(data: Array, at: int, classes: Array) -> tuple[int, int]:
    """Return where the whitespace at `at` ends, and which gap it is."""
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
    """Return the end of a word, a number or a symbol's accents, and the classes of its last two characters."""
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
def _skip_url(data: Array, at: int, stop: int, classes: Array) -> int:
    """Return the end of a URL's last letter, digit or slash, which markup or a citation mark may follow."""
    end = at
    while at < stop:
        point, kind, at = read_class(data, at, classes)
        if kind >= SPACE or point in _NEVER_IN_URLS:
            break
        if point == _OPEN_SQUARE and at < stop and classes[data[at]] == DIGIT:
            break
        if kind != SYMBOL or point == _SLASH:
            end = at
    return end


@inline
def _follows_delimiter(data: Array, at: int, kind: int, classes: Array) -> bool:
    """Return whether the character at `at`, of class `kind`, starts a word or a number after a delimiter.

    A chunk ends there, so that a line of JSON or CSV is many short chunks whose shapes recur.
    """
    if data[at - 1] not in _DELIMITERS:
        return False
    if kind == DIGIT:
        return data[at - 1] != _COMMA or class_at(data, step_back(data, at - 1), classes) != DIGIT
    return kind in (UPPER, LOWER)


@inline
def escape_end(data: Array, at: int, classes: Array) -> int:
    """Return the end of a log's escape at `at`, or else `at`: a colour code, or an escaped space before a capital."""
    if data[at] == _BACKSLASH and at + 2 < len(data):
        return at + 2 if data[at + 1] in _ESCAPED_WHITESPACE and class_at(data, at + 2, classes) == UPPER else at
    if data[at] == _ESCAPE and at + 2 < len(data) and data[at + 1] == _OPEN_SQUARE:
        for end in range(at + 2, min(at + _LONGEST_COLOUR, len(data))):
            if data[end] not in _COLOUR_PARAMETERS:
                return end + 1 if data[end] == _COLOUR_END else at
    return at


@kernel
def _scan(
    data: Array,  # uint8 (bytes,)
    at: int,
    classes: Array,  # uint8 (code points,)
    literal_keys: Array,  # Tables and tuples come as their arrays, which makes the call much cheaper.
    literal_slots: Array,
    shape_keys: Array,
    shape_slots: Array,
    splits: Array,  # int64 (shapes,): a bit for each character that starts a token
    starts: Array,  # int64 (bytes,)
    ends: Array,  # int64 (bytes,)
    gaps: Array,  # uint8 (bytes + 1,)
    count: int,
    work: Array,  # int64 (2, 2 * _LONGEST_SHAPE)
) -> tuple[int, int, int, int]:
    """Add tokens up to the end or an unknown shape. Return the offset, the count, and that shape's key and size."""
    literals = KeyTable(literal_keys, literal_slots)
    shapes = KeyTable(shape_keys, shape_slots)
    shape = work[0]
    places = work[1]  # Each character of the shape has its offset in the text, or -1 if no token can start there.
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
            if kind == SYMBOL and escape_end(data, end, classes) > end:
                if not runs:
                    end = escape_end(data, end, classes)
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
                after = _skip_url(data, after, stop, classes)
                kind = before_last = last = LOWER
            if not SYMBOL < kind < MARK:
                plain = False
                shape[filled] = point
                places[filled] = run
                filled += 1
            elif after - run <= _LONGEST_LITERAL and find(literals, fingerprint(data, run, after)) >= 0:
                plain = False
                while run < after:
                    point, kind, following = read_class(data, run, classes)
                    shape[filled] = point
                    places[filled] = -1 if kind == MARK else run
                    filled += 1
                    run = following
            else:
                shape[filled] = _PLACEHOLDERS[kind]
                shape[filled + 1] = _PLACEHOLDERS[before_last]
                shape[filled + 2] = _PLACEHOLDERS[last]
                places[filled] = run
                places[filled + 1] = places[filled + 2] = -1
                filled += 1 if before_last == SYMBOL or kind == DIGIT else 3
            if filled > _LONGEST_SHAPE:
                break
            end = after
            size = filled
            runs += 1
        starts[count] = start
        if size > 1 and not (plain and runs == 1):
            key = 0
            for i in range(size):
                key = multiply_add(key ^ key >> 29, 0x2545F4914F6CDD1D, shape[i] + 1)
            known = find(shapes, key)
            if known < 0:
                return at, count, key, size
            for i in range(1, size):
                if splits[known] >> i & 1 and places[i] >= 0:
                    ends[count] = starts[count + 1] = places[i]
                    gaps[count + 1] = SAME_CHUNK
                    count += 1
        ends[count] = at = end
        count += 1
