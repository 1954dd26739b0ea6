"""This module collects an HMM's raw counts. They add up, so shards can be counted apart."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array, row_starts
from tagger.data.keys import KeyTable, distinct
from tagger.data.sentences import Sentences
from tagger.data.strings import Strings
from tagger.data.tags import UNLABELLED, Tags
from tagger.decoding.states import StateSpace, neighbours
from tagger.features.spelling import exact_keys, merged_spellings

ANY_WORD = -1


class SparseCounts(NamedTuple):
    """These are counts in coordinate format: event i is the tuple `fields[:, i]`, and happened `counts[i]` times."""

    fields: Array
    counts: Array

    @staticmethod
    def of(fields: list[Array], counts: Array | None = None) -> "SparseCounts":
        """Add up the events that are the same, and drop those that come to nothing."""
        keys = fields[0].astype(np.int64)
        for field in fields[1:]:
            keys *= 0x2545F4914F6CDD1D
            keys += field
        numbers, firsts = distinct(keys)
        totals = np.bincount(numbers, counts).astype(np.float64)
        kept = np.abs(totals) > 1e-9
        return SparseCounts(np.array([field[firsts[kept]] for field in fields], np.int32), totals[kept])

    def renumbered(self, *tables: Array) -> "SparseCounts":
        """Return the same counts with each field mapped through its own table."""
        fields = [table[field] for table, field in zip(tables, self.fields, strict=True)]
        return SparseCounts(np.array(fields), self.counts)

    def plus(self, *others: "SparseCounts") -> "SparseCounts":
        fields, counts = self.join(*others)
        return SparseCounts.of(list(fields), counts)

    def join(self, *others: "SparseCounts") -> "SparseCounts":
        """Return the sum of counts that have no event in common, which is quicker than `plus`."""
        fields, counts = zip(self, *others, strict=True)
        return SparseCounts(np.hstack(fields), np.concatenate(counts))


@dataclass(frozen=True)
class Counts:
    subtags: StateSpace
    words: Strings
    emissions: SparseCounts
    """An event is (word, subtag)."""
    transitions: SparseCounts
    """An event is (word, subtag, next word, next subtag). A boundary is ANY_WORD with the subtag `len(subtags)`."""
    trigrams: SparseCounts
    """An event is three subtags in a row. Only a second-order model has any."""

    @staticmethod
    def of(
        sentences: Sentences, tags: Tags, subtags: StateSpace, order: int = 1, own_words: int | None = None
    ) -> "Counts":
        """Count what is labelled. Leave `own_words` unset for a shard: which words are commonest is not yet known."""
        words, ids = merged_spellings(*sentences.word_types)
        token_subtags = subtags.of(tags)
        boundary = len(subtags)
        emissions = _labelled(SparseCounts.of([ids, token_subtags]), [1])
        if own_words is not None:
            ids = _keep_only(_commonest(words, emissions, own_words), len(words))[ids]
        firsts = row_starts(sentences.offsets)
        before, after = neighbours(token_subtags, sentences.offsets, boundary)
        onward = SparseCounts.of([ids, token_subtags, neighbours(ids, sentences.offsets, ANY_WORD)[1], after])
        starts = SparseCounts.of([np.full(len(firsts), ANY_WORD), before[firsts], ids[firsts], token_subtags[firsts]])
        trigrams = SparseCounts.of([field if order == 2 else field[:0] for field in (before, token_subtags, after)])
        return Counts(subtags, words, emissions, _labelled(onward.join(starts), [1, 3]), _labelled(trigrams, [0, 1, 2]))

    def __add__(self, other: "Counts") -> "Counts":
        tag_set = self.subtags.tag_set.including(other.subtags.tag_set.names)
        subtags = self.subtags if tag_set == self.subtags.tag_set else StateSpace(tag_set, self.subtags.encoding)
        words, numbers = number_words(Strings.concat([self.words, other.words]))
        ours = self._renumbered(subtags, numbers[: len(self.words)])
        theirs = other._renumbered(subtags, numbers[len(self.words) :])
        return Counts(subtags, words, *(a.plus(b) for a, b in zip(ours, theirs, strict=True)))

    def __mul__(self, weight: float) -> "Counts":
        parts = (
            SparseCounts(counts.fields, counts.counts * weight)
            for counts in (self.emissions, self.transitions, self.trigrams)
        )
        return Counts(self.subtags, self.words, *parts)

    def _renumbered(self, subtags: StateSpace, word_numbers: Array) -> list[SparseCounts]:
        place = {name: i for i, name in enumerate(subtags.names)}
        subtag = np.array([*(place[name] for name in self.subtags.names), len(subtags)], np.int32)
        word = np.append(word_numbers, np.int32(ANY_WORD))
        transitions = self.transitions.renumbered(word, subtag, word, subtag)
        trigrams = self.trigrams.renumbered(subtag, subtag, subtag)
        return [self.emissions.renumbered(word, subtag), transitions, trigrams]

    def commonest(self, count: int) -> Array:
        return _commonest(self.words, self.emissions, count)

    def with_own_words(self, own: Array) -> "Counts":
        """Return counts whose transitions tell only these words apart.

        They are the words that get lexicalised states.
        """
        word = _keep_only(own, len(self.words))
        subtag = np.arange(len(self.subtags) + 1)
        return replace(self, transitions=self.transitions.renumbered(word, subtag, word, subtag).plus())

    def own_words(self) -> Array:
        return np.setdiff1d(self.transitions.fields[[0, 2]], [ANY_WORD])

    def without(self, sentences: Sentences, tags: Tags) -> "Counts":
        """Return the counts as if these sentences had been left out."""
        part = Counts.of(sentences, tags, self.subtags, order=2 if len(self.trigrams.counts) else 1) * -1
        theirs = part._renumbered(self.subtags, KeyTable.of(exact_keys(self.words)).find_all(exact_keys(part.words)))
        parts = (a.plus(b) for a, b in zip((self.emissions, self.transitions, self.trigrams), theirs, strict=True))
        return Counts(self.subtags, self.words, *parts).with_own_words(self.own_words())


def total(parts: Iterable[Counts]) -> Counts:
    """Return the sum of the counts. They are added in pairs, so that many shards do not take quadratic time."""
    stack: list[Counts] = []
    for count, part in enumerate(parts, 1):
        stack.append(part)
        for _ in range((count & -count).bit_length() - 1):
            stack[-2:] = [stack[-2] + stack[-1]]
    return reduce(Counts.__add__, stack)


def number_words(tokens: Strings) -> tuple[Strings, Array]:
    """Return the distinct words and each token's number. Unicode form and style of quote make no difference."""
    return merged_spellings(*tokens.distinct())


def _labelled(counts: SparseCounts, subtag_fields: list[int]) -> SparseCounts:
    kept = (counts.fields[subtag_fields] != UNLABELLED).all(axis=0)
    return SparseCounts(counts.fields[:, kept], counts.counts[kept])


def _commonest(words: Strings, emissions: SparseCounts, count: int) -> Array:
    """Return the numbers of the `count` commonest words. Ties go by key, so the order of shards does not matter."""
    totals = np.bincount(emissions.fields[0], emissions.counts, len(words))
    least = np.sort(totals)[-min(count, len(totals))] if count else np.inf
    leaders = np.flatnonzero(totals >= least)
    return leaders[np.lexsort((exact_keys(words.take(leaders)), -totals[leaders]))[:count]]


def _keep_only(kept: Array, word_count: int) -> Array:
    """Return a table that maps the words `kept` to themselves, and all others to ANY_WORD."""
    table = np.full(word_count + 1, ANY_WORD, np.int32)
    table[kept] = kept
    return table
