"""This module smooths the emission probabilities P(word | subtag), so that any word has them."""

from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array, offsets_of
from tagger.data.keys import KeyTable, distinct, find_each
from tagger.data.strings import Strings
from tagger.decoding.states import Encoding
from tagger.features.spelling import EXACT, LOWER, SHAPE, exact_keys, spelling_keys
from tagger.models.hmm.constants import SmoothingConstants
from tagger.models.hmm.counts import Counts, SparseCounts
from tagger.models.hmm.guesser import Guesser, Observations, find_longest
from tagger.runtime.jit import inline
from tagger.runtime.simd import LANES, load_lanes, prefetch, short_loop, splat, store_lanes

EVIDENCE_ROWS = 7


class WordSubtagCounts(NamedTuple):
    """This is a sparse matrix (CSR) of the counts of subtags.

    It has a row for each training word in order, and then one for each word in all its casings.
    """

    table: KeyTable
    bounds: Array
    subtags: Array
    counts: Array
    totals: Array


class Emissions(NamedTuple):
    seen: WordSubtagCounts
    guesser: Guesser
    k: float
    """This is the k of add-k smoothing, or else 0."""
    scales: Array
    """(subtags + LANES,). This is one over each subtag's smoothed count."""
    coarse_tags: Array
    """(subtags,). Subtags of one coarse tag, such as the parts of one type of entity, share their words."""
    coarse_counts: Array
    """(subtags,). A subtag gets this pseudocount when all of a word's occurrences have its coarse tag."""
    constants: SmoothingConstants

    @staticmethod
    def of(counts: Counts, k: float, constants: SmoothingConstants) -> "Emissions":
        (words, subtags), weights = counts.emissions
        size = len(counts.subtags)
        keys = emission_keys(counts.words, k)
        totals = np.bincount(words, weights, len(counts.words))
        subtag_totals = np.bincount(subtags, weights, size)
        # Each word has one vote, however often it occurs. One that is only expected has as much less.
        votes = weights / np.maximum(totals, 1)[words]
        rare = np.flatnonzero(totals[words] <= (0 if k else constants.rare_count))
        observed = Observations(keys[words[rare]], subtags[rare], votes[rare])
        prior = np.bincount(observed.subtags, observed.votes, size) + (subtag_totals + 1) / (subtag_totals.sum() + size)

        casings, firsts = distinct(keys[: 0 if k else None, LOWER].copy())
        sparse = counts.emissions
        if not k:
            sparse = SparseCounts.join(sparse, SparseCounts.of([len(keys) + casings[words], subtags], votes))
        table = KeyTable.of(np.append(keys[:, EXACT], keys[firsts, LOWER]))
        # These keys have no ties, whose order would vary by CPU.
        order = np.argsort(sparse.fields[0].astype(np.int64) * size + sparse.fields[1])
        sizes, sums = (np.bincount(sparse.fields[0], each, len(table.keys)) for each in (None, sparse.counts))
        sums = sums.astype(np.float64)  # With nothing to count, numpy gives integers.
        seen = WordSubtagCounts(
            table, offsets_of(sizes), sparse.fields[1, order].astype(np.uint16), sparse.counts[order], sums
        )

        plain = counts.subtags.encoding == Encoding.PLAIN
        coarse_tags = np.arange(size) if plain else counts.subtags.coarse_tags
        # Add-k smoothing uses no affixes.
        lengths = constants._replace(longest_prefix=0, longest_suffix=0) if k else constants
        guesser = Guesser.of(observed, prior / prior.sum(), None if plain else coarse_tags, lengths)
        shares = (subtag_totals + 1) / np.bincount(coarse_tags, subtag_totals + 1)[coarse_tags]
        coarse_counts = shares * (0 if plain else constants.coarse_strength)
        # With add-k, all unknown words share one more place in the vocabulary.
        scales = 1 / (subtag_totals + (k * (np.count_nonzero(totals) + 1) if k else 1))
        scales = np.append(scales, np.zeros(LANES)).astype(np.float32)
        return Emissions(seen, guesser, k, scales, coarse_tags.astype(np.uint16), coarse_counts, constants)


def emission_keys(words: Strings, k: float) -> Array:
    """Return the words' spelling keys, as (words, keys). Add-k smoothing needs only the exact word's."""
    if not k:
        return spelling_keys(words, by_shape=True)
    keys = np.zeros((len(words), SHAPE + 1), np.int64)
    keys[:, EXACT] = exact_keys(words)
    return keys


