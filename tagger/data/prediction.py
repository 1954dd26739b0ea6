"""This module defines what a model says about a batch of sentences."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array, join_offsets
from tagger.data.spans import Spans
from tagger.data.tag_set import TagSet
from tagger.data.tags import Tags


class Alternatives(NamedTuple):
    """These are the n best tag sequences, best first. Sentence i has the rows `offsets[i]:offsets[i + 1]`."""

    tags: Tags
    probabilities: Array
    offsets: Array

    @staticmethod
    def concat(parts: "list[Alternatives]") -> "Alternatives":
        tags, probabilities, offsets = map(list, zip(*parts, strict=True))
        return Alternatives(Tags.concat(tags), np.concatenate(probabilities), join_offsets(offsets))

    def take(self, sentences: slice) -> "Alternatives":
        offsets = self.offsets[sentences.start : sentences.stop + 1]
        rows = slice(offsets[0], offsets[-1])
        return Alternatives(self.tags.take(rows), self.probabilities[rows], offsets - offsets[0])


@dataclass
class Prediction:
    tags: Tags
    """Their names are the model's labels."""
    spans: Spans | None
    """These are the entities that `tags` spell, or None where the labels are not span tags."""
    probabilities: Array
    """This is the exact posterior of each span or, without spans, of each token's tag."""
    confidences: Array
    """These are the `probabilities` after calibration."""
    log_scores: Array
    """(sentences,). This is the log partition function: the log of the summed scores of all tag sequences."""
    marginals: Array | None = None
    """(tokens, labels). This is P(label | sentence), if it was asked for."""
    alternatives: Alternatives | None = None

    @property
    def tag_set(self) -> TagSet:
        return TagSet(tuple(self.tags.names), has_spans=self.spans is not None)

    @staticmethod
    def concat(parts: "list[Prediction]") -> "Prediction":
        if len(parts) == 1:
            return parts[0]
        tags = Tags.concat([part.tags for part in parts])
        marginals = [part.marginals for part in parts if part.marginals is not None]
        ranked = [part.alternatives for part in parts if part.alternatives is not None]
        return Prediction(
            tags,
            None if parts[0].spans is None else Spans.of(tags),
            np.concatenate([part.probabilities for part in parts]),
            np.concatenate([part.confidences for part in parts]),
            np.concatenate([part.log_scores for part in parts]),
            np.concatenate(marginals) if marginals else None,
            Alternatives.concat(ranked) if ranked else None,
        )
