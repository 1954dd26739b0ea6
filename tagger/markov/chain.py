"""This module fits Markov chains, whose states are observed."""

import math
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np

from tagger.data.arrays import Array, offsets_of
from tagger.markov import checks
from tagger.markov.hmm import normalise_rows
from tagger.markov.walk import walk
from tagger.runtime.errors import InputError
from tagger.runtime.settings import Settings

_MOST_STATES = {1: 8000, 2: 400}  # For each order, this makes a table of half a gigabyte.


class LogLoss(NamedTuple):
    """A loss is the mean negative log probability of each state after a sequence's first, in nats. Lower is better."""

    model: float
    baseline: float
    """This is the loss of guessing by how often each state occurs in training."""
    steps: int


@dataclass(eq=False)
class MarkovChain(Settings):
    """The next state depends on the last `order` states. A state is any hashable value."""

    order: int = 1
    _: KW_ONLY
    pseudocount: float = 0.0
    """This is added to the count of every start, and of every transition that is not forbidden."""
    forbidden: Sequence[tuple[Hashable, Hashable]] = ()
    """These (from, to) transitions have probability 0, whatever the pseudocount."""
    states: Sequence[Hashable] | None = None
    """These are all the states, in the order of the tables. By default they are those seen in training, sorted."""

    def fit(self, sequences: Iterable[Iterable[Hashable]]) -> Self:
        """Count the transitions within each sequence. None leads from one sequence to the next."""
        order = checks.whole_number(self.order, "order", 1, 2)
        pseudocount = checks.amount(self.pseudocount, "pseudocount")
        flat, offsets = _flatten(sequences)
        if not flat:
            raise InputError("there are no states to learn from")
        numbers = _number(flat if self.states is None else _flatten([self.states])[0], sort=self.states is None)
        size = checks.whole_number(len(numbers), f"the number of states at order {order}", 1, _MOST_STATES[order])
        ids = _encode(flat, numbers)
        allowed = np.ones((size + 1, size), bool)
        for pair in self.forbidden:
            if not isinstance(pair, tuple | list) or len(pair) != 2:
                raise InputError(f"forbidden must hold (from, to) pairs, not {pair!r}")
            allowed[tuple(_encode(pair, numbers))] = False
        steps = (*_contexts(ids, offsets, order, size), ids)
        if len(taken := np.flatnonzero(~allowed[steps[-2:]])):
            step = f"{flat[taken[0] - 1]!r} to {flat[taken[0]]!r}"
            sequence = offsets.searchsorted(taken[0]) - 1
            raise InputError(f"sequence {sequence} takes the forbidden step from {step}")

        counts = np.zeros((size + 1,) * order + (size,))  # The last index of a context means "before the start".
        np.add.at(counts, steps, 1.0)
        if order == 2:  # A sequence's second state has only one before it, and follows the transitions of order 1.
            counts[size, :size] = counts[:, :size].sum(axis=0)
        self._numbers = numbers
        self._table = normalise_rows(counts + pseudocount * allowed, np.nan)
        self._frequencies = normalise_rows(np.bincount(ids, minlength=size) + pseudocount, np.nan)
        self.states_ = list(numbers)
        self.startprob_ = self._table[(size,) * order]
        self.transmat_ = self._table[(slice(size),) * order]
        """This is indexed by the `order` states before and then the next. A row that is not estimable is NaN."""
        unknown = np.isnan(self.transmat_[..., 0]) & (allowed[:size] if order == 2 else True)
        self.not_estimable_ = [self._name(context) for context in np.argwhere(unknown)]
        """Nothing was seen to follow these states or, at order 2, these pairs."""
        return self

    def score(self, sequence: Iterable[Hashable]) -> float:
        """Return the log probability of one sequence, its first state included."""
        ids, offsets = self._read([sequence])
        return self._log_probability(ids, offsets, np.arange(len(ids)))

    def probability(self, sequence: Iterable[Hashable]) -> float:
        return math.exp(self.score(sequence))

    def forecast(self, history: Iterable[Hashable], steps: int = 1) -> dict[Hashable, float]:
        """Return the distribution of the state `steps` after the last of `history`, which may be empty."""
        ids = self._read([history])[0]
        size = len(self.states_)
        belief = np.zeros(self._table.shape[:-1])
        belief[(size, size, *ids[-2:])[-belief.ndim :]] = 1
        unknown = np.isnan(self._table[..., 0])
        table = np.nan_to_num(self._table)
        for _ in range(checks.whole_number(steps, "steps", 1)):
            if belief[unknown].any():
                raise self._not_estimable(np.argwhere(unknown & (belief > 0))[0])
            before = belief
            belief = np.zeros_like(belief)
            belief[..., :size] = np.einsum("i...,i...k->...k", before, table)
        return dict(zip(self.states_, np.atleast_2d(belief).sum(axis=0)[:size].tolist(), strict=True))

    def sample(self, n_samples: int = 1, random_state: int | np.random.Generator | None = None) -> list[Hashable]:
        """Draw one sequence."""
        self._check_fitted()
        ids = walk(self._table, checks.whole_number(n_samples, "n_samples", 1), checks.generator(random_state))
        if len(ids) < n_samples:
            raise self._not_estimable(ids[1 - self._table.ndim :])
        return [self.states_[number] for number in ids.tolist()]

    def log_loss(self, sequences: Iterable[Iterable[Hashable]]) -> LogLoss:
        """Return how well the next state of held-out sequences is predicted, beside a baseline that ignores order."""
        ids, offsets = self._read(sequences)
        later = np.setdiff1d(np.arange(len(ids)), offsets, assume_unique=True)
        if not len(later):
            raise InputError("there is no step to score: no sequence has two states")
        with np.errstate(divide="ignore"):
            baseline = -float(np.log(self._frequencies)[ids[later]].mean())
        return LogLoss(-self._log_probability(ids, offsets, later) / len(later), baseline, len(later))

    def _log_probability(self, ids: Array, offsets: Array, places: Array) -> float:
        contexts = _contexts(ids, offsets, self._table.ndim - 1, len(self.states_))[:, places]
        probabilities = self._table[(*contexts, ids[places])]
        if (probabilities == 0).any():
            return -math.inf
        if len(unknown := np.flatnonzero(np.isnan(probabilities))):
            raise self._not_estimable(contexts[:, unknown[0]])
        return float(np.log(probabilities).sum())

    def _read(self, sequences: Any) -> tuple[Array, Array]:
        self._check_fitted()
        flat, offsets = _flatten(sequences)
        return _encode(flat, self._numbers), offsets

    def _check_fitted(self) -> None:
        if not hasattr(self, "_table"):
            raise InputError("the chain has no probabilities yet; call fit")

    def _name(self, context: Array) -> Hashable:
        states = tuple(self.states_[number] for number in context if number < len(self.states_))
        return states if len(states) > 1 else states[0]

    def _not_estimable(self, context: Array) -> InputError:
        cause = "nothing follows it in training; fit with a pseudocount and leave it a step that is not forbidden"
        return InputError(f"the step after {self._name(context)!r} is not estimable, since {cause}")


