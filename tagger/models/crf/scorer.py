"""This module computes a CRF's emission scores from the weights of its features."""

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

_CACHED_SCORES = 1 << 23
_AHEAD = 10  # tokens


class Features(NamedTuple):
    index: FeatureIndex  # type: ignore[assignment]
    word_counts: WordCounts
    gazetteers: list[Gazetteer]


def flat_weights(rows: Array) -> Array:
    """Return weights of (rows, states) as flat float32, with LANES of room at the end."""
    weights = np.zeros(rows.size + LANES, np.float32)
    weights[:-LANES] = rows.reshape(-1)
    return weights


def gram_columns(padded: Array, cached: Array, uncached: Array, gazetteers: list[Gazetteer], spare: int = 0) -> Array:
    """Return the keys that n-gram features read, as (padded positions, columns).

    `cached` and `uncached` are (words, spelling keys). In `padded`, uncached words are numbered -1, -2, and so on.
    """
    columns = np.empty((len(padded), GRAM_COLUMNS + len(gazetteers) + spare), np.int64)
    _fill_columns(padded, cached, uncached, columns)
    for i, gazetteer in enumerate(gazetteers):
        gazetteer.mark(columns, GRAM_COLUMNS + i)
    return columns


class FeatureScorer:
    """A token's emission score for a state is the sum of the weights of the features around it."""

    def __init__(
        self, features: Features, weights: Array, vectors: MappedVectors, words: Strings, state_count: int
    ) -> None:
        """`words` come commonest first. Their features' weights are summed now and cached, as far as memory allows."""
        self.features = features
        self.weights = weights
        self.vectors = vectors
        self._state_count = state_count
        slots = features.index.arrays.word_slots
        self._word_slots = slots[np.argsort(slots[:, 2], kind="stable")]
        self._shift_bounds = offsets_of(np.bincount(slots[:, 2] + REACH, minlength=WINDOW))
        words = words.take(slice(_CACHED_SCORES // (WINDOW * state_count)))
        self._lexicon = Lexicon(words)
        spelling = np.vstack([features.word_counts.attributes(words), BOUNDARY])
        self._spelling = spelling[:, : max(LOWER, SHAPE) + 1].copy()
        self._word_scores = self._sum_word_features(words, spelling)

    def scores(self, sentences: Sentences) -> Array:
        index, word_counts, gazetteers = self.features
        numbers, uncached = self._lexicon.look_up(sentences.tokens)
        spelling = word_counts.attributes(uncached)
        padded = pad_sentences(numbers, sentences.offsets, edge=len(self._spelling) - 1)
        gram_rows = index.gram_rows(gram_columns(padded, self._spelling, spelling, gazetteers))
        words = self._word_scores, self._sum_word_features(uncached, spelling)
        scores = np.empty(len(numbers) * self._state_count + LANES, np.float32)
        slots = index.arrays.gram_slots
        rows = np.empty(len(slots), np.int64)
        _score(sentences.offsets, padded, *words, self.weights, gram_rows, slots, self._state_count, rows, scores)
        return scores[:-LANES].reshape(len(numbers), self._state_count)

    def _sum_word_features(self, words: Strings, spelling: Array) -> Array:
        """Return all that each word adds to the scores of the tokens around it, as (words, WINDOW, states), flat."""
        state_count = self._state_count
        word_scores = np.empty(len(spelling) * WINDOW * state_count + LANES, np.float32)
        if len(spelling):
            word_rows = self.features.index.word_rows(spelling)
            rows = np.empty(len(self._word_slots), np.int64)
            _sum_word_features(
                self.weights, word_rows, self._word_slots, self._shift_bounds, state_count, rows, word_scores
            )
        if self.vectors.tables and len(words):
            near = np.zeros((len(words), 3 * state_count), np.float32)
            self.vectors.add_to(near, words, spelling)
            by_word = word_scores[: len(words) * WINDOW * state_count].reshape(len(words), -1)
            by_word[:, (REACH - 1) * state_count : (REACH + 2) * state_count] += near
        return word_scores


@kernel
def _fill_columns(padded: Array, cached: Array, uncached: Array, columns: Array) -> None:
    """Copy each position's keys from `cached` or `uncached`, (words, spelling keys), into its row of `columns`."""
    for place in range(len(padded)):
        spelling = cached if padded[place] >= 0 else uncached
        word = np.uint32(max(padded[place], ~padded[place]))
        columns[place, GRAM_LOWER] = spelling[word, LOWER]
        columns[place, GRAM_SHAPE] = spelling[word, SHAPE]


@kernel
def _sum_word_features(
    weights: Array,  # (rows, states), flat
    word_rows: Array,  # (words, templates)
    slots: Array,  # (slots, 3), in order of shift
    shift_bounds: Array,  # (WINDOW + 1,) offsets into the slots
    state_count: int,
    rows: Array,  # (slots,) scratch
    word_scores: Array,  # (words, WINDOW, states), flat
) -> None:
    for word in range(len(word_rows)):
        ahead = word_rows[min(word + 2, len(word_rows) - 1)]
        for slot in range(len(slots)):
            short_loop()
            template, rank = np.uint64(slots[slot, 0]), slots[slot, 1]
            _prefetch_rows(weights, ahead[template] + rank, 1, state_count)
            rows[slot] = word_rows[word, template] + rank
        for at in range(WINDOW):
            short_loop()
            own = rows[shift_bounds[at] : shift_bounds[at + 1]]
            add_rows(weights, own, len(own), state_count, word_scores, (word * WINDOW + at) * state_count)


@kernel
def _score(
    offsets: Array,
    padded: Array,  # (places,)
    cached: Array,  # (words, WINDOW, states), flat
    uncached: Array,  # (words, WINDOW, states), flat
    weights: Array,  # (rows, states), flat
    gram_rows: Array,  # (places, templates)
    slots: Array,  # (slots, 3)
    state_count: int,
    rows: Array,  # (slots,) scratch
    scores: Array,  # (tokens, states), flat
) -> None:
    for i in range(len(offsets) - 1):
        for token in range(offsets[i], offsets[i + 1]):
            place = padded_position(token, i)
            ahead = np.uint64(min(place + _AHEAD, len(padded) - 1))
            word = padded[ahead]
            _prefetch_rows(cached if word >= 0 else uncached, max(word, ~word) * WINDOW, WINDOW, state_count)
            for slot in range(len(slots)):
                short_loop()
                template, rank, shift = np.uint64(slots[slot, 0]), slots[slot, 1], slots[slot, 2]
                _prefetch_rows(weights, gram_rows[ahead, template] + rank, 1, state_count)
                rows[slot] = gram_rows[np.uint64(place - shift), template] + rank
            for lane in range(0, state_count, LANES):
                total = _load_word_scores(cached, uncached, padded[np.uint64(place + REACH)], lane, state_count)
                for at in range(1, WINDOW):
                    neighbour = padded[np.uint64(place + REACH - at)]
                    total += _load_word_scores(cached, uncached, neighbour, at * state_count + lane, state_count)
                for row in rows:
                    short_loop()
                    total += load_lanes(weights, row * state_count + lane)
                store_lanes(scores, token * state_count + lane, total)


@inline
def _prefetch_rows(table: Array, row: int, count: int, state_count: int) -> None:
    """Start fetching `count` rows. The tables are larger than the cache, so waiting would take most of the time."""
    at = row * state_count
    last = at + count * state_count - 1
    prefetch(table, last)
    while at < last:
        short_loop()
        prefetch(table, at)
        at += LANES


@inline
def _load_word_scores(cached: Array, uncached: Array, word: int, at: int, state_count: int) -> Array:
    return load_lanes(cached if word >= 0 else uncached, max(word, ~word) * WINDOW * state_count + at)
