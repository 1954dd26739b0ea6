"""Splitting words into the subword pieces of a vocabulary.

A word is split by longest match, whatever algorithm made the vocabulary. That needs nothing but the vocabulary itself,
and is the same in training as in tagging.
"""

from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array, offsets_of
from tagger.data.characters import SYMBOL, Characters, characters, class_of, lower, read_point, upper
from tagger.data.keys import KeyTable, distinct, find, find_each
from tagger.data.stored import Stored, require
from tagger.data.strings import Strings
from tagger.features.spelling import CASE, UPPER_CASE, extend
from tagger.features.vectors.summing import LONGEST_WORD, QuantisedRows, add_word, prefetch_row
from tagger.runtime.jit import fixed_kernel, inline, kernel

WORD_END = 0x10FFFF
"""This character stands for a mark such as `</w>`."""
FIRST_BYTE = 0x10FE00
"""In a vocabulary of bytes, the byte b from 128 up is the character FIRST_BYTE + b."""

# The seeds are far apart, since a piece's first character is XORed into its seed.
_SEEDS = 0x243F6A8885A308D3, 0x13198A2E03707344
_TITLE_FIRST, _WRITTEN, _LOWER, _TITLE = range(4)  # A word in capitals is tried with one capital first.
_MOST_UNITS = 4 * LONGEST_WORD
_AHEAD = 32  # words
_FLAGS = "cased", "whole_words", "in_bytes", "marks_ends"


class Normaliser(NamedTuple):
    """Character `respelled.keys[i]` becomes the characters `spellings[bounds[i]:bounds[i + 1]]`."""

    respelled: KeyTable
    bounds: Array
    spellings: Array

    @staticmethod
    def of(changes: dict[int, str]) -> "Normaliser":
        """Return the table of these changes to code points, with which tagging can do without the tokenizer."""
        spellings = np.array([ord(letter) for new in changes.values() for letter in new], np.int32)
        bounds = offsets_of([len(new) for new in changes.values()])
        return Normaliser(KeyTable.of(np.array(list(changes), np.int64)), bounds, spellings)


class Subwords(NamedTuple):
    """A vocabulary maps the hash of each piece to a row of a table of vectors."""

    pieces: KeyTable
    rows: Array
    """int32 (pieces,): the row of each piece. Rare words may share a row."""
    seeds: tuple[int, int]
    """The first seeds the hashes of pieces that open a word, and the second of those that continue one."""
    normaliser: Normaliser
    cased: bool
    whole_words: bool
    in_bytes: bool
    marks_ends: bool

    @staticmethod
    def of_words(words: Strings, rows: Array) -> "Subwords":
        return Subwords.of(words, np.zeros(len(words), bool), rows, Normaliser.of({}))._replace(whole_words=True)

    @staticmethod
    def of(pieces: Strings, continuing: Array, rows: Array, normaliser: Normaliser) -> "Subwords":
        """Return the vocabulary of these pieces. Where two are spelled alike, the first counts."""
        keys = np.array(_SEEDS)[continuing.astype(int)]
        _piece_keys(pieces.data, pieces.starts, pieces.ends, keys)
        firsts = distinct(keys)[1]
        table, rows = KeyTable.of(keys[firsts]), rows[firsts].astype(np.int32)
        return Subwords(
            table, rows, _SEEDS, normaliser, cased=True, whole_words=False, in_bytes=False, marks_ends=False
        )

    def add_vectors(self, table: QuantisedRows, words: Strings, spelling: Array, vectors: Array) -> None:
        """Add each word's vector to `vectors`, (words, dimensions)."""
        work = np.empty((5, _MOST_UNITS + 8), np.int64)
        _add_vectors(self, table, characters(), words.data, words.starts, words.ends, spelling, work, vectors)

    def to_stored(self) -> Stored:
        flags = {name: getattr(self, name) for name in _FLAGS}
        arrays = {
            "keys": self.pieces.keys,
            "key_rows": self.rows,
            "respelled": self.normaliser.respelled.keys,
            "spelling_lengths": np.diff(self.normaliser.bounds).astype(np.uint8),
            "spellings": self.normaliser.spellings,
        }
        return Stored({"cutting": "subwords", "seeds": list(self.seeds), **flags}, arrays)

    @staticmethod
    def from_stored(stored: Stored, row_count: int) -> "Subwords":
        pieces, respelled = stored.key_table("keys"), stored.key_table("respelled")
        rows = stored.array("key_rows", np.int32, len(pieces.keys))
        bounds = offsets_of(stored.array("spelling_lengths", np.uint8, len(respelled.keys)))
        spellings = stored.array("spellings", np.int32, bounds[-1])
        require(((rows >= 0) & (rows < row_count)).all() and (spellings >= 0).all(), "pieces")
        opening, continuing = np.array(stored.header["seeds"], np.int64).tolist()
        flags = (bool(stored.header[name]) for name in _FLAGS)
        return Subwords(pieces, rows, (int(opening), int(continuing)), Normaliser(respelled, bounds, spellings), *flags)


