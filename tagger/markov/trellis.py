"""This module runs the lattice's recurrences on numeric sequences, where every sample may be in any state."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.lattice import Lattice, Transitions, viterbi
from tagger.markov.pieces import Piece, cut
from tagger.markov.underflow import filter_paths, has_rare_transitions, sum_paths
from tagger.runtime.threads import parallel_map

MOST_HIDDEN_STATES = 65_535
BATCH_NODES = 1 << 16
_MARGINS = 256, 2048, 0
_ROUNDING = 1e-11


class BestPaths(NamedTuple):
    log_scores: Array
    """(sequences,). This is the score of each best path, or minus infinity where there is none."""
    states: Array
    """(samples,). These are the states on those paths, and -1 throughout a sequence that has none."""


class _Result(NamedTuple):
    """This is what a recurrence found in one piece's window."""

    log_scores: Array
    rows: Array
    """Each of the piece's own samples has a state here, or a probability of each state."""
    message: Callable[[int], Array]
    """This returns all that the recurrence carries across a sample of the window, as logs with a maximum of 0."""
    transition_counts: Array | float = 0.0


Recurrence = Callable[[Lattice, slice], _Result]
_Accumulate = Callable[[slice, Array, Array], None]
"""Such a function takes a run of samples, their rows, and the totals to add them to."""


@dataclass
class Trellis:
    """A trellis scores its sequences a piece at a time, so that the scores are used while still in the cache."""

    offsets: Array
    scores: Callable[[slice], Array]
    """This returns a new array of the emission scores, (samples, states), for a run of samples."""
    matrix: Array
    """(states, states). These log transition scores are at most 0, so that no exponential overflows."""
    start: Array | None = None
    end: Array | None = None

    def __post_init__(self) -> None:
        anywhere = np.zeros(len(self.matrix))  # A piece may start or end in the middle of a sequence.
        self.transitions = Transitions(anywhere, self.matrix, anywhere)

    def best_paths(self) -> BestPaths:
        log_scores, states, _ = self._run(self._decode, np.empty(self.offsets[-1], np.int64), _place)
        if log_scores.min() == -np.inf:
            states[np.repeat(log_scores == -np.inf, np.diff(self.offsets))] = -1
        return BestPaths(log_scores, states)

    def log_scores(self) -> Array:
        return self._run(self._score, np.empty(0), lambda samples, rows, totals: None)[0]

    def filtered(self) -> Array:
        """Return P(state | samples up to this one), as (samples, states)."""
        return self._run(self._filter, np.empty((self.offsets[-1], self.transitions.size)), _place)[1]

    def smoothed(self, count_transitions: bool = False) -> tuple[Array, Array, Array]:
        """Return each sequence's log partition, P(state | whole sequence), and any expected transitions."""
        smooth = partial(self._smooth, count_transitions=count_transitions)
        return self._run(smooth, np.empty((self.offsets[-1], self.transitions.size)), _place)

    def expected(self, totals: Array, accumulate: _Accumulate) -> tuple[Array, Array, Array]:
        """Do as `smoothed` does, but add the posteriors to `totals` in order instead of keeping them."""
        return self._run(partial(self._smooth, count_transitions=True), totals, accumulate)

    def _run(self, recurrence: Recurrence, totals: Array, accumulate: _Accumulate) -> tuple[Array, Array, Array]:
        """Run a recurrence over all pieces. Return the log scores, the totals and the expected transitions.

        Most chains forget their past, so an overlap stands in for the rest of a long sequence. That is checked: both
        pieces must carry the same message across a cut, or all starts again with wider overlaps.
        """
        for margin in (0,) if has_rare_transitions(self.transitions) else _MARGINS:
            log_scores = np.zeros(len(self.offsets) - 1)
            transition_counts = np.zeros((self.transitions.size, self.transitions.size))
            carried = np.empty(0)
            pieces = cut(self.offsets, BATCH_NODES // self.transitions.size, margin)
            for piece, result in zip(pieces, parallel_map(partial(self._run_piece, recurrence), pieces), strict=True):
                if piece.inner.start and not _agree(carried, result.message(piece.inner.start - 1)):
                    totals[...] = 0
                    break
                if piece.samples.stop < piece.window.stop:
                    carried = result.message(piece.inner.stop - 1)
                log_scores[piece.sequences] += result.log_scores
                transition_counts += result.transition_counts
                accumulate(piece.samples, result.rows, totals)
            else:
                break
        return log_scores, totals, transition_counts

    def _run_piece(self, recurrence: Recurrence, piece: Piece) -> _Result:
        scores = self.scores(piece.window)
        if self.start is not None and piece.samples.start == piece.window.start:
            scores[piece.offsets[:-1]] += self.start
        if self.end is not None and piece.samples.stop == piece.window.stop:
            scores[piece.offsets[1:] - 1] += self.end
        shared = scores[: 2 * piece.inner.start]
        result = recurrence(Lattice.dense(scores, piece.offsets), piece.inner)
        # A piece cannot tell that the whole sequence is impossible.
        if piece.samples != piece.window and result.log_scores[0] == -np.inf:
            return result._replace(message=lambda sample: np.array(np.nan))
        if len(shared):  # The piece before has scored these samples too.
            overlap = recurrence(Lattice.dense(shared, np.array([0, len(shared)])), slice(0, 0))
            result.log_scores[0] -= overlap.log_scores[0]
        return result

    def _decode(self, lattice: Lattice, inner: slice) -> _Result:
        paths = viterbi(lattice, self.transitions)
        states = np.subtract(paths.nodes, lattice.node_offsets[:-1], out=paths.nodes)

        def message(sample: int) -> Array:
            delta = self._by_sample(paths.delta)[sample]
            return np.append(delta - delta.max(), -states[sample])

        return _Result(paths.scores, states[inner], message)

    def _score(self, lattice: Lattice, inner: slice) -> _Result:
        posterior = sum_paths(lattice, self.transitions, smooth=False)
        return _Result(posterior.log_partition, np.empty(0), partial(self._message, [posterior.chart.alpha]))

    def _filter(self, lattice: Lattice, inner: slice) -> _Result:
        posterior = filter_paths(lattice, self.transitions)
        rows = posterior.filtered(self._by_sample(np.zeros(len(lattice.emissions))))
        return _Result(posterior.log_partition, rows[inner], partial(self._message, [posterior.chart.alpha]))

    def _smooth(self, lattice: Lattice, inner: slice, count_transitions: bool) -> _Result:
        posterior = sum_paths(lattice, self.transitions, smooth=True)
        alpha, beta, exp_emissions = map(self._by_sample, posterior.chart)
        # The neighbour counts the transitions into a margin.
        exp_emissions[: inner.start] = exp_emissions[inner.stop :] = 0
        transition_counts = posterior.expected_transitions() if count_transitions else 0.0
        rows = np.multiply(alpha[inner], beta[inner], out=exp_emissions[inner])
        return _Result(posterior.log_partition, rows, partial(self._message, [alpha, beta]), transition_counts)

    def _message(self, sums: list[Array], sample: int) -> Array:
        with np.errstate(divide="ignore"):
            logs = np.log([self._by_sample(part)[sample] for part in sums])
        return logs - logs.max(axis=1, keepdims=True)

    def _by_sample(self, nodes: Array) -> Array:
        return nodes.reshape(-1, self.transitions.size)


def _place(samples: slice, rows: Array, totals: Array) -> None:
    totals[samples] = rows


def _agree(left: Array, right: Array) -> bool:
    with np.errstate(invalid="ignore"):
        return bool(((left == right) | (abs(left - right) < _ROUNDING)).all())
