"""The best path, in log space, with an optional beam (Viterbi 1967; Rabiner 1989, section III-B)."""

from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.lattice.step import Frontier, Turn, finish_step, first_turn, push, set_out, take_in, take_in_all
from tagger.lattice.structure import Lattice, Steps, Transitions, nodes
from tagger.runtime.jit import inline, kernel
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

_FEWEST_COMPARED = 24  # states; with fewer, stepping from all of them is sooner done than choosing
_MOST_COMPARED = 512  # `Transitions.comebacks` takes time with the cube of their number
_ROUNDING = 1e-2  # more than float32 loses in a step
_ALL_WANTED = np.empty(0, bool)
_NO_COMEBACKS = {np.dtype(dtype): np.empty((0, 0), dtype) for dtype in (np.float32, np.float64)}


class Paths(NamedTuple):
    nodes: Array
    """(tokens,): each token's cell on the best path."""
    scores: Array
    """(sequences,): the best score, or minus infinity where there is no path (and then the cells mean nothing)."""
    prefixes: Array
    """(cells,): the best score of a path up to and including the cell, less a constant for each token."""
    origins: Array
    """(cells,): the cell before, on that path."""

    @staticmethod
    def empty(lattice: Lattice) -> "Paths":
        return Paths(
            np.empty(len(lattice.bounds) - 1, np.int64),
            np.empty(len(lattice.offsets) - 1),
            np.empty(len(lattice.scores), lattice.scores.dtype),
            np.empty(len(lattice.scores), np.uint32),
        )


def viterbi(
    lattice: Lattice,
    transitions: Transitions,
    beam: float | None = None,
    beam_width: int | None = None,
    redo: tuple[Paths, Array] | None = None,
) -> Paths:
    """The best path of each sequence.

    At each token a beam drops the states that are more than `beam` behind the best, or not among the best
    `beam_width`. A sequence that the beam leaves without a path is decoded again without it. `redo` gives earlier
    paths, which are changed in place, and for each sequence whether to decode it again.
    """
    dtype = lattice.scores.dtype
    paths, wanted = redo or (Paths.empty(lattice), _ALL_WANTED)
    is_dense = len(lattice.scores) == len(paths.nodes) * transitions.size
    comebacks = (
        transitions.comebacks if is_dense and LANES <= transitions.size <= _MOST_COMPARED else _NO_COMEBACKS[dtype]
    )
    leaders = np.empty(min(beam_width or 0, transitions.size), dtype)
    margin = np.inf if beam is None else float(beam)
    frontier = Frontier.empty(transitions.size, dtype, transitions.spread)
    _viterbi(lattice, transitions.log, comebacks, margin, leaders, frontier, wanted, paths)
    return paths


@kernel
def _viterbi(
    lattice: Lattice,
    steps: Steps,
    comebacks: Array,  # the graph's if the lattice is dense, or else empty
    beam: float,
    leaders: Array,  # (the beam's width,): room to work in
    frontier: Frontier,
    wanted: Array,  # (sequences,), or empty for all
    paths: Paths,
) -> None:
    for i in range(len(lattice.offsets) - 1):
        if not len(wanted) or wanted[i]:
            first, last = lattice.offsets[i], lattice.offsets[i + 1]
            paths.scores[i] = decode_sequence(lattice, steps, first, last, comebacks, beam, leaders, frontier, paths)


@inline
def decode_sequence(
    lattice: Lattice,
    steps: Steps,
    first: int,
    last: int,
    comebacks: Array,
    beam: float,
    leaders: Array,
    frontier: Frontier,
    paths: Paths,
) -> float:
    """prefix[t, j] = score[t, j] + max_i(prefix[t - 1, i] + step[i, j]). Return the best path's score."""
    if first == last:
        return 0.0
    matrix = steps.matrix
    pruning = beam < np.inf or len(leaders) > 0
    while True:
        set_out(steps.start, frontier, lattice, first)
        for token in range(first, last):
            following = min(token + 1, last - 1)  # the last step goes nowhere, and costs less than a branch
            empty = first_turn(frontier, lattice, following, True)
            is_dense = len(comebacks) > 0 and not pruning
            if is_dense:
                live, turn = _enter_dense(lattice, token, comebacks, frontier, paths), empty
            else:
                live, turn = _enter(lattice, token, empty, matrix, frontier, paths)
            is_adjusted = pruning or (token - first) % 16 == 15
            if is_adjusted:
                _bring_near_zero(lattice, token, frontier, live, paths.prefixes)
            if pruning:
                live = _prune(lattice, token, max(-beam, _lowest_leader(frontier, live, leaders)), frontier, paths)
            if is_dense or is_adjusted:
                turn = take_in_all(empty, matrix, frontier, live, lattice, True)
            finish_step(turn, matrix, frontier, live, lattice, following, True)
        score = _trace(lattice, steps, first, last, paths)
        if score > -np.inf or not pruning:
            return score
        pruning = False


@inline
def _enter(
    lattice: Lattice, token: int, turn: Turn, matrix: Array, frontier: Frontier, paths: Paths
) -> tuple[int, Turn]:
    """Add the token's own scores to what the step brought, make that the frontier, and start the next step from it."""
    live = 0
    for cell in nodes(lattice, token):
        state = lattice.states[cell]
        paths.origins[cell] = frontier.origins[state]
        paths.prefixes[cell] = value = frontier.reached[state] + lattice.scores[cell]
        live = push(frontier, live, cell, value, True)
        turn = take_in(turn, matrix, frontier, state, cell, value, True)
    return live, turn


