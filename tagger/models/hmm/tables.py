"""This module shows an HMM's counts as the textbook's three tables, by tag.

With add-k smoothing these are the model. The default model has finer states and smooths in other ways, so its tables
have k = 0: the relative frequencies that it starts from.
"""

from collections.abc import Iterable

import numpy as np

from tagger.data.arrays import Array
from tagger.data.keys import KeyTable
from tagger.data.strings import Strings
from tagger.decoding.states import StateSpace
from tagger.features.spelling import exact_keys
from tagger.models.hmm.counts import Counts
from tagger.runtime.errors import InputError

END, UNKNOWN = "<end>", "<unknown>"
_MOST_CELLS = 5_000_000

ByTag = dict[str, dict[str, float]]


def start_table(counts: Counts, k: float) -> dict[str, float]:
    return dict(zip(counts.subtags.tag_set.names, _transitions(counts, k)[-1, :-1].tolist(), strict=True))


def transition_table(counts: Counts, k: float) -> ByTag:
    return _by_tag(counts, [*counts.subtags.tag_set.names, END], _transitions(counts, k)[:-1])


def emission_table(counts: Counts, k: float, words: Iterable[str] | None) -> ByTag:
    """Return P(word | tag) = (count + k) / (total + k * (training words + 1)). Unknown words count as one."""
    (numbers, subtags), weights = counts.emissions.fields, counts.emissions.counts
    labels = counts.subtags.label_of[subtags]
    label_count = len(counts.subtags.tag_set)
    seen = np.unique(numbers)
    if words is None:
        names = [*counts.words.take(seen).to_list(), UNKNOWN]
        wanted = np.append(seen, -1)
    else:
        names = [words] if isinstance(words, str) else list(words)
        wanted = KeyTable.of(exact_keys(counts.words)).find_all(exact_keys(Strings.from_list(names)))
    if len(names) * label_count > _MOST_CELLS:
        raise InputError(f"{len(names):,} words by {label_count:,} tags are too many for a table; name some words")
    distinct, columns = np.unique(wanted, return_inverse=True)
    table = np.zeros((label_count, len(distinct)))
    kept = np.isin(numbers, distinct)
    np.add.at(table, (labels[kept], np.searchsorted(distinct, numbers[kept])), weights[kept])
    totals = np.bincount(labels, weights, label_count) + k * (len(seen) + 1)
    return _by_tag(counts, names, _shares(table[:, columns] + k, totals))


def _transitions(counts: Counts, k: float) -> Array:
    """Return (count + k) / (total + k * allowed next tags), as (tags + 1, tags + 1). The last is the boundary."""
    tag_set = counts.subtags.tag_set
    labels = np.append(counts.subtags.label_of, len(tag_set))
    table = k * StateSpace(tag_set).allowed_transitions.astype(np.float64)
    (_, sources, _, targets), weights = counts.transitions
    np.add.at(table, (labels[sources], labels[targets]), weights)
    return _shares(table, table.sum(axis=1))


def _shares(table: Array, totals: Array) -> Array:
    """Divide each row by its total. A tag that never occurred has zeros."""
    return table / np.where(totals > 0, totals, 1)[:, None]


def _by_tag(counts: Counts, columns: list[str], table: Array) -> ByTag:
    rows = (dict(zip(columns, row, strict=True)) for row in table.tolist())
    return dict(zip(counts.subtags.tag_set.names, rows, strict=True))
