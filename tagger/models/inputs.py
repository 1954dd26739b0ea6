"""This module names the types that the public functions take, and checks the texts that they are given."""

import sys
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from typing import TYPE_CHECKING, Any, TypeAlias, Union

from tagger.corpus import Corpus
from tagger.data.arrow import is_arrow
from tagger.data.sentences import Sentences
from tagger.features.rules.matching import RulesLike as RulesLike
from tagger.runtime.errors import InputError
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


def texts_and_index(texts: Any) -> tuple[Any, Any]:
    """Return the texts, as an Arrow array or as a list with None for the missing, and a pandas Series' index."""
    pandas = sys.modules.get("pandas")  # Nobody holds a Series unless it is imported.
    if pandas and isinstance(texts, pandas.Series):
        return [None if gap else text for text, gap in zip(texts.tolist(), texts.isna(), strict=True)], texts.index
    if is_arrow(texts):
        kind = getattr(texts.type, "index_type", None) and texts.type.value_type
        if str(kind or texts.type) not in ("string", "large_string", "string_view", "null"):
            raise InputError(f"tag takes an Arrow array of strings, not of {texts.type}; for tokens, use predict")
        return texts, None
    is_table = hasattr(texts, "columns") or hasattr(texts, "column_names")
    if is_table or isinstance(texts, bytes | bytearray | Mapping | Set) or not isinstance(texts, Iterable):
        remedy = "; give its column of texts" if is_table else ""
        raise InputError(f"tag takes raw text as a str, or a list of them, not a {type(texts).__name__}{remedy}")
    missing = pandas.NA if pandas else None
    return [None if text is missing or (isinstance(text, float) and text != text) else text for text in texts], None