@inline
def _enter_dense(lattice: Lattice, token: int, comebacks: Array, frontier: Frontier, paths: Paths) -> int:
    """`_enter` where every state is a candidate, a vector at a time."""
    size = len(comebacks)
    first = lattice.bounds[np.uint64(token)]
    tops = splat(-np.inf, comebacks)
    for lane in range(0, size, LANES):
        short_loop()
        state = min(lane, size - LANES)  # the last vector overlaps the one before
        values = load_lanes(frontier.reached, state) + load_lanes(lattice.scores, first + state)
        store_lanes(paths.prefixes, first + state, values)
        store_lanes(frontier.values, state, values)
        store_lanes(paths.origins, first + state, load_lanes(frontier.origins, state))
        tops = maximum(values, tops)
    if size > _FEWEST_COMPARED:
        return _contenders(lattice, first, greatest(tops), comebacks, frontier, paths.prefixes)
    for state in range(size):
        frontier.nodes[state] = first + state
    return size


@inline
def _contenders(lattice: Lattice, first: int, top: float, comebacks: Array, frontier: Frontier, prefixes: Array) -> int:
    """Keep in the frontier just the states that some step can bring level with the leader, whose prefix is `top`.

    That leaves a few, and changes no later prefix (after CarpeDiem: Esposito and Radicioni 2009).
    """
    size = len(comebacks)
    leader = 0
    for lane in range(0, size, LANES):
        short_loop()
        state = min(lane, size - LANES)
        values = load_lanes(frontier.reached, state) + load_lanes(lattice.scores, first + state)
        level = greater_bits(splat(top, comebacks), values) ^ ((1 << LANES) - 1)
        leader = state + lowest_bit(level) if level else leader
    floor = splat(top - np.float32(_ROUNDING) * (np.float32(1) + np.float32(1e-4) * abs(top)), comebacks)
    live = 0
    for word in range(0, size, 4 * LANES):
        contenders = 0
        for lane in range(word, min(word + 4 * LANES, size), LANES):
            short_loop()
            state = min(lane, size - LANES)
            values = load_lanes(frontier.reached, state) + load_lanes(lattice.scores, first + state)
            hopes = values + load_lanes(comebacks, leader * comebacks.shape[1] + state)
            contenders |= greater_bits(hopes, floor) >> (lane - state) << (lane - word)
        while contenders:
            cell = first + word + lowest_bit(contenders)
            live = push(frontier, live, cell, prefixes[np.uint64(cell)], True)
            contenders = without_lowest_bit(contenders)
    return live


@inline
def _bring_near_zero(lattice: Lattice, token: int, frontier: Frontier, live: int, prefixes: Array) -> None:
    """Take the best prefix off them all, so that float32 still tells them apart."""
    top = np.float32(-np.inf)
    for i in range(live):
        short_loop()
        top = max(top, frontier.values[i])
    if top > -np.inf:
        for i in range(live):
            short_loop()
            frontier.values[i] -= top
        for cell in nodes(lattice, token):
            short_loop()
            prefixes[cell] -= top


@inline
def _prune(lattice: Lattice, token: int, floor: float, frontier: Frontier, paths: Paths) -> int:
    live = 0
    for cell in nodes(lattice, token):
        paths.prefixes[cell] = value = paths.prefixes[cell] if paths.prefixes[cell] >= floor else -np.inf
        live = push(frontier, live, cell, value, value > -np.inf)
    return live


@inline
def _lowest_leader(frontier: Frontier, live: int, leaders: Array) -> float:
    """The value that ranks `len(leaders)` in the frontier."""
    if not 0 < len(leaders) < live:
        return -np.inf
    for rank in range(len(leaders)):
        leaders[rank] = -np.inf
    for i in range(live):
        value = frontier.values[i]
        rank = len(leaders) - 1
        if value > leaders[rank]:
            while rank and value > leaders[rank - 1]:
                leaders[rank] = leaders[rank - 1]
                rank -= 1
            leaders[rank] = value
    return leaders[-1]


@inline
def _trace(lattice: Lattice, steps: Steps, first: int, last: int, paths: Paths) -> float:
    """Write the best cells of the tokens `first:last`, and give their score, added up again in float64."""
    chosen = np.uint64(lattice.bounds[last - 1])
    top = np.float32(-np.inf)
    for cell in nodes(lattice, last - 1):
        short_loop()
        value = paths.prefixes[cell] + steps.end[lattice.states[cell]]
        chosen = cell if value > top else chosen
        top = value if value > top else top
    total = np.float64(steps.end[lattice.states[chosen]]) if top > -np.inf else -np.inf
    for token in range(last - 1, first, -1):
        short_loop()
        paths.nodes[np.uint64(token)] = chosen
        origin = np.uint64(paths.origins[chosen])
        total += np.float64(lattice.scores[chosen]) + steps.matrix[lattice.states[origin], lattice.states[chosen]]
        chosen = origin
    paths.nodes[first] = chosen
    return total + lattice.scores[chosen] + steps.start[lattice.states[chosen]]
