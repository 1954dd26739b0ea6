"""This module builds an HMM's lattice from its counts."""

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
    WordMemo,
    build_lattice,
    label_offers,
    subtag_needs,
)
from tagger.models.hmm.constants import SmoothingConstants
from tagger.models.hmm.counts import Counts
from tagger.models.hmm.emissions import (
    EVIDENCE_ROWS,
    Emissions,
    emission_keys,
    estimate,
    find_evidence,
    prefetch_evidence,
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

_CACHED_NODES = 1 << 21
_WORDS_AT_ONCE = 128
_PATTERNS = 256  # So many sets of labels are remembered, for words to share their states.


class StateLayout(NamedTuple):
    """This says where the states of each label and of each lexicalised word lie. Subtag r's plain state is r."""

    label_bounds: Array
    """(labels + 1,). Label l has the subtags `label_bounds[l]:label_bounds[l + 1]`."""
    label_keys: Array
    offers: Array
    """(labels,). This is the result of `label_offers`."""
    needs: Array
    """(subtags + LANES,). This is the result of `subtag_needs`."""
    state_subtags: Array
    """(states + LANES,). This is each state's subtag."""
    word_bounds: Array
    """(words + 1,). Word w's lexicalised states start at `word_bounds[w]`. All states before the first are plain."""
    has_spans: bool

    @staticmethod
    def of(counts: Counts, transition_model: TransitionModel) -> "StateLayout":
        subtags = counts.subtags
        own_states = np.bincount(transition_model.words[len(subtags) :], minlength=len(counts.words))
        return StateLayout(
            offsets_of(np.bincount(subtags.label_of)),
            Strings.from_list(subtags.tag_set.names).keys(),
            label_offers(subtags.tag_set),
            np.append(subtag_needs(subtags), np.zeros(LANES, np.int32)),
            np.append(transition_model.subtags, [0] * LANES).astype(np.uint16),
            len(subtags) + offsets_of(own_states),
            subtags.tag_set.has_spans,
        )


class CountScorer:
    def __init__(self, counts: Counts, k: float | None, constants: SmoothingConstants, cached: bool = True) -> None:
        """`k` is for add-k smoothing. With `cached`, the training words are scored now, which pays on much text."""
        self.counts = counts
        self.k = float(k or 0)
        self.constants = constants
        first = final = add_k(counts, k) if k else interpolated(counts, constants)
        self.split: StateSplit | None = None
        if len(counts.trigrams.counts):
            final, self.split = second_order(first, counts.trigrams, constants)
        self.transitions = Transitions.from_table(logarithms(final.matrix), counts.subtags.label_of[final.subtags])
        self.state_subtags = final.subtags
        self.state_words = final.words
        self._emissions = Emissions.of(counts, self.k, constants)
        self._layout = StateLayout.of(counts, first)
        self._width = len(counts.subtags)
        if not self.split and self._width <= 2 * LANES and np.diff(self._layout.word_bounds).max(initial=0) <= LANES:
            self.transitions.band = min(self.transitions.size, self._width + LANES)
        self.batch_tokens = max(256, min(1 << 15, (1 << 22) // self._width // (8 if self.split else 1)))
        commonest = np.argsort(-self._emissions.seen.totals[: len(counts.words) * cached].astype(np.float32))
        self._cached_words = words = counts.words.take(commonest[: _CACHED_NODES // self._width])
        self._lexicon = Lexicon(words)
        self._cached = self._score(words, len(words))
        self._memo: WordMemo | None = None

    def for_many_batches(self) -> "CountScorer":
        scorer = copy(self)
        # A batch may be larger, since it has whole sentences and their context.
        scorer._memo = WordMemo(2 * self.batch_tokens, self._width)
        return scorer

    def lattice(self, sentences: Sentences, opened: Array | None = None, outside: Array | None = None) -> Lattice:
        tokens, memo = sentences.tokens, self._memo
        modes = np.zeros(len(tokens.starts), np.uint8)
        if opened is not None:
            modes[opened] = OPENED
            numbers, uncached = self._lexicon.look_up(tokens)
            numbers[opened] = ~np.arange(len(uncached), len(uncached) + len(opened))
            scored = self._score(Strings.concat([uncached, tokens.take(opened)]), len(uncached))
        elif memo is not None and len(tokens) <= memo.batch_tokens:
            memo.make_room()
            numbers, uncached = self._lexicon.look_up(tokens, memo.table, memo.count)
            scored = memo.candidates
            rest = scored._replace(words=scored.words[memo.count :])
            self._score(uncached, len(uncached), rest)
            memo.count += len(uncached)
        else:
            numbers, uncached = self._lexicon.look_up(tokens)
            scored = self._score(uncached, len(uncached.starts)) if len(uncached.starts) else self._cached
        if outside is not None and len(outside):
            modes[outside] = FORCED_OUTSIDE
        lattice = build_lattice(sentences.offsets, numbers, modes, self._cached, scored, self._width)
        return self.split.lattice(lattice) if self.split else lattice

    def candidates(self, token: str) -> tuple[Array, Array]:
        """Return one word's first-order states and their emission scores, whatever its neighbours are."""
        word = self._cached_numbers.get(token) if isinstance(token, str) else None
        return self._score(Strings.from_list([token]), 1).of_word(0) if word is None else self._cached.of_word(word)

    @lazy
    def _cached_numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self._cached_words.to_list())}

    def _score(self, words: Strings, pruned: int, scored: Candidates | None = None) -> Candidates:
        """Return the words' candidates, in `scored` if it is given.

        The first `pruned` words get only their likely tags.
        """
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
    evidence: Array,  # (EVIDENCE_ROWS, words at once) scratch
    work: Array,  # (3, subtags + LANES) of zeros
    likely: Array,  # (labels,) scratch
    patterns: Array,  # (_PATTERNS, 2) of zeros, for the key of a set of labels and where its states start
    scored: Candidates,
) -> None:
    """Fill in `scored` with log P(word | subtag): the word's smoothed count in the subtag, over the subtag's count."""
    counts, by_coarse_tag = work[0], work[1]
    by_label = work[2] if layout.has_spans else counts
    odds = 0.0 if emissions.k else emissions.constants.least_odds
    for first in range(0, len(keys), evidence.shape[1]):
        some = keys[first : first + evidence.shape[1]]
        find_evidence(emissions, some, evidence)
        for i in range(len(some)):
            prefetch_evidence(emissions, evidence, min(i + 4, len(some) - 1))
            estimate(emissions, evidence, i, by_coarse_tag, counts)
            top = _sum_by_label(layout, counts, by_label)
            floor = top * np.float32(odds if first + i < pruned else 0)
            labels = likely[: _find_likely(layout, by_label, floor, likely)]
            word = scored.words[first + i]
            end, key = _write_emissions(layout, emissions.scales, counts, labels, scored.emissions, word)
            scored.words[first + i + 1, FIRST] = end
            pattern, seen = patterns[key & _PATTERNS - 1], evidence[0, i]
            has_own_states = seen >= 0 and layout.word_bounds[seen + 1] > layout.word_bounds[seen]
            word[PATTERN] = pattern[1]
            if has_own_states or pattern[0] != key:
                word[PATTERN] = word[FIRST]
                _write_states(layout, labels, scored, word[FIRST])
                if has_own_states:
                    _use_lexicalised_states(layout, seen, scored, word[FIRST], end - 1)
                else:
                    pattern[0], pattern[1] = key, word[FIRST]
    for node in range(np.uint64(scored.words[0, FIRST]), np.uint64(scored.words[len(keys), FIRST])):
        scored.emissions[node] = log(scored.emissions[node])


@inline
def _sum_by_label(layout: StateLayout, counts: Array, by_label: Array) -> Any:
    """Add up `counts`, (subtags,), into `by_label`, (labels,), and return the greatest sum."""
    if not layout.has_spans:  # Each label is one subtag, and `by_label` is `counts` itself.
        return _greatest_of(counts, len(layout.offers))
    top = np.float32(0)
    for label in range(len(layout.offers)):
        total = np.float32(0)
        for subtag in range(np.uint64(layout.label_bounds[label]), np.uint64(layout.label_bounds[label + 1])):
            short_loop()
            total += counts[subtag]
        by_label[label] = total
        top = total if total > top else top
    by_label[OUTSIDE] = top  # With O always a candidate, every sentence has a valid path.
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
def _write_emissions(
    layout: StateLayout, scales: Array, counts: Array, labels: Array, scores: Array, word: Array
) -> tuple[int, int]:
    """Write a word's scores for these labels, and its offers. Return where the scores end, and a key for the labels."""
    at = word[FIRST] + 0
    offers = 0
    key = 1
    for label in labels:
        first, last = layout.label_bounds[label], layout.label_bounds[label + 1]
        for subtag in range(first, last, LANES):
            short_loop()
            own = maximum(load_lanes(counts, subtag) * load_lanes(scales, subtag), splat(1e-30, counts))
            store_lanes(scores, at + subtag - first, own)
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
        for subtag in range(first, last, LANES):
            short_loop()
            store_lanes(scored.states, at + subtag - first, load_lanes(layout.state_subtags, subtag))
            store_lanes(scored.needs, at + subtag - first, load_lanes(layout.needs, subtag))
        at += last - first


@inline
def _use_lexicalised_states(layout: StateLayout, word: int, scored: Candidates, first: int, last: int) -> None:
    """Replace each plain state for which the word has its own, and move that node last so that states still ascend."""
    for state in range(layout.word_bounds[word], layout.word_bounds[word + 1]):
        for node in range(first, last + 1):
            if scored.states[node] == layout.state_subtags[state]:
                score = scored.emissions[node]
                for later in range(node, last):
                    short_loop()
                    scored.states[later] = scored.states[later + 1]
                    scored.emissions[later] = scored.emissions[later + 1]
                    scored.needs[later] = scored.needs[later + 1]
                scored.states[last] = state
                scored.emissions[last] = score
                scored.needs[last] = layout.needs[layout.state_subtags[state]]
                break
