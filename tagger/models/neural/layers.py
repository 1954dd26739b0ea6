"""This module has the network's layers and their backward passes. Training and tagging share the forward ones."""

import math
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.data.matrices import PANEL, aligned, load_panel, store_panel
from tagger.runtime.jit import kernel
from tagger.runtime.simd import LANES, load_as, load_lanes, maximum, prefetch, short_loop, splat, store_lanes

_AHEAD = 5  # tokens


class Convolution(NamedTuple):
    """A 1-D convolution within each sentence gives out[t] = relu(bias + sum_k(input[t + shifts[k]] @ weights[:, k])).

    It is computed in two parts. The taps, `input @ weights`, depend on one input alone, so the first layer computes
    them once for each distinct word. `forward` then adds up the taps of each token's neighbours.
    """

    weights: Array
    """(inputs, shifts * channels). Each shift has its own block of columns."""
    edges: Array
    """(shifts + 1, channels). These are the taps of the padding beyond a sentence, and last the bias."""
    shifts: Array

    def forward(self, cached: Array, uncached: Array, numbers: Array, offsets: Array) -> Array:
        """Return the output, (tokens, channels), from taps of (words, shifts * channels).

        `numbers` is (tokens,). A token's taps are `cached[number]`, or `uncached[~number]` if the number is negative.
        """
        out = aligned((len(numbers), self.edges.shape[1]), None, np.float32)
        _gather_taps(cached, uncached, numbers, offsets, self.shifts, self.edges, out)
        return out

    def backward(
        self, grad_out: Array, out: Array, numbers: Array, offsets: Array, rows: int, grad_edges: Array
    ) -> Array:
        """Return the gradient for the taps, (rows, shifts * channels), and write that for `edges` into `grad_edges`.

        `out` is what `forward` returned, and `grad_out` has the same shape.
        """
        grad_taps = aligned((rows, self.weights.shape[1]), 0, np.float32)
        grad_edges[:] = 0
        _scatter_taps(grad_out * (out > 0), numbers, offsets, self.shifts, grad_taps, grad_edges)
        return grad_taps


def sum_embeddings(embeddings: Array, rows: Array, step: float = 1.0) -> Array:
    """Return the sum of each word's embeddings times `step`, (words, width), from their `rows`, (words, templates)."""
    sums = aligned((len(rows), embeddings.shape[1]), None, np.float32)
    _sum_embeddings(embeddings, step, rows, sums)
    return sums


def rms_norm(values: Array) -> Array:
    """Apply RMSNorm (Zhang and Sennrich 2019) without a gain to `values`, (rows, width), in place.

    Return the factor by which each row was multiplied, as (rows,).
    """
    factors = np.empty(len(values), np.float32)
    _rms_norm(values, factors, np.empty(LANES, np.float32))
    return factors


def rms_norm_backward(grad_out: Array, normalised: Array, factors: Array) -> Array:
    """Return the gradient for RMSNorm's input. For y = f x with f = 1 / rms(x), it is f (dy - y mean(y dy))."""
    return factors[:, None] * (grad_out - normalised * (grad_out * normalised).mean(axis=1, keepdims=True))


@kernel
def _sum_embeddings(embeddings: Array, step: float, rows: Array, sums: Array) -> None:
    width = sums.shape[1]
    for word in range(len(rows)):
        for lane in range(0, width, LANES):
            total = splat(0.0, sums)
            for row in rows[word]:
                total += splat(step, sums) * load_as(embeddings, row * width + lane, sums)
            store_lanes(sums, word * width + lane, total)


@kernel
def _rms_norm(values: Array, factors: Array, lane_sums: Array) -> None:
    width = values.shape[1]
    for row in range(len(values)):
        squares = splat(0.0, values)
        for at in range(row * width, (row + 1) * width, LANES):
            squares += load_lanes(values, at) * load_lanes(values, at)
        store_lanes(lane_sums, 0, squares)
        total = 0.0
        for lane in range(LANES):
            total += lane_sums[lane]
        factors[row] = 1 / math.sqrt(total / width + 1e-6)
        for at in range(row * width, (row + 1) * width, LANES):
            store_lanes(values, at, load_lanes(values, at) * splat(factors[row], values))


@kernel
def _gather_taps(
    cached: Array, uncached: Array, numbers: Array, offsets: Array, shifts: Array, edges: Array, out: Array
) -> None:
    channels, zeros = out.shape[1], splat(0.0, out)
    width = len(shifts) * channels
    for i in range(len(offsets) - 1):
        for token in range(offsets[i], offsets[i + 1]):
            ahead = numbers[np.uint64(min(token + _AHEAD, len(numbers) - 1))]
            for at in range(0, width, LANES):
                short_loop()
                prefetch(cached if ahead >= 0 else uncached, max(ahead, ~ahead) * width + at)
            for channel in range(0, channels, PANEL):
                low, high = load_panel(edges, width + channel)
                for k in range(len(shifts)):
                    short_loop()
                    taps, first = edges, k * channels + channel
                    if offsets[i] <= token + shifts[k] < offsets[i + 1]:
                        number = numbers[np.uint64(token + shifts[k])]
                        taps = cached if number >= 0 else uncached
                        first += max(number, ~number) * width
                    low, high = low + load_lanes(taps, first), high + load_lanes(taps, first + LANES)
                store_panel(out, token * channels + channel, (maximum(low, zeros), maximum(high, zeros)))


@kernel
def _scatter_taps(
    grad_out: Array, numbers: Array, offsets: Array, shifts: Array, grad_taps: Array, grad_edges: Array
) -> None:
    channels = grad_out.shape[1]
    for i in range(len(offsets) - 1):
        for token in range(offsets[i], offsets[i + 1]):
            for k in range(len(shifts) + 1):
                target, first = grad_edges, k * channels
                if k < len(shifts) and offsets[i] <= token + shifts[k] < offsets[i + 1]:
                    target = grad_taps
                    first += numbers[token + shifts[k]] * len(shifts) * channels
                for lane in range(0, channels, LANES):
                    addend = load_lanes(grad_out, token * channels + lane)
                    store_lanes(target, first + lane, load_lanes(target, first + lane) + addend)
