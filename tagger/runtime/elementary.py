"""This module computes exp and log in plain arithmetic, which vectorises and gives the same bits on every CPU.

numpy and the C library each choose an implementation by the processor, and their last bits differ.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from tagger.runtime.jit import inline, kernel

_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
_ROUNDER = 6755399441055744.0  # Adding 1.5 * 2^52 leaves the nearest integer in the low bits.
_ROOT_HALF_BITS = 0x3FE6A09E667F3BCD


@inline
def exp(x: float) -> float:
    """Return exp(x) = 2^n * exp(r) with |r| <= ln(2) / 2, by its Taylor series.

    It is 0 below -700; x is at most 700.
    """
    rounded = max(x, -700.0) * 1.4426950408889634 + _ROUNDER
    twos = rounded - _ROUNDER
    r = (max(x, -700.0) - twos * _LN2_HIGH) - twos * _LN2_LOW
    r2 = r * r
    r4 = r2 * r2
    low = (1 + r) + r2 * (1 / 2 + r * (1 / 6))
    middle = (1 / 24 + r * (1 / 120)) + r2 * (1 / 720 + r * (1 / 5040))
    high = (1 / 40320 + r * (1 / 362880)) + r2 * (1 / 3628800 + r * (1 / 39916800)) + r4 * (1 / 479001600)
    power = np.int64((np.float64(rounded).view(np.int64) + 1023) << 52).view(np.float64)
    return (low + r4 * (middle + r4 * high)) * power if x > -700.0 else 0.0


@inline
def log(x: float) -> float:
    """Return log(2^n * m) = n ln(2) + 2 artanh((m - 1) / (m + 1)) with m near 1, to 11 digits. It is -inf at 0."""
    bits = np.float64(x).view(np.int64)
    twos = (bits - _ROOT_HALF_BITS) >> 52
    m = np.int64(bits - (twos << 52)).view(np.float64)
    s = (m - 1) / (m + 1)
    s2 = s * s
    series = 2 + s2 * (2 / 3 + s2 * (2 / 5 + s2 * (2 / 7 + s2 * (2 / 9 + s2 * (2 / 11 + s2 * (2 / 13))))))
    return np.int32(twos) * (_LN2_HIGH + _LN2_LOW) + s * series if x > 0 else -np.inf


def exponentials(values: Any) -> Any:
    """Return the exponential of each value, as float64."""
    return _mapped(_exponentials, np.array(values, np.float64, order="C"))


def logarithms(values: Any) -> Any:
    """Return the logarithm of each value, as float32."""
    return _mapped(_logarithms, np.array(values, np.float32, order="C"))


def _mapped(in_place: Callable[[Any], None], values: Any) -> Any:
    in_place(values.reshape(-1))
    return values


@kernel
def _exponentials(values: Any) -> None:
    for i in range(len(values)):
        values[i] = exp(values[i])


@kernel
def _logarithms(values: Any) -> None:
    for i in range(len(values)):
        values[i] = log(values[i])
