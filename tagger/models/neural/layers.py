"""The network's layers, each with its derivative. Training and tagging call the same forward functions."""

import math
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.data.matrices import PANEL, aligned, load_panel, store_panel
from tagger.runtime.jit import kernel
from tagger.runtime.simd import LANES, load_lanes, maximum, prefetch, short_loop, splat, store_lanes

_AHEAD = 5  # tokens


class Convolution(NamedTuple):
    """out[t] = relu(bias + sum_k(input[t + shifts[k]] @ weights[:, k])), within a sentence.

    It is taken in two steps. The *taps*, `input @ weights`, depend on one input alone, so in the first layer they are
    computed once for each distinct word. `gather` then adds up each token's neighbours' taps.
    """

    weights: Array
    """(inputs, shifts * channels)"""
    edges: Array
    """(shifts + 1, channels): the taps of what lies beyond a sentence, and last the bias."""
    shifts: Array

    def gather(self, ready: Array, fresh: Array, numbers: Array, offsets: Array) -> Array:
        """(tokens, channels). A token's taps are the row `ready[number]`, or `fresh[~number]` if that is negative."""
        out = aligned((len(numbers), self.edges.shape[1]), None, np.float32)
        _gather(ready, fresh, numbers, offsets, self.shifts, self.edges, out)
        return out

    def scatter(self, gradient: Array, out: Array, numbers: Array, offsets: Array, rows: int, by_edge: Array) -> Array:
        """From the gradient for `gather`'s `out` to that for its `rows` of taps. That for `edges` fills `by_edge`."""
        by_tap = aligned((rows, self.weights.shape[1]), 0, np.float32)
        by_edge[:] = 0
        _scatter(gradient * (out > 0), numbers, offsets, self.shifts, by_tap, by_edge)
        return by_tap


def sum_embeddings(embeddings: Array, rows: Array) -> Array:
    """(words, width), from `rows`, (words, templates)."""
    sums = aligned((len(rows), embeddings.shape[1]), None, np.float32)
    _sum_embeddings(embeddings, rows, sums)
    return sums


def normalise(values: Array) -> Array:
    """Divide each row, in place, by its root mean square (Zhang and Sennrich 2019). Return the factors, (rows,)."""
    factors = np.empty(len(values), np.float32)
    _normalise(values, factors, np.empty(LANES, np.float32))
    return factors


def through_normalisation(gradient: Array, normalised: Array, factors: Array) -> Array:
    """For y = f x with f = 1 / rms(x): dx = f (dy - y mean(y dy))."""
    return factors[:, None] * (gradient - normalised * (gradient * normalised).mean(axis=1, keepdims=True))


@kernel
def _sum_embeddings(embeddings: Array, rows: Array, sums: Array) -> None:
    width = sums.shape[1]
    for word in range(len(rows)):
        for lane in range(0, width, LANES):
            total = splat(0.0, sums)
            for row in rows[word]:
                total += load_lanes(embeddings, row * width + lane)
            store_lanes(sums, word * width + lane, total)


@kernel
def _normalise(values: Array, factors: Array, by_lane: Array) -> None:
    width = values.shape[1]
    for row in range(len(values)):
        squares = splat(0.0, values)
        for at in range(row * width, (row + 1) * width, LANES):
            squares += load_lanes(values, at) * load_lanes(values, at)
        store_lanes(by_lane, 0, squares)
        total = 0.0
        for lane in range(LANES):
            total += by_lane[lane]
        factors[row] = 1 / math.sqrt(total / width + 1e-6)
        for at in range(row * width, (row + 1) * width, LANES):
            store_lanes(values, at, load_lanes(values, at) * splat(factors[row], values))


@kernel
def _gather(
    ready: Array, fresh: Array, numbers: Array, offsets: Array, shifts: Array, edges: Array, out: Array
) -> None:
    channels, zeros = out.shape[1], splat(0.0, out)
    width = len(shifts) * channels
    for i in range(len(offsets) - 1):
        for token in range(offsets[i], offsets[i + 1]):
            ahead = numbers[np.uint64(min(token + _AHEAD, len(numbers) - 1))]
            for at in range(0, width, LANES):
                short_loop()
                prefetch(ready if ahead >= 0 else fresh, max(ahead, ~ahead) * width + at)
            for channel in range(0, channels, PANEL):
                low, high = load_panel(edges, width + channel)
                for k in range(len(shifts)):
                    short_loop()
                    taps, first = edges, k * channels + channel
                    if offsets[i] <= token + shifts[k] < offsets[i + 1]:
                        number = numbers[np.uint64(token + shifts[k])]
                        taps = ready if number >= 0 else fresh
                        first += max(number, ~number) * width
                    low, high = low + load_lanes(taps, first), high + load_lanes(taps, first + LANES)
                store_panel(out, token * channels + channel, (maximum(low, zeros), maximum(high, zeros)))


@kernel
def _scatter(gradient: Array, numbers: Array, offsets: Array, shifts: Array, by_tap: Array, by_edge: Array) -> None:
    channels = gradient.shape[1]
    for i in range(len(offsets) - 1):
        for token in range(offsets[i], offsets[i + 1]):
            for k in range(len(shifts) + 1):
                target, first = by_edge, k * channels
                if k < len(shifts) and offsets[i] <= token + shifts[k] < offsets[i + 1]:
                    target = by_tap
                    first += numbers[token + shifts[k]] * len(shifts) * channels
                for lane in range(0, channels, LANES):
                    store_lanes(
                        target,
                        first + lane,
                        load_lanes(target, first + lane) + load_lanes(gradient, token * channels + lane),
                    )
