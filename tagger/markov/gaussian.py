"""This module defines the hidden Markov model whose states emit vectors of independent normal values."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from tagger.data.arrays import Array
from tagger.markov import checks
from tagger.markov.hmm import HiddenMarkovModel
from tagger.runtime.errors import InputError
from tagger.runtime.jit import kernel

_FLOOR = 1e-8  # This is a share of a feature's squared scale, so that its unit does not matter.
_SCALE_SAMPLES = 2048
_SMALLEST_VARIANCE = 1e-300
_KMEANS_SAMPLES = 200  # K-means takes at least so many for each state.


@dataclass(eq=False, kw_only=True)
class GaussianHMM(HiddenMarkovModel):
    """Samples are rows of features; a flat array is one feature. `means_` is (states, features)."""

    covariance_type: str = "diag"
    min_covar: float | None = None
    """This is the floor under learnt variances. By default it follows each feature's unit, and ignores outliers."""
    covars_prior: float = 0.0
    """This is added to each state's sum of squared deviations."""

    _EMISSION_NAMES = ("means_", "covars_")

    @property
    def covars_(self) -> Array:
        """Return (states, features, features) diagonal matrices. Assign those, or (states, features) variances."""
        if "covars_" not in vars(self):
            raise AttributeError("the model has no covars_ yet; call fit, or assign them")
        matrices = self._variances[:, :, None] * np.eye(self._variances.shape[1])
        matrices.flags.writeable = False  # A change to this copy would be lost.
        return matrices

    @covars_.setter
    def covars_(self, value: ArrayLike) -> None:
        variances = checks.rows(value, "covars_")
        if variances.ndim == 3 and variances.shape[1] == variances.shape[2]:
            checks.require_all(np.eye(variances.shape[1], dtype=bool) | (variances == 0), variances, "covars_", "0")
            variances = variances.diagonal(axis1=1, axis2=2)
        variances = checks.as_floats(variances, "covars_", (self.n_components, None))
        checks.require_all(variances >= _SMALLEST_VARIANCE, variances, "covars_", "a variance above 0")
        vars(self)["covars_"] = variances.copy()

    @property
    def _variances(self) -> Array:
        return vars(self)["covars_"]

    def _check_settings(self) -> None:
        super()._check_settings()
        if self.covariance_type != "diag":
            raise InputError(f"the only covariance_type is 'diag', not {self.covariance_type!r}")
        checks.amount(self.covars_prior, "covars_prior")
        if self.min_covar is not None:
            checks.amount(self.min_covar, "min_covar")

    def _check_emissions(self) -> None:
        self.means_: Array = self._checked_means()
        checks.as_floats(self._variances, "covars_", self.means_.shape)

    def _checked_means(self) -> Array:
        return checks.as_floats(checks.rows(self.means_, "means_"), "means_", (self.n_components, None))

    def _samples(self, X: ArrayLike) -> Array:
        features = self._checked_means().shape[1] if hasattr(self, "means_") else None
        return checks.as_floats(checks.rows(X, "X"), "X", (None, features))

    def _start_emissions(self, data: Array, states: Array | None, random: np.random.Generator) -> None:
        squared_scales = np.array([_scale(feature) ** 2 for feature in data.T])
        self._floor = self.min_covar or _FLOOR * squared_scales
        if hasattr(self, "means_") and hasattr(self, "covars_"):
            return
        variances = np.minimum(data.var(axis=0), squared_scales)
        if not hasattr(self, "means_") and states is None:
            self.means_, variances = _k_means(data, self.n_components, squared_scales, random)
        elif not hasattr(self, "means_"):
            self.means_ = np.tile(data.mean(axis=0), (self.n_components, 1))
            self.means_[states] = data  # Moments are taken about these, and any sample of the state is near enough.
        if not hasattr(self, "covars_"):
            self.covars_ = np.tile(self._floored(variances), (self.n_components, 1))

    def _scorer(self, data: Array) -> Callable[[slice], Array]:
        means = self.means_.T.copy()
        scales = (-0.5 / self._variances).T.copy()
        peaks = -0.5 * np.log(2 * np.pi * self._variances).sum(axis=1)

        def score(samples: slice) -> Array:
            scores = np.empty((samples.stop - samples.start, len(peaks)))
            _log_densities(data[samples], means, scales, peaks, scores)
            return scores

        return score

    def _empty_statistics(self) -> Array:
        return np.zeros((3, *self.means_.shape[::-1]))

    def _accumulate(self, data: Array, weights: Array, statistics: Array) -> None:
        _add_moments(data, weights, self.means_.T.copy(), statistics)

    def _update_emissions(self, statistics: Array) -> None:
        """Set mean = E[x] and variance = E[(x - mean)^2], with each sample weighted by its posterior."""
        weights, deviations, squares = statistics.transpose(0, 2, 1)
        visited = weights > 1e-100  # Any other state keeps what it has.
        weights = np.where(visited, weights, np.inf)
        shifts = deviations / weights
        variances = squares / weights - shifts**2
        if "m" in self.params:
            self.means_ = self.means_ + shifts
        if "c" in self.params:
            variances = (variances if "m" in self.params else squares / weights) + self.covars_prior / weights
            self.covars_ = np.where(visited, self._floored(variances), self._variances)

    def _floored(self, variances: Array) -> Array:
        return np.clip(np.maximum(variances, self._floor), _SMALLEST_VARIANCE, checks.LARGEST)

    def _emit(self, states: Array, random: np.random.Generator) -> Array:
        return random.normal(self.means_[states], np.sqrt(self._variances)[states])


