"""floret's tables, which have no vocabulary: a word's rows are hashes of the word and of its character n-grams."""

from typing import Any, NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.data.stored import Stored, require
from tagger.data.strings import Strings
from tagger.features.vectors.summing import LONGEST_WORD, QuantisedRows, add_word
from tagger.runtime.jit import inline, kernel

_C1, _C2 = np.uint64(0x87C37B91114253D5), np.uint64(0x4CF5AD432745937F)


class HashedNgrams(NamedTuple):
    shortest: int
    longest: int
    hash_count: int
    seed: int
    opener: int
    """This byte is put before a word, and `closer` after it."""
    closer: int

    def add_vectors(self, table: QuantisedRows, words: Strings, spelling: Array, vectors: Array) -> None:
        """Add each word's vector to `vectors`, (words, dimensions)."""
        padded, bounds = np.empty(4 * LONGEST_WORD + 2, np.uint8), np.empty(LONGEST_WORD + 3, np.int64)
        rows = np.empty(self.hash_count * (self.longest + 1) * len(bounds), np.int64)
        _add_vectors(self, table, words.data, words.starts, words.ends, padded, bounds, rows, vectors)

    def to_stored(self) -> Stored:
        return Stored({"cutting": "floret", **self._asdict()}, {})

    @staticmethod
    def from_stored(stored: Stored, row_count: int) -> "HashedNgrams":
        ngrams = HashedNgrams(*(int(stored.number(name, 0, 1 << 32)) for name in HashedNgrams._fields))
        sizes_fit = 1 <= ngrams.shortest <= ngrams.longest <= LONGEST_WORD and 1 <= ngrams.hash_count <= 4
        require(sizes_fit and row_count and max(ngrams.opener, ngrams.closer) < 0x80, "n-gram settings")
        return ngrams


@kernel
def _add_vectors(
    ngrams: HashedNgrams,
    table: QuantisedRows,
    data: Array,
    starts: Array,
    ends: Array,
    padded: Array,
    bounds: Array,
    rows: Array,
    vectors: Array,
) -> None:
    """`padded` is room for a word's bytes between its marks, and `bounds` for where its characters start."""
    for word in range(len(starts)):
        if starts[word] == ends[word]:
            continue
        padded[0], bounds[0] = ngrams.opener, 0
        size = length = 1
        for byte in data[starts[word] : ends[word]]:
            if byte & 0xC0 != 0x80:
                if length > LONGEST_WORD:
                    break
                bounds[length] = size
                length += 1
            padded[size] = byte
            size += 1
        padded[size], bounds[length], bounds[length + 1] = ngrams.closer, size, size + 1
        count = _add_hashes(ngrams, padded[: size + 1], len(table.values), rows, 0)
        for n in range(ngrams.shortest, ngrams.longest + 1):
            for first in range(length + 2 - n):
                count = _add_hashes(ngrams, padded[bounds[first] : bounds[first + n]], len(table.values), rows, count)
        add_word(table, rows[:count], vectors[word])


@inline
def _add_hashes(ngrams: HashedNgrams, text: Array, row_count: int, rows: Array, count: int) -> int:
    halves = _murmur(text, np.uint64(ngrams.seed))
    for i in range(ngrams.hash_count):
        rows[count + i] = np.uint32(halves[i // 2] >> np.uint64(32 * (i % 2))) % np.uint32(row_count)
    return count + ngrams.hash_count


@inline
def _murmur(text: Array, seed: Any) -> tuple[Any, Any]:
    """Return the two halves of MurmurHash3_x64_128 (Appleby 2011)."""
    first = second = seed
    for at in range(0, len(text) + 1, 16):
        is_whole_block = at + 16 <= len(text)
        first ^= _rotated(_little_endian(text[at : at + 8]) * _C1, 31) * _C2
        if is_whole_block:
            first = (_rotated(first, 27) + second) * np.uint64(5) + np.uint64(0x52DCE729)
        second ^= _rotated(_little_endian(text[at + 8 : at + 16]) * _C2, 33) * _C1
        if is_whole_block:
            second = (_rotated(second, 31) + first) * np.uint64(5) + np.uint64(0x38495AB5)
    second ^= np.uint64(len(text))
    first = (first ^ np.uint64(len(text))) + second
    second = _avalanche(second + first)
    first = _avalanche(first) + second
    return first, first + second


@inline
def _little_endian(text: Array) -> Any:
    value = np.uint64(0)
    for i in range(len(text)):
        value |= np.uint64(text[i]) << np.uint64(8 * i)
    return value


@inline
def _rotated(bits: Any, places: int) -> Any:
    return bits << np.uint64(places) | bits >> np.uint64(64 - places)


@inline
def _avalanche(bits: Any) -> Any:
    bits = (bits ^ bits >> np.uint64(33)) * np.uint64(0xFF51AFD7ED558CCD)
    bits = (bits ^ bits >> np.uint64(33)) * np.uint64(0xC4CEB9FE1A85EC53)
    return bits ^ bits >> np.uint64(33)
