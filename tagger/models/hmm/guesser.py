"""The guesser gives P(subtag | spelling) from rare words, which are the most like unknown ones (Brants 2000)."""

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
    """An observation is a rare word with a subtag. `keys` is (observations, spelling keys), and the others are flat."""

    keys: Array
    subtags: Array
    votes: Array


class Guesser(NamedTuple):
    table: KeyTable
    """This numbers the shapes, and the prefixes and suffixes within a shape, shortest first."""
    rows: Array
    """(keys + 2, subtags). A row is P(subtag | shape and suffix), or the factors by which a prefix changes that.

    The last two rows are ones and P(subtag | rare word). There is room after them for a vector.
    """
    prefixes: Array
    """These columns of the spelling keys are tried in order, longest first."""
    suffixes: Array
    """These are tried likewise, and the last of them is the shape."""

    @staticmethod
    def of(observed: Observations, prior: Array, coarse_tags: Array | None, constants: SmoothingConstants) -> "Guesser":
        anything = _Level(
            observed.keys[:0, 0],
            prior.astype(np.float32)[None],
            observed.subtags[:0],
            np.zeros(len(observed.subtags), int),
        )
        shapes = anything.refined(observed, SHAPE, coarse_tags, constants)
        keys = [shapes.keys]
        rows = [shapes.rows]
        for first, longest in (FIRST_PREFIX, constants.longest_prefix), (FIRST_SUFFIX, constants.longest_suffix):
            level = shapes
            for column in range(first, first + longest):
                level = level.refined(observed, column, coarse_tags, constants)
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
    """A level has the keys of one column of spelling, each with P(subtag | key) and one observation that has it."""

    keys: Array
    rows: Array
    examples: Array
    row_of: Array
    """(observations,). This is each observation's row, or -1."""

    def refined(
        self, observed: Observations, column: int, coarse_tags: Array | None, constants: SmoothingConstants
    ) -> "_Level":
        """Return the level of a more specific column, which backs off to this one."""
        keys = observed.keys[:, column].copy()
        size = self.rows.shape[1]
        numbers, firsts = distinct(keys)
        votes = observed.votes * ((keys != 0) & (self.row_of >= 0))
        totals = np.bincount(numbers, votes, len(firsts)).astype(np.float32)
        kept = np.flatnonzero(totals)
        most = constants.most_affix_values // size
        kept = kept if len(kept) <= most else kept[np.argsort(-totals[kept], kind="stable")[:most]]
        row_of = np.full(len(firsts), -1)
        counts = np.zeros((len(kept) + 1, size), np.float32)
        row_of[kept] = np.arange(len(kept))
        np.add.at(counts.reshape(-1), row_of[numbers] * size + observed.subtags, observed.votes.astype(np.float32))
        rows = counts[:-1]
        coarse_bounds = offsets_of([] if coarse_tags is None else np.bincount(coarse_tags))
        strengths = np.float32(constants.affix_strength), np.float32(constants.affix_coarse_share)
        _smooth(rows, totals[kept], self.rows, self.row_of[firsts[kept]], coarse_bounds, *strengths)
        return _Level(keys[firsts[kept]], rows, firsts[kept], row_of[numbers])


@kernel
def _smooth(
    rows: Array,  # (keys, subtags)
    totals: Array,  # (keys,)
    fallbacks: Array,  # (shorter keys, subtags)
    shorter: Array,  # (keys,) rows of `fallbacks`
    coarse_bounds: Array,  # (coarse tags + 1,) offsets into the subtags
    strength: Any,
    coarse_share: Any,
) -> None:
    """Turn the votes in `rows` into probabilities, by the smoothing of Witten and Bell (1991).

        P(subtag | key) = (votes + reserve * P(subtag | shorter key)) / (total + reserve)

    A share of that then goes to P(coarse tag | key) * P(subtag | coarse tag, shorter key).
    """
    for key in range(len(rows)):
        row, fallback = rows[key], fallbacks[shorter[key]]
        distinct_subtags = 0
        for subtag in range(len(row)):
            distinct_subtags += row[subtag] != 0
        reserve = strength + np.float32(distinct_subtags)
        for subtag in range(len(row)):
            row[subtag] = (row[subtag] + reserve * fallback[subtag]) / (totals[key] + reserve)
        for coarse_tag in range(len(coarse_bounds) - 1):
            subtags = range(np.uint64(coarse_bounds[coarse_tag]), np.uint64(coarse_bounds[coarse_tag + 1]))
            own = expected = np.float32(0)
            for subtag in subtags:
                short_loop()
                own += row[subtag]
                expected += fallback[subtag]
            for subtag in subtags:
                short_loop()
                row[subtag] += coarse_share * (fallback[subtag] * (own / expected) - row[subtag])


@inline
def find_longest(guesser: Guesser, keys: Array, columns: Array, rows: Array, work: Array) -> None:
    """Write into `rows` the row of each word's first known key among the `columns` of `keys`, or -1.

    `keys` is (words, keys), and `work` is (3, words or more). Only words not yet found go on to the next column.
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
