"""The lattice's recurrences over numeric sequences, where every state is a candidate at every sample."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.lattice import Lattice, Transitions, viterbi
from tagger.markov.pieces import Piece, cut
from tagger.markov.underflow import filter_paths, has_costly_steps, sum_paths
from tagger.runtime.threads import parallel_map

MOST_HIDDEN_STATES = 65_535
BATCH_CELLS = 1 << 16
_MARGINS = 256, 2048, 0
_ROUNDING = 1e-11


class BestPaths(NamedTuple):
    log_scores: Array
    """For each sequence, the score of its best path; minus infinity if it has none."""
    states: Array
    """Each sample's state on that path; -1 throughout a sequence that has none."""


class _Solved(NamedTuple):
    """What a recurrence found in one window."""

    log_scores: Array
    rows: Array
    """A state, or a probability of each, for each sample that the piece answers for."""
    message: Callable[[int], Array]
    """All that the recurrence carries across a sample of the window, as logs that have a maximum of 0."""
    steps: Array | float = 0.0


Recurrence = Callable[[Lattice, slice], _Solved]
_Tally = Callable[[slice, Array, Array], None]
"""Takes a run of samples, their rows, and the totals to add them to."""


@dataclass
class Trellis:
    """Sequences whose scores are made a piece at a time, so that they are used while still in the cache."""

    offsets: Array
    scores: Callable[[slice], Array]
    """Makes a new array of the (samples, states) log scores of a run of samples."""
    transitions: Array
    """At most 0, so that no exponential overflows."""
    start: Array | None = None
    end: Array | None = None

    def __post_init__(self) -> None:
        anywhere = np.zeros(len(self.transitions))  # a piece may start or end mid-sequence
        self.graph = Transitions(anywhere, self.transitions, anywhere)

    def best_paths(self) -> BestPaths:
        log_scores, states, _ = self._run(self._decode, np.empty(self.offsets[-1], np.int64), _place)
        if log_scores.min() == -np.inf:
            states[np.repeat(log_scores == -np.inf, np.diff(self.offsets))] = -1
        return BestPaths(log_scores, states)

    def log_scores(self) -> Array:
        return self._run(self._score, np.empty(0), lambda samples, rows, totals: None)[0]

    def filtered(self) -> Array:
        """P(state | samples up to this one)."""
        return self._run(self._filter, np.empty((self.offsets[-1], self.graph.size)), _place)[1]

    def smoothed(self, count_steps: bool = False) -> tuple[Array, Array, Array]:
        """Each sequence's log score, P(state | whole sequence), and the expected steps if they are asked for."""
        smooth = partial(self._smooth, count_steps=count_steps)
        return self._run(smooth, np.empty((self.offsets[-1], self.graph.size)), _place)

    def expected(self, totals: Array, tally: _Tally) -> tuple[Array, Array, Array]:
        """Like `smoothed`, but the posteriors are tallied in order and not kept."""
        return self._run(partial(self._smooth, count_steps=True), totals, tally)

    def _run(self, recurrence: Recurrence, totals: Array, tally: _Tally) -> tuple[Array, Array, Array]:
        """Most chains forget, so a margin stands in for the rest of a long sequence.

        That is checked: both pieces must carry the same message across a cut, or all starts again with wider margins.
        """
        for margin in (0,) if has_costly_steps(self.graph) else _MARGINS:
            log_scores = np.zeros(len(self.offsets) - 1)
            steps = np.zeros((self.graph.size, self.graph.size))
            carried = np.empty(0)
            pieces = cut(self.offsets, BATCH_CELLS // self.graph.size, margin)
            for piece, solved in zip(pieces, parallel_map(partial(self._solve, recurrence), pieces), strict=True):
                if piece.inner.start and not _agree(carried, solved.message(piece.inner.start - 1)):
                    totals[...] = 0
                    break
                if piece.samples.stop < piece.window.stop:
                    carried = solved.message(piece.inner.stop - 1)
                log_scores[piece.sequences] += solved.log_scores
                steps += solved.steps
                tally(piece.samples, solved.rows, totals)
            else:
                break
        return log_scores, totals, steps

    def _solve(self, recurrence: Recurrence, piece: Piece) -> _Solved:
        scores = self.scores(piece.window)
        if self.start is not None and piece.samples.start == piece.window.start:
            scores[piece.offsets[:-1]] += self.start
        if self.end is not None and piece.samples.stop == piece.window.stop:
            scores[piece.offsets[1:] - 1] += self.end
        shared = scores[: 2 * piece.inner.start].copy()  # a recurrence may write over its scores
        solved = recurrence(Lattice.dense(scores, piece.offsets), piece.inner)
        if piece.samples != piece.window and solved.log_scores[0] == -np.inf:  # only the whole can be impossible
            return solved._replace(message=lambda sample: np.array(np.nan))
        if len(shared):  # the piece before has scored these samples too
            overlap = recurrence(Lattice.dense(shared, np.array([0, len(shared)])), slice(0, 0))
            solved.log_scores[0] -= overlap.log_scores[0]
        return solved

    def _decode(self, lattice: Lattice, inner: slice) -> _Solved:
        paths = viterbi(lattice, self.graph)
        states = np.subtract(paths.nodes, lattice.bounds[:-1], out=paths.nodes)

        def message(sample: int) -> Array:
            prefixes = self._by_sample(paths.prefixes)[sample]
            return np.append(prefixes - prefixes.max(), -states[sample])

        return _Solved(paths.scores, states[inner], message)

    def _score(self, lattice: Lattice, inner: slice) -> _Solved:
        posterior = sum_paths(lattice, self.graph, smooth=False)
        return _Solved(posterior.log_partition, np.empty(0), partial(self._message, [posterior.sums.forward]))

    def _filter(self, lattice: Lattice, inner: slice) -> _Solved:
        posterior = filter_paths(lattice, self.graph)
        rows = posterior.filtered(self._by_sample(np.zeros(len(lattice.scores))))
        return _Solved(posterior.log_partition, rows[inner], partial(self._message, [posterior.sums.forward]))

    def _smooth(self, lattice: Lattice, inner: slice, count_steps: bool) -> _Solved:
        posterior = sum_paths(lattice, self.graph, smooth=True)
        forward, backward, weights = map(self._by_sample, posterior.sums)
        weights[: inner.start] = weights[inner.stop :] = 0  # steps into a margin are the neighbour's to count
        steps = posterior.expected_steps() if count_steps else 0.0
        rows = np.multiply(forward[inner], backward[inner], out=weights[inner])
        return _Solved(posterior.log_partition, rows, partial(self._message, [forward, backward]), steps)

    def _message(self, sums: list[Array], sample: int) -> Array:
        with np.errstate(divide="ignore"):
            logs = np.log([self._by_sample(part)[sample] for part in sums])
        return logs - logs.max(axis=1, keepdims=True)

    def _by_sample(self, nodes: Array) -> Array:
        return nodes.reshape(-1, self.graph.size)


def _place(samples: slice, rows: Array, totals: Array) -> None:
    totals[samples] = rows


def _agree(left: Array, right: Array) -> bool:
    with np.errstate(invalid="ignore"):
        return bool(((left == right) | (abs(left - right) < _ROUNDING)).all())
