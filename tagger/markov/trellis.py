"""The lattice's recurrences over numeric sequences, where every state is a candidate at every sample."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from tagger.data.arrays import Array, batches
from tagger.lattice import Graph, Lattice, Posterior, viterbi
from tagger.runtime.errors import InputError
from tagger.runtime.threads import parallel_map

Result = TypeVar("Result")

MOST_STATES = 65_535
BATCH_CELLS = 1 << 16

# The sums drop a state that falls some 600 behind the leader, in log score. That can only matter where a step costs
# nearly as much, since otherwise the leader can take whatever path the dropped state had ahead of it.
_COSTLY_STEP = -400.0
_SAFE_LEAD = 500.0
_VISIBLE_LEAD = 30.0


class BestPaths(NamedTuple):
    log_scores: Array
    """For each sequence, the score of its best path; minus infinity if it has none."""
    states: Array
    """Each sample's state on that path; -1 throughout a sequence that has none."""


class Marginals(NamedTuple):
    log_scores: Array
    """For each sequence, the log of the summed exponentials of its paths' scores; minus infinity if it has none."""
    posteriors: Array
    """(samples, states): P(state | whole sequence); 0 throughout a sequence that has no path."""
    transitions: Array
    """(states, states): the expected number of steps from a row's state to a column's, over all sequences."""


@dataclass
class Trellis:
    """Sequences whose scores are made a batch at a time, so that they are used while still in the cache."""

    graph: Graph
    offsets: Array
    scores: Callable[[slice], Array]
    """The (samples, states) log scores of a run of samples."""

    def best_paths(self) -> BestPaths:
        states = np.empty(self.offsets[-1], np.int64)

        def decode(samples: slice, lattice: Lattice) -> Array:
            paths = viterbi(lattice, self.graph)
            np.subtract(paths.cells, lattice.bounds[:-1], out=states[samples])
            if paths.scores.min() == -np.inf:
                states[samples][np.repeat(paths.scores == -np.inf, np.diff(lattice.offsets))] = -1
            return paths.scores

        return BestPaths(np.concatenate(list(self._map(decode))), states)

    def log_scores(self) -> Array:
        return np.concatenate(list(self._map(lambda _, lattice: self._posterior(lattice, smooth=False).log_scores)))

    def smoothed(self) -> tuple[Array, Array]:
        """Each sequence's log score, and P(state | whole sequence)."""
        posteriors = np.empty((self.offsets[-1], self.graph.size))

        def smooth(samples: slice, lattice: Lattice) -> Array:
            posterior = self._posterior(lattice)
            np.multiply(posterior.sums.forward, posterior.sums.backward, out=posteriors[samples].reshape(-1))
            return posterior.log_scores

        return np.concatenate(list(self._map(smooth))), posteriors

    def filtered(self) -> Array:
        """P(state | samples up to this one)."""
        posteriors = np.zeros((self.offsets[-1], self.graph.size))

        def forward(samples: slice, lattice: Lattice) -> None:
            posterior = Posterior(lattice, self.graph, smooth=False)
            posterior.filtered(posteriors[samples])
            if self._may_have_lost_paths(posterior):
                prefixes = viterbi(lattice, self.graph).prefixes.reshape(-1, self.graph.size)
                leading = prefixes > prefixes.max(axis=1, keepdims=True) - _VISIBLE_LEAD
                if len(lost := np.flatnonzero((leading & (posteriors[samples] == 0)).any(axis=1))):
                    raise InputError(
                        f"cannot filter sample {samples.start + lost[0]}: it revives a state whose probability had "
                        "fallen below 1e-260; give every transition a probability of at least 1e-100"
                    )

        list(self._map(forward))
        return posteriors

    def expectations(self) -> Iterator[tuple[slice, Marginals]]:
        """The marginals of each batch of samples, in order."""

        def expect(samples: slice, lattice: Lattice) -> tuple[slice, Marginals]:
            posterior = self._posterior(lattice)
            posteriors = posterior.cells.reshape(-1, self.graph.size)
            return samples, Marginals(posterior.log_scores, posteriors, posterior.expected_steps())

        return self._map(expect)

    def _map(self, job: Callable[[slice, Lattice], Result]) -> Iterator[Result]:
        def run(sequences: slice) -> Result:
            offsets = self.offsets[sequences.start : sequences.stop + 1]
            samples = slice(offsets[0], offsets[-1])
            return job(samples, Lattice.dense(self.scores(samples), offsets - offsets[0]))

        return parallel_map(run, batches(self.offsets, BATCH_CELLS // self.graph.size))

    def _posterior(self, lattice: Lattice, smooth: bool = True) -> Posterior:
        """Where the sums dropped the best path, sum again without the early leaders, which lose to it in the end."""
        posterior = Posterior(lattice, self.graph, smooth)
        if not self._may_have_lost_paths(posterior):
            return posterior
        best = viterbi(lattice, self.graph)
        lost = np.minimum.reduceat(posterior.sums.forward[best.cells], lattice.offsets[:-1]) == 0
        if (lost := lost & (best.scores > -np.inf)).any():
            ceilings = best.prefixes[best.cells] + np.where(lost, _SAFE_LEAD, np.inf).repeat(np.diff(lattice.offsets))
            allowed = best.prefixes <= np.nan_to_num(ceilings, nan=np.inf).repeat(self.graph.size)
            posterior = Posterior(lattice.masked(allowed), self.graph, smooth)
        if (posterior.log_scores < best.scores - 1e-9 * (1 + abs(best.scores))).any():
            raise InputError(
                "a best path takes a transition that scores over 600 below the highest, which is too wide a range "
                "to sum over; scale the scores down, or forbid the transition with -inf"
            )
        return posterior

    def _may_have_lost_paths(self, posterior: Posterior) -> bool:
        costly = self.graph.log.matrix[:, : self.graph.size].min() < _COSTLY_STEP
        return bool(costly and not posterior.sums.forward.all())
