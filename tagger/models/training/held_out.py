"""How a scorer does on sentences that it has not learned from: the basis for stopping, tuning and calibration."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tagger.corpus import Corpus
from tagger.corpus.matching import Comparison, Side, spans_of
from tagger.data.arrays import Array, batches, ranges
from tagger.data.tag_set import TagSet
from tagger.data.tags import Tags
from tagger.decoding.batch import Decoding
from tagger.decoding.calibration import FEWEST_CASES, Calibration
from tagger.decoding.context import Context
from tagger.decoding.scorer import Scorer
from tagger.decoding.search import Search
from tagger.lattice import Lattice, Transitions
from tagger.runtime.notices import log
from tagger.runtime.threads import parallel_map

_MOST_CELLS = 1 << 22  # some 250,000 tokens for a usual tag set
_HELD_OUT_RUNS = 4


def set_aside(corpus: Corpus, share: float = 0.1, fewest: int = 200, most_tokens: int = 24_000) -> Array:
    """The sentences to hold out: `share` of them at most, and none of fewer than `fewest`.

    They are a few unbroken runs, since a sentence shares its names with the rest of its document. A run is moved to
    the bounds of documents where it has some near its ends.
    """
    count, offsets = len(corpus), corpus.sentences.offsets
    if count < fewest:
        return np.arange(0)
    length = max(1, int(count * min(share, most_tokens / offsets[-1]) / _HELD_OUT_RUNS))
    ends = np.arange(1, _HELD_OUT_RUNS + 1) * count // _HELD_OUT_RUNS
    bounds = corpus.sentences.document_offsets()

    def snapped(places: Array) -> Array:
        before = bounds[np.searchsorted(bounds, places, "right") - 1]
        return np.where(places - before < length // 3, before, places)

    return ranges(snapped(ends - length), snapped(ends))[0]


class Hits(NamedTuple):
    """A case is a predicted entity or, without spans, a token."""

    right: Array
    """bool (cases,)"""
    probabilities: Array
    gold_count: int

    @staticmethod
    def of(predicted: Tags, gold: Corpus, probabilities: Array | None = None) -> "Hits":
        tag_set = gold.tag_set
        sides = Side(spans_of(gold.tags, tag_set)), Side(spans_of(predicted, tag_set), confidences=probabilities)
        comparison = Comparison.on_tokens(*sides, gold.tags)
        kept = comparison.predicted.confidences
        return Hits(comparison.right, np.zeros(0) if kept is None else kept, len(comparison.found))

    @property
    def score(self) -> float:
        """Entity F1, or accuracy."""
        return 2 * int(self.right.sum()) / max(len(self.right) + self.gold_count, 1)


@dataclass
class HeldOut:
    """Held-out sentences with their scores, which can be decoded in many ways without the scorer."""

    corpus: Corpus
    tag_set: TagSet
    lattice: Lattice
    transitions: Transitions

    @staticmethod
    def of(scorer: Scorer, tag_set: TagSet, corpus: Corpus) -> "HeldOut":
        """Of a very large corpus, only the start is taken."""
        parts, lattices = batches(corpus.sentences.offsets, scorer.batch_tokens), []
        for lattice in parallel_map(scorer.lattice, [*map(corpus.sentences.take, parts)]):
            lattices.append(lattice)
            if sum(len(part.scores) for part in lattices) > _MOST_CELLS:
                corpus = corpus.take(slice(parts[len(lattices) - 1].stop))
                break
        return HeldOut(corpus, tag_set, Lattice.concat(lattices), scorer.transitions)

    def score(self) -> float:
        return Hits.of(self._decoding().tags(), self.corpus).score

    def with_context(self, context: Context | None) -> "HeldOut":
        if context is None or self.corpus.sentences.documents is None:
            return self
        lattice = self.lattice._replace(scores=self.lattice.scores.copy())
        context.rescore(lattice, self.transitions, self.corpus.sentences)
        return replace(self, lattice=lattice)

    def hits(self) -> Hits:
        prediction = self._decoding().prediction(marginals=False, alternatives=0)
        return Hits.of(prediction.tags, self.corpus, prediction.probabilities)

    def _decoding(self) -> Decoding:
        return Decoding(self.lattice, self.transitions, self.tag_set, Calibration(), Search())


def fit_calibration(trial: HeldOut | None) -> Calibration:
    if trial is None or len((hits := trial.hits()).right) < FEWEST_CASES:
        log.info("Too little data to calibrate on, so confidences are the model's own probabilities.")
        return Calibration()
    return Calibration.fit(hits.probabilities, hits.right)
