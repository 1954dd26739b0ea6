"""Packing neighbouring sentences together, so that an encoder reads each in context at no extra cost."""

from itertools import pairwise

import numpy as np

from tagger.data.arrays import Array
from tagger.data.sentences import Sentences
from tagger.models.familiarity import sentence_keys


def pack_offsets(sentences: Sentences, most_tokens: int) -> Array:
    """Return offsets that cut the documents into runs of at most `most_tokens` tokens, or of one sentence.

    Each run that is too long is cut before the sentence with the greatest hash (winnowing: Schleimer et al. 2003). So a
    sentence's pack depends only on the text within twice `most_tokens` of it, and not on where its batch starts.
    """
    offsets, documents, keys = sentences.offsets, sentences.document_offsets(), sentence_keys(sentences)
    too_far = np.searchsorted(offsets, offsets + most_tokens, "right").tolist()
    cuts = set(documents.tolist())
    for first, last in pairwise(documents.tolist()):
        for start in range(first, last):
            if (stop := max(too_far[start], start + 2)) <= last:
                cuts.add(start + 1 + int(keys[start + 1 : stop].argmax()))
    return np.array(sorted(cuts))