def _flatten(sequences: Any) -> tuple[list[Any], Array]:
    rows = []
    for sequence in sequences if isinstance(sequences, Iterable) else [sequences]:
        if isinstance(sequence, str | bytes) or not isinstance(sequence, Iterable):
            raise InputError(f"a sequence must be a list of states, such as ['sun', 'rain'], not {sequence!r:.40}")
        rows.append(sequence.tolist() if isinstance(sequence, np.ndarray) else list(sequence))
    return list(chain.from_iterable(rows)), offsets_of(list(map(len, rows)))


def _number(states: list[Any], sort: bool) -> dict[Hashable, int]:
    try:
        distinct = list(dict.fromkeys(states))
    except TypeError as error:
        raise InputError(f"a state must be a value such as a string or a number ({error})") from None
    if any(state != state for state in distinct):
        raise InputError("a state is NaN; split the sequence where one is missing")
    with suppress(TypeError):  # States that do not compare stay in order of appearance.
        distinct = sorted(distinct) if sort else distinct
    return {state: number for number, state in enumerate(distinct)}


def _encode(states: Sequence[Any], numbers: dict[Hashable, int]) -> Array:
    try:
        return np.fromiter(map(numbers.__getitem__, states), np.int64, len(states))
    except KeyError as error:
        raise InputError(f"unknown state {error}; name all the states with MarkovChain(states=...)") from None
    except TypeError as error:
        raise InputError(f"a state must be a value such as a string or a number ({error})") from None


def _contexts(ids: Array, offsets: Array, order: int, outside: int) -> Array:
    """Return the states before each one, earliest first, as (order, len(ids)). Before a sequence stands `outside`."""
    contexts = np.empty((order, len(ids)), np.int64)
    starts = offsets[offsets < len(ids)]
    for context in contexts[::-1]:
        context[1:] = ids[:-1]
        context[starts] = outside
        ids = context
    return contexts
