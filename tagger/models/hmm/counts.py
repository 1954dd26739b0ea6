"""The raw counts of an HMM. They add up, so shards can be counted apart; all else is derived after adding."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.data.keys import KeyTable, distinct
from tagger.data.sentences import Sentences
from tagger.data.strings import Strings
from tagger.data.tags import UNLABELLED, Tags
from tagger.decoding.states import StateSpace, neighbours
from tagger.features.spelling import exact_keys, merged_spellings

ANY_WORD = -1


class Tally(NamedTuple):
    """Event i is the tuple `fields[:, i]`, and happened `counts[i]` times."""

    fields: Array
    counts: Array

    @staticmethod
    def of(fields: list[Array], counts: Array | None = None) -> "Tally":
        """Add up the events that are the same, and drop those that come to nothing."""
        keys = fields[0].astype(np.int64)
        for field in fields[1:]:
            keys *= 0x2545F4914F6CDD1D
            keys += field
        numbers, firsts = distinct(keys)
        totals = np.bincount(numbers, counts).astype(np.float64)
        kept = np.abs(totals) > 1e-9
        return Tally(np.array([field[firsts[kept]] for field in fields], np.int32), totals[kept])

    def renumbered(self, *tables: Array) -> "Tally":
        return Tally(np.array([table[field] for table, field in zip(tables, self.fields, strict=True)]), self.counts)

    def plus(self, *others: "Tally") -> "Tally":
        fields, counts = self.join(*others)
        return Tally.of(list(fields), counts)

    def join(self, *others: "Tally") -> "Tally":
        """`plus`, for tallies that have no event in common."""
        fields, counts = zip(self, *others, strict=True)
        return Tally(np.hstack(fields), np.concatenate(counts))


@dataclass(frozen=True)
class Counts:
    roles: StateSpace
    words: Strings
    emissions: Tally
    """(word, role)"""
    steps: Tally
    """(word, role, next word, next role). The edge of a sentence is ANY_WORD with the role `len(roles)`."""
    trigrams: Tally
    """(role, role, role), for second order alone."""

    @staticmethod
    def of(
        sentences: Sentences, tags: Tags, roles: StateSpace, order: int = 1, own_words: int | None = None
    ) -> "Counts":
        """Count what is labelled. Leave `own_words` unset for a shard: which words are commonest is not yet known."""
        words, ids = merged_spellings(*sentences.word_types)
        tags_as_roles = roles.of(tags)
        edge = len(roles)
        emissions = _labelled(Tally.of([ids, tags_as_roles]), [1])
        if own_words is not None:
            ids = _only(_commonest(words, emissions, own_words), len(words))[ids]
        firsts = sentences.offsets[:-1][np.diff(sentences.offsets) > 0]
        before, after = neighbours(tags_as_roles, sentences.offsets, edge)
        onward = Tally.of([ids, tags_as_roles, neighbours(ids, sentences.offsets, ANY_WORD)[1], after])
        starts = Tally.of([np.full(len(firsts), ANY_WORD), before[firsts], ids[firsts], tags_as_roles[firsts]])
        trigrams = Tally.of([field if order == 2 else field[:0] for field in (before, tags_as_roles, after)])
        return Counts(roles, words, emissions, _labelled(onward.join(starts), [1, 3]), _labelled(trigrams, [0, 1, 2]))

    def __add__(self, other: "Counts") -> "Counts":
        tag_set = self.roles.tag_set.including(other.roles.tag_set.names)
        roles = self.roles if tag_set == self.roles.tag_set else StateSpace(tag_set, self.roles.detail)
        words, numbers = number_words(Strings.concat([self.words, other.words]))
        ours = self._tallies_in(roles, numbers[: len(self.words)])
        theirs = other._tallies_in(roles, numbers[len(self.words) :])
        return Counts(roles, words, *(a.plus(b) for a, b in zip(ours, theirs, strict=True)))

    def __mul__(self, weight: float) -> "Counts":
        tallies = (Tally(tally.fields, tally.counts * weight) for tally in (self.emissions, self.steps, self.trigrams))
        return Counts(self.roles, self.words, *tallies)

    def _tallies_in(self, roles: StateSpace, word_numbers: Array) -> list[Tally]:
        place = {name: i for i, name in enumerate(roles.names)}
        role = np.array([*(place[name] for name in self.roles.names), len(roles)], np.int32)
        word = np.append(word_numbers, np.int32(ANY_WORD))
        steps = self.steps.renumbered(word, role, word, role)
        trigrams = self.trigrams.renumbered(role, role, role)
        return [self.emissions.renumbered(word, role), steps, trigrams]

    def commonest(self, count: int) -> Array:
        return _commonest(self.words, self.emissions, count)

    def with_own_words(self, own: Array) -> "Counts":
        """Let the steps tell only these words apart. They are the words that get states of their own."""
        word = _only(own, len(self.words))
        role = np.arange(len(self.roles) + 1)
        return replace(self, steps=self.steps.renumbered(word, role, word, role).plus())

    def own_words(self) -> Array:
        return np.setdiff1d(self.steps.fields[[0, 2]], [ANY_WORD])

    def without(self, sentences: Sentences, tags: Tags) -> "Counts":
        """The counts as if these sentences had been left out."""
        part = Counts.of(sentences, tags, self.roles, order=2 if len(self.trigrams.counts) else 1) * -1
        theirs = part._tallies_in(self.roles, KeyTable.of(exact_keys(self.words)).find_all(exact_keys(part.words)))
        tallies = (a.plus(b) for a, b in zip((self.emissions, self.steps, self.trigrams), theirs, strict=True))
        return Counts(self.roles, self.words, *tallies).with_own_words(self.own_words())


def total(parts: Iterable[Counts]) -> Counts:
    """Add in pairs, so that many shards take no longer than their size warrants."""
    stack: list[Counts] = []
    for count, part in enumerate(parts, 1):
        stack.append(part)
        for _ in range((count & -count).bit_length() - 1):
            stack[-2:] = [stack[-2] + stack[-1]]
    return reduce(Counts.__add__, stack)


def number_words(tokens: Strings) -> tuple[Strings, Array]:
    """The different words, and each token's number. Unicode form and style of quote make no difference."""
    return merged_spellings(*tokens.distinct())


def _labelled(tally: Tally, role_fields: list[int]) -> Tally:
    kept = (tally.fields[role_fields] != UNLABELLED).all(axis=0)
    return Tally(tally.fields[:, kept], tally.counts[kept])


def _commonest(words: Strings, emissions: Tally, count: int) -> Array:
    """Ties go by key, so that the order in which shards are added does not matter."""
    totals = np.bincount(emissions.fields[0], emissions.counts, len(words))
    least = np.sort(totals)[-min(count, len(totals))] if count else np.inf
    leaders = np.flatnonzero(totals >= least)
    return leaders[np.lexsort((exact_keys(words.take(leaders)), -totals[leaders]))[:count]]


def _only(kept: Array, word_count: int) -> Array:
    table = np.full(word_count + 1, ANY_WORD, np.int32)
    table[kept] = kept
    return table
