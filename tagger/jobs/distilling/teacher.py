"""Everything that can teach, behind one interface: our models, external ones, functions, and untrained encoders."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any, TypeAlias

import numpy as np

from tagger.corpus import Corpus
from tagger.data.arrays import Array
from tagger.data.sentences import Sentences
from tagger.data.tag_set import OUTSIDE
from tagger.data.tag_weights import gold_weights
from tagger.jobs.distilling.labelling import Labelled, annotator_of
from tagger.models import Tagger, Transformer
from tagger.models.external.annotator import UntrainedEncoderError
from tagger.models.external.function import SpanFunction
from tagger.models.external.model import ExternalModel
from tagger.models.loading import as_model
from tagger.models.training_data import TrainingData
from tagger.runtime.errors import InputError, option
from tagger.runtime.files import PathLike
from tagger.text import Tokenisation

TeacherLike: TypeAlias = Tagger | PathLike | SpanFunction


class Teacher:
    """This wraps a model that can tag already."""

    def __init__(self, model: Tagger, name: str) -> None:
        """`name` goes into the student's file, so it holds no folder of its user's machine."""
        self.model, self.name = model, name

    @property
    def tokenisation(self) -> Tokenisation:
        return self.model.trained.tokenisation

    @property
    def vectors(self) -> Any:
        """Return the source of the teacher's word vectors, if it has any."""
        return getattr(annotator_of(self.model) or self.model, "vectors", None)

    @contextmanager
    def ready_for(self, sentences: Sentences) -> Iterator[Tagger]:
        """Yield the model, after whatever slow work it needs before it can label this text."""
        yield self.model

    def speed(self, labelled: Labelled) -> float:
        """Return the tokens that the teacher labelled in a second."""
        return labelled.speed


class ExternalTeacher(Teacher):
    model: ExternalModel

    def __init__(self, model: ExternalModel) -> None:
        super().__init__(model, model.name.public())

    @contextmanager
    def ready_for(self, sentences: Sentences) -> Iterator[Tagger]:
        started = time.perf_counter()
        model = self.model.prepared_for(sentences)
        self._seconds_a_token = (time.perf_counter() - started) / len(sentences.tokens)
        yield model

    def speed(self, labelled: Labelled) -> float:
        """Return the tokens labelled in a second, counting the work that the model did in preparing."""
        return 1 / (1 / labelled.speed + self._seconds_a_token)


class EncoderTeacher(Teacher):
    """This wraps a transformer that has yet to be fine-tuned on the gold corpora."""

    model: Transformer

    def __init__(self, model: Transformer, golds: list[Corpus], dev: Corpus | None, miss_rate: float = 0) -> None:
        """`miss_rate` is the share of its entities that the last corpus is taken to have labelled O."""
        if not golds:
            raise InputError(f"an encoder learns from labels first; name some with {option('train')}", model.base)
        corpus = Corpus.concat(golds)
        self._data = TrainingData.of(corpus, None, dev, model.lang, model.tokenisation)
        self._tag_weights = _lenient_weights(corpus, golds, miss_rate)
        self._base = model.base_for(corpus)
        super().__init__(model, f"{self._base.public()}, fine-tuned")

    @property
    def tokenisation(self) -> Tokenisation:
        return self._data.tokenisation

    @property
    def vectors(self) -> str:
        return self._base.as_vectors()

    @contextmanager
    def ready_for(self, sentences: Sentences) -> Iterator[Tagger]:
        with self.model.fitting(self._data, self._tag_weights):
            yield self.model


def open_teacher(given: TeacherLike, golds: list[Corpus], dev: Corpus | None, settings: dict[str, Any]) -> Teacher:
    """Return the teacher that the user named. `settings` are those that an encoder shares with its student."""
    try:
        model = as_model(given)
    except UntrainedEncoderError:
        return EncoderTeacher(Transformer(base=str(given), **settings), golds, dev)
    if isinstance(model, Transformer) and not hasattr(model, "trained_"):
        return EncoderTeacher(model, golds, dev)
    if isinstance(model, ExternalModel):
        return ExternalTeacher(model)
    return Teacher(model, PurePath(given).name if isinstance(given, str | os.PathLike) else model.kind)


def _lenient_weights(corpus: Corpus, golds: list[Corpus], miss_rate: float) -> Array | None:
    """Return (tokens, labels) weights by which an O also allows the types that its corpus lacks or misses, if any."""
    names = corpus.tag_set.names
    under_outside = np.array([[name[2:] not in gold.tag_set.types for name in names] for gold in golds], np.float32)
    under_outside[-1] = np.maximum(under_outside[-1], miss_rate)
    if not (corpus.tag_set.has_spans and under_outside[:, OUTSIDE + 1 :].any()):
        return None
    under_outside = np.repeat(under_outside, [len(gold.tags.ids) for gold in golds], axis=0)
    return np.maximum(gold_weights(corpus.tags), (corpus.tags.ids == OUTSIDE)[:, None] * under_outside)
