"""Viterbi for a handful of states, where the lattice's sparse, vectorised step is mostly overhead."""

import numpy as np

from tagger.data.arrays import Array
from tagger.lattice import Lattice, Transitions
from tagger.lattice.viterbi import Paths
from tagger.runtime.jit import kernel

FEW_STATES = 4


def unrolled_viterbi(lattice: Lattice, graph: Transitions) -> Paths:
    """The lattice's `viterbi`, for a dense lattice whose graph has no scores for starting and ending.

    The prefixes are written over the lattice's scores: fresh memory would cost as much as the recurrence.
    """
    scores = lattice.scores.reshape(-1, graph.size)
    paths = Paths(np.empty(len(scores), np.int64), np.empty(len(lattice.offsets) - 1), lattice.scores, np.empty(0))
    _decode((0,) * graph.size, lattice.offsets, graph.log.matrix, scores, paths.nodes, paths.scores)
    return paths


@kernel
def _decode(
    unrolling: tuple[int, ...],  # (states,): a tuple's length is known to the compiler
    offsets: Array,  # (sequences + 1,)
    steps: Array,  # (states, states or more)
    prefixes: Array,  # (samples, states): the scores, at first
    nodes: Array,  # (samples,)
    totals: Array,  # (sequences,)
) -> None:
    """prefix[t, j] = score[t, j] + max_i(prefix[t - 1, i] + step[i, j]) (Rabiner 1989, section III-B)

    Until the way back, `nodes[t]` holds each state's best predecessor, a byte for each. They are found by arithmetic,
    since a branch on noisy scores is mispredicted half the time.
    """
    size = len(unrolling)
    for sequence in range(len(totals)):
        first, last = offsets[sequence], offsets[sequence + 1]
        taken_off = 0.0
        for t in range(first + 1, last):
            now, before = np.uint64(t), np.uint64(t - 1)
            pointers = 0
            for j in range(size):
                top = prefixes[before, 0] + steps[0, j]
                best = 0
                for i in range(1, size):
                    value = prefixes[before, i] + steps[i, j]
                    best = max(best, i * (value > top))
                    top = value if value > top else top
                prefixes[now, j] += top
                pointers |= best << 8 * j
            nodes[now] = pointers
            if (t - first) % 16 == 15:  # back near zero, where rounding is small
                top = -np.inf
                for j in range(size):
                    top = max(top, prefixes[now, j])
                if top > -np.inf:
                    taken_off += top
                    for j in range(size):
                        prefixes[now, j] -= top

        state = 0
        for j in range(size):
            state = j if prefixes[last - 1, j] > prefixes[last - 1, state] else state
        totals[sequence] = taken_off + prefixes[last - 1, state]
        for t in range(last - 1, first - 1, -1):
            previous = nodes[t] >> 8 * state & 0xFF
            nodes[t] = t * size + state
            state = previous
