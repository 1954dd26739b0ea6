"""Finding where punctuation ends a sentence. The text itself is read, so every tokenisation gives the same ends."""

import numpy as np

from tagger.data.arrays import Array
from tagger.data.characters import DIGIT, LOWER, MARK, SPACE, SYMBOL, UPPER
from tagger.data.keys import KeyTable
from tagger.runtime.jit import inline, kernel
from tagger.text.character_classes import class_at, read_class, step_back
from tagger.text.scanning import BLANK, LINE, PARAGRAPH, TAB, TOUCHING, TokenBounds, escape_end
from tagger.text.word_lists import (
    ABBREVIATION,
    NONBREAKING_PREFIX,
    NUMERIC_ONLY,
    SENTENCE_STARTER,
    TOP_LEVEL_DOMAIN,
    WordLists,
    flags_of,
)

_DOT, _ELLIPSIS, _STOP, _UNSPACED_STOP, _CLOSER, _QUOTE, _COMMA = range(1, 8)
_MARKS = {
    _DOT: ".",
    _ELLIPSIS: "…",
    _STOP: "!?‼⁇⁈⁉؟۔।॥։።፧။។",
    _UNSPACED_STOP: "。！？｡",
    _CLOSER: ")]}）」』】》>⁰¹²³⁴⁵⁶⁷⁸⁹†‡",
    _QUOTE: "\"'‘’“”«»‹›*_",
    _COMMA: ",;:",
}
_LONGEST_WORD = 24  # bytes of an abbreviation, or of a citation mark
_LONGEST_CLOSE = 96  # bytes of all that may follow a sentence's stop
_FULL_STOP, _HYPHEN, _CLOSE_ROUND, _OPEN_SQUARE, _CLOSE_SQUARE, _OPEN_ANGLE, _CLOSE_ANGLE = b".-)[]<>"
_BAR, _BACKSLASH, _DOUBLE_QUOTE, _EQUALS, _COLON = b'|\\"=:'
_BETWEEN_STRINGS = tuple(b":,")
_EYES = tuple(b":;")
_ADDRESS_SIGNS = tuple(b"@/\\_=")
_OPENING_QUOTES = tuple(map(ord, "“‘"))
_LINE_BREAK_TAILS = (0x85, 0xA8, 0xA9)  # the last bytes of the line breaks beyond ASCII


def mark_table(learned_stops: str) -> Array:
    """Return each code point's role at a sentence's end as uint8, or 0. The last stands for all later ones."""
    marks = np.zeros(0x10000, np.uint8)
    for mark, characters in [*_MARKS.items(), (_UNSPACED_STOP, learned_stops)]:
        marks[[*map(ord, characters)]] = mark
    return marks


def find_sentence_ends(
    data: Array, tokens: TokenBounds, classes: Array, marks: Array, lists: WordLists
) -> tuple[Array, bool]:
    """Return whether a sentence's last mark precedes each gap, and whether any gap is a LINE.

    The gap before a field of a record becomes TAB.
    """
    is_end = np.zeros(len(tokens.gaps), np.bool_)
    return is_end, _find_sentence_ends(data, *tokens, classes, marks, *lists.words, lists.flags, is_end)


@inline
def _ends_in_emoticon(data: Array, end: int) -> bool:
    eyes = end - 3 if end > 2 and data[end - 2] == _HYPHEN else end - 2
    return eyes >= 0 and data[end - 1] == _CLOSE_ROUND and data[eyes] in _EYES


@inline
def _starts_field(data: Array, previous: int, start: int, classes: Array) -> bool:
    """Return whether the token at `start` is an escape, or a word after one or after `|`, `="`, `":"` or `","`."""
    if not SYMBOL < class_at(data, start, classes) < MARK:
        return escape_end(data, start, classes) > start
    if data[start - 1] != _DOUBLE_QUOTE:
        return data[start - 1] == _BAR or escape_end(data, previous, classes) == start
    at = start - 2
    while at > 0 and data[at] == _BACKSLASH:
        at -= 1
    return at > 0 and (data[at] == _EQUALS or (data[at] in _BETWEEN_STRINGS and data[at - 1] == _DOUBLE_QUOTE))


@inline
def _citation_start(data: Array, close: int, classes: Array) -> int:
    """Return the start of a citation mark or tag, as "[3]" or "</b>", that ends at `data[close]`, or else `close`."""
    if data[close] not in (_CLOSE_SQUARE, _CLOSE_ANGLE):
        return close
    if not SYMBOL < class_at(data, step_back(data, close), classes) < SPACE:
        return close
    opener = _OPEN_SQUARE if data[close] == _CLOSE_SQUARE else _OPEN_ANGLE
    for at in range(close - 1, max(0, close - _LONGEST_WORD), -1):
        if data[at] == opener:
            return at
        if data[at] < 0x20 or data[at] in _LINE_BREAK_TAILS:
            break
    return close


@inline
def _word_end(data: Array, start: int, classes: Array) -> int:
    end = start
    while end < min(len(data), start + _LONGEST_WORD):
        _, kind, after = read_class(data, end, classes)
        if kind in (SYMBOL, SPACE):
            break
        end = after
    return end


