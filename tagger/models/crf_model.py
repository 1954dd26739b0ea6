"""The CRF's class stands outside `crf/`, since `Estimator` needs that package for its word segmenter."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, ClassVar, Self, cast

from tagger.data.arrays import Array
from tagger.data.stored import Stored
from tagger.data.strings import Strings
from tagger.data.tag_set import TagSet
from tagger.decoding.scorer import ChainScorer
from tagger.decoding.states import StateSpace
from tagger.features.corpus_words import CorpusWords
from tagger.features.gazetteers import Gazetteer, named_sources, read_gazetteer
from tagger.features.vectors.sources import listed_sources, reduced_table, source_name
from tagger.features.vectors.table import VectorTable
from tagger.models.crf.fitting import crf_schedule, crf_states
from tagger.models.crf.learner import DROPOUT, FeatureLearner
from tagger.models.crf.scorer import FeatureScorer
from tagger.models.crf.stored import restore_crf, store_crf
from tagger.models.estimator import Estimator
from tagger.models.inputs import CorpusLike, DevLike, SentencesLike, TagsLike
from tagger.models.stored_source import StoredSource
from tagger.models.training.held_out import HeldOut
from tagger.models.training.long_sentences import split_long_sentences
from tagger.models.training.loop import train, tune_outside_penalty
from tagger.models.training.objective import Targets
from tagger.models.training_data import TrainingData
from tagger.runtime.errors import InputError, option
from tagger.runtime.files import PathLike
from tagger.runtime.notices import log

GazetteerLike = PathLike | Sequence[str]


@dataclass(eq=False, kw_only=True)
class CRF(Estimator):
    """This is a linear-chain conditional random field with built-in features."""

    epochs: int | None = None
    """By default training takes 10 epochs or, with `dev`, goes on until the dev score stops rising."""
    gazetteers: GazetteerLike | Sequence[GazetteerLike] | Mapping[str, GazetteerLike] | None = None
    """This is a list or a dict of gazetteers. Each is a file with a name on each line, or a list of str."""
    vectors: PathLike | Sequence[PathLike] | None = None
    """This is one source or a list of them: a word2vec, fastText or GloVe file, hf:OWNER/NAME, spacy:NAME, or a folder.
    """
    dropout: float = DROPOUT
    """This share of the features is hidden at each update. More suits text that is unlike the training corpus."""
    random_state: int = 0

    kind: ClassVar[str] = "crf"

    def fit(
        self,
        X: CorpusLike | SentencesLike,
        y: TagsLike | None = None,
        *,
        dev: DevLike | None = None,
        tag_weights: Array | None = None,
    ) -> Self:
        """Train on a corpus `X`, or on sentences `X` and their tags `y`. A tag of None is summed over.

        `dev` decides when to stop, balances precision against recall, and calibrates the confidences. `tag_weights`,
        (tokens, labels), says how well each tag suits each token where that is unsure, as another model's marginals do.
        """
        if self.epochs is not None and self.epochs < 1:
            raise InputError("training takes at least 1 epoch")
        if self.epochs == 1 and self.calibrate and dev is None:
            log.info("One epoch leaves none to calibrate between; give a dev corpus for that.")
        if not 0 <= self.dropout < 1:
            raise InputError("dropout is at least 0 and under 1")
        if not (self.random_state is None or (isinstance(self.random_state, Integral) and self.random_state >= 0)):
            raise InputError(f"{option('random_state')} is a whole number from 0")
        given = self._data(X, y, dev)
        data = replace(given, corpus=split_long_sentences(given.corpus))
        states = crf_states(data.corpus.tag_set)
        words = CorpusWords(data.corpus.sentences, [*map(_table, listed_sources(self.vectors))])
        scorer, held_out = self._train(data, words, states, Targets.of(data.corpus, states, tag_weights))
        if data.dev and held_out:
            scorer, held_out = tune_outside_penalty(scorer, held_out)
        return self._finish(given, scorer, words.commonest_first, held_out)

    def _train(
        self, data: TrainingData, words: CorpusWords, states: StateSpace, targets: Targets
    ) -> tuple[ChainScorer, HeldOut | None]:
        return self._train_features(data, words, states, targets, self.epochs, hold_out=self.calibrate)

    def _train_features(
        self,
        data: TrainingData,
        words: CorpusWords,
        states: StateSpace,
        targets: Targets,
        epochs: int | None,
        hold_out: bool,
    ) -> tuple[ChainScorer, HeldOut | None]:
        gazetteers = [
            source.content if isinstance(source, StoredSource) else read_gazetteer(source, data.tokenisation)
            for _, source in named_sources(self.gazetteers)
        ]
        learner = FeatureLearner(data.corpus, words, states, targets, data.of_characters, gazetteers, self.dropout)
        schedule = crf_schedule(epochs, data.dev is not None, hold_out)
        parameters, held_out = train(learner, data.corpus, data.dev, schedule, self.random_state)
        return learner.finish(parameters), held_out

    def _plain_settings(self) -> dict[str, Any]:
        """Return the settings with gazetteers and vectors by name alone, as the file holds their content."""
        gazetteers = [name for name, _ in named_sources(self.gazetteers)]
        vectors = [
            str(each) if isinstance(each, StoredSource) else source_name(each) for each in listed_sources(self.vectors)
        ]
        one_or_list = vectors[0] if len(vectors) == 1 else vectors
        return super()._plain_settings() | {"gazetteers": gazetteers or None, "vectors": one_or_list or None}

    def _store_scorer(self, stored: Stored) -> None:
        store_crf(cast(ChainScorer, self.trained.scorer), stored)

    def _restore_scorer(self, stored: Stored, tag_set: TagSet, words: Strings) -> ChainScorer:
        scorer = restore_crf(stored, crf_states(tag_set), words)
        source = cast(FeatureScorer, scorer.source)
        self._use_stored_sources(source.features.gazetteers, source.vectors.tables)
        return scorer

    def _use_stored_sources(self, gazetteers: Sequence[Gazetteer], tables: Sequence[VectorTable]) -> None:
        """Let the names in a loaded model's settings stand for what it keeps of their sources."""
        names = cast(list[str], self.gazetteers or [])
        self.gazetteers = [*map(StoredSource.of, names, gazetteers)] or None
        sources = [*map(StoredSource.of, listed_sources(self.vectors), tables)]
        self.vectors = sources[0] if len(sources) == 1 else sources or None


def _table(source: Any) -> VectorTable:
    if not isinstance(source, StoredSource):
        return reduced_table(source)
    log.info("Using what the loaded model keeps of the vectors %s; name their source again to use all of it.", source)
    return source.content.reduced()
