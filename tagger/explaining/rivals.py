"""For each token, the best path that gives it another label.

The best path through a cell scores prefix[cell] + suffix[cell] - score[cell], where both sums include the cell
(max-marginals, by Viterbi's recurrence from each end).
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from tagger.data.arrays import Array
from tagger.lattice import Lattice, Transitions


def rival_paths(lattice: Lattice, graph: Transitions, best: Array) -> Iterator[Array | None]:
    """`lattice` holds one sentence, and a path is (tokens,) of cells. None where no other label is possible."""
    columns = [np.arange(first, stop) for first, stop in pairwise(lattice.bounds)]
    prefixes, previous = _best_sums(lattice, columns, graph.log.start, graph.log.matrix)
    suffixes, following = _best_sums(lattice, columns[::-1], graph.log.end, graph.log.matrix.T)
    labels = graph.labels[lattice.states]
    for token, nodes in enumerate(columns):
        nodes = nodes[(labels[nodes] != labels[best[token]]) & (prefixes[nodes] + suffixes[nodes] > -np.inf)]
        if not len(nodes):
            yield None
            continue
        path = best.copy()
        path[token] = nodes[np.argmax(prefixes[nodes] + suffixes[nodes] - lattice.scores[nodes])]
        for links, step in (previous, -1), (following, 1):
            at = token
            while 0 <= at + step < len(path) and path[at] != best[at]:  # once it has met the best path, it keeps to it
                path[at + step] = links[path[at]]
                at += step
        yield path


def _best_sums(lattice: Lattice, columns: list[Array], entry: Array, steps: Array) -> tuple[Array, Array]:
    """For each cell, the best score of a path from the first column up to it, and that path's cell before it."""
    sums = lattice.scores.astype(np.float64)
    links = np.zeros(len(sums), np.int64)
    sums[columns[0]] += entry[lattice.states[columns[0]]]
    for before, nodes in pairwise(columns):
        ways = sums[before, None] + steps[np.ix_(lattice.states[before], lattice.states[nodes])]
        sums[nodes] += ways.max(axis=0)
        links[nodes] = before[ways.argmax(axis=0)]
    return sums, links
