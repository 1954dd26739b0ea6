import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagger.corpus import Corpus
from tagger.decoding.calibration import Calibration
from tagger.models.training.held_out import choose_held_out
from tests.models.support import MAKERS, sample


def test_a_known_distortion_is_recovered():
    random = np.random.default_rng(0)
    probabilities = 1 / (1 + np.exp(-random.normal(2, 4, 20_000)))
    right = random.random(20_000) < Calibration(0.5, -1)(probabilities)
    assert Calibration.fit(probabilities, right) == pytest.approx((0.5, -1), abs=0.06)


@given(
    st.lists(st.tuples(st.floats(0, 1) | st.sampled_from([0.0, 1.0]), st.booleans()), min_size=1), st.integers(3, 99)
)
def test_any_fit_is_monotone_and_near_the_share_that_is_right(cases, repeats):
    probabilities, right = (np.repeat(column, 30 * repeats) for column in zip(*cases, strict=True))
    calibration = Calibration.fit(probabilities, right)
    confidences = calibration(np.linspace(0, 1, 50))
    assert (np.diff(confidences) >= 0).all()
    assert 0 <= confidences[0] <= confidences[-1] <= 1
    assert calibration(probabilities).mean() == pytest.approx(right.mean(), abs=0.1)


def test_probability_at_is_the_inverse():
    calibration = Calibration(0.6, -0.4)
    assert calibration.probability_at(calibration(np.array(0.8))) == pytest.approx(0.8)


@pytest.mark.parametrize("dev", [False, True])
def test_calibration_changes_only_confidences(kind, spans, dev):
    dev, sentences = sample(80, spans, seed=1) if dev or kind in ("crf", "neural") else None, sample(40, seed=2)[0]
    on, off = (
        MAKERS[kind](calibrate=calibrate).fit(*sample(400, spans), dev=dev).decode(sentences, marginals=True)
        for calibrate in (True, False)
    )
    assert on.tags == off.tags
    assert np.array_equal(on.marginals, off.marginals)
    assert np.array_equal(off.confidences, on.probabilities)
    assert not np.array_equal(on.confidences, on.probabilities)


def test_a_tiny_corpus_is_not_calibrated_and_says_so(kind, caplog):
    caplog.set_level("INFO", "tagger")
    assert MAKERS[kind]().fit(*sample(10)).trained.calibration == Calibration()
    assert "Too little data to calibrate" in caplog.text


@given(st.integers(1, 3000), st.integers(1, 150))
def test_held_out_sentences_are_distinct_and_few(count, length):
    aside = choose_held_out(Corpus.of([["a"] * length] * count, [["X"] * length] * count)).tolist()
    assert len(set(aside) & set(range(count))) == len(aside) <= count / 10
    assert bool(aside) == (count >= 200)


def test_held_out_runs_are_whole_documents_where_those_are_short():
    documents = np.arange(2000) // 7
    aside = choose_held_out(Corpus.of([["a"]] * 2000, [["X"]] * 2000, documents))
    assert 150 < len(aside) < 250
    assert not set(documents[aside]) & set(np.delete(documents, aside))


def test_the_names_of_sentences_set_aside_are_new_to_the_crf_that_is_tried_on_them():
    """Nothing but its list of training names could tell which of these words is a name."""
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("bcdfgklmnp"), 7)) for _ in range(700)]
    tags = random.choice(["O", "B-X"], 700)
    order = np.append(random.permutation(np.repeat(np.arange(500), 3))[:1400], np.arange(500, 700))
    order = order[
        np.argsort(
            np.isin(np.arange(1600), choose_held_out(Corpus.of([["a"]] * 1600, [["X"]] * 1600))), kind="stable"
        ).argsort()
    ]
    model = MAKERS["crf"](epochs=6).fit([["see", words[i]] for i in order], [["O", tags[i]] for i in order])
    assert model.trained.calibration(np.array(0.95)) < 0.8
