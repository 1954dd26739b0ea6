"""From sentences to a lattice, by an HMM's counts."""

import math
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array, offsets_of
from tagger.data.keys import find
from tagger.data.sentences import Sentences
from tagger.data.strings import Strings
from tagger.lattice import Lattice
from tagger.models.hmm import emissions, transitions
from tagger.models.hmm.counts import ANY_WORD, Counts
from tagger.models.hmm.emissions import Evidence, Priors, add_counts, estimate
from tagger.models.lexicon import Lexicon
from tagger.models.spelling import EXACT, spell
from tagger.runtime.jit import inline, kernel

_READY_CELLS = 1 << 24
_LEAST_ODDS = 3e-4  # against a word's likeliest tag, for another to be a candidate


class Rows(NamedTuple):
    """Word w has the candidate states `states[bounds[w]:bounds[w + 1]]`, with their log emission scores."""

    bounds: Array
    states: Array
    scores: Array

    @staticmethod
    def empty(rows: int, cells: int) -> "Rows":
        return Rows(np.empty(rows + 1, np.int64), np.empty(cells, np.uint16), np.empty(cells, np.float32))


class Layout(NamedTuple):
    """Where the states of each role, and of each word that has its own, lie."""

    role_labels: Array
    role_bounds: Array
    word_bounds: Array
    state_roles: Array
    always: int
    """A label that every word may take, or -1. With O always there, every sentence has a valid path."""


class Scorer:
    def __init__(self, counts: Counts, k: float | None, ready: bool = True) -> None:
        """`k` is for add-k smoothing. `ready` scores the training words now, which pays unless little is tagged."""
        self.counts, self.k = counts, float(k or 0)
        self.states, self.graph = transitions.add_k(counts, k) if k else transitions.interpolated(counts)
        self._evidence, self._priors = emissions.gather(counts, spell(counts.words, by_shape=True), spelling=not k)
        plain = self.states.words == ANY_WORD
        self._layout = Layout(
            counts.roles.label_of.astype(np.uint16),
            offsets_of(np.bincount(self.states.roles[plain])),
            offsets_of(np.bincount(self.states.words[~plain], minlength=len(counts.words))) + plain.sum(),
            self.states.roles.astype(np.uint16),
            0 if counts.roles.spans else -1,
        )
        self._width = int(plain.sum())
        self._vocabulary = np.count_nonzero(self._evidence.totals[: len(counts.words)])
        self.batch_tokens = max(256, min(1 << 14, (1 << 21) // self._width))
        commonest = np.argsort(-self._evidence.totals[: len(counts.words)], kind="stable")
        words = counts.words.take(commonest[: _READY_CELLS // self._width if ready else 0])
        self._lexicon, self._ready = Lexicon(words), self._rows(words, len(words))
        self._ready = Rows(self._ready.bounds, *(part[: self._ready.bounds[-1]].copy() for part in self._ready[1:]))

    def lattice(self, sentences: Sentences, opened: Array | None = None) -> Lattice:
        """Every tag is a candidate at the tokens in `opened`."""
        numbers, fresh = self._lexicon.look_up(sentences.tokens)
        pruned = len(fresh)
        if opened is not None:
            numbers[opened] = ~np.arange(pruned, pruned + len(opened))
            fresh = Strings.concat([fresh, sentences.tokens.take(opened)])
        rows, cells = (
            self._rows(fresh, pruned) if len(fresh) else self._ready,
            Rows.empty(len(numbers), len(numbers) * self._width),
        )
        count = _lay_out(numbers, self._ready, rows, cells)
        return Lattice(sentences.offsets, cells.bounds, cells.states[:count], cells.scores[:count])

    def _rows(self, words: Strings, pruned: int) -> Rows:
        rows, work = Rows.empty(len(words), len(words) * self._width), np.empty((5, len(self._priors.totals)))
        keys, sizes = spell(words, by_shape=True), (self.k, self._vocabulary)
        _score_words(self._evidence, self._priors, self._layout, sizes, keys, pruned, work, rows)
        return rows


@kernel
def _score_words(
    evidence: Evidence,
    priors: Priors,
    layout: Layout,
    sizes: tuple[float, int],
    keys: Array,
    pruned: int,
    work: Array,
    rows: Rows,
) -> None:
    """The first `pruned` words get only their likely tags as candidates."""
    (k, vocabulary), emission, by_label = sizes, work[3], work[4]
    rows.bounds[0] = 0
    for i in range(len(keys)):
        word = find(evidence.table, keys[i, EXACT])
        word = word if word < len(layout.word_bounds) - 1 else -1
        for role in range(len(emission)):
            emission[role], by_label[role] = k, 0.0
        if k:  # all unknown words share one more place in the vocabulary
            add_counts(evidence, word, 1.0, emission)
            for role in range(len(emission)):
                emission[role] /= priors.totals[role] + k * (vocabulary + 1)
            floor = 0.0
        else:  # P(word | role) = P(role | word) * P(word) / P(role)
            count, top = estimate(evidence, priors, keys[i], word, work, emission), 0.0
            for role in range(len(emission)):
                by_label[layout.role_labels[role]] += emission[role]
                top = max(top, by_label[layout.role_labels[role]])
                emission[role] *= max(count, 1.0) / (priors.totals[role] + 1)
            floor = top * _LEAST_ODDS if i < pruned else 0.0
            if layout.always >= 0:
                by_label[layout.always] = 1.0
        rows.bounds[i + 1] = _write_row(layout, word, emission, by_label, floor, rows, rows.bounds[i])


@inline
def _write_row(layout: Layout, word: int, emission: Array, by_label: Array, floor: float, rows: Rows, at: int) -> int:
    """A word takes its own state for a role where it has one, and else the role's plain states."""
    first, last = (layout.word_bounds[word], layout.word_bounds[word + 1]) if word >= 0 else (0, 0)
    own = first
    for role in range(len(emission)):
        if own < last and layout.state_roles[own] == role:
            own += 1
        elif by_label[layout.role_labels[role]] >= floor:
            score = math.log(np.float32(max(emission[role], 1e-30)))
            for state in range(layout.role_bounds[role], layout.role_bounds[role + 1]):
                rows.states[at], rows.scores[at] = state, score
                at += 1
    for state in range(first, last):
        role = layout.state_roles[state]
        if by_label[layout.role_labels[role]] >= floor:
            rows.states[at], rows.scores[at] = state, math.log(np.float32(max(emission[role], 1e-30)))
            at += 1
    return at


@kernel
def _lay_out(numbers: Array, ready: Rows, fresh: Rows, cells: Rows) -> int:
    at = cells.bounds[0] = 0
    for token in range(len(numbers)):
        if numbers[token] >= 0:
            at = _copy_row(ready, numbers[token], cells, at)
        else:
            at = _copy_row(fresh, ~numbers[token], cells, at)
        cells.bounds[token + 1] = at
    return at


@inline
def _copy_row(rows: Rows, word: int, cells: Rows, at: int) -> int:
    for cell in range(np.uint64(rows.bounds[word]), np.uint64(rows.bounds[word + 1])):
        cells.states[np.uint64(at)], cells.scores[np.uint64(at)] = rows.states[cell], rows.scores[cell]
        at += 1
    return at
