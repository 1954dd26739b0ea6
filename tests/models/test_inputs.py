"""What people hand to a model, in training and in tagging."""

import pickle
import unicodedata

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tagger
from tagger.data.sentences import Sentences
from tagger.data.spans import Spans
from tagger.runtime.errors import InputError
from tests.models.support import HMMS, MAKERS, PROBES, is_valid, sample

TYPED = [["Zoë", "O'Neil", "isn't", "in", "Köln"], ["the", "café", "met", "Ångström", '"', "한국"]]


def retyped(sentences):
    curly = str.maketrans("'\"", "’”")
    return [[unicodedata.normalize("NFD", word).translate(curly) for word in tokens] for tokens in sentences]


def test_unicode_form_and_quotes_make_no_difference_in_tagging(model):
    assert model.predict(retyped(TYPED)) == model.predict(TYPED)
    assert model.log_scores(retyped(TYPED)) == pytest.approx(model.log_scores(TYPED))
    assert (
        model.trained.familiarity.knows_words(Sentences.of(retyped(TYPED)).tokens).tolist() == [True] * 8 + [False] * 3
    )


def test_unicode_form_and_quotes_make_no_difference_in_training(kind):
    sentences, tags = sample(40)
    plain, mixed = (MAKERS[kind]().fit(typed, tags) for typed in (sentences, retyped(sentences[:20]) + sentences[20:]))
    assert mixed.log_scores(TYPED) == pytest.approx(plain.log_scores(TYPED), abs=1e-3)


def test_known_entities_are_whole_training_entities_in_any_form(kind):
    model = MAKERS[kind]().fit(TYPED[:1], [["B-PER", "I-PER", "O", "O", "B-LOC"]])
    spans = Spans(["X"], np.array([0, 0, 4]), np.array([1, 2, 5]), np.zeros(3, int))
    for sentences in TYPED, retyped(TYPED):
        assert model.trained.familiarity.knows_entities(Sentences.of(sentences), spans).tolist() == [False, True, True]


def test_any_sequence_of_sequences(ner):
    expected = ner.predict(PROBES)
    assert ner.predict(tuple(map(tuple, PROBES))) == expected
    assert ner.predict(np.array(tokens, str) for tokens in PROBES) == expected
    assert [ner.predict([tokens])[0] for tokens in PROBES] == expected


@pytest.mark.parametrize("form", [pa.list_(pa.string()), pa.large_list(pa.large_string())])
def test_arrow_in_arrow_out(ner, form):
    array, expected = pa.array(PROBES, form), ner.predict(PROBES)
    assert ner.predict(array).to_pylist() == expected
    assert ner.predict(array[2:5]).to_pylist() == expected[2:5]
    assert ner.predict(array[:0]).to_pylist() == []
    chunked = ner.predict(pa.chunked_array([array[:2], array[2:2], array[2:]])[1:])
    assert isinstance(chunked, pa.ChunkedArray)
    assert chunked.to_pylist() == expected[1:]


@pytest.mark.parametrize("sentences", [[], [[]], [[], []], [[""]], [["", "Mira", " ", "\0", "🙂" * 999], []]])
def test_empty_and_odd_input(model, sentences):
    lengths = list(map(len, sentences))
    for search in {}, {"decoder": "marginal"}, {"beam_width": 1}, {"constraints": [{}] * len(sentences)}:
        assert list(map(len, model.predict(sentences, **search))) == lengths
    assert [part.shape for part in model.predict_marginals(sentences)] == [(n, len(model.labels)) for n in lengths]
    assert [len(ranked[0][0]) for ranked in model.predict_n_best(sentences, 2)] == lengths
    assert model.tag("").entities == []


@pytest.mark.parametrize(
    "sentences",
    ["Mira flew", ["Mira", "flew"], [[1]], [[None]], [[{"word": "a"}]], [["\ud800"]], None, pa.array(["Mira"])],
)
def test_what_is_not_sentences_is_refused(ner, sentences):
    with pytest.raises(InputError):
        ner.predict(sentences)


def test_an_untrained_model_says_so(kind):
    with pytest.raises(InputError, match="not trained"):
        MAKERS[kind]().predict(PROBES)


