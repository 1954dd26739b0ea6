"""The loop over epochs, with averaging and stopping, for any model that learns by gradient."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from tagger.corpus import Corpus
from tagger.data.arrays import Array
from tagger.data.tag_set import OUTSIDE
from tagger.decoding.scorer import ChainScorer
from tagger.models.training.held_out import HeldOut, set_aside
from tagger.runtime.jit import kernel
from tagger.runtime.notices import log, progress

_HANDICAPS = (-0.5, 0.5, 1, 1.5, 2, 3)
_NOISE = 0.005  # of F1


class Learner(Protocol):
    parameters: list[Array]
    """float32 arrays that `epoch` changes in place."""

    def epoch(self, sentences: Array, random: np.random.Generator, number: int) -> float:
        """Learn from these sentences, in this order, and return their loss. Epochs count from 0."""
        ...

    def draft(self, parameters: list[Array], learned: Corpus | None = None) -> ChainScorer:
        """A scorer that is quick to make, for a trial. `learned` is the corpus without what is set aside."""
        ...


@dataclass
class Schedule:
    epochs: int
    patience: int | None = None
    """With a dev corpus, stop after so many epochs without a gain."""
    averaging_power: int = 2
    """Epoch n has a share of n to this power in the averaged parameters."""
    held_out_epochs: int = 0
    """Without a dev corpus, some sentences are set aside for so many epochs, and then tried and learned too."""


class Outcome(NamedTuple):
    parameters: list[Array]
    trial: HeldOut | None
    """On sentences that were not learned from at the time."""


def train(learner: Learner, corpus: Corpus, dev: Corpus | None, schedule: Schedule, seed: int) -> Outcome:
    random, everything = np.random.default_rng(seed), np.arange(len(corpus))
    aside = set_aside(corpus) if schedule.held_out_epochs and not dev else everything[:0]
    average, shares = [np.zeros(part.shape, np.float32) for part in learner.parameters], 0
    best, best_score, best_epoch = Outcome(average, None), -1.0, 0
    with progress("Training", None if dev and schedule.patience else schedule.epochs) as advance:
        for epoch in range(schedule.epochs):
            sentences = np.delete(everything, aside) if epoch < schedule.held_out_epochs else everything
            if epoch == schedule.held_out_epochs and len(aside):
                draft = learner.draft(average, learned=corpus.take(np.delete(everything, aside)))
                best = Outcome(average, HeldOut.of(draft, corpus.tag_set, corpus.take(aside)))
                sentences = np.append(everything, aside)  # they count double once, to catch up
            loss = learner.epoch(random.permutation(sentences), random, epoch)
            if dev or epoch + 2 >= schedule.epochs // 2:
                share = (epoch + 1) ** schedule.averaging_power
                shares += share
                for mean, part in zip(average, learner.parameters, strict=True):
                    _blend(mean.reshape(-1), part.reshape(-1), share / shares)
            if dev:
                trial = HeldOut.of(learner.draft(average), corpus.tag_set, dev)
                score = trial.score()
                log.info("Epoch %d: loss %.0f, dev %s %.2f", epoch + 1, loss, corpus.tag_set.metric, 100 * score)
                if score > best_score or not score:
                    best_epoch = epoch
                if not schedule.patience:
                    best = Outcome(average, trial)
                elif score >= best_score:
                    best, best_score = Outcome([part.copy() for part in average], trial), score
                if schedule.patience and epoch - best_epoch >= schedule.patience:
                    break
            advance(1)
    return best


def balanced(scorer: ChainScorer, trial: HeldOut) -> tuple[ChainScorer, HeldOut]:
    """With a handicap on O, which trades precision for recall, where that gains more than noise would."""
    if not trial.tag_set.has_spans:
        return scorer, trial
    into_outside = np.append(scorer.states.label_of == OUTSIDE, False).astype(np.float32)
    tried = [scorer.steps - np.float32(handicap) * into_outside for handicap in _HANDICAPS]
    scores = [replace(trial, transitions=scorer.states.transitions(steps)).score() for steps in tried]
    if max(scores) <= trial.score() + _NOISE:
        return scorer, trial
    scorer = ChainScorer(scorer.states, scorer.source, tried[np.argmax(scores)], scorer.margin)
    return scorer, replace(trial, transitions=scorer.transitions)


@kernel
def _blend(average: Array, part: Array, share: float) -> None:
    """In one pass and with no copy, as these are the big arrays."""
    for i in range(len(part)):
        average[i] += np.float32(share) * (part[i] - average[i])
