"""The CRF objective: from a sentence's scores to its loss and the gradient for them. Any model can stand behind it.

    loss = log sum_y exp(score(y) + cost(y)) - log sum_y exp(score(y) + evidence(y))

The cost of a path's mistakes makes it the softmax-margin loss (Gimpel and Smith 2010). Evidence is 0 for the tags
that the corpus allows and minus infinity for the others, so a fully labelled sentence has one path in the second sum
(and any other has several: Tsuboi et al. 2008). Each sum's gradient for a score is that score's marginal under it.
"""

import math
from typing import NamedTuple

import numpy as np

from tagger.corpus import Corpus
from tagger.data.arrays import Array
from tagger.data.matrices import aligned
from tagger.data.tag_set import OUTSIDE
from tagger.data.tags import UNLABELLED
from tagger.decoding.states import StateSpace
from tagger.lattice.forward_backward import Sums, backward, count_steps, forward
from tagger.lattice.step import Frontier
from tagger.lattice.structure import Lattice, Steps, Transitions, nodes
from tagger.runtime.elementary import logarithms
from tagger.runtime.errors import InputError
from tagger.runtime.jit import inline, kernel
from tagger.runtime.simd import LANES

_NEGLIGIBLE_WEIGHT = 0.02  # of a token's greatest


class Targets(NamedTuple):
    """What the corpus says of each token, and how exactly the sums are taken."""

    offsets: Array
    roles: Array
    """(tokens,): the gold role, or UNLABELLED where several tags are allowed."""
    rows: Array
    """(tokens,): the token's row in `evidence` and `costs`."""
    evidence: Array
    """(rows, roles)"""
    costs: Array
    """(rows, roles): 0 just where the evidence allows a role."""
    beam: float = 6.0
    """A wrong role that scores this far below a token's best is left out of the sums."""
    tolerance: float = 0.03
    """A token whose error is smaller adds nothing to the gradient for the steps."""

    @staticmethod
    def of(corpus: Corpus, roles: StateSpace, tag_weights: Array | None = None) -> "Targets":
        """`tag_weights`, (tokens, labels), says how well each tag suits each token, in place of the corpus's tags."""
        labels, label_count = corpus.tags.ids, len(roles.tag_set)
        weights = np.vstack([np.eye(label_count), np.ones(label_count)])  # the last is for an unlabelled token
        rows, gold = np.where(labels == UNLABELLED, label_count, labels), roles.of(corpus.tags)
        if tag_weights is not None:
            unsure, more = _unsure_tokens(tag_weights, labels, label_count)
            rows[unsure] = len(weights) + np.arange(len(unsure))
            gold = np.where(rows < label_count, gold, UNLABELLED)
            weights = np.vstack([weights, more])
        evidence = logarithms(weights[:, roles.label_of])
        prices = np.full(len(roles), 2.0)
        if roles.tag_set.has_spans:
            # A wrong span costs at several tokens, so each costs less. Missing one costs more, the rarer they are.
            missing = min(2, 0.06 * (labels != UNLABELLED).sum() / max((labels > OUTSIDE).sum(), 1))
            prices = 1 + missing * (roles.label_of == OUTSIDE)
        costs = np.where(evidence == -np.inf, prices + 1e-30, 0).astype(np.float32)
        return Targets(corpus.sentences.offsets, gold.astype(np.int32), rows.astype(np.int32), evidence, costs)


def _unsure_tokens(tag_weights: Array, labels: Array, label_count: int) -> tuple[Array, Array]:
    """The tokens that more than one tag suits, and their weights, up to 1. A token's own tag always suits it."""
    if tag_weights.shape != (len(labels), label_count) or not ((tag_weights >= 0) & (tag_weights < np.inf)).all():
        raise InputError(f"tag_weights must be {len(labels):,} tokens by {label_count:,} labels, and not negative")
    greatest = tag_weights.max(axis=1, keepdims=True)
    unsure = np.flatnonzero((tag_weights > _NEGLIGIBLE_WEIGHT * greatest).sum(axis=1) > 1)
    weights = tag_weights[unsure] / greatest[unsure]
    weights[weights <= _NEGLIGIBLE_WEIGHT] = 0
    labelled = np.flatnonzero(labels[unsure] != UNLABELLED)
    own = labelled, labels[unsure[labelled]]
    weights[own] = np.maximum(weights[own], _NEGLIGIBLE_WEIGHT)
    return unsure, weights


