"""A second-order HMM runs on the first-order lattice: each plain state is split by the subtag before it.

Only pairs of subtags that recur get a state and trigrams of their own. The others share one that has bigrams.
"""

from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.lattice.structure import Lattice, nodes_at
from tagger.models.hmm.constants import SmoothingConstants
from tagger.models.hmm.counts import SparseCounts
from tagger.models.hmm.transitions import TransitionModel, back_off, count_table, worth_a_state
from tagger.runtime.jit import kernel


class StateSplit(NamedTuple):
    states: Array
    """(first-order states, subtags + 1). This is the second-order state after each subtag, or after the boundary."""
    subtags: Array
    """(first-order states,). This is each one's subtag."""

    def lattice(self, first_order: Lattice) -> Lattice:
        """Return the second-order lattice of a first-order one."""
        counts = np.diff(first_order.node_offsets)
        room = counts.sum() + counts[1:] @ counts[:-1]
        arrays = np.empty_like(first_order.node_offsets), np.empty(room, np.uint16), np.empty(room, np.float32)
        count = _split(self, first_order, Lattice(first_order.offsets, *arrays))
        return Lattice(first_order.offsets, arrays[0], arrays[1][:count], arrays[2][:count])


def second_order(
    first: TransitionModel, trigrams: SparseCounts, constants: SmoothingConstants
) -> tuple[TransitionModel, StateSplit]:
    """Return the second-order transitions, and how the states were split for them.

    P(subtag | two subtags) backs off to P(subtag | subtag), and their ratio reweighs the first-order transitions.
    """
    size = len(first.by_subtag) - 1
    before, middle, after = trigrams.fields
    split = np.zeros((len(first.matrix), size + 2), bool)  # The last column is the state after all the other subtags.
    split[:, -1] = True
    pairs = count_table(middle, before, trigrams.counts, (size, size + 1))
    split[np.divmod(worth_a_state(pairs.ravel(), constants), size + 1)] = True
    numbers = np.cumsum(split).reshape(split.shape) - 1
    parents = np.nonzero(split)[0]
    states = np.where(split, numbers, numbers[:, -1:])[:, :-1]
    subtags = np.append(first.subtags, size)[parents]

    matrix = first.matrix[np.ix_(parents, parents)] * (np.arange(len(parents)) == states[parents][:, subtags].T)
    plain = subtags[parents < size]
    shares = first.shares[parents]
    counts = count_table(states[middle, before], after, trigrams.counts * split[middle, before], (len(plain), size + 1))
    bigrams = first.by_subtag[plain]
    odds = back_off(counts, bigrams, constants.trigram_strength) / np.maximum(bigrams, 1e-30)
    matrix[: len(plain)] *= odds[:, subtags]
    matrix /= (matrix * shares).sum(axis=1, keepdims=True)
    transition_model = TransitionModel(subtags[:-1], first.words[parents[:-1]], matrix, shares, first.by_subtag)
    return transition_model, StateSplit(states.astype(np.uint16), first.subtags.astype(np.uint16))


@kernel
def _split(split: StateSplit, lattice: Lattice, out: Lattice) -> int:
    at = out.node_offsets[0] = 0
    for i in range(len(lattice.offsets) - 1):
        for token in range(lattice.offsets[i], lattice.offsets[i + 1]):
            for node in nodes_at(lattice, token):
                # The first token has only the boundary before it, and a word's own states are not split.
                is_single = token == lattice.offsets[i] or lattice.states[node] >= split.states.shape[1] - 1
                earliest = lattice.node_offsets[token] - 1 if is_single else lattice.node_offsets[token - 1]
                first = at
                for before in range(earliest, lattice.node_offsets[token]):
                    subtag_before = -1 if is_single else split.subtags[lattice.states[before]]
                    state = split.states[lattice.states[node], subtag_before]
                    place = at
                    while place > first and out.states[place - 1] > state:
                        place -= 1
                    # The states are kept in order, and each just once.
                    if place == first or out.states[place - 1] != state:
                        for later in range(at, place, -1):
                            out.states[later] = out.states[later - 1]
                        out.states[place] = state
                        out.emissions[at] = lattice.emissions[node]
                        at += 1
            out.node_offsets[token + 1] = at
    return at
