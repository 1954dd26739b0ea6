"""From sentences to scores, by a CRF's weights."""

from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array, offsets_of
from tagger.data.sentences import Sentences
from tagger.data.strings import Strings
from tagger.features.gazetteers import Gazetteer
from tagger.features.index import FeatureIndex, add_rows
from tagger.features.lexicon import Lexicon
from tagger.features.padding import pad_sentences, padded_position
from tagger.features.spelling import LOWER, SHAPE
from tagger.features.templates import GRAM_COLUMNS, GRAM_LOWER, GRAM_SHAPE, REACH, WINDOW
from tagger.features.vectors.table import MappedVectors
from tagger.features.word_counts import BOUNDARY, WordCounts
from tagger.runtime.jit import inline, kernel
from tagger.runtime.simd import LANES, load_lanes, prefetch, short_loop, store_lanes

_READY_SCORES = 1 << 23
_AHEAD = 10  # tokens


class Features(NamedTuple):
    index: FeatureIndex  # type: ignore[assignment]
    word_counts: WordCounts
    gazetteers: list[Gazetteer]


def flat_weights(rows: Array) -> Array:
    """(rows, roles) as flat float32, with LANES of room at the end."""
    weights = np.zeros(rows.size + LANES, np.float32)
    weights[:-LANES] = rows.reshape(-1)
    return weights


def gram_columns(padded: Array, ready: Array, fresh: Array, gazetteers: list[Gazetteer], spare: int = 0) -> Array:
    """(places, columns), from the spellings of the padded words. Fresh words are numbered -1, -2, ..."""
    columns = np.empty((len(padded), GRAM_COLUMNS + len(gazetteers) + spare), np.int64)
    _fill_columns(padded, ready, fresh, columns)
    for i, gazetteer in enumerate(gazetteers):
        gazetteer.mark(columns, GRAM_COLUMNS + i)
    return columns


