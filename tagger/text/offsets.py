"""Converting offsets from bytes to code points, and across bytes that were dropped."""

import numpy as np

from tagger.data.arrays import Array
from tagger.runtime.jit import kernel

_NONE = np.zeros(0, np.int64)


def continuation_bytes(text: bytes) -> Array:
    """Return the offsets of the UTF-8 bytes that start no character."""
    return _NONE if text.isascii() else (np.frombuffer(text, np.int8) < -0x40).nonzero()[0]


def in_code_points(places: Array, continuations: Array, shift: int = 0) -> Array:
    """Return sorted byte offsets as offsets in code points, plus `shift`."""
    if len(continuations):
        return _moved(places, continuations, -1, shift)
    return places + shift if shift else places


def before_dropping(starts: Array, ends: Array, dropped: Array) -> tuple[Array, Array]:
    """Return where sorted slices lay before the bytes at `dropped` went, leaving out such bytes at their edges."""
    holes = dropped - np.arange(len(dropped))
    return _moved(starts, holes - 1, 1, 0), _moved(ends, holes, 1, 0)


def _moved(places: Array, marks: Array, step: int, shift: int) -> Array:
    moved = np.empty_like(places)
    _move(places, marks, step, shift, moved)
    return moved


@kernel
def _move(
    places: Array,  # int64 (places,), in order
    marks: Array,  # int64 (marks,), in order
    step: int,
    shift: int,
    moved: Array,  # int64 (places,)
) -> None:
    """Set each of `moved` to its place + shift + step * (the number of marks below the place)."""
    passed = 0
    for i in range(len(places)):
        while passed < len(marks) and marks[passed] < places[i]:
            passed += 1
        moved[i] = places[i] + shift + step * passed
