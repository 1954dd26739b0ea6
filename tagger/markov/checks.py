"""These checks turn callers' values into the arrays that kernels assume, since kernels check nothing themselves."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np

from tagger.data.arrays import Array, offsets_of
from tagger.runtime.errors import InputError

Shape = tuple[int | None, ...]
"""None stands for any size from 1."""

LARGEST = 1e100  # Squares and long sums of such numbers still fit in float64.


def whole_number(value: Any, name: str, least: int, most: float = math.inf) -> int:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        limit = f" to {most:,}" if most < math.inf else ""
        raise InputError(f"{name} must be a whole number from {least}{limit}, not {value!r}")
    return int(value)


def amount(value: Any, name: str) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) <= LARGEST:
        raise InputError(f"{name} must be a finite number from 0, not {value!r}")
    return float(value)


def generator(seed: Any) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise InputError(f"random_state must be a whole number from 0, a Generator or None, not {seed!r}") from None


def numeric(value: Any, name: str) -> Array:
    """Return the value as an array of real numbers. Masked entries become NaN."""
    try:
        array = np.asarray(value)
        array = array.astype(np.float64) if array.dtype == object else array
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold numbers, in rows of one length") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, not {array.dtype.name}")
    return np.where(value.mask, np.nan, array) if np.ma.is_masked(value) else array


def rows(value: Any, name: str) -> Array:
    """Return the value as rows of numbers. A flat array becomes one column."""
    array = numeric(value, name)
    return array[:, None] if array.ndim == 1 else array


def as_floats(value: Any, name: str, shape: Shape, also: float | None = None) -> Array:
    """Return finite float64 values of this shape, among which `also` (NaN or minus infinity) is allowed."""
    array = np.require(_shaped(numeric(value, name), name, shape), np.float64, ("C", "A", "W"))
    lowest = -math.inf if also == -math.inf else -LARGEST
    if not lowest <= array.min() <= array.max() <= LARGEST:
        valid = (array >= lowest) & (array <= LARGEST)
        if also is not None and math.isnan(also):
            valid |= np.isnan(array)
        require_all(
            valid, array, name, f"a finite number within {LARGEST:g}" + ("" if also is None else f", or {also}")
        )
    return array


def as_probabilities(value: Any, name: str, shape: Shape) -> Array:
    array = as_floats(value, name, shape)
    require_all(array >= 0, array, name, "a probability")
    totals = np.atleast_1d(array.sum(axis=-1))
    if len(wrong := np.flatnonzero(abs(totals - 1) > 1e-5)):
        row = f"[{wrong[0]}]" if array.ndim > 1 else ""
        raise InputError(f"{name}{row} must sum to 1, not {totals[wrong[0]]:g}")
    return array


def as_integers(value: Any, name: str, size: int | None, least: int, most: int) -> Array:
    """Return a flat int64 array, from a flat array or one column."""
    array = numeric(value, name)
    array = _shaped(array[:, 0] if array.shape[1:] == (1,) else array, name, (size,))
    if array.dtype.kind == "f" or not least <= array.min() <= array.max() <= most:
        valid = (array >= least) & (array <= most) & (array == np.floor(array))
        require_all(valid, array, name, f"a whole number from {least} to {most:,}")
    return np.require(array, np.int64, ("C", "A", "W"))


def sequence_offsets(lengths: Any, samples: int) -> Array:
    offsets = offsets_of([samples] if lengths is None else as_integers(lengths, "lengths", None, 1, samples))
    if offsets[-1] != samples:
        raise InputError(f"lengths sum to {offsets[-1]:,}, but there are {samples:,} samples")
    return offsets


def require_all(valid: Array, array: Array, name: str, wanted: str) -> None:
    """Refuse the first entry that is not valid."""
    if not valid.all():
        place = np.unravel_index(valid.argmin(), valid.shape)
        raise InputError(f"{name}[{', '.join(map(str, place))}] is {array[place]}, but must be {wanted}")


def _shaped(array: Array, name: str, shape: Shape) -> Array:
    if not array.size:
        raise InputError(f"{name} is empty")
    if array.ndim != len(shape) or any(want not in (None, got) for want, got in zip(shape, array.shape, strict=True)):
        raise InputError(f"{name} must have shape {str(shape).replace('None', 'any')}, not {array.shape}")
    return array
