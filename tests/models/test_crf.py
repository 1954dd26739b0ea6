"""Training: the gradient, partial labels and gazetteers."""

from functools import partial

import numpy as np
import pytest

import tagger
from tagger import CRF
from tagger.corpus import Corpus
from tagger.decoding.states import Encoding, StateSpace
from tagger.features.corpus_words import CorpusWords
from tagger.models.crf.learner import FeatureLearner
from tagger.models.training.objective import Targets
from tagger.runtime.errors import InputError
from tests.models.support import MAKERS, sample


def tag_weights(corpus, random):
    shape = len(corpus.tags.ids), len(corpus.tag_set)
    return random.random(shape) * (random.random(shape) < 0.3) + np.eye(shape[1])[corpus.tags.ids]


class Objective:
    """The exact loss of a few sentences under random weights, with nothing pruned and nothing learned."""

    def __init__(self, spans, partly):
        random, (sentences, tags) = np.random.default_rng(0), sample(4, spans)
        if partly:
            tags[1][0] = tags[1][-1] = tags[2][1] = None
        corpus = Corpus.of([*sentences, [], ["the"]], [*tags, [], ["O" if spans else "DET"]])
        states = StateSpace(corpus.tag_set, Encoding.BIOES)
        targets = Targets.of(corpus, states, tag_weights(corpus, random) if partly == "weighted" else None)
        targets = targets._replace(beam=np.inf, tolerance=0.0)
        self.learner = learner = FeatureLearner(corpus, CorpusWords(corpus.sentences), states, targets, False, [])
        learner.adagrad = learner.adagrad._replace(rate=0.0, negligible_error=-1.0)
        self.weights = learner.adagrad.weights[: learner.features.index.row_count * len(states)].reshape(
            -1, len(states)
        )
        self.weights[5:] = random.normal(0, 0.1, self.weights[5:].shape)
        learner.transition_weights[:] = random.normal(0, 1, learner.transition_weights.shape)
        self.scores = random.normal(0, 1, (len(corpus.tags.ids), len(states))).astype(np.float32)
        self.order = np.arange(len(corpus))

    def loss(self):
        return self.learner.learn(self.order, self.scores.copy())[0]

    def slopes(self, values, step=0.02):
        slopes = np.zeros(values.shape)
        for at in np.ndindex(values.shape):
            value = values[at]
            for sign in 1, -1:
                values[at] = value + sign * step
                slopes[at] += sign * self.loss() / (2 * step)
            values[at] = value
        return slopes


@pytest.fixture(params=[False, True, "weighted"], ids=["full", "partial", "weighted"])
def objective(request, spans):
    return Objective(spans, request.param)


def test_the_gradient_for_scores_and_steps(objective):
    by_token = objective.scores.copy()
    loss, by_step = objective.learner.learn(objective.order, by_token)
    assert loss > 0
    assert by_token == pytest.approx(objective.slopes(objective.scores), abs=2e-3)
    assert by_step == pytest.approx(objective.slopes(objective.learner.transition_weights), abs=2e-3)


def test_feature_weights_move_against_their_gradient(objective):
    learner, size, rate = objective.learner, objective.weights.shape[1], 1e3
    objective.order, objective.scores = np.array([1]), objective.scores[:20]
    before, exact = objective.weights.copy(), learner.adagrad
    learner.adagrad = exact._replace(rate=rate, squares=np.full_like(exact.squares, 1e8))  # plain gradient descent
    objective.loss()
    moved = (objective.weights - before) * 1e4 / rate
    objective.weights[:], learner.adagrad = before, exact
    rows = np.flatnonzero(moved.any(axis=1))[::9]
    assert len(rows) > 5
    for row in rows:
        assert moved[row] == pytest.approx(
            -objective.slopes(objective.weights[row]) @ exact.sharing[:, :size], abs=3e-3
        )


def test_an_unlabelled_token_is_not_taken_for_outside(kind):
    sentence, labelled, partly = ["we", "met", "Mira", "today"], ["O", "O", "B-PER", "O"], ["O", "O", None, "O"]
    model = MAKERS[kind]().fit([sentence] * 50, [labelled] * 5 + [partly] * 45)
    assert model.predict([sentence]) == [labelled]