@kernel
def _piece_keys(data: Array, starts: Array, ends: Array, keys: Array) -> None:
    """Hash each piece into `keys`, (pieces,), which come in holding the seeds."""
    for i in range(len(keys)):
        at = starts[i]
        while at < ends[i]:
            point, at = read_point(data, at)
            keys[i] = extend(keys[i], point)


@fixed_kernel
def _add_vectors(
    vocabulary: Subwords,
    table: QuantisedRows,
    unicode: Characters,
    data: Array,
    starts: Array,
    ends: Array,
    spelling: Array,
    work: Array,
    vectors: Array,
) -> None:
    """Add each word's vector, in whichever casing needs the fewest pieces: as written, lower case or title case."""
    points, units, keys, found, candidate = work[0], work[1], work[2], work[3], work[4]
    for word in range(len(starts)):
        if word % _AHEAD == 0:
            _fetch(vocabulary, table, unicode, data, starts[word : word + _AHEAD], ends[word:], keys, found)
        length = count = 0
        at = starts[word]
        while at < ends[word] and length < LONGEST_WORD:
            points[length], at = read_point(data, at)
            length += 1
        in_capitals = spelling[word, CASE] == UPPER_CASE and not vocabulary.whole_words
        for form in range(4):
            if count == 1 or (form != _LOWER and not vocabulary.cased) or (form == _TITLE_FIRST and not in_capitals):
                continue
            size = _respell(vocabulary, unicode, points[:length], form, units)
            tried = _longest_matches(vocabulary, unicode, units[:size], keys, candidate)
            if tried and (tried < count or not count):
                count = tried
                found, candidate = candidate, found
        add_word(table, found[:count], vectors[word])


@inline
def _fetch(
    vocabulary: Subwords,
    table: QuantisedRows,
    unicode: Characters,
    data: Array,
    starts: Array,
    ends: Array,
    keys: Array,
    pieces: Array,
) -> None:
    """Bring some whole words into the cache, as written and in lower case, so that the waits for memory overlap."""
    for word in range(len(starts)):
        at = starts[word]
        written = small = vocabulary.seeds[0]
        while at < ends[word]:
            point, at = read_point(data, at)
            written, small = extend(written, point), extend(small, lower(unicode, point))
        keys[2 * word], keys[2 * word + 1] = written, small
    find_each(vocabulary.pieces, keys[: 2 * len(starts)], pieces)
    for piece in pieces[: 2 * len(starts)]:
        if piece >= 0:
            prefetch_row(table, vocabulary.rows[piece])


@inline
def _respell(vocabulary: Subwords, unicode: Characters, points: Array, form: int, units: Array) -> int:
    """Fill `units` with a word in one casing, as the vocabulary spells it, and return their number."""
    normaliser, size = vocabulary.normaliser, 0
    for i in range(len(points)):
        point = points[i] if form == _WRITTEN else lower(unicode, points[i])
        if i == 0 and form in (_TITLE_FIRST, _TITLE):
            point = upper(unicode, point)
        change = find(normaliser.respelled, point)
        for at in range(normaliser.bounds[change + 1] - normaliser.bounds[change] if change >= 0 else 1):
            if size < _MOST_UNITS:
                spelled = normaliser.spellings[normaliser.bounds[change] + at] if change >= 0 else point
                size = _append(spelled, vocabulary.in_bytes, units, size)
    units[size] = WORD_END
    return size + (vocabulary.marks_ends and size > 0)


@inline
def _append(point: int, in_bytes: bool, units: Array, size: int) -> int:
    if point < 0x80 or not in_bytes:
        units[size] = point
        return size + 1
    tails = 1 if point < 0x800 else 2 if point < 0x10000 else 3
    units[size] = FIRST_BYTE + (0xFF80 >> tails & 0xFF | point >> 6 * tails)
    for i in range(1, tails + 1):
        units[size + i] = FIRST_BYTE + (0x80 | point >> 6 * (tails - i) & 0x3F)
    return size + tails + 1


@inline
def _longest_matches(vocabulary: Subwords, unicode: Characters, units: Array, keys: Array, found: Array) -> int:
    """Fill `found` with the rows of a word's pieces and return their number. A unit in no piece is passed over."""
    start = count = 0
    while start < len(units):
        opens = not start or class_of(unicode, units[start]) == SYMBOL or class_of(unicode, units[start - 1]) == SYMBOL
        piece, end = -1, start + 1
        for turn in range(1 if vocabulary.whole_words else 2):
            key = vocabulary.seeds[0] if opens != bool(turn) else vocabulary.seeds[1]
            for i in range(start, len(units)):
                key = keys[i] = extend(key, units[i])
            end = len(units) + 1
            while piece < 0 and end > (len(units) if vocabulary.whole_words else start + 1):
                end -= 1
                piece = find(vocabulary.pieces, keys[end - 1])
            if piece >= 0:
                found[count] = vocabulary.rows[piece]
                count += 1
                break
        start = end
    return count
