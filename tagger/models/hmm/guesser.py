"""P(role | spelling), from the shapes and affixes of rare words, which are the most like unknown ones (Brants 2000)."""

from typing import Any, NamedTuple

import numpy as np

from tagger.data.arrays import Array, offsets_of
from tagger.data.keys import KeyTable, distinct, find_each
from tagger.features.spelling import FIRST_PREFIX, FIRST_SUFFIX, SHAPE
from tagger.models.hmm.constants import SmoothingConstants
from tagger.runtime.elementary import exponentials, logarithms
from tagger.runtime.jit import inline, kernel
from tagger.runtime.simd import LANES, short_loop


class Observations(NamedTuple):
    """Each is a rare word, by its keys of spelling, in a role."""

    keys: Array
    roles: Array
    votes: Array


class Guesser(NamedTuple):
    table: KeyTable
    """Shapes, and prefixes and suffixes within a shape, shortest first."""
    rows: Array
    """P(role | shape and suffix), or how a prefix changes the odds. Then one of ones, and last P(role | rare word).

    There is room after the last for a vector.
    """
    prefixes: Array
    """The columns of spelling that are tried, longest first."""
    suffixes: Array
    """Likewise, and last the shape."""

    @staticmethod
    def of(seen: Observations, prior: Array, families: Array | None, constants: SmoothingConstants) -> "Guesser":
        anything = _Level(
            seen.keys[:0, 0], prior.astype(np.float32)[None], seen.roles[:0], np.zeros(len(seen.roles), int)
        )
        shapes = anything.refined(seen, SHAPE, families, constants)
        keys = [shapes.keys]
        rows = [shapes.rows]
        for first, longest in (FIRST_PREFIX, constants.longest_prefix), (FIRST_SUFFIX, constants.longest_suffix):
            level = shapes
            for column in range(first, first + longest):
                level = level.refined(seen, column, families, constants)
                keys.append(level.keys)
                rows.append(level.rows)
                if first == FIRST_PREFIX:
                    odds = level.rows / shapes.rows[shapes.row_of[level.examples]]
                    rows[-1] = exponentials(constants.prefix_power * logarithms(odds)).astype(np.float32)
        rows += [np.ones_like(anything.rows), anything.rows]
        padded = np.concatenate([*(part.reshape(-1) for part in rows), np.zeros(LANES, np.float32)])
        prefixes = FIRST_PREFIX + np.arange(constants.longest_prefix - 1, -1, -1)
        suffixes = np.append(FIRST_SUFFIX + np.arange(constants.longest_suffix - 1, -1, -1), SHAPE)
        return Guesser(KeyTable.of(np.concatenate(keys)), padded[:-LANES].reshape(-1, len(prior)), prefixes, suffixes)


class _Level(NamedTuple):
    """The keys of one column of spelling, each with P(role | key) and one observation that has it."""

    keys: Array
    rows: Array
    examples: Array
    row_of: Array
    """For each observation, or -1."""

    def refined(
        self, seen: Observations, column: int, families: Array | None, constants: SmoothingConstants
    ) -> "_Level":
        """The level of a more telling column, which falls back on this one."""
        keys = seen.keys[:, column].copy()
        size = self.rows.shape[1]
        numbers, firsts = distinct(keys)
        totals = np.bincount(numbers, seen.votes * ((keys != 0) & (self.row_of >= 0)), len(firsts)).astype(np.float32)
        kept = np.flatnonzero(totals)
        most = constants.most_affix_values // size
        kept = kept if len(kept) <= most else kept[np.argsort(-totals[kept], kind="stable")[:most]]
        row_of = np.full(len(firsts), -1)
        counts = np.zeros((len(kept) + 1, size), np.float32)
        row_of[kept] = np.arange(len(kept))
        np.add.at(counts.reshape(-1), row_of[numbers] * size + seen.roles, seen.votes.astype(np.float32))
        rows = counts[:-1]
        family_bounds = offsets_of([] if families is None else np.bincount(families))
        strengths = np.float32(constants.affix_strength), np.float32(constants.affix_family_share)
        _smooth(rows, totals[kept], self.rows, self.row_of[firsts[kept]], family_bounds, *strengths)
        return _Level(keys[firsts[kept]], rows, firsts[kept], row_of[numbers])


@kernel
def _smooth(
    rows: Array,  # (keys, roles): votes, which become probabilities
    totals: Array,  # (keys,)
    fallbacks: Array,  # (shorter keys, roles)
    shorter: Array,  # (keys,): each one's row among the fallbacks
    family_bounds: Array,  # (families + 1,): where each one's roles start
    strength: Any,
    family_share: Any,
) -> None:
    """P(role | key) = (votes + reserve * P(role | shorter key)) / (total + reserve) (Witten and Bell 1991)

    A share of that then goes to P(family | key) * P(role | family, shorter key).
    """
    for key in range(len(rows)):
        row, fallback = rows[key], fallbacks[shorter[key]]
        kinds = 0
        for role in range(len(row)):
            kinds += row[role] != 0
        reserve = strength + np.float32(kinds)
        for role in range(len(row)):
            row[role] = (row[role] + reserve * fallback[role]) / (totals[key] + reserve)
        for family in range(len(family_bounds) - 1):
            roles = range(np.uint64(family_bounds[family]), np.uint64(family_bounds[family + 1]))
            own = expected = np.float32(0)
            for role in roles:
                short_loop()
                own += row[role]
                expected += fallback[role]
            for role in roles:
                short_loop()
                row[role] += family_share * (fallback[role] * (own / expected) - row[role])


@inline
def find_longest(guesser: Guesser, keys: Array, columns: Array, rows: Array, work: Array) -> None:
    """Put in `rows` that of each word's first known key among the `columns` of `keys`, or -1.

    `keys` is (words, KEYS), and `work` (3, words or more). Only the words not yet found go on to the next column.
    """
    words, tried, found = work[0], work[1], work[2]
    left = np.int64(len(keys))
    for i in range(left):
        words[i], rows[i] = i, -1
    for column in columns:
        for i in range(left):
            short_loop()
            tried[i] = keys[np.uint64(words[i]), column]
        find_each(guesser.table, tried[:left], found)
        unfound = np.uint64(0)
        for i in range(left):
            short_loop()
            rows[np.uint64(words[i])] = found[i]
            words[unfound] = words[i]
            unfound += np.uint64(found[i] < 0)
        left = np.int64(unfound)
