"""This module samples a sequence of states from a Markov chain."""

import numpy as np

from tagger.data.arrays import Array
from tagger.runtime.jit import kernel


def walk(table: Array, length: int, random: np.random.Generator) -> Array:
    """Draw `length` states, or fewer if a row of NaN is reached.

    `table` is indexed by the states before, where the last index means "before the start", and then by the next state.
    """
    cumulative = np.ascontiguousarray(table.reshape(-1, table.shape[-1]).cumsum(axis=1))
    states = np.empty(length, np.int64)
    return states[: _walk(cumulative, random.random(length), states)]


@kernel
def _walk(
    cumulative: Array,  # (contexts, states)
    draws: Array,  # (length,) uniform from 0 to 1
    states: Array,  # (length,)
) -> int:
    contexts, size = cumulative.shape
    context = contexts - 1
    for i in range(len(draws)):
        total = cumulative[context, size - 1]
        state = 0
        if np.isnan(total):
            return i
        while state < size - 1 and cumulative[context, state] <= draws[i] * total:
            state += 1
        states[i] = state
        context = (context * (size + 1) + state) % contexts
    return len(draws)
