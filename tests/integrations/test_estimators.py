"""The models under pickle, threads, datasets and scikit-learn."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import datasets
import pytest
from datasets.fingerprint import Hasher
from seqeval.metrics import f1_score
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.utils.validation import check_is_fitted

import tagger


@pytest.fixture(scope="module", params=["HMM", "CRF"])
def model(request, news):
    return getattr(tagger, request.param)().fit(news)


@pytest.fixture(scope="module")
def lists(news):
    return news.sentences.to_lists(), news.tags.to_lists()


def test_a_pickled_model_is_the_same_model(model, text):
    before = Hasher.hash(model)
    copy = pickle.loads(pickle.dumps(model))
    assert copy.tag(text).entities == model.tag(text).entities
    assert Hasher.hash(model) == before  # or datasets would never find its cache


def test_threads_share_a_model(model, text):
    texts = [text[start : start + 2000] + f" Zq{start}x" for start in range(0, len(text), 100)]
    shared = pickle.loads(pickle.dumps(model))
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda each: shared.tag(each).entities, texts))
    assert together == [model.tag(each).entities for each in texts]


@pytest.mark.slow
@pytest.mark.parametrize(("processes", "form"), [(None, None), (None, "arrow"), (2, None)])
def test_dataset_map(model, lists, processes, form, monkeypatch):
    monkeypatch.setenv("TAGGER_THREADS", "2")
    sentences = lists[0] * (1 + 5 * model.trained.scorer.batch_tokens // sum(map(len, lists[0])))
    expected = model.predict(sentences)  # several batches, so the pool's threads run before the fork
    dataset = datasets.Dataset.from_dict({"tokens": sentences}).with_format(form)

    def add_tags(batch):
        tags = model.predict(batch["tokens"])
        return batch.append_column("tags", tags) if form else {"tags": tags}

    tagged = dataset.map(add_tags, batched=True, batch_size=None, num_proc=processes)
    assert tagged.to_dict()["tags"] == expected


def test_dataset_columns_are_sentences(ner, lists):
    dataset = datasets.Dataset.from_dict({"tokens": lists[0], "tags": lists[1]})
    assert tagger.HMM().fit(dataset["tokens"], dataset["tags"]).predict(dataset["tokens"]) == ner.predict(lists[0])


def test_a_clone_has_the_settings_and_no_training(model):
    check_is_fitted(model)
    copy = clone(model)
    assert (copy.get_params(), model.classes_) == (model.get_params(), model.labels)
    with pytest.raises(NotFittedError):
        check_is_fitted(copy)


def test_score_is_the_headline_of_evaluate(news, root):
    test, weak = tagger.read(root / "corpora/news/test.conll"), tagger.HMM().fit(news.take(slice(30)))
    assert 0 < weak.score(test) == pytest.approx(tagger.evaluate(weak, test).f1)
    partial = list(test.sentences), [[None if i % 5 == 2 else tag for i, tag in enumerate(row)] for row in test.tags]
    assert weak.score(*partial) == pytest.approx(tagger.evaluate(weak, *partial).f1)
    assert weak.score([["the"]], [["O"]]) == 0
    assert tagger.HMM().fit([["a", "b"]], [["X", "Y"]]).score([["a", "b"]] * 2, [["X", "Z"], [None, "Y"]]) == 2 / 3


@pytest.mark.slow
@pytest.mark.parametrize("jobs", [None, 2])
def test_grid_search(lists, jobs):
    search = GridSearchCV(tagger.HMM(smoothing="add-k"), {"k": [1000, 0.01]}, cv=2, n_jobs=jobs, error_score="raise")
    assert search.fit(*lists).best_params_ == {"k": 0.01}
    assert search.predict(lists[0]) == tagger.HMM(smoothing="add-k", k=0.01).fit(*lists).predict(lists[0])


def test_scorers_in_the_manner_of_sklearn_crfsuite(model, lists):
    scores = cross_val_score(model, *lists, cv=2, scoring=make_scorer(f1_score), error_score="raise")
    assert scores == pytest.approx(cross_val_score(model, *lists, cv=2))


@pytest.mark.parametrize("features", [{"word.lower()": "mira"}, ["word.lower=mira"]])
def test_features_in_place_of_words_are_explained(model, features):
    for call in (lambda: clone(model).fit([[features]], [["B-PER"]]), lambda: model.predict([[features]])):
        with pytest.raises(tagger.InputError, match="make their own features"):
            call()
