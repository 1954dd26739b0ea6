"""This module defines the hidden Markov model whose states emit symbols."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from tagger.data.arrays import Array
from tagger.markov import checks
from tagger.markov.hmm import HiddenMarkovModel, normalise_rows
from tagger.runtime.jit import kernel

_MOST_EMISSIONS = 1 << 28  # That is 2 GB. A larger symbol is an identifier that was never numbered from 0.


@dataclass(eq=False, kw_only=True)
class CategoricalHMM(HiddenMarkovModel):
    """Samples are symbols numbered from 0, flat or in one column. `emissionprob_` is (states, symbols)."""

    n_features: int | None = None
    """This is the number of symbols. By default it is taken from an assigned `emissionprob_` or the training data."""

    _EMISSION_NAMES = ("emissionprob_",)

    def _check_settings(self) -> None:
        super()._check_settings()
        if self.n_features is not None:
            checks.whole_number(self.n_features, "n_features", 1, _MOST_EMISSIONS // self.n_components)

    def _check_emissions(self) -> None:
        shape = self.n_components, self.n_features
        self.emissionprob_: Array = checks.as_probabilities(self.emissionprob_, "emissionprob_", shape)

    def _samples(self, X: ArrayLike) -> Array:
        symbols = self.n_features or _MOST_EMISSIONS // self.n_components
        if hasattr(self, "emissionprob_"):
            symbols = checks.rows(self.emissionprob_, "emissionprob_").size // self.n_components
        return checks.as_integers(X, "X", None, 0, symbols - 1)

    def _start_emissions(self, data: Array, states: Array | None, random: np.random.Generator) -> None:
        if not hasattr(self, "emissionprob_"):
            counts = np.bincount(data, minlength=self.n_features or 0)
            shape = self.n_components, len(counts)
            noise = random.exponential(size=shape) if states is None else np.ones(shape)
            self.emissionprob_ = normalise_rows(counts * noise, 0.0)

    def _scorer(self, data: Array) -> Callable[[slice], Array]:
        table = self.emissionprob_.T
        if len(data) < len(table):  # This leaves fewer logarithms to take.
            table = table[data]
            data = np.arange(len(data))
        by_symbol = np.log(table, order="C")
        return lambda samples: by_symbol.take(data[samples], axis=0)

    def _empty_statistics(self) -> Array:
        return np.zeros(self.emissionprob_.shape[::-1])

    def _accumulate(self, data: Array, weights: Array, statistics: Array) -> None:
        _add_rows(data, weights, statistics)

    def _update_emissions(self, statistics: Array) -> None:
        if "e" in self.params:
            self.emissionprob_ = normalise_rows(statistics.T + self.pseudocount, self.emissionprob_)

    def _emit(self, states: Array, random: np.random.Generator) -> Array:
        symbols = np.empty((len(states), 1), np.int64)
        for state, shares in enumerate(normalise_rows(self.emissionprob_, 0.0)):
            places = np.flatnonzero(states == state)
            symbols[places, 0] = random.choice(len(shares), len(places), p=shares)
        return symbols


@kernel
def _add_rows(
    symbols: Array,  # (samples,)
    weights: Array,  # (samples, states)
    counts: Array,  # (symbols, states)
) -> None:
    for i in range(len(symbols)):
        for state in range(counts.shape[1]):
            counts[symbols[i], state] += weights[i, state]
