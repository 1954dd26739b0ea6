"""The public functions take these types."""

from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, TypeAlias, Union

from tagger.corpus import Corpus
from tagger.data.sentences import Sentences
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
