"""Tagging a sentence as its tokens arrive, in bounded memory."""

from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array, offsets_of
from tagger.lattice import Lattice, Paths
from tagger.lattice.step import Frontier, push, step
from tagger.lattice.structure import Steps, nodes
from tagger.lattice.viterbi import decode_sequence
from tagger.models.hmm.scorer import CountScorer
from tagger.runtime.elementary import exp
from tagger.runtime.errors import InputError
from tagger.runtime.jit import fixed_kernel, inline, kernel


class Update(NamedTuple):
    probabilities: Array
    """P(label | the tokens so far) for the token just pushed."""
    decided: list[str]
    """The tag of the token `lag` places back, once there is one."""


class _Window(NamedTuple):
    """The last token that was decided, whose scores sum up the past, and those that wait. All has room to spare."""

    lattice: Lattice
    paths: Paths

    @staticmethod
    def holding(bounds: Array, states: Array, scores: Array) -> "_Window":
        lattice = Lattice(np.zeros(2, np.int64), *(np.resize(part, 2 * len(part)) for part in (bounds, states, scores)))
        return _Window(lattice, Paths.empty(lattice))


class _Chain(NamedTuple):
    """What stays from token to token."""

    log: Steps
    linear: Steps
    labels: Array
    """(states,)"""
    free: Array
    """(states,) of zeros: the scores of starting or ending where the window is open."""
    filtered: Array
    """(states,): P(state | the tokens so far), for the last token's candidates."""
    best: Frontier
    sums: Frontier


class Online:
    """Decisions are final, and always add up to a valid tag sequence."""

    def __init__(self, scorer: CountScorer, lag: int) -> None:
        if lag < 0:
            raise InputError("the lag cannot be negative")
        graph = scorer.transitions
        self._scorer = scorer
        self._lag = lag
        self._labels = scorer.counts.roles.tag_set.names
        by_state = np.zeros(graph.size, np.float32), np.zeros(graph.size)
        frontiers = [Frontier.empty(graph.size, dtype, graph.spread) for dtype in (np.float32, np.float64)]
        self._chain = _Chain(graph.log, graph.linear, graph.labels, *by_state, *frontiers)
        self._window = _Window.holding(np.zeros(4, np.int64), np.zeros(256, np.uint16), np.zeros(256, np.float32))
        self._start()

    def _start(self) -> None:
        self._previous: list[tuple[Array, Array]] = []
        self._has_past = False
        self._waiting = 0

    def push(self, token: str) -> Update:
        """Add the sentence's next token."""
        states, scores = self._candidates(token)
        place = self._has_past + self._waiting
        lattice = self._window.lattice
        while place + 1 >= len(lattice.bounds) or lattice.bounds[place] + len(states) > len(lattice.states):
            self._window = _Window.holding(*lattice[1:])
            lattice = self._window.lattice
        probabilities = np.zeros(len(self._labels))
        is_due = bool(self._waiting >= self._lag)
        label = _advance(self._chain, self._window, place, states, scores, self._has_past, is_due, probabilities)
        if is_due:
            self._has_past = True
            return Update(probabilities, [self._labels[label]])
        self._waiting += 1
        return Update(probabilities, [])

    def finish(self) -> list[str]:
        """End the sentence, and return the tags still undecided. The next token starts another."""
        lattice, paths = self._window
        waiting = slice(self._has_past, self._has_past + self._waiting)
        _decode_to_the_end(self._chain, self._window, waiting.stop, self._has_past)
        self._start()
        return [self._labels[label] for label in self._chain.labels[lattice.states[paths.nodes[waiting]]]]

    def _candidates(self, token: str) -> tuple[Array, Array]:
        candidates = self._scorer.candidates(token)
        if self._scorer.split is None:
            return candidates
        states, scores = zip(*self._previous, candidates, strict=True)
        self._previous = [candidates]
        bounds = offsets_of([len(some) for some in states])
        pair = Lattice(np.array([0, len(states)]), bounds, np.concatenate(states), np.concatenate(scores))
        pair = self._scorer.split.lattice(pair)
        return pair.states[pair.bounds[-2] :], pair.scores[pair.bounds[-2] :]


@fixed_kernel
def _advance(
    chain: _Chain,
    window: _Window,
    place: int,
    states: Array,  # (cells,): the new token's
    scores: Array,
    has_past: bool,
    is_due: bool,
    probabilities: Array,  # (labels,) of zeros
) -> int:
    """Put a token at `place` in the window. If a decision is due, return the label of the oldest that waits."""
    lattice, paths = window
    first = lattice.bounds[place]
    lattice.bounds[place + 1] = first + len(states)
    for i in range(len(states)):
        lattice.states[first + i] = states[i]
        lattice.scores[first + i] = scores[i]
    _filter(chain, lattice, place, probabilities)
    if not is_due:
        return -1
    _decode(chain, window, place + 1, has_past, chain.free)
    oldest = 1 if has_past else 0
    label = chain.labels[lattice.states[paths.nodes[oldest]]]
    _decide(window, chain.labels, oldest, label, place + 1)
    return label


@kernel
def _decode_to_the_end(chain: _Chain, window: _Window, length: int, has_past: bool) -> None:
    _decode(chain, window, length, has_past, chain.log.end)


@inline
def _decode(chain: _Chain, window: _Window, length: int, has_past: bool, end: Array) -> None:
    """Viterbi without a beam."""
    steps = Steps(chain.free if has_past else chain.log.start, chain.log.matrix, end)
    decode_sequence(window.lattice, steps, 0, length, steps.matrix[:0], np.inf, end[:0], chain.best, window.paths)


@inline
def _filter(chain: _Chain, lattice: Lattice, token: int, probabilities: Array) -> None:
    """filtered[j] ~ P(word | j) * sum_i(filtered[i] * step[i, j])"""
    if token:
        live = 0
        for cell in nodes(lattice, token - 1):
            live = push(chain.sums, live, cell, chain.filtered[lattice.states[cell]], True)
        step(chain.linear.matrix, chain.sums, live, lattice, token, False)
    reached = chain.sums.reached if token else chain.linear.start
    total = 0.0
    for cell in nodes(lattice, token):
        chain.filtered[lattice.states[cell]] = value = reached[lattice.states[cell]] * exp(lattice.scores[cell])
        total += value
    for cell in nodes(lattice, token):
        chain.filtered[lattice.states[cell]] /= total
        probabilities[chain.labels[lattice.states[cell]]] += chain.filtered[lattice.states[cell]]


@inline
def _decide(window: _Window, labels: Array, token: int, label: int, length: int) -> None:
    """Fix a token's label, and make it the window's first. The label's states stay open, for later tokens to settle."""
    lattice, paths = window
    for cell in nodes(lattice, token):
        behind = paths.prefixes[cell] - paths.prefixes[paths.nodes[token]]
        lattice.scores[cell] = behind if labels[lattice.states[cell]] == label else -np.inf
    shift = lattice.bounds[token]
    for cell in range(shift, lattice.bounds[length]):
        lattice.states[cell - shift] = lattice.states[cell]
        lattice.scores[cell - shift] = lattice.scores[cell]
    for later in range(token, length + 1):
        lattice.bounds[later - token] = lattice.bounds[later] - shift
