"""What a model says about a batch of sentences."""

from dataclasses import dataclass
from typing import NamedTuple

from tagger.data.arrays import Array
from tagger.data.spans import Spans
from tagger.data.tags import Tags


class Alternatives(NamedTuple):
    """The n best tag sequences, best first. Those of sentence i are the rows `offsets[i]:offsets[i + 1]`."""

    tags: Tags
    probabilities: Array
    offsets: Array


@dataclass
class Prediction:
    tags: Tags
    """Named by the model's labels."""
    spans: Spans | None
    """The entities that `tags` spell, or None where the labels are not span tags."""
    probabilities: Array
    """The exact posterior of each span or, without spans, of each token's tag."""
    confidences: Array
    """`probabilities`, calibrated."""
    log_scores: Array
    """For each sentence, the log of the summed scores of its tag sequences."""
    marginals: Array | None = None
    """(tokens, labels), if asked for."""
    alternatives: Alternatives | None = None
