"""This module computes the CRF's loss and its gradient for the emission and transition scores of any model.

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
from tagger.data.tag_weights import check_weights
from tagger.data.tags import UNLABELLED
from tagger.decoding.states import StateSpace
from tagger.lattice.forward_backward import Chart, backward, count_transitions, forward
from tagger.lattice.step import Frontier
from tagger.lattice.structure import Lattice, Potentials, Transitions, nodes_at, padded
from tagger.runtime.elementary import logarithms
from tagger.runtime.jit import inline, kernel
from tagger.runtime.simd import LANES

_NEGLIGIBLE_WEIGHT = 0.02  # This is a share of the token's greatest weight.


class Targets(NamedTuple):
    """The targets hold what the corpus says of each token, and how exactly the sums over paths are taken."""

    offsets: Array
    gold: Array
    """(tokens,). This is the gold state, or UNLABELLED where several tags are allowed."""
    rows: Array
    """(tokens,). This is the token's row in `evidence` and `costs`."""
    evidence: Array
    """(rows, states). This is the log of how well each state suits the token."""
    costs: Array
    """(rows, states). A cost is 0 just where the evidence allows the state."""
    beam: float = 6.0
    """A wrong state that scores this far below a token's best is left out of the sums."""
    tolerance: float = 0.03
    """A token whose error is smaller adds nothing to the gradient for the transitions."""

    @staticmethod
    def of(corpus: Corpus, states: StateSpace, tag_weights: Array | None = None) -> "Targets":
        """`tag_weights`, (tokens, labels), says how well each tag suits each token, in place of the corpus's tags."""
        labels, label_count = corpus.tags.ids, len(states.tag_set)
        weights = np.vstack([np.eye(label_count), np.ones(label_count)])  # The last row is for an unlabelled token.
        rows, gold = np.where(labels == UNLABELLED, label_count, labels), states.of(corpus.tags)
        if tag_weights is not None:
            unsure, more = _unsure_tokens(tag_weights, labels, label_count)
            rows[unsure] = len(weights) + np.arange(len(unsure))
            gold = np.where(rows < label_count, gold, UNLABELLED)
            weights = np.vstack([weights, more])
        evidence = logarithms(weights[:, states.label_of])
        mistake_costs = np.full(len(states), 2.0)
        if states.tag_set.has_spans:
            # A wrong span costs at several tokens, so each costs less. Missing one costs more, the rarer they are.
            missing = min(2, 0.06 * (labels != UNLABELLED).sum() / max((labels > OUTSIDE).sum(), 1))
            mistake_costs = 1 + missing * (states.label_of == OUTSIDE)
        costs = np.where(evidence == -np.inf, mistake_costs + 1e-30, 0).astype(np.float32)
        return Targets(corpus.sentences.offsets, gold.astype(np.int32), rows.astype(np.int32), evidence, costs)


def _unsure_tokens(tag_weights: Array, labels: Array, label_count: int) -> tuple[Array, Array]:
    """Return the tokens that several tags suit, and their weights up to 1, as (those tokens, labels).

    A token's own tag always suits it.
    """
    check_weights(tag_weights, len(labels), label_count)
    greatest = tag_weights.max(axis=1, keepdims=True)
    unsure = np.flatnonzero((tag_weights > _NEGLIGIBLE_WEIGHT * greatest).sum(axis=1) > 1)
    weights = tag_weights[unsure] / greatest[unsure]
    weights[weights <= _NEGLIGIBLE_WEIGHT] = 0
    labelled = np.flatnonzero(labels[unsure] != UNLABELLED)
    own = labelled, labels[unsure[labelled]]
    weights[own] = np.maximum(weights[own], _NEGLIGIBLE_WEIGHT)
    return unsure, weights


class Workspace(NamedTuple):
    """This has room for the longest sentence, and adds up the gradient for the transitions over a batch."""

    lattice: Lattice
    chart: Chart
    frontier: Frontier
    grad_emissions: Array
    """(nodes,). This is the loss's gradient for each node's emission score."""
    errors: Array
    """(tokens,). This is the probability that each token has on wrong states."""
    by_state: Array
    """(padded states,). `count_transitions` works in this."""
    expected_counts: Array
    """(states, padded states). These become the transitions' marginals when multiplied by the transition matrix."""
    grad_transitions: Array
    """(states + 1, states + 1). This is the rest of the gradient: the gold counts, the start and the end."""

    @staticmethod
    def empty(targets: Targets) -> "Workspace":
        length, size = int(np.diff(targets.offsets).max()), targets.costs.shape[1]
        lattice = Lattice.dense(np.zeros((length + 1, size), np.float32), np.array([0, length]))
        return Workspace(
            lattice._replace(states=lattice.states.copy()),
            Chart.empty(length * size),
            Frontier.empty(size),
            np.empty(length * size),
            np.empty(length),
            aligned((size + LANES,), 0, np.float64),
            padded(np.zeros((size, size)), 0),
            np.zeros((size + 1, size + 1)),
        )

    def take_transition_gradient(self, transitions: Transitions) -> Array:
        """Return the gradient, (states + 1, states + 1), for the sentences since the last call, and reset it."""
        gradient = self.grad_transitions.copy()
        gradient[:-1, :-1] += (self.expected_counts * transitions.exp.matrix)[:, : transitions.size]
        self.expected_counts[:] = self.grad_transitions[:] = 0
        return gradient


