"""Training uses held-out sentences to decide when to stop, to tune its settings and to calibrate."""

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

_MOST_NODES = 1 << 22  # That is some 250,000 tokens for a usual tag set.
_HELD_OUT_RUNS = 4


def choose_held_out(corpus: Corpus, share: float = 0.1, fewest: int = 200, most_tokens: int = 24_000) -> Array:
    """Return the numbers of the sentences to hold out: at most `share` of them, and none if there are under `fewest`.

    They form a few unbroken runs, since a sentence shares its names with the rest of its document. A run's ends move to
    the bounds of documents where there are some nearby.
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
    """This says which predictions were right. A prediction is an entity or, without spans, a token's tag."""

    right: Array
    """(predictions,) bool. `probabilities` has the same shape, or is empty if none were given."""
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
        """Return the entities' F1 or, without spans, the accuracy."""
        return 2 * int(self.right.sum()) / max(len(self.right) + self.gold_count, 1)


@dataclass
class HeldOut:
    """These are held-out sentences with their lattice, which can be decoded in many ways without the scorer."""

    corpus: Corpus
    tag_set: TagSet
    lattice: Lattice
    transitions: Transitions

    @staticmethod
    def of(scorer: Scorer, tag_set: TagSet, corpus: Corpus) -> "HeldOut":
        """Score the corpus, or only its start if it is very large."""
        parts, lattices = batches(corpus.sentences.offsets, scorer.batch_tokens), []
        for lattice in parallel_map(scorer.lattice, [*map(corpus.sentences.take, parts)]):
            lattices.append(lattice)
            if sum(len(part.emissions) for part in lattices) > _MOST_NODES:
                corpus = corpus.take(slice(parts[len(lattices) - 1].stop))
                break
        return HeldOut(corpus, tag_set, Lattice.concat(lattices), scorer.transitions)

    def score(self) -> float:
        return Hits.of(self._decoding().tags(), self.corpus).score

    def with_context(self, context: Context | None) -> "HeldOut":
        """Return a copy whose emissions include the documents' votes."""
        if context is None or self.corpus.sentences.documents is None:
            return self
        lattice = self.lattice._replace(emissions=self.lattice.emissions.copy())
        context.rescore(lattice, self.transitions, self.corpus.sentences)
        return replace(self, lattice=lattice)

    def hits(self) -> Hits:
        prediction = self._decoding().prediction(marginals=False, alternatives=0)
        return Hits.of(prediction.tags, self.corpus, prediction.probabilities)

    def _decoding(self) -> Decoding:
        return Decoding(self.lattice, self.transitions, self.tag_set, Calibration(), Search())


def fit_calibration(held_out: HeldOut | None) -> Calibration:
    if held_out is None or len((hits := held_out.hits()).right) < FEWEST_CASES:
        log.info("Too little data to calibrate on, so confidences are the model's own probabilities.")
        return Calibration()
    return Calibration.fit(hits.probabilities, hits.right)
