"""This module runs Viterbi in log space, with an optional beam (Viterbi 1967; Rabiner 1989, section III-B)."""

from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.lattice.step import (
    Accumulator,
    Frontier,
    accumulate,
    accumulate_frontier,
    finish_step,
    initialise,
    push,
    start_step,
)
from tagger.lattice.structure import Lattice, Potentials, Transitions, nodes_at
from tagger.runtime.jit import fixed_kernel, inline
from tagger.runtime.simd import (
    LANES,
    greater_bits,
    greatest,
    load_lanes,
    lowest_bit,
    maximum,
    short_loop,
    splat,
    store_lanes,
    without_lowest_bit,
)

_MIN_STATES_TO_SKIP = 24  # With fewer states, stepping from all is quicker than choosing among them.
_MAX_STATES_TO_SKIP = 512  # The time for `Transitions.max_gain` grows with the cube of the states.
_ROUNDING = 1e-2  # This is more than float32 loses in a step.
_ALL_WANTED = np.empty(0, bool)
_NO_MAX_GAIN = {np.dtype(dtype): np.empty((0, 0), dtype) for dtype in (np.float32, np.float64)}


class Paths(NamedTuple):
    """These are the best paths of a batch, with the chart that they were read from."""

    nodes: Array
    """(tokens,). Each token has its node on the best path here."""
    scores: Array
    """(sequences,). A sequence without a path scores minus infinity, and then its nodes mean nothing."""
    delta: Array
    """(nodes,). This is the best score of a path up to and including the node, less a constant for each token."""
    backpointers: Array
    """(nodes,). This is the node before on that path, which Rabiner calls psi."""

    @staticmethod
    def empty(lattice: Lattice) -> "Paths":
        return Paths(
            np.empty(len(lattice.node_offsets) - 1, np.int64),
            np.empty(len(lattice.offsets) - 1),
            np.empty(len(lattice.emissions), lattice.emissions.dtype),
            np.empty(len(lattice.emissions), np.uint32),
        )


def viterbi(
    lattice: Lattice,
    transitions: Transitions,
    beam: float | None = None,
    beam_width: int | None = None,
    redo: tuple[Paths, Array] | None = None,
) -> Paths:
    """Return the best path of each sequence.

    At each token a beam drops the states that are more than `beam` behind the best, or not among the best
    `beam_width`. A sequence that the beam leaves without a path is decoded again without it. `redo` gives earlier
    paths, which are changed in place, and for each sequence whether to decode it again.
    """
    dtype = lattice.emissions.dtype
    paths, wanted = redo or (Paths.empty(lattice), _ALL_WANTED)
    is_dense = len(lattice.emissions) == len(paths.nodes) * transitions.size
    can_skip = is_dense and LANES <= transitions.size <= _MAX_STATES_TO_SKIP
    max_gain = transitions.max_gain if can_skip else _NO_MAX_GAIN[dtype]
    top_values = np.empty(min(beam_width or 0, transitions.size), dtype)
    margin = np.inf if beam is None else float(beam)
    frontier = Frontier.scratch(transitions.size, dtype, transitions.band)
    _viterbi(lattice, transitions.log, max_gain, margin, top_values, frontier, wanted, paths)
    return paths


@fixed_kernel
def _viterbi(
    lattice: Lattice,
    transitions: Potentials,
    max_gain: Array,  # (states, padded states) if the lattice is dense, or else empty
    beam: float,
    top_values: Array,  # (beam width,) scratch
    frontier: Frontier,
    wanted: Array,  # (sequences,), or empty for all
    paths: Paths,
) -> None:
    for i in range(len(lattice.offsets) - 1):
        if not len(wanted) or wanted[i]:
            first, last = lattice.offsets[i], lattice.offsets[i + 1]
            paths.scores[i] = decode_sequence(
                lattice, transitions, first, last, max_gain, beam, top_values, frontier, paths
            )


@inline
def decode_sequence(
    lattice: Lattice,
    transitions: Potentials,
    first: int,
    last: int,
    max_gain: Array,
    beam: float,
    top_values: Array,
    frontier: Frontier,
    paths: Paths,
) -> float:
    """Decode the tokens `first:last` into `paths`, and return the best path's score.

    delta[t, j] = emission[t, j] + max_i(delta[t - 1, i] + transition[i, j])
    """
    if first == last:
        return 0.0
    matrix = transitions.matrix
    pruning = beam < np.inf or len(top_values) > 0
    while True:
        initialise(transitions.start, frontier, lattice, first)
        for token in range(first, last):
            following = min(token + 1, last - 1)  # The last step is wasted, but costs less than a branch.
            empty = start_step(frontier, lattice, following, True)
            is_dense = len(max_gain) > 0 and not pruning
            if is_dense:
                active, partial = _add_dense_emissions(lattice, token, max_gain, frontier, paths), empty
            else:
                active, partial = _add_emissions(lattice, token, empty, matrix, frontier, paths)
            is_adjusted = pruning or (token - first) % 16 == 15
            if is_adjusted:
                _renormalise(lattice, token, frontier, active, paths.delta)
            if pruning:
                floor = max(-beam, _kth_best(frontier, active, top_values))
                active = _apply_beam(lattice, token, floor, frontier, paths)
            if is_dense or is_adjusted:
                partial = accumulate_frontier(empty, matrix, frontier, active, lattice, True)
            finish_step(partial, matrix, frontier, active, lattice, following, True)
        score = _backtrack(lattice, transitions, first, last, paths)
        if score > -np.inf or not pruning:
            return score
        pruning = False


