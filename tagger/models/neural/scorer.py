"""This module computes a network's emission scores, and mixes them with a CRF's."""

from typing import NamedTuple

import numpy as np

from tagger.data import render
from tagger.data.arrays import Array, batches, row_of
from tagger.data.sentences import Sentences
from tagger.data.strings import Strings
from tagger.features.index import FeatureIndex
from tagger.features.lexicon import Lexicon
from tagger.features.spelling import normalised
from tagger.features.vectors.table import MappedVectors
from tagger.features.word_counts import WordCounts
from tagger.models.crf.scorer import FeatureScorer
from tagger.models.neural.layers import sum_embeddings
from tagger.models.neural.network import Network
from tagger.runtime.lazy import lazy

_CACHED_TAPS = 12 << 20
_CURLY_MARKS = ["“", "”", "‘", "’", "’s", "n’t"]  # These are common in text, but a model's words have straight ones.
_SHORT_RUN = 4000  # Scoring so many tokens without the cache is still far quicker than filling it.
_TOKENS_AT_ONCE = 512  # With so few, a layer's output is still in the cache for the next.


class NetworkScorer:
    def __init__(
        self,
        index: FeatureIndex,
        word_counts: WordCounts,
        network: Network,
        vectors: MappedVectors,
        words: Strings,
        state_count: int,
        window: int,
    ) -> None:
        """`words` come commonest first, and their taps are cached as far as memory allows.

        `in_windows` takes `window`.
        """
        self.index, self.word_counts, self.network, self.vectors = index, word_counts, network, vectors
        self.window = window
        self._state_count = state_count
        words = words.take(slice(_CACHED_TAPS // network.layers[0].weights.shape[1]))
        marks = Strings.from_list(_CURLY_MARKS)
        self._words = Strings.concat([words, marks.take(~np.isin(marks.keys(), words.keys()))])
        self._lexicon = Lexicon(self._words)  # Building it now refuses a file whose words repeat as it is loaded.
        self._tokens_scored = 0

    @lazy
    def _cached(self) -> Array:
        return self._taps(self._words)

    def scores(self, sentences: Sentences) -> Array:
        numbers, cached, uncached = self._look_up(in_windows(sentences, self.window).tokens)
        scores = np.empty((len(numbers), self._state_count), np.float32)
        for rows in batches(sentences.offsets, _TOKENS_AT_ONCE):
            offsets = sentences.offsets[rows.start : rows.stop + 1]
            tokens = slice(offsets[0], offsets[-1])
            padded = self.network.token_scores(cached, uncached, numbers[tokens], offsets - tokens.start)
            scores[tokens] = padded[:, : self._state_count]
        return scores

    def _look_up(self, tokens: Strings) -> tuple[Array, Array, Array]:
        """Return each token's number, and the taps of the cached and of the uncached words. A short run caches none."""
        self._tokens_scored += len(tokens)
        if self._tokens_scored < _SHORT_RUN:
            words, numbers = tokens.distinct()
            taps = self._taps(words)
            return numbers, taps, taps
        numbers, uncached = self._lexicon.look_up(tokens)
        return numbers, self._cached, self._taps(uncached) if len(uncached) else self._cached

    def _taps(self, words: Strings) -> Array:
        """Return the first layer's taps, as (words, shifts * channels)."""
        words = normalised(words)  # Doing this once leaves the steps below nothing to do.
        spelling = self.word_counts.attributes(words)
        sums = sum_embeddings(self.network.embeddings, self.index.word_rows(spelling), self.network.embedding_step)
        self.vectors.add_to(sums, words, spelling)
        return self.network.word_taps(sums)


def in_windows(sentences: Sentences, size: int) -> Sentences:
    """Join each token to the next `size - 1` of its sentence, since a character alone says too little to be a word."""
    if size == 1:
        return sentences
    tokens, places = sentences.tokens, np.arange(len(sentences.tokens))
    limits, parts = sentences.offsets[1:][row_of(sentences.offsets)], []
    for ahead in range(size):
        later = tokens.take(np.minimum(places + ahead, limits - 1))
        parts.append(Strings(later.data, later.starts, np.where(places + ahead < limits, later.ends, later.starts)))
    return Sentences(render.join(*parts), sentences.offsets)


class Mixture(NamedTuple):
    """A product of experts adds their log scores, with weights that sum to 1."""

    network: NetworkScorer | None
    features: FeatureScorer | None
    network_weight: float

    def scores(self, sentences: Sentences) -> Array:
        if self.network and self.features:
            return interpolate(self.network.scores(sentences), self.features.scores(sentences), self.network_weight)
        return (self.network or self.features).scores(sentences)  # type: ignore[union-attr]


def interpolate(of_network: Array, of_features: Array, network_weight: float) -> Array:
    return np.float32(network_weight) * of_network + np.float32(1 - network_weight) * of_features
