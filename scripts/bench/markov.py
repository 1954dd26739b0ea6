"""The numeric HMMs beside hmmlearn's faster implementation, from the same parameters and on the same samples."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from hmmlearn import hmm

from tagger import markov

SAMPLES = {4: 400_000, 12: 200_000, 64: 40_000}  # by the number of states
SHORT = 20
SYMBOLS = 50
FEATURES = 3

Job = tuple[str, str, float, Callable[[], object], Callable[[], object]]


def jobs() -> Iterator[Job]:
    """(name, peer, target ratio, ours, theirs) for each comparison."""
    for kind, (states, samples) in product(("CategoricalHMM", "GaussianHMM"), SAMPLES.items()):
        parameters = _parameters(kind, states)
        ours = partial(_model, getattr(markov, kind), parameters)
        theirs = partial(_model, partial(getattr(hmm, kind), implementation="scaling"), parameters)
        X, _ = ours().sample(samples, random_state=0)
        shapes = (f"sequences of {SHORT}", np.full(samples // SHORT, SHORT), 5.0), ("one long sequence", None, 2.0)
        tasks = ("Viterbi", "predict"), ("posteriors", "predict_proba"), ("Baum-Welch iteration", "fit")
        for (shape, lengths, target), (task, method) in product(shapes, tasks):
            name = f"{kind} {task}, {states} states, {shape}"
            yield name, "hmmlearn", target, *(partial(_run, make, method, X, lengths) for make in (ours, theirs))


def _parameters(kind: str, states: int) -> dict[str, np.ndarray]:
    random = np.random.default_rng(states)
    chain = {"startprob_": random.dirichlet(np.ones(states)), "transmat_": random.dirichlet(np.ones(states), states)}
    if kind == "CategoricalHMM":
        return chain | {"emissionprob_": random.dirichlet(np.ones(SYMBOLS), states)}
    shape = states, FEATURES
    return chain | {"means_": random.normal(0, 2, shape), "covars_": random.uniform(0.5, 2, shape)}


def _model(kind: Any, parameters: dict[str, np.ndarray]) -> Any:
    model = kind(n_components=len(parameters["startprob_"]), n_iter=1, init_params="")
    for name, value in parameters.items():
        setattr(model, name, value.copy())
    return model


def _run(make: Callable[[], Any], method: str, X: np.ndarray, lengths: np.ndarray | None) -> object:
    """Each run has a new model, since a fit changes it."""
    return getattr(make(), method)(X, lengths)
