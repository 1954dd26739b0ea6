"""The two inputs of every recurrence: the scores of states at tokens, and the scores of steps between states."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from tagger.data.arrays import Array, join_offsets, row_of
from tagger.data.matrices import aligned
from tagger.data.tag_set import TagSet
from tagger.runtime.elementary import exponentials
from tagger.runtime.jit import inline, kernel
from tagger.runtime.lazy import lazy
from tagger.runtime.simd import LANES, load_lanes, maximum, splat, store_lanes


class Lattice(NamedTuple):
    """A cell is one candidate state at one token. Every token has at least one."""

    offsets: Array
    """int64: sequence i is the tokens `offsets[i]:offsets[i + 1]`."""
    bounds: Array
    """int64: token t has the cells `bounds[t]:bounds[t + 1]`."""
    states: Array
    """uint16: each cell's state, ascending within a token."""
    scores: Array
    """float32 or float64: each cell's log score. Minus infinity rules the cell out."""

    @staticmethod
    def dense(scores: Array, offsets: Array) -> "Lattice":
        """Every state is a candidate at every token; `scores` is (tokens, states)."""
        tokens, count = scores.shape
        room = 1 << tokens.bit_length()  # batches share one array, unless it is large
        states = (
            _every_state(count, room)[: scores.size]
            if scores.size < 1 << 19
            else _every_state.__wrapped__(count, tokens)
        )
        return Lattice(offsets, np.arange(0, (tokens + 1) * count, count), states, scores.reshape(-1))

    @staticmethod
    def pruned(scores: Array, offsets: Array, margins: Array, keep_first: bool) -> "Lattice":
        """Of `scores`, (tokens, states), those within each token's margin of its best, and perhaps state 0 always."""
        cell_scores = np.empty(scores.size + 1, scores.dtype)
        states = np.empty(scores.size + 1, np.uint16)
        bounds = np.empty(len(scores) + 1, np.int64)
        _prune(scores, margins, keep_first, bounds, states, cell_scores)
        return Lattice(offsets, bounds, states[: bounds[-1]], cell_scores[: bounds[-1]])

    @staticmethod
    def concat(parts: "list[Lattice]") -> "Lattice":
        offsets, bounds, states, scores = map(list, zip(*parts, strict=True))
        return Lattice(join_offsets(offsets), join_offsets(bounds), np.concatenate(states), np.concatenate(scores))

    def take(self, sequences: slice) -> "Lattice":
        offsets = self.offsets[sequences.start : sequences.stop + 1]
        bounds = self.bounds[offsets[0] : offsets[-1] + 1]
        own = slice(bounds[0], bounds[-1])
        return Lattice(offsets - offsets[0], bounds - bounds[0], self.states[own], self.scores[own])

    def masked(self, allowed: Array) -> "Lattice":
        """Rule out the cells that are not allowed: pins, partial labels and beams are all this."""
        return self._replace(scores=np.where(allowed, self.scores, -np.inf))

    def tokens(self) -> Array:
        """Each cell's token."""
        return row_of(self.bounds)


@lru_cache(32)
def _every_state(count: int, tokens: int) -> Array:
    return np.tile(np.arange(count, dtype=np.uint16), tokens)


@kernel
def _prune(
    scores: Array,  # (tokens, states)
    margins: Array,  # (tokens,)
    keep_first: bool,
    bounds: Array,  # this and the rest are a lattice's, to be filled
    states: Array,
    kept: Array,
) -> None:
    at = np.uint64(0)
    for token in range(len(scores)):
        bounds[token] = at
        row = scores[token]
        top = row[0]
        for score in row:
            top = score if score > top else top
        floor = top - margins[token]
        for state in range(len(row)):
            states[at] = state
            kept[at] = max(row[state], floor - margins[token])  # state 0 is the way out, so it stays in reach
            is_behind = row[state] < floor  # never so for NaN, which thus leaves no token without a cell
            at += np.uint64((not is_behind) | (keep_first & (state == 0)))
    bounds[len(scores)] = at


class Steps(NamedTuple):
    """Values for starting in a state, stepping from a row's state to a column's, and ending in a state."""

    start: Array
    matrix: Array
    """Rows have room past the last state for a vector to be loaded."""
    end: Array


class Transitions:
    """Log scores of the steps between states; minus infinity forbids one. Several states may share a label."""

    def __init__(self, start: Array, matrix: Array, end: Array, labels: Array | None = None) -> None:
        self.size = len(start)
        self.spread = self.size
        """May be set to 3 * LANES or less: a token then has at most `spread - LANES` states, each of them either below
        that number or within LANES of its highest."""
        self.log = Steps(start.astype(matrix.dtype), padded(matrix, -np.inf), end.astype(matrix.dtype))
        self.labels = np.arange(self.size, dtype=np.int32) if labels is None else labels.astype(np.int32)

    @lazy
    def families(self) -> Array:
        """(states,), where the labels are span tags: 0 for O, and else 1 + the entity's type."""
        return TagSet.type_of(self.labels) + 1

    @lazy
    def insides(self) -> Array:
        """(states,), where the labels are span tags: whether the state continues an entity."""
        return TagSet.is_inside(self.labels)

    @lazy
    def linear(self) -> Steps:
        """The exponentials of the scores, in float64."""
        start, matrix, end = (exponentials(part) for part in self.log)
        return Steps(start, padded(matrix[:, : self.size], 0.0), end)

    @lazy
    def comebacks(self) -> Array:
        """(states, states and more): the most that the column's state can gain on the row's, in a step to one state."""
        comebacks = np.full_like(self.log.matrix, -np.inf)
        _find_comebacks(padded(self.log.matrix[:, : self.size].T, -np.inf), comebacks)
        np.fill_diagonal(comebacks, 0)
        return comebacks

    @lazy
    def reverse(self) -> Array:
        """`linear.matrix` with a row for each state stepped to."""
        return padded(self.linear.matrix[:, : self.size].T, 0.0)

    @lazy
    def validity(self) -> "Transitions":
        """The same steps, all scoring 0."""
        start, matrix, end = (np.where(part > -np.inf, 0, part) for part in self.log)
        return Transitions(start, matrix[:, : self.size], end, self.labels)

    @staticmethod
    def with_edge(scores: Array, labels: Array) -> "Transitions":
        """From one square table, whose last row is for starting and whose last column is for ending."""
        return Transitions(scores[-1, :-1], scores[:-1, :-1], scores[:-1, -1], labels)


@kernel
def _find_comebacks(arrivals: Array, comebacks: Array) -> None:
    """comeback[leader, i] = max_j(step[i, j] - step[leader, j]). `arrivals` has a row for each j."""
    size, width = arrivals.shape
    for leader in range(size):
        for lane in range(0, size, LANES):
            most = splat(-np.inf, arrivals)
            for j in range(size):  # a step that neither may take gives NaN, which `maximum` passes over
                most = maximum(load_lanes(arrivals, j * width + lane) + splat(-arrivals[j, leader], arrivals), most)
            store_lanes(comebacks, leader * width + lane, most)


def padded(matrix: Array, fill: float) -> Array:
    rows, columns = matrix.shape
    result = aligned((rows, (columns // LANES + 2) * LANES), fill, matrix.dtype)
    result[:, :columns] = matrix
    return result


@inline
def nodes(lattice: Lattice, token: int) -> Any:
    """A token's cells. They are unsigned, which spares each use a check for a negative index."""
    return range(np.uint64(lattice.bounds[np.uint64(token)]), np.uint64(lattice.bounds[np.uint64(token + 1)]))
