"""An encoder scores each word by itself, so counted transitions hold its entities together."""

import numpy as np

from tagger.corpus import Corpus
from tagger.data.arrays import Array
from tagger.data.tag_set import OUTSIDE
from tagger.data.tags import UNLABELLED

_COUNTS_WEIGHT, _SMOOTHING = 0.5, 0.5
_PENALTY_SCALE, _MOST_PENALTY = 0.08, 2.5


def counted_transitions(corpus: Corpus) -> Array | None:
    """Return (labels + 1, labels + 1) weights, the last for a sentence's boundary, or None for tags without spans.

    They are log probabilities among O, B and I, whatever the type. O is penalised the more, the rarer entities are,
    and the more types share the probability of a doubtful one.
    """
    labels, tag_set = corpus.tags.ids, corpus.tag_set
    if not tag_set.has_spans:
        return None
    prefix_of = np.array([0, *[1, 2] * len(tag_set.types), 0])  # The boundary counts as O.
    path = np.insert(labels, corpus.tags.offsets, OUTSIDE)
    is_known = (path[:-1] != UNLABELLED) & (path[1:] != UNLABELLED)
    counts = np.full((3, 3), _SMOOTHING)
    np.add.at(counts, (prefix_of[path[:-1]], prefix_of[path[1:]]), is_known)
    weights = _COUNTS_WEIGHT * np.log(counts / counts.sum(axis=1, keepdims=True))[np.ix_(prefix_of, prefix_of)]
    rarity = np.count_nonzero(labels != UNLABELLED) / max(int(np.count_nonzero(labels > OUTSIDE)), 1)
    variety = np.sqrt(max(len(tag_set.types) / 2, 1))
    weights[:, OUTSIDE] -= min(_PENALTY_SCALE * rarity * variety, _MOST_PENALTY)
    return weights.round(3).astype(np.float32)
