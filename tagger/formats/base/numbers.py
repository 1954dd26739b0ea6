"""Numbers as columns of strings."""

import numpy as np

from tagger.data import render
from tagger.data.arrays import Array
from tagger.data.strings import Strings
from tagger.runtime.jit import kernel


def format_integers(values: Array) -> Strings:
    """Format whole numbers that are not negative."""
    return _format_fixed_point(values, 0)


def format_decimals(values: Array, places: int) -> Strings:
    return _format_fixed_point(np.rint(values * np.float64(10**places)), places)


def format_probabilities(values: Array) -> Strings:
    """Format with six decimals, and with an exponent where a value is so small that it would lose its digits."""
    small = np.flatnonzero((values < 1e-3) & (values > 1e-300))
    if not len(small):
        return format_decimals(values, 6)
    scaled = values.astype(np.float64)
    exponents = np.zeros(len(values), np.int64)
    exponents[small] = -np.floor(np.log10(scaled[small]))
    scaled[small] *= 10.0 ** exponents[small]
    suffixes = ["", *(f"e-{exponent}" for exponent in range(1, exponents.max() + 1))]
    return render.join(format_decimals(scaled, 6), render.choose(suffixes, exponents))


def format_distributions(marginals: Array, keys: list[str], separator: str) -> Strings:
    """Return every label's key and probability for each token. `marginals` is (tokens, labels)."""
    tokens, labels = marginals.shape
    entries = render.join(
        render.choose(keys, np.tile(np.arange(labels), tokens)), format_probabilities(marginals.ravel())
    )
    return render.join_rows(entries, np.arange(tokens + 1) * labels, separator)


def _format_fixed_point(values: Array, places: int) -> Strings:
    values = values.astype(np.uint64)
    width = max(len(str(values.max(initial=0))), places + 1) + 1
    ends = np.arange(1, len(values) + 1) * width
    data = np.empty(len(values) * width, np.uint8)
    starts = ends.copy()
    _write_digits(values, places, data, starts)
    return Strings(data, starts, ends)


@kernel
def _write_digits(values: Array, places: int, data: Array, cursors: Array) -> None:
    """Write each value backwards from its cursor, with a point before its last `places` digits.

    values: uint64 (numbers,); data: uint8 (bytes,); cursors: int64 (numbers,).
    """
    ten = np.uint64(10)
    for i in range(len(values)):
        value = values[i]
        at = cursors[i]
        digits = 0
        while value or digits <= places:
            if places and digits == places:
                at -= 1
                data[at] = 0x2E
            at -= 1
            data[at] = np.uint64(0x30) + value % ten
            value //= ten
            digits += 1
        cursors[i] = at
