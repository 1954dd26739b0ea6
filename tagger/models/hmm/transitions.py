"""This module derives the HMM's states and its smoothed transition probabilities from its counts."""

from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.models.hmm.constants import SmoothingConstants
from tagger.models.hmm.counts import ANY_WORD, Counts


class TransitionModel(NamedTuple):
    """The plain states come first, and then the lexicalised ones, in order of word and subtag."""

    subtags: Array
    """(states,). This is each state's subtag, and `words` has its word or ANY_WORD."""
    words: Array
    matrix: Array
    """(states + 1, states + 1). This is P(next state | state) / `shares`. The last state is the boundary."""
    shares: Array
    """(states + 1,). This is P(state | its subtag).

    Dividing `matrix` by it lets emissions depend on the subtag alone.
    """
    by_subtag: Array
    """(subtags + 1, subtags + 1). This is P(next subtag | subtag)."""


def add_k(counts: Counts, k: float) -> TransitionModel:
    """Return P(next | tag) = (count + k) / (total + k * allowed next tags), where the end is one more tag."""
    size = len(counts.subtags)
    (_, sources, _, targets), weights = counts.transitions
    matrix = count_table(sources, targets, weights, (size + 1, size + 1))
    matrix = _normalised((matrix + k) * counts.subtags.allowed_transitions)
    return TransitionModel(np.arange(size), np.full(size, ANY_WORD), matrix, np.ones(size + 1), matrix)


def interpolated(counts: Counts, constants: SmoothingConstants) -> TransitionModel:
    """Return P(state | state), backed off to P(state | subtag), to P(subtag | subtag) and to P(subtag)."""
    size = len(counts.subtags)
    valid = counts.subtags.allowed_transitions
    weights = counts.transitions.counts
    own, sources, targets = _lexicalised_states(counts, constants)
    subtags = np.concatenate([np.arange(size), own % size, [size]])
    by_subtag = count_table(subtags[sources], subtags[targets], weights, valid.shape)
    by_subtag = back_off(by_subtag, _normalised((by_subtag.sum(axis=0) + 1) * valid), constants.subtag_strength)
    entered = np.bincount(targets, weights, len(subtags)) + 0.5
    shares = (entered / np.bincount(subtags, entered)[subtags]).astype(np.float32)
    from_subtag = count_table(subtags[sources], targets, weights, (size + 1, len(subtags)))
    from_subtag = back_off(from_subtag, by_subtag.take(subtags, axis=1) * shares, constants.subtag_strength)
    from_state = count_table(sources, targets, weights, (len(subtags), len(subtags)))
    matrix = back_off(from_state, from_subtag[subtags], constants.state_strength)
    matrix /= shares
    return TransitionModel(subtags[:-1], np.append(np.full(size, ANY_WORD), own // size), matrix, shares, by_subtag)


def _lexicalised_states(counts: Counts, constants: SmoothingConstants) -> tuple[Array, Array, Array]:
    """Return `word * subtags + subtag` for each lexicalised state, and each counted transition's two states."""
    size = len(counts.subtags)
    word, subtag, next_word, next_subtag = counts.transitions.fields.astype(np.int64)
    leaving, entering = word * size + subtag, next_word * size + next_subtag
    own, numbers = np.unique(entering[next_word != ANY_WORD], return_inverse=True)
    own = own[worth_a_state(np.bincount(numbers, counts.transitions.counts[next_word != ANY_WORD]), constants)]

    def state(word: Array, subtag: Array, pair: Array) -> Array:
        plain = np.where(subtag == size, size + len(own), subtag)
        return np.where((word != ANY_WORD) & np.isin(pair, own), size + np.searchsorted(own, pair), plain)

    return own, state(word, subtag, leaving), state(next_word, next_subtag, entering)


def worth_a_state(counts: Array, constants: SmoothingConstants) -> Array:
    """Return the indices of the counts that are common enough to get a state."""
    most = constants.most_states_added
    floor = np.sort(counts)[-most - 1] if len(counts) > most else 0
    return np.flatnonzero((counts >= constants.least_state_count) & (counts > floor))


def count_table(rows: Array, columns: Array, weights: Array, shape: tuple[int, ...]) -> Array:
    counts = np.zeros(shape, np.float32)
    np.add.at(counts.reshape(-1), rows.astype(np.int64) * shape[1] + columns, weights.astype(np.float32))
    return counts


def back_off(counts: Array, fallback: Array, strength: float) -> Array:
    """Smooth each row as Witten and Bell (1991) do: the more kinds of event it has, the more `fallback` weighs."""
    reserve = strength * np.maximum(np.minimum(counts, 1).sum(axis=1, keepdims=True), 1)
    smoothed = reserve * fallback
    smoothed += counts
    smoothed /= counts.sum(axis=1, keepdims=True) + reserve
    return smoothed


def _normalised(rows: Array) -> Array:
    return rows / rows.sum(axis=1, keepdims=True)
