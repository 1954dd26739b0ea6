"""This module takes one time step of a recurrence, for Viterbi, the forward pass and the backward pass alike.

It is a product of a vector and the transition matrix: in the max-plus semiring if `use_max`, and else in the usual one.
Only the frontier's rows of the matrix are read, and only the vectors of columns near the next token's states. A
mispredicted loop costs as much as a dozen vectors, so three vectors share one loop, and a short frontier keeps its
impossible nodes, so that the loop's length is known early.
"""

import threading
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.data.matrices import aligned
from tagger.lattice.structure import Lattice, nodes_at
from tagger.runtime.jit import inline
from tagger.runtime.simd import LANES, load_lanes, maximum, short_loop, splat, store_lanes, where_greater

_CROWDED = 4 * LANES  # A frontier with more nodes than this is worth clearing of impossible ones.


class Frontier(NamedTuple):
    """The frontier holds the nodes of the token just passed, and what the step from them gave.

    All arrays are (padded states,). The caller keeps the number of nodes, as `active`.
    """

    nodes: Array
    values: Array
    """Each node has its delta, alpha or beta here."""
    incoming: Array
    """Each state has the last step's result here. Only the states of the token stepped to are meaningful."""
    backpointers: Array
    """Each state has the node here that gave its maximum in the last step."""
    band: int
    """This is `Transitions.band`."""

    @staticmethod
    def empty(states: int, dtype: Any = np.float64, band: int | None = None) -> "Frontier":
        room = (states // LANES + 2) * LANES
        rows = aligned((3, room), 0, dtype)
        return Frontier(np.empty(room, np.uint32), rows[0], rows[1], rows[2].view(np.uint32), band or states)

    @staticmethod
    def scratch(states: int, dtype: Any = np.float64, band: int | None = None, number: int = 0) -> "Frontier":
        """Return one of this thread's frontiers for one call of a kernel. A new one takes as long as a sentence."""
        return _kept_frontier(states, dtype, band, number, threading.get_ident())


@lru_cache(256)
def _kept_frontier(states: int, dtype: Any, band: int | None, number: int, thread: int) -> Frontier:
    return Frontier.empty(states, dtype, band)


@inline
def push(frontier: Frontier, active: int, node: int, value: float, keep: bool) -> int:
    """Append a node to the frontier if `keep`, without a branch, and return the new number of nodes."""
    short_loop()
    frontier.nodes[np.uint64(active)] = node
    frontier.values[np.uint64(active)] = value
    return active + keep


@inline
def initialise(values: Array, frontier: Frontier, lattice: Lattice, token: int) -> None:
    """Set incoming[state] = values[state] for the token's states, as at the start of a sequence."""
    for node in nodes_at(lattice, token):
        short_loop()
        frontier.incoming[lattice.states[node]] = values[lattice.states[node]]


class Accumulator(NamedTuple):
    """These are a step's running results, held in registers for up to three vectors of states.

    Two vectors start at the state `low`, and the third at the state `high`.
    """

    low: int
    high: int
    span: int
    """So many states are left to compute. The second and third vectors are used only if they are needed."""
    incoming: tuple[Any, Any, Any]
    backpointers: tuple[Any, Any, Any]


@inline
def step(matrix: Array, frontier: Frontier, active: int, lattice: Lattice, token: int, use_max: bool) -> None:
    """Compute the frontier's `incoming` for the states of `token`, from `matrix`, (states, padded states).

        incoming[j] = max_i(value[i] + matrix[i, j])  if use_max
        incoming[j] = sum_i(value[i] * matrix[i, j])  otherwise

    A caller that is still building the frontier saves a loop by calling the three parts itself, with `accumulate` for
    each node.
    """
    partial = start_step(frontier, lattice, token, use_max)
    partial = accumulate_frontier(partial, matrix, frontier, active, lattice, use_max)
    finish_step(partial, matrix, frontier, active, lattice, token, use_max)


@inline
def start_step(frontier: Frontier, lattice: Lattice, token: int, use_max: bool) -> Accumulator:
    """Return an empty accumulator for the lowest and the highest states of `token`."""
    front = lattice.node_offsets[np.uint64(token)]
    back = lattice.node_offsets[np.uint64(token + 1)] - 1
    return _accumulator_for(frontier, lattice, token, front, back, frontier.band, use_max)


@inline
def _accumulator_for(
    frontier: Frontier, lattice: Lattice, token: int, front: int, back: int, span: int, use_max: bool
) -> Accumulator:
    """Return an empty accumulator for the token's nodes from `front` to `back`, both included."""
    low = _state(lattice, front) // LANES * LANES if frontier.band > 3 * LANES else 0
    high = max(_state(lattice, back) + 1 - LANES, 0)
    # An aligned vector is enough here, and loads sooner.
    if back - front >= (2 * LANES if span > 2 * LANES else LANES):
        high = _state(lattice, back) // LANES * LANES
    zero = splat(-np.inf if use_max else 0.0, frontier.incoming)
    # Even a state that no path reaches needs a backpointer that is safe to follow.
    before = splat(lattice.node_offsets[np.uint64(token)] - 1, frontier.backpointers)
    return Accumulator(low, high, span, (zero, zero, zero), (before, before, before))


@inline
def accumulate(
    partial: Accumulator, matrix: Array, frontier: Frontier, state: int, node: int, value: float, use_max: bool
) -> Accumulator:
    """Return the accumulator with the transitions from one more node added."""
    low, high, span, (first, second, third), (first_pointers, second_pointers, third_pointers) = partial
    row = state * matrix.shape[1]
    source = splat(value, matrix), splat(node, frontier.backpointers)
    first, first_pointers = _semiring_add(first, first_pointers, source, load_lanes(matrix, row + low), use_max)
    if span > 2 * LANES:
        second, second_pointers = _semiring_add(
            second, second_pointers, source, load_lanes(matrix, row + low + LANES), use_max
        )
    if span > LANES:
        third, third_pointers = _semiring_add(third, third_pointers, source, load_lanes(matrix, row + high), use_max)
    return Accumulator(low, high, span, (first, second, third), (first_pointers, second_pointers, third_pointers))


@inline
def accumulate_frontier(
    partial: Accumulator, matrix: Array, frontier: Frontier, active: int, lattice: Lattice, use_max: bool
) -> Accumulator:
    """Return the accumulator with the transitions from all the frontier's nodes added."""
    for i in range(np.uint64(active)):
        short_loop()
        node = frontier.nodes[i]
        partial = accumulate(partial, matrix, frontier, lattice.states[node], node, frontier.values[i], use_max)
    return partial


@inline
def finish_step(
    partial: Accumulator, matrix: Array, frontier: Frontier, active: int, lattice: Lattice, token: int, use_max: bool
) -> None:
    """Store the accumulator in the frontier, and compute any of the token's states that it did not cover."""
    front = lattice.node_offsets[np.uint64(token)]
    back = lattice.node_offsets[np.uint64(token + 1)] - 1
    _store_accumulator(partial, frontier, use_max)
    while partial.span > 3 * LANES:
        short_loop()
        for stride in 8, 4, 2, 1:  # Search the last LANES nodes for the first one that is covered.
            probe = max(back - stride, front)
            back = probe if _state(lattice, probe) >= partial.high else back
        back = max(back - 1, front)
        if (_state(lattice, back) < partial.low + 2 * LANES) | (_state(lattice, back) >= partial.high):
            return
        while _state(lattice, front) < partial.low + 2 * LANES:
            short_loop()
            front += 1
        if active > _CROWDED:
            active = _drop_impossible(frontier, active, -np.inf if use_max else 0.0)
        span = _state(lattice, back) + 1 - _state(lattice, front) // LANES * LANES
        partial = _accumulator_for(frontier, lattice, token, front, back, span, use_max)
        partial = accumulate_frontier(partial, matrix, frontier, active, lattice, use_max)
        _store_accumulator(partial, frontier, use_max)


@inline
def _state(lattice: Lattice, node: int) -> Any:
    return np.int64(lattice.states[np.uint64(node)])


@inline
def _semiring_add(
    incoming: Any, backpointers: Any, source: tuple[Any, Any], transitions: Any, use_max: bool
) -> tuple[Any, Any]:
    """Add the transitions from one node to a vector of states. Of equally good nodes, the first one stays."""
    value, node = source
    if use_max:
        return maximum(value + transitions, incoming), where_greater(value + transitions, incoming, node, backpointers)
    return incoming + value * transitions, backpointers


@inline
def _store_accumulator(partial: Accumulator, frontier: Frontier, use_max: bool) -> None:
    _store(partial, partial.incoming, frontier.incoming)
    if use_max:
        _store(partial, partial.backpointers, frontier.backpointers)


@inline
def _store(partial: Accumulator, vectors: tuple[Any, Any, Any], by_state: Array) -> None:
    if partial.span > LANES:
        store_lanes(by_state, partial.high, vectors[2])
    if partial.span > 2 * LANES:
        store_lanes(by_state, partial.low + LANES, vectors[1])
    store_lanes(by_state, partial.low, vectors[0])


@inline
def _drop_impossible(frontier: Frontier, active: int, zero: float) -> int:
    """Keep the frontier's nodes whose values are above the semiring's zero, and return their number."""
    kept = 0
    for i in range(np.uint64(active)):
        kept = push(frontier, kept, frontier.nodes[i], frontier.values[i], frontier.values[i] > zero)
    return kept
