"""One matcher serves early stopping, `Tagger.score` and `evaluate`, also where gold tags are missing."""

import numpy as np
import pytest

import tagger
from tagger.corpus import schemes
from tagger.models.training.held_out import HeldOut


def blanked(tags, seed):
    random = np.random.default_rng(seed)
    return [[None if random.random() < 0.2 else tag for tag in row] for row in tags]


@pytest.fixture(scope="module")
def model(news):
    return tagger.HMM().fit(news.take(slice(30)))


def test_all_three_agree_and_stay_near_the_score_on_full_labels(model, news):
    scores = []
    for seed in range(5):
        corpus = tagger.Corpus.of(news.sentences, blanked(news.tags, seed))
        scores.append(tagger.evaluate(model, corpus).f1)
        stopping = HeldOut.of(model.trained.scorer, model.tag_set, corpus).with_context(model.trained.context).score()
        assert [stopping, model.score(corpus)] == pytest.approx([scores[-1]] * 2)
    assert np.mean(scores) == pytest.approx(model.score(news), abs=0.015)


@pytest.mark.parametrize("scheme", ["iob2", "iob1", "bioes"])
def test_a_perfect_system_scores_100(news, scheme):
    gold = blanked(schemes.from_iob2(news.tags, scheme), seed=0)
    assert tagger.score(gold, news.tags.to_lists())[0].f1 == 1


@pytest.mark.parametrize(
    ("gold", "predicted", "counts"),
    [
        ("B-X _ O", "B-X I-X O", [1, 1, 1]),
        ("B-X _ O", "B-X O O", [1, 1, 1]),
        ("B-X _ O", "B-X I-X I-X", [0, 1, 1]),
        ("B-X _ I-X O", "B-X I-X O O", [0, 1, 1]),
        ("B-X _ I-X O", "B-X B-X I-X O", [1, 1, 1]),
        ("_ I-X O", "B-X I-X O", [0, 0, 0]),
        ("O _ O", "B-X I-X O", [0, 0, 1]),
    ],
)
def test_a_prediction_is_wrong_only_where_a_gold_tag_says_so(gold, predicted, counts):
    (result,) = tagger.score([[None if tag == "_" else tag for tag in gold.split()]], [predicted.split()])
    assert result.sentence_counts.tolist() == [counts]
