"""How a scorer does on sentences that it has not learned from: the basis for stopping and for calibration."""

from typing import NamedTuple

import numpy as np

from tagger.corpus import Corpus
from tagger.data.arrays import Array, batches
from tagger.data.spans import Spans
from tagger.data.tags import UNLABELLED, Tags
from tagger.models.calibration import FEWEST_CASES, Calibration
from tagger.models.decoding import Decoding, Scorer, Search
from tagger.runtime.notices import log
from tagger.runtime.threads import parallel_map


class Check(NamedTuple):
    """A case is a predicted entity or, without spans, a token. Those that touch an unlabelled token are left out."""

    right: Array
    probabilities: Array
    wanted: int

    @property
    def score(self) -> float:
        """Entity F1, or accuracy."""
        return 2 * int(self.right.sum()) / max(len(self.right) + self.wanted, 1)


def check(scorer: Scorer, labels: list[str], spans: bool, corpus: Corpus, probabilities: bool = False) -> Check:
    def check_batch(rows: slice) -> Check:
        decoding = Decoding.of(scorer, corpus.sentences.take(rows), labels, spans, Calibration(), Search())
        prediction = decoding.prediction(False, 0) if probabilities else None
        right, judged, wanted = _judge(
            prediction.tags if prediction else decoding.tags(), corpus.tags.take(rows), spans
        )
        return Check(right[judged], prediction.probabilities[judged] if prediction else np.zeros(0), wanted)

    parts = list(parallel_map(check_batch, batches(corpus.sentences.offsets, scorer.batch_tokens)))
    right, sureness, wanted = zip(*parts, strict=True)
    return Check(np.concatenate(right), np.concatenate(sureness), sum(wanted))


def calibrated(scorer: Scorer, labels: list[str], spans: bool, corpus: Corpus) -> Calibration:
    result = check(scorer, labels, spans, corpus, probabilities=True)
    if len(result.right) < FEWEST_CASES:
        log.info("Too little data to calibrate on, so confidences are the model's own probabilities.")
        return Calibration()
    return Calibration.fit(result.probabilities, result.right)


def _judge(predicted: Tags, gold: Tags, spans: bool) -> tuple[Array, Array, int]:
    same, unlabelled = predicted.ids == gold.numbered_as(predicted.names).ids, gold.ids == UNLABELLED
    if not spans:
        return same, ~unlabelled, int((~unlabelled).sum())
    found, wanted = Spans.of(predicted), Spans.of(gold)
    end_at = np.zeros(len(same), np.int64)
    end_at[wanted.starts] = wanted.ends
    gaps = np.append(0, np.cumsum(unlabelled))
    right = same[found.starts] & (end_at[found.starts] == found.ends)
    return right, gaps[found.starts] == gaps[found.ends], len(wanted.starts)
