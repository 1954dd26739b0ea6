"""P(role | spelling), from the shapes and affixes of rare words, which are the most like unknown ones."""

from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.data.keys import KeyTable, distinct, find
from tagger.models.spelling import FIRST_PREFIX, FIRST_SUFFIX, SHAPE
from tagger.runtime.jit import inline

_LONGEST = 4
_STRENGTH = 3.0  # how many words the next shorter affix is worth, besides one for each role seen (Witten-Bell)
_PREFIX_POWER = 0.75  # under 1, since a prefix partly repeats what the suffix says
_MOST_VALUES = 1 << 19  # for each length of affix; the rarest affixes go first


class Guesser(NamedTuple):
    table: KeyTable
    """Shapes, and prefixes and suffixes within a shape."""
    rows: Array
    """P(role | shape and suffix), or how a prefix changes the odds. Then one of ones, and last P(role | rare word)."""

    @staticmethod
    def of(keys: Array, roles: Array, votes: Array, prior: Array) -> "Guesser":
        """From the keys of spelling, the role and the weight of each observation of a rare word."""

        def level(column: int, parents: Array, parent_rows: Array) -> tuple[Array, Array, Array, Array]:
            """The keys kept, their rows, an observation of each, and each observation's row or -1."""
            numbers, firsts = distinct(keys[:, column].copy())
            totals = np.bincount(numbers, votes * (keys[:, column] != 0) * (parents >= 0), len(firsts))
            kept = np.flatnonzero(totals)
            kept = kept[np.argsort(-totals[kept], kind="stable")[: _MOST_VALUES // len(prior)]]
            own, counts = np.full(len(firsts), -1), np.zeros((len(kept) + 1, len(prior)), np.float32)
            own[kept] = np.arange(len(kept))
            np.add.at(counts.reshape(-1), own[numbers] * len(prior) + roles, votes)
            reserve = _STRENGTH + np.count_nonzero(counts[:-1], axis=1).astype(np.float32)
            rows = counts[:-1] + reserve[:, None] * parent_rows[parents[firsts[kept]]]
            return (
                keys[firsts[kept], column],
                rows / (totals[kept] + reserve).astype(np.float32)[:, None],
                firsts[kept],
                own[numbers],
            )

        prior, votes = prior.astype(np.float32), votes.astype(np.float32)
        shape_keys, by_shape, _, shapes = level(SHAPE, np.zeros(len(roles), int), prior[None])
        all_keys, all_rows = [shape_keys], [by_shape]
        for first in FIRST_PREFIX, FIRST_SUFFIX:
            parents, rows = shapes, by_shape
            for column in range(first, first + _LONGEST):
                found, rows, examples, parents = level(column, parents, rows)
                all_keys.append(found)
                all_rows.append((rows / by_shape[shapes[examples]]) ** _PREFIX_POWER if first == FIRST_PREFIX else rows)
        return Guesser(KeyTable.of(np.concatenate(all_keys)), np.vstack([*all_rows, np.ones_like(prior), prior]))


@inline
def longest_affixes(guesser: Guesser, keys: Array) -> tuple[int, int]:
    """The two rows whose product is proportional to P(role | spelling).

    Where an affix is known so are the shorter ones, and trying them all costs less than branching would.
    """
    prefix, suffix = -2, find(guesser.table, keys[SHAPE])
    for length in range(_LONGEST):
        row = find(guesser.table, keys[FIRST_PREFIX + length])
        prefix = row if row >= 0 else prefix
        suffix = max(suffix, find(guesser.table, keys[FIRST_SUFFIX + length]))
    return prefix, suffix
