"""Second order, on the first-order lattice: each plain state is split by the role that came before it.

Only pairs of roles that recur get a state and trigrams of their own. The others share one that has bigrams.
"""

from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.lattice.structure import Lattice, nodes
from tagger.models.hmm.constants import SmoothingConstants
from tagger.models.hmm.counts import Tally
from tagger.models.hmm.transitions import TransitionModel, back_off, count_table, worth_a_state
from tagger.runtime.jit import kernel


class StateSplit(NamedTuple):
    states: Array
    """(first-order states, roles + 1): the second-order state, given the role before or the sentence's edge."""
    roles: Array
    """Each first-order state's role."""

    def lattice(self, first_order: Lattice) -> Lattice:
        counts = np.diff(first_order.bounds)
        room = counts.sum() + counts[1:] @ counts[:-1]
        arrays = np.empty_like(first_order.bounds), np.empty(room, np.uint16), np.empty(room, np.float32)
        count = _split(self, first_order, Lattice(first_order.offsets, *arrays))
        return Lattice(first_order.offsets, arrays[0], arrays[1][:count], arrays[2][:count])


def second_order(
    first: TransitionModel, trigrams: Tally, constants: SmoothingConstants
) -> tuple[TransitionModel, StateSplit]:
    """P(role | two roles) backs off to P(role | role), and its odds against that reweigh the first-order steps."""
    size = len(first.by_role) - 1
    before, middle, after = trigrams.fields
    split = np.zeros((len(first.steps), size + 2), bool)  # the last column is the state for all other roles before
    split[:, -1] = True
    pairs = count_table(middle, before, trigrams.counts, (size, size + 1))
    split[np.divmod(worth_a_state(pairs.ravel(), constants), size + 1)] = True
    numbers = np.cumsum(split).reshape(split.shape) - 1
    origins = np.nonzero(split)[0]
    states = np.where(split, numbers, numbers[:, -1:])[:, :-1]
    roles = np.append(first.roles, size)[origins]

    steps = first.steps[np.ix_(origins, origins)] * (np.arange(len(origins)) == states[origins][:, roles].T)
    plain = roles[origins < size]
    shares = first.shares[origins]
    counts = count_table(states[middle, before], after, trigrams.counts * split[middle, before], (len(plain), size + 1))
    odds = back_off(counts, first.by_role[plain], constants.trigram_strength) / np.maximum(first.by_role[plain], 1e-30)
    steps[: len(plain)] *= odds[:, roles]
    steps /= (steps * shares).sum(axis=1, keepdims=True)
    transition_model = TransitionModel(roles[:-1], first.words[origins[:-1]], steps, shares, first.by_role)
    return transition_model, StateSplit(states.astype(np.uint16), first.roles.astype(np.uint16))


@kernel
def _split(split: StateSplit, lattice: Lattice, out: Lattice) -> int:
    at = out.bounds[0] = 0
    for i in range(len(lattice.offsets) - 1):
        for token in range(lattice.offsets[i], lattice.offsets[i + 1]):
            for cell in nodes(lattice, token):
                # The first token has only the edge before it, and a word's own states are not split.
                is_single = token == lattice.offsets[i] or lattice.states[cell] >= split.states.shape[1] - 1
                earliest = lattice.bounds[token] - 1 if is_single else lattice.bounds[token - 1]
                first = at
                for before in range(earliest, lattice.bounds[token]):
                    role_before = -1 if is_single else split.roles[lattice.states[before]]
                    state = split.states[lattice.states[cell], role_before]
                    place = at
                    while place > first and out.states[place - 1] > state:
                        place -= 1
                    if place == first or out.states[place - 1] != state:  # kept in order, and each just once
                        for later in range(at, place, -1):
                            out.states[later] = out.states[later - 1]
                        out.states[place] = state
                        out.scores[at] = lattice.scores[cell]
                        at += 1
            out.bounds[token + 1] = at
    return at
