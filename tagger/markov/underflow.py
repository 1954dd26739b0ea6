"""Keeping the lattice's sums right where probabilities span more than float64 does.

The sums drop a state that falls some 600 behind the leader in log score. That matters only if a step is forbidden or
costs nearly as much, since otherwise the leader can take any path that the dropped state had ahead of it. Viterbi works
in log space and drops nothing, so it can tell which cells must survive.
"""

import numpy as np

from tagger.data.arrays import Array
from tagger.lattice import Lattice, Posterior, Transitions, viterbi
from tagger.runtime.errors import InputError

_COSTLY_STEP = -400.0
_SMALL = 1e-95  # no product of three larger factors is dropped
_VISIBLE = 30.0  # a path further behind than this adds only rounding


def has_costly_steps(graph: Transitions) -> bool:
    return bool(graph.log.matrix[:, : graph.size].min() < _COSTLY_STEP)


def sum_paths(lattice: Lattice, graph: Transitions, smooth: bool) -> Posterior:
    """Where a cell of a good path was dropped, sum again without the early leaders that lose in the end."""
    posterior = Posterior(lattice, graph, smooth)
    if not _may_have_dropped(posterior):
        return posterior
    mirror = Lattice.dense(
        lattice.scores.reshape(-1, graph.size)[::-1].copy(), lattice.offsets[-1] - lattice.offsets[::-1]
    )
    backwards = Transitions(graph.log.end, graph.log.matrix[:, : graph.size].T, graph.log.start)
    suffixes = viterbi(mirror, backwards).prefixes.reshape(-1, graph.size)[::-1]
    with np.errstate(invalid="ignore", over="ignore"):
        through = viterbi(lattice, graph).prefixes - lattice.scores + suffixes.reshape(-1)
    behind = _behind(through, graph)
    for limit in (10 * _VISIBLE, _VISIBLE):
        if posterior.sums.forward[behind < _VISIBLE].all():
            return posterior
        posterior = Posterior(lattice.masked(behind < limit), graph, smooth)
    return _unless_dropped(posterior, behind)


def filter_paths(lattice: Lattice, graph: Transitions) -> Posterior:
    """Filtering needs the early leaders as well as the late ones, so it can only be checked."""
    posterior = Posterior(lattice, graph, smooth=False)
    if not _may_have_dropped(posterior):
        return posterior
    return _unless_dropped(posterior, _behind(viterbi(lattice, graph).prefixes, graph))


def _may_have_dropped(posterior: Posterior) -> bool:
    if not has_costly_steps(posterior.transitions):
        return False
    forward, _, weights = posterior.sums
    steps = posterior.transitions.log.matrix
    return bool(
        ((steps > -np.inf) & (steps < np.log(_SMALL))).any()
        or ((forward > 0) & (forward < _SMALL)).any()
        or ((posterior.lattice.scores > -np.inf) & (weights < _SMALL)).any()
    )


def _behind(scores: Array, graph: Transitions) -> Array:
    """How far each cell is behind its sample's best. Infinite or NaN where there is no path."""
    rows = scores.reshape(-1, graph.size)
    with np.errstate(invalid="ignore"):
        return (np.fmax.reduce(rows, axis=1, keepdims=True) - rows).reshape(-1)


def _unless_dropped(posterior: Posterior, behind: Array) -> Posterior:
    if not posterior.sums.forward[behind < _VISIBLE].all():
        raise InputError(
            "a likely path is at some sample over 1e260 times less likely than another, which is too wide a range to "
            "sum over; give every transition a probability of at least 1e-100 (a score within 230 of the highest)"
        )
    return posterior
