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
from tagger.models.crf.stored import restore_features, restore_transitions, store_features
from tagger.models.crf_model import CRF
from tagger.models.neural.learner import NetworkLearner, Recipe
from tagger.models.neural.scorer import Mixture, NetworkScorer, in_windows, interpolate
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
    """This model trains a CRF and a small network apart, and adds their scores on one lattice.

    `epochs` are the network's: by default 16, and fewer on a large corpus. `dropout` and `gazetteers` are the CRF's.
    """

    network_weight: float | None = None
    """This is the network's share of the scores, from 0 (the CRF alone) to 1. By default held-out data chooses it."""

    kind: ClassVar[str] = "neural"
    recipe: ClassVar[Recipe] = Recipe()

    def _train(
        self, data: TrainingData, words: CorpusWords, states: StateSpace, targets: Targets
    ) -> tuple[ChainScorer, HeldOut | None]:
        weight = self.network_weight
        if weight is not None and not 0 <= weight <= 1:
            raise InputError(f"{option('network_weight')} lies from 0 to 1; {weight} does not")
        if not words.tables:
            log.warning("Without %s the network rarely pays, and the CRF would train much sooner.", option("vectors"))
        hold_out, crf, network = self.calibrate or weight is None, None, None
        if weight != 1:  # A lone character's vector tells the CRF nothing.
            crf_words = CorpusWords(data.corpus.sentences) if data.of_characters else words
            crf = _Expert(*self._train_features(data, crf_words, states, targets, None, hold_out))
        if weight != 0:
            network = self._train_network(data, words, states, targets, hold_out)
        if not (crf and network):
            alone = cast(_Expert, network or crf)
            return _chain(network, crf, cast(float, weight), alone.scorer.transition_weights), alone.held_out
        if weight is None:
            weight = _choose_weight(network, crf, has_vectors=bool(words.tables))
            log.info("The network has a share of %.0f%% in the scores.", 100 * weight)
        transition_weights = interpolate(network.scorer.transition_weights, crf.scorer.transition_weights, weight)
        return _chain(network, crf, weight, transition_weights), _mix_held_out(network.held_out, crf.held_out, weight)

    def _train_network(
        self, data: TrainingData, words: CorpusWords, states: StateSpace, targets: Targets, hold_out: bool
    ) -> "_Expert":
        recipe = self.recipe
        if data.of_characters:
            recipe = replace(recipe, window=_CHARACTER_WINDOW)
            words = CorpusWords(in_windows(data.corpus.sentences, recipe.window), words.tables)
        epochs = self.epochs or int(np.clip(_MOST_TOKENS // len(words.numbers), _FEWEST_EPOCHS, _EPOCHS))
        schedule = Schedule(epochs, averaging_power=8, held_out_epochs=2 * epochs // 3 * hold_out)
        learner = NetworkLearner(words, states, targets, epochs, recipe, self.random_state)
        parameters, held_out = train(learner, data.corpus, data.dev, schedule, self.random_state)
        return _Expert(learner.finish(parameters), held_out)

    def _store_scorer(self, stored: Stored) -> None:
        scorer = cast(ChainScorer, self.trained.scorer)
        network, features, weight = cast(Mixture, scorer.source)
        stored.header.update(network_weight=weight, margin=scorer.margin)
        stored.arrays["steps"] = scorer.transition_weights
        if network:
            stored.put_part("network", store_network(network))
        if features:
            store_features(features, stored)

    def _restore_scorer(self, stored: Stored, tag_set: TagSet, words: Strings) -> ChainScorer:
        states, weight = crf_states(tag_set), stored.number("network_weight", 0, 1)
        network = restore_network(stored.part("network"), len(states), words) if weight > 0 else None
        features = restore_features(stored, states, words) if weight < 1 else None
        vectors = (network or cast(FeatureScorer, features)).vectors
        self._use_stored_sources(features.features.gazetteers if features else [], vectors.tables)
        margin = stored.number("margin", 1, 1000)
        return ChainScorer(states, Mixture(network, features, weight), restore_transitions(stored, states), margin)


class _Expert(NamedTuple):
    scorer: ChainScorer
    held_out: HeldOut | None


def _chain(network: _Expert | None, crf: _Expert | None, weight: float, transition_weights: Array) -> ChainScorer:
    """Return the scorer that mixes the two experts. One without a share is left out."""
    mixture = Mixture(
        cast(NetworkScorer, network.scorer.source) if network and weight > 0 else None,
        cast(FeatureScorer, crf.scorer.source) if crf and weight < 1 else None,
        weight,
    )
    return ChainScorer(cast(_Expert, network or crf).scorer.states, mixture, transition_weights, _MARGIN)


def _choose_weight(network: _Expert, crf: _Expert, has_vectors: bool) -> float:
    """Return the best weight on held-out data. Each is judged with its neighbours, as a lone high score may be luck."""
    candidates = (_mix_held_out(network.held_out, crf.held_out, weight) for weight in _WEIGHTS)
    scores = [mixed.score() for mixed in candidates if mixed]
    if len(set(scores)) < 2:  # There is nothing to judge by.
        return 0.35 if has_vectors else 0
    return _WEIGHTS[np.argmax(np.convolve([scores[0], *scores, scores[-1]], [1, 2, 1], "valid"))]


def _mix_held_out(network: HeldOut | None, crf: HeldOut | None, weight: float) -> HeldOut | None:
    if not (network and crf) or weight in (0, 1):
        return network and crf and (network if weight else crf)
    lattice = crf.lattice._replace(emissions=interpolate(network.lattice.emissions, crf.lattice.emissions, weight))
    start, matrix, end = (
        interpolate(*pair, weight) for pair in zip(network.transitions.log, crf.transitions.log, strict=True)
    )
    return replace(
        crf, lattice=lattice, transitions=Transitions(start, matrix[:, : len(start)], end, crf.transitions.labels)
    )