@inline
def _add_emissions(
    lattice: Lattice, token: int, partial: Accumulator, matrix: Array, frontier: Frontier, paths: Paths
) -> tuple[int, Accumulator]:
    """Compute the token's deltas, make its nodes the frontier, and accumulate the next step from them.

    Return the number of nodes in the frontier, and the accumulator.
    """
    active = 0
    for node in nodes_at(lattice, token):
        state = lattice.states[node]
        paths.backpointers[node] = frontier.backpointers[state]
        paths.delta[node] = value = frontier.incoming[state] + lattice.emissions[node]
        active = push(frontier, active, node, value, True)
        partial = accumulate(partial, matrix, frontier, state, node, value, True)
    return active, partial


@inline
def _add_dense_emissions(lattice: Lattice, token: int, max_gain: Array, frontier: Frontier, paths: Paths) -> int:
    """Compute the deltas of a token that has every state, a vector at a time, and return the frontier's size."""
    size = len(max_gain)
    first = lattice.node_offsets[np.uint64(token)]
    tops = splat(-np.inf, max_gain)
    for lane in range(0, size, LANES):
        short_loop()
        state = min(lane, size - LANES)  # The last vector overlaps the one before.
        values = load_lanes(frontier.incoming, state) + load_lanes(lattice.emissions, first + state)
        store_lanes(paths.delta, first + state, values)
        store_lanes(frontier.values, state, values)
        store_lanes(paths.backpointers, first + state, load_lanes(frontier.backpointers, state))
        tops = maximum(values, tops)
    if size > _MIN_STATES_TO_SKIP:
        return _keep_contenders(lattice, first, greatest(tops), max_gain, frontier, paths.delta)
    for state in range(size):
        frontier.nodes[state] = first + state
    return size


@inline
def _keep_contenders(
    lattice: Lattice, first: int, top: float, max_gain: Array, frontier: Frontier, delta: Array
) -> int:
    """Fill the frontier with the states that can still catch up with the leader, and return their number.

    The leader's delta is `top`. Few states are left, and no later delta changes (after CarpeDiem: Esposito and
    Radicioni 2009).
    """
    size = len(max_gain)
    leader = 0
    for lane in range(0, size, LANES):
        short_loop()
        state = min(lane, size - LANES)
        values = load_lanes(frontier.incoming, state) + load_lanes(lattice.emissions, first + state)
        level = greater_bits(splat(top, max_gain), values) ^ ((1 << LANES) - 1)
        leader = state + lowest_bit(level) if level else leader
    floor = splat(top - np.float32(_ROUNDING) * (np.float32(1) + np.float32(1e-4) * abs(top)), max_gain)
    active = 0
    for word in range(0, size, 4 * LANES):
        contenders = 0
        for lane in range(word, min(word + 4 * LANES, size), LANES):
            short_loop()
            state = min(lane, size - LANES)
            values = load_lanes(frontier.incoming, state) + load_lanes(lattice.emissions, first + state)
            upper_bounds = values + load_lanes(max_gain, leader * max_gain.shape[1] + state)
            contenders |= greater_bits(upper_bounds, floor) >> (lane - state) << (lane - word)
        while contenders:
            node = first + word + lowest_bit(contenders)
            active = push(frontier, active, node, delta[np.uint64(node)], True)
            contenders = without_lowest_bit(contenders)
    return active


@inline
def _renormalise(lattice: Lattice, token: int, frontier: Frontier, active: int, delta: Array) -> None:
    """Subtract the token's best delta from all its deltas, so that float32 can still tell them apart."""
    top = np.float32(-np.inf)
    for i in range(active):
        short_loop()
        top = max(top, frontier.values[i])
    if top > -np.inf:
        for i in range(active):
            short_loop()
            frontier.values[i] -= top
        for node in nodes_at(lattice, token):
            short_loop()
            delta[node] -= top


@inline
def _apply_beam(lattice: Lattice, token: int, floor: float, frontier: Frontier, paths: Paths) -> int:
    """Rule out the token's nodes whose deltas are below `floor`, and return the frontier's new size."""
    active = 0
    for node in nodes_at(lattice, token):
        paths.delta[node] = value = paths.delta[node] if paths.delta[node] >= floor else -np.inf
        active = push(frontier, active, node, value, value > -np.inf)
    return active


@inline
def _kth_best(frontier: Frontier, active: int, top_values: Array) -> float:
    """Return the frontier's k-th best value for k = len(top_values), or minus infinity if it has no more than k."""
    if not 0 < len(top_values) < active:
        return -np.inf
    for rank in range(len(top_values)):
        top_values[rank] = -np.inf
    for i in range(active):
        value = frontier.values[i]
        rank = len(top_values) - 1
        if value > top_values[rank]:
            while rank and value > top_values[rank - 1]:
                top_values[rank] = top_values[rank - 1]
                rank -= 1
            top_values[rank] = value
    return top_values[-1]


@inline
def _backtrack(lattice: Lattice, transitions: Potentials, first: int, last: int, paths: Paths) -> float:
    """Follow the backpointers of the tokens `first:last`, and return the path's score, summed again in float64."""
    chosen = np.uint64(lattice.node_offsets[last - 1])
    top = np.float32(-np.inf)
    for node in nodes_at(lattice, last - 1):
        short_loop()
        value = paths.delta[node] + transitions.end[lattice.states[node]]
        chosen = node if value > top else chosen
        top = value if value > top else top
    total = np.float64(transitions.end[lattice.states[chosen]]) if top > -np.inf else -np.inf
    for token in range(last - 1, first, -1):
        short_loop()
        paths.nodes[np.uint64(token)] = chosen
        previous = np.uint64(paths.backpointers[chosen])
        transition = transitions.matrix[lattice.states[previous], lattice.states[chosen]]
        total += np.float64(lattice.emissions[chosen]) + transition
        chosen = previous
    paths.nodes[first] = chosen
    return total + lattice.emissions[chosen] + transitions.start[lattice.states[chosen]]
