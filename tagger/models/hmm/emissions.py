"""From counts to P(word | role), for any word, and to the word's candidate tags."""

import math
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array, offsets_of
from tagger.data.keys import KeyTable, distinct, find
from tagger.models.hmm.counts import Counts, Tally
from tagger.models.roles import Detail
from tagger.models.spelling import EXACT, FIRST_PREFIX, FIRST_SUFFIX, LOWER, PREFIXES, SHAPE, SUFFIXES
from tagger.runtime.jit import inline

# Each strength is a pseudocount: how many observations the fallback is worth.
_RARE = 10  # words up to this count stand in for unknown ones
_AFFIX_STRENGTH, _CASING_STRENGTH, _GUESS_STRENGTH, _FAMILY_STRENGTH = 3.0, 0.2, 0.2, 2.0
_LONGEST_AFFIX = 4


class Evidence(NamedTuple):
    """The counts of roles under each key of spelling. The training words come first, in their own order."""

    table: KeyTable
    bounds: Array
    roles: Array
    counts: Array
    totals: Array


class Priors(NamedTuple):
    """A value for each role."""

    totals: Array
    rare: Array
    """P(role | rare word)"""
    families: Array
    """Roles of one family, such as the parts of one type of entity, lend each other their words."""
    within_family: Array


def gather(counts: Counts, keys: Array, spelling: bool) -> tuple[Evidence, Priors]:
    """`keys` are those of `counts.words`. Without `spelling`, only whole words are evidence."""
    (words, roles), weights, size = counts.emissions.fields, counts.emissions.counts, len(counts.roles)
    totals = np.bincount(words, weights, len(keys))[words]
    # Each rare word has one vote, however often it occurs. One that is only expected has as much less.
    votes = weights / np.maximum(totals, 1)
    rare = np.flatnonzero(totals <= _RARE)
    events = [(keys[words, EXACT], roles, weights)]
    if spelling:
        columns = SHAPE, *PREFIXES[:_LONGEST_AFFIX], *SUFFIXES[:_LONGEST_AFFIX]
        events.append((keys[words, LOWER], roles, votes))
        events += [(keys[words[rare], column], roles[rare], votes[rare]) for column in columns]
    clues, clue_roles, clue_weights = (np.concatenate(column) for column in zip(*events, strict=True))
    clues = np.append(keys[:, EXACT], clues)
    numbers, firsts = distinct(clues)
    tally = Tally.of([numbers[len(keys) :], clue_roles], clue_weights)
    order = np.argsort(tally.fields[0])
    evidence = Evidence(
        KeyTable.of(clues[firsts]),
        offsets_of(np.bincount(tally.fields[0], minlength=len(firsts))),
        tally.fields[1, order].astype(np.uint16),
        tally.counts[order].astype(np.float32),
        np.bincount(tally.fields[0], tally.counts, len(firsts)).astype(np.float32),
    )
    role_totals, rare_totals = np.bincount(roles, weights, size), np.bincount(roles[rare], votes[rare], size)
    rare_totals = rare_totals + (role_totals + 1) / (role_totals.sum() + size)
    families = np.arange(size) if counts.roles.detail == Detail.PLAIN else (counts.roles.label_of + 1) // 2
    within = (role_totals + 1) / np.bincount(families, role_totals + 1)[families]
    return evidence, Priors(role_totals, rare_totals / rare_totals.sum(), families.astype(np.uint16), within)


@inline
def add_counts(evidence: Evidence, row: int, weight: float, out: Array) -> None:
    if row >= 0:
        for i in range(np.uint64(evidence.bounds[row]), np.uint64(evidence.bounds[row + 1])):
            out[evidence.roles[i]] += weight * evidence.counts[i]


@inline
def estimate(evidence: Evidence, priors: Priors, keys: Array, word: int, work: Array, out: Array) -> float:
    """Fill `out` with P(role | word) and return the word's count. `word` is -1 if unknown; `work` has three rows."""
    count = evidence.totals[word] if word >= 0 else 0.0
    vote = min(count, 1.0)
    guess, by_shape, by_prefix = work[0], work[1], work[2]
    own = word, count, vote if count <= _RARE else 0.0
    _interpolate(evidence, keys, SHAPE, 1, _AFFIX_STRENGTH, own, priors.rare, by_shape)
    _interpolate(evidence, keys, FIRST_PREFIX, _LONGEST_AFFIX, _AFFIX_STRENGTH, own, by_shape, by_prefix)
    _interpolate(evidence, keys, FIRST_SUFFIX, _LONGEST_AFFIX, _AFFIX_STRENGTH, own, by_shape, guess)
    for role in range(len(out)):  # prefix and suffix are not independent, so the prefix counts to the power 3/4
        root = math.sqrt(by_prefix[role] / by_shape[role])
        guess[role] *= root * math.sqrt(root)
    total = 0.0
    for role in range(len(out)):
        total += guess[role]
    for role in range(len(out)):
        guess[role] *= 1 / total
    _interpolate(evidence, keys, LOWER, 1, _CASING_STRENGTH, (word, count, vote), guess, out)
    if count:
        _add_own_counts(evidence, priors, word, count, work[0], out)
    return count


@inline
def _add_own_counts(evidence: Evidence, priors: Priors, word: int, count: float, by_family: Array, out: Array) -> None:
    for role in range(len(out)):
        out[role] *= _GUESS_STRENGTH
        by_family[role] = 0.0
    add_counts(evidence, word, 1.0, out)
    for i in range(evidence.bounds[word], evidence.bounds[word + 1]):
        by_family[priors.families[evidence.roles[i]]] += evidence.counts[i] / count
    lent = _FAMILY_STRENGTH if priors.families[-1] < len(out) - 1 else 0.0
    for role in range(len(out)):
        out[role] += lent * by_family[priors.families[role]] * priors.within_family[role]
        out[role] *= 1 / (count + _GUESS_STRENGTH + lent)


@inline
def _interpolate(
    evidence: Evidence,
    keys: Array,
    first: int,
    columns: int,
    strength: float,
    own: tuple[int, float, float],
    fallback: Array,
    out: Array,
) -> None:
    """Back off from the last of some columns of `keys`, through the earlier ones, to `fallback`.

    As in Witten-Bell, a key that was seen with more roles leaves more weight. A word is no evidence for a guess about
    itself, so `own` gives its number, its count and its vote, to be taken out again.
    """
    (word, count, vote), left, taken = own, 1.0, 0.0
    for role in range(len(out)):
        out[role] = 0.0
    for column in range(first + columns - 1, first - 1, -1):
        row = find(evidence.table, keys[column]) if keys[column] else -1
        if row >= 0:
            reserve = strength + (evidence.bounds[row + 1] - evidence.bounds[row])
            weight = left / (evidence.totals[row] - vote + reserve)
            add_counts(evidence, row, weight, out)
            left, taken = weight * reserve, taken + weight * vote
    if taken:
        add_counts(evidence, word, -taken / count, out)
    for role in range(len(out)):
        out[role] = max(out[role], 0.0) + left * fallback[role]
