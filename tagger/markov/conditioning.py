"""The Kalman filter and smoother take the same step: they condition a Gaussian on a noisy linear image of it.

For a state N(m, P) of size n, and its image y = H x + offset + noise of size k, with noise covariance R:

    S = H P H' + R      K = P H' / S      m <- m + K (y - H m - offset)      P <- (I - K H) P (I - K H)' + K R K'

See Särkkä, Bayesian Filtering and Smoothing (2013), sections 4.3 and 8.2.
"""

import math
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.runtime.jit import inline, kernel

_ROUNDING = 1e-14  # A value with less than this share of its variance left is determined by those before it.


class LinearGaussian(NamedTuple):
    """This models image = matrix @ state + offset + noise, and has the scratch arrays for conditioning on the image."""

    matrix: Array  # (k, n)
    offset: Array  # (k,)
    noise: Array  # (k, k)
    mean: Array  # (k,) of the image
    covariance: Array  # (k, k) of the image
    innovation: Array  # (k,)
    rounding: Array  # (k,)
    solved: Array  # (k, n) the covariance of image and state, which `_solve` turns into the transposed gain
    gain: Array  # (n, k)
    gain_product: Array  # (n, k)
    kept: Array  # (n, n) I - gain @ matrix
    kept_product: Array  # (n, n)

    @staticmethod
    def of(matrix: Array, offset: Array, noise: Array) -> "LinearGaussian":
        k, n = matrix.shape
        room = k, (k, k), k, k, (k, n), (n, k), (n, k), (n, n), (n, n)
        return LinearGaussian(matrix, offset, noise, *map(np.zeros, room))


@kernel
def run_filter(
    transition: LinearGaussian,
    observation: LinearGaussian,
    data: Array,  # (samples, k)
    certain: Array,  # (k, k)
    means: Array,  # (samples, n)
    covariances: Array,  # (samples, n, n)
) -> float:
    """Fill in the filtered `means` and `covariances`, and return the log-likelihood.

    Their row 0 comes in with the initial state, and `certain` holds zeros.
    """
    total = 0.0
    for t in range(len(data)):
        if t:
            _predict(transition, means[t - 1], covariances[t - 1], means[t], covariances[t])
        total += _update(observation, data[t], certain, means[t], covariances[t])
    return total


@kernel
def run_smoother(
    transition: LinearGaussian,
    means: Array,  # (samples, n)
    covariances: Array,  # (samples, n, n)
) -> None:
    """Smooth in place (Rauch-Tung-Striebel): the next state, once smoothed, is an uncertain observation of this one."""
    for t in range(len(means) - 2, -1, -1):
        _update(transition, means[t + 1], covariances[t + 1], means[t], covariances[t])


@inline
def _predict(model: LinearGaussian, mean: Array, covariance: Array, image_mean: Array, image_covariance: Array) -> None:
    """Write the mean and the covariance of a state's image."""
    for i in range(len(image_mean)):
        image_mean[i] = model.offset[i]
        for j in range(len(mean)):
            image_mean[i] += model.matrix[i, j] * mean[j]
        for j in range(len(image_mean)):
            image_covariance[i, j] = model.noise[i, j]
    _sandwich(model.matrix, covariance, model.solved, 1.0, image_covariance)


@inline
def _update(model: LinearGaussian, image: Array, uncertainty: Array, mean: Array, covariance: Array) -> float:
    """Update a state by its image, known up to the covariance `uncertainty`. Return the image's log density."""
    _predict(model, mean, covariance, model.mean, model.covariance)
    log_density = _solve(model, image)
    for i in range(len(mean)):
        for j in range(len(mean)):
            model.kept[i, j] = i == j
        for k in range(len(image)):
            gain = model.gain[i, k] = model.solved[k, i]
            mean[i] += gain * (image[k] - model.mean[k]) if gain else 0.0
            for j in range(len(mean)):
                model.kept[i, j] -= gain * model.matrix[k, j]
    for i in range(len(image)):
        for j in range(len(image)):
            model.covariance[i, j] = model.noise[i, j] + uncertainty[i, j]
    # Joseph's form adds where the short form subtracts, so a vague state and a sharp image do not cancel to nothing.
    _sandwich(model.kept, covariance, model.kept_product, 0.0, covariance)
    _sandwich(model.gain, model.covariance, model.gain_product, 1.0, covariance)
    return log_density


@inline
def _solve(model: LinearGaussian, image: Array) -> float:
    """Solve for the gain by Gauss-Jordan elimination, skipping missing and determined values.

    Return the log density.
    """
    covariance = model.covariance
    solved = model.solved
    innovation = model.innovation
    log_density = 0.0
    for k in range(len(image)):
        innovation[k] = image[k] - model.mean[k]
        model.rounding[k] = _ROUNDING * covariance[k, k]
    for k in range(len(image)):
        variance = covariance[k, k]
        scale = 0.0
        if variance > model.rounding[k] and not math.isnan(image[k]):
            scale = 1 / variance
            log_density -= (math.log(2 * math.pi * variance) + innovation[k] * innovation[k] * scale) / 2
        elif innovation[k] * innovation[k] > 100 * model.rounding[k] + _ROUNDING * image[k] * image[k]:
            log_density = -math.inf
        for j in range(k + 1, len(image)):
            covariance[k, j] *= scale
            innovation[j] -= covariance[k, j] * innovation[k] if scale else 0.0
        for j in range(solved.shape[1]):
            solved[k, j] *= scale
        for i in range(len(image)):
            factor = covariance[i, k] if i != k else 0.0
            for j in range(k + 1, len(image)):
                covariance[i, j] -= factor * covariance[k, j]
            for j in range(solved.shape[1]):
                solved[i, j] -= factor * solved[k, j]
    return log_density


@inline
def _sandwich(outer: Array, inner: Array, product: Array, keep: float, out: Array) -> None:
    """Compute out = keep * out + outer @ inner @ outer.T, for a symmetric `inner`, which may be `out`.

    `product` is left with outer @ inner.
    """
    rows, columns = outer.shape
    for i in range(rows):
        for j in range(columns):
            total = 0.0
            for k in range(columns):
                total += outer[i, k] * inner[j, k]
            product[i, j] = total
    for i in range(rows):
        for j in range(i + 1):
            total = keep * out[i, j]
            for k in range(columns):
                total += product[i, k] * outer[j, k]
            out[i, j] = out[j, i] = total
