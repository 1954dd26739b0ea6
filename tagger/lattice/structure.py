"""This module defines the two inputs of every recurrence: a lattice of emission scores, and the transition scores."""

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
    """A lattice holds the candidate states of a batch of sequences, with their emission scores.

    A node is one state at one token, and every token has at least one node.
    """

    offsets: Array
    """(sequences + 1,) int64. Sequence i has the tokens `offsets[i]:offsets[i + 1]`."""
    node_offsets: Array
    """(tokens + 1,) int64. Token t has the nodes `node_offsets[t]:node_offsets[t + 1]`."""
    states: Array
    """(nodes,) uint16. The states ascend within each token."""
    emissions: Array
    """(nodes,) float32 or float64. These are log scores, and minus infinity rules a node out."""

    @staticmethod
    def dense(scores: Array, offsets: Array) -> "Lattice":
        """Return the lattice that has a node for each of `scores`, (tokens, states), and shares their memory."""
        tokens, count = scores.shape
        room = 1 << tokens.bit_length()  # Batches share one array, unless it is large.
        states = (
            _every_state(count, room)[: scores.size]
            if scores.size < 1 << 19
            else _every_state.__wrapped__(count, tokens)
        )
        return Lattice(offsets, np.arange(0, (tokens + 1) * count, count), states, scores.reshape(-1))

    @staticmethod
    def pruned(scores: Array, offsets: Array, margins: Array, keep_first: bool) -> "Lattice":
        """Return the lattice of the `scores`, (tokens, states), that are within a margin of their token's best.

        `margins` is (tokens,). With `keep_first`, state 0 is always a candidate.
        """
        emissions = np.empty(scores.size + 1, scores.dtype)
        states = np.empty(scores.size + 1, np.uint16)
        node_offsets = np.empty(len(scores) + 1, np.int64)
        _prune(scores, margins, keep_first, node_offsets, states, emissions)
        return Lattice(offsets, node_offsets, states[: node_offsets[-1]], emissions[: node_offsets[-1]])

    @staticmethod
    def concat(parts: "list[Lattice]") -> "Lattice":
        offsets, node_offsets, states, scores = map(list, zip(*parts, strict=True))
        return Lattice(
            join_offsets(offsets), join_offsets(node_offsets), np.concatenate(states), np.concatenate(scores)
        )

    def take(self, sequences: slice) -> "Lattice":
        offsets = self.offsets[sequences.start : sequences.stop + 1]
        node_offsets = self.node_offsets[offsets[0] : offsets[-1] + 1]
        own = slice(node_offsets[0], node_offsets[-1])
        return Lattice(offsets - offsets[0], node_offsets - node_offsets[0], self.states[own], self.emissions[own])

    def masked(self, allowed: Array) -> "Lattice":
        """Return the lattice with every node ruled out where `allowed`, (nodes,), is false."""
        return self._replace(emissions=np.where(allowed, self.emissions, -np.inf))

    def tokens(self) -> Array:
        """Return each node's token, as (nodes,)."""
        return row_of(self.node_offsets)


@lru_cache(32)
def _every_state(count: int, tokens: int) -> Array:
    return np.tile(np.arange(count, dtype=np.uint16), tokens)


@kernel
def _prune(
    scores: Array,  # (tokens, states)
    margins: Array,  # (tokens,)
    keep_first: bool,
    node_offsets: Array,  # (tokens + 1,)
    states: Array,  # (tokens * states + 1,)
    emissions: Array,  # (tokens * states + 1,)
) -> None:
    """Fill in the last three arrays, as `Lattice.pruned` describes."""
    at = np.uint64(0)
    for token in range(len(scores)):
        node_offsets[token] = at
        row = scores[token]
        top = row[0]
        for score in row:
            top = score if score > top else top
        floor = top - margins[token]
        for state in range(len(row)):
            states[at] = state
            # State 0 must stay within reach, since it may be the only valid choice.
            emissions[at] = max(row[state], floor - margins[token])
            is_behind = row[state] < floor  # NaN is never behind, so it leaves no token without a node.
            at += np.uint64((not is_behind) | (keep_first & (state == 0)))
    node_offsets[len(scores)] = at


