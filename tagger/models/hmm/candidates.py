"""This module builds the lattice from each word's candidate states.

Most subtags need something of a neighbour: "O before a PER" needs B-PER next, and "the end of a PER" a PER before it.
Where no candidate of the neighbour offers that, the node lies on no path. For entities that is three nodes in four, so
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
# some nodes that are of no use.
_TYPES = 10
_BEGIN, _INSIDE, _ENTITY_BEFORE = 0, _TYPES, 2 * _TYPES
_ANY_TYPE = (1 << _TYPES) - 1
_MAY_BE_ENTITY = 1 << 3 * _TYPES
_EVERYTHING = 2 * _MAY_BE_ENTITY - 1

NORMAL, OPENED, FORCED_OUTSIDE = range(3)
"""A token's mode says whether it has its likely tags, all tags, or only O."""
_AT_ONCE = 2 * LANES  # nodes
_ALWAYS_COPIED = 4  # Copying so many nodes, wanted or not, costs less than a mispredicted loop.
_AHEAD = 16  # tokens
_MAX_MEMO_WORDS, _MAX_MEMO_NODES = 60_000, 1 << 20  # That is some 12 MB.


FIRST, PATTERN, OFFERS = range(3)


class Candidates(NamedTuple):
    """This holds each word's candidate nodes. The arrays have room at the end for whole vectors."""

    words: Array
    """(words + 1, 3) int32. A row has where a word's emissions start, where its states start, and its offers.

    Its emissions end where the next word's start. Words with the same states share those and their needs, which keeps
    them in the cache.
    """
    states: Array
    emissions: Array
    """(nodes,). This is log P(word | state)."""
    needs: Array
    """(nodes,). These bits say what each of `states` needs of its neighbours."""

    @staticmethod
    def empty(words: int, nodes: int) -> "Candidates":
        room = nodes + _AT_ONCE + 1
        by_node = np.empty(room, np.uint16), np.empty(room, np.float32), np.empty(room, np.int32)
        return Candidates(np.zeros((words + 1, 3), np.int32), *by_node)

    def of_word(self, word: int) -> tuple[Array, Array]:
        """Return one word's states and their emission scores."""
        (first, pattern, _), (last, _, _) = self.words[word : word + 2].tolist()
        return self.states[pattern : pattern + last - first], self.emissions[first:last]


class WordMemo(threading.local):
    """Each thread remembers the uncached words that it has scored in one call, until there are too many."""

    def __init__(self, batch_tokens: int, most_nodes: int) -> None:
        """`most_nodes` is the greatest number of nodes that one word can have."""
        self.batch_tokens = batch_tokens
        self.table = KeyTable.empty(_MAX_MEMO_WORDS + batch_tokens)
        self.candidates = Candidates.empty(len(self.table.keys), _MAX_MEMO_NODES + batch_tokens * most_nodes)
        self.count = 0

    def make_room(self) -> None:
        """Forget all the words if another batch might not fit."""
        if self.count > _MAX_MEMO_WORDS or self.candidates.words[self.count, FIRST] > _MAX_MEMO_NODES:
            self.table.slots[:] = 0
            self.count = 0


def label_offers(tag_set: TagSet) -> Array:
    """Return the bit that each label offers its neighbours, as (labels,)."""
    labels = np.arange(len(tag_set))
    bits = TagSet.type_of(labels) % _TYPES + np.where(TagSet.is_inside(labels), _INSIDE, _BEGIN)
    return np.where((labels != OUTSIDE) & tag_set.has_spans, 1 << bits, 0).astype(np.int32)


def subtag_needs(subtags: StateSpace) -> Array:
    """Return the bits that each subtag needs, as (subtags,): those that all its allowed neighbours have."""
    if not subtags.tag_set.has_spans:
        return np.zeros(len(subtags), np.int32)
    offers = np.append(label_offers(subtags.tag_set)[subtags.label_of], 0)  # A sentence's boundary offers nothing.
    types = (offers >> _BEGIN | offers >> _INSIDE) & _ANY_TYPE
    of_next = np.bitwise_and.reduce(np.where(subtags.allowed_transitions, offers, -1), axis=1)
    of_previous = np.bitwise_and.reduce(np.where(subtags.allowed_transitions.T, types, -1), axis=1)
    return (of_next | of_previous << _ENTITY_BEFORE | (offers != 0) * _MAY_BE_ENTITY)[:-1].astype(np.int32)


