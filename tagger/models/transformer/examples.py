"""The batches that an encoder learns from."""

import hashlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tagger.corpus import Corpus
from tagger.data.arrays import Array, ranges, row_of
from tagger.data.tag_set import OUTSIDE
from tagger.data.tag_weights import check_weights, gold_weights
from tagger.models.external.encoder import Encoder, Subwords, Window
from tagger.models.transformer.recipe import Recipe
from tagger.runtime.errors import InputError

_LENGTH_NOISE = 0.05  # Windows are batched by a blurred length, so that they have other neighbours in each epoch.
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

    @staticmethod
    def of(ids: Array, windows: list[Window], tag_weights: Array, loss_weights: Array) -> "Batch":
        """Pad the windows' parts of the weights, which have a row for each of `ids`."""
        shape, labels = (len(windows), max(window.length for window in windows)), tag_weights.shape[1]
        batch = Batch(ids, windows, np.ones((*shape, labels), np.float32), np.zeros(shape, np.float32))
        for row, (start, _, first, last) in enumerate(windows):
            batch.tag_weights[row, first - start : last - start] = tag_weights[first:last]
            batch.loss_weights[row, first - start : last - start] = loss_weights[first:last]
        return batch


class Examples:
    def __init__(self, encoder: Encoder, corpus: Corpus, tag_weights: Array | None, held_out: Array) -> None:
        """The sentences `held_out` are left out, as are those without any label."""
        self._encoder, self._corpus = encoder, corpus
        self._weights = gold_weights(corpus.tags) if tag_weights is None else _scaled(tag_weights, corpus)
        row = row_of(corpus.sentences.offsets)
        self._rows = np.setdiff1d(row[self._weights.min(axis=1) < 1], held_out)
        if not len(self._rows):
            raise InputError("the corpus has only one tag, so there is nothing to learn")
        self.ids = encoder.subwords(corpus.sentences.take(self._rows)).ids

        # A sentence without entities teaches little, so those take turns: each sits out every other epoch.
        is_plain = ~np.isin(self._rows, row[self._weights[:, OUTSIDE] < 1])
        takes_turns = is_plain & corpus.tag_set.has_spans & ~is_plain.all()
        self._resting = [self._rows[takes_turns][turn::2] for turn in (1, 0)]

    def digest(self) -> bytes:
        arrays = self.ids, self._rows, self._corpus.sentences.offsets, self._weights
        return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).digest()

    def epoch(self, number: int, recipe: Recipe, random: np.random.Generator) -> list[Batch]:
        """Return an epoch's batches, in which the sentences have new neighbours."""
        rows = np.setdiff1d(self._rows, self._resting[number % 2]) if recipe.epochs > 1 else self._rows
        rows = random.permutation(rows)
        offsets = self._corpus.sentences.offsets
        tokens, sentence_offsets = ranges(offsets[rows], offsets[rows + 1])
        subwords = self._encoder.subwords(self._corpus.sentences.take(rows))
        weights = self._subword_weights(subwords, tokens)
        packs = _random_packs(sentence_offsets, self._encoder.pack_tokens // 2, random)
        groups = list(_group(list(self._encoder.windows(subwords, packs)), recipe.batch_subwords, random))
        ids = subwords.ids
        if (mask := self._encoder.tokenizer.mask_token_id) is not None:
            is_masked = (random.random(len(ids)) < _MASKED_SHARE) & ~np.isin(ids, self._encoder.separator)
            ids = np.where(is_masked, mask, ids)
        return [Batch.of(ids, groups[i], *weights) for i in random.permutation(len(groups))]

    def _subword_weights(self, subwords: Subwords, tokens: Array) -> tuple[Array, Array]:
        """Return the tag weights, (subwords, labels), and the loss weights, (subwords,), of these tokens' subwords."""
        weights = self._weights[tokens[row_of(subwords.offsets)]]
        is_later = np.ones(len(subwords.ids), bool)
        is_later[subwords.offsets[:-1]] = False
        is_labelled = (weights.min(axis=1) < 1) & ~np.isin(subwords.ids, self._encoder.separator)
        if self._corpus.tag_set.has_spans:  # A later subword of a B is an I.
            weights[is_later, 2::2] = np.maximum(weights[is_later, 2::2], weights[is_later, 1::2])
            weights[is_later, 1::2] = 0
        return weights, np.where(is_later, _LATER_SUBWORD_WEIGHT, 1) * is_labelled


def _scaled(weights: Array, corpus: Corpus) -> Array:
    """Return float32 (tokens, labels) with a greatest weight of 1 in each row. Any tag suits a row of zeros."""
    check_weights(weights, len(corpus.tags.ids), len(corpus.tag_set))
    greatest = weights.max(axis=1, keepdims=True)
    return np.divide(weights, greatest, out=np.ones(weights.shape, np.float32), where=greatest > 0)


def _random_packs(offsets: Array, most_tokens: int, random: np.random.Generator) -> Array:
    """Return some of the sentences' offsets. The packs vary in size, so that the encoder also learns lone sentences."""
    kept = [0]
    while kept[-1] < len(offsets) - 1:
        fitting = np.searchsorted(offsets, offsets[kept[-1]] + random.integers(most_tokens + 1), "right") - 1
        kept.append(max(int(fitting), kept[-1] + 1))
    return offsets[kept]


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
