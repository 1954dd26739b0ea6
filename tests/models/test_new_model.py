"""A new kind of model, as the architecture page describes it: one module, and one line elsewhere."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import tagger
from tagger import choices
from tagger.decoding.scorer import ChainScorer
from tagger.decoding.states import StateSpace
from tagger.models.estimator import Estimator


def lengths(sentences):
    return np.minimum(sentences.tokens.ends - sentences.tokens.starts, 9)


class LengthScores(NamedTuple):
    table: np.ndarray

    def scores(self, sentences):
        return self.table[lengths(sentences)]


@dataclass(eq=False, kw_only=True)
class ByLength(Estimator):
    """Tags a word as the words of its length were tagged."""

    kind = "by-length"

    def fit(self, X, y=None, *, dev=None):
        data = self._data(X, y, dev)
        sentences, tag_set = data.corpus.sentences, data.corpus.tag_set
        counts = np.full((10, len(tag_set)), 0.01, np.float32)
        np.add.at(counts, (lengths(sentences), data.corpus.tags.ids), 1)
        scorer = ChainScorer(StateSpace(tag_set), LengthScores(np.log(counts)))
        return self._finish(data, scorer, sentences.word_types[0], held_out=None)

    def _store_scorer(self, stored):
        stored.arrays["table"] = self.trained.scorer.source.table

    def _restore_scorer(self, stored, tag_set, words):
        table = stored.array("table", np.float32, 10, len(tag_set))
        return ChainScorer(StateSpace(tag_set), LengthScores(table))


def test_it_is_saved_loaded_and_run_like_any_other(monkeypatch, tmp_path, cli):
    monkeypatch.setitem(choices.MODELS, "by-length", f"{__name__}:ByLength")
    ByLength().fit([["to", "Porto"]], [["O", "B-LOC"]]).save(tmp_path / "model")
    assert tagger.load(tmp_path / "model").predict([["Paris", "is"]]) == [["B-LOC", "O"]]
    (tmp_path / "text.txt").write_text("Go to Lagos")
    assert "[Lagos LOC" in cli("tag", tmp_path / "model", tmp_path / "text.txt").out