def build_lattice(
    offsets: Array, numbers: Array, modes: Array, cached: Candidates, uncached: Candidates, most: int
) -> Lattice:
    """Return the lattice of the words `numbers`, (tokens,), in these `modes`, (tokens,).

    Uncached words are numbered -1, -2, and so on. No word has more than `most` nodes.
    """
    room = len(numbers) * most + _ALWAYS_COPIED
    node_offsets = np.empty(len(numbers) + 1, np.int64)
    states = np.empty(room, np.uint16)
    emissions = np.empty(room, np.float32)
    work = np.empty((len(numbers), 4), np.int32)
    count = _build_lattice(numbers, modes, cached, uncached, work, offsets, node_offsets, states, emissions)
    return Lattice(offsets, node_offsets, states[:count], emissions[:count])


@kernel
def _build_lattice(
    numbers: Array,
    modes: Array,
    cached: Candidates,
    uncached: Candidates,
    work: Array,  # (tokens, 4)
    offsets: Array,  # This and the arrays after it are the lattice's.
    node_offsets: Array,
    states: Array,
    emissions: Array,
) -> int:
    found, counts = work, work[:, 3]  # These hold each token's row of `Candidates.words`, and its number of nodes.
    for token in range(len(numbers)):
        words = cached.words if numbers[token] >= 0 else uncached.words
        word = np.uint32(max(numbers[token], ~numbers[token]))
        found[token, FIRST] = words[word, FIRST]
        found[token, PATTERN] = words[word, PATTERN]
        found[token, OFFERS] = words[word, OFFERS] * (modes[token] != FORCED_OUTSIDE)
        counts[token] = words[word + 1, FIRST] - words[word, FIRST]
    at = np.uint64(0)
    node_offsets[0] = 0
    for i in range(len(offsets) - 1):
        last = np.uint64(offsets[i + 1])
        before = 0  # These bits are the types of entity that the token before can be in.
        for token in range(np.uint64(offsets[i]), last):
            ahead = min(token + np.uint64(_AHEAD), np.uint64(len(numbers) - 1))
            upcoming = cached.emissions if numbers[ahead] >= 0 else uncached.emissions
            _prefetch_emissions(upcoming, found[ahead, FIRST], counts[ahead])
            following = token + np.uint64(1)
            around = found[min(following, last - np.uint64(1)), OFFERS] * (following < last) | before << _ENTITY_BEFORE
            around |= _MAY_BE_ENTITY * (modes[token] != FORCED_OUTSIDE) | _EVERYTHING * (modes[token] == OPENED)
            before = (found[token, OFFERS] >> _BEGIN | found[token, OFFERS] >> _INSIDE & before) & _ANY_TYPE
            source = cached if numbers[token] >= 0 else uncached
            for done in range(0, counts[token], _AT_ONCE):
                place = found[token, FIRST] + done, found[token, PATTERN] + done
                at = _copy_useful(source, place, counts[token] - done, around, states, emissions, at)
            node_offsets[following] = at
    return np.int64(at)  # type: ignore[return-value]


@inline
def _prefetch_emissions(emissions: Array, first: int, count: int) -> None:
    prefetch(emissions, first)
    prefetch(emissions, first + (count >> 1))
    prefetch(emissions, first + count - 1)


@inline
def _copy_useful(
    source: Candidates, place: tuple[int, int], count: int, around: int, states: Array, emissions: Array, at: Any
) -> Any:
    """Copy those of up to _AT_ONCE nodes whose needs are met by the bits `around`, and return where they end."""
    first, pattern = place
    met = splat(around, source.needs)
    useful = subset_bits(load_lanes(source.needs, pattern), met)
    useful |= subset_bits(load_lanes(source.needs, pattern + LANES), met) << LANES
    useful &= (1 << min(count, _AT_ONCE)) - 1
    while True:
        short_loop()
        for _ in range(_ALWAYS_COPIED):
            node = lowest_bit(useful | 1 << _AT_ONCE)
            states[at] = source.states[np.uint64(pattern + node)]
            emissions[at] = source.emissions[np.uint64(first + node)]
            at += np.uint64(useful != 0)
            useful = without_lowest_bit(useful)
        if not useful:
            return at
