"""AdaGrad (Duchi et al. 2011) on the features' weights, a sentence at a time: w -= rate * g / sqrt(sum of all g^2)."""

import math
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.data.keys import mix
from tagger.data.matrices import aligned
from tagger.data.tags import UNLABELLED
from tagger.decoding.states import StateSpace
from tagger.features.index import TemplateArrays, add_rows
from tagger.features.padding import padded_position
from tagger.lattice.structure import Lattice, Steps, nodes, padded
from tagger.models.crf.examples import Examples
from tagger.models.training.objective import Targets, Workspace, sentence_gradient, set_candidates, write_gradient
from tagger.runtime.jit import inline, kernel
from tagger.runtime.simd import LANES, load_lanes, splat, store_lanes

_MOST_SKIPS = 4


class AdaGrad(NamedTuple):
    weights: Array
    """(rows, roles), flat."""
    squares: Array
    """(rows,): the summed squares of a whole row's gradients."""
    skips: Array
    """(tokens,): for how many more epochs a token is not scored, since its error was negligible (shrinking)."""
    masks: Array
    """(256, slots), for dropout. A token's row keeps, for each slot, no feature (0), a common one (1), or any (2)."""
    sharing: Array
    """(roles, roles): how far a role's weights follow another's gradient, as those of one type of entity do."""
    token_rows: Array
    """(longest sentence, slots): room for each token's rows of weights."""
    by_role: Array
    rate: float = 0.2
    negligible_error: float = 0.002

    @staticmethod
    def initial(roles: StateSpace, rows: int, slots: int, offsets: Array) -> "AdaGrad":
        sharing = (2 * np.eye(len(roles)) + (roles.families[:, None] == roles.families)) / 3
        return AdaGrad(
            weights=np.zeros(rows * len(roles) + LANES, np.float32),
            squares=np.full(rows, 0.01, np.float32),
            skips=np.zeros(offsets[-1], np.uint8),
            masks=np.full((256, slots), 2),
            sharing=padded(sharing.astype(np.float32), 0),
            token_rows=np.empty((np.diff(offsets).max(), slots), np.uint32),
            by_role=aligned((len(roles) + LANES,), 0, np.float32),
        )


@kernel
def descend(
    examples: Examples,
    templates: TemplateArrays,
    targets: Targets,
    sentences: Array,
    state: AdaGrad,
    steps: Steps,
    reverse: Array,
    work: Workspace,
    by_token: Array,
) -> float:
    """Learn from these sentences, one after the other, and return their loss.

    `by_token` (tokens, roles), unless empty, comes in with scores to add and leaves with the gradient for them.
    """
    loss, done, size = 0.0, 0, len(state.sharing)
    for sentence in sentences:
        first, last = targets.offsets[sentence], targets.offsets[sentence + 1]
        extra = by_token[done : done + last - first]
        done += last - first
        for t in range(last - first):
            if state.skips[first + t]:
                _set_gold_candidate(targets.roles[first + t], work.lattice, t)
                continue
            mask = state.masks[mix(first + t) & (len(state.masks) - 1)]
            _find_rows(examples, templates, padded_position(first + t, sentence), mask, state.token_rows[t])
            add_rows(state.weights, state.token_rows[t], state.token_rows.shape[1], size, state.by_role, 0)
            for role in range(size if len(extra) else 0):
                state.by_role[role] += extra[t, role]
            set_candidates(targets, first + t, state.by_role, work.lattice, t)
        loss += sentence_gradient(targets, first, last, steps, reverse, work)
        for t in range(last - first):
            if len(extra):
                write_gradient(work, t, extra[t])
            if state.skips[first + t]:
                state.skips[first + t] -= 1
            elif work.errors[t] >= targets.tolerance:
                _move_weights(state, t, work)
            elif work.errors[t] < state.negligible_error and _is_settled(targets.roles[first:last], t):
                state.skips[first + t] = 1 + mix(first + t + done) % _MOST_SKIPS
    return loss


@inline
def _is_settled(roles: Array, t: int) -> bool:
    """A role depends on the next token's label too."""
    return roles[t] != UNLABELLED and roles[min(t + 1, len(roles) - 1)] != UNLABELLED


@inline
def _set_gold_candidate(role: int, lattice: Lattice, t: int) -> None:
    at = lattice.bounds[t]
    lattice.states[at] = role
    lattice.scores[at] = 0
    lattice.bounds[t + 1] = at + 1


@inline
def _find_rows(examples: Examples, templates: TemplateArrays, place: int, mask: Array, rows: Array) -> None:
    words, grams = templates.word_slots, templates.gram_slots
    for slot in range(len(words)):
        word = examples.padded[np.uint64(place - words[slot, 2])]
        row = examples.word_rows[np.uint32(word), np.uint64(words[slot, 0])]
        rows[slot] = _unless_dropped(row, words[slot, 1], mask[slot])
    for slot in range(len(grams)):
        row = examples.gram_rows[np.uint64(place - grams[slot, 2]), np.uint64(grams[slot, 0])]
        rows[len(words) + slot] = _unless_dropped(row, grams[slot, 1], mask[len(words) + slot])


@inline
def _unless_dropped(row: int, rank: int, keep: int) -> int:
    return (abs(row) + rank) * ((keep > (row < 0)) & (row != 0))


@inline
def _move_weights(state: AdaGrad, t: int, work: Workspace) -> None:
    size, square = len(state.sharing), 0.0
    for cell in nodes(work.lattice, t):
        square += work.gradient[cell] ** 2
    for lane in range(0, size, LANES):
        shared = splat(0.0, state.weights)
        for cell in nodes(work.lattice, t):
            row = load_lanes(state.sharing, work.lattice.states[cell] * state.sharing.shape[1] + lane)
            shared += splat(-state.rate * work.gradient[cell], state.weights) * row
        store_lanes(state.by_role, lane, shared)
    for row in state.token_rows[t]:
        if row:
            state.squares[row] += np.float32(square)
            step = splat(np.float32(1) / math.sqrt(state.squares[row]), state.weights)
            for lane in range(0, size, LANES):
                at = row * size + lane
                store_lanes(state.weights, at, load_lanes(state.weights, at) + step * load_lanes(state.by_role, lane))
