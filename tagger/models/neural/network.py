"""This module defines the network's weights, its forward pass, and the backward pass that mirrors it.

word   = rms_norm(sum of the embeddings of its features + its pretrained vectors @ weights)
hidden = convolution(words), then hidden += convolution(hidden) for each further layer
scores = hidden @ output
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.data.matrices import PANEL, in_panels, multiply, multiply_sparse
from tagger.models.neural.layers import Convolution, rms_norm, rms_norm_backward
from tagger.runtime.errors import InputError

_MAX_SHIFT = 99  # tokens


def check_architecture(width: int, channels: int, shifts: Sequence[Sequence[int]]) -> None:
    """Refuse sizes that the kernels cannot take, whether they come from a recipe or from a model file."""
    for name, size in ("width", width), ("number of channels", channels):
        if size <= 0 or size % PANEL:
            raise InputError(f"a network's {name} must be a positive multiple of {PANEL}, not {size}")
    is_whole = all(isinstance(shift, int) and abs(shift) <= _MAX_SHIFT for layer in shifts for shift in layer)
    if not (shifts and all(shifts) and is_whole):
        raise InputError(f"a network needs layers, each with whole shifts from -{_MAX_SHIFT} to {_MAX_SHIFT}")


@dataclass
class Tape:
    """The tape records what the backward pass needs, and applies dropout to the input of each matrix product."""

    draw_mask: Callable[[tuple[int, ...]], Array]
    inputs: list[Array] = field(default_factory=list)
    masks: list[Array] = field(default_factory=list)
    outputs: list[Array] = field(default_factory=list)

    def dropout(self, values: Array) -> Array:
        self.masks.append(self.draw_mask(values.shape))
        self.inputs.append(values * self.masks[-1])
        return self.inputs[-1]


class Network(NamedTuple):
    embeddings: Array
    """(feature rows, width): float32 in training, and int8 afterwards. Row 0 stands for no feature."""
    layers: list[Convolution]
    output: Array
    """(channels, padded states). Columns of zeros pad it to a multiple of PANEL."""
    embedding_step: float = 1.0
    """A value of 1 in `embeddings` stands for this number."""

    def word_taps(self, sums: Array, tape: Tape | None = None) -> Array:
        """Return the first layer's taps, (words, shifts * channels).

        `sums`, (words, width), are normalised in place.
        """
        factors = rms_norm(sums)
        if tape:
            tape.outputs += [sums, factors]
        return multiply(tape.dropout(sums) if tape else sums, self.layers[0].weights)

    def token_scores(
        self, cached: Array, uncached: Array, numbers: Array, offsets: Array, tape: Tape | None = None
    ) -> Array:
        """Return the emission scores, (tokens, padded states). The arguments are those of `Convolution.forward`.

        Most hidden values are 0 after the ReLU, so the wide products are sparse.
        """
        outputs = [self.layers[0].forward(cached, uncached, numbers, offsets)]
        hidden, in_order = outputs[0], np.arange(len(numbers), dtype=np.int32)
        for layer in self.layers[1:]:
            taps = multiply_sparse(tape.dropout(hidden) if tape else hidden, layer.weights)
            outputs.append(layer.forward(taps, taps, in_order, offsets))
            hidden = np.add(hidden, outputs[-1], out=None if tape else hidden)
        if tape:
            tape.outputs += outputs
        return multiply(tape.dropout(hidden) if tape else hidden, self.output)

    def backward(self, tape: Tape, grad_scores: Array, numbers: Array, offsets: Array, gradient: "Network") -> Array:
        """Write the layers' and the output's gradients into `gradient`, and return that for `sums`, (words, width)."""

        def linear_backward(grad_result: Array, weights: Array, grad_weights: Array) -> Array:
            grad_weights[:] = multiply(tape.inputs.pop().T, grad_result)
            return multiply(grad_result, in_panels(weights.T)) * tape.masks.pop()

        grad_hidden = linear_backward(grad_scores, self.output, gradient.output)
        in_order = np.arange(len(numbers), dtype=np.int32)
        for layer, grad_layer in zip(self.layers[:0:-1], gradient.layers[:0:-1], strict=True):
            grad_taps = layer.backward(
                grad_hidden, tape.outputs.pop(), in_order, offsets, len(numbers), grad_layer.edges
            )
            grad_hidden += linear_backward(grad_taps, layer.weights, grad_layer.weights)
        words, factors, first_output = tape.outputs
        layer, grad_layer = self.layers[0], gradient.layers[0]
        grad_taps = layer.backward(grad_hidden, first_output, numbers, offsets, len(words), grad_layer.edges)
        return rms_norm_backward(linear_backward(grad_taps, layer.weights, grad_layer.weights), words, factors)
