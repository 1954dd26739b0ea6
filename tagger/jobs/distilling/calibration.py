"""Calibrating a student without gold data, by how likely its calibrated teacher thinks each answer is."""

import numpy as np

from tagger.data.arrays import Array, ranges
from tagger.data.prediction import Prediction
from tagger.data.sentences import Sentences
from tagger.data.tag_set import TagSet
from tagger.decoding.calibration import FEWEST_CASES, Calibration
from tagger.models import Tagger


def calibrate_by_teacher(student: Tagger, teacher: Tagger, unseen: Sentences, marginals: Array) -> None:
    """Turn the student's confidences from chances of agreeing into chances of being right.

    The two have one tag set, and `marginals`, (tokens, labels), are the teacher's for the sentences `unseen`.
    """
    prediction = student.decode(unseen)
    if len(prediction.probabilities) >= FEWEST_CASES:
        probabilities = _probabilities(prediction, marginals.astype(np.float64))
        # Agreement overlooks the teacher's mistakes, and its confidence overlooks that the student mends some of them.
        chances = (probabilities.round() + teacher.trained.calibration(probabilities)) / 2
        student.trained.calibration = Calibration.fit(prediction.probabilities, chances)


def _probabilities(prediction: Prediction, marginals: Array) -> Array:
    """Return the probability of each predicted tag or entity. An entity is as likely as its least likely part."""
    marginals /= marginals.sum(axis=1, keepdims=True)  # Sixteen bits round a marginal to 1, but keep its small rivals.
    of_tags = marginals[np.arange(len(marginals)), prediction.tags.ids]
    if (spans := prediction.spans) is None:
        return of_tags
    tokens, offsets = ranges(spans.starts, spans.ends)
    goes_on = marginals[spans.ends % len(marginals), TagSet.inside(spans.type_ids)]  # No I follows a sentence's end.
    return np.minimum(np.minimum.reduceat(of_tags[tokens], offsets[:-1]), 1 - goes_on)
