"""The batches that an encoder learns from."""

import hashlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tagger.corpus import Corpus
from tagger.data.arrays import Array, ranges, row_of
from tagger.data.tags import UNLABELLED
from tagger.models.external.encoder import Encoder, Window
from tagger.runtime.errors import InputError

_LENGTH_NOISE = 0.15  # Sentences are batched by a blurred length, so that they have other neighbours in each epoch.
_MASKED_SHARE = 0.1  # A masked word can be told only from its context, as an unknown one must be.
_LATER_SUBWORD_WEIGHT = 0.1
"""A word's later subwords learn to continue it, so that `transformers.pipeline` joins them up."""


class Batch(NamedTuple):
    ids: Array
    """The windows point into these subwords, some of which are masked."""
    windows: list[Window]
    tag_weights: Array
    """This float32 (windows, subwords, labels) says how well each tag suits each subword."""
    loss_weights: Array
    """This float32 (windows, subwords) is 0 at padding, and wherever another window answers."""


class Examples:
    def __init__(self, encoder: Encoder, corpus: Corpus, tag_weights: Array | None, held_out: Array) -> None:
        """The sentences `held_out` are left out, as are those without any label."""
        weights, offsets = _checked_weights(corpus, tag_weights), corpus.sentences.offsets
        rows = np.setdiff1d(row_of(offsets)[weights.min(axis=1) < 1], held_out)
        if not len(rows):
            raise InputError("the corpus has only one tag, so there is nothing to learn")
        sentences = corpus.sentences.take(rows)
        subwords = encoder.subwords(sentences)
        self.ids, self._windows = subwords.ids, list(encoder.windows(subwords, sentences.offsets))
        self._mask = encoder.tokenizer.mask_token_id

        tokens, _ = ranges(offsets[rows], offsets[rows + 1])
        self._tag_weights = weights = weights[tokens[row_of(subwords.offsets)]]
        is_later = np.ones(len(self.ids), bool)
        is_later[subwords.offsets[:-1]] = False
        self._loss_weights = np.where(is_later, _LATER_SUBWORD_WEIGHT, 1) * (weights.min(axis=1) < 1)
        if corpus.tag_set.has_spans:  # A later subword of a B is an I.
            weights[is_later, 2::2] = np.maximum(weights[is_later, 2::2], weights[is_later, 1::2])
            weights[is_later, 1::2] = 0

    def digest(self) -> bytes:
        arrays = self.ids, np.array(self._windows), self._tag_weights, self._loss_weights
        return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).digest()

    def epoch(self, size: int, random: np.random.Generator) -> list[Batch]:
        """Return shuffled batches of about `size` subwords, padding included."""
        ids = self.ids
        if self._mask is not None:
            ids = np.where(random.random(len(ids)) < _MASKED_SHARE, self._mask, ids)
        groups = list(_group(self._windows, size, random))
        return [self._batch(ids, groups[i]) for i in random.permutation(len(groups))]

    def _batch(self, ids: Array, windows: list[Window]) -> Batch:
        shape, labels = (len(windows), max(window.length for window in windows)), self._tag_weights.shape[1]
        batch = Batch(ids, windows, np.ones((*shape, labels), np.float32), np.zeros(shape, np.float32))
        for row, (start, _, first, last) in enumerate(windows):
            batch.tag_weights[row, first - start : last - start] = self._tag_weights[first:last]
            batch.loss_weights[row, first - start : last - start] = self._loss_weights[first:last]
        return batch


def _checked_weights(corpus: Corpus, given: Array | None) -> Array:
    """Return float32 (tokens, labels), with a greatest weight of 1 in each row. Any tag suits an unlabelled token."""
    labels, count = corpus.tags.ids, len(corpus.tag_set)
    if given is None:
        rows = np.vstack([np.eye(count), np.ones(count)]).astype(np.float32)
        return rows[np.where(labels == UNLABELLED, count, labels)]
    if given.shape != (len(labels), count) or not (np.isfinite(given).all() and given.min() >= 0):
        raise InputError(f"tag_weights must be {len(labels):,} tokens by {count:,} labels, and not negative")
    greatest = given.max(axis=1, keepdims=True)
    return np.divide(given, greatest, out=np.ones(given.shape, np.float32), where=greatest > 0)


def _group(windows: list[Window], size: int, random: np.random.Generator) -> Iterator[list[Window]]:
    """Yield groups of windows of like length, with about `size` subwords each, padding included."""
    lengths = np.array([window.length for window in windows])
    group: list[Window] = []
    longest = 0
    for i in np.argsort(lengths * random.uniform(1 - _LENGTH_NOISE, 1 + _LENGTH_NOISE, len(lengths))):
        if group and (len(group) + 1) * max(longest, lengths[i]) > size:
            yield group
            group, longest = [], 0
        group.append(windows[i])
        longest = max(longest, lengths[i])
    yield group
