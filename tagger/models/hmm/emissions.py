"""From counts to P(word | role), for any word, and to the word's candidate tags."""

from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array, offsets_of
from tagger.data.keys import KeyTable, distinct, find
from tagger.models.hmm.counts import Counts, Tally
from tagger.models.roles import Detail
from tagger.models.spelling import EXACT, FIRST_PREFIX, FIRST_SUFFIX, KEYS, LOWER, SHAPE
from tagger.runtime.jit import inline

P = dict(
    rare=10,
    suffix=3.0,
    prefix=3.0,
    wb=1.0,
    casing=1.0,
    guess=1.0,
    family=2.0,
    casepow=1.0,
    nsuf=5,
    npre=4,
    prune=0.002,
    prepow=0.5,
)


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
    p: Array


def gather(counts: Counts, keys: Array, spelling: bool) -> tuple[Evidence, Priors]:
    """`keys` are those of `counts.words`. Without `spelling`, only whole words are evidence."""
    (words, roles), weights, size = counts.emissions.fields, counts.emissions.counts, len(counts.roles)
    totals = np.bincount(words, weights, len(keys))[words]
    # Each rare word has one vote, however often it occurs. One that is only expected has as much less.
    votes = weights / np.maximum(totals, 1)
    rare = np.flatnonzero(totals <= P["rare"])
    events = [(keys[words, EXACT], roles, weights)]
    if spelling:
        events.append((keys[words, LOWER], roles, votes))
        events += [(keys[words[rare], column], roles[rare], votes[rare]) for column in range(SHAPE, KEYS)]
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
    return evidence, Priors(
        role_totals,
        rare_totals / rare_totals.sum(),
        families.astype(np.uint16),
        within,
        np.array(list(P.values()), float),
    )


@inline
def add_counts(evidence: Evidence, row: int, weight: float, out: Array) -> None:
    if row >= 0:
        for i in range(np.uint64(evidence.bounds[row]), np.uint64(evidence.bounds[row + 1])):
            out[evidence.roles[i]] += weight * evidence.counts[i]


@inline
def estimate(evidence: Evidence, priors: Priors, keys: Array, word: int, work: Array, out: Array) -> float:
    """Fill `out` with P(role | word) and return the word's count. `work` has three rows like `out`."""
    p = priors.p
    count = evidence.totals[word] if word >= 0 else 0.0
    # A word is no evidence for its own guess, so its vote is taken out again.
    vote = min(count, 1.0)
    own = vote if count <= p[0] else 0.0
    by_shape, by_prefix, by_family = work[0], work[1], work[2]
    _interpolate(evidence, keys, SHAPE, SHAPE + 1, p[1], p[3], word, count, own, priors.rare, by_shape)
    _interpolate(
        evidence, keys, FIRST_PREFIX, FIRST_PREFIX + int(p[9]), p[2], p[3], word, count, own, by_shape, by_prefix
    )
    _interpolate(evidence, keys, FIRST_SUFFIX, FIRST_SUFFIX + int(p[8]), p[1], p[3], word, count, own, by_shape, out)
    total = 0.0
    for role in range(len(out)):
        out[role] *= (by_prefix[role] / by_shape[role]) ** p[11]
        total += out[role]
    for role in range(len(out)):
        by_prefix[role] = out[role] / total
    _interpolate(evidence, keys, LOWER, LOWER + 1, p[4], 0.0, word, count, vote, by_prefix, out)
    if count:
        for role in range(len(out)):
            out[role] *= p[5]
            by_family[role] = 0.0
        add_counts(evidence, word, 1.0, out)
        for i in range(evidence.bounds[word], evidence.bounds[word + 1]):
            by_family[priors.families[evidence.roles[i]]] += evidence.counts[i]
        lent = p[6] / count if priors.families[-1] < len(out) - 1 else 0.0
        for role in range(len(out)):
            out[role] += lent * by_family[priors.families[role]] * priors.within_family[role]
            out[role] /= count + p[5] + lent * count
    return count


@inline
def _interpolate(
    evidence: Evidence,
    keys: Array,
    first: int,
    last: int,
    strength: float,
    wb: float,
    word: int,
    count: float,
    own: float,
    fallback: Array,
    out: Array,
) -> None:
    """Back off from the key in column `last - 1` through the shorter ones to `fallback`."""
    for role in range(len(out)):
        out[role] = 0.0
    left, taken = 1.0, 0.0
    for column in range(last - 1, first - 1, -1):
        row = find(evidence.table, keys[column]) if keys[column] else -1
        if row >= 0:
            reserve = strength + wb * (evidence.bounds[row + 1] - evidence.bounds[row])
            weight = left / (evidence.totals[row] - own + reserve)
            add_counts(evidence, row, weight, out)
            left, taken = weight * reserve, taken + weight * own
    if taken:
        add_counts(evidence, word, -taken / count, out)
    for role in range(len(out)):
        out[role] = max(out[role], 0.0) + left * fallback[role]