@inline
def find_evidence(emissions: Emissions, keys: Array, evidence: Array) -> None:
    """Write four rows for each word: in `seen` for itself and its casings, and in the guesser for its two affixes.

    `keys` is (words, keys). `evidence` is (EVIDENCE_ROWS, words or more), and its last three rows are scratch.
    """
    guesser = emissions.guesser
    for row, column in (0, EXACT), (1, LOWER):
        find_each(emissions.seen.table, keys[:, column], evidence[row])
    for row, columns in (2, guesser.prefixes), (3, guesser.suffixes):
        find_longest(guesser, keys, columns, evidence[row], evidence[4:])
    for i in range(len(keys)):
        evidence[2, i] -= evidence[2, i] < 0  # An unknown prefix gets the row of ones.


@inline
def prefetch_evidence(emissions: Emissions, evidence: Array, i: int) -> None:
    """Start fetching the rows for a word."""
    for row in evidence[0, i], evidence[1, i]:
        prefetch(emissions.seen.bounds, row)
        prefetch(emissions.seen.totals, row)
    rows = emissions.guesser.rows
    for row in evidence[2, i], evidence[3, i]:
        prefetch(rows, row * rows.shape[1])
        prefetch(rows, row * rows.shape[1] + LANES)
        prefetch(rows, (row + 1) * rows.shape[1] - 1)


@inline
def estimate(emissions: Emissions, evidence: Array, i: int, by_coarse_tag: Array, out: Array) -> None:
    """Fill `out`, (subtags + LANES,), with word i's smoothed count in each subtag.

    `by_coarse_tag` holds zeros before and after.
    """
    seen, constants = emissions.seen, emissions.constants
    word, casings = evidence[0, i], evidence[1, i]
    size = len(emissions.coarse_tags)
    count = seen.totals[word] if word >= 0 else 0.0
    if emissions.k:
        for subtag in range(0, size, LANES):
            store_lanes(out, subtag, splat(emissions.k, out))
        _add_counts(seen, word, 1.0, out)
        return
    by_prefix, by_suffix = emissions.guesser.rows[evidence[2, i]], emissions.guesser.rows[evidence[3, i]]
    for subtag in range(0, size, LANES):
        short_loop()
        store_lanes(out, subtag, load_lanes(by_prefix, subtag) * load_lanes(by_suffix, subtag))
    total = np.float32(0)
    for subtag in range(size):
        total += out[subtag]
    # The word's own counts fall back on those of its other casings, and those on the guess from its spelling.
    vote = min(count, 1.0)
    coarse_strength = constants.coarse_strength if count and emissions.coarse_counts[0] else 0.0
    own = max(count, 1.0) / (count + constants.guess_strength + coarse_strength)
    other = 0.0
    guess = own * constants.guess_strength
    if casings >= 0:
        reserve = constants.casing_strength + (seen.bounds[casings + 1] - seen.bounds[casings])
        other = guess / (seen.totals[casings] - vote + reserve)
        guess = other * reserve
    for subtag in range(0, size, LANES):
        short_loop()
        store_lanes(out, subtag, load_lanes(out, subtag) * splat(guess / total, out))
    _add_counts(seen, casings, other, out)
    if count:
        _add_counts(seen, word, own - other * vote / count, out)  # The word is not another casing of itself.
    if coarse_strength:
        for at in range(seen.bounds[word], seen.bounds[word + 1]):
            by_coarse_tag[emissions.coarse_tags[seen.subtags[at]]] += own * seen.counts[at] / count
        for subtag in range(size):
            out[subtag] += by_coarse_tag[emissions.coarse_tags[subtag]] * emissions.coarse_counts[subtag]
        for at in range(seen.bounds[word], seen.bounds[word + 1]):
            by_coarse_tag[emissions.coarse_tags[seen.subtags[at]]] = 0


@inline
def _add_counts(seen: WordSubtagCounts, row: int, weight: float, out: Array) -> None:
    if row >= 0:
        for i in range(np.uint64(seen.bounds[row]), np.uint64(seen.bounds[row + 1])):
            short_loop()
            out[seen.subtags[i]] += weight * seen.counts[i]
