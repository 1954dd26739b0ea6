"""The models that we train share the end of training, and saving."""

import hashlib
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Any, Self

import numpy as np

from tagger.corpus import Corpus
from tagger.data.arrays import Array
from tagger.data.stored import Stored
from tagger.data.strings import Strings
from tagger.data.tag_set import TagSet
from tagger.decoding.calibration import Calibration
from tagger.decoding.context import Context
from tagger.decoding.scorer import Scorer
from tagger.features.scripts import scripts_of
from tagger.formats.passages import public_name
from tagger.models.familiarity import Familiarity, sentence_keys
from tagger.models.inputs import CorpusLike, DevLike, SentencesLike, TagsLike
from tagger.models.migrations import FORMAT
from tagger.models.stored_source import StoredSource
from tagger.models.tagger import Tagger
from tagger.models.trained import Trained
from tagger.models.training.held_out import HeldOut, fit_calibration
from tagger.models.training_data import TrainingData


@dataclass(eq=False, kw_only=True)
class Estimator(Tagger, ABC):
    """A kind of model writes `fit`, which starts with `_data` and ends with `_finish`, and stores its scorer."""

    lang: str | None = None
    """This language's rules split raw text into words. By default it is English, unless the corpus is plainly not."""
    tokenisation: str | None = None
    """This says how raw text is cut into tokens. By default it is cut as the training corpus was."""
    calibrate: bool = True
    context: bool = True
    """This says whether the other mentions of a name in its document inform it."""

    @abstractmethod
    def fit(self, X: CorpusLike | SentencesLike, y: TagsLike | None = None, *, dev: DevLike | None = None) -> Self:
        """Train on a corpus `X`, or on sentences `X` and their tags `y`. `dev` is held out to stop and calibrate by."""

    @abstractmethod
    def _store_scorer(self, stored: Stored) -> None: ...

    @abstractmethod
    def _restore_scorer(self, stored: Stored, tag_set: TagSet, words: Strings) -> Scorer: ...

    def _data(self, sentences: CorpusLike | SentencesLike, tags: TagsLike | None, dev: DevLike | None) -> TrainingData:
        return TrainingData.of(sentences, tags, dev, self.lang, self.tokenisation)

    def _finish(self, data: TrainingData, scorer: Scorer, words: Strings, held_out: HeldOut | None) -> Self:
        """Calibrate the scorer and keep it. It has learned the `words`, and has not seen the `held_out` sentences."""
        corpus, tag_set = data.corpus, data.corpus.tag_set
        context = Context.of(corpus) if self.context and tag_set.has_spans and not data.of_characters else None
        held_out = held_out and held_out.with_context(context)
        sentences = sentence_keys(corpus.sentences)
        trained_on = _provenance(corpus, sentences)
        if data.dev and held_out:
            trained_on[f"dev_{tag_set.metric.lower()}"] = round(held_out.score(), 4)
        self.trained_ = Trained(
            tag_set=tag_set,
            scorer=scorer,
            calibration=fit_calibration(held_out) if self.calibrate else Calibration(),
            context=context,
            scripts=scripts_of(words) if tag_set.has_spans else None,
            tokenisation=data.tokenisation,
            familiarity=Familiarity.of(corpus, words, sentences),
            trained_on=trained_on,
        )
        return self

    def to_stored(self) -> Stored:
        stored = Stored({"format": FORMAT, "kind": self.kind, "settings": self._plain_settings()}, {})
        self.trained.store(stored)
        self._store_scorer(stored)
        return stored

    @classmethod
    def from_stored(cls, stored: Stored) -> Self:
        model = cls(**stored.header["settings"])
        model.trained_ = Trained.restore(stored, model._restore_scorer)
        return model

    def __getstate__(self) -> tuple[dict[str, Any], Stored | None]:
        """Pickle the stored form: it is small, and the same bytes every time, as `datasets` needs for its cache."""
        if not hasattr(self, "trained_"):
            return self.get_params(), None
        settings = {name: value for name, value in self.get_params().items() if not _is_stored_source(value)}
        return settings, self.to_stored()

    def __setstate__(self, state: tuple[dict[str, Any], Stored | None]) -> None:
        settings, stored = state
        vars(self).update(vars(self.from_stored(stored)) if stored else {}, **settings)


def _is_stored_source(setting: Any) -> bool:
    return isinstance(setting, StoredSource) or (isinstance(setting, list) and any(map(_is_stored_source, setting)))


def _provenance(corpus: Corpus, sentences: Array) -> dict[str, Any]:
    """Return a model's notes on what it was trained on. `sentences` holds each sentence's key."""
    digest = hashlib.sha256(sentences.astype("<i8").tobytes())
    digest.update("\n".join(corpus.tags.names).encode() + corpus.tags.ids.astype(np.int16).tobytes())
    return {
        "sources": list(map(public_name, corpus.sources)),
        "column": corpus.column,
        "sentences": len(corpus),
        "tokens": len(corpus.tags.ids),
        "digest": digest.hexdigest()[:16],
        "version": _version(),
    }


@cache
def _version() -> str:
    return version("seqtagger")
