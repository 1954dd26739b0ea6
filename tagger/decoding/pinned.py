"""This module decodes around the matches of rules.

A match of one of the model's types is pinned in the lattice, and one of a new type is pinned to O and then renamed.
Either way it is on every path, so its probability is 1, and all other probabilities are conditioned on it.
"""

from dataclasses import dataclass

import numpy as np

from tagger.data.arrays import Array, ranges
from tagger.data.prediction import Prediction
from tagger.data.spans import Spans
from tagger.data.tag_set import OUTSIDE
from tagger.data.tags import Tags
from tagger.decoding.batch import Decoding


@dataclass(kw_only=True)
class PinnedDecoding(Decoding):
    """The results have the labels of `pins`, while the lattice, transitions and tag set are the model's own."""

    own: Decoding
    pins: Tags
    """These are the matches' tags, and O where no rule matched."""

    @staticmethod
    def of(own: Decoding, pins: Tags) -> "PinnedDecoding":
        pins = pins.numbered_as(own.tag_set.including(pins.names).names)
        shared = own.lattice, own.transitions, own.tag_set, own.calibration, own.search, own.best_nodes
        return PinnedDecoding(*shared, own=own, pins=pins)

    def tags(self) -> Tags:
        return self._with_pins(self.own.tags(), self.pins.ids)

    def marginals(self) -> Array:
        own = self.own.marginals()
        marginals = np.zeros((len(own), len(self.pins.names)))
        marginals[:, [self.pins.names.index(name) for name in self.tag_set.names]] = own
        pinned = np.flatnonzero(self.pins.ids)
        marginals[pinned] = 0
        marginals[pinned, self.pins.ids[pinned]] = 1
        return marginals

    def prediction(self, marginals: bool, alternatives: int) -> Prediction:
        own = self.own.prediction(False, alternatives)
        assert own.spans is not None
        tags = self._with_pins(own.tags, self.pins.ids)
        spans = Spans.of(tags)
        is_free, was_free = (self.pins.ids[each.starts] == OUTSIDE for each in (spans, own.spans))
        probabilities, confidences = np.ones((2, len(is_free)))
        probabilities[is_free] = own.probabilities[was_free]
        confidences[is_free] = own.confidences[was_free]
        if ranked := own.alternatives:
            edges = (np.repeat(edge, np.diff(ranked.offsets)) for edge in (tags.offsets[:-1], tags.offsets[1:]))
            ranked = ranked._replace(tags=self._with_pins(ranked.tags, self.pins.ids[ranges(*edges)[0]]))
        by_token = self.marginals() if marginals else None
        return Prediction(tags, spans, probabilities, confidences, own.log_scores, by_token, ranked)

    def _with_pins(self, tags: Tags, pins: Array) -> Tags:
        tags = tags.numbered_as(self.pins.names)
        return Tags(tags.names, np.where(pins == OUTSIDE, tags.ids, pins), tags.offsets)
