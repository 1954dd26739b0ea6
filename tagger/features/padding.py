"""Padded sentences, in which n-grams are found: all tokens in one row, with REACH places around each sentence."""

import numpy as np

from tagger.data.arrays import Array, row_of
from tagger.features.templates import REACH
from tagger.runtime.jit import inline, kernel


def pad_sentences(numbers: Array, offsets: Array, edge: int) -> Array:
    """Return int32 (places,) with each token's word number, and `edge` as the padding."""
    padded = np.full(int(offsets[-1]) + REACH * len(offsets), edge, np.int32)
    _pad_sentences(numbers, offsets, padded)
    return padded


def padded_positions(offsets: Array) -> Array:
    """Return each token's position among the padded sentences."""
    return np.arange(offsets[-1]) + REACH * (row_of(offsets) + 1)


@inline
def padded_position(token: int, sentence: int) -> int:
    return token + REACH * (sentence + 1)


@kernel
def _pad_sentences(numbers: Array, offsets: Array, padded: Array) -> None:
    for i in range(len(offsets) - 1):
        for token in range(offsets[i], offsets[i + 1]):
            padded[padded_position(token, i)] = numbers[token]