@inline
def _lacks_space(data: Array, stop: int, start: int, classes: Array, lists: WordLists) -> bool:
    """Return whether a stop joins two sentences, as in "London.Paris", and not the parts of an address or of code."""
    _, initial, second = read_class(data, start, classes)
    end = _word_end(data, start, classes)
    while second < end and class_at(data, second, classes) == MARK:
        second = read_class(data, second, classes)[2]
    if initial != UPPER or second == end or class_at(data, second, classes) != LOWER:
        return False
    if flags_of(lists, data, start, end) & TOP_LEVEL_DOMAIN or (end < len(data) and data[end] in _ADDRESS_SIGNS):
        return False
    if end + 1 < len(data) and data[end] == _FULL_STOP and SYMBOL < class_at(data, end + 1, classes) < SPACE:
        return False
    at = stop
    while at > max(0, stop - _LONGEST_WORD):
        before = step_back(data, at)
        if class_at(data, before, classes) == SPACE:
            break
        if data[before] == _FULL_STOP or data[before] in _ADDRESS_SIGNS:
            return False
        at = before
    if stop - at <= 2:  # "Mc.Donald" is one name, but "UK.Then" and "it.Then" are two sentences.
        return stop - at == 2 and class_at(data, at, classes) == class_at(data, step_back(data, stop), classes)
    return not flags_of(lists, data, at, stop + 1) & ABBREVIATION


@inline
def _full_stop_ends(data: Array, dot: int, start: int, classes: Array, lists: WordLists, opens: bool) -> bool:
    """Return whether a full stop ends a sentence. The word before it `opens` one or not, and the next is at `start`."""
    word = dot
    letters = dots = 0
    initial = SYMBOL
    preceding = SPACE
    while word > max(0, dot - _LONGEST_WORD):
        point, preceding, _ = read_class(data, step_back(data, word), classes)
        if point != _FULL_STOP and preceding in (SYMBOL, SPACE):
            break
        word = step_back(data, word)
        initial = preceding
        letters += SYMBOL < initial < MARK
        dots += point == _FULL_STOP
    following = class_at(data, start, classes)
    flags = flags_of(lists, data, word, dot + 1)
    if flags & NONBREAKING_PREFIX or (following == DIGIT and flags & NUMERIC_ONLY):
        return False
    if initial == DIGIT and (following == LOWER or (opens and letters <= 2)):
        return False  # It is an ordinal, or the number of an item.
    if word == dot and preceding == SPACE:
        return following not in (DIGIT, LOWER)  # The text is spaced out already, as in "0 . 5".
    initials = initial in (UPPER, LOWER) and letters <= (2 * dots + 1 if dots else 1)
    is_attached = initial == LOWER and word == dot - 1 and word > 1 and data[word - 1] in (_HYPHEN, _COLON)
    if is_attached and class_at(data, step_back(data, word - 1), classes) in (UPPER, LOWER):
        return following != LOWER  # The letter is an ending, as in "NATO-a".
    if initials or flags & ABBREVIATION:
        return flags_of(lists, data, start, _word_end(data, start, classes)) & SENTENCE_STARTER > 0
    return True


@kernel
def _find_sentence_ends(
    data: Array,  # uint8 (bytes,)
    starts: Array,  # int64 (tokens,)
    ends: Array,  # int64 (tokens,)
    gaps: Array,  # uint8 (tokens + 1,)
    classes: Array,  # uint8 (code points,)
    marks: Array,  # uint8 (code points,)
    list_keys: Array,
    list_slots: Array,
    list_flags: Array,
    is_end: Array,  # bool (tokens + 1,)
) -> bool:
    lists = WordLists(KeyTable(list_keys, list_slots), list_flags)
    has_lines = False
    for t in range(1, len(gaps)):
        has_lines |= gaps[t] == LINE
        if gaps[t] == TOUCHING and _starts_field(data, starts[t - 1], starts[t], classes):
            gaps[t] = TAB  # A model finds a name far better in a field that is a sentence of its own.
            continue
        at = last = step_back(data, ends[t - 1])
        mark = class_at(data, at, marks)
        if not mark:
            continue
        if gaps[t] >= BLANK and _ends_in_emoticon(data, ends[t - 1]):
            is_end[t] = gaps[t] == PARAGRAPH or class_at(data, starts[t], classes) == UPPER
            continue
        while mark in (_CLOSER, _QUOTE) and at > max(0, last - _LONGEST_CLOSE):
            at = step_back(data, _citation_start(data, at, classes))
            mark = class_at(data, at, marks)
        if not _DOT <= mark <= _UNSPACED_STOP:
            continue
        if gaps[t] == PARAGRAPH:
            is_end[t] = True
            continue
        touching = gaps[t] < BLANK
        point, following, after = read_class(data, starts[t], classes)
        if touching and mark != _UNSPACED_STOP and not _lacks_space(data, at, starts[t], classes, lists):
            continue
        if touching and point == _OPEN_SQUARE and after < len(data) and class_at(data, after, classes) == DIGIT:
            continue  # A citation mark belongs to the sentence before it.
        next_mark = class_at(data, starts[t], marks)
        if point == _CLOSE_ANGLE and not touching:
            next_mark = 0  # It quotes a message.
        if next_mark and (next_mark != _QUOTE or (touching and point not in _OPENING_QUOTES)):
            continue  # The sentence is still being closed.
        if mark == _ELLIPSIS or (mark == _DOT and at and data[at - 1] == _FULL_STOP):
            is_end[t] = following == UPPER and not touching
        elif at < last and following == LOWER:
            continue  # "Why?" she asked.
        elif mark == _DOT:
            chunk = t - 1
            while gaps[chunk] < BLANK and chunk > t - 4:
                chunk -= 1
            is_end[t] = _full_stop_ends(data, at, starts[t], classes, lists, gaps[chunk] >= LINE or is_end[chunk])
        else:
            is_end[t] = True
    return has_lines
