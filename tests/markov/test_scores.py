"""The public recurrences against the enumeration of all paths, and cut sequences against whole ones."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tagger import InputError
from tagger.markov import forward_backward, trellis, viterbi


def random_scores(random, spread, forbidden, *shape):
    return np.where(random.random(shape) < forbidden, -np.inf, random.normal(0, spread, shape))


@pytest.mark.parametrize(("spread", "shift", "forbidden"), [(2, 0, 0), (2, 0, 0.3), (2, 5000, 0.3), (2000, 0, 0.3)])
@pytest.mark.parametrize("seed", range(25))
def test_against_all_paths(seed, spread, shift, forbidden):
    random = np.random.default_rng(seed)
    size, length = random.integers(1, 4), random.integers(1, 7)
    scores = random_scores(random, spread, 0.1, length, size)
    start, end = random_scores(random, spread, 0.1, 2, size)
    transitions = random_scores(random, 2, forbidden, size, size) + shift
    paths = np.array(list(product(range(size), repeat=length)))
    totals = start[paths[:, 0]] + end[paths[:, -1]] + scores[range(length), paths].sum(axis=1)
    totals += transitions[paths[:, :-1], paths[:, 1:]].sum(axis=1)
    total = np.logaddexp.reduce(totals)
    shares = np.exp(totals - total) if total > -np.inf else np.zeros(len(paths))
    steps = np.zeros((size, size))
    np.add.at(steps, (paths[:, :-1], paths[:, 1:]), shares[:, None])

    best = viterbi(scores, transitions, start=start, end=end)
    assert_allclose(best.log_scores, [totals.max()])
    assert_array_equal(best.states, paths[totals.argmax()] if total > -np.inf else -1)
    summed = forward_backward(scores, transitions, start=start, end=end)
    assert_allclose(summed.log_scores, [total])
    assert_allclose(summed.posteriors, np.tensordot(shares, np.eye(size)[paths], 1), atol=1e-9)
    assert_allclose(summed.transitions, steps, atol=1e-9)


@pytest.mark.parametrize(
    ("stickiness", "evidence", "impossible"),
    [(0, 1, None), (4, 0.02, None), (300, 0.01, None), (0, 1, 3), (0, 1, 135_000), (0, 1, 269_990)],
    ids=["forgets", "forgets slowly", "never forgets", "impossible early", "impossible midway", "impossible late"],
)
def test_cutting_a_long_sequence_changes_nothing(stickiness, evidence, impossible, monkeypatch):
    random = np.random.default_rng(0)
    scores, transitions = random.normal(0, evidence, (270_000, 3)), random.normal(size=(3, 3)) + stickiness * np.eye(3)
    if impossible:
        scores[impossible] = -np.inf

    def run():
        arguments = {"lengths": [2, 269_997, 1], "start": [0, -1, -np.inf], "end": [-2, 0, 1]}
        return *viterbi(scores, transitions, **arguments), *forward_backward(scores, transitions, **arguments)

    in_pieces = run()
    monkeypatch.setattr(trellis, "_MARGINS", [0])
    for ours, whole in zip(in_pieces, run(), strict=True):
        assert_allclose(ours, whole, rtol=1e-9, atol=1e-12)


def test_very_low_scores_forbid_and_inputs_are_left_alone():
    scores, low = np.zeros((40, 2)), np.finfo(float).min
    summed = forward_backward(scores, [[0, -1e9], [low, 0]], start=[0, low])
    assert_allclose(summed.posteriors, [[1, 0]] * 40)
    assert not scores.any()


def test_a_range_too_wide_to_sum_is_refused():
    scores, transitions = [[0, -2000], [-2000, 0]], [[0, -np.inf], [-np.inf, 0]]
    assert viterbi(scores, transitions).log_scores == [-2000]
    with pytest.raises(InputError, match="too wide a range"):
        forward_backward(scores, transitions)


@pytest.mark.parametrize("function", [viterbi, forward_backward])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"scores": [0, 0]}, "scores must have shape"),
        ({"scores": [[0, np.nan]]}, r"scores\[0, 1\] is nan"),
        ({"scores": [[np.inf, 0]]}, r"scores\[0, 0\] is inf"),
        ({"scores": [[1e308, 0]]}, "within 1e"),
        ({"scores": np.zeros((0, 2))}, "empty"),
        ({"scores": np.zeros((1, 65_536))}, "65,535"),
        ({"transitions": np.zeros((2, 3))}, r"transitions must have shape \(2, 2\)"),
        ({"transitions": [[0, np.inf], [0, 0]]}, r"transitions\[0, 1\]"),
        ({"start": [0]}, "start must have shape"),
        ({"end": [0, np.nan]}, r"end\[1\]"),
        ({"lengths": [2, 2]}, "lengths sum to 4"),
    ],
)
def test_bad_input_is_refused(function, change, message):
    with pytest.raises(InputError, match=message):
        function(**{"scores": np.zeros((3, 2)), "transitions": np.zeros((2, 2))} | change)
