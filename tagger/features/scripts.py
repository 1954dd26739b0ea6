"""Finding which scripts, or writing systems, words are in."""

import unicodedata
from collections.abc import Collection
from functools import cache, lru_cache

import numpy as np

from tagger.data.arrays import Array
from tagger.data.characters import DIGIT, SYMBOL, characters, is_surely_latin, read_point
from tagger.data.sentences import Sentences
from tagger.data.strings import Strings
from tagger.runtime.jit import inline, kernel

_PAGE = 16  # A page has so many code points. Unicode's blocks are whole pages.
_LATIN_END = 0x300
_NO_TOKENS = np.zeros(0, np.int64)
_OF_NO_SCRIPT = {"FULLWIDTH", "HALFWIDTH", "MATHEMATICAL", "MODIFIER"}
_SAME_SCRIPT = dict.fromkeys(["HIRAGANA", "KATAKANA", "IDEOGRAPHIC"], "CJK")


@cache
def _letters() -> Array:
    classes = characters().classes
    return (classes > SYMBOL) & (classes < DIGIT)


def _script_of(page: int) -> str:
    """Return a page's script or "". Python does not give scripts, but the first word of a letter's name is as good."""
    if page < _LATIN_END // _PAGE:
        return "LATIN"
    last_letter = page * _PAGE + np.flatnonzero(_letters()[page * _PAGE : (page + 1) * _PAGE])[-1]
    name = unicodedata.name(chr(last_letter), "").partition(" ")[0]
    return "" if name in _OF_NO_SCRIPT else _SAME_SCRIPT.get(name, name)


@lru_cache(16)
def _other_pages(scripts: tuple[str, ...]) -> Array:
    """Return bool (pages + 1,), which tells the pages of other scripts. The last stands for no letter."""
    pages = np.unique(np.flatnonzero(_letters()) // _PAGE)
    is_other = np.zeros(len(_letters()) // _PAGE + 2, np.bool_)
    is_other[pages] = [_script_of(page) not in ("", *scripts) for page in pages.tolist()]
    is_other[: _LATIN_END // _PAGE] = "LATIN" not in scripts
    return is_other


def scripts_of(words: Strings) -> list[str]:
    pages = np.flatnonzero(np.bincount(_letter_pages(words)[0] + 1)[1:])
    return sorted(set(map(_script_of, pages.tolist())) - {""})


def in_other_scripts(sentences: Sentences, scripts: Collection[str]) -> Array:
    """Return the tokens that are in none of these scripts. A lone letter, as in "α helix", is only a symbol."""
    tokens = sentences.tokens
    if "LATIN" in scripts and not _has_more_than_latin(tokens.data, tokens.starts, tokens.ends):
        return _NO_TOKENS
    found = np.empty(len(tokens) + 1, np.int64)
    is_other = _other_pages(tuple(scripts))
    count = _find_others(tokens.data, tokens.starts, tokens.ends, sentences.offsets, _letters(), is_other, found)
    return found[:count]


def letter_counts(words: Strings) -> Array:
    return _letter_pages(words)[2]


def _letter_pages(words: Strings) -> Array:
    """Return (3, words): the pages of each word's first and last letter, or -1, and its number of letters."""
    found = np.empty((3, len(words)), np.int64)
    _find_letters(words.data, words.starts, words.ends, _letters(), found)
    return found


@kernel
def _has_more_than_latin(data: Array, starts: Array, ends: Array) -> bool:
    """Return whether a character may be a letter beyond Latin. Curly quotes and dashes, from E2 80, are not."""
    first, last = len(data), 0
    for i in range(len(starts)):
        first, last = min(first, starts[i]), max(last, ends[i])
    text, found = data[first:last], False
    for i in range(len(text) - 1):
        found |= (text[i] >= 0xCD) & ((text[i] != 0xE2) | (text[i + 1] != 0x80))
    return found


@kernel
def _find_others(
    data: Array, starts: Array, ends: Array, offsets: Array, is_letter: Array, is_other: Array, found: Array
) -> int:
    """Write the tokens into `found`, (tokens + 1,), and return their count. `is_other` is by page."""
    knows_latin = not is_other[0]
    count = 0
    for i in range(len(offsets) - 1):
        follows_other = False
        for token in range(offsets[i], offsets[i + 1]):
            if knows_latin and is_surely_latin(data, starts[token], ends[token]):
                follows_other = False
                continue
            first, last, letters = _letters_in(data, starts[token], ends[token], is_letter)
            other = is_other[first] & is_other[last]
            if other:
                if follows_other and not (count and found[count - 1] == token - 1):
                    found[count] = token - 1
                    count += 1
                found[count] = token
                count += follows_other | (letters > 1)
            follows_other = other
    return count


@kernel
def _find_letters(data: Array, starts: Array, ends: Array, is_letter: Array, found: Array) -> None:
    for i in range(len(starts)):
        found[0, i], found[1, i], found[2, i] = _letters_in(data, starts[i], ends[i], is_letter)


@inline
def _letters_in(data: Array, at: int, end: int, is_letter: Array) -> tuple[int, int, int]:
    first = last = -1
    count = 0
    while at < end:
        point, at = read_point(data, at)
        point = min(point, len(is_letter) - 1)
        if is_letter[np.uint64(point)]:
            last = point // _PAGE
            first = first if count else last
            count += 1
    return first, last, count
