"""This module runs forward-backward in float64, rescaled at each token (Rabiner 1989, section V-A)."""

import math
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.data.matrices import aligned
from tagger.lattice.step import Frontier, accumulate, finish_step, initialise, push, start_step
from tagger.lattice.structure import Lattice, Potentials, Transitions, nodes_at
from tagger.runtime.elementary import exp
from tagger.runtime.jit import fixed_kernel, inline, kernel
from tagger.runtime.lazy import lazy
from tagger.runtime.simd import LANES, load_lanes, short_loop, splat, store_lanes

_NEGLIGIBLE = 1e-290  # A smaller alpha is set to 0, before its beta can overflow.
_SMALL = 1e-30
_MODERATE = 40.0  # Scores within this of 0 have exponentials far from both ends of float64.


class Chart(NamedTuple):
    """The chart holds three arrays of (nodes,), scaled so that `alpha * beta` is each node's marginal."""

    alpha: Array
    """Within a token, this is proportional to P(state | tokens up to this one)."""
    beta: Array
    exp_emissions: Array
    """This is the exponential of the node's emission score, times its token's scaling factor."""

    @staticmethod
    def empty(node_count: int) -> "Chart":
        return Chart(np.empty(node_count), np.empty(node_count), np.empty(node_count))


class Posterior:
    """This is the distribution over each sequence's paths. One without a path has marginals of 0, never NaN."""

    def __init__(self, lattice: Lattice, transitions: Transitions, smooth: bool = True) -> None:
        """With `smooth` off only the forward pass runs, which is enough for `log_partition` and `filtered`."""
        self.lattice = lattice
        self.transitions = transitions
        self.chart = Chart.empty(len(lattice.emissions))
        self.log_partition = np.empty(len(lattice.offsets) - 1)
        """(sequences,). This is the log of the summed exponentials of all the paths' scores."""
        transposed = transitions.exp_transposed if smooth else transitions.exp.matrix
        frontier = Frontier.scratch(transitions.size, band=transitions.band)
        _forward_backward(lattice, transitions.exp, transposed, smooth, frontier, self.chart, self.log_partition)

    @lazy
    def node_marginals(self) -> Array:
        """Return P(state | whole sequence) for each node, as (nodes,)."""
        return self.chart.alpha * self.chart.beta

    @lazy
    def label_marginals(self) -> Array:
        """Return P(label | whole sequence) for the label of each node, as (nodes,)."""
        label_marginals = np.empty(len(self.lattice.emissions))
        labels = self.transitions.labels
        _label_marginals(self.lattice, labels, self.chart, np.zeros(labels.max() + 1), label_marginals)
        return label_marginals

    def marginals(self, out: Array) -> Array:
        """Fill zeros of shape (tokens, labels) with P(label | whole sequence)."""
        _write_marginals(self.lattice, self.transitions.labels, self.chart, True, out)
        return out

    def filtered(self, out: Array) -> Array:
        """Fill zeros of shape (tokens, labels) with P(label | tokens up to this one)."""
        _write_marginals(self.lattice, self.transitions.labels, self.chart, False, out)
        return out

    def expected_transitions(self) -> Array:
        """Return the expected number of each transition within the sequences, as (states, states)."""
        counts = aligned(self.transitions.exp.matrix.shape, 0, np.float64)
        _count_all_transitions(self.lattice, self.chart, aligned(counts.shape[1:], 0, np.float64), counts)
        return (counts * self.transitions.exp.matrix)[:, : self.transitions.size]


@fixed_kernel
def _forward_backward(
    lattice: Lattice,
    transitions: Potentials,
    transposed: Array,
    smooth: bool,
    frontier: Frontier,
    chart: Chart,
    log_partition: Array,
) -> None:
    for i in range(len(log_partition)):
        first, last = lattice.offsets[i], lattice.offsets[i + 1]
        log_partition[i] = forward(lattice, transitions, first, last, frontier, chart)
        if smooth:
            backward(lattice, transitions, transposed, first, last, frontier, chart)


