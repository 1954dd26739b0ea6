"""The neural CRF tagger."""

from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, cast

import numpy as np

from tagger.data.arrays import Array
from tagger.data.stored import Stored
from tagger.data.strings import Strings
from tagger.data.tag_set import TagSet
from tagger.decoding.scorer import ChainScorer
from tagger.decoding.states import StateSpace
from tagger.features.corpus_words import CorpusWords
from tagger.lattice import Transitions
from tagger.models.crf.fitting import crf_states
from tagger.models.crf.scorer import FeatureScorer
from tagger.models.crf.stored import restore_features, restore_steps, store_features
from tagger.models.crf_model import CRF
from tagger.models.neural.learner import NetworkLearner, Recipe
from tagger.models.neural.scorer import Mixture, NetworkScorer, in_windows, mixed
from tagger.models.neural.stored import restore_network, store_network
from tagger.models.training.held_out import HeldOut
from tagger.models.training.loop import Schedule, train
from tagger.models.training.objective import Targets
from tagger.models.training_data import TrainingData
from tagger.runtime.errors import InputError, option
from tagger.runtime.notices import log

_EPOCHS, _FEWEST_EPOCHS, _MOST_TOKENS = 16, 4, 6_000_000
_WEIGHTS = (0, 0.2, 0.35, 0.5, 0.65, 0.8, 1)
_MARGIN = 12.0
_CHARACTER_WINDOW = 3


@dataclass(eq=False, kw_only=True)
class NeuralCRF(CRF):
    """A CRF and a small network, trained apart, whose scores are added on one lattice.

    `epochs` are the network's: by default 16, and fewer on a large corpus. `dropout` and `gazetteers` are the CRF's.
    """

    network_weight: float | None = None
    """The network's share of the scores, from 0 (the CRF alone) to 1. By default it is chosen on held-out data."""

    kind: ClassVar[str] = "neural"
    recipe: ClassVar[Recipe] = Recipe()

    def _train(
        self, data: TrainingData, words: CorpusWords, roles: StateSpace, targets: Targets
    ) -> tuple[ChainScorer, HeldOut | None]:
        weight = self.network_weight
        if weight is not None and not 0 <= weight <= 1:
            raise InputError(f"{option('network_weight')} lies from 0 to 1; {weight} does not")
        if not words.tables:
            log.warning("Without %s the network rarely pays, and the CRF would train much sooner.", option("vectors"))
        hold_out, crf, network = self.calibrate or weight is None, None, None
        if weight != 1:  # a lone character's vector tells the CRF nothing
            crf_words = CorpusWords(data.corpus.sentences) if data.of_characters else words
            crf = _Expert(*self._train_features(data, crf_words, roles, targets, None, hold_out))
        if weight != 0:
            network = self._train_network(data, words, roles, targets, hold_out)
        if not (crf and network):
            alone = cast(_Expert, network or crf)
            return _chain(network, crf, cast(float, weight), alone.scorer.steps), alone.trial
        if weight is None:
            weight = _choose_weight(network, crf, has_vectors=bool(words.tables))
            log.info("The network has a share of %.0f%% in the scores.", 100 * weight)
        steps = mixed(network.scorer.steps, crf.scorer.steps, weight)
        return _chain(network, crf, weight, steps), _mixed_trial(network.trial, crf.trial, weight)

    def _train_network(
        self, data: TrainingData, words: CorpusWords, roles: StateSpace, targets: Targets, hold_out: bool
    ) -> "_Expert":
        recipe = self.recipe
        if data.of_characters:
            recipe = replace(recipe, window=_CHARACTER_WINDOW)
            words = CorpusWords(in_windows(data.corpus.sentences, recipe.window), words.tables)
        epochs = self.epochs or int(np.clip(_MOST_TOKENS // len(words.numbers), _FEWEST_EPOCHS, _EPOCHS))
        schedule = Schedule(epochs, averaging_power=8, held_out_epochs=2 * epochs // 3 * hold_out)
        learner = NetworkLearner(words, roles, targets, epochs, recipe, self.random_state)
        parameters, trial = train(learner, data.corpus, data.dev, schedule, self.random_state)
        return _Expert(learner.finish(parameters), trial)

    def _store_scorer(self, stored: Stored) -> None:
        scorer = cast(ChainScorer, self.trained.scorer)
        network, features, weight = cast(Mixture, scorer.source)
        stored.header.update(network_weight=weight, margin=scorer.margin)
        stored.arrays["steps"] = scorer.steps
        if network:
            stored.put_part("network", store_network(network))
        if features:
            store_features(features, stored)

    def _restore_scorer(self, stored: Stored, tag_set: TagSet, words: Strings) -> ChainScorer:
        roles, weight = crf_states(tag_set), stored.number("network_weight", 0, 1)
        network = restore_network(stored.part("network"), len(roles), words) if weight > 0 else None
        features = restore_features(stored, roles, words) if weight < 1 else None
        vectors = (network or cast(FeatureScorer, features)).vectors
        self._keep(features.features.gazetteers if features else [], vectors.tables)
        margin = stored.number("margin", 1, 1000)
        return ChainScorer(roles, Mixture(network, features, weight), restore_steps(stored, roles), margin)


class _Expert(NamedTuple):
    scorer: ChainScorer
    trial: HeldOut | None


def _chain(network: _Expert | None, crf: _Expert | None, weight: float, steps: Array) -> ChainScorer:
    """An expert without a share is left out."""
    mixture = Mixture(
        cast(NetworkScorer, network.scorer.source) if network and weight > 0 else None,
        cast(FeatureScorer, crf.scorer.source) if crf and weight < 1 else None,
        weight,
    )
    return ChainScorer(cast(_Expert, network or crf).scorer.states, mixture, steps, _MARGIN)


def _choose_weight(network: _Expert, crf: _Expert, has_vectors: bool) -> float:
    """Each weight is judged with its neighbours, since a lone high score on little data is likely to be luck."""
    trials = (_mixed_trial(network.trial, crf.trial, weight) for weight in _WEIGHTS)
    scores = [trial.score() for trial in trials if trial]
    if len(set(scores)) < 2:  # nothing to judge by
        return 0.35 if has_vectors else 0
    return _WEIGHTS[np.argmax(np.convolve([scores[0], *scores, scores[-1]], [1, 2, 1], "valid"))]


def _mixed_trial(network: HeldOut | None, crf: HeldOut | None, weight: float) -> HeldOut | None:
    if not (network and crf) or weight in (0, 1):
        return network and crf and (network if weight else crf)
    lattice = crf.lattice._replace(scores=mixed(network.lattice.scores, crf.lattice.scores, weight))
    start, matrix, end = (
        mixed(*pair, weight) for pair in zip(network.transitions.log, crf.transitions.log, strict=True)
    )
    return replace(
        crf, lattice=lattice, transitions=Transitions(start, matrix[:, : len(start)], end, crf.transitions.labels)
    )
