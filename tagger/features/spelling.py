"""The keys of a word's spelling features: the word, its lower case, its shape and its affixes.

Composed and decomposed letters give the same keys, as do curly and straight quotes. In all keys but EXACT, any
digit is like any other. Saved CRFs hold these keys.
"""

import unicodedata
from collections.abc import Callable
from functools import cache

import numpy as np

from tagger.data.arrays import Array
from tagger.data.characters import (
    DIGIT,
    MARK,
    SYMBOL,
    UPPER,
    Characters,
    characters,
    class_of,
    is_surely_latin,
    lower,
    read_point,
)
from tagger.data.characters import LOWER as SMALL
from tagger.data.keys import combine, distinct, fingerprint, multiply_add
from tagger.data.strings import Strings
from tagger.runtime.jit import fixed_kernel, inline, kernel
from tagger.runtime.simd import short_loop

EXACT, LOWER, SHAPE, CASE, LENGTH, ENDING = range(6)
"""ENDING is the last letter or, of a Hangul syllable, its last sound."""
FIRST_PREFIX, FIRST_SUFFIX, KEYS = 6, 12, 17
NO_CASE, LOWER_CASE, TITLE_CASE, UPPER_CASE = range(1, 5)
PREFIXES, SUFFIXES = range(FIRST_PREFIX, FIRST_SUFFIX), range(FIRST_SUFFIX, KEYS)
"""These columns hold the lower-case affixes of 1, 2, ... characters. One that is longer than the word has the key 0."""

_STRAIGHT = str.maketrans("‘’‚‛“”„‟", "''''\"\"\"\"")


class _Normalised(Strings):
    """These words are known to be in normal form, so no later step need look."""


def spelling_keys(words: Strings, by_shape: bool = False, columns: int = KEYS) -> Array:
    """Return int64 (words, columns) with the first KEYS filled. `by_shape` joins each affix to the word's shape."""

    def keys_of(some: Strings) -> Array:
        keys = np.empty((len(some.starts), columns), np.int64)
        _fill_keys(some.data, some.starts, some.ends, by_shape, characters(), keys)
        return keys

    return _for_normal_forms(keys_of, words)


def exact_keys(words: Strings) -> Array:
    """Return the EXACT column alone."""
    return _for_normal_forms(Strings.keys, words)


def lower_case_keys(words: Strings) -> Array:
    """Return the LOWER column alone."""
    return spelling_keys(words)[:, LOWER].copy()


def merged_spellings(spellings: Strings, numbers: Array) -> tuple[Strings, Array]:
    """Merge the distinct spellings that have one normal form. Return them, and each token's new number."""
    merged, firsts = distinct(exact_keys(spellings))
    return spellings.take(firsts), merged[numbers]


def normalised(words: Strings) -> Strings:
    """Return the words in Unicode's composed form, with straight quotes."""
    if isinstance(words, _Normalised):
        return words
    if len(changing := _unnormalised(words)):
        order = np.arange(len(words))
        order[changing] = len(words) + np.arange(len(changing))
        words = Strings.concat([words, _normalise_each(words.take(changing))]).take(order)
    return _Normalised(words.data, words.starts, words.ends)


def _for_normal_forms(describe: Callable[[Strings], Array], words: Strings) -> Array:
    """Return `describe(normalised(words))`, without copying all the words for the sake of a few."""
    rows = describe(words)
    if not isinstance(words, _Normalised) and len(changing := _unnormalised(words)):
        rows[changing] = describe(_normalise_each(words.take(changing)))
    return rows


def _normalise_each(words: Strings) -> Strings:
    return Strings.from_list(unicodedata.normalize("NFC", word).translate(_STRAIGHT) for word in words.to_list())


def _unnormalised(words: Strings) -> Array:
    """Return the indices of the words that may not be in normal form. Only those pass through Python."""
    found = np.empty(len(words.starts), np.int64)
    return found[: _find_unnormalised(words.data, words.starts, words.ends, _may_change(), found)]


