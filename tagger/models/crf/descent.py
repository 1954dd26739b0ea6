"""AdaGrad (Duchi et al. 2011) trains the features' weights, a sentence at a time: w -= rate * g / sqrt(sum of g^2)."""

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
from tagger.lattice.structure import Lattice, Potentials, nodes_at, padded
from tagger.models.crf.examples import Examples
from tagger.models.training.objective import Targets, Workspace, sentence_gradient, set_candidates, write_gradient
from tagger.runtime.jit import inline, kernel
from tagger.runtime.simd import LANES, load_lanes, splat, store_lanes

_MOST_SKIPS = 4


class AdaGrad(NamedTuple):
    weights: Array
    """(rows * states + LANES,). Each feature has a row at each of its shifts, and row 0 stands for no feature."""
    squares: Array
    """(rows,). This sums the squares of a whole row's gradients."""
    skips: Array
    """(tokens,). A token whose error was negligible is not scored for so many more epochs (shrinking)."""
    dropout_masks: Array
    """(256, slots). For each slot, a token's mask keeps no feature (0), a common one (1), or any (2)."""
    sharing: Array
    """(states, padded states). A state's weights follow another's gradient by this much, as within one type."""
    token_rows: Array
    """(longest sentence, slots). Each token's rows of weights are collected here."""
    by_state: Array
    """(states + LANES,). One token's scores or updates are summed here."""
    rate: float = 0.2
    negligible_error: float = 0.002

    @staticmethod
    def initial(states: StateSpace, rows: int, slots: int, offsets: Array) -> "AdaGrad":
        sharing = (2 * np.eye(len(states)) + (states.coarse_tags[:, None] == states.coarse_tags)) / 3
        return AdaGrad(
            weights=np.zeros(rows * len(states) + LANES, np.float32),
            squares=np.full(rows, 0.01, np.float32),
            skips=np.zeros(offsets[-1], np.uint8),
            dropout_masks=np.full((256, slots), 2),
            sharing=padded(sharing.astype(np.float32), 0),
            token_rows=np.empty((np.diff(offsets).max(), slots), np.uint32),
            by_state=aligned((len(states) + LANES,), 0, np.float32),
        )


@kernel
def train_sentences(
    examples: Examples,
    templates: TemplateArrays,
    targets: Targets,
    sentences: Array,
    adagrad: AdaGrad,
    transitions: Potentials,
    transposed: Array,
    work: Workspace,
    extra_scores: Array,
) -> float:
    """Learn from these sentences, one after the other, and return their loss.

    Unless it is empty, `extra_scores`, (tokens, states), is added to the emissions and replaced with their gradient.
    """
    loss, done, size = 0.0, 0, len(adagrad.sharing)
    for sentence in sentences:
        first, last = targets.offsets[sentence], targets.offsets[sentence + 1]
        extra = extra_scores[done : done + last - first]
        done += last - first
        for t in range(last - first):
            if adagrad.skips[first + t]:
                _set_gold_candidate(targets.gold[first + t], work.lattice, t)
                continue
            mask = adagrad.dropout_masks[mix(first + t) & (len(adagrad.dropout_masks) - 1)]
            _find_rows(examples, templates, padded_position(first + t, sentence), mask, adagrad.token_rows[t])
            add_rows(adagrad.weights, adagrad.token_rows[t], adagrad.token_rows.shape[1], size, adagrad.by_state, 0)
            for state in range(size if len(extra) else 0):
                adagrad.by_state[state] += extra[t, state]
            set_candidates(targets, first + t, adagrad.by_state, work.lattice, t)
        loss += sentence_gradient(targets, first, last, transitions, transposed, work)
        for t in range(last - first):
            if len(extra):
                write_gradient(work, t, extra[t])
            if adagrad.skips[first + t]:
                adagrad.skips[first + t] -= 1
            elif work.errors[t] >= targets.tolerance:
                _update_weights(adagrad, t, work)
            elif work.errors[t] < adagrad.negligible_error and _is_labelled(targets.gold[first:last], t):
                adagrad.skips[first + t] = 1 + mix(first + t + done) % _MOST_SKIPS
    return loss


@inline
def _is_labelled(gold: Array, t: int) -> bool:
    """Return whether the gold state at `t` is known, which takes the next token's label too."""
    return gold[t] != UNLABELLED and gold[min(t + 1, len(gold) - 1)] != UNLABELLED


@inline
def _set_gold_candidate(state: int, lattice: Lattice, t: int) -> None:
    at = lattice.node_offsets[t]
    lattice.states[at] = state
    lattice.emissions[at] = 0
    lattice.node_offsets[t + 1] = at + 1


@inline
def _find_rows(examples: Examples, templates: TemplateArrays, place: int, mask: Array, rows: Array) -> None:
    """Write the rows of weights of the features around `place` into `rows`, (slots,)."""
    words, grams = templates.word_slots, templates.gram_slots
    for slot in range(len(words)):
        word = examples.padded[np.uint64(place - words[slot, 2])]
        row = examples.word_rows[np.uint32(word), np.uint64(words[slot, 0])]
        rows[slot] = _row_after_dropout(row, words[slot, 1], mask[slot])
    for slot in range(len(grams)):
        row = examples.gram_rows[np.uint64(place - grams[slot, 2]), np.uint64(grams[slot, 0])]
        rows[len(words) + slot] = _row_after_dropout(row, grams[slot, 1], mask[len(words) + slot])


@inline
def _row_after_dropout(row: int, rank: int, keep: int) -> int:
    """Return the feature's row at the shift `rank`, or 0 if it is dropped. A rare feature's row comes negated."""
    return (abs(row) + rank) * ((keep > (row < 0)) & (row != 0))


@inline
def _update_weights(adagrad: AdaGrad, t: int, work: Workspace) -> None:
    size, square = len(adagrad.sharing), 0.0
    for node in nodes_at(work.lattice, t):
        square += work.grad_emissions[node] ** 2
    for lane in range(0, size, LANES):
        shared = splat(0.0, adagrad.weights)
        for node in nodes_at(work.lattice, t):
            row = load_lanes(adagrad.sharing, work.lattice.states[node] * adagrad.sharing.shape[1] + lane)
            shared += splat(-adagrad.rate * work.grad_emissions[node], adagrad.weights) * row
        store_lanes(adagrad.by_state, lane, shared)
    for row in adagrad.token_rows[t]:
        if row:
            adagrad.squares[row] += np.float32(square)
            step = splat(np.float32(1) / math.sqrt(adagrad.squares[row]), adagrad.weights)
            for lane in range(0, size, LANES):
                at = row * size + lane
                update = step * load_lanes(adagrad.by_state, lane)
                store_lanes(adagrad.weights, at, load_lanes(adagrad.weights, at) + update)
