"""The CRF's objective on one batch of sentences: its gradient, and the steps that the features' weights take.

The loss of a sentence is the log of the summed scores of all paths, less that of the paths that agree with its labels.
Each path's score in the first sum includes a cost for its mistakes (softmax-margin), which can favour recall.
"""

import math
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.data.keys import mix
from tagger.lattice.forward_backward import Sums, backward, count_steps, forward
from tagger.lattice.step import Frontier
from tagger.lattice.structure import Lattice, Steps
from tagger.models.crf.features import Layout, add_rows, place_of
from tagger.runtime.jit import inline, kernel
from tagger.runtime.simd import LANES, load, splat, store


class Examples(NamedTuple):
    offsets: Array
    track: Array
    word_rows: Array
    gram_rows: Array
    labels: Array
    """Each token's label, or -1."""
    roles: Array
    """Each token's role. It means something only in a sentence that is labelled throughout."""
    role_labels: Array
    costs: Array
    """(labels + 1, roles): the cost of a role at a token with that label. The last row, for no label, is zero."""


class Learner(NamedTuple):
    """AdaGrad, with one sum of squares for each row of weights."""

    weights: Array
    squares: Array
    rate: float
    tolerance: float
    """A token whose gradient is smaller than this is passed over. After the first epochs, most are."""
    masks: Array
    """Rows of 1 for each slot that is kept and 0 for each that is dropped. Each token is dealt one."""
    sharing: Array
    """(roles, roles): how far a role's weights follow another's gradient, as those of one type of entity do."""


class Work(NamedTuple):
    """Room for the longest sentence."""

    lattice: Lattice
    sums: Sums
    frontier: Frontier
    rows: Array
    gradient: Array
    sizes: Array
    by_state: Array

    @staticmethod
    def empty(length: int, size: int, slots: int) -> "Work":
        lattice = Lattice.dense(np.zeros((length + LANES, size), np.float32), np.array([0, length]))
        rows, by_state = np.empty((length, slots), np.int64), np.zeros(size + LANES)
        gradient = np.zeros(size + LANES, np.float32)
        return Work(
            lattice, Sums.empty(length * size), Frontier.empty(size), rows, gradient, np.zeros(length), by_state
        )


@kernel
def learn(
    examples: Examples,
    layout: Layout,
    order: Array,
    learner: Learner,
    steps: Steps,
    reverse: Array,
    work: Work,
    by_token: Array,
    expected: Array,
    counted: Array,
) -> float:
    """Learn from the sentences in `order`, one after the other, and return their loss.

    `by_token` (tokens, roles) comes in with scores to add, and goes out with the loss's gradient for the scores.
    The gradient for the steps is `expected * steps.matrix + counted`, where `counted` also has the edge, last.
    """
    size, loss, done = len(steps.start), 0.0, 0
    for sentence in order:
        first, last = examples.offsets[sentence], examples.offsets[sentence + 1]
        labels, gradient = examples.labels[first:last], by_token[done : done + last - first]
        done += last - first
        partial = False
        for t in range(len(labels)):
            partial |= labels[t] < 0
            _find_rows(examples, layout, place_of(first + t, sentence), work.rows[t])
            mask = learner.masks[mix(first + t) & (len(learner.masks) - 1)]
            for slot in range(len(mask)):
                work.rows[t, slot] *= mask[slot]
            add_rows(learner.weights, work.rows[t], work.rows.shape[1], size, work.lattice.scores, t * size)
            for role in range(size):
                work.lattice.scores[t * size + role] += gradient[t, role] + examples.costs[labels[t], role]
                gradient[t, role] = 0
        for turn in range(1 + partial):
            sign = 1.0 - 2 * turn
            if turn:  # the paths that agree with the labels, which cost nothing
                for t in range(len(labels)):
                    for role in range(size):
                        if labels[t] >= 0 and labels[t] != examples.role_labels[role]:
                            work.lattice.scores[t * size + role] = -np.inf
            loss += sign * forward(work.lattice, steps, 0, len(labels), work.frontier, work.sums)
            backward(work.lattice, steps, reverse, 0, len(labels), work.frontier, work.sums)
            before = size
            for t in range(len(labels)):
                for role in range(size):
                    gradient[t, role] += sign * work.sums.forward[t * size + role] * work.sums.backward[t * size + role]
                role, work.sizes[t] = examples.roles[first + t], 1.0
                if not partial:
                    loss -= work.lattice.scores[t * size + role]
                    loss -= math.log(steps.matrix[before, role] if t else steps.start[role])
                    gradient[t, role] -= 1
                    work.sizes[t] = -gradient[t, role]
                if t and max(work.sizes[t - 1], work.sizes[t]) >= learner.tolerance:
                    count_steps(work.lattice, work.sums, t, sign, work.by_state, expected)
                    counted[before, role] -= not partial
                before = role
        if len(labels):
            loss -= 0.0 if partial else math.log(steps.end[examples.roles[last - 1]])
            for role in range(size):
                counted[size, role] += gradient[0, role]
                counted[role, size] += gradient[-1, role]
        for t in range(len(labels)):
            if work.sizes[t] >= learner.tolerance:
                _descend(learner, work.rows[t], gradient[t], work.gradient)
    return loss


@inline
def _find_rows(examples: Examples, layout: Layout, place: int, rows: Array) -> None:
    words, grams = layout.word_slots, layout.gram_slots
    for slot in range(len(words)):
        row = examples.word_rows[
            np.uint32(examples.track[np.uint64(place - words[slot, 2])]), np.uint64(words[slot, 0])
        ]
        rows[slot] = row + words[slot, 1] if row else 0
    for slot in range(len(grams)):
        row = examples.gram_rows[np.uint64(place - grams[slot, 2]), np.uint64(grams[slot, 0])]
        rows[len(words) + slot] = row + grams[slot, 1] if row else 0


@inline
def _descend(learner: Learner, rows: Array, gradient: Array, padded: Array) -> None:
    size, square = len(gradient), np.float32(0)
    for role in range(size):
        square += gradient[role] * gradient[role]
    for lane in range(0, size, LANES):
        shared = splat(0.0, padded)
        for role in range(size):
            shared += splat(gradient[role], padded) * load(learner.sharing, role * learner.sharing.shape[1] + lane)
        store(padded, lane, shared)
    for row in rows:
        if row:
            learner.squares[row] += square
            step = splat(-np.float32(learner.rate) / math.sqrt(learner.squares[row]), padded)
            for lane in range(0, size, LANES):
                at = row * size + lane
                store(learner.weights, at, load(learner.weights, at) + step * load(padded, lane))