@inline
def set_candidates(targets: Targets, token: int, scores: Array, lattice: Lattice, t: int) -> None:
    """Give position `t` of the lattice the states that `token` allows, and any other within the beam.

    `scores` is (states,).
    """
    top, costs = np.float32(-np.inf), targets.costs[targets.rows[token]]
    for state in range(len(costs)):
        score = scores[state] + costs[state]
        top = score if score > top else top
    at, floor = np.uint64(lattice.node_offsets[t]), top - np.float32(targets.beam)
    for state in range(len(costs)):
        score = scores[state] + costs[state]
        lattice.states[at], lattice.emissions[at] = state, score
        at += np.uint64((score >= floor) | (costs[state] == 0))
    lattice.node_offsets[t + 1] = at


@inline
def sentence_gradient(
    targets: Targets, first: int, last: int, transitions: Potentials, transposed: Array, work: Workspace
) -> float:
    """Fill in the workspace for the tokens `first:last`, whose candidates are in its lattice, and return their loss."""
    lattice, chart, length, gold = work.lattice, work.chart, last - first, targets.gold[first:last]
    loss, partial = 0.0, False
    for state in gold:
        partial |= state == UNLABELLED
    # The first pass sums all paths, and the second those that the evidence allows.
    for pass_number in range(1 + partial):
        sign = 1.0 - 2 * pass_number
        for t in range(length * pass_number):
            for node in nodes_at(lattice, t):
                lattice.emissions[node] += targets.evidence[targets.rows[first + t], lattice.states[node]]
        loss += sign * forward(lattice, transitions, 0, length, work.frontier, chart)
        backward(lattice, transitions, transposed, 0, length, work.frontier, chart)
        potential = 1.0
        for t in range(length):
            work.errors[t] = 1.0
            for node in nodes_at(lattice, t):
                gradient = chart.alpha[node] * chart.beta[node]
                if not partial and lattice.states[node] == gold[t]:  # Only one path is allowed, so it needs no sum.
                    loss -= lattice.emissions[node]
                    work.errors[t] = 1 - gradient
                    gradient -= 1
                work.grad_emissions[node] = work.grad_emissions[node] - gradient if pass_number else gradient
            if not partial:
                if t:
                    potential *= transitions.matrix[gold[t - 1], gold[t]]
                else:
                    potential *= transitions.start[gold[t]] * transitions.end[gold[-1]]
                if t % 16 == 15 or t == length - 1:
                    loss -= math.log(potential)
                    potential = 1.0
            if t and max(work.errors[t - 1], work.errors[t]) >= targets.tolerance:
                count_transitions(lattice, chart, t, sign, work.by_state, work.expected_counts)
                work.grad_transitions[gold[t - 1], gold[t]] -= not partial
    boundary = len(transitions.start)
    for t in range(length):
        if partial:
            work.errors[t] = 0
            for node in nodes_at(lattice, t):
                work.errors[t] += abs(work.grad_emissions[node]) / 2
        if t in (0, length - 1):
            for node in nodes_at(lattice, t):
                work.grad_transitions[boundary, lattice.states[node]] += work.grad_emissions[node] * (t == 0)
                work.grad_transitions[lattice.states[node], boundary] += work.grad_emissions[node] * (t == length - 1)
    return loss


@inline
def write_gradient(work: Workspace, t: int, by_state: Array) -> None:
    """Write the gradient for the emissions at position `t` into `by_state`, (states,)."""
    for state in range(len(by_state)):
        by_state[state] = 0
    for node in nodes_at(work.lattice, t):
        by_state[work.lattice.states[node]] = work.grad_emissions[node]


@kernel
def scores_to_gradient(
    targets: Targets, sentences: Array, transitions: Potentials, transposed: Array, work: Workspace, scores: Array
) -> float:
    """Replace `scores`, (these sentences' tokens, states), with the gradient for them, and return the loss."""
    loss, done = 0.0, 0
    for sentence in sentences:
        first, last = targets.offsets[sentence], targets.offsets[sentence + 1]
        for t in range(last - first):
            set_candidates(targets, first + t, scores[done + t], work.lattice, t)
        loss += sentence_gradient(targets, first, last, transitions, transposed, work)
        for t in range(last - first):
            write_gradient(work, t, scores[done + t])
        done += last - first
    return loss
