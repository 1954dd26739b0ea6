"""Sentences are converted and decoded in batches that fit the processor's cache."""

from collections.abc import Callable

from tagger.corpus import Corpus
from tagger.data import pylists
from tagger.data.arrays import Array, batches
from tagger.data.arrow import is_arrow
from tagger.data.sentences import Sentences, number_documents
from tagger.data.strings import Strings
from tagger.models.inputs import DocumentIds, SentencesLike
from tagger.runtime.threads import thread_count

_MIN_THREAD_TOKENS = 4096


def plan_batches(offsets: Array, only: slice | None, size: int) -> list[slice]:
    """Return runs of all sentences, or of those in `only`, with `size` tokens or so few that each thread gets one."""
    first, stop, _ = (only or slice(None)).indices(len(offsets) - 1)
    wanted = offsets[first : stop + 1] - offsets[first] if only else offsets
    if wanted[-1] > _MIN_THREAD_TOKENS:
        size = min(size, max(_MIN_THREAD_TOKENS, wanted[-1] // thread_count() + 1))
    return [slice(first + rows.start, first + rows.stop) for rows in batches(wanted, size)]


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
