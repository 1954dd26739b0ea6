"""From sentences to scores, by a network and, beside it, a CRF's features."""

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

_READY_TAPS = 1 << 22
_SHORT_RUN = 500  # tokens
_TOKENS_AT_ONCE = 256  # so that a layer's output is still in the cache for the next


class NetworkScorer:
    def __init__(
        self,
        index: FeatureIndex,
        word_counts: WordCounts,
        network: Network,
        vectors: MappedVectors,
        words: Strings,
        role_count: int,
        window: int,
    ) -> None:
        """`words`, commonest first, have their taps kept, as far as memory allows. For `window`, see `in_windows`."""
        self.index, self.word_counts, self.network, self.vectors = index, word_counts, network, vectors
        self.window = window
        self._role_count = role_count
        self._words = words.take(slice(_READY_TAPS // network.layers[0].weights.shape[1]))
        self._lexicon = Lexicon(self._words)  # now, so that a file whose words repeat is refused as it is loaded
        self._tokens_scored = 0

    @lazy
    def _ready(self) -> Array:
        return self._taps(self._words)

    def scores(self, sentences: Sentences) -> Array:
        numbers, ready, fresh = self._look_up(in_windows(sentences, self.window).tokens)
        scores = np.empty((len(numbers), self._role_count), np.float32)
        for rows in batches(sentences.offsets, _TOKENS_AT_ONCE):
            offsets = sentences.offsets[rows.start : rows.stop + 1]
            tokens = slice(offsets[0], offsets[-1])
            padded = self.network.token_scores(ready, fresh, numbers[tokens], offsets - tokens.start)
            scores[tokens] = padded[:, : self._role_count]
        return scores

    def _look_up(self, tokens: Strings) -> tuple[Array, Array, Array]:
        """Each token's number, and the taps of the ready and the fresh words. In a short run none are ready."""
        self._tokens_scored += len(tokens)
        if self._tokens_scored < _SHORT_RUN:
            words, numbers = tokens.distinct()
            taps = self._taps(words)
            return numbers, taps, taps
        numbers, fresh = self._lexicon.look_up(tokens)
        return numbers, self._ready, self._taps(fresh) if len(fresh) else self._ready

    def _taps(self, words: Strings) -> Array:
        words = normalised(words)  # here once, so that the steps below find nothing to do
        spelling = self.word_counts.attributes(words)
        sums = sum_embeddings(self.network.embeddings, self.index.word_rows(spelling))
        self.vectors.add_to(sums, words, spelling)
        return self.network.word_taps(sums)


def in_windows(sentences: Sentences, size: int) -> Sentences:
    """Each token joined to the next `size - 1` of its sentence. A character alone says too little to be a word."""
    if size == 1:
        return sentences
    tokens, places = sentences.tokens, np.arange(len(sentences.tokens))
    limits, parts = sentences.offsets[1:][row_of(sentences.offsets)], []
    for ahead in range(size):
        later = tokens.take(np.minimum(places + ahead, limits - 1))
        parts.append(Strings(later.data, later.starts, np.where(places + ahead < limits, later.ends, later.starts)))
    return Sentences(render.join(*parts), sentences.offsets)


class Mixture(NamedTuple):
    """A product of experts: their log scores, added with weights that sum to 1."""

    network: NetworkScorer | None
    features: FeatureScorer | None
    network_weight: float

    def scores(self, sentences: Sentences) -> Array:
        if self.network and self.features:
            return mixed(self.network.scores(sentences), self.features.scores(sentences), self.network_weight)
        return (self.network or self.features).scores(sentences)  # type: ignore[union-attr]


def mixed(of_network: Array, of_features: Array, network_weight: float) -> Array:
    return np.float32(network_weight) * of_network + np.float32(1 - network_weight) * of_features
