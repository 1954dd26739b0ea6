"""This module offers Viterbi and forward-backward to callers who bring their own log scores."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tagger.data.arrays import Array
from tagger.markov import checks
from tagger.markov.trellis import MOST_HIDDEN_STATES, BestPaths, Trellis


class Marginals(NamedTuple):
    log_scores: Array
    """(sequences,). This is the log partition function, or minus infinity where there is no path."""
    posteriors: Array
    """(samples, states). This is P(state | whole sequence), and 0 throughout a sequence that has no path."""
    transitions: Array
    """(states, states). This is the expected number of transitions from a row's state to a column's, in all."""


def viterbi(
    scores: ArrayLike,
    transitions: ArrayLike,
    lengths: ArrayLike | None = None,
    *,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
) -> BestPaths:
    """Return the best path of each sequence.

    A path's score is the sum of its `scores` (samples, states), its `transitions` (from, to), and the `start` and
    `end` of its first and last state. They need not be log probabilities. Minus infinity forbids a choice.
    """
    trellis, taken_out = _trellis(scores, transitions, lengths, start, end)
    log_scores, states = trellis.best_paths()
    return BestPaths(log_scores + taken_out, states)


def forward_backward(
    scores: ArrayLike,
    transitions: ArrayLike,
    lengths: ArrayLike | None = None,
    *,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
) -> Marginals:
    """Sum over all paths, each weighted by the exponential of its score. The arguments are those of `viterbi`."""
    trellis, taken_out = _trellis(scores, transitions, lengths, start, end)
    log_scores, posteriors, transition_counts = trellis.smoothed(count_transitions=True)
    return Marginals(log_scores + taken_out, posteriors, transition_counts)


def _trellis(
    scores: ArrayLike, transitions: ArrayLike, lengths: ArrayLike | None, start: ArrayLike | None, end: ArrayLike | None
) -> tuple[Trellis, Array]:
    """Return a trellis whose transitions score at most 0, and what that shift took off each sequence's score."""
    scores = checks.as_floats(scores, "scores", (None, None), also=-np.inf)
    size = checks.whole_number(scores.shape[1], "the number of states", 1, MOST_HIDDEN_STATES)
    transitions = checks.as_floats(transitions, "transitions", (size, size), also=-np.inf)
    offsets = checks.sequence_offsets(lengths, len(scores))
    start = None if start is None else checks.as_floats(start, "start", (size,), also=-np.inf)
    end = None if end is None else checks.as_floats(end, "end", (size,), also=-np.inf)
    top = transitions.max() if transitions.max() > -np.inf else 0.0
    trellis = Trellis(offsets, lambda samples: scores[samples].copy(), transitions - top, start, end)
    return trellis, top * (np.diff(offsets) - 1)