def _scale(values: Array) -> float:
    """Return half the width that a feature's values would cover if all neighbours stood their median gap apart.

    Unlike the standard deviation, it does not grow with an outlier, nor with the distance between clusters.
    A feature that varies only by rounding has no scale of its own, and is given 1.
    """
    # A feature that seldom varies needs all its values.
    for sample in values[:: len(values) // _SCALE_SAMPLES + 1], values:
        ordered = np.sort(sample)
        gaps = np.diff(ordered)
        gaps = gaps[gaps > 1e-14 * abs(ordered[1:])]
        if len(gaps):
            return float(np.sort(gaps)[(len(gaps) - 1) // 2]) * len(gaps) / 2
    return 1.0


def _k_means(data: Array, count: int, squared_scales: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """Return centres and the variance about them. Features are tried raw and standardised, as either can mislead."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from threadpoolctl import threadpool_limits

    if len(data) < count:
        raise InputError(f"{count} states cannot be learnt from {len(data)} samples")
    data = random.choice(data, min(len(data), max(20_000, _KMEANS_SAMPLES * count)), replace=False)
    tried = []
    for unit in (1.0, np.sqrt(squared_scales)):
        # OpenMP's threads crawl on a busy machine and hang in a forked child. The warning is of repeated rows.
        with threadpool_limits(1, "openmp"), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            clusters = KMeans(count, n_init=3, random_state=random.integers(1 << 31)).fit(data / unit)
        centres = clusters.cluster_centers_ * unit
        tried.append((centres, ((data - centres[clusters.labels_]) ** 2).mean(axis=0)))
    return min(tried, key=lambda start: np.log(start[1] + _FLOOR * squared_scales).sum())


@kernel
def _log_densities(
    data: Array,  # (samples, features)
    means: Array,  # (features, states)
    scales: Array,  # (features, states): -1 / (2 variance)
    peaks: Array,  # (states,): the log density at the mean
    scores: Array,  # (samples, states)
) -> None:
    """Compute log N(x) = peak - the sum over features of (x - mean)^2 / (2 variance)."""
    for i in range(len(data)):
        for state in range(len(peaks)):
            scores[i, state] = peaks[state]
        for feature in range(len(means)):
            value = data[i, feature]
            for state in range(len(peaks)):
                scores[i, state] += (value - means[feature, state]) ** 2 * scales[feature, state]


@kernel
def _add_moments(
    data: Array,  # (samples, features)
    weights: Array,  # (samples, states)
    means: Array,  # (features, states)
    moments: Array,  # (3, features, states)
) -> None:
    """Add the weighted 0th, 1st and 2nd moments about `means`, which unlike those about zero do not cancel."""
    for i in range(len(data)):
        for feature in range(len(means)):
            value = data[i, feature]
            for state in range(means.shape[1]):
                weight = weights[i, state]
                deviation = value - means[feature, state]
                moments[0, feature, state] += weight
                moments[1, feature, state] += weight * deviation
                moments[2, feature, state] += weight * deviation * deviation
