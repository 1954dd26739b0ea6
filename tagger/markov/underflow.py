"""These checks keep forward-backward right where probabilities span more than float64 does.

The sums drop a state that falls some 600 behind the leader in log score. That matters only if a transition is forbidden
or costs nearly as much, since otherwise the leader can take any path that the dropped state had ahead of it. Viterbi
works in log space and drops nothing, so it can tell which nodes must survive.
"""

import numpy as np

from tagger.data.arrays import Array
from tagger.lattice import Lattice, Posterior, Transitions, viterbi
from tagger.runtime.errors import InputError

_RARE_TRANSITION = -400.0
_SMALL = 1e-95  # No product of three larger factors is dropped.
_VISIBLE = 30.0  # A path further behind than this adds only rounding.


def has_rare_transitions(transitions: Transitions) -> bool:
    return bool(transitions.log.matrix[:, : transitions.size].min() < _RARE_TRANSITION)


def sum_paths(lattice: Lattice, transitions: Transitions, smooth: bool) -> Posterior:
    """Return the posterior. If a node of a good path underflowed, sum again without the early leaders that lose."""
    posterior = Posterior(lattice, transitions, smooth)
    if not _may_have_dropped(posterior):
        return posterior
    mirror = Lattice.dense(
        lattice.emissions.reshape(-1, transitions.size)[::-1].copy(), lattice.offsets[-1] - lattice.offsets[::-1]
    )
    backwards = Transitions(transitions.log.end, transitions.log.matrix[:, : transitions.size].T, transitions.log.start)
    best_suffixes = viterbi(mirror, backwards).delta.reshape(-1, transitions.size)[::-1]
    with np.errstate(invalid="ignore", over="ignore"):
        max_marginals = viterbi(lattice, transitions).delta - lattice.emissions + best_suffixes.reshape(-1)
    behind = _behind(max_marginals, transitions)
    for limit in (10 * _VISIBLE, _VISIBLE):
        if posterior.chart.alpha[behind < _VISIBLE].all():
            return posterior
        posterior = Posterior(lattice.masked(behind < limit), transitions, smooth)
    return _unless_dropped(posterior, behind)


def filter_paths(lattice: Lattice, transitions: Transitions) -> Posterior:
    """Return the forward pass, or refuse if it underflowed. Filtering needs the early leaders too, so none can go."""
    posterior = Posterior(lattice, transitions, smooth=False)
    if not _may_have_dropped(posterior):
        return posterior
    return _unless_dropped(posterior, _behind(viterbi(lattice, transitions).delta, transitions))


def _may_have_dropped(posterior: Posterior) -> bool:
    if not has_rare_transitions(posterior.transitions):
        return False
    alpha, _, exp_emissions = posterior.chart
    matrix = posterior.transitions.log.matrix
    return bool(
        ((matrix > -np.inf) & (matrix < np.log(_SMALL))).any()
        or ((alpha > 0) & (alpha < _SMALL)).any()
        or ((posterior.lattice.emissions > -np.inf) & (exp_emissions < _SMALL)).any()
    )


def _behind(scores: Array, transitions: Transitions) -> Array:
    """Return how far each node is behind its sample's best. That is infinite or NaN where there is no path."""
    rows = scores.reshape(-1, transitions.size)
    with np.errstate(invalid="ignore"):
        return (np.fmax.reduce(rows, axis=1, keepdims=True) - rows).reshape(-1)


def _unless_dropped(posterior: Posterior, behind: Array) -> Posterior:
    if not posterior.chart.alpha[behind < _VISIBLE].all():
        raise InputError(
            "a likely path is at some sample over 1e260 times less likely than another, which is too wide a range to "
            "sum over; give every transition a probability of at least 1e-100 (a score within 230 of the highest)"
        )
    return posterior