@inline
def forward(
    lattice: Lattice, transitions: Potentials, first: int, last: int, frontier: Frontier, chart: Chart
) -> float:
    """Fill in the chart's alphas for the tokens `first:last`, and return the sequence's log partition function.

    alpha[t, j] = exp_emission[t, j] * sum_i(alpha[t - 1, i] * transition[i, j])
    """
    alpha, _, exp_emissions = chart
    if first == last:
        return 0.0
    log_partition, is_shifted = _exponentiate(lattice, first, last, exp_emissions)
    total = product = 1.0
    initialise(transitions.start, frontier, lattice, first)
    for token in range(first, last):
        following = min(token + 1, last - 1)
        # Each token is scaled by the total of the one before, so that the division holds nothing up.
        scale = 1 / total if total else 0.0
        product *= total
        if not _SMALL < product < 1 / _SMALL:
            log_partition += math.log(product)
            product = 1.0
        is_rescaled = False
        while True:
            partial = start_step(frontier, lattice, following, False)
            active = 0
            total = 0.0
            for node in nodes_at(lattice, token):
                short_loop()
                exp_emissions[node] = emission = exp_emissions[node] * scale
                value = frontier.incoming[lattice.states[node]] * emission
                total += value
                alpha[node] = value = value if value > _NEGLIGIBLE else 0.0
                active = push(frontier, active, node, value, True)
                partial = accumulate(partial, transitions.matrix, frontier, lattice.states[node], node, value, False)
            if total > _SMALL or is_rescaled:
                break
            is_rescaled = True
            log_partition += _rescale(lattice, token, frontier.incoming, scale, exp_emissions)
            log_partition -= _top_emission(lattice, token) if is_shifted else 0.0
        finish_step(partial, transitions.matrix, frontier, active, lattice, following, False)
    return log_partition + math.log(product * _end_total(lattice, transitions, last, alpha))


@inline
def _exponentiate(lattice: Lattice, first: int, last: int, exp_emissions: Array) -> tuple[float, bool]:
    """Compute the exponentials of the emissions. If any is extreme, each token's top score is subtracted first.

    Return the sum of what was subtracted, and whether that happened.
    """
    own = range(np.uint64(lattice.node_offsets[first]), np.uint64(lattice.node_offsets[last]))
    is_extreme = False
    for node in own:
        exp_emissions[node] = lattice.emissions[node]
        is_extreme |= (abs(lattice.emissions[node]) > np.float32(_MODERATE)) & (lattice.emissions[node] > -np.inf)
    shift = 0.0
    for token in range(first, last if is_extreme else first):
        top = _top_emission(lattice, token)
        shift += top
        for node in nodes_at(lattice, token):
            short_loop()
            exp_emissions[node] -= top
    for node in own:
        exp_emissions[node] = exp(exp_emissions[node])
    return shift, is_extreme


@inline
def _top_emission(lattice: Lattice, token: int) -> float:
    top = np.float32(-np.inf)
    for node in nodes_at(lattice, token):
        short_loop()
        top = lattice.emissions[node] if lattice.emissions[node] > top else top
    return np.float64(top) if top > -np.inf else 0.0


@inline
def _rescale(lattice: Lattice, token: int, incoming: Array, scale: float, exp_emissions: Array) -> float:
    """Scale a token by its best reachable node, where its best node is out of reach. Return the log of that scale."""
    top = -np.inf
    for node in nodes_at(lattice, token):
        short_loop()
        if incoming[lattice.states[node]] > _NEGLIGIBLE:  # Anything less would need an infinite factor.
            top = max(top, math.log(incoming[lattice.states[node]] * scale) + lattice.emissions[node])
    for node in nodes_at(lattice, token):
        short_loop()
        reachable = incoming[lattice.states[node]] > _NEGLIGIBLE and top > -np.inf
        exp_emissions[node] = math.exp(lattice.emissions[node] - top) if reachable else 0.0
    return top


@inline
def _end_total(lattice: Lattice, transitions: Potentials, last: int, alpha: Array) -> float:
    """Return the sum of the last token's alphas, each times its state's potential for ending."""
    total = 0.0
    for node in nodes_at(lattice, last - 1):
        short_loop()
        total += alpha[node] * transitions.end[lattice.states[node]]
    return total


