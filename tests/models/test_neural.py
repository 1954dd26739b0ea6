"""The network's gradient, and the choice of its weight. What it shares with the other models is tested with them."""

import numpy as np
import pytest

import tagger
from tagger.data.strings import Strings
from tagger.features.corpus_words import CorpusWords
from tagger.features.vectors.subwords import Subwords
from tagger.features.vectors.summing import QuantisedRows
from tagger.features.vectors.table import VectorTable
from tagger.models.crf.fitting import crf_states
from tagger.models.neural.learner import NetworkLearner, Recipe
from tagger.models.neural.scorer import _SHORT_RUN
from tagger.models.training.objective import Targets
from tests.models.support import MAKERS, PROBES, sample


def test_the_gradient_of_every_parameter_by_finite_differences(spans):
    random, (sentences, tags) = np.random.default_rng(0), sample(8, spans)
    tags[1][0] = None
    corpus = tagger.Corpus.of([*sentences, []], [*tags, []])
    words, states = corpus.sentences.word_types[0], crf_states(corpus.tag_set)
    rows = QuantisedRows(random.normal(size=(len(words), 6)).astype(np.float32), 1.0)
    table = VectorTable(Subwords.of_words(Strings.from_list(words.to_list()), np.arange(len(words))), rows)
    learner = NetworkLearner(CorpusWords(corpus.sentences, [table]), states, Targets.of(corpus, states), 1, Recipe(), 0)
    learner.targets = learner.targets._replace(beam=np.inf, tolerance=0.0)

    def gradients():  # with the same dropout each time
        return learner.gradients(np.arange(len(corpus)), np.random.default_rng(1))

    _, used, exact = gradients()
    exact = [np.zeros_like(learner.parameters[0]), *(part.copy() for part in exact[1:])]
    exact[0][used] = gradients()[2][0]
    for weights, gradient in zip(learner.parameters, exact, strict=True):
        for direction in gradient, gradient * random.random(gradient.shape):
            step, before, losses = 2e-3 * direction / np.linalg.norm(direction), weights.copy(), []
            for sign in 1, -1:
                weights[:] = before + sign * step
                losses.append(gradients()[0])
            weights[:] = before
            assert (losses[0] - losses[1]) / 2 == pytest.approx((gradient * step).sum(), rel=0.02)


def test_the_network_learns_alone_and_a_seed_gives_one_model(spans, tmp_path):
    saved = []
    for seed in 0, 0, 1:
        model = tagger.NeuralCRF(network_weight=1, epochs=6, random_state=seed).fit(*sample(150, spans))
        model.save(tmp_path / "model")
        saved.append((tmp_path / "model").read_bytes())
    assert saved[0] == saved[1] != saved[2]
    assert model.score(*sample(100, spans, seed=9)) > (0.7 if spans else 0.93)


def test_with_nothing_to_judge_by_and_no_vectors_it_is_the_crf_and_says_so(caplog):
    neural, crf = (make().fit(*sample(30)) for make in (tagger.NeuralCRF, tagger.CRF))
    assert neural.predict(PROBES) == crf.predict(PROBES)
    assert "rarely pays" in caplog.text


def test_a_sentence_scores_the_same_in_any_batch():
    model, sentences = tagger.NeuralCRF(network_weight=0.5, epochs=1).fit(*sample(30)), sample(300, seed=4)[0] + PROBES
    assert model.log_scores(sentences).tolist() == [model.log_scores([sentence])[0] for sentence in sentences]


def test_a_short_run_scores_as_a_long_one_does(tmp_path):
    tagger.NeuralCRF(network_weight=1, epochs=1).fit(*sample(30)).save(tmp_path / "model")
    model, few = tagger.load(tmp_path / "model"), [*sample(3)[0], ["Zoe\u0308’s", "Zoë's"]]
    first = model.log_scores(few).tolist()
    model.predict([["word"]] * _SHORT_RUN)
    assert model.log_scores(few).tolist() == first


def test_a_model_of_characters_does_not_see_into_the_next_sentence(kind, tmp_path):
    sentences, tags = sample(60)
    characters = [[word[0] for word in sentence] for sentence in sentences]
    MAKERS[kind]().fit(characters, tags).save(tmp_path / "model")
    model = tagger.load(tmp_path / "model")
    assert model.tokenisation_.kind.startswith("characters")
    assert model.log_scores(characters).tolist() == [model.log_scores([sentence])[0] for sentence in characters]


@pytest.mark.parametrize(
    "sizes",
    [{"width": 100}, {"width": 0}, {"channels": 48}, {"shifts": ()}, {"shifts": ((0,), ())}, {"shifts": ((0.5,),)}],
)
def test_a_recipe_that_the_kernels_cannot_take_is_refused(sizes):
    with pytest.raises(tagger.InputError, match="a network"):
        Recipe(**sizes)


@pytest.mark.parametrize(("width", "channels"), [(48, 96), (192, 48)])
def test_a_file_whose_network_the_kernels_cannot_take_is_refused(width, channels, tmp_path):
    stored = tagger.NeuralCRF(network_weight=1, epochs=1).fit(*sample(9)).to_stored()
    shapes = {"embeddings": (None, width), "output": (channels, None)}
    for i in range(3):
        shapes |= {f"layer_{i}": (channels if i else width, 3 * channels), f"layer_{i}_edges": (None, channels)}
    for name, (rows, columns) in shapes.items():
        stored.arrays[f"network/{name}"] = stored.arrays[f"network/{name}"][:rows, :columns]
    stored.write(tmp_path / "model")
    with pytest.raises(tagger.InputError, match=r"damaged .*multiple of 32, not 48"):
        tagger.load(tmp_path / "model")
