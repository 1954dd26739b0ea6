from itertools import product
from math import log

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tagger import InputError
from tagger.markov import MarkovChain

TRAINING = [list("AAB"), [], list("CC")]


def test_sequences_never_join():
    chain = MarkovChain().fit(TRAINING)
    assert chain.states_ == ["A", "B", "C"]
    assert_allclose(chain.transmat_, [[0.5, 0.5, 0], [np.nan] * 3, [0, 0, 1]])
    assert chain.not_estimable_ == ["B"]
    assert chain.probability(list("AAB")) == pytest.approx(1 / 8)
    assert chain.score(list("AC")) == chain.score(list("BA")) == -np.inf
    assert chain.forecast(["C"], 5) == {"A": 0, "B": 0, "C": 1}


@pytest.mark.parametrize("order", [1, 2])
def test_a_step_that_is_not_estimable_is_never_guessed(order):
    chain = MarkovChain(order).fit([list("ACB")])
    calls = (
        lambda: chain.score(list("ACBA")),
        lambda: chain.forecast(["A"], 3),
        lambda: chain.sample(4),
        lambda: chain.log_loss([list("CBA")]),
    )
    for call in calls:
        with pytest.raises(InputError, match=r"after .*'B'\)? is not estimable"):
            call()


def test_pseudocounts_pass_over_forbidden_steps():
    chain = MarkovChain(pseudocount=1, forbidden=[("A", "C")], states=list("CBA")).fit(TRAINING)
    assert_allclose(chain.transmat_, [[2 / 4, 1 / 4, 1 / 4], [1 / 3] * 3, [0, 1 / 2, 1 / 2]])
    assert_allclose(chain.startprob_, [2 / 5, 1 / 5, 2 / 5])
    assert "AC" not in "".join(chain.sample(2000, random_state=0))


@pytest.mark.parametrize(("order", "history"), list(product([1, 2], [[], [1], [2, 0], [0, 1, 2]])))
def test_forecast_sums_the_probabilities_of_all_continuations(order, history):
    chain = MarkovChain(order, pseudocount=0.5).fit(np.random.default_rng(0).integers(0, 3, (4, 9)))
    expected = dict.fromkeys(range(3), 0.0)
    for ahead in product(range(3), repeat=3):
        expected[ahead[-1]] += chain.probability([*history, *ahead]) / chain.probability(history)
    assert chain.forecast(history, 3) == pytest.approx(expected)
    assert sum(expected.values()) == pytest.approx(1)


@pytest.mark.parametrize("order", [1, 2])
def test_samples_follow_the_chain(order):
    chain = MarkovChain(order, pseudocount=2).fit([list("ABCABBACCCA")])
    sample = chain.sample(60_000, random_state=0)
    assert sample == chain.sample(60_000, random_state=0)
    assert_allclose(MarkovChain(order).fit([sample]).transmat_, chain.transmat_, atol=0.03)


def test_log_loss_shows_what_each_order_adds():
    training, held_out = [list("AABB" * 50 + "A")], [list("BAABBAABB"), ["A"]]
    baseline = -(log(101 / 201) + log(100 / 201)) / 2
    assert MarkovChain(1).fit(training).log_loss(held_out) == pytest.approx((log(2), baseline, 8))
    assert MarkovChain(2).fit(training).log_loss(held_out) == pytest.approx((log(2) / 8, baseline, 8))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: MarkovChain(3).fit(TRAINING), "order"),
        (lambda: MarkovChain().fit(["sun", "rain"]), "must be a list of states"),
        (lambda: MarkovChain().fit([1, 2]), "must be a list of states"),
        (lambda: MarkovChain().fit([[]]), "no states"),
        (lambda: MarkovChain().fit([[1.0, np.nan]]), "NaN"),
        (lambda: MarkovChain().fit([[[1], [2]]]), "a string or a number"),
        (lambda: MarkovChain(2).fit([range(401)]), "number of states"),
        (lambda: MarkovChain(forbidden=[("C", "C")]).fit(TRAINING), "sequence 2 takes the forbidden step from 'C'"),
        (lambda: MarkovChain(forbidden=("A", "C")).fit(TRAINING), "pairs"),
        (lambda: MarkovChain().fit(TRAINING).score(["D"]), "unknown state 'D'"),
        (lambda: MarkovChain().fit(TRAINING).forecast(["A"], 0), "steps"),
        (lambda: MarkovChain().fit(TRAINING).log_loss([["A"]]), "no step"),
        (lambda: MarkovChain().sample(), "call fit"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
