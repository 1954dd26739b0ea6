"""The transformer tagger."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from numbers import Integral, Real
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

import numpy as np

from tagger.corpus import Corpus
from tagger.data.arrays import Array, batches, row_of
from tagger.data.stored import Stored, require
from tagger.data.strings import Strings
from tagger.data.tag_set import OUTSIDE, TagSet
from tagger.decoding.calibration import FEWEST_CASES, Calibration
from tagger.decoding.scorer import ChainScorer
from tagger.decoding.states import StateSpace
from tagger.models.crf.stored import restore_transitions
from tagger.models.estimator import Estimator
from tagger.models.external.names import ExternalName
from tagger.models.external.scores import BATCH_TOKENS, AnnotatorScores
from tagger.models.inputs import CorpusLike, DevLike, SentencesLike, TagsLike
from tagger.models.trained import Trained
from tagger.models.training.held_out import HeldOut, choose_held_out, fit_calibration
from tagger.models.training.loop import tune_outside_penalty
from tagger.models.training_data import TrainingData
from tagger.models.transformer.bases import base_name, default_base
from tagger.models.transformer.folder import OUR_FILE, atomic_folder
from tagger.models.transformer.pipeline import PackingPipeline
from tagger.models.transformer.recipe import PACK_TOKENS
from tagger.models.transformer.transitions import counted_transitions
from tagger.runtime.errors import InputError, option
from tagger.runtime.files import PathLike
from tagger.runtime.notices import log, progress

if TYPE_CHECKING:
    from tagger.models.external.encoder import Encoder

_MOST_DEV_TOKENS, _CHECKED_TOKENS = 25_000, 1000
_HELD_OUT_SHARE, _MOST_HELD_OUT_TOKENS = 0.05, 5000
_TYPICAL_SLOPES, _TYPICAL_SHIFT = {130: 0.38, 630: 0.65}, -0.8
"""Development sets gave these calibrations after training on so many entities. Fewer leave a model too sure."""


@dataclass(eq=False, kw_only=True)
class Transformer(Estimator):
    """A pretrained encoder, fine-tuned to tag. It needs the `transformers` extra."""

    base: PathLike | None = None
    """The encoder is `hf:OWNER/NAME` or a folder. By default it suits the corpus's language."""
    epochs: int | None = None
    """By default there are fewer, the larger the corpus is."""
    learning_rate: float | None = None
    """This is the encoder's peak rate. By default it suits the encoder's size."""
    random_state: int = 0

    kind: ClassVar[str] = "transformer"

    def fit(
        self,
        X: CorpusLike | SentencesLike,
        y: TagsLike | None = None,
        *,
        dev: DevLike | None = None,
        tag_weights: Array | None = None,
    ) -> Self:
        """Fine-tune on a corpus `X`, or on sentences `X` and their tags `y`. A tag of None is not learned from.

        `dev` balances precision against recall, and calibrates the confidences. `tag_weights`, (tokens, labels), says
        how well each tag suits each token. After an interrupt, the same call goes on where it stopped.
        """
        with self.fitting(self._data(X, y, dev), tag_weights):
            return self

    @contextmanager
    def fitting(self, data: TrainingData, tag_weights: Array | None = None) -> Iterator[None]:
        """Fine-tune, and keep the weights until the block has ended, so that an interrupt there does not lose them."""
        self._check_settings()
        name = self.base_for(data.corpus)
        with name.importing():
            from tagger.models.transformer.fine_tuning import FineTuning

        log.info("Fine-tuning %s%s.", name, "" if name.folder else ", which is downloaded if it is not in your cache")
        aside = self._set_aside(data)
        settings = self.epochs, self.learning_rate, self.random_state or 0, PACK_TOKENS if self.context else 0
        run = FineTuning(name, data.corpus, tag_weights, aside, *settings)
        scorer = _scorer(run.train(), data.corpus.tag_set, counted_transitions(data.corpus))
        if _has_collapsed(scorer, data.corpus):
            run.checkpoint.remove()
            remedy = f"try a lower {option('learning_rate')}, more {option('epochs')} or another seed"
            answer = "O" if data.corpus.tag_set.has_spans else "the same tag"
            raise InputError(f"training collapsed, and the model gives {answer} to every word; {remedy}")
        self.annotator, self._base_name = run.encoder, name.public()
        self._finish_with(data, scorer, data.dev or (data.corpus.take(aside) if len(aside) else None))
        yield
        run.checkpoint.remove()

    def base_for(self, corpus: Corpus) -> ExternalName:
        """Return the name of the encoder that would be fine-tuned on this corpus."""
        return base_name(self.base) if self.base else default_base(corpus, self.lang)

    def save(self, path: PathLike) -> None:
        """Write a folder, whole or not at all, that `tagger.load` and `transformers.pipeline` both read."""
        stored = self.to_stored()
        from tagger.models.external.hugging_face import save_classifier

        with atomic_folder(path) as folder:
            save_classifier(self.annotator, folder)
            stored.header["files"] = sorted([OUR_FILE, *(each.name for each in folder.iterdir())])
            stored.write(folder / OUR_FILE)

    @classmethod
    def from_folder(cls, stored: Stored, name: ExternalName) -> Self:
        """Open a saved model, given what our file in its folder holds."""
        with name.importing():
            from tagger.models.external.hugging_face import open_classifier

        model = cls(**stored.header["settings"])
        model.annotator, model._base_name = open_classifier(name), str(model.base)
        if "pack_tokens" in stored.header:
            model.annotator.pack_tokens = int(stored.number("pack_tokens", 0, 10_000))
        model._keep(Trained.restore(stored, model._restore_scorer))
        return model

    @classmethod
    def from_stored(cls, stored: Stored) -> Self:
        raise ValueError("it is one part of a transformer, whose whole folder must be named")

    def digest(self) -> str:
        return hashlib.sha256(f"{super().digest()} {self.annotator.fingerprint}".encode()).hexdigest()

    def _check_settings(self) -> None:
        if self.epochs is not None and not (isinstance(self.epochs, Integral) and self.epochs >= 1):
            raise InputError("training takes a whole number of epochs, and at least 1")
        if self.learning_rate is not None and not (isinstance(self.learning_rate, Real) and self.learning_rate > 0):
            raise InputError(f"{option('learning_rate')} is a number above 0")
        if not (self.random_state is None or (isinstance(self.random_state, Integral) and self.random_state >= 0)):
            raise InputError(f"{option('random_state')} is a whole number from 0")

    def _set_aside(self, data: TrainingData) -> Array:
        """Return the sentences to calibrate on, if there is no dev corpus and enough cases can be spared."""
        corpus = data.corpus
        aside = choose_held_out(corpus, _HELD_OUT_SHARE, most_tokens=_MOST_HELD_OUT_TOKENS)
        labels = corpus.tags.take(aside).ids
        cases = np.count_nonzero(TagSet.is_begin(labels) if corpus.tag_set.has_spans else labels >= 0)
        return aside if self.calibrate and not data.dev and cases >= 2 * FEWEST_CASES else aside[:0]

    def _finish_with(self, data: TrainingData, scorer: ChainScorer, unseen: Corpus | None) -> None:
        """Calibrate on sentences that were not learned from, and keep all that tagging needs."""
        tag_set, held_out = data.corpus.tag_set, None
        if unseen:
            with progress("Scoring held-out sentences"):
                start = unseen.take(batches(unseen.sentences.offsets, _MOST_DEV_TOKENS)[0])
                held_out = HeldOut.of(scorer, tag_set, start)
        if data.dev and held_out:
            scorer, held_out = tune_outside_penalty(scorer, held_out)
            scorer.batch_tokens = BATCH_TOKENS
            log.info("Dev %s: %.2f", tag_set.metric, 100 * held_out.score())
        words = data.corpus.sentences.word_types[0]
        trained = replace(self, calibrate=False, context=False)._finish(data, scorer, words, held_out).trained
        trained.scripts = None  # An encoder knows scripts that the corpus lacks.
        if self.calibrate:
            trained.calibration = _calibration(held_out, data.corpus)
        self._keep(trained)

    def _keep(self, trained: Trained) -> None:
        size = self.annotator.pack_tokens
        self.trained_ = PackingPipeline(**vars(trained), pack_tokens=size) if size else trained

    def _plain_settings(self) -> dict[str, Any]:
        return super()._plain_settings() | {"base": self._base_name}

    def _store_scorer(self, stored: Stored) -> None:
        stored.arrays["steps"] = cast(ChainScorer, self.trained.scorer).transition_weights
        stored.header["pack_tokens"] = self.annotator.pack_tokens

    def _restore_scorer(self, stored: Stored, tag_set: TagSet, words: Strings) -> ChainScorer:
        require(self.annotator.labels == list(tag_set.names), "labels")
        return _scorer(self.annotator, tag_set, restore_transitions(stored, StateSpace(tag_set)))

    def __getstate__(self) -> tuple[dict[str, Any], Any]:
        """Pickle the settings, and the bytes of each file that `save` writes."""
        if not hasattr(self, "trained_"):
            return self.get_params(), None
        with TemporaryDirectory() as folder:
            self.save(folder)
            return self.get_params(), {path.name: path.read_bytes() for path in sorted(Path(folder).iterdir())}

    def __setstate__(self, state: tuple[dict[str, Any], Any]) -> None:
        settings, files = state
        if files:
            with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                for name, content in files.items():
                    Path(folder, name).write_bytes(content)
                vars(self).update(vars(self.from_folder(Stored.read(Path(folder, OUR_FILE)), base_name(folder))))
            self.annotator.vectors = None
        vars(self).update(settings)


