from itertools import product

import numpy as np
import pytest

from tagger.evaluation.statistics import bootstrap_interval, calibration_error, paired_p_value, reliability


def f1(counts):
    correct, gold, predicted = counts.sum(axis=0)
    return 2 * correct / (gold + predicted)


def system(gold, skill, seed):
    random = np.random.default_rng(seed)
    correct = random.binomial(gold, skill)
    return np.stack([correct, gold, correct + random.poisson(0.4, len(gold))], axis=1)


def test_interval_is_that_of_resampling_sentences():
    random = np.random.default_rng(1)
    counts = system(random.poisson(1.5, 200), 0.7, 2)
    plain = [f1(counts[random.integers(200, size=200)]) for _ in range(4000)]
    assert bootstrap_interval(counts) == pytest.approx(np.quantile(plain, [0.025, 0.975]), abs=0.004)
    assert bootstrap_interval(counts) == bootstrap_interval(counts)


def test_a_few_sentences_get_no_interval():
    assert bootstrap_interval(np.ones((3, 3), np.int64)) is None


def test_p_value_is_that_of_trying_every_swap():
    gold = np.arange(12) % 4
    first, second = system(gold, 0.9, 1), system(gold, 0.5, 2)
    swaps = np.array(list(product([False, True], repeat=12)))[..., None]
    gaps = np.array([abs(f1(np.where(s, second, first)) - f1(np.where(s, first, second))) for s in swaps])
    exact = np.mean(gaps >= gaps[0] - 1e-12)
    assert 0.01 < exact < 0.5
    assert paired_p_value(first, second) == pytest.approx(exact, abs=0.01)
    assert paired_p_value(first, second) == paired_p_value(first, second)
    assert paired_p_value(first, first) == 1


def test_calibration_error_weighs_ten_bins():
    bins = reliability(np.array([0.0, 0.52, 0.58, 0.9, 1.0]), np.array([False, True, True, False, True]))
    assert [(each.low, each.predictions, each.accuracy) for each in bins] == [(0, 1, 0), (0.5, 2, 1), (0.9, 2, 0.5)]
    assert calibration_error(bins) == pytest.approx((2 * 0.45 + 2 * 0.45) / 5)
