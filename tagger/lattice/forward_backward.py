"""Sums over all paths, in float64 probabilities that are rescaled at each token (Rabiner 1989, section V-A)."""

import math
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.data.matrices import aligned
from tagger.lattice.step import Frontier, finish_step, first_turn, push, set_out, take_in
from tagger.lattice.structure import Lattice, Steps, Transitions, nodes
from tagger.runtime.elementary import exp
from tagger.runtime.jit import inline, kernel
from tagger.runtime.lazy import lazy
from tagger.runtime.simd import LANES, load_lanes, short_loop, splat, store_lanes

_NEGLIGIBLE = 1e-290  # a prefix this far behind is dropped, before its backward sum can overflow
_SMALL = 1e-30
_MODERATE = 40.0  # scores within this of 0 have exponentials far from both ends of float64


class Sums(NamedTuple):
    """A value for each cell, scaled so that `forward * backward` is the cell's posterior."""

    forward: Array
    """Proportional, within a token, to P(state | tokens up to this one)."""
    backward: Array
    weights: Array
    """The exponential of the cell's score, times its token's scale."""

    @staticmethod
    def empty(cell_count: int) -> "Sums":
        return Sums(*np.empty((3, cell_count)))


class Posterior:
    """The distribution over each sequence's paths. A sequence without a path has posteriors of 0, never NaN."""

    def __init__(self, lattice: Lattice, transitions: Transitions, smooth: bool = True) -> None:
        """With `smooth` off only the forward pass runs, which is enough for `log_partition` and `filtered`."""
        self.lattice = lattice
        self.transitions = transitions
        self.sums = Sums.empty(len(lattice.scores))
        self.log_partition = np.empty(len(lattice.offsets) - 1)
        """For each sequence, the log of the summed scores of its paths."""
        reverse = transitions.reverse if smooth else transitions.linear.matrix
        frontier = Frontier.empty(transitions.size, spread=transitions.spread)
        _sum_all(lattice, transitions.linear, reverse, smooth, frontier, self.sums, self.log_partition)

    @lazy
    def nodes(self) -> Array:
        """P(state | whole sequence) for each cell."""
        return self.sums.forward * self.sums.backward

    @lazy
    def pooled(self) -> Array:
        """P(label | whole sequence) for the label of each cell."""
        pooled = np.empty(len(self.lattice.scores))
        _pool(self.lattice, self.transitions.labels, self.sums, np.zeros(self.transitions.labels.max() + 1), pooled)
        return pooled

    def marginals(self, out: Array) -> Array:
        """Fill zeros of shape (tokens, labels) with P(label | whole sequence)."""
        _spread(self.lattice, self.transitions.labels, self.sums, True, out)
        return out

    def filtered(self, out: Array) -> Array:
        """Fill zeros of shape (tokens, labels) with P(label | tokens up to this one)."""
        _spread(self.lattice, self.transitions.labels, self.sums, False, out)
        return out

    def expected_steps(self) -> Array:
        """(states, states): how often each step within a sequence is taken, on average over the paths."""
        counts = aligned(self.transitions.linear.matrix.shape, 0, np.float64)
        _count_all_steps(self.lattice, self.sums, aligned(counts.shape[1:], 0, np.float64), counts)
        return (counts * self.transitions.linear.matrix)[:, : self.transitions.size]


@kernel
def _sum_all(
    lattice: Lattice, steps: Steps, reverse: Array, smooth: bool, frontier: Frontier, sums: Sums, log_partition: Array
) -> None:
    for i in range(len(log_partition)):
        first, last = lattice.offsets[i], lattice.offsets[i + 1]
        log_partition[i] = forward(lattice, steps, first, last, frontier, sums)
        if smooth:
            backward(lattice, steps, reverse, first, last, frontier, sums)


@inline
def forward(lattice: Lattice, steps: Steps, first: int, last: int, frontier: Frontier, sums: Sums) -> float:
    """forward[t, j] = weight[t, j] * sum_i(forward[t - 1, i] * step[i, j]). Return the sequence's log score."""
    alpha, _, weights = sums
    if first == last:
        return 0.0
    log_score, is_shifted = _weigh(lattice, first, last, weights)
    total = product = 1.0
    set_out(steps.start, frontier, lattice, first)
    for token in range(first, last):
        following = min(token + 1, last - 1)
        # Each token is scaled by the total of the one before, so that the division holds nothing up.
        scale = 1 / total if total else 0.0
        product *= total
        if not _SMALL < product < 1 / _SMALL:
            log_score += math.log(product)
            product = 1.0
        is_reweighed = False
        while True:
            turn = first_turn(frontier, lattice, following, False)
            live = 0
            total = 0.0
            for cell in nodes(lattice, token):
                short_loop()
                weights[cell] = weight = weights[cell] * scale
                value = frontier.reached[lattice.states[cell]] * weight
                total += value
                alpha[cell] = value = value if value > _NEGLIGIBLE else 0.0
                live = push(frontier, live, cell, value, True)
                turn = take_in(turn, steps.matrix, frontier, lattice.states[cell], cell, value, False)
            if total > _SMALL or is_reweighed:
                break
            is_reweighed = True
            log_score += _reweigh(lattice, token, frontier.reached, scale, weights)
            log_score -= _top_score(lattice, token) if is_shifted else 0.0
        finish_step(turn, steps.matrix, frontier, live, lattice, following, False)
    return log_score + math.log(product * _ending(lattice, steps, last, alpha))


