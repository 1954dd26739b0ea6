"""This module finds, for each token, the best path that gives it another label.

The best path through a node scores forward[node] + backward[node] - emission[node], where both sums include the node
(max-marginals, by Viterbi's recurrence from each end).
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from tagger.data.arrays import Array
from tagger.lattice import Lattice, Transitions


def runner_up_paths(lattice: Lattice, transitions: Transitions, best: Array) -> Iterator[Array | None]:
    """Yield each token's runner-up path, as (tokens,) nodes, or None where no other label is possible.

    `lattice` holds one sentence, and `best` is its best path.
    """
    columns = [np.arange(first, stop) for first, stop in pairwise(lattice.node_offsets)]
    forward, previous = _max_sums(lattice, columns, transitions.log.start, transitions.log.matrix)
    backward, following = _max_sums(lattice, columns[::-1], transitions.log.end, transitions.log.matrix.T)
    labels = transitions.labels[lattice.states]
    for token, nodes in enumerate(columns):
        nodes = nodes[(labels[nodes] != labels[best[token]]) & (forward[nodes] + backward[nodes] > -np.inf)]
        if not len(nodes):
            yield None
            continue
        path = best.copy()
        path[token] = nodes[np.argmax(forward[nodes] + backward[nodes] - lattice.emissions[nodes])]
        for backpointers, step in (previous, -1), (following, 1):
            at = token
            while 0 <= at + step < len(path) and path[at] != best[at]:  # Once it has met the best path, it keeps to it.
                path[at + step] = backpointers[path[at]]
                at += step
        yield path


def _max_sums(lattice: Lattice, columns: list[Array], entry: Array, matrix: Array) -> tuple[Array, Array]:
    """Return, for each node, the best score of a path from the first column up to it, and its backpointer."""
    sums = lattice.emissions.astype(np.float64)
    backpointers = np.zeros(len(sums), np.int64)
    sums[columns[0]] += entry[lattice.states[columns[0]]]
    for before, nodes in pairwise(columns):
        ways = sums[before, None] + matrix[np.ix_(lattice.states[before], lattice.states[nodes])]
        sums[nodes] += ways.max(axis=0)
        backpointers[nodes] = before[ways.argmax(axis=0)]
    return sums, backpointers
