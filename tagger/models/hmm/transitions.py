"""From counts to the HMM's states and the probabilities of the steps between them."""

from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.models.hmm.constants import SmoothingConstants
from tagger.models.hmm.counts import ANY_WORD, Counts


class TransitionModel(NamedTuple):
    """First come the plain states, which any word may take; then those of single words, by word and role."""

    roles: Array
    words: Array
    steps: Array
    """(states + 1, states + 1), the last being the edge of a sentence: P(next state | state) / `shares`."""
    shares: Array
    """P(state | its role). With the steps divided by it, emissions need depend only on the role."""
    by_role: Array
    """P(next role | role)"""


def add_k(counts: Counts, k: float) -> TransitionModel:
    """P(next | tag) = (count + k) / (total + k * number of valid next tags), where the end is one more tag."""
    size = len(counts.roles)
    steps = count_table(counts.steps.fields[1], counts.steps.fields[3], counts.steps.counts, (size + 1, size + 1))
    steps = _normalised((steps + k) * counts.roles.valid_steps)
    return TransitionModel(np.arange(size), np.full(size, ANY_WORD), steps, np.ones(size + 1), steps)


def interpolated(counts: Counts, constants: SmoothingConstants) -> TransitionModel:
    """P(state | state), backed off to P(state | role), to P(role | role) and to P(role)."""
    size = len(counts.roles)
    valid = counts.roles.valid_steps
    weights = counts.steps.counts
    own, sources, targets = _own_states(counts, constants)
    roles = np.concatenate([np.arange(size), own % size, [size]])
    by_role = count_table(roles[sources], roles[targets], weights, valid.shape)
    by_role = back_off(by_role, _normalised((by_role.sum(axis=0) + 1) * valid), constants.role_strength)
    entered = np.bincount(targets, weights, len(roles)) + 0.5
    shares = (entered / np.bincount(roles, entered)[roles]).astype(np.float32)
    from_role = count_table(roles[sources], targets, weights, (size + 1, len(roles)))
    from_role = back_off(from_role, by_role.take(roles, axis=1) * shares, constants.role_strength)
    steps = back_off(
        count_table(sources, targets, weights, (len(roles), len(roles))), from_role[roles], constants.state_strength
    )
    steps /= shares
    return TransitionModel(roles[:-1], np.append(np.full(size, ANY_WORD), own // size), steps, shares, by_role)


def _own_states(counts: Counts, constants: SmoothingConstants) -> tuple[Array, Array, Array]:
    """`word * roles + role` for each state of a single word, and the state that each counted step leaves and enters."""
    size = len(counts.roles)
    word, role, next_word, next_role = counts.steps.fields.astype(np.int64)
    leaving, entering = word * size + role, next_word * size + next_role
    own, numbers = np.unique(entering[next_word != ANY_WORD], return_inverse=True)
    own = own[worth_a_state(np.bincount(numbers, counts.steps.counts[next_word != ANY_WORD]), constants)]

    def state(word: Array, role: Array, pair: Array) -> Array:
        plain = np.where(role == size, size + len(own), role)
        return np.where((word != ANY_WORD) & np.isin(pair, own), size + np.searchsorted(own, pair), plain)

    return own, state(word, role, leaving), state(next_word, next_role, entering)


def worth_a_state(counts: Array, constants: SmoothingConstants) -> Array:
    """The commonest candidates."""
    most = constants.most_states_added
    floor = np.sort(counts)[-most - 1] if len(counts) > most else 0
    return np.flatnonzero((counts >= constants.least_state_count) & (counts > floor))


def count_table(rows: Array, columns: Array, weights: Array, shape: tuple[int, ...]) -> Array:
    counts = np.zeros(shape, np.float32)
    np.add.at(counts.reshape(-1), rows.astype(np.int64) * shape[1] + columns, weights.astype(np.float32))
    return counts


def back_off(counts: Array, fallback: Array, strength: float) -> Array:
    """Witten and Bell (1991): the more different things have followed, the more weight is kept for the fallback."""
    reserve = strength * np.maximum(np.minimum(counts, 1).sum(axis=1, keepdims=True), 1)
    smoothed = reserve * fallback
    smoothed += counts
    smoothed /= counts.sum(axis=1, keepdims=True) + reserve
    return smoothed


def _normalised(rows: Array) -> Array:
    return rows / rows.sum(axis=1, keepdims=True)
