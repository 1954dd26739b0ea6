"""Tag weights, a float32 array of (tokens, labels), say how well each tag suits each token."""

import numpy as np

from tagger.data.arrays import Array
from tagger.data.tags import UNLABELLED, Tags
from tagger.runtime.errors import InputError


def gold_weights(tags: Tags) -> Array:
    """Return the weights by which only its own tag suits a token, and any tag suits an unlabelled one."""
    labels = tags.ids[:, None]
    return ((labels == np.arange(len(tags.names))) | (labels == UNLABELLED)).astype(np.float32)


def check_weights(weights: Array, tokens: int, labels: int) -> None:
    if weights.shape != (tokens, labels) or not ((weights >= 0) & (weights < np.inf)).all():
        raise InputError(f"tag_weights must be {tokens:,} tokens by {labels:,} labels, and not negative")
