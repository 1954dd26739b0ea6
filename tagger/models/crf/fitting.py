"""This module sets a CRF's states and training schedule, for the models that are one or contain one."""

from tagger.corpus import Corpus
from tagger.data.tag_set import TagSet
from tagger.decoding.scorer import ChainScorer
from tagger.decoding.states import Encoding, StateSpace
from tagger.features.corpus_words import CorpusWords
from tagger.models.crf.learner import FeatureLearner
from tagger.models.training.loop import Schedule, train
from tagger.models.training.objective import Targets
from tagger.runtime.errors import InputError

MOST_STATES = 512
_EPOCHS, _MOST_EPOCHS, _PATIENCE = 10, 40, 5


def crf_states(tag_set: TagSet) -> StateSpace:
    if (states := 2 * len(tag_set) - 1 if tag_set.has_spans else len(tag_set)) > MOST_STATES:
        cause = f"{len(tag_set):,} tags would take {states:,} states, and a CRF can have {MOST_STATES}"
        raise InputError(f"{cause}; use the HMM, which suits large tag sets")
    return StateSpace(tag_set, Encoding.BIOES)


def crf_schedule(epochs: int | None, has_dev: bool, hold_out: bool) -> Schedule:
    if has_dev:
        return Schedule(epochs or _MOST_EPOCHS, patience=epochs or _PATIENCE)
    return Schedule(epochs or _EPOCHS, held_out_epochs=(epochs or _EPOCHS) // 2 * hold_out)


def fit_scorer(corpus: Corpus, *, characters: bool, epochs: int) -> ChainScorer:
    """Train a CRF with the default settings and nothing held out, and return its scorer."""
    states = crf_states(corpus.tag_set)
    learner = FeatureLearner(corpus, CorpusWords(corpus.sentences), states, Targets.of(corpus, states), characters, [])
    return learner.finish(train(learner, corpus, None, Schedule(epochs), seed=0).parameters)