@inline
def backward(
    lattice: Lattice,
    transitions: Potentials,
    transposed: Array,
    first: int,
    last: int,
    frontier: Frontier,
    chart: Chart,
) -> None:
    """Fill in the chart's betas for the tokens `first:last`, once `forward` has run.

    beta[t, i] = sum_j(transition[i, j] * exp_emission[t + 1, j] * beta[t + 1, j])
    """
    alpha, beta, exp_emissions = chart
    if first == last:
        return
    total = _end_total(lattice, transitions, last, alpha)
    for node in nodes_at(lattice, last - 1):
        short_loop()
        frontier.incoming[lattice.states[node]] = transitions.end[lattice.states[node]] / total if total else 0.0
    for token in range(last - 1, first - 1, -1):
        previous = max(token - 1, first)
        partial = start_step(frontier, lattice, previous, False)
        active = 0
        for node in nodes_at(lattice, token):
            state = lattice.states[node]
            value = frontier.incoming[state]
            beta[node] = value = value if alpha[node] > 0 else 0.0
            active = push(frontier, active, node, exp_emissions[node] * value, True)
            partial = accumulate(partial, transposed, frontier, state, node, exp_emissions[node] * value, False)
        finish_step(partial, transposed, frontier, active, lattice, previous, False)


@inline
def count_transitions(
    lattice: Lattice, chart: Chart, token: int, amount: float, by_state: Array, counts: Array
) -> None:
    """Add `amount` times the marginal of each transition into `token`, which Rabiner calls xi, to `counts`.

    `counts` is (states, padded states), and must still be multiplied by the transition matrix. `by_state`, (padded
    states,), holds zeros before and after.
    """
    for node in nodes_at(lattice, token):
        short_loop()
        by_state[lattice.states[node]] = amount * chart.exp_emissions[node] * chart.beta[node]
    first = -LANES
    for node in nodes_at(lattice, token):
        short_loop()
        if lattice.states[node] >= first + LANES:
            first = lattice.states[node] + 0
            ahead = load_lanes(by_state, first)
            for before in nodes_at(lattice, token - 1):
                short_loop()
                at = lattice.states[before] * counts.shape[1] + first
                store_lanes(counts, at, load_lanes(counts, at) + splat(chart.alpha[before], counts) * ahead)
            store_lanes(by_state, first, splat(0.0, by_state))


@kernel
def _count_all_transitions(lattice: Lattice, chart: Chart, by_state: Array, counts: Array) -> None:
    for i in range(len(lattice.offsets) - 1):
        for token in range(lattice.offsets[i] + 1, lattice.offsets[i + 1]):
            count_transitions(lattice, chart, token, 1.0, by_state, counts)


@kernel
def _label_marginals(lattice: Lattice, labels: Array, chart: Chart, by_label: Array, label_marginals: Array) -> None:
    """Fill in `label_marginals`, (nodes,). `labels` is (states,), and `by_label`, (labels,), holds zeros."""
    for token in range(len(lattice.node_offsets) - 1):
        for node in nodes_at(lattice, token):
            short_loop()
            by_label[labels[lattice.states[node]]] += chart.alpha[node] * chart.beta[node]
        for node in nodes_at(lattice, token):
            short_loop()
            label_marginals[node] = min(by_label[labels[lattice.states[node]]], 1.0)
        for node in nodes_at(lattice, token):
            short_loop()
            by_label[labels[lattice.states[node]]] = 0.0


@kernel
def _write_marginals(lattice: Lattice, labels: Array, chart: Chart, smooth: bool, out: Array) -> None:
    """Add the smoothed or filtered marginals to `out`, (tokens, labels). `labels` is (states,)."""
    for token in range(len(out)):
        total = 0.0
        if not smooth:
            for node in nodes_at(lattice, token):
                short_loop()
                total += chart.alpha[node]
        scale = 1 / total if total else 0.0
        for node in nodes_at(lattice, token):
            short_loop()
            label = np.uint32(labels[lattice.states[node]])
            out[token, label] += chart.alpha[node] * (chart.beta[node] if smooth else scale)
