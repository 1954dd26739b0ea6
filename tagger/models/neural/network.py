"""The network's weights, and its one forward pass, with the backward pass that mirrors it.

word   = normalise(sum of the embeddings of its features + its pretrained vectors @ weights)
hidden = convolution(words), then hidden += convolution(hidden) for each further layer
scores = hidden @ output
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.data.matrices import PANEL, in_panels, multiply, multiply_sparse
from tagger.models.neural.layers import Convolution, normalise, through_normalisation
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
    """What the forward pass leaves for the backward one. It also applies dropout to the input of each product."""

    draw_mask: Callable[[tuple[int, ...]], Array]
    inputs: list[Array] = field(default_factory=list)
    masks: list[Array] = field(default_factory=list)
    outputs: list[Array] = field(default_factory=list)

    def dropped(self, values: Array) -> Array:
        self.masks.append(self.draw_mask(values.shape))
        self.inputs.append(values * self.masks[-1])
        return self.inputs[-1]


class Network(NamedTuple):
    embeddings: Array
    """(feature rows, width)"""
    layers: list[Convolution]
    output: Array
    """(channels, roles), with columns of zeros up to a whole panel."""

    def word_taps(self, sums: Array, tape: Tape | None = None) -> Array:
        """All that depends on a word alone. `sums`, (words, width), are normalised in place."""
        factors = normalise(sums)
        if tape:
            tape.outputs += [sums, factors]
        return multiply(tape.dropped(sums) if tape else sums, self.layers[0].weights)

    def token_scores(
        self, ready: Array, fresh: Array, numbers: Array, offsets: Array, tape: Tape | None = None
    ) -> Array:
        """(tokens, padded roles), from the words' taps, numbered as for `Convolution.gather`. Most of `hidden` is 0."""
        outputs = [self.layers[0].gather(ready, fresh, numbers, offsets)]
        hidden, in_order = outputs[0], np.arange(len(numbers), dtype=np.int32)
        for layer in self.layers[1:]:
            taps = multiply_sparse(tape.dropped(hidden) if tape else hidden, layer.weights)
            outputs.append(layer.gather(taps, taps, in_order, offsets))
            hidden = hidden + outputs[-1]
        if tape:
            tape.outputs += outputs
        return multiply_sparse(tape.dropped(hidden) if tape else hidden, self.output)

    def backward(self, tape: Tape, by_score: Array, numbers: Array, offsets: Array, gradient: "Network") -> Array:
        """Fill in the gradient for the layers and the output, and return that for the words' `sums`."""

        def through_product(by_result: Array, weights: Array, by_weight: Array) -> Array:
            by_weight[:] = multiply(tape.inputs.pop().T, by_result)
            return multiply(by_result, in_panels(weights.T)) * tape.masks.pop()

        by_hidden, in_order = (
            through_product(by_score, self.output, gradient.output),
            np.arange(len(numbers), dtype=np.int32),
        )
        for layer, by_layer in zip(self.layers[:0:-1], gradient.layers[:0:-1], strict=True):
            by_tap = layer.scatter(by_hidden, tape.outputs.pop(), in_order, offsets, len(numbers), by_layer.edges)
            by_hidden += through_product(by_tap, layer.weights, by_layer.weights)
        words, factors, first_output = tape.outputs
        layer, by_layer = self.layers[0], gradient.layers[0]
        by_tap = layer.scatter(by_hidden, first_output, numbers, offsets, len(words), by_layer.edges)
        return through_normalisation(through_product(by_tap, layer.weights, by_layer.weights), words, factors)
