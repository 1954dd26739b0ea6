"""This module reads tags, entities and probabilities from one batch's lattice, in one way for every model."""

from dataclasses import dataclass

import numpy as np

from tagger.data.arrays import Array
from tagger.data.prediction import Alternatives, Prediction
from tagger.data.spans import Spans
from tagger.data.tag_set import OUTSIDE, TagSet
from tagger.data.tags import UNLABELLED, Tags
from tagger.decoding.calibration import Calibration
from tagger.decoding.search import Search
from tagger.lattice import Lattice, Paths, Posterior, Transitions, viterbi
from tagger.lattice.nbest import n_best
from tagger.lattice.spans import best_disjoint, likely_spans, span_posteriors
from tagger.runtime.lazy import lazy

_LEAST_SPAN_PROBABILITY = 1e-6  # This bounds the spans that a minimum confidence near 0 has to weigh.


@dataclass
class Decoding:
    """A decoding computes each result when it is first needed. All its results see the same candidate tags."""

    lattice: Lattice
    transitions: Transitions
    tag_set: TagSet
    calibration: Calibration
    search: Search
    best_nodes: Array | None = None
    """(tokens,). This is each token's node on the best path, where that is known already."""
    unlabelled: Array | None = None
    """(tokens,). This marks the tokens that an external model gave no answer for, whose O would mean nothing."""

    @lazy
    def best(self) -> Paths:
        return viterbi(self.lattice, self.transitions, self.search.beam, self.search.beam_width)

    @lazy
    def posterior(self) -> Posterior:
        if not self.search.has_beam:
            return Posterior(self.lattice, self.transitions)
        return Posterior(self.lattice.masked(self.best.delta > -np.inf), self.transitions)

    def marginals(self) -> Array:
        """Return P(label | sentence), as (tokens, labels)."""
        return self.posterior.marginals(np.zeros((len(self.lattice.node_offsets) - 1, len(self.tag_set))))

    def tags(self) -> Tags:
        if self.search.min_confidence is not None:
            tags = self._confident_spans(self.search.min_confidence).to_tags(self.lattice.offsets)
        else:
            tags = self._tags_of(self._path(), self.lattice.offsets)
        if self.unlabelled is not None:
            tags.ids[self.unlabelled & (tags.ids == OUTSIDE)] = UNLABELLED
        return tags

    def prediction(self, marginals: bool, alternatives: int) -> Prediction:
        if self.tag_set.has_spans:
            tags = self.tags()
            spans = Spans.of(tags)
            probabilities = span_posteriors(self.posterior, spans.starts, spans.ends, spans.type_ids)
        else:
            path = self._path()
            tags = self._tags_of(path, self.lattice.offsets)
            spans = None
            probabilities = self.posterior.label_marginals[path]
        return Prediction(
            tags,
            spans,
            probabilities,
            self.calibration(probabilities),
            self.posterior.log_partition,
            self.marginals() if marginals else None,
            self._alternatives(alternatives) if alternatives else None,
        )

    def _path(self) -> Array:
        """Return each token's node under the chosen decoder, as (tokens,)."""
        if self.search.decoder == "viterbi":
            return self.best.nodes if self.best_nodes is None or self.search.has_beam else self.best_nodes
        # The valid sequence with the greatest sum of marginals is a best path too, with marginals for scores.
        candidates = self.posterior.lattice.emissions > -np.inf
        gains = self.lattice._replace(emissions=self.posterior.label_marginals.astype(np.float32)).masked(candidates)
        return viterbi(gains, self.transitions.unweighted).nodes

    def _tags_of(self, nodes: Array, offsets: Array) -> Tags:
        return Tags(list(self.tag_set.names), self.transitions.labels.take(self.lattice.states.take(nodes)), offsets)

    def _confident_spans(self, least: float) -> Spans:
        """Return the spans without overlap whose confidences exceed `least` by the most in all."""
        found = likely_spans(self.posterior, max(self.calibration.probability_at(least), _LEAST_SPAN_PROBABILITY))
        taken = best_disjoint(found.starts, found.ends, self.calibration(found.probabilities) - least)
        return Spans(self.tag_set.types, found.starts, found.ends, found.type_ids).take(taken)

    def _alternatives(self, count: int) -> Alternatives:
        ranked = n_best(self.lattice, self.transitions, self.best, count)
        log_partition = np.repeat(self.posterior.log_partition, np.diff(ranked.offsets))
        probabilities = np.minimum(np.exp(ranked.scores - log_partition), 1)
        return Alternatives(self._tags_of(ranked.nodes, ranked.bounds), probabilities, ranked.offsets)
