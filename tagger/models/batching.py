"""Sentences are converted and decoded in batches that fit the processor's cache."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from tagger.corpus import Corpus
from tagger.data import pylists
from tagger.data.arrays import Array, batches, run_offsets
from tagger.data.arrow import is_arrow
from tagger.data.sentences import Sentences, number_documents
from tagger.data.strings import Strings
from tagger.models.inputs import DocumentIds, SentencesLike
from tagger.runtime.threads import thread_count

_MIN_THREAD_TOKENS = 4096


def plan_batches(offsets: Array, documents: Array | None, only: slice | None, size: int) -> list[slice]:
    """Return runs of all sentences, or of those in `only`, with `size` tokens or so few that each thread gets one.

    A run starts with a document where it can, since the context of a cut document is scored on both sides of the cut.
    """
    first, stop, _ = (only or slice(None)).indices(len(offsets) - 1)
    wanted = offsets[first : stop + 1] - offsets[first] if only else offsets
    if wanted[-1] > _MIN_THREAD_TOKENS:
        size = min(size, max(_MIN_THREAD_TOKENS, wanted[-1] // thread_count() + 1))
    cuts = [rows.start for rows in batches(wanted, size)[1:]]
    if cuts and documents is not None:
        starts = run_offsets(documents[first:stop])
        earlier = starts[starts.searchsorted(cuts, "right") - 1]
        is_near = (earlier > 0) & (wanted[cuts] - wanted[earlier] < size // 4)
        cuts = sorted(set(np.where(is_near, earlier, cuts).tolist()))
    return [slice(first + start, first + end) for start, end in pairwise([0, *cuts, len(wanted) - 1])]


def batch_reader(
    sentences: SentencesLike, ids: DocumentIds | None
) -> tuple[Array, Array | None, Callable[[slice], Sentences]]:
    """Return the sentences' offsets, each one's document, and a function that converts a run of them."""
    if type(sentences) is not list and (isinstance(sentences, Corpus | Sentences) or is_arrow(sentences)):
        whole = Sentences.of(sentences.sentences if isinstance(sentences, Corpus) else sentences, ids)
        return whole.offsets, whole.documents, whole.take
    lists, offsets = pylists.measure(sentences)
    documents = None if ids is None else number_documents(ids, len(lists))

    def take(rows: slice) -> Sentences:
        part = offsets[rows.start : rows.stop + 1] - offsets[rows.start] if len(lists) > 1 else offsets
        tokens = Strings.from_packed(*pylists.flatten(lists[rows], part[-1], rows.start))
        return Sentences(tokens, part, None if documents is None else documents[rows])

    return offsets, documents, take
