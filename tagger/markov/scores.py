"""Viterbi and forward-backward for callers who bring their own log scores."""

from typing import Any

import numpy as np

from tagger.data.arrays import Array
from tagger.lattice import Graph
from tagger.markov import checks
from tagger.markov.trellis import MOST_STATES, BestPaths, Marginals, Trellis


def viterbi(scores: Any, transitions: Any, lengths: Any = None, *, start: Any = None, end: Any = None) -> BestPaths:
    """The best path of each sequence.

    A path's score is the sum of its `scores` (samples, states), its `transitions` (from, to), and the `start` and
    `end` of its first and last state. They need not be log probabilities. Minus infinity forbids a choice.
    """
    trellis, taken_out = _trellis(scores, transitions, lengths, start, end)
    log_scores, states = trellis.best_paths()
    return BestPaths(log_scores + taken_out, states)


def forward_backward(
    scores: Any, transitions: Any, lengths: Any = None, *, start: Any = None, end: Any = None
) -> Marginals:
    """Sums over all paths, each weighted by the exponential of its score. The arguments are those of `viterbi`."""
    trellis, taken_out = _trellis(scores, transitions, lengths, start, end)
    size = trellis.graph.size
    log_scores, posteriors, steps = [], np.empty((trellis.offsets[-1], size)), np.zeros((size, size))
    for samples, batch in trellis.expectations():
        log_scores.append(batch.log_scores)
        posteriors[samples] = batch.posteriors
        steps += batch.transitions
    return Marginals(np.concatenate(log_scores) + taken_out, posteriors, steps)


def _trellis(scores: Any, transitions: Any, lengths: Any, start: Any, end: Any) -> tuple[Trellis, Array]:
    """A trellis whose steps score at most 0, so that no exponential overflows, and what that took off each sequence."""
    scores = checks.floats(scores, "scores", (None, None), also=-np.inf)
    size = checks.whole_number(scores.shape[1], "the number of states", 1, MOST_STATES)
    transitions = checks.floats(transitions, "transitions", (size, size), also=-np.inf)
    offsets = checks.sequence_offsets(lengths, len(scores))
    if start is not None or end is not None:
        scores = scores.copy()
    for name, edge, samples in (("start", start, offsets[:-1]), ("end", end, offsets[1:] - 1)):
        if edge is not None:
            scores[samples] += checks.floats(edge, name, (size,), also=-np.inf)
    top = transitions.max() if transitions.max() > -np.inf else 0.0
    graph = Graph(np.zeros(size), transitions - top, np.zeros(size))
    return Trellis(graph, offsets, scores.__getitem__), top * (np.diff(offsets) - 1)