class Potentials(NamedTuple):
    """These are the transition scores as kernels take them, either as logs or as their exponentials."""

    start: Array
    """(states,). A sequence's first state is scored by this."""
    matrix: Array
    """(states, padded states). The row is the earlier state. The padding lets a vector be loaded at any state."""
    end: Array
    """(states,). A sequence's last state is scored by this."""


class Transitions:
    """This holds the log scores of the transitions between states. Minus infinity forbids a transition."""

    def __init__(self, start: Array, matrix: Array, end: Array, labels: Array | None = None) -> None:
        """`matrix` is (states, states), and the other arrays are (states,). Several states may share a label."""
        self.size = len(start)
        self.band = self.size
        """The recurrences are quicker if the owner can lower this to `3 * LANES` or less.

        That promises that a token has at most `band - LANES` states, each of them either below that number or within
        LANES of the token's highest.
        """
        self.log = Potentials(start.astype(matrix.dtype), padded(matrix, -np.inf), end.astype(matrix.dtype))
        self.labels = np.arange(self.size, dtype=np.int32) if labels is None else labels.astype(np.int32)

    @lazy
    def coarse_tags(self) -> Array:
        """Return, as (states,), 0 for O and else 1 + the entity's type id. The labels must be span tags."""
        return TagSet.type_of(self.labels) + 1

    @lazy
    def coarse_tag_count(self) -> int:
        return int(self.coarse_tags.max()) + 1

    @lazy
    def is_inside(self) -> Array:
        """Return, as (states,), whether each state continues an entity. The labels must be span tags."""
        return TagSet.is_inside(self.labels)

    @lazy
    def exp(self) -> Potentials:
        """Return the exponentials of the scores, in float64."""
        start, matrix, end = (exponentials(part) for part in self.log)
        return Potentials(start, padded(matrix[:, : self.size], 0.0), end)

    @lazy
    def max_gain(self) -> Array:
        """Return the most that a column's state can gain on a row's, when both move to the same next state.

        The shape is (states, padded states). Viterbi uses it to skip the states that cannot catch up.
        """
        max_gain = np.full_like(self.log.matrix, -np.inf)
        _find_max_gain(padded(self.log.matrix[:, : self.size].T, -np.inf), max_gain)
        np.fill_diagonal(max_gain, 0)
        return max_gain

    @lazy
    def exp_transposed(self) -> Array:
        """Return `exp.matrix` with a row for each later state, as the backward pass needs it."""
        return padded(self.exp.matrix[:, : self.size].T, 0.0)

    @lazy
    def unweighted(self) -> "Transitions":
        """Return the same allowed transitions, each with a score of 0."""
        start, matrix, end = (np.where(part > -np.inf, 0, part) for part in self.log)
        return Transitions(start, matrix[:, : self.size], end, self.labels)

    @staticmethod
    def from_table(scores: Array, labels: Array) -> "Transitions":
        """Build from a (states + 1, states + 1) table, whose last row and column score the start and the end."""
        return Transitions(scores[-1, :-1], scores[:-1, :-1], scores[:-1, -1], labels)


@kernel
def _find_max_gain(transposed: Array, max_gain: Array) -> None:
    """Compute max_gain[leader, i] = max_j(transition[i, j] - transition[leader, j]).

    Both arrays are (states, padded states), and `transposed` has a row for each j.
    """
    size, width = transposed.shape
    for leader in range(size):
        for lane in range(0, size, LANES):
            most = splat(-np.inf, transposed)
            for j in range(size):  # Where neither may move to j the difference is NaN, which `maximum` ignores.
                gains = load_lanes(transposed, j * width + lane) + splat(-transposed[j, leader], transposed)
                most = maximum(gains, most)
            store_lanes(max_gain, leader * width + lane, most)


def padded(matrix: Array, fill: float) -> Array:
    """Return an aligned copy whose rows end in at least one whole vector of `fill`."""
    rows, columns = matrix.shape
    result = aligned((rows, (columns // LANES + 2) * LANES), fill, matrix.dtype)
    result[:, :columns] = matrix
    return result


@inline
def nodes_at(lattice: Lattice, token: int) -> Any:
    """Return the range of a token's nodes. It is unsigned, which spares each use a check for a negative index."""
    offsets = lattice.node_offsets
    return range(np.uint64(offsets[np.uint64(token)]), np.uint64(offsets[np.uint64(token + 1)]))
