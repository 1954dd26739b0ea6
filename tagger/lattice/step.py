"""The step from one token to its neighbour, which Viterbi, forward and backward all take.

It is sparse on both sides and vectorised between: only the frontier's cells are stepped from, and a vector of
neighbouring states is computed only near a candidate. A mispredicted loop costs as much as a dozen vectors, so three
vectors share one loop, and a short frontier keeps its dead cells, so that the loop's length is known early.
"""

from typing import Any, NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.data.matrices import aligned
from tagger.lattice.structure import Lattice, nodes
from tagger.runtime.jit import inline
from tagger.runtime.simd import LANES, load_lanes, maximum, short_loop, splat, store_lanes, where_greater

_CROWDED = 4 * LANES  # cells in a frontier, above which it pays to drop the dead ones


class Frontier(NamedTuple):
    """The cells of the token just passed, and their values. Its user keeps the count. Arrays: (states and more,)."""

    nodes: Array
    values: Array
    reached: Array
    """By state, what the last step brought. Only the states of the token stepped to mean anything."""
    origins: Array
    """By state, the cell from which the last best step came."""
    spread: int
    """The graph's."""

    @staticmethod
    def empty(states: int, dtype: Any = np.float64, spread: int | None = None) -> "Frontier":
        room = (states // LANES + 2) * LANES
        rows = aligned((3, room), 0, dtype)
        return Frontier(np.empty(room, np.uint32), rows[0], rows[1], rows[2].view(np.uint32), spread or states)


@inline
def push(frontier: Frontier, live: int, cell: int, value: float, alive: bool) -> int:
    """Add a cell if it is alive, without a branch, and return the new count."""
    short_loop()
    frontier.nodes[np.uint64(live)] = cell
    frontier.values[np.uint64(live)] = value
    return live + alive


@inline
def set_out(values: Array, frontier: Frontier, lattice: Lattice, token: int) -> None:
    """In place of a step, at the edge of a sequence: reached[state] = values[state]"""
    for cell in nodes(lattice, token):
        short_loop()
        frontier.reached[lattice.states[cell]] = values[lattice.states[cell]]


class Turn(NamedTuple):
    """Part of a step: the way to two vectors of a token's lowest states, and to one of its highest."""

    low: int
    high: int
    span: int
    """How many states are left to reach. The second and third vectors are used only if they are needed."""
    reached: tuple[Any, Any, Any]
    origins: tuple[Any, Any, Any]


@inline
def step(matrix: Array, frontier: Frontier, live: int, lattice: Lattice, token: int, best: bool) -> None:
    """reached[state] = max_i(value_i + matrix[i, state]) if `best`, else sum_i(value_i * matrix[i, state])

    `matrix` is (states, states and more). A caller that is working out the frontier saves a loop by taking these three
    parts itself, with `take_in` for each cell.
    """
    turn = first_turn(frontier, lattice, token, best)
    turn = take_in_all(turn, matrix, frontier, live, lattice, best)
    finish_step(turn, matrix, frontier, live, lattice, token, best)


@inline
def first_turn(frontier: Frontier, lattice: Lattice, token: int, best: bool) -> Turn:
    front = lattice.bounds[np.uint64(token)]
    back = lattice.bounds[np.uint64(token + 1)] - 1
    return _turn(frontier, lattice, token, front, back, frontier.spread, best)


@inline
def _turn(frontier: Frontier, lattice: Lattice, token: int, front: int, back: int, span: int, best: bool) -> Turn:
    """Towards the token's cells from `front` to `back`."""
    low = _state(lattice, front) // LANES * LANES if frontier.spread > 3 * LANES else 0
    high = max(_state(lattice, back) + 1 - LANES, 0)
    if back - front >= (2 * LANES if span > 2 * LANES else LANES):  # an aligned vector will do, and loads sooner
        high = _state(lattice, back) // LANES * LANES
    nothing = splat(-np.inf if best else 0.0, frontier.reached)
    before = splat(lattice.bounds[np.uint64(token)] - 1, frontier.origins)  # what no path reaches has an origin too
    return Turn(low, high, span, (nothing, nothing, nothing), (before, before, before))


@inline
def take_in(turn: Turn, matrix: Array, frontier: Frontier, state: int, cell: int, value: float, best: bool) -> Turn:
    """The steps from one more cell."""
    low, high, span, (first, second, third), (first_from, second_from, third_from) = turn
    row = state * matrix.shape[1]
    source = splat(value, matrix), splat(cell, frontier.origins)
    first, first_from = _join(first, first_from, source, load_lanes(matrix, row + low), best)
    if span > 2 * LANES:
        second, second_from = _join(second, second_from, source, load_lanes(matrix, row + low + LANES), best)
    if span > LANES:
        third, third_from = _join(third, third_from, source, load_lanes(matrix, row + high), best)
    return Turn(low, high, span, (first, second, third), (first_from, second_from, third_from))


@inline
def take_in_all(turn: Turn, matrix: Array, frontier: Frontier, live: int, lattice: Lattice, best: bool) -> Turn:
    for i in range(np.uint64(live)):
        short_loop()
        cell = frontier.nodes[i]
        turn = take_in(turn, matrix, frontier, lattice.states[cell], cell, frontier.values[i], best)
    return turn


@inline
def finish_step(
    turn: Turn, matrix: Array, frontier: Frontier, live: int, lattice: Lattice, token: int, best: bool
) -> None:
    """Keep what the first turn reached, which is all unless the token's states are scattered, and take any others."""
    front = lattice.bounds[np.uint64(token)]
    back = lattice.bounds[np.uint64(token + 1)] - 1
    _keep(turn, frontier, best)
    while turn.span > 3 * LANES:
        short_loop()
        for stride in 8, 4, 2, 1:  # a binary search among the last LANES cells, for the first that the turn reached
            probe = max(back - stride, front)
            back = probe if _state(lattice, probe) >= turn.high else back
        back = max(back - 1, front)
        if (_state(lattice, back) < turn.low + 2 * LANES) | (_state(lattice, back) >= turn.high):
            return
        while _state(lattice, front) < turn.low + 2 * LANES:
            short_loop()
            front += 1
        if live > _CROWDED:
            live = _drop_dead(frontier, live, -np.inf if best else 0.0)
        span = _state(lattice, back) + 1 - _state(lattice, front) // LANES * LANES
        turn = _turn(frontier, lattice, token, front, back, span, best)
        turn = take_in_all(turn, matrix, frontier, live, lattice, best)
        _keep(turn, frontier, best)


@inline
def _state(lattice: Lattice, cell: int) -> Any:
    return np.int64(lattice.states[np.uint64(cell)])


@inline
def _join(reached: Any, origins: Any, source: tuple[Any, Any], steps: Any, best: bool) -> tuple[Any, Any]:
    """Take in the steps from one more cell, to LANES states. Of equally good cells, the first stays."""
    value, cell = source
    if best:
        return maximum(value + steps, reached), where_greater(value + steps, reached, cell, origins)
    return reached + value * steps, origins


@inline
def _keep(turn: Turn, frontier: Frontier, best: bool) -> None:
    _store(turn, turn.reached, frontier.reached)
    if best:
        _store(turn, turn.origins, frontier.origins)


@inline
def _store(turn: Turn, vectors: tuple[Any, Any, Any], by_state: Array) -> None:
    if turn.span > LANES:
        store_lanes(by_state, turn.high, vectors[2])
    if turn.span > 2 * LANES:
        store_lanes(by_state, turn.low + LANES, vectors[1])
    store_lanes(by_state, turn.low, vectors[0])


@inline
def _drop_dead(frontier: Frontier, live: int, nothing: float) -> int:
    kept = 0
    for i in range(np.uint64(live)):
        kept = push(frontier, kept, frontier.nodes[i], frontier.values[i], frontier.values[i] > nothing)
    return kept
