"""From sentences to a lattice, by an HMM's counts."""

from copy import copy
from typing import Any, NamedTuple

import numpy as np

from tagger.data.arrays import Array, offsets_of
from tagger.data.sentences import Sentences
from tagger.data.strings import Strings
from tagger.data.tag_set import OUTSIDE
from tagger.features.lexicon import Lexicon
from tagger.lattice import Lattice, Transitions
from tagger.models.hmm.candidates import (
    FIRST,
    FORCED_OUTSIDE,
    OFFERS,
    OPENED,
    PATTERN,
    Candidates,
    MetWords,
    label_offers,
    lay_out,
    role_needs,
)
from tagger.models.hmm.constants import SmoothingConstants
from tagger.models.hmm.counts import Counts
from tagger.models.hmm.emissions import (
    EVIDENCE_ROWS,
    Emissions,
    emission_keys,
    estimate,
    expect_evidence,
    find_evidence,
)
from tagger.models.hmm.second_order import StateSplit, second_order
from tagger.models.hmm.transitions import TransitionModel, add_k, interpolated
from tagger.runtime.elementary import log, logarithms
from tagger.runtime.jit import fixed_kernel, inline
from tagger.runtime.lazy import lazy
from tagger.runtime.simd import (
    LANES,
    greater_bits,
    greatest,
    load_lanes,
    lowest_bit,
    maximum,
    short_loop,
    splat,
    store_lanes,
    without_lowest_bit,
)

_READY_CELLS = 1 << 21
_WORDS_AT_ONCE = 128
_PATTERNS = 256  # sets of labels that are remembered, for words to share their states


class StateLayout(NamedTuple):
    """Where the states of each label, and of each word that has its own, lie. Role r's plain state is r."""

    label_bounds: Array
    """(labels + 1,): label l has the roles `label_bounds[l]:label_bounds[l + 1]`."""
    label_keys: Array
    offers: Array
    """(labels,)"""
    needs: Array
    """(roles + LANES,)"""
    state_roles: Array
    """(states + LANES,)"""
    word_bounds: Array
    """(words + 1,): word w's own states start at `word_bounds[w]`; all before the first are plain."""
    has_spans: bool

    @staticmethod
    def of(counts: Counts, transition_model: TransitionModel) -> "StateLayout":
        roles = counts.roles
        own_states = np.bincount(transition_model.words[len(roles) :], minlength=len(counts.words))
        return StateLayout(
            offsets_of(np.bincount(roles.label_of)),
            Strings.from_list(roles.tag_set.names).keys(),
            label_offers(roles.tag_set),
            np.append(role_needs(roles), np.zeros(LANES, np.int32)),
            np.append(transition_model.roles, [0] * LANES).astype(np.uint16),
            len(roles) + offsets_of(own_states),
            roles.tag_set.has_spans,
        )


