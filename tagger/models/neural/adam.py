"""Adam (Kingma and Ba 2015) does w -= rate * m / sqrt(v), for running means m of the gradient and v of its square."""

import math

import numpy as np

from tagger.data.arrays import Array
from tagger.runtime.jit import kernel

_BETA_1, _BETA_2 = np.float32(0.9), np.float32(0.99)
_TINY = np.float32(1e-12)  # This also keeps the moments from becoming subnormal, which is slow.


class Adam:
    def __init__(self, weights: Array, rate_factor: float) -> None:
        """`weights` is (rows, columns). A row moves only when it has a gradient, at `rate_factor` times the rate."""
        self._weights = weights
        self._rate_factor = rate_factor
        self._moments = np.zeros((len(weights), 2, weights.shape[1]), np.float32)
        self._every_row = np.arange(len(weights))

    def step(self, gradient: Array, rate: float, rows: Array | None = None) -> None:
        """Update the weights' `rows`, by default all, by `gradient`, (those rows, columns)."""
        rows = self._every_row if rows is None else rows
        _step(self._weights, self._moments, rows, np.ascontiguousarray(gradient), np.float32(rate * self._rate_factor))


@kernel
def _step(weights: Array, moments: Array, rows: Array, gradient: Array, rate: np.float32) -> None:
    for i in range(len(rows)):
        row, first, second, own = weights[rows[i]], moments[rows[i], 0], moments[rows[i], 1], gradient[i]
        for j in range(len(row)):
            m = first[j] = _BETA_1 * first[j] + (np.float32(1) - _BETA_1) * (own[j] + _TINY)
            v = second[j] = _BETA_2 * second[j] + (np.float32(1) - _BETA_2) * (own[j] * own[j] + _TINY)
            row[j] -= rate * m / (np.float32(math.sqrt(v)) + np.float32(1e-3))
