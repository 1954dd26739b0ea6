"""The exact n best paths.

Each path after the best leaves an earlier one at some token, going backwards, and follows the best prefix from there.
Viterbi's prefix scores give the exact cost of every such detour, so the cheapest detour left is the next best path
(after Eppstein 1998).
"""

from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array, offsets_of, ranges
from tagger.lattice.structure import Lattice, Steps, Transitions, nodes
from tagger.lattice.viterbi import Paths
from tagger.runtime.jit import inline, kernel


class RankedPaths(NamedTuple):
    nodes: Array
    """Path p is `nodes[bounds[p]:bounds[p + 1]]`."""
    bounds: Array
    scores: Array
    offsets: Array
    """Sequence i has the paths `offsets[i]:offsets[i + 1]`, best first: n of them, or all there are."""


def n_best(lattice: Lattice, transitions: Transitions, best: Paths, n: int) -> RankedPaths:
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
    steps: Steps,
    best: Paths,
    losses: Array,  # (sequences, n): against the best path, sorted
    detours: Array,  # (n, 3): for one sequence's losses, the earlier path, the token and the cell
    paths: Array,  # (n * tokens,): each sequence's n paths, one after another
) -> None:
    n = len(detours)
    for i in range(len(losses)):
        first, last = lattice.offsets[i], lattice.offsets[i + 1]
        for rank in range(n):
            if losses[i, rank] == np.inf:
                break
            shift = (n - 1) * first + rank * (last - first)
            turn = detours[rank, 1] if rank else last
            following = -1
            if rank:
                for token in range(turn + 1, last):
                    paths[token + shift] = paths[token + detours[rank, 0]]
                paths[turn + shift] = detours[rank, 2]
                following = lattice.states[detours[rank, 2]] + 0
            for token in range(turn - 1, first - 1, -1):
                chosen = best.origins[paths[token + 1 + shift]] + 0 if rank else best.nodes[token]
                paths[token + shift] = chosen
                top = best.prefixes[chosen] + _onward(steps, lattice.states[chosen], following)
                for cell in nodes(lattice, token):
                    behind = top - (best.prefixes[cell] + _onward(steps, lattice.states[cell], following))
                    loss = losses[i, rank] + max(behind, 0)
                    if cell != chosen and loss < losses[i, n - 1]:
                        place = _make_room(losses[i], detours, loss)
                        losses[i, place] = loss
                        detours[place, 0], detours[place, 1], detours[place, 2] = shift, token, cell
                following = lattice.states[chosen] + 0


@inline
def _onward(steps: Steps, state: int, following: int) -> float:
    """The score of stepping to `following`, where -1 is the end of the sequence."""
    return steps.end[state] if following < 0 else steps.matrix[state, following]


@inline
def _make_room(losses: Array, detours: Array, loss: float) -> int:
    place = len(losses) - 1
    while loss < losses[place - 1]:  # stops, since the first loss is 0
        losses[place] = losses[place - 1]
        for field in range(3):
            detours[place, field] = detours[place - 1, field]
        place -= 1
    return place
