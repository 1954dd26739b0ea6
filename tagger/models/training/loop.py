"""This module runs the epochs, with weight averaging and early stopping, for any model that learns by gradient."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from tagger.corpus import Corpus
from tagger.data.arrays import Array
from tagger.data.tag_set import OUTSIDE
from tagger.decoding.scorer import ChainScorer
from tagger.models.training.held_out import HeldOut, choose_held_out
from tagger.runtime.jit import kernel
from tagger.runtime.notices import log, progress

_OUTSIDE_PENALTIES = (-0.5, 0.5, 1, 1.5, 2, 3)
_NOISE = 0.005  # A smaller gain in F1 counts as noise.


class Learner(Protocol):
    parameters: list[Array]
    """These are float32 arrays, which `epoch` changes in place."""

    def epoch(self, sentences: Array, random: np.random.Generator, number: int) -> float:
        """Learn from these sentences, in this order, and return their loss. Epochs count from 0."""
        ...

    def snapshot(self, parameters: list[Array], learned: Corpus | None = None) -> ChainScorer:
        """Return a scorer that is quick to make, for held-out data. `learned` is the part of the corpus seen so far."""
        ...


@dataclass
class Schedule:
    epochs: int
    patience: int | None = None
    """With a dev corpus, training stops after so many epochs without a gain."""
    averaging_power: int = 2
    """Epoch n has the weight `n ** averaging_power` in the averaged parameters."""
    held_out_epochs: int = 0
    """Without a dev corpus, some sentences are held out for so many epochs, then scored, and then learned too."""


class Outcome(NamedTuple):
    parameters: list[Array]
    held_out: HeldOut | None
    """These sentences had not been learned from when they were scored."""


def train(learner: Learner, corpus: Corpus, dev: Corpus | None, schedule: Schedule, seed: int) -> Outcome:
    """Run the schedule, and return the averaged parameters. With `dev` and patience, they are the best epoch's."""
    random, everything = np.random.default_rng(seed), np.arange(len(corpus))
    aside = choose_held_out(corpus) if schedule.held_out_epochs and not dev else everything[:0]
    average, shares = [np.zeros(part.shape, np.float32) for part in learner.parameters], 0
    best, best_score, best_epoch = Outcome(average, None), -1.0, 0
    with progress("Training", None if dev and schedule.patience else schedule.epochs) as advance:
        for epoch in range(schedule.epochs):
            sentences = np.delete(everything, aside) if epoch < schedule.held_out_epochs else everything
            if epoch == schedule.held_out_epochs and len(aside):
                snapshot = learner.snapshot(average, learned=corpus.take(np.delete(everything, aside)))
                best = Outcome(average, HeldOut.of(snapshot, corpus.tag_set, corpus.take(aside)))
                sentences = np.append(everything, aside)  # They count double once, to catch up.
            loss = learner.epoch(random.permutation(sentences), random, epoch)
            if dev or epoch + 2 >= schedule.epochs // 2:
                share = (epoch + 1) ** schedule.averaging_power
                shares += share
                for mean, part in zip(average, learner.parameters, strict=True):
                    _blend(mean.reshape(-1), part.reshape(-1), share / shares)
            if dev:
                held_out = HeldOut.of(learner.snapshot(average), corpus.tag_set, dev)
                score = held_out.score()
                log.info("Epoch %d: loss %.0f, dev %s %.2f", epoch + 1, loss, corpus.tag_set.metric, 100 * score)
                if score > best_score or not score:
                    best_epoch = epoch
                if not schedule.patience:
                    best = Outcome(average, held_out)
                elif score >= best_score:
                    best, best_score = Outcome([part.copy() for part in average], held_out), score
                if schedule.patience and epoch - best_epoch >= schedule.patience:
                    break
            advance(1)
    return best


def tune_outside_penalty(scorer: ChainScorer, held_out: HeldOut) -> tuple[ChainScorer, HeldOut]:
    """Penalise the transitions into O, which trades precision for recall, if that gains more F1 than noise would."""
    if not held_out.tag_set.has_spans:
        return scorer, held_out
    into_outside = np.append(scorer.states.label_of == OUTSIDE, False).astype(np.float32)
    tried = [scorer.transition_weights - np.float32(penalty) * into_outside for penalty in _OUTSIDE_PENALTIES]
    scores = [replace(held_out, transitions=scorer.states.transitions(weights)).score() for weights in tried]
    if max(scores) <= held_out.score() + _NOISE:
        return scorer, held_out
    scorer = ChainScorer(scorer.states, scorer.source, tried[np.argmax(scores)], scorer.margin)
    return scorer, replace(held_out, transitions=scorer.transitions)


@kernel
def _blend(average: Array, part: Array, share: float) -> None:
    """Move `average` towards `part` by `share`. Both are flat and large, so it takes one pass and makes no copy."""
    for i in range(len(part)):
        average[i] += np.float32(share) * (part[i] - average[i])
