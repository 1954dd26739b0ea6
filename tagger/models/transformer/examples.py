"""The batches that an encoder learns from, drawn anew for each epoch."""

import hashlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tagger.corpus import Corpus
from tagger.data.arrays import Array, ranges, row_of
from tagger.data.spans import Spans
from tagger.data.tags import UNLABELLED
from tagger.models.external.encoder import Encoder, Subwords, Window
from tagger.models.transformer.recipe import Recipe
from tagger.runtime.errors import InputError

_LENGTH_NOISE = 0.15  # Sentences are batched by a blurred length, so that they have other neighbours in each epoch.


class Batch(NamedTuple):
    ids: Array
    """These are the subwords of the whole epoch, which the windows point into."""
    windows: list[Window]
    tag_weights: Array
    """This float32 (windows, subwords, labels) says how well each tag suits each subword."""
    loss_weights: Array
    """This float32 (windows, subwords) is 0 at padding, and wherever another window answers."""


class Examples:
    def __init__(self, encoder: Encoder, corpus: Corpus, tag_weights: Array | None, rows: Array) -> None:
        """Only the sentences `rows` are learned from, and of those only the ones that have some label."""
        weights = _checked_weights(corpus, tag_weights)
        is_telling = weights.min(axis=1) < weights.max(axis=1)
        offsets = corpus.sentences.offsets
        rows = np.intersect1d(rows, row_of(offsets)[is_telling])
        if not len(rows):
            raise InputError("the corpus has only one tag, so there is nothing to learn")
        self._encoder, self._has_spans = encoder, corpus.tag_set.has_spans
        self.tags = corpus.tags.take(rows)
        self.subwords = encoder.subwords(corpus.sentences.take(rows))
        self.weights = weights[ranges(offsets[rows], offsets[rows + 1])[0]]

    def digest(self) -> bytes:
        arrays = *self.subwords, self.tags.offsets, self.tags.ids, self.weights
        return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).digest()

    def epoch(self, recipe: Recipe, random: np.random.Generator) -> list[Batch]:
        tokens, offsets = self._with_other_mentions(recipe.replaced_mentions, random)
        places, token_offsets = ranges(self.subwords.offsets[tokens], self.subwords.offsets[tokens + 1])
        subwords = Subwords(self.subwords.ids[places], token_offsets)
        if (mask := self._encoder.tokenizer.mask_token_id) is not None:
            subwords.ids[random.random(len(places)) < recipe.masked_subwords] = mask

        is_first = np.zeros(len(places), bool)
        is_first[token_offsets[:-1]] = True
        tag_weights = self.weights[tokens[row_of(token_offsets)]]
        loss_weights = np.where(is_first, 1, recipe.later_subword_weight) * (tag_weights.min(axis=1) < 1)
        if self._has_spans:  # A later subword of a B is an I.
            tag_weights[~is_first, 2::2] = np.maximum(tag_weights[~is_first, 2::2], tag_weights[~is_first, 1::2])
            tag_weights[~is_first, 1::2] = 0

        groups = list(_group(list(self._encoder.windows(subwords, offsets)), recipe.batch_subwords, random))
        return [_batch(subwords.ids, groups[i], tag_weights, loss_weights) for i in random.permutation(len(groups))]

    def _with_other_mentions(self, share: float, random: np.random.Generator) -> tuple[Array, Array]:
        """Return an epoch's token numbers and sentence offsets, with a share of the entities replaced."""
        starts = np.arange(len(self.tags.ids))
        ends = starts + 1
        if self._has_spans:
            spans = Spans.of(self.tags)
            for type_id in range(len(spans.types)):
                alike = spans.take(spans.type_ids == type_id)
                old = alike.take(random.random(len(alike.starts)) < share)
                new = alike.take(random.choice(len(alike.starts), len(old.starts)))
                ends[ranges(old.starts, old.ends)[0]] -= 1
                starts[old.starts], ends[old.starts] = new.starts, new.ends
        tokens, bounds = ranges(starts, ends)
        return tokens, bounds[self.tags.offsets]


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


def _batch(ids: Array, windows: list[Window], tag_weights: Array, loss_weights: Array) -> Batch:
    shape = len(windows), max(window.length for window in windows)
    batch = Batch(ids, windows, np.ones((*shape, tag_weights.shape[1]), np.float32), np.zeros(shape, np.float32))
    for row, (start, _, first, last) in enumerate(windows):
        batch.tag_weights[row, first - start : last - start] = tag_weights[first:last]
        batch.loss_weights[row, first - start : last - start] = loss_weights[first:last]
    return batch
