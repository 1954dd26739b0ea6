"""This module has what hidden Markov models share, whatever they emit: inference, counting and Baum-Welch."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from numbers import Real
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from tagger.data.arrays import Array
from tagger.markov import checks
from tagger.markov.trellis import BATCH_NODES, MOST_HIDDEN_STATES, Trellis
from tagger.markov.walk import walk
from tagger.runtime.errors import InputError
from tagger.runtime.notices import log
from tagger.runtime.settings import Settings

# Left alone, an unused transition shrinks each iteration until underflow forbids it for good.
_LEAST_TRANSITION = 1e-100


@dataclass
class Monitor:
    """This records how a run of Baum-Welch went."""

    history: list[float] = field(default_factory=list)
    """This has the log-likelihood of the data before each iteration's update."""
    converged: bool = False
    """This is true if the last gain was below `tol`."""

    @property
    def iter(self) -> int:
        return len(self.history)


@dataclass(eq=False)
class HiddenMarkovModel(Settings, ABC):
    """`X` holds the samples of all sequences end to end, and `lengths` their lengths. None means one sequence."""

    n_components: int = 1
    _: KW_ONLY
    n_iter: int = 10
    tol: float = 1e-2
    """Baum-Welch stops once the log-likelihood gains less than this."""
    random_state: int | np.random.Generator | None = None
    pseudocount: float = 0.0
    """This is added to the count of every start, transition and symbol.

    Those starts and transitions that are 0 stay so.
    """
    params: str = "stemc"
    """These are the first letters of the parameters that `fit` updates."""
    init_params: str = ""
    """These are the first letters of the parameters that `fit` initialises even if the caller assigned them."""

    _EMISSION_NAMES: ClassVar[tuple[str, ...]]

    def __post_init__(self) -> None:
        self.startprob_: Array
        self.transmat_: Array
        self._own: dict[str, Array] = {}  # `fit` initialised these itself, and so does that again the next time.
        self._check_settings()

    def fit(self, X: ArrayLike, lengths: ArrayLike | None = None, *, states: ArrayLike | None = None) -> Self:
        """Learn by Baum-Welch, or by counting if each sample's state is given."""
        self._check_settings()
        reinitialised = [name for name in self._names() if name[0] in self.init_params or not self._is_assigned(name)]
        draft = type(self).__new__(type(self))  # A fit that fails leaves the model as it was.
        vars(draft).update({name: value for name, value in vars(self).items() if name not in reinitialised})
        draft._learn(X, lengths, states)
        vars(self).update(vars(draft), _own={name: vars(draft)[name] for name in reinitialised})
        return self

    def score(self, X: ArrayLike, lengths: ArrayLike | None = None) -> float:
        """Return the log-likelihood of all the sequences, which is minus infinity if one is impossible."""
        return float(self._read(X, lengths).log_scores().sum())

    def decode(self, X: ArrayLike, lengths: ArrayLike | None = None) -> tuple[float, Array]:
        """Return the log probability of the likeliest states, and those states, or -1 in an impossible sequence."""
        log_scores, states = self._read(X, lengths).best_paths()
        return float(log_scores.sum()), states

    def predict(self, X: ArrayLike, lengths: ArrayLike | None = None) -> Array:
        """Return the likeliest states, as (samples,)."""
        return self.decode(X, lengths)[1]

    def score_samples(self, X: ArrayLike, lengths: ArrayLike | None = None) -> tuple[float, Array]:
        """Return the results of `score` and `predict_proba`, from one pass."""
        log_scores, posteriors, _ = self._read(X, lengths).smoothed()
        return float(log_scores.sum()), posteriors

    def predict_proba(self, X: ArrayLike, lengths: ArrayLike | None = None) -> Array:
        """Return P(state | the whole sequence), as (samples, states). An impossible sequence has zeros."""
        return self.score_samples(X, lengths)[1]

    def filter(self, X: ArrayLike, lengths: ArrayLike | None = None) -> Array:
        """Return P(state | the sequence up to and including this sample), as (samples, states)."""
        return self._read(X, lengths).filtered()

    def sample(self, n_samples: int = 1, random_state: int | np.random.Generator | None = None) -> tuple[Array, Array]:
        """Draw one sequence: its samples and its states."""
        self._check_parameters()
        random = checks.generator(self.random_state if random_state is None else random_state)
        table = np.vstack([self.transmat_, self.startprob_])
        states = walk(table, checks.whole_number(n_samples, "n_samples", 1), random)
        return self._emit(states, random), states

    def _learn(self, X: ArrayLike, lengths: ArrayLike | None, states: ArrayLike | None) -> None:
        size = self.n_components
        data = self._samples(X)
        offsets = checks.sequence_offsets(lengths, len(data))
        if states is not None:
            states = checks.as_integers(states, "states", len(data), 0, size - 1)
        if not hasattr(self, "startprob_"):
            self.startprob_ = np.full(size, 1 / size)
        if not hasattr(self, "transmat_"):
            self.transmat_ = np.full((size, size), 1 / size)
        self._start_emissions(data, states, checks.generator(self.random_state))
        self._check_parameters()
        self.monitor_ = Monitor(converged=states is not None)
        if states is not None:
            self._count(data, offsets, states)
        history = self.monitor_.history
        while len(history) < self.n_iter and not self.monitor_.converged:
            history.append(self._baum_welch(data, offsets))
            self.monitor_.converged = len(history) > 1 and history[-1] - history[-2] < self.tol
        self._check_parameters()  # This gives them their final form, by which `fit` later knows its own.

    def _baum_welch(self, data: Array, offsets: Array) -> float:
        """Run one iteration (Rabiner 1989, section III-C), and return the log-likelihood from before it.

        Starts, transitions and emissions are counted in expectation under the posterior, and each row is normalised.
        """
        starts = np.empty((len(offsets) - 1, self.n_components))

        def accumulate(samples: slice, posteriors: Array, statistics: Array) -> None:
            begun = slice(*offsets.searchsorted([samples.start, samples.stop]))
            starts[begun] = posteriors[offsets[begun] - samples.start]
            self._accumulate(data[samples], posteriors, statistics)

        trellis = self._trellis(data, offsets)
        log_scores, statistics, transition_counts = trellis.expected(self._empty_statistics(), accumulate)
        if log_scores.min() == -np.inf:
            raise InputError(f"sequence {log_scores.argmin()} is impossible under the parameters that fit starts from")
        allowed = self.transmat_ > 0
        self._update(starts.sum(axis=0), transition_counts, statistics)
        if "t" in self.params:
            self.transmat_ = np.maximum(self.transmat_, _LEAST_TRANSITION * allowed)
        return float(log_scores.sum())

    def _count(self, data: Array, offsets: Array, states: Array) -> None:
        size = self.n_components
        statistics = self._empty_statistics()
        within = np.delete(np.arange(len(states)), offsets[:-1])
        possible = self.startprob_[states] > 0
        possible[within] = self.transmat_[states[within - 1], states[within]] > 0
        checks.require_all(possible, states, "states", "a state that the assigned startprob_ and transmat_ allow there")
        pairs = states[within - 1] * size + states[within]
        transition_counts = np.bincount(pairs, minlength=size * size).reshape(size, size)
        if not self.pseudocount and len(unknown := np.flatnonzero(transition_counts.sum(axis=1) == 0)):
            log.warning(f"No step out of state {', '.join(map(str, unknown))} is labelled, so none is learnt.")
        for first in range(0, len(data), BATCH_NODES // size):
            samples = slice(first, first + BATCH_NODES // size)
            one_hot = np.equal.outer(states[samples], np.arange(size)).astype(np.float64)
            self._accumulate(data[samples], one_hot, statistics)
        self._update(np.bincount(states[offsets[:-1]], minlength=size), transition_counts, statistics)

    def _update(self, starts: Array, transition_counts: Array, statistics: Array) -> None:
        if "s" in self.params:
            self.startprob_ = normalise_rows(starts + self.pseudocount * (self.startprob_ > 0), self.startprob_)
        if "t" in self.params:
            self.transmat_ = normalise_rows(transition_counts + self.pseudocount * (self.transmat_ > 0), self.transmat_)
        self._update_emissions(statistics)

    def _read(self, X: ArrayLike, lengths: ArrayLike | None) -> Trellis:
        self._check_parameters()
        data = self._samples(X)
        return self._trellis(data, checks.sequence_offsets(lengths, len(data)))

    def _trellis(self, data: Array, offsets: Array) -> Trellis:
        with np.errstate(divide="ignore"):
            return Trellis(offsets, self._scorer(data), np.log(self.transmat_), np.log(self.startprob_))

    def _names(self) -> tuple[str, ...]:
        return "startprob_", "transmat_", *self._EMISSION_NAMES

    def _is_assigned(self, name: str) -> bool:
        return vars(self).get(name) is not None and vars(self)[name] is not self._own.get(name)

    def _check_settings(self) -> None:
        checks.whole_number(self.n_components, "n_components", 1, MOST_HIDDEN_STATES)
        checks.whole_number(self.n_iter, "n_iter", 0)
        checks.amount(self.pseudocount, "pseudocount")
        if not isinstance(self.tol, Real) or math.isnan(self.tol):
            raise InputError(f"tol must be a number, not {self.tol!r}")
        for name, letters in (("params", self.params), ("init_params", self.init_params)):
            if not isinstance(letters, str) or set(letters) - set("stemc"):
                raise InputError(f"{name} must be first letters of {', '.join(self._names())}, not {letters!r}")

    def _check_parameters(self) -> None:
        self._check_settings()
        if missing := [name for name in self._names() if name not in vars(self)]:
            raise InputError(f"the model has no {', '.join(missing)} yet; call fit, or assign them")
        self.startprob_ = checks.as_probabilities(self.startprob_, "startprob_", (self.n_components,))
        self.transmat_ = checks.as_probabilities(self.transmat_, "transmat_", (self.n_components, self.n_components))
        self._check_emissions()

    @abstractmethod
    def _check_emissions(self) -> None: ...

    @abstractmethod
    def _samples(self, X: ArrayLike) -> Array:
        """Return `X` as the kernels take it, checked against whatever parameters there are."""

    @abstractmethod
    def _start_emissions(self, data: Array, states: Array | None, random: np.random.Generator) -> None:
        """Give the emission parameters that are missing a value to start from."""

    @abstractmethod
    def _scorer(self, data: Array) -> Callable[[slice], Array]:
        """Return a function from a run of samples to a new array of their log-likelihoods, (samples, states)."""

    @abstractmethod
    def _empty_statistics(self) -> Array: ...

    @abstractmethod
    def _accumulate(self, data: Array, weights: Array, statistics: Array) -> None:
        """Add the samples to each state's statistics, by their (samples, states) weights."""

    @abstractmethod
    def _update_emissions(self, statistics: Array) -> None: ...

    @abstractmethod
    def _emit(self, states: Array, random: np.random.Generator) -> Array: ...


def normalise_rows(counts: Array, otherwise: Array | float) -> Array:
    """Divide each row by its total. A row without counts is taken from `otherwise`."""
    totals = counts.sum(axis=-1, keepdims=True)
    return np.divide(counts, totals, out=np.full(counts.shape, otherwise), where=totals > 0)
