"""This module trains models on the answers so far, scores them, and ranks the pool."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from tagger.corpus import Corpus
from tagger.data.sentences import Sentences
from tagger.jobs.labelling.answers import Answer
from tagger.jobs.labelling.pool import Pool
from tagger.jobs.suggesting.job import suggest
from tagger.models import CRF, Tagger
from tagger.models.training.held_out import Hits
from tagger.runtime.errors import InputError
from tagger.runtime.notices import quiet

_FEWEST_HELD_OUT = 3  # sentences
_MOST_RANKED, _SUGGESTED = 10_000, 30  # sentences
_FIRST_SIZE, _GROWTH = 5, 1.5
_QUICK_KINDS = ("hmm", "crf", "neural", "rules")  # Any other model would take minutes to rank the pool.


class Learner:
    """A learner has a CRF trained on the answers, and perhaps a starting model, which it uses until that is beaten."""

    def __init__(self, start: Tagger | None, tags: set[str]) -> None:
        self.start = start
        self.latest: Tagger | None = None
        self.scores: dict[str, Any] = {"curve": [], "start": None}
        self._tags = tags
        self._best = start
        self._trained_on: list[Answer] = []
        self._models: dict[int, Tagger | None] = {}
        self._predict_by_start = cache(lambda tokens: self._predict(start, list(tokens)))  # It may be slow.
        self._random = np.random.default_rng(0)

    def propose(self, tokens: list[str]) -> list[str | None]:
        """Return the better model's tags for a sentence, with None where it has none that is being labelled."""
        best = self._best
        return self._predict_by_start(tuple(tokens)) if best is self.start else self._predict(best, tokens)

    def _predict(self, model: Tagger | None, tokens: list[str]) -> list[str | None]:
        blank = "O" if "O" in self._tags else None
        predicted = model.predict([tokens])[0] if model else [blank] * len(tokens)
        return [tag if tag in self._tags else blank for tag in predicted]

    def train(self, answers: list[Answer]) -> None:
        """Train on all the answers. The models of earlier points on the curve stay, unless their answers changed."""
        kept = {size: model for size, model in self._models.items() if answers[:size] == self._trained_on[:size]}
        self._models = {size: kept[size] for size in _curve_sizes(len(answers)) if size in kept}
        self._trained_on = answers
        self.latest = self._model_of(len(answers))
        if self.start is None:
            self._best = self.latest

    def score(self, held_out: list[Answer]) -> Iterator[None]:
        """Score every point of the curve on the same sentences, pausing after each, since it may need training."""
        if len(held_out) < _FEWEST_HELD_OUT or not _has_labels(held_out):
            self.scores = {"curve": [], "start": None}
            return
        gold = corpus_of(held_out)
        curve = []
        for size in _curve_sizes(len(self._trained_on)):
            model = self._model_of(size)
            curve.append((size, Hits.of(model.best_tags(gold), gold).score if model else 0.0))
            yield
        start = None
        if self.start:
            predicted = [self._predict_by_start(tuple(answer.tokens)) for answer in held_out]
            start = Hits.of(Corpus.of(gold.sentences, predicted).tags, gold).score
            self._best = self.latest if curve and curve[-1][1] > start else self.start
        self.scores = {"curve": curve, "start": start}

    def rank(self, pool: Pool, keys: list[str], done: list[Answer]) -> list[str]:
        """Return those of the `keys` that are most worth labelling. Of very many, each call ranks another sample."""
        model = self.latest or self.start
        if model is None or getattr(model, "original", model).kind not in _QUICK_KINDS or not keys:
            return []
        sample = [keys[place] for place in self._random.permutation(len(keys))[:_MOST_RANKED]]
        sentences = pool.sentences.take(np.array([pool.rows[key] for key in sample]))
        try:
            with quiet():
                chosen = suggest(model, sentences, _SUGGESTED, exclude=Sentences.of([each.tokens for each in done]))
        except InputError:  # Only repeats and fragments are left.
            return []
        return [sample[suggestion.row or 0] for suggestion in chosen]

    def _model_of(self, size: int) -> Tagger | None:
        """Return a model of the first answers, or None while they have nothing to learn from."""
        if size not in self._models:
            answers = self._trained_on[:size]
            with quiet():  # So few sentences would draw warnings at every answer.
                self._models[size] = CRF(calibrate=False).fit(corpus_of(answers)) if _has_labels(answers) else None
        return self._models[size]


def corpus_of(answers: list[Answer]) -> Corpus:
    return Corpus.of([answer.tokens for answer in answers], [answer.tags for answer in answers])


def _has_labels(answers: list[Answer]) -> bool:
    return any(tag != "O" for answer in answers for tag in answer.tags)


def _curve_sizes(count: int) -> Iterator[int]:
    size = _FIRST_SIZE
    while size < count:
        yield size
        size = round(size * _GROWTH)
    if count:
        yield count