@inline
def _weigh(lattice: Lattice, first: int, last: int, weights: Array) -> tuple[float, bool]:
    """weight = exp(score), less each token's top score if any score is extreme. Return what was taken off, and if."""
    own = range(np.uint64(lattice.bounds[first]), np.uint64(lattice.bounds[last]))
    is_extreme = False
    for cell in own:
        weights[cell] = lattice.scores[cell]
        is_extreme |= (abs(lattice.scores[cell]) > np.float32(_MODERATE)) & (lattice.scores[cell] > -np.inf)
    taken_off = 0.0
    for token in range(first, last if is_extreme else first):
        top = _top_score(lattice, token)
        taken_off += top
        for cell in nodes(lattice, token):
            short_loop()
            weights[cell] -= top
    for cell in own:
        weights[cell] = exp(weights[cell])
    return taken_off, is_extreme


@inline
def _top_score(lattice: Lattice, token: int) -> float:
    top = np.float32(-np.inf)
    for cell in nodes(lattice, token):
        short_loop()
        top = lattice.scores[cell] if lattice.scores[cell] > top else top
    return np.float64(top) if top > -np.inf else 0.0


@inline
def _reweigh(lattice: Lattice, token: int, reached: Array, scale: float, weights: Array) -> float:
    """Weigh a token against its best reachable cell, where its best cell is out of reach. Return that log score."""
    top = -np.inf
    for cell in nodes(lattice, token):
        short_loop()
        if reached[lattice.states[cell]] > _NEGLIGIBLE:  # to make up for less would take an infinite weight
            top = max(top, math.log(reached[lattice.states[cell]] * scale) + lattice.scores[cell])
    for cell in nodes(lattice, token):
        short_loop()
        reachable = reached[lattice.states[cell]] > _NEGLIGIBLE and top > -np.inf
        weights[cell] = math.exp(lattice.scores[cell] - top) if reachable else 0.0
    return top


@inline
def _ending(lattice: Lattice, steps: Steps, last: int, alpha: Array) -> float:
    total = 0.0
    for cell in nodes(lattice, last - 1):
        short_loop()
        total += alpha[cell] * steps.end[lattice.states[cell]]
    return total


@inline
def backward(
    lattice: Lattice, steps: Steps, reverse: Array, first: int, last: int, frontier: Frontier, sums: Sums
) -> None:
    """backward[t, i] = sum_j(step[i, j] * weight[t + 1, j] * backward[t + 1, j]), once `forward` has run."""
    alpha, beta, weights = sums
    if first == last:
        return
    total = _ending(lattice, steps, last, alpha)
    for cell in nodes(lattice, last - 1):
        short_loop()
        frontier.reached[lattice.states[cell]] = steps.end[lattice.states[cell]] / total if total else 0.0
    for token in range(last - 1, first - 1, -1):
        previous = max(token - 1, first)
        turn = first_turn(frontier, lattice, previous, False)
        live = 0
        for cell in nodes(lattice, token):
            state = lattice.states[cell]
            value = frontier.reached[state]
            beta[cell] = value = value if alpha[cell] > 0 else 0.0
            live = push(frontier, live, cell, weights[cell] * value, True)
            turn = take_in(turn, reverse, frontier, state, cell, weights[cell] * value, False)
        finish_step(turn, reverse, frontier, live, lattice, previous, False)


@inline
def count_steps(lattice: Lattice, sums: Sums, token: int, amount: float, by_state: Array, counts: Array) -> None:
    """Add `amount` times the posterior of each step into `token`, still to be multiplied by the step's own value.

    `counts` is shaped as a graph's matrix. `by_state`, (states and more,), is zeros, and is left so.
    """
    for cell in nodes(lattice, token):
        short_loop()
        by_state[lattice.states[cell]] = amount * sums.weights[cell] * sums.backward[cell]
    first = -LANES
    for cell in nodes(lattice, token):
        short_loop()
        if lattice.states[cell] >= first + LANES:
            first = lattice.states[cell] + 0
            ahead = load_lanes(by_state, first)
            for before in nodes(lattice, token - 1):
                short_loop()
                at = lattice.states[before] * counts.shape[1] + first
                store_lanes(counts, at, load_lanes(counts, at) + splat(sums.forward[before], counts) * ahead)
            store_lanes(by_state, first, splat(0.0, by_state))


@kernel
def _count_all_steps(lattice: Lattice, sums: Sums, by_state: Array, counts: Array) -> None:
    for i in range(len(lattice.offsets) - 1):
        for token in range(lattice.offsets[i] + 1, lattice.offsets[i + 1]):
            count_steps(lattice, sums, token, 1.0, by_state, counts)


@kernel
def _pool(lattice: Lattice, labels: Array, sums: Sums, by_label: Array, pooled: Array) -> None:
    """`labels` is (states,), `by_label` (labels,) of zeros, and `pooled` (cells,)."""
    for token in range(len(lattice.bounds) - 1):
        for cell in nodes(lattice, token):
            short_loop()
            by_label[labels[lattice.states[cell]]] += sums.forward[cell] * sums.backward[cell]
        for cell in nodes(lattice, token):
            short_loop()
            pooled[cell] = min(by_label[labels[lattice.states[cell]]], 1.0)
        for cell in nodes(lattice, token):
            short_loop()
            by_label[labels[lattice.states[cell]]] = 0.0


@kernel
def _spread(lattice: Lattice, labels: Array, sums: Sums, smooth: bool, out: Array) -> None:
    """`labels` is (states,), and `out` (tokens, labels) of zeros."""
    for token in range(len(out)):
        total = 0.0
        if not smooth:
            for cell in nodes(lattice, token):
                short_loop()
                total += sums.forward[cell]
        scale = 1 / total if total else 0.0
        for cell in nodes(lattice, token):
            short_loop()
            label = np.uint32(labels[lattice.states[cell]])
            out[token, label] += sums.forward[cell] * (sums.backward[cell] if smooth else scale)
