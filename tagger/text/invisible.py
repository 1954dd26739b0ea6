"""Removing what a reader does not see and a model must not: soft hyphens, zero-width spaces and direction marks."""

import numpy as np

from tagger.data.arrays import Array
from tagger.data.characters import LOWER, SPACE, UPPER, read_point
from tagger.data.strings import Strings
from tagger.runtime.jit import inline, kernel
from tagger.text.character_classes import class_at, plain_classes, read_class, step_back

_ZERO_WIDTH_SPACE = 0x200B
_JOINERS = (0x200C, 0x200D)
_LONGEST_RUN = 64  # Any more count as whitespace, so that a stream need not hold them.


def without_invisible(data: Array, continuations: Array, final: bool) -> tuple[Array, Array] | None:
    """Return the text's visible bytes and the offsets of the others, or None if all of it is visible.

    `continuations` are the offsets of the bytes that start no character. Unless `final`, more text may follow.
    """
    found = np.empty(len(continuations), np.int64)
    count = _find_invisible(data, continuations, final, found)
    if not count:
        return None
    visible = np.empty(len(data), np.uint8)
    dropped = np.empty(3 * count, np.int64)
    size = _drop_invisible(data, found[:count], plain_classes(), visible, dropped)
    visible.setflags(write=False)  # All text is read-only, so that each kernel compiles once.
    return visible[:size], dropped[: len(data) - size]


def clean_names(tokens: Strings, firsts: Array, stops: Array) -> Strings:
    """Return each run `tokens[firsts[i]:stops[i]]` as one visible string, with a single space for any whitespace."""
    firsts, stops = np.ascontiguousarray(firsts, np.int64), np.ascontiguousarray(stops, np.int64)
    names = np.empty(_room_for_names(tokens.starts, tokens.ends, firsts, stops), np.uint8)
    bounds = np.zeros(len(firsts) + 1, np.int64)
    _write_names(tokens.data, tokens.starts, tokens.ends, firsts, stops, plain_classes(), names, bounds)
    return Strings.from_packed(names[: bounds[-1]], bounds)


@inline
def _is_invisible(point: int) -> bool:
    if point < 0x200B:
        return point in (0xAD, 0x34F, 0x61C)
    return point <= 0x200F or 0x202A <= point <= 0x202E or 0x2060 <= point <= 0x206F or point == 0xFEFF


@inline
def _is_spelling(point: int, data: Array, after: int) -> bool:
    """Return whether the character is a joiner that belongs to the spelling of Arabic, an Indic script or an emoji."""
    if point not in _JOINERS or after == len(data):
        return False
    following = read_point(data, after)[0]
    return 0x600 <= following < 0x1900 or 0x2600 <= following < 0x2C00 or following >= 0x1F000


@kernel
def _find_invisible(
    data: Array,  # uint8 (bytes,)
    continuations: Array,  # int64 (continuations,)
    final: bool,
    found: Array,  # int64 (continuations,)
) -> int:
    count = 0
    for second in continuations:
        if data[second - 1] >= 0xC0:
            point, after = read_point(data, second - 1)
            if _is_invisible(point) and not _is_spelling(point, data, after):
                found[count] = second - 1
                count += final or after < len(data) or point not in _JOINERS  # Or the next piece decides.
    return count


@inline
def _copy(source: Array, target: Array) -> int:
    for i in range(len(source)):
        target[i] = source[i]
    return len(source)


@kernel
def _drop_invisible(
    data: Array,  # uint8 (bytes,)
    found: Array,  # int64 (invisible characters,): where each starts
    classes: Array,  # uint8 (code points,)
    visible: Array,  # uint8 (bytes,)
    dropped: Array,  # int64 (3 * invisible characters,)
) -> int:
    """Copy the visible bytes, and return their count. A zero-width space becomes a space only before a capital."""
    at = size = run = 0
    for start in found:
        run = run + 1 if start == at else 1
        size += _copy(data[at:start], visible[size:])
        point, at = read_point(data, start)
        parts_words = (
            point == _ZERO_WIDTH_SPACE
            and size > 0
            and at < len(data)
            and class_at(visible, step_back(visible, size), classes) == LOWER
            and class_at(data, at, classes) == UPPER
        )
        if parts_words or run > _LONGEST_RUN:
            visible[size] = 0x20
            size += 1
            start += 1
        for byte in range(start, at):
            dropped[byte - size] = byte
    return size + _copy(data[at:], visible[size:])


@kernel
def _room_for_names(starts: Array, ends: Array, firsts: Array, stops: Array) -> int:
    room = 0
    for i in range(len(firsts)):
        for t in range(firsts[i], stops[i]):
            room += ends[t] - starts[t] + 1
    return room


@kernel
def _write_names(
    data: Array,  # uint8 (bytes,)
    starts: Array,  # int64 (tokens,)
    ends: Array,  # int64 (tokens,)
    firsts: Array,  # int64 (names,)
    stops: Array,  # int64 (names,)
    classes: Array,  # uint8 (code points,)
    names: Array,  # uint8 (enough,)
    bounds: Array,  # int64 (names + 1,)
) -> None:
    size = 0
    for i in range(len(firsts)):
        spaced = False
        for t in range(firsts[i], stops[i]):
            spaced |= t > firsts[i] and starts[t] != ends[t - 1]
            at = starts[t]
            while at < ends[t]:
                point, kind, after = read_class(data, at, classes)
                if kind == SPACE:
                    spaced = True
                elif not _is_invisible(point) or _is_spelling(point, data, after):
                    if spaced and size > bounds[i]:
                        names[size] = 0x20
                        size += 1
                    spaced = False
                    for j in range(at, after):
                        names[size] = data[j]
                        size += 1
                at = after
        bounds[i + 1] = size