def test_an_inside_tag_after_an_unlabelled_token_stays_inside():
    sentences = [["met", "Ann", "Lee"], ["met", "Bo"], ["met", "them"]] * 20
    model = CRF().fit(sentences, [["O", None, "I-PER"], ["O", "B-PER"], ["O", "O"]] * 20)
    assert model.predict(sentences[:1]) == [["O", "B-PER", "I-PER"]]


def test_it_learns_and_the_seed_matters(spans):
    first, second = (CRF(random_state=seed).fit(*sample(100, spans)) for seed in (0, 1))
    test = sample(100, spans, seed=9)
    assert min(first.score(*test), second.score(*test)) > (0.75 if spans else 0.95)
    assert (first.log_scores(test[0]) != second.log_scores(test[0])).any()


@pytest.mark.parametrize("given_as", ["list", "file", "dict"])
def test_a_gazetteer_tells_names_that_nothing_else_does(given_as, tmp_path):
    random = np.random.default_rng(0)
    pairs = [["".join(random.choice(list("bcdfgklmnp"), 7)) for _ in range(2)] for _ in range(300)]
    sentences = [["see", *pair, "now"] for pair in pairs]
    tags = [["O", "B-DRUG", "I-DRUG", "O"], ["O"] * 4] * 150
    names = [" ".join(pair).title() for pair in pairs[::2]]
    (path := tmp_path / "drugs.txt").write_text("\r\n".join(["", *names, ""]), "utf-8-sig")
    gazetteers = {"list": [names], "file": path, "dict": {"drugs": names}}[given_as]
    helped, alone = (CRF(gazetteers=given).fit(sentences[:150], tags[:150]) for given in (gazetteers, None))
    assert helped.score(sentences[150:], tags[150:]) > 0.95 > 0.8 > alone.score(sentences[150:], tags[150:])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"epochs": 0}, "at least 1 epoch"),
        ({"random_state": -1}, "whole number"),
        ({"gazetteers": [[" "]]}, "no names"),
        ({"gazetteers": ["Porto", "Paris"]}, "Porto: no such file"),
    ],
)
def test_bad_settings_are_an_error(settings, message):
    with pytest.raises(InputError, match=message):
        CRF(**settings).fit(*sample(3))


def test_a_huge_tag_set_is_sent_to_the_hmm():
    with pytest.raises(InputError, match="use the HMM"):
        CRF().fit([["word"]] * 1000, [[f"T{i}"] for i in range(1000)])


@pytest.mark.parametrize("kind", ["crf", "neural"])
def test_tag_weights_let_a_corpus_say_nothing_about_a_type(kind):
    sentence = ["Mira", "left", "Porto"]
    corpus = Corpus.of([sentence] * 50, [["B-PER", "O", "B-LOC"]] * 5 + [["B-PER", "O", "O"]] * 45)
    weights = np.eye(5)[corpus.tags.ids]
    weights[15:][corpus.tags.ids[15:] == 0, 1:3] = 1  # in the later sentences an O may be a place
    make = partial(MAKERS[kind], epochs=10)
    assert make().fit(corpus, tag_weights=weights).predict([sentence]) == [["B-PER", "O", "B-LOC"]]
    assert make().fit(corpus).predict([sentence]) == [["B-PER", "O", "O"]]


def test_dev_sentences_that_are_trained_on_are_not_held_out(kind, caplog):
    sentences, tags = sample(60)
    copied = MAKERS[kind]().fit(X=sentences, y=tags, dev=(sentences[::-2], tags[::-2]))
    assert "not held out" in caplog.text
    assert copied.log_scores(sentences).tolist() == MAKERS[kind]().fit(sentences, tags).log_scores(sentences).tolist()


def test_a_corpus_that_is_one_long_sentence_is_learned(root):
    corpus = tagger.read(root / "corpora/news/train.conll")
    words, tags = ([item for row in rows for item in row] for rows in (corpus.sentences, corpus.tags))
    assert CRF().fit([words], [tags]).score(corpus) > 0.9
