"""Intervals, a paired test and calibration say how far figures can be trusted.

Both resamplings take a row of (correct, gold, predicted) counts for each sentence. Sentences with the same row are
interchangeable, so they draw how many of each row to take, and their cost does not grow with the corpus.
"""

from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.data.keys import distinct

_MIN_SENTENCES = 10
"""Resampling fewer would promise a precision that is not there."""
_RESAMPLES = 2_000
_SHUFFLES = 20_000
_BINS = 10
_SEED = 0


def _f1(counts: Array) -> Array:
    """Return F1, which is also accuracy where each token has one gold and one predicted tag."""
    return 2 * counts[..., 0] / np.maximum(counts[..., 1] + counts[..., 2], 1)


def _distinct_rows(rows: Array) -> tuple[Array, Array]:
    numbers, firsts = distinct(rows @ np.array([1 << 42, 1 << 21, 1]))
    return rows[firsts], np.bincount(numbers)


def bootstrap_interval(counts: Array) -> tuple[float, float] | None:
    """Return the middle 95% of the F1 of corpora drawn from these sentences with replacement.

    This is the percentile bootstrap (Efron and Tibshirani 1993). `counts` is (sentences, 3).
    """
    if len(counts) < _MIN_SENTENCES:
        return None
    rows, times = _distinct_rows(counts)
    draws = np.random.default_rng(_SEED).multinomial(len(counts), times / len(counts), _RESAMPLES)
    low, high = np.quantile(_f1(draws @ rows), [0.025, 0.975]).tolist()
    return low, high


def paired_p_value(first: Array, second: Array) -> float:
    """Return how often swapping two systems' answers on random sentences leaves as wide a gap in F1, either way.

    This is approximate randomisation (Yeh 2000): p = (shuffles as wide + 1) / (shuffles + 1). Both are (sentences, 3).
    """
    totals = first.sum(axis=0), second.sum(axis=0)
    rows, times = _distinct_rows(second - first)
    moved = np.random.default_rng(_SEED).binomial(times, 0.5, (_SHUFFLES, len(times))) @ rows
    gaps = np.abs(_f1(totals[0] + moved) - _f1(totals[1] - moved))
    as_wide = np.count_nonzero(gaps >= abs(_f1(totals[0]) - _f1(totals[1])) - 1e-12)
    return (int(as_wide) + 1) / (_SHUFFLES + 1)


class Bin(NamedTuple):
    """A bin holds the predictions whose confidence lies from `low` up to `high`."""

    low: float
    high: float
    predictions: int
    confidence: float
    """This is their mean confidence."""
    accuracy: float
    """This is the share of them that are right."""


def reliability(confidences: Array, right: Array) -> list[Bin]:
    """Return those of ten equal bins that hold a prediction."""
    confidences = confidences.astype(np.float64)
    bins = np.minimum(confidences * _BINS, _BINS - 1).astype(np.intp)
    sums = (np.bincount(bins, weights, _BINS).tolist() for weights in (None, confidences, right))
    return [
        Bin(i / _BINS, (i + 1) / _BINS, count, claimed / count, hits / count)
        for i, (count, claimed, hits) in enumerate(zip(*sums, strict=True))
        if count
    ]


def calibration_error(bins: list[Bin]) -> float:
    """Return the expected calibration error: the bins' mean gap, weighted by size (Naeini et al. 2015)."""
    gaps = sum(each.predictions * abs(each.confidence - each.accuracy) for each in bins)
    return gaps / max(sum(each.predictions for each in bins), 1)
