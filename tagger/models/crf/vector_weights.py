"""The CRF's weights for the vectors of the previous, own and next word."""

import numpy as np

from tagger.data.arrays import Array
from tagger.data.keys import distinct
from tagger.data.matrices import multiply
from tagger.features.vectors.table import CorpusVectors
from tagger.runtime.jit import kernel

_RATE = 0.2


class VectorWeights:
    """They move by AdaGrad once a batch, by matrix products over the batch's distinct words."""

    def __init__(self, vectors: CorpusVectors, role_count: int) -> None:
        self.vectors = vectors
        self.weights = np.zeros((vectors.values.shape[1], 3 * role_count), np.float32)
        self._squares = np.full_like(self.weights, 1e-3)

    def add_scores(self, padded: Array, places: Array, by_token: Array) -> None:
        """Start a batch, whose tokens are at these places. `by_token` is (tokens, roles)."""
        around = padded[places[:, None] + np.array([1, 0, -1])].astype(np.int64).ravel()
        self._numbers, firsts = distinct(around)
        self._batch = self.vectors.values[around[firsts]]
        by_word = np.ascontiguousarray(multiply(self._batch, self.weights))
        _exchange(self._numbers, by_word.reshape(len(firsts), 3, by_token.shape[1]), by_token, False)

    def learn(self, by_token: Array) -> None:
        """End the batch, given the gradient for its tokens' scores."""
        by_word = np.zeros((len(self._batch), 3, by_token.shape[1]), np.float32)
        _exchange(self._numbers, by_word, by_token, True)
        gradient = multiply(self._batch.T, by_word.reshape(len(by_word), self.weights.shape[1]))
        self._squares += gradient * gradient
        self.weights -= np.float32(_RATE) * gradient / np.sqrt(self._squares)


@kernel
def _exchange(numbers: Array, by_word: Array, by_token: Array, backwards: bool) -> None:
    """Add by_word (words, 3, roles) to by_token (tokens, roles), or the other way. `numbers` is (tokens, 3), flat."""
    for token in range(len(by_token)):
        for side in range(3):
            word, own = by_word[numbers[3 * token + side], side], by_token[token]
            source, target = (own, word) if backwards else (word, own)
            for role in range(len(source)):
                target[role] += source[role]
