import numpy as np
import pykalman
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

from tagger import InputError
from tagger.markov import KalmanFilter


def random_model(random, size, seen):
    def covariance(n):
        root = random.normal(size=(n, n))
        return root @ root.T + 0.1 * np.eye(n)

    return {
        "transition_matrices": random.normal(0, 0.7 / size**0.5, (size, size)),
        "observation_matrices": random.normal(size=(seen, size)),
        "transition_covariance": covariance(size),
        "observation_covariance": covariance(seen),
        "transition_offsets": random.normal(size=size),
        "observation_offsets": random.normal(size=seen),
        "initial_state_mean": random.normal(size=size),
        "initial_state_covariance": covariance(size),
    }


def assert_agrees(parameters, X):
    ours, theirs = KalmanFilter(**parameters), pykalman.KalmanFilter(**parameters)
    for method in ("filter", "smooth"):
        for part, their_part in zip(getattr(ours, method)(X), getattr(theirs, method)(X), strict=True):
            assert_allclose(part, their_part, atol=1e-9)
    assert ours.loglikelihood(X) == pytest.approx(theirs.loglikelihood(X), rel=1e-10)


@pytest.mark.parametrize(("size", "seen"), [(1, 1), (2, 1), (2, 5), (6, 3)])
@pytest.mark.parametrize("missing", [[], [0, 7, 8, 9, 39]])
def test_agrees_with_pykalman(size, seen, missing):
    random = np.random.default_rng(size)
    X = np.ma.array(random.normal(0, 3, (40, seen)))
    X[missing] = np.ma.masked
    assert_agrees(random_model(random, size, seen), X)


@pytest.mark.parametrize(
    "parameters",
    [
        {"initial_state_mean": 3, "transition_covariance": 0.1},
        {"transition_matrices": [[1, 1], [0, 1]], "observation_matrices": [[1, 0]]},
        {
            "transition_matrices": [[1, 1], [0, 1]],
            "initial_state_covariance": np.diag([1, 0]),
            "transition_covariance": np.diag([1, 0]),
            "observation_matrices": [[1, 0]],
        },
    ],
    ids=["scalars", "defaults", "singular"],
)
def test_short_forms_agree_with_pykalman(parameters):
    assert_agrees(parameters, np.random.default_rng(0).normal(size=20).cumsum())


def test_what_is_left_of_a_row_still_counts():
    """Against conditioning the joint distribution of all states and observations."""
    random = np.random.default_rng(0)
    parameters = random_model(random, 2, 3)
    step, view, step_noise, view_noise, drift, bias, mean, covariance = parameters.values()
    X = np.where(random.random((6, 3)) < 0.4, np.nan, random.normal(size=(6, 3)))
    spread = np.linalg.inv(np.eye(12) - np.kron(np.eye(6, k=-1), step))
    shocks = np.kron(np.eye(6), step_noise)
    shocks[:2, :2] = covariance
    means, joint, seen = spread @ np.r_[mean, np.tile(drift, 5)], spread @ shocks @ spread.T, ~np.isnan(X.ravel())
    views = np.kron(np.eye(6), view)[seen]
    expected = views @ means + np.tile(bias, 6)[seen]
    doubt = views @ joint @ views.T + np.kron(np.eye(6), view_noise)[seen][:, seen]
    gain = joint @ views.T @ np.linalg.inv(doubt)

    model = KalmanFilter(**parameters)
    assert model.loglikelihood(X) == pytest.approx(multivariate_normal(expected, doubt).logpdf(X.ravel()[seen]))
    assert_allclose(model.smooth(X).means.ravel(), means + gain @ (X.ravel()[seen] - expected))
    assert_allclose(model.smooth(X).covariances[2], (joint - gain @ views @ joint)[4:6, 4:6])


def test_a_vague_start_and_a_sharp_sensor_do_not_cancel():
    model = KalmanFilter(initial_state_covariance=1e12, observation_covariance=1e-8, transition_covariance=0)
    means, covariances = model.filter([1.0, 3.0])
    assert_allclose(means.ravel(), [1, 2])
    assert_allclose(covariances.ravel(), [1e-8, 0.5e-8])


def test_a_value_that_cannot_be_seen_scores_minus_infinity():
    model = KalmanFilter(observation_covariance=0, transition_covariance=0)
    assert model.loglikelihood([1.0, 1.0]) == model.loglikelihood([1.0, np.nan]) > -np.inf
    assert model.loglikelihood([1.0, 2.0]) == -np.inf


@pytest.mark.parametrize(
    ("parameters", "X", "message"),
    [
        ({}, [1, np.inf], r"X\[1, 0\] is inf"),
        ({}, [], "empty"),
        ({"observation_matrices": np.eye(2)}, [1, 2], "a column for each of the 2"),
        ({"transition_matrices": np.ones((3, 2, 2))}, [1], "transition_matrices must have shape"),
        ({"transition_matrices": np.eye(2), "initial_state_mean": [0, 0, 0]}, [1], "initial_state_mean"),
        ({"transition_covariance": [[1, 2], [2, 1]]}, [1], "positive semi-definite"),
        ({"transition_covariance": [[2, 1], [0, 2]]}, [1], "symmetric"),
        ({"transition_matrices": 1e10}, [np.nan] * 50, "overflows"),
    ],
)
def test_bad_input_is_refused(parameters, X, message):
    with pytest.raises(InputError, match=message):
        KalmanFilter(**parameters).smooth(X)