class CountScorer:
    def __init__(self, counts: Counts, k: float | None, constants: SmoothingConstants, ready: bool = True) -> None:
        """`k` is for add-k smoothing. `ready` scores the training words now, which pays unless little is tagged."""
        self.counts = counts
        self.k = float(k or 0)
        self.constants = constants
        first = final = add_k(counts, k) if k else interpolated(counts, constants)
        self.split: StateSplit | None = None
        if len(counts.trigrams.counts):
            final, self.split = second_order(first, counts.trigrams, constants)
        self.transitions = Transitions.with_edge(logarithms(final.steps), counts.roles.label_of[final.roles])
        self.state_roles = final.roles
        self.state_words = final.words
        self._emissions = Emissions.of(counts, self.k, constants)
        self._layout = StateLayout.of(counts, first)
        self._width = len(counts.roles)
        if not self.split and self._width <= 2 * LANES and np.diff(self._layout.word_bounds).max(initial=0) <= LANES:
            self.transitions.spread = min(self.transitions.size, self._width + LANES)
        self.batch_tokens = max(256, min(1 << 15, (1 << 22) // self._width // (8 if self.split else 1)))
        commonest = np.argsort(-self._emissions.seen.totals[: len(counts.words) * ready].astype(np.float32))
        self._ready_words = words = counts.words.take(commonest[: _READY_CELLS // self._width])
        self._lexicon = Lexicon(words)
        self._ready = self._score(words, len(words))
        self._met: MetWords | None = None

    def for_many_batches(self) -> "CountScorer":
        scorer = copy(self)
        scorer._met = MetWords(2 * self.batch_tokens, self._width)  # batches are of whole sentences, with context
        return scorer

    def lattice(self, sentences: Sentences, opened: Array | None = None, outside: Array | None = None) -> Lattice:
        tokens, met = sentences.tokens, self._met
        asked = np.zeros(len(tokens.starts), np.uint8)
        if opened is not None:
            asked[opened] = OPENED
            numbers, fresh = self._lexicon.look_up(tokens)
            numbers[opened] = ~np.arange(len(fresh), len(fresh) + len(opened))
            scored = self._score(Strings.concat([fresh, tokens.take(opened)]), len(fresh))
        elif met is not None and len(tokens) <= met.batch_tokens:
            met.make_room()
            numbers, fresh = self._lexicon.look_up(tokens, met.table, met.count)
            scored = met.candidates
            rest = scored._replace(words=scored.words[met.count :])
            self._score(fresh, len(fresh), rest)
            met.count += len(fresh)
        else:
            numbers, fresh = self._lexicon.look_up(tokens)
            scored = self._score(fresh, len(fresh.starts)) if len(fresh.starts) else self._ready
        if outside is not None and len(outside):
            asked[outside] = FORCED_OUTSIDE
        lattice = lay_out(sentences.offsets, numbers, asked, self._ready, scored, self._width)
        return self.split.lattice(lattice) if self.split else lattice

    def candidates(self, token: str) -> tuple[Array, Array]:
        """One word's first-order states and their scores, whatever its neighbours."""
        word = self._ready_numbers.get(token) if isinstance(token, str) else None
        return self._score(Strings.from_list([token]), 1).of_word(0) if word is None else self._ready.of_word(word)

    @lazy
    def _ready_numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self._ready_words.to_list())}

    def _score(self, words: Strings, pruned: int, scored: Candidates | None = None) -> Candidates:
        """The first `pruned` words get only their likely tags as candidates. `scored` is room for the result."""
        count = len(words.starts)
        scored = scored or Candidates.empty(count, count * self._width)
        evidence = np.empty((EVIDENCE_ROWS, _WORDS_AT_ONCE), np.int64)
        work = np.zeros((3, self._width + LANES), np.float32)
        likely = np.empty(self._width, np.uint16)
        patterns = np.zeros((_PATTERNS, 2), np.int64)
        keys = emission_keys(words, self.k)
        _score_words(self._emissions, self._layout, keys, pruned, evidence, work, likely, patterns, scored)
        return scored


@fixed_kernel
def _score_words(
    emissions: Emissions,
    layout: StateLayout,
    keys: Array,  # (words, KEYS)
    pruned: int,
    evidence: Array,  # (EVIDENCE_ROWS, words at once): room to work in
    work: Array,  # (3, roles + LANES) of zeros
    likely: Array,  # (labels,): room to work in
    patterns: Array,  # (_PATTERNS, 2) of zeros: the key of a set of labels, and where its states start
    scored: Candidates,
) -> None:
    """P(word | role) = smoothed count of the word in the role / count of the role"""
    counts, by_family = work[0], work[1]
    by_label = work[2] if layout.has_spans else counts
    odds = 0.0 if emissions.k else emissions.constants.least_odds
    for first in range(0, len(keys), evidence.shape[1]):
        some = keys[first : first + evidence.shape[1]]
        find_evidence(emissions, some, evidence)
        for i in range(len(some)):
            expect_evidence(emissions, evidence, min(i + 4, len(some) - 1))
            estimate(emissions, evidence, i, by_family, counts)
            top = _sum_by_label(layout, counts, by_label)
            floor = top * np.float32(odds if first + i < pruned else 0)
            labels = likely[: _find_likely(layout, by_label, floor, likely)]
            word = scored.words[first + i]
            end, key = _write_scores(layout, emissions.scales, counts, labels, scored.scores, word)
            scored.words[first + i + 1, FIRST] = end
            pattern, seen = patterns[key & _PATTERNS - 1], evidence[0, i]
            has_own_states = seen >= 0 and layout.word_bounds[seen + 1] > layout.word_bounds[seen]
            word[PATTERN] = pattern[1]
            if has_own_states or pattern[0] != key:
                word[PATTERN] = word[FIRST]
                _write_states(layout, labels, scored, word[FIRST])
                if has_own_states:
                    _take_own_states(layout, seen, scored, word[FIRST], end - 1)
                else:
                    pattern[0], pattern[1] = key, word[FIRST]
    for cell in range(np.uint64(scored.words[0, FIRST]), np.uint64(scored.words[len(keys), FIRST])):
        scored.scores[cell] = log(scored.scores[cell])


@inline
def _sum_by_label(layout: StateLayout, counts: Array, by_label: Array) -> Any:
    """Return the greatest sum."""
    if not layout.has_spans:  # each label is one role, and `by_label` is `counts` itself
        return _greatest_of(counts, len(layout.offers))
    top = np.float32(0)
    for label in range(len(layout.offers)):
        total = np.float32(0)
        for role in range(np.uint64(layout.label_bounds[label]), np.uint64(layout.label_bounds[label + 1])):
            short_loop()
            total += counts[role]
        by_label[label] = total
        top = total if total > top else top
    by_label[OUTSIDE] = top  # with O always a candidate, every sentence has a valid path
    return top


@inline
def _greatest_of(values: Array, count: int) -> Any:
    store_lanes(values, count, splat(0.0, values))
    tops = splat(0.0, values)
    for at in range(0, count, LANES):
        short_loop()
        tops = maximum(load_lanes(values, at), tops)
    return greatest(tops)


@inline
def _find_likely(layout: StateLayout, by_label: Array, floor: Any, labels: Array) -> int:
    """Put in `labels` those that reach the floor, and return their count."""
    count = 0
    for first in range(0, len(layout.offers), LANES):
        likely = (1 << min(len(layout.offers) - first, LANES)) - 1
        likely &= ~greater_bits(splat(floor, by_label), load_lanes(by_label, first))
        while likely:
            labels[np.uint64(count)] = first + lowest_bit(likely)
            count += 1
            likely = without_lowest_bit(likely)
    return count


@inline
def _write_scores(
    layout: StateLayout, scales: Array, counts: Array, labels: Array, scores: Array, word: Array
) -> tuple[int, int]:
    """Write a word's scores for these labels, and its offers. Return where the scores end, and a key for the labels."""
    at = word[FIRST] + 0
    offers = 0
    key = 1
    for label in labels:
        first, last = layout.label_bounds[label], layout.label_bounds[label + 1]
        for role in range(first, last, LANES):
            short_loop()
            own = maximum(load_lanes(counts, role) * load_lanes(scales, role), splat(1e-30, counts))
            store_lanes(scores, at + role - first, own)
        at += last - first
        offers |= layout.offers[label]
        key ^= layout.label_keys[label]
    word[OFFERS] = offers
    return at, key


@inline
def _write_states(layout: StateLayout, labels: Array, scored: Candidates, start: int) -> None:
    at = start + 0
    for label in labels:
        first, last = layout.label_bounds[label], layout.label_bounds[label + 1]
        for role in range(first, last, LANES):
            short_loop()
            store_lanes(scored.states, at + role - first, load_lanes(layout.state_roles, role))
            store_lanes(scored.needs, at + role - first, load_lanes(layout.needs, role))
        at += last - first


@inline
def _take_own_states(layout: StateLayout, word: int, scored: Candidates, first: int, last: int) -> None:
    """Where a word has its own state for a role, that takes the plain one's place, and moves to the `last` cell."""
    for state in range(layout.word_bounds[word], layout.word_bounds[word + 1]):
        for cell in range(first, last + 1):
            if scored.states[cell] == layout.state_roles[state]:
                score = scored.scores[cell]
                for later in range(cell, last):
                    short_loop()
                    scored.states[later] = scored.states[later + 1]
                    scored.scores[later] = scored.scores[later + 1]
                    scored.needs[later] = scored.needs[later + 1]
                scored.states[last] = state
                scored.scores[last] = score
                scored.needs[last] = layout.needs[layout.state_roles[state]]
                break
