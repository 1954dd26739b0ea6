"""Words' candidate states, and their way into a lattice.

Most roles need something of a neighbour: "O before a PER" needs B-PER next, and "the end of a PER" a PER before it.
Where no candidate of the neighbour offers that, the cell lies on no path. For entities that is three cells in four, so
they are left out, which changes no result.
"""

import threading
from typing import Any, NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.data.keys import KeyTable
from tagger.data.tag_set import OUTSIDE, TagSet
from tagger.decoding.states import StateSpace
from tagger.lattice import Lattice
from tagger.runtime.jit import inline, kernel
from tagger.runtime.simd import (
    LANES,
    load_lanes,
    lowest_bit,
    prefetch,
    short_loop,
    splat,
    subset_bits,
    without_lowest_bit,
)

# Offers and needs are sets of bits, in groups with a bit for each type. Types past the tenth share bits, and so keep
# some cells that are of no use.
_TYPES = 10
_BEGIN, _INSIDE, _ENTITY_BEFORE = 0, _TYPES, 2 * _TYPES
_ANY_TYPE = (1 << _TYPES) - 1
_MAY_BE_ENTITY = 1 << 3 * _TYPES
_EVERYTHING = 2 * _MAY_BE_ENTITY - 1

USUAL, OPENED, FORCED_OUTSIDE = range(3)
"""What is asked of a token."""
_AT_ONCE = 2 * LANES  # cells
_ALWAYS_COPIED = 4  # cells; copying that many, wanted or not, costs less than a loop that is mispredicted
_AHEAD = 16  # tokens
_MOST_MET_WORDS, _MOST_MET_CELLS = 60_000, 1 << 20  # some 12 MB


FIRST, PATTERN, OFFERS = range(3)


class Candidates(NamedTuple):
    """Each word's cells. Their arrays have room at the end for whole vectors."""

    words: Array
    """int32 (words + 1, 3): where a word's scores start, where its states and needs do, and what its labels offer.

    Its scores end where the next word's start. Words with the same states share them, which keeps those in the cache.
    """
    states: Array
    scores: Array
    """The log of P(word | state)."""
    needs: Array

    @staticmethod
    def empty(words: int, nodes: int) -> "Candidates":
        room = nodes + _AT_ONCE + 1
        by_cell = np.empty(room, np.uint16), np.empty(room, np.float32), np.empty(room, np.int32)
        return Candidates(np.zeros((words + 1, 3), np.int32), *by_cell)

    def of_word(self, word: int) -> tuple[Array, Array]:
        """Its states and their scores."""
        (first, pattern, _), (last, _, _) = self.words[word : word + 2].tolist()
        return self.states[pattern : pattern + last - first], self.scores[first:last]


class MetWords(threading.local):
    """The fresh words that each thread has scored in one call. When there are too many, they are all forgotten."""

    def __init__(self, batch_tokens: int, most_cells: int) -> None:
        """`most_cells` is for one word."""
        self.batch_tokens = batch_tokens
        self.table = KeyTable.empty(_MOST_MET_WORDS + batch_tokens)
        self.candidates = Candidates.empty(len(self.table.keys), _MOST_MET_CELLS + batch_tokens * most_cells)
        self.count = 0

    def make_room(self) -> None:
        """For a batch of new words."""
        if self.count > _MOST_MET_WORDS or self.candidates.words[self.count, FIRST] > _MOST_MET_CELLS:
            self.table.slots[:] = 0
            self.count = 0


def label_offers(tag_set: TagSet) -> Array:
    """(labels,): each one's bit."""
    labels = np.arange(len(tag_set))
    bits = TagSet.type_of(labels) % _TYPES + np.where(TagSet.is_inside(labels), _INSIDE, _BEGIN)
    return np.where((labels != OUTSIDE) & tag_set.has_spans, 1 << bits, 0).astype(np.int32)


def role_needs(roles: StateSpace) -> Array:
    """(roles,): what all the valid steps from a role, or all those to it, have in common."""
    if not roles.tag_set.has_spans:
        return np.zeros(len(roles), np.int32)
    offers = np.append(label_offers(roles.tag_set)[roles.label_of], 0)  # a sentence's edge offers nothing
    types = (offers >> _BEGIN | offers >> _INSIDE) & _ANY_TYPE
    of_next = np.bitwise_and.reduce(np.where(roles.valid_steps, offers, -1), axis=1)
    of_previous = np.bitwise_and.reduce(np.where(roles.valid_steps.T, types, -1), axis=1)
    return (of_next | of_previous << _ENTITY_BEFORE | (offers != 0) * _MAY_BE_ENTITY)[:-1].astype(np.int32)


