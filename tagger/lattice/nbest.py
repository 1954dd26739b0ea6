"""This module finds the exact n best paths.

Read backwards, each path after the best leaves an earlier one at some token, and follows the backpointers from there.
Viterbi's deltas give the exact cost of every such sidetrack, so the cheapest one left is the next best path (after
Eppstein 1998).
"""

from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array, offsets_of, ranges
from tagger.lattice.structure import Lattice, Potentials, Transitions, nodes_at
from tagger.lattice.viterbi import Paths
from tagger.runtime.jit import inline, kernel


class RankedPaths(NamedTuple):
    nodes: Array
    """Path p has the nodes `nodes[bounds[p]:bounds[p + 1]]`."""
    bounds: Array
    scores: Array
    offsets: Array
    """Sequence i has the paths `offsets[i]:offsets[i + 1]`, best first. They are n, or all that there are."""


def n_best(lattice: Lattice, transitions: Transitions, best: Paths, n: int) -> RankedPaths:
    """Return each sequence's `n` best paths, given Viterbi's result `best`."""
    lengths = np.diff(lattice.offsets)
    paths = np.empty(n * lattice.offsets[-1], np.int64)
    losses = np.full((len(lengths), n), np.inf)
    losses[best.scores > -np.inf, 0] = 0
    _n_best(lattice, transitions.log, best, losses, np.empty((n, 3), np.int64), paths)
    sequence, rank = np.nonzero(losses < np.inf)
    starts = n * lattice.offsets[sequence] + rank * lengths[sequence]
    found, bounds = ranges(starts, starts + lengths[sequence])
    scores = best.scores[sequence] - losses[sequence, rank]
    return RankedPaths(paths[found], bounds, scores, offsets_of((losses < np.inf).sum(axis=1)))


@kernel
def _n_best(
    lattice: Lattice,
    transitions: Potentials,
    best: Paths,
    losses: Array,  # (sequences, n)
    sidetracks: Array,  # (n, 3) scratch
    paths: Array,  # (n * tokens,)
) -> None:
    """Write each sequence's n paths one after another, and how far each is behind the best into `losses`.

    A sidetrack is the place of the earlier path in `paths`, the token at which it is left, and the new node there.
    """
    n = len(sidetracks)
    for i in range(len(losses)):
        first, last = lattice.offsets[i], lattice.offsets[i + 1]
        for rank in range(n):
            if losses[i, rank] == np.inf:
                break
            shift = (n - 1) * first + rank * (last - first)
            branch = sidetracks[rank, 1] if rank else last
            following = -1
            if rank:
                for token in range(branch + 1, last):
                    paths[token + shift] = paths[token + sidetracks[rank, 0]]
                paths[branch + shift] = sidetracks[rank, 2]
                following = lattice.states[sidetracks[rank, 2]] + 0
            for token in range(branch - 1, first - 1, -1):
                chosen = best.backpointers[paths[token + 1 + shift]] + 0 if rank else best.nodes[token]
                paths[token + shift] = chosen
                top = best.delta[chosen] + _transition_score(transitions, lattice.states[chosen], following)
                for node in nodes_at(lattice, token):
                    behind = top - (best.delta[node] + _transition_score(transitions, lattice.states[node], following))
                    loss = losses[i, rank] + max(behind, 0)
                    if node != chosen and loss < losses[i, n - 1]:
                        place = _insertion_point(losses[i], sidetracks, loss)
                        losses[i, place] = loss
                        sidetracks[place, 0], sidetracks[place, 1], sidetracks[place, 2] = shift, token, node
                following = lattice.states[chosen] + 0


@inline
def _transition_score(transitions: Potentials, state: int, following: int) -> float:
    """Return the score of the transition to `following`, where -1 is the end of the sequence."""
    return transitions.end[state] if following < 0 else transitions.matrix[state, following]


@inline
def _insertion_point(losses: Array, sidetracks: Array, loss: float) -> int:
    """Shift the greater losses and their sidetracks down, dropping the last, and return the place for `loss`."""
    place = len(losses) - 1
    while loss < losses[place - 1]:  # This stops, since the first loss is 0.
        losses[place] = losses[place - 1]
        for field in range(3):
            sidetracks[place, field] = sidetracks[place - 1, field]
        place -= 1
    return place
