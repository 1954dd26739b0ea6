"""This module defines the linear Gaussian state-space model."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tagger.data.arrays import Array
from tagger.markov import checks
from tagger.markov.conditioning import LinearGaussian, run_filter, run_smoother
from tagger.runtime.errors import InputError
from tagger.runtime.settings import Settings


class Estimates(NamedTuple):
    """`means` is (samples, state size), and `covariances` is (samples, state size, state size)."""

    means: Array
    covariances: Array


@dataclass(eq=False)
class KalmanFilter(Settings):
    """A Kalman filter estimates a hidden state that moves, and is observed, linearly and with Gaussian noise.

        state[t + 1] = transition_matrices @ state[t] + transition_offsets + noise of transition_covariance
        X[t] = observation_matrices @ state[t] + observation_offsets + noise of observation_covariance

    The initial state is that of the first sample. Matrices default to the identity and vectors to zero, and none varies
    over time. In `X`, a value that is NaN or masked is missing; the rest of its row still counts.
    """

    transition_matrices: ArrayLike | None = None
    observation_matrices: ArrayLike | None = None
    transition_covariance: ArrayLike | None = None
    observation_covariance: ArrayLike | None = None
    transition_offsets: ArrayLike | None = None
    observation_offsets: ArrayLike | None = None
    initial_state_mean: ArrayLike | None = None
    initial_state_covariance: ArrayLike | None = None

    def filter(self, X: ArrayLike) -> Estimates:
        """Return the state at each sample, given the samples up to and including it."""
        return self._run(X, smooth=False)[1]

    def smooth(self, X: ArrayLike) -> Estimates:
        """Return the state at each sample, given all the samples."""
        return self._run(X, smooth=True)[1]

    def loglikelihood(self, X: ArrayLike) -> float:
        """Return the log density of the values that are not missing."""
        return self._run(X, smooth=False)[0]

    def _run(self, X: ArrayLike, smooth: bool) -> tuple[float, Estimates]:
        data = checks.as_floats(checks.rows(X, "X"), "X", (None, None), also=math.nan)
        size, seen = self._sizes(data.shape[1])
        if data.shape[1] != seen:
            raise InputError(f"X must have a column for each of the {seen} observed values, not {data.shape[1]}")
        transition = self._linear_gaussian("transition", size, size)
        observation = self._linear_gaussian("observation", seen, size)
        means = np.empty((len(data), size))
        covariances = np.empty((len(data), size, size))
        means[0] = self._parameter("initial_state_mean", np.zeros(size))
        covariances[0] = self._covariance("initial_state_covariance", size)
        total = run_filter(transition, observation, data, np.zeros((seen, seen)), means, covariances)
        if smooth:
            run_smoother(transition, means, covariances)
        if not (np.isfinite(means).all() and np.isfinite(covariances).all()):
            raise InputError("the state overflows: transition_matrices grow a part of it that no observation holds")
        return total, Estimates(means, covariances)

    def _sizes(self, columns: int) -> tuple[int, int]:
        """Return the sizes of the state and of an observation, from the first parameter that shows each."""
        given = {name: checks.numeric(value, name) for name, value in vars(self).items() if value is not None}
        if "observation_matrices" in given:
            seen, size = np.atleast_2d(given["observation_matrices"]).shape[-2:]
            return size, seen
        sizes = [np.atleast_1d(value).shape[-1] for name, value in given.items() if not name.startswith("observation")]
        return sizes[0] if sizes else columns, columns

    def _linear_gaussian(self, name: str, rows: int, columns: int) -> LinearGaussian:
        matrix = self._parameter(f"{name}_matrices", np.eye(rows, columns))
        offset = self._parameter(f"{name}_offsets", np.zeros(rows))
        return LinearGaussian.of(matrix, offset, self._covariance(f"{name}_covariance", rows))

    def _parameter(self, name: str, default: Array) -> Array:
        value = default if getattr(self, name) is None else checks.numeric(getattr(self, name), name)
        return checks.as_floats(np.array(value, ndmin=default.ndim), name, default.shape)

    def _covariance(self, name: str, size: int) -> Array:
        matrix = self._parameter(name, np.eye(size))
        rounding = 1e-8 * abs(matrix).max()
        is_symmetric = abs(matrix - matrix.T).max() <= rounding
        if not is_symmetric or np.linalg.eigvalsh(matrix)[0] < -rounding or np.diag(matrix).min() < 0:
            raise InputError(f"{name} must be symmetric and positive semi-definite")
        return (matrix + matrix.T) / 2