def lay_out(offsets: Array, numbers: Array, asked: Array, ready: Candidates, fresh: Candidates, most: int) -> Lattice:
    """`numbers` and `asked` are (tokens,). Fresh words are numbered -1, -2, ..., and no word has over `most` cells."""
    room = len(numbers) * most + _ALWAYS_COPIED
    bounds = np.empty(len(numbers) + 1, np.int64)
    states = np.empty(room, np.uint16)
    scores = np.empty(room, np.float32)
    work = np.empty((len(numbers), 4), np.int32)
    count = _lay_out(numbers, asked, ready, fresh, work, offsets, bounds, states, scores)
    return Lattice(offsets, bounds, states[:count], scores[:count])


@kernel
def _lay_out(
    numbers: Array,
    asked: Array,
    ready: Candidates,
    fresh: Candidates,
    work: Array,  # (tokens, 4)
    offsets: Array,  # this and the rest are the lattice's
    bounds: Array,
    states: Array,
    scores: Array,
) -> int:
    found, counts = work, work[:, 3]  # each token's row of `Candidates.words`, and its number of cells
    for token in range(len(numbers)):
        words = ready.words if numbers[token] >= 0 else fresh.words
        word = np.uint32(max(numbers[token], ~numbers[token]))
        found[token, FIRST] = words[word, FIRST]
        found[token, PATTERN] = words[word, PATTERN]
        found[token, OFFERS] = words[word, OFFERS] * (asked[token] != FORCED_OUTSIDE)
        counts[token] = words[word + 1, FIRST] - words[word, FIRST]
    at = np.uint64(0)
    bounds[0] = 0
    for i in range(len(offsets) - 1):
        last = np.uint64(offsets[i + 1])
        before = 0  # the types of entity that the token before can be in
        for token in range(np.uint64(offsets[i]), last):
            ahead = min(token + np.uint64(_AHEAD), np.uint64(len(numbers) - 1))
            _expect(ready.scores if numbers[ahead] >= 0 else fresh.scores, found[ahead, FIRST], counts[ahead])
            following = token + np.uint64(1)
            around = found[min(following, last - np.uint64(1)), OFFERS] * (following < last) | before << _ENTITY_BEFORE
            around |= _MAY_BE_ENTITY * (asked[token] != FORCED_OUTSIDE) | _EVERYTHING * (asked[token] == OPENED)
            before = (found[token, OFFERS] >> _BEGIN | found[token, OFFERS] >> _INSIDE & before) & _ANY_TYPE
            source = ready if numbers[token] >= 0 else fresh
            for done in range(0, counts[token], _AT_ONCE):
                place = found[token, FIRST] + done, found[token, PATTERN] + done
                at = _copy_useful(source, place, counts[token] - done, around, states, scores, at)
            bounds[following] = at
    return np.int64(at)  # type: ignore[return-value]


@inline
def _expect(scores: Array, first: int, count: int) -> None:
    prefetch(scores, first)
    prefetch(scores, first + (count >> 1))
    prefetch(scores, first + count - 1)


@inline
def _copy_useful(
    source: Candidates, place: tuple[int, int], count: int, around: int, states: Array, scores: Array, at: Any
) -> Any:
    """Of up to _AT_ONCE cells, copy those whose needs are met by what is `around` them. Return where they end."""
    first, pattern = place
    met = splat(around, source.needs)
    useful = subset_bits(load_lanes(source.needs, pattern), met)
    useful |= subset_bits(load_lanes(source.needs, pattern + LANES), met) << LANES
    useful &= (1 << min(count, _AT_ONCE)) - 1
    while True:
        short_loop()
        for _ in range(_ALWAYS_COPIED):
            cell = lowest_bit(useful | 1 << _AT_ONCE)
            states[at] = source.states[np.uint64(pattern + cell)]
            scores[at] = source.scores[np.uint64(first + cell)]
            at += np.uint64(useful != 0)
            useful = without_lowest_bit(useful)
        if not useful:
            return at
