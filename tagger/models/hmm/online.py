"""This module tags a sentence as its tokens arrive, in bounded memory, by fixed-lag Viterbi decoding."""

from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array, offsets_of
from tagger.lattice import Lattice, Paths
from tagger.lattice.step import Frontier, push, step
from tagger.lattice.structure import Potentials, nodes_at
from tagger.lattice.viterbi import decode_sequence
from tagger.models.hmm.scorer import CountScorer
from tagger.runtime.elementary import exp
from tagger.runtime.errors import InputError
from tagger.runtime.jit import fixed_kernel, inline, kernel


class Update(NamedTuple):
    probabilities: Array
    """(labels,). This is P(label | the tokens so far) for the token just pushed."""
    decided: list[str]
    """This has the tag of the token `lag` places back, once there is one."""


class _Window(NamedTuple):
    """The window has the last decided token, whose emissions sum up the past, and the tokens that wait.

    Its arrays have room to spare.
    """

    lattice: Lattice
    paths: Paths

    @staticmethod
    def holding(node_offsets: Array, states: Array, emissions: Array) -> "_Window":
        doubled = (np.resize(part, 2 * len(part)) for part in (node_offsets, states, emissions))
        lattice = Lattice(np.zeros(2, np.int64), *doubled)
        return _Window(lattice, Paths.empty(lattice))


class _Chain(NamedTuple):
    """These arrays stay from token to token."""

    log: Potentials
    exp: Potentials
    labels: Array
    """(states,). This is each state's label."""
    free: Array
    """(states,). These zeros score the start or the end where the window is open."""
    filtered: Array
    """(states,). This is P(state | the tokens so far), for the last token's candidates."""
    maximising: Frontier
    summing: Frontier


class Online:
    """Decisions are final, and always add up to a valid tag sequence."""

    def __init__(self, scorer: CountScorer, lag: int) -> None:
        if lag < 0:
            raise InputError("the lag cannot be negative")
        transitions = scorer.transitions
        self._scorer = scorer
        self._lag = lag
        self._labels = scorer.counts.subtags.tag_set.names
        by_state = np.zeros(transitions.size, np.float32), np.zeros(transitions.size)
        frontiers = [Frontier.empty(transitions.size, dtype, transitions.band) for dtype in (np.float32, np.float64)]
        self._chain = _Chain(transitions.log, transitions.exp, transitions.labels, *by_state, *frontiers)
        self._window = _Window.holding(np.zeros(4, np.int64), np.zeros(256, np.uint16), np.zeros(256, np.float32))
        self._start()

    def _start(self) -> None:
        self._previous: list[tuple[Array, Array]] = []
        self._has_past = False
        self._waiting = 0

    def push(self, token: str) -> Update:
        """Add the sentence's next token."""
        states, emissions = self._candidates(token)
        place = self._has_past + self._waiting
        lattice = self._window.lattice
        while place + 1 >= len(lattice.node_offsets) or lattice.node_offsets[place] + len(states) > len(lattice.states):
            self._window = _Window.holding(*lattice[1:])
            lattice = self._window.lattice
        probabilities = np.zeros(len(self._labels))
        is_due = bool(self._waiting >= self._lag)
        label = _advance(self._chain, self._window, place, states, emissions, self._has_past, is_due, probabilities)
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
        states, emissions = zip(*self._previous, candidates, strict=True)
        self._previous = [candidates]
        node_offsets = offsets_of([len(some) for some in states])
        pair = Lattice(np.array([0, len(states)]), node_offsets, np.concatenate(states), np.concatenate(emissions))
        pair = self._scorer.split.lattice(pair)
        return pair.states[pair.node_offsets[-2] :], pair.emissions[pair.node_offsets[-2] :]


@fixed_kernel
def _advance(
    chain: _Chain,
    window: _Window,
    place: int,
    states: Array,  # (the new token's nodes,)
    emissions: Array,
    has_past: bool,
    is_due: bool,
    probabilities: Array,  # (labels,) of zeros
) -> int:
    """Put a token at `place` in the window. If a decision is due, return the label of the oldest that waits."""
    lattice, paths = window
    first = lattice.node_offsets[place]
    lattice.node_offsets[place + 1] = first + len(states)
    for i in range(len(states)):
        lattice.states[first + i] = states[i]
        lattice.emissions[first + i] = emissions[i]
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
    """Run Viterbi without a beam on the window's first `length` tokens."""
    transitions = Potentials(chain.free if has_past else chain.log.start, chain.log.matrix, end)
    decode_sequence(
        window.lattice, transitions, 0, length, transitions.matrix[:0], np.inf, end[:0], chain.maximising, window.paths
    )


@inline
def _filter(chain: _Chain, lattice: Lattice, token: int, probabilities: Array) -> None:
    """Take one step of the forward algorithm, and add each label's share to `probabilities`, (labels,).

    filtered[j] is proportional to P(word | j) * sum_i(filtered[i] * transition[i, j])
    """
    if token:
        active = 0
        for node in nodes_at(lattice, token - 1):
            active = push(chain.summing, active, node, chain.filtered[lattice.states[node]], True)
        step(chain.exp.matrix, chain.summing, active, lattice, token, False)
    incoming = chain.summing.incoming if token else chain.exp.start
    total = 0.0
    for node in nodes_at(lattice, token):
        chain.filtered[lattice.states[node]] = value = incoming[lattice.states[node]] * exp(lattice.emissions[node])
        total += value
    for node in nodes_at(lattice, token):
        chain.filtered[lattice.states[node]] /= total
        probabilities[chain.labels[lattice.states[node]]] += chain.filtered[lattice.states[node]]


@inline
def _decide(window: _Window, labels: Array, token: int, label: int, length: int) -> None:
    """Fix a token's label, and make it the window's first. The label's states stay open, for later tokens to settle."""
    lattice, paths = window
    for node in nodes_at(lattice, token):
        behind = paths.delta[node] - paths.delta[paths.nodes[token]]
        lattice.emissions[node] = behind if labels[lattice.states[node]] == label else -np.inf
    shift = lattice.node_offsets[token]
    for node in range(shift, lattice.node_offsets[length]):
        lattice.states[node - shift] = lattice.states[node]
        lattice.emissions[node - shift] = lattice.emissions[node]
    for later in range(token, length + 1):
        lattice.node_offsets[later - token] = lattice.node_offsets[later] - shift