@kernel
def _find_unnormalised(data: Array, starts: Array, ends: Array, may_change: Array, found: Array) -> int:
    count = 0
    for i in range(len(starts)):
        if is_surely_latin(data, starts[i], ends[i]):
            continue
        changes = False
        for at in range(starts[i], ends[i]):
            short_loop()
            if data[np.uint64(at)] >= 0xCC:  # Nothing under U+0300 changes by itself.
                changes |= may_change[min(read_point(data, at)[0], len(may_change) - 1)]
        found[count] = i
        count += changes
    return count


@cache
def _may_change() -> Array:
    """Return whether each code point may change in normalisation. The last stands for all later ones."""
    changes = characters().classes == MARK
    changes[0x1100:0x1200] = changes[0xD800:0xE000] = changes[-1] = True  # Hangul letters compose, but are not marks.
    changes[list(_STRAIGHT)] = True
    text = np.where(changes, 32, np.arange(len(changes))).astype("<u4").tobytes().decode("utf-32-le")
    for block in range(0, len(text), 256):
        if not unicodedata.is_normalized("NFC", part := text[block : block + 256]):
            changes[block : block + 256] |= [not unicodedata.is_normalized("NFC", letter) for letter in part]
    return changes


@inline
def extend(key: int, point: int) -> int:
    """Return the running key of a string after one more character."""
    return multiply_add(key ^ key >> 29 ^ point, 0x100000001B3F5A37, 0)


@inline
def _folded(table: Characters, point: int) -> int:
    return ord("0") if class_of(table, point) == DIGIT else lower(table, point)


@inline
def _ending(point: int) -> int:
    if not 0xAC00 <= point <= 0xD7A3:
        return point
    vowel, consonant = divmod((point - 0xAC00) % 588, 28)
    return 0x11A7 + consonant if consonant else 0x1161 + vowel


@fixed_kernel
def _fill_keys(data: Array, starts: Array, ends: Array, by_shape: bool, table: Characters, keys: Array) -> None:
    """Fill the first KEYS columns of `keys`, which has a row for each word."""
    for i in range(len(starts)):
        start, end = starts[i], ends[i]
        lowered = shape = 1
        previous = -1
        length = point = 0
        case = NO_CASE
        at = start
        while at < end:
            point, at = read_point(data, at)
            lowered = extend(lowered, _folded(table, point))
            kind = class_of(table, point)
            if length < FIRST_SUFFIX - FIRST_PREFIX:
                keys[i, FIRST_PREFIX + length] = lowered
            if kind == UPPER and not length:
                case = UPPER_CASE
            elif kind == SMALL and (case == UPPER_CASE or not length):
                case = TITLE_CASE if length else LOWER_CASE
            length += 1
            mark = point + 8 if kind == SYMBOL else kind + 0  # A symbol is itself, and a run of a class is one mark.
            if mark != previous and kind != MARK:
                shape = extend(shape, mark)
                previous = mark
        keys[i, EXACT] = fingerprint(data, start, end)
        keys[i, LOWER] = combine(LOWER, lowered)
        keys[i, SHAPE] = combine(SHAPE, shape)
        keys[i, CASE] = case
        keys[i, LENGTH] = 1 + min(length, 10)
        keys[i, ENDING] = _ending(_folded(table, point))
        affix_shape = shape if by_shape else 0
        for column in range(FIRST_PREFIX, FIRST_SUFFIX):
            prefix = combine(multiply_add(affix_shape, KEYS, column), keys[i, column])
            keys[i, column] = prefix * (column - FIRST_PREFIX < length)
        suffix = 1
        for column in range(FIRST_SUFFIX, KEYS):
            keys[i, column] = 0
            if column - FIRST_SUFFIX < length:
                at -= 1
                while data[at] & 0xC0 == 0x80:
                    at -= 1
                suffix = extend(suffix, _folded(table, read_point(data, at)[0]))
                keys[i, column] = combine(multiply_add(affix_shape, KEYS, column), suffix)
