"""The exact n best paths.

Each path after the best leaves an earlier one at some token, going backwards, and follows the best prefix from there.
Viterbi's prefix scores give the exact cost of every such detour, so the cheapest detour left is the next best path.
"""

from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array, offsets_of, ranges
from tagger.lattice.structure import Graph, Lattice, Steps, cells
from tagger.lattice.viterbi import Paths, onward, trace
from tagger.runtime.jit import inline, kernel


class RankedPaths(NamedTuple):
    cells: Array
    """Path p is `cells[bounds[p]:bounds[p + 1]]`."""
    bounds: Array
    scores: Array
    offsets: Array
    """Sequence i has the paths `offsets[i]:offsets[i + 1]`, best first: n of them, or all there are."""


def n_best(lattice: Lattice, graph: Graph, best: Paths, n: int) -> RankedPaths:
    lengths = np.diff(lattice.offsets)
    paths, losses = np.empty(n * lattice.offsets[-1], np.int64), np.full((len(lengths), n), np.inf)
    losses[best.scores > -np.inf, 0] = 0
    _n_best(lattice, graph.log, best.prefixes, losses, np.empty((n, 3), np.int64), paths)
    sequence, rank = np.nonzero(losses < np.inf)
    starts = n * lattice.offsets[sequence] + rank * lengths[sequence]
    found, bounds = ranges(starts, starts + lengths[sequence])
    scores = best.scores[sequence] - losses[sequence, rank]
    return RankedPaths(paths[found], bounds, scores, offsets_of((losses < np.inf).sum(axis=1)))


@kernel
def _n_best(lattice: Lattice, steps: Steps, prefixes: Array, losses: Array, detours: Array, paths: Array) -> None:
    """`losses[i]` and `detours` (earlier path, token, cell) are one queue, sorted by loss against the best path."""
    n = len(detours)
    for i in range(len(losses)):
        first, last = lattice.offsets[i], lattice.offsets[i + 1]
        for rank in range(n):
            if losses[i, rank] == np.inf:
                break
            shift, turn, following = (n - 1) * first + rank * (last - first), last, -1
            if rank:
                earlier, turn = detours[rank, 0], detours[rank, 1]
                for token in range(turn + 1, last):
                    paths[token + shift] = paths[token + earlier]
                paths[turn + shift] = detours[rank, 2]
                following = lattice.states[detours[rank, 2]] + 0
            trace(lattice, steps, prefixes, first, turn, following, paths, shift)
            for token in range(turn - 1, first - 1, -1):
                chosen = paths[token + shift]
                top = prefixes[chosen] + onward(steps, lattice.states[chosen], following)
                for cell in cells(lattice, token):
                    loss = losses[i, rank] + (top - (prefixes[cell] + onward(steps, lattice.states[cell], following)))
                    if cell != chosen and loss < losses[i, n - 1]:
                        place = _make_room(losses[i], detours, loss)
                        losses[i, place] = loss
                        detours[place, 0], detours[place, 1], detours[place, 2] = shift, token, cell
                following = lattice.states[chosen] + 0


@inline
def _make_room(losses: Array, detours: Array, loss: float) -> int:
    place = len(losses) - 1
    while loss < losses[place - 1]:  # stops, since the first loss is 0
        losses[place] = losses[place - 1]
        for field in range(3):
            detours[place, field] = detours[place - 1, field]
        place -= 1
    return place
