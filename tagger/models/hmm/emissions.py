"""From counts to P(word | role), for any word."""

from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array, offsets_of
from tagger.data.keys import KeyTable, distinct, find_each
from tagger.data.strings import Strings
from tagger.decoding.states import Encoding
from tagger.features.spelling import EXACT, LOWER, SHAPE, exact_keys, spelling_keys
from tagger.models.hmm.constants import SmoothingConstants
from tagger.models.hmm.counts import Counts, Tally
from tagger.models.hmm.guesser import Guesser, Observations, find_longest
from tagger.runtime.jit import inline
from tagger.runtime.simd import LANES, load_lanes, prefetch, short_loop, splat, store_lanes

EVIDENCE_ROWS = 7


class Seen(NamedTuple):
    """The counts of roles: a row for each training word in order, then one for each word in all its casings."""

    table: KeyTable
    bounds: Array
    roles: Array
    counts: Array
    totals: Array


class Emissions(NamedTuple):
    seen: Seen
    guesser: Guesser
    k: float
    """For add-k smoothing, or else 0."""
    scales: Array
    """(roles + LANES,): one over each role's smoothed count."""
    families: Array
    """Roles of one family, such as the parts of one type of entity, share their words."""
    family_counts: Array
    """For each role, the pseudocount that it gets when all of a word's occurrences are in its family."""
    constants: SmoothingConstants

    @staticmethod
    def of(counts: Counts, k: float, constants: SmoothingConstants) -> "Emissions":
        (words, roles), weights = counts.emissions
        size = len(counts.roles)
        keys = emission_keys(counts.words, k)
        totals = np.bincount(words, weights, len(counts.words))
        role_totals = np.bincount(roles, weights, size)
        # Each word has one vote, however often it occurs. One that is only expected has as much less.
        votes = weights / np.maximum(totals, 1)[words]
        rare = np.flatnonzero(totals[words] <= (0 if k else constants.rare_count))
        observed = Observations(keys[words[rare]], roles[rare], votes[rare])
        prior = np.bincount(observed.roles, observed.votes, size) + (role_totals + 1) / (role_totals.sum() + size)

        casings, firsts = distinct(keys[: 0 if k else None, LOWER].copy())
        tally = counts.emissions
        if not k:
            tally = Tally.join(tally, Tally.of([len(keys) + casings[words], roles], votes))
        table = KeyTable.of(np.append(keys[:, EXACT], keys[firsts, LOWER]))
        order = np.argsort(
            tally.fields[0].astype(np.int64) * size + tally.fields[1]
        )  # no ties, whose order varies by CPU
        sizes, sums = (np.bincount(tally.fields[0], each, len(table.keys)) for each in (None, tally.counts))
        sums = sums.astype(np.float64)  # with nothing to count, numpy gives integers
        seen = Seen(table, offsets_of(sizes), tally.fields[1, order].astype(np.uint16), tally.counts[order], sums)

        plain = counts.roles.detail == Encoding.PLAIN
        families = np.arange(size) if plain else counts.roles.families
        lengths = constants._replace(longest_prefix=0, longest_suffix=0) if k else constants  # add-k guesses nothing
        guesser = Guesser.of(observed, prior / prior.sum(), None if plain else families, lengths)
        shares = (role_totals + 1) / np.bincount(families, role_totals + 1)[families]
        family_counts = shares * (0 if plain else constants.family_strength)
        # With add-k, all unknown words share one more place in the vocabulary.
        scales = 1 / (role_totals + (k * (np.count_nonzero(totals) + 1) if k else 1))
        scales = np.append(scales, np.zeros(LANES)).astype(np.float32)
        return Emissions(seen, guesser, k, scales, families.astype(np.uint16), family_counts, constants)


def emission_keys(words: Strings, k: float) -> Array:
    """Add-k smoothing knows nothing of spelling, so it is spared working that out, and the columns for it."""
    if not k:
        return spelling_keys(words, by_shape=True)
    keys = np.zeros((len(words), SHAPE + 1), np.int64)
    keys[:, EXACT] = exact_keys(words)
    return keys


@inline
def find_evidence(emissions: Emissions, keys: Array, evidence: Array) -> None:
    """For each word, its rows: in `seen` for itself and its casings, and in the guesser for its prefix and suffix.

    `keys` is (words, KEYS). `evidence` is (EVIDENCE_ROWS, words or more), of which the last three are to work in.
    """
    guesser = emissions.guesser
    for row, column in (0, EXACT), (1, LOWER):
        find_each(emissions.seen.table, keys[:, column], evidence[row])
    for row, columns in (2, guesser.prefixes), (3, guesser.suffixes):
        find_longest(guesser, keys, columns, evidence[row], evidence[4:])
    for i in range(len(keys)):
        evidence[2, i] -= evidence[2, i] < 0  # the row of ones


@inline
def expect_evidence(emissions: Emissions, evidence: Array, i: int) -> None:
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
def estimate(emissions: Emissions, evidence: Array, i: int, by_family: Array, out: Array) -> None:
    """Fill `out`, (roles + LANES,), with word i's smoothed count in each role. `by_family` is zeros, and is left so."""
    seen, constants = emissions.seen, emissions.constants
    word, casings = evidence[0, i], evidence[1, i]
    size = len(emissions.families)
    count = seen.totals[word] if word >= 0 else 0.0
    if emissions.k:
        for role in range(0, size, LANES):
            store_lanes(out, role, splat(emissions.k, out))
        _add_counts(seen, word, 1.0, out)
        return
    by_prefix, by_suffix = emissions.guesser.rows[evidence[2, i]], emissions.guesser.rows[evidence[3, i]]
    for role in range(0, size, LANES):
        short_loop()
        store_lanes(out, role, load_lanes(by_prefix, role) * load_lanes(by_suffix, role))
    total = np.float32(0)
    for role in range(size):
        total += out[role]
    # The word's own counts fall back on those of its other casings, and those on the guess from its spelling.
    vote = min(count, 1.0)
    family_strength = constants.family_strength if count and emissions.family_counts[0] else 0.0
    own = max(count, 1.0) / (count + constants.guess_strength + family_strength)
    other = 0.0
    guess = own * constants.guess_strength
    if casings >= 0:
        reserve = constants.casing_strength + (seen.bounds[casings + 1] - seen.bounds[casings])
        other = guess / (seen.totals[casings] - vote + reserve)
        guess = other * reserve
    for role in range(0, size, LANES):
        short_loop()
        store_lanes(out, role, load_lanes(out, role) * splat(guess / total, out))
    _add_counts(seen, casings, other, out)
    if count:
        _add_counts(seen, word, own - other * vote / count, out)  # the word is not another casing of itself
    if family_strength:
        for at in range(seen.bounds[word], seen.bounds[word + 1]):
            by_family[emissions.families[seen.roles[at]]] += own * seen.counts[at] / count
        for role in range(size):
            out[role] += by_family[emissions.families[role]] * emissions.family_counts[role]
        for at in range(seen.bounds[word], seen.bounds[word + 1]):
            by_family[emissions.families[seen.roles[at]]] = 0


@inline
def _add_counts(seen: Seen, row: int, weight: float, out: Array) -> None:
    if row >= 0:
        for i in range(np.uint64(seen.bounds[row]), np.uint64(seen.bounds[row + 1])):
            short_loop()
            out[seen.roles[i]] += weight * seen.counts[i]