CORPORA = {
    "one token": ([["Mira"]], [["B-PER"]]),
    "one sentence": ([["Mira", "flew"]], [["B-PER", "O"]]),
    "one tag": ([["a", "b"], ["c"]], [["X", "X"], ["X"]]),
    "only O": ([["a", "b"]] * 250, [["O", "O"]] * 250),
    "no O": ([["Ann", "Lee"]] * 250, [["B-PER", "I-PER"]] * 250),
    "empty sentences and tokens": ([[], ["", "a"], []] * 90, [[], ["X", "Y"], []] * 90),
    "only the first labelled": ([["a", "b", "c"]] * 250, [[None, "B-X", None]] + [[None] * 3] * 249),
    "only the last labelled": ([["a", "b", "c"]] * 250, [[None] * 3] * 249 + [[None, "B-X", None]]),
    "one plain tag labelled": ([["a", "b", "c"]] * 250, [[None] * 3] * 249 + [[None, "X", None]]),
    "the rest are empty": ([[]] * 249 + [["a"]], [[]] * 249 + [["B-X"]]),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("with_dev", [False, True])
@pytest.mark.parametrize("name", CORPORA)
def test_degenerate_corpora(kind, name, with_dev, tmp_path):
    sentences, tags = CORPORA[name]
    MAKERS[kind]().fit(sentences, tags, dev=CORPORA[name] if with_dev else None).save(tmp_path / "model")
    found = tagger.load(tmp_path / "model").decode(sentences[-2:] + PROBES, marginals=True, n_best=2)
    assert all(map(is_valid, found.tags))
    assert found.marginals.sum(axis=1) == pytest.approx(1)
    assert np.isfinite(found.confidences).all()


@pytest.mark.parametrize("corpus", [([], []), ([[]], [[]]), ([["a"]], [[None]]), ([["a"]], [["X", "Y"]])])
def test_nothing_to_learn_from_is_an_error(kind, corpus):
    with pytest.raises(InputError):
        MAKERS[kind]().fit(*corpus)


def test_dev_may_have_other_labels_but_not_only_those(kind):
    sentences, tags = sample(60, seed=1)
    model = MAKERS[kind]().fit(*sample(60), dev=([*sentences, ["Acme"]], [*tags, ["B-ACME"]]))
    assert model.labels == ["O", "B-LOC", "I-LOC", "B-PER", "I-PER"]
    assert model.score(sentences, tags) > 0.5
    with pytest.raises(InputError, match="do not match"):
        MAKERS[kind]().fit(*sample(60), dev=sample(9, spans=False))


@pytest.mark.parametrize("dev", [None, sample(20, seed=1)])
def test_one_epoch_is_enough_to_learn(dev):
    assert MAKERS["crf"](epochs=1).fit(*sample(300), dev=dev).score(*sample(50, seed=2)) > 0.7


def test_results_do_not_depend_on_the_run_or_the_threads(kind, monkeypatch, tmp_path):
    results, sentences = [], sample(300, seed=1)[0] * 25
    for threads in "13":
        monkeypatch.setenv("TAGGER_THREADS", threads)
        model = MAKERS[kind]().fit(*sample(250))
        model.save(tmp_path / "model")
        results.append(((tmp_path / "model").read_bytes(), model.decode(sentences).confidences.tobytes()))
    assert results[0] == results[1]


token = st.tuples(st.sampled_from(["a", "A", "", "é"]), st.sampled_from([None, "O", "B-X", "I-X", "I-Y", "E-Y", "S-X"]))


@given(st.lists(st.lists(token, max_size=5), max_size=9))
@pytest.mark.slow
def test_any_partly_labelled_corpus_gives_a_sound_model(kind, rows):
    sentences, tags = ([[pair[side] for pair in row] for row in [*rows, [("a", "B-X")]]] for side in (0, 1))
    more = {"dev": ([["b"]], [["B-X"]]), "unlabeled": PROBES} if kind in HMMS else {}
    model = pickle.loads(pickle.dumps(MAKERS[kind]().fit(sentences, tags, **more)))
    assert all(map(is_valid, model.predict(sentences)))
    assert np.isfinite(model.log_scores(sentences)).all()
