"""The numeric HMMs beside hmmlearn's faster implementation, from the same parameters and on one long sequence."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from hmmlearn import hmm

from scripts.bench.timing import Job
from tagger import markov

SAMPLES = {4: 400_000, 64: 40_000}  # by the number of states
SYMBOLS = 50
FEATURES = 3


def numbers(jobs: object) -> Iterator[Job]:
    for kind, (states, samples) in product(("CategoricalHMM", "GaussianHMM"), SAMPLES.items()):
        parameters = _parameters(kind, states)
        ours = partial(_model, getattr(markov, kind), parameters)
        theirs = partial(_model, partial(getattr(hmm, kind), implementation="scaling"), parameters)
        X, _ = ours().sample(samples, random_state=0)
        for task, method in ("Viterbi", "predict"), ("posteriors", "predict_proba"), ("Baum-Welch iteration", "fit"):
            sides = [partial(_run, make, method, X) for make in (ours, theirs)]
            yield Job(f"{kind}, {states} states, {task}", sides[0], "hmmlearn", sides[1], samples)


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


def _run(make: Callable[[], Any], method: str, X: np.ndarray) -> object:
    """Call a method of a new model, since fitting would change one that was kept."""
    return getattr(make(), method)(X)