class FeatureScorer:
    """score[t, role] = the sum of the weights of the features around token t."""

    def __init__(self, features: Features, weights: Array, vectors: MappedVectors, words: Strings, size: int) -> None:
        """`size` is the number of roles. `words`, commonest first, have their features folded now, as memory allows."""
        self.features = features
        self.weights = weights
        self.vectors = vectors
        self._size = size
        slots = features.index.arrays.word_slots
        self._word_slots = slots[np.argsort(slots[:, 2], kind="stable")]
        self._shift_bounds = offsets_of(np.bincount(slots[:, 2] + REACH, minlength=WINDOW))
        words = words.take(slice(_READY_SCORES // (WINDOW * size)))
        self._lexicon = Lexicon(words)
        spelling = np.vstack([features.word_counts.attributes(words), BOUNDARY])
        self._spelling = spelling[:, : max(LOWER, SHAPE) + 1].copy()
        self._folded = self._fold(words, spelling)

    def scores(self, sentences: Sentences) -> Array:
        index, word_counts, gazetteers = self.features
        numbers, fresh = self._lexicon.look_up(sentences.tokens)
        spelling = word_counts.attributes(fresh)
        padded = pad_sentences(numbers, sentences.offsets, edge=len(self._spelling) - 1)
        gram_rows = index.gram_rows(gram_columns(padded, self._spelling, spelling, gazetteers))
        words = self._folded, self._fold(fresh, spelling)
        scores = np.empty(len(numbers) * self._size + LANES, np.float32)
        slots = index.arrays.gram_slots
        rows = np.empty(len(slots), np.int64)
        _score(sentences.offsets, padded, *words, self.weights, gram_rows, slots, self._size, rows, scores)
        return scores[:-LANES].reshape(len(numbers), self._size)

    def _fold(self, words: Strings, spelling: Array) -> Array:
        """(words, WINDOW, roles), flat: all that each word adds to the scores of the tokens around it."""
        size = self._size
        folded = np.empty(len(spelling) * WINDOW * size + LANES, np.float32)
        if len(spelling):
            word_rows = self.features.index.word_rows(spelling)
            rows = np.empty(len(self._word_slots), np.int64)
            _fold(self.weights, word_rows, self._word_slots, self._shift_bounds, size, rows, folded)
        if self.vectors.tables and len(words):
            near = np.zeros((len(words), 3 * size), np.float32)
            self.vectors.add_to(near, words, spelling)
            by_word = folded[: len(words) * WINDOW * size].reshape(len(words), -1)
            by_word[:, (REACH - 1) * size : (REACH + 2) * size] += near
        return folded


@kernel
def _fill_columns(padded: Array, ready: Array, fresh: Array, columns: Array) -> None:
    """`ready` and `fresh` are (words, keys of spelling), and `columns` is (places, columns)."""
    for place in range(len(padded)):
        spelling = ready if padded[place] >= 0 else fresh
        word = np.uint32(max(padded[place], ~padded[place]))
        columns[place, GRAM_LOWER] = spelling[word, LOWER]
        columns[place, GRAM_SHAPE] = spelling[word, SHAPE]


@kernel
def _fold(
    weights: Array,  # (rows, size), flat
    word_rows: Array,  # (words, templates)
    slots: Array,  # (slots, 3), in order of shift
    shift_bounds: Array,  # (WINDOW + 1,): where each shift's slots start
    size: int,
    rows: Array,  # (slots,): room to work in
    folded: Array,  # (words, WINDOW, size), flat
) -> None:
    for word in range(len(word_rows)):
        ahead = word_rows[min(word + 2, len(word_rows) - 1)]
        for slot in range(len(slots)):
            short_loop()
            template, rank = np.uint64(slots[slot, 0]), slots[slot, 1]
            _prefetch_rows(weights, ahead[template] + rank, 1, size)
            rows[slot] = word_rows[word, template] + rank
        for at in range(WINDOW):
            short_loop()
            own = rows[shift_bounds[at] : shift_bounds[at + 1]]
            add_rows(weights, own, len(own), size, folded, (word * WINDOW + at) * size)


@kernel
def _score(
    offsets: Array,
    padded: Array,  # (places,)
    ready: Array,  # folded words
    fresh: Array,
    weights: Array,  # (rows, size), flat
    gram_rows: Array,  # (places, templates)
    slots: Array,  # (slots, 3)
    size: int,
    rows: Array,  # (slots,): room to work in
    scores: Array,  # (tokens, size), flat
) -> None:
    for i in range(len(offsets) - 1):
        for token in range(offsets[i], offsets[i + 1]):
            place = padded_position(token, i)
            ahead = np.uint64(min(place + _AHEAD, len(padded) - 1))
            word = padded[ahead]
            _prefetch_rows(ready if word >= 0 else fresh, max(word, ~word) * WINDOW, WINDOW, size)
            for slot in range(len(slots)):
                short_loop()
                template, rank, shift = np.uint64(slots[slot, 0]), slots[slot, 1], slots[slot, 2]
                _prefetch_rows(weights, gram_rows[ahead, template] + rank, 1, size)
                rows[slot] = gram_rows[np.uint64(place - shift), template] + rank
            for lane in range(0, size, LANES):
                total = _folded(ready, fresh, padded[np.uint64(place + REACH)], lane, size)
                for at in range(1, WINDOW):
                    total += _folded(ready, fresh, padded[np.uint64(place + REACH - at)], at * size + lane, size)
                for row in rows:
                    short_loop()
                    total += load_lanes(weights, row * size + lane)
                store_lanes(scores, token * size + lane, total)


@inline
def _prefetch_rows(table: Array, row: int, count: int, size: int) -> None:
    """The tables are larger than the cache, and waiting for them would be most of the time."""
    at = row * size
    last = at + count * size - 1
    prefetch(table, last)
    while at < last:
        short_loop()
        prefetch(table, at)
        at += LANES


@inline
def _folded(ready: Array, fresh: Array, word: int, at: int, size: int) -> Array:
    return load_lanes(ready if word >= 0 else fresh, max(word, ~word) * WINDOW * size + at)
