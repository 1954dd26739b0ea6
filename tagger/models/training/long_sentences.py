"""Very long sentences are split for training, since weights move once a sentence and overshoot on a whole document."""

from dataclasses import replace

import numpy as np

from tagger.corpus import Corpus
from tagger.data.arrays import row_of, row_starts
from tagger.data.sentences import Sentences
from tagger.data.tag_set import TagSet

_LONGEST, _PART = 512, 128  # tokens


def split_long_sentences(corpus: Corpus) -> Corpus:
    """Return the same tokens in the same order, in shorter sentences. No entity is split."""
    tokens, offsets, documents = corpus.sentences.tokens, corpus.sentences.offsets, corpus.sentences.documents
    is_long = np.diff(offsets) > _LONGEST
    if not is_long.any():
        return corpus
    owners, labels = row_of(offsets), corpus.tags.ids
    is_inside = TagSet.is_inside(labels) & corpus.tag_set.has_spans
    possible = np.flatnonzero(is_long[owners] & ~is_inside)
    starts = np.union1d(row_starts(offsets), possible[np.diff(possible // _PART, prepend=-1) > 0])
    offsets, owners = np.append(starts, len(labels)), owners[starts]
    return replace(
        corpus,
        sentences=Sentences(tokens, offsets, None if documents is None else documents[owners]),
        tags=replace(corpus.tags, offsets=offsets),
        written=replace(corpus.written, offsets=offsets),
        origin_ids=corpus.origin_ids[owners],
        texts=None,
        paragraph_starts=None,
    )
