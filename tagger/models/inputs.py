"""This module names the types that the public functions take, and reads sentences in batches."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, TypeAlias, Union

from tagger.corpus import Corpus
from tagger.data import pylists
from tagger.data.arrays import Array
from tagger.data.arrow import is_arrow
from tagger.data.sentences import Sentences, number_documents
from tagger.data.strings import Strings
from tagger.features.rules.matching import RulesLike as RulesLike
from tagger.runtime.files import PathLike

if TYPE_CHECKING:
    import datasets
    import pandas as pd
    import pyarrow as pa

ArrowArray: TypeAlias = Union["pa.Array", "pa.ChunkedArray"]
SentencesLike: TypeAlias = Iterable[Sequence[str]] | Sentences | Corpus | ArrowArray
TagsLike: TypeAlias = Iterable[Sequence[str | None]] | ArrowArray
CorpusLike: TypeAlias = Union[Corpus, PathLike, "datasets.Dataset", "datasets.DatasetDict"]
DevLike: TypeAlias = CorpusLike | tuple[SentencesLike, TagsLike]
TextsLike: TypeAlias = Union[Iterable[str | None], "pd.Series", ArrowArray]
DocumentIds: TypeAlias = Iterable[Hashable]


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
