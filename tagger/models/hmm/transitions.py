"""From counts to the HMM's states and the scores of the steps between them."""

from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.lattice import Graph
from tagger.models.hmm.counts import ANY_WORD, Counts

_ROLE_STRENGTH, _STATE_STRENGTH, _TRIGRAM_STRENGTH = 15.0, 4.0, 4.0
_MOST_STATES_ADDED = 1500


class States(NamedTuple):
    """First the states that any word may take, in order of role. Then those of single words, by word and role."""

    roles: Array
    words: Array


def add_k(counts: Counts, k: float) -> tuple[States, Graph]:
    """P(next | tag) = (count + k) / (total + k * number of valid next tags), where the end is one more tag."""
    size = len(counts.roles)
    steps = _table(counts.steps.fields[1], counts.steps.fields[3], counts.steps.counts, (size + 1, size + 1))
    states = States(np.arange(size), np.full(size, ANY_WORD))
    return states, _graph(_normalised((steps + k) * counts.roles.valid_steps()), states, counts)


def interpolated(counts: Counts) -> tuple[States, Graph]:
    """P(state | state), backed off to P(state | role), to P(role | role) and to P(role).

    Each score is divided by P(next state | next role), so that emissions need depend only on the role.
    """
    size, valid, weights = len(counts.roles), counts.roles.valid_steps(), counts.steps.counts
    states, sources, targets = _states_of_steps(counts)
    roles = np.append(states.roles, size)
    by_role = _table(roles[sources], roles[targets], weights, valid.shape)
    by_role = _back_off(by_role, _normalised((by_role.sum(axis=0) + 1) * valid), _ROLE_STRENGTH)
    entered = np.bincount(targets, weights, len(roles)) + 0.5
    share = entered / np.bincount(roles, entered)[roles]
    from_role = _table(roles[sources], targets, weights, (size + 1, len(roles)))
    from_role = _back_off(from_role, by_role[:, roles] * share, _ROLE_STRENGTH).astype(np.float32)
    steps = _back_off(_table(sources, targets, weights, (len(roles), len(roles))), from_role[roles], _STATE_STRENGTH)
    steps /= share.astype(np.float32)
    if len(counts.trigrams.counts):
        states, steps = _second_order(counts, states, steps, by_role, share)
    return states, _graph(steps, states, counts)


def _states_of_steps(counts: Counts) -> tuple[States, Array, Array]:
    """The states, and the state that each counted step leaves and enters. The edge comes after the last."""
    size, (word, role, next_word, next_role) = len(counts.roles), counts.steps.fields.astype(np.int64)
    leaving, entering = word * size + role, next_word * size + next_role
    own, numbers = np.unique(entering[next_word != ANY_WORD], return_inverse=True)
    often = np.bincount(numbers, counts.steps.counts[next_word != ANY_WORD])
    own = np.sort(own[_leaders(often)])

    def state(word: Array, role: Array, pair: Array) -> Array:
        plain = np.where(role == size, size + len(own), role)
        return np.where((word != ANY_WORD) & np.isin(pair, own), size + np.searchsorted(own, pair), plain)

    states = States(np.append(np.arange(size), own % size), np.append(np.full(size, ANY_WORD), own // size))
    return states, state(word, role, leaving), state(next_word, next_role, entering)


def _second_order(counts: Counts, states: States, steps: Array, by_role: Array, share: Array) -> tuple[States, Array]:
    """Split each plain state by the role before it, where that pair is common enough to have its own trigrams."""
    size, (first, second, third) = len(counts.roles), counts.trigrams.fields
    often = _table(second, first, counts.trigrams.counts, (size, size + 1)).ravel()
    split = np.zeros((size, size + 2), bool)  # the last column is the state for all other roles before
    split[:, -1] = True
    split[np.divmod(_leaders(often), size + 1)] = True
    role = np.nonzero(split)[0]
    state_after = np.where(split, np.cumsum(split).reshape(split.shape), np.cumsum(split.sum(axis=1))[:, None]) - 1

    origins = np.append(role, np.arange(size, len(steps)))  # each new state's first-order state
    roles, plain = np.append(states.roles, size)[origins], len(role)
    steps = steps[np.ix_(origins, origins)]
    steps[:, :plain] *= (state_after[role][:, roles] == np.arange(plain)[:, None]).T

    trigrams = _table(
        state_after[second, first], third, counts.trigrams.counts * split[second, first], (plain, size + 1)
    )
    odds = _back_off(trigrams, by_role[role], _TRIGRAM_STRENGTH) / np.maximum(by_role[role], 1e-30)
    steps[:plain] *= odds[:, roles]
    steps[:plain] /= steps[:plain] @ share[origins][:, None]
    return States(roles[:-1], states.words[origins[:-1]]), steps


def _leaders(counts: Array) -> Array:
    """The commonest candidates for a state: the table of steps grows with the square of their number."""
    floor = np.sort(counts)[-_MOST_STATES_ADDED - 1] if len(counts) > _MOST_STATES_ADDED else 0
    return np.flatnonzero((counts >= 2) & (counts > floor))


def _table(rows: Array, columns: Array, weights: Array, shape: tuple[int, ...]) -> Array:
    table = np.zeros(shape, np.float32)
    np.add.at(table.reshape(-1), rows.astype(np.int64) * shape[1] + columns, weights.astype(np.float32))
    return table


def _normalised(rows: Array) -> Array:
    return rows / rows.sum(axis=1, keepdims=True)


def _back_off(counts: Array, fallback: Array, strength: float) -> Array:
    """Witten-Bell: the more different things have followed, the more weight is kept for the fallback."""
    reserve = strength * np.maximum(np.minimum(counts, 1).sum(axis=1, keepdims=True), 1)
    return (counts + reserve * fallback) / (counts.sum(axis=1, keepdims=True) + reserve)


def _graph(steps: Array, states: States, counts: Counts) -> Graph:
    with np.errstate(divide="ignore"):
        scores = np.log(steps.astype(np.float32, copy=False))
    return Graph(scores[-1, :-1], scores[:-1, :-1], scores[:-1, -1], counts.roles.label_of[states.roles])
