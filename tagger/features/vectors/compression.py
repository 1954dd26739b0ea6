"""This module makes a table of vectors smaller, by principal component analysis and by quantisation."""

import numpy as np

from tagger.data.arrays import Array
from tagger.data.matrices import multiply


def principal_axes(sample: Array, most: int) -> Array:
    """Return the principal components of `sample`, as (dimensions, at most `most`), scaled to a total variance of 1.

    LAPACK's last bits and signs differ between machines, so the axes are turned one way and rounded.
    """
    variances, axes = np.linalg.eigh(multiply(sample.T, sample).astype(np.float64) / max(len(sample), 1))
    kept = np.flatnonzero(variances > 1e-5 * variances[-1])[::-1][:most]
    if not len(kept):
        return np.zeros((len(axes), 1), np.float32)
    axes = axes[:, kept]
    axes *= np.sign(axes[np.abs(axes).round(6).argmax(axis=0), np.arange(len(kept))])
    return (np.rint(axes * 1024) / 1024 / np.float32(np.sqrt(variances[kept].sum()))).astype(np.float32)


def quantised(values: Array, step: float) -> Array:
    """Return the values as int8 multiples of `step`. A coarse step leaves few distinct values, which compress well."""
    return np.clip(np.rint(values * np.float32(1 / step)), -127, 127).astype(np.int8)


def root_mean_square(values: Array) -> float:
    """Return the root mean square of an even sample of the rows, or 1 where that is 0."""
    sample = values[:: 1 + len(values) // 4000].astype(np.float64)
    return float(np.float32(np.sqrt(np.square(sample).sum() / max(sample.size, 1)))) or 1.0
