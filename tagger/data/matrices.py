"""This module computes matrix products that give the same bits on every CPU and in every batch.

A BLAS adds in an order that depends on the processor and on the matrices' shapes. Here each element is summed from
first term to last, without fused multiply-adds, and the speed comes from working on many elements at once.
"""

import ctypes
import math
from typing import Any

import numpy as np

from tagger.data.arrays import Array
from tagger.runtime.jit import inline, kernel
from tagger.runtime.simd import LANES, greater_bits, load_as, load_lanes, short_loop, splat, store_lanes

PANEL = 2 * LANES
"""So many columns are computed together. A product is fastest if its right side has a multiple of them."""
_WORTH_ALIGNING = 1 << 14  # elements
_ROW_BLOCK, _DEPTH_BLOCK = 64, 256  # With these sizes, both sides of a block stay in the cache.
_BITS = np.arange(257)[:, None] >> np.arange(8) & 1  # The last row is room for a vector.
_BIT_COUNTS = _BITS.sum(axis=1, dtype=np.int8)
_SET_BITS = np.argsort(-_BITS, kind="stable").astype(np.int8)
"""Each byte's row starts with the positions of its set bits. A loop over the bits would be mispredicted."""


def aligned(shape: tuple[int, ...], fill: float | None, dtype: Any) -> Array:
    """Return an array that starts on a cache line, since a vector that straddles two is slow to load and store."""
    size = math.prod(shape)
    if fill is None and size < _WORTH_ALIGNING:
        return np.empty(shape, dtype)
    room = np.empty(size + 64, dtype) if fill is None else np.full(size + 64, fill, dtype)
    first = -ctypes.addressof(ctypes.c_char.from_buffer(room.data)) % 64 // room.itemsize
    return room[first : first + size].reshape(shape)


def in_panels(matrix: Array) -> Array:
    """Return an aligned float32 copy, with columns of zeros up to a multiple of PANEL."""
    rows, columns = matrix.shape
    padded = aligned((rows, -(-columns // PANEL) * PANEL), 0, np.float32)
    padded[:, :columns] = matrix
    return padded


def multiply(left: Array, right: Array) -> Array:
    """Return `left @ right` in float32, for (rows, depth) and (depth, columns). `left` may be a transposed view."""
    _check_depths(left, right)
    columns = right.shape[1]
    if columns % PANEL or right.dtype != np.float32 or not right.flags.c_contiguous:
        right = in_panels(right)
    product = aligned((len(left), right.shape[1]), None if len(right) else 0, np.float32)
    _multiply(left.astype(np.float32, copy=False), right, product)
    return product if columns % PANEL == 0 else product[:, :columns]


def _check_depths(left: Array, right: Array) -> None:
    if left.shape[1] != len(right):
        raise ValueError(f"matrices of shapes {left.shape} and {right.shape} cannot be multiplied")


@kernel
def _multiply(left: Array, right: Array, product: Array) -> None:
    """Write `left @ right` into `product`, (rows, columns). Four rows by one panel stay in registers."""
    rows, depth = left.shape
    columns = right.shape[1]
    for shallow in range(0, depth, _DEPTH_BLOCK):
        deep = min(shallow + _DEPTH_BLOCK, depth)
        for block in range(0, rows, _ROW_BLOCK):
            for column in range(0, columns, PANEL):
                for row in range(block, min(block + _ROW_BLOCK, rows), 4):
                    a, b, c, d = row, min(row + 1, rows - 1), min(row + 2, rows - 1), min(row + 3, rows - 1)
                    first = second = third = fourth = splat(0.0, right), splat(0.0, right)
                    if shallow:
                        first = load_panel(product, a * columns + column)
                        second = load_panel(product, b * columns + column)
                        third = load_panel(product, c * columns + column)
                        fourth = load_panel(product, d * columns + column)
                    for i in range(shallow, deep):
                        panel = load_panel(right, i * columns + column)
                        first = _plus(first, splat(left[np.uint64(a), np.uint64(i)], right), panel)
                        second = _plus(second, splat(left[np.uint64(b), np.uint64(i)], right), panel)
                        third = _plus(third, splat(left[np.uint64(c), np.uint64(i)], right), panel)
                        fourth = _plus(fourth, splat(left[np.uint64(d), np.uint64(i)], right), panel)
                    for at, sums in (a, first), (b, second), (c, third), (d, fourth):
                        store_panel(product, at * columns + column, sums)


def multiply_sparse(left: Array, right: Array) -> Array:
    """Return the same bits as `multiply`, sooner if most of `left` is 0. Both must be as `in_panels` gives them."""
    _check_depths(left, right)
    if left.shape[1] % PANEL or right.shape[1] % PANEL:
        raise ValueError(f"both matrices must have a multiple of {PANEL} columns, not {left.shape} and {right.shape}")
    product = aligned((len(left), right.shape[1]), None, np.float32)
    _multiply_sparse(left, right, np.empty((_ROW_BLOCK, left.shape[1] + LANES), np.uint32), product)
    return product


@kernel
def _multiply_sparse(left: Array, right: Array, nonzero: Array, product: Array) -> None:
    """`nonzero`, (_ROW_BLOCK, depth + LANES), is scratch for each row's nonzero columns, and then their number."""
    depth, columns = right.shape
    for block in range(0, len(left), _ROW_BLOCK):
        rows = left[block : block + _ROW_BLOCK]
        for row in range(len(rows)):
            nonzero[row, depth] = _list_nonzero(left, (block + row) * depth, depth, nonzero[row])
        for a in range(0, columns, 3 * PANEL):  # Three panels of one row stay in registers.
            b, c = min(a + PANEL, columns - PANEL), min(a + 2 * PANEL, columns - PANEL)
            for row in range(len(rows)):
                first = second = third = splat(0.0, right), splat(0.0, right)
                for i in nonzero[row, : nonzero[row, depth]]:
                    short_loop()
                    factor = splat(rows[row, i], right)
                    first = _plus(first, factor, load_panel(right, i * columns + a))
                    second = _plus(second, factor, load_panel(right, i * columns + b))
                    third = _plus(third, factor, load_panel(right, i * columns + c))
                at = (block + row) * columns
                store_panel(product, at + a, first)
                store_panel(product, at + b, second)
                store_panel(product, at + c, third)


@inline
def _list_nonzero(matrix: Array, first: int, length: int, places: Array) -> Any:
    """Write the positions of the nonzero values among `length` from `first` on, and return their number.

    `length` is a multiple of LANES, and `places` has room for LANES more.
    """
    zeros = splat(0.0, matrix)
    count = 0
    for lane in range(0, length, LANES):
        short_loop()
        values = load_lanes(matrix, first + lane)
        bits = greater_bits(values, zeros) | greater_bits(zeros, values)
        for half in range(0, LANES, 8):
            byte = bits >> half & 0xFF
            store_lanes(places, count, load_as(_SET_BITS, 8 * byte, places) + splat(lane + half, places))
            count += _BIT_COUNTS[byte]
    return count


@inline
def load_panel(matrix: Array, at: int) -> tuple[Any, Any]:
    return load_lanes(matrix, at), load_lanes(matrix, at + LANES)


@inline
def store_panel(matrix: Array, at: int, panel: tuple[Any, Any]) -> None:
    store_lanes(matrix, at, panel[0])
    store_lanes(matrix, at + LANES, panel[1])


@inline
def _plus(sums: tuple[Any, Any], factor: Any, panel: tuple[Any, Any]) -> tuple[Any, Any]:
    return sums[0] + factor * panel[0], sums[1] + factor * panel[1]