def _scorer(encoder: "Encoder", tag_set: TagSet, transitions: Array | None) -> ChainScorer:
    scorer = ChainScorer(StateSpace(tag_set), AnnotatorScores(encoder), transitions)
    scorer.batch_tokens = BATCH_TOKENS
    return scorer


def _has_collapsed(scorer: ChainScorer, corpus: Corpus) -> bool:
    """Return whether the model gives one answer throughout a sample of training sentences whose gold tags vary."""
    labels = corpus.tags.ids
    commonest = OUTSIDE if corpus.tag_set.has_spans else np.bincount(labels[labels >= 0]).argmax()
    rows = np.unique(row_of(corpus.tags.offsets)[(labels >= 0) & (labels != commonest)])
    if not len(rows):
        return False
    varied = corpus.sentences.take(np.random.default_rng(0).permutation(rows))
    best = scorer.source.scores(varied.take(batches(varied.offsets, _CHECKED_TOKENS)[0])).argmax(axis=1)
    return bool((best == (OUTSIDE if corpus.tag_set.has_spans else best[0])).all())


def _calibration(held_out: HeldOut | None, corpus: Corpus) -> Calibration:
    if corpus.tag_set.has_spans and (held_out is None or len(held_out.hits().right) < FEWEST_CASES):
        log.info(
            "Too few entities to calibrate on, so confidences get a typical correction; %s fits one.", option("dev")
        )
        entities = np.count_nonzero(TagSet.is_begin(corpus.tags.ids))
        slope = np.interp(entities, [*_TYPICAL_SLOPES], [*_TYPICAL_SLOPES.values()])
        return Calibration(round(float(slope), 2), _TYPICAL_SHIFT)
    return fit_calibration(held_out)
