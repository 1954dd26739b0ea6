"""This module learns the CRF's weights for the vectors of the previous, own and next word."""

import numpy as np

from tagger.data.arrays import Array
from tagger.data.keys import distinct
from tagger.data.matrices import multiply
from tagger.features.vectors.table import CorpusVectors
from tagger.runtime.jit import kernel

_RATE = 0.2


class VectorWeights:
    """These weights move by AdaGrad once a batch, through matrix products over the batch's distinct words."""

    def __init__(self, vectors: CorpusVectors, state_count: int) -> None:
        self.vectors = vectors
        self.weights = np.zeros((vectors.values.shape[1], 3 * state_count), np.float32)
        self._squares = np.full_like(self.weights, 1e-3)

    def add_scores(self, padded: Array, places: Array, token_scores: Array) -> None:
        """Start a batch: add the vectors' scores to `token_scores`, (tokens, states), for these padded positions."""
        around = padded[places[:, None] + np.array([1, 0, -1])].astype(np.int64).ravel()
        self._numbers, firsts = distinct(around)
        self._batch = self.vectors.values[around[firsts]]
        by_word = np.ascontiguousarray(multiply(self._batch, self.weights))
        _gather_or_scatter(self._numbers, by_word.reshape(len(firsts), 3, token_scores.shape[1]), token_scores, False)

    def learn(self, grad_scores: Array) -> None:
        """End the batch: update the weights by `grad_scores`, (tokens, states)."""
        grad_words = np.zeros((len(self._batch), 3, grad_scores.shape[1]), np.float32)
        _gather_or_scatter(self._numbers, grad_words, grad_scores, True)
        gradient = multiply(self._batch.T, grad_words.reshape(len(grad_words), self.weights.shape[1]))
        self._squares += gradient * gradient
        self.weights -= np.float32(_RATE) * gradient / np.sqrt(self._squares)


@kernel
def _gather_or_scatter(numbers: Array, by_word: Array, token_scores: Array, scatter: bool) -> None:
    """Add `by_word`, (words, 3, states), to `token_scores`, (tokens, states), or the other way if `scatter`.

    `numbers`, (tokens, 3) and flat, has the next, own and previous word of each token.
    """
    for token in range(len(token_scores)):
        for side in range(3):
            word, own = by_word[numbers[3 * token + side], side], token_scores[token]
            source, target = (own, word) if scatter else (word, own)
            for state in range(len(source)):
                target[state] += source[state]