class Workspace(NamedTuple):
    """Room for the longest sentence, and the gradient for the steps, which adds up over a batch."""

    lattice: Lattice
    sums: Sums
    frontier: Frontier
    gradient: Array
    """(cells,): the loss's gradient for each cell's score."""
    errors: Array
    """(tokens,): the probability that each token has in the wrong place."""
    by_state: Array
    expected: Array
    """As a graph's matrix: the steps' marginals, still to be multiplied by that matrix."""
    counted: Array
    """(roles + 1, roles + 1): the rest of the steps' gradient."""

    @staticmethod
    def empty(targets: Targets) -> "Workspace":
        length, size = int(np.diff(targets.offsets).max()), targets.costs.shape[1]
        lattice = Lattice.dense(np.zeros((length + 1, size), np.float32), np.array([0, length]))
        return Workspace(
            lattice._replace(states=lattice.states.copy()),
            Sums.empty(length * size),
            Frontier.empty(size),
            np.empty(length * size),
            np.empty(length),
            aligned((size + LANES,), 0, np.float64),
            aligned((size, (size // LANES + 2) * LANES), 0, np.float64),
            np.zeros((size + 1, size + 1)),
        )

    def take_step_gradient(self, transitions: Transitions) -> Array:
        """(roles + 1, roles + 1), for the sentences since the last call."""
        gradient = self.counted.copy()
        gradient[:-1, :-1] += (self.expected * transitions.linear.matrix)[:, : transitions.size]
        self.expected[:] = self.counted[:] = 0
        return gradient


@inline
def set_candidates(targets: Targets, token: int, scores: Array, lattice: Lattice, t: int) -> None:
    """Give place `t` the roles that `token` allows, and any other within the beam. `scores` is (roles,)."""
    top, costs = np.float32(-np.inf), targets.costs[targets.rows[token]]
    for role in range(len(costs)):
        score = scores[role] + costs[role]
        top = score if score > top else top
    at, floor = np.uint64(lattice.bounds[t]), top - np.float32(targets.beam)
    for role in range(len(costs)):
        score = scores[role] + costs[role]
        lattice.states[at], lattice.scores[at] = role, score
        at += np.uint64((score >= floor) | (costs[role] == 0))
    lattice.bounds[t + 1] = at


@inline
def sentence_gradient(targets: Targets, first: int, last: int, steps: Steps, reverse: Array, work: Workspace) -> float:
    """Fill in the workspace for the tokens `first:last`, whose candidates are in its lattice, and return their loss."""
    lattice, sums, length, roles = work.lattice, work.sums, last - first, targets.roles[first:last]
    loss, partial = 0.0, False
    for role in roles:
        partial |= role == UNLABELLED
    for turn in range(1 + partial):  # all paths, and then those that the evidence allows
        sign = 1.0 - 2 * turn
        for t in range(length * turn):
            for cell in nodes(lattice, t):
                lattice.scores[cell] += targets.evidence[targets.rows[first + t], lattice.states[cell]]
        loss += sign * forward(lattice, steps, 0, length, work.frontier, sums)
        backward(lattice, steps, reverse, 0, length, work.frontier, sums)
        odds = 1.0
        for t in range(length):
            work.errors[t] = 1.0
            for cell in nodes(lattice, t):
                gradient = sums.forward[cell] * sums.backward[cell]
                if not partial and lattice.states[cell] == roles[t]:  # one path is allowed, so it needs no sum
                    loss -= lattice.scores[cell]
                    work.errors[t] = 1 - gradient
                    gradient -= 1
                work.gradient[cell] = work.gradient[cell] - gradient if turn else gradient
            if not partial:
                odds *= steps.matrix[roles[t - 1], roles[t]] if t else steps.start[roles[t]] * steps.end[roles[-1]]
                if t % 16 == 15 or t == length - 1:
                    loss -= math.log(odds)
                    odds = 1.0
            if t and max(work.errors[t - 1], work.errors[t]) >= targets.tolerance:
                count_steps(lattice, sums, t, sign, work.by_state, work.expected)
                work.counted[roles[t - 1], roles[t]] -= not partial
    edge = len(steps.start)
    for t in range(length):
        if partial:
            work.errors[t] = 0
            for cell in nodes(lattice, t):
                work.errors[t] += abs(work.gradient[cell]) / 2
        if t in (0, length - 1):
            for cell in nodes(lattice, t):
                work.counted[edge, lattice.states[cell]] += work.gradient[cell] * (t == 0)
                work.counted[lattice.states[cell], edge] += work.gradient[cell] * (t == length - 1)
    return loss


@inline
def write_gradient(work: Workspace, t: int, by_role: Array) -> None:
    for role in range(len(by_role)):
        by_role[role] = 0
    for cell in nodes(work.lattice, t):
        by_role[work.lattice.states[cell]] = work.gradient[cell]


@kernel
def scores_to_gradient(
    targets: Targets, sentences: Array, steps: Steps, reverse: Array, work: Workspace, by_token: Array
) -> float:
    """Return these sentences' loss. `by_token`, (their tokens, roles), comes in as scores and leaves as gradient."""
    loss, done = 0.0, 0
    for sentence in sentences:
        first, last = targets.offsets[sentence], targets.offsets[sentence + 1]
        for t in range(last - first):
            set_candidates(targets, first + t, by_token[done + t], work.lattice, t)
        loss += sentence_gradient(targets, first, last, steps, reverse, work)
        for t in range(last - first):
            write_gradient(work, t, by_token[done + t])
        done += last - first
    return loss
