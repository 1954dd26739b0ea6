"""A shortlist keeps the best sentences of a stream in bounded memory, and makes a diverse choice among them."""

import numpy as np

from tagger.data.arrays import Array
from tagger.data.keys import KeyTable, add, combine, distinct, find
from tagger.data.sentences import Sentences
from tagger.formats.tools.tasks import Tasks
from tagger.jobs.suggesting.uncertainty import Words
from tagger.models.familiarity import sentence_keys
from tagger.runtime.jit import inline, kernel

_MIN_KEPT, _KEPT_FOR_EACH = 10_000, 10
_BUCKETS = 1 << 20
_REPEAT_SHARE = 0.75
_COMMONNESS_POWER = 1.5
_DECAY = 0.5
_THRESHOLD_STEP = 0.97
_MIN_GAIN = 1e-12


class Shortlist:
    """A sentence is a repeat if three quarters of its words lie in n-grams that better or excluded sentences have.

    Repeats go before the list is cut to size, so no flood of one form letter can push the rest out.
    """

    def __init__(self, count: int, ngram_length: int, excluded: Words) -> None:
        self.min_utility = -0.5
        """A sentence has to beat this in order to be offered."""
        self._count = count
        self._capacity = max(_MIN_KEPT, _KEPT_FOR_EACH * count)
        self._ngram_length = ngram_length
        self._excluded = excluded
        self._words: list[Words] = []
        self._tasks: list[Tasks] = []
        self._held = 0
        self._pool_values = np.zeros(_BUCKETS, np.float32)

    def add_to_totals(self, words: Words) -> None:
        """Sum each word's values over the whole pool. Words may share a bucket."""
        np.add.at(self._pool_values, words.keys & (_BUCKETS - 1), words.values)

    def offer(self, words: Words, tasks: Tasks) -> None:
        self._words.append(words)
        self._tasks.append(tasks)
        self._held += len(words.costs)
        if self._held > 2 * self._capacity:
            words, best = self._best()
            self._words = [words]
            self._tasks = [Tasks.concat(self._tasks).take(best)]
            self._held = len(best)
            if len(best) == self._capacity:
                self.min_utility = max(self.min_utility, words.utilities()[-1])

    def choose(self) -> tuple[Tasks, Array]:
        """Return the chosen sentences, best first, with each one's marginal gain.

        gain = sum over its words of value * (1 + log(1 + the word's value in the pool))^1.5 / 2^(times chosen) / cost
        """
        words, best = self._best()
        numbers, firsts = distinct(words.keys)
        in_pool = self._pool_values[words.keys[firsts] & (_BUCKETS - 1)].astype(np.float64)
        weights = (1 + np.log1p(in_pool)) ** _COMMONNESS_POWER
        gains = np.full(len(best), np.inf)
        chosen = np.empty(min(self._count, len(best)), np.int64)
        scores = np.empty(len(chosen))
        _choose(words, numbers, weights, gains, chosen, scores)
        order = np.argsort(-scores, kind="stable")
        return Tasks.concat(self._tasks).take(best[chosen[order]]), scores[order]

    def _best(self) -> tuple[Words, Array]:
        """Return the sentences that are no repeats, best first, with their places among all that are held."""
        held = Words.concat(self._words)
        order = np.argsort(-held.utilities(), kind="stable")
        skipped = len(self._excluded.costs)
        words = Words.concat([self._excluded, held.take(order)])
        is_new = np.zeros(len(words.costs), bool)
        _mark_new(words, self._ngram_length, skipped, self._capacity, KeyTable.empty(len(words.keys)), is_new)
        best = order[is_new[skipped:]]
        return held.take(best), best


def choose_varied(sentences: Sentences, count: int, overhead: float) -> Array:
    """Return the numbers of different sentences that cover the most words for their tokens, plus `overhead` for each.

    No model is asked. The choice for a greater `count` includes that for a smaller one.
    """
    rows = np.sort(distinct(sentence_keys(sentences))[1])
    words = Words.of(sentences, np.ones(len(sentences.tokens), np.float32)).take(rows)
    numbers, _ = distinct(words.keys)
    weights = np.log1p(np.bincount(numbers)) ** _COMMONNESS_POWER
    chosen = np.empty(min(count, len(rows)), np.int64)
    words = words._replace(costs=words.costs + overhead)
    _choose(words, numbers, weights, np.full(len(rows), np.inf), chosen, np.empty(len(chosen)))
    return rows[np.sort(chosen)]


@inline
def _ngram_key(keys: Array, start: int, stop: int, first: int, length: int) -> int:
    """Return the key of `length` words from `first` on. Beyond the sentence `start:stop`, all words are alike."""
    key = 0
    for at in range(first, first + length):
        key = combine(key, keys[at] if start <= at < stop else 0)
    return key


@kernel
def _mark_new(words: Words, length: int, excluded: int, capacity: int, ngrams: KeyTable, is_new: Array) -> None:
    """Mark up to `capacity` sentences, after the first `excluded`, that do not repeat earlier ones."""
    ngram_count = kept = 0
    for i in range(len(is_new)):
        start, stop = words.offsets[i], words.offsets[i + 1]
        last = max(start - 1, stop + 1 - length)  # N-grams reach one place past each end.
        covered = 0
        reached = start
        for first in range(start - 1, last + 1):
            if find(ngrams, _ngram_key(words.keys, start, stop, first, length)) >= 0:
                covered += min(first + length, stop) - max(first, reached)
                reached = min(first + length, stop)
        is_new[i] = i >= excluded and covered < _REPEAT_SHARE * (stop - start)
        kept += is_new[i]
        if kept == capacity:
            return
        if is_new[i] or (i < excluded and stop > start):
            for first in range(start - 1, last + 1):
                key = _ngram_key(words.keys, start, stop, first, length)
                ngram_count += add(ngrams, key, ngram_count) == ngram_count


@kernel
def _choose(words: Words, numbers: Array, weights: Array, gains: Array, chosen: Array, scores: Array) -> None:
    """Choose greedily by a falling threshold (Badanidiyuru and Vondrák 2014). Old gains bound the new ones.

    numbers: (words,), into `weights`; gains: (sentences,), infinite at first; chosen and scores: (count,), to fill.
    """
    count = 0
    threshold = np.inf
    while count < len(chosen):
        highest = 0.0
        for i in range(len(gains)):
            if gains[i] >= threshold:
                gain = 0.0
                for at in range(words.offsets[i], words.offsets[i + 1]):
                    gain += words.values[at] * weights[numbers[at]]
                gains[i] = gain / words.costs[i]
            if gains[i] >= threshold and count < len(chosen):
                chosen[count] = i
                scores[count] = gains[i]
                count += 1
                gains[i] = -1
                for at in range(words.offsets[i], words.offsets[i + 1]):
                    weights[numbers[at]] *= _DECAY if words.values[at] else 1.0
            highest = max(highest, gains[i])
        threshold = _THRESHOLD_STEP * highest if highest > _MIN_GAIN else 0.0
