"""`Documents` are many tagged texts."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, overload

import numpy as np

from tagger.data.prediction import Prediction
from tagger.data.spans import Spans
from tagger.formats.base.listing import entity_columns, scored_spans, value_columns
from tagger.results.document import Document, Entity, Sentence
from tagger.runtime.lazy import lazy
from tagger.text import Passage

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    import pyarrow as pa


class Documents(Sequence[Document]):
    """This holds a `Document` for each text, in order. That of a missing text is empty."""

    def __init__(self, whole: Document, count: int, index: "pd.Index | None" = None) -> None:
        self._whole = whole
        self._count = count
        self._index = index

    def __len__(self) -> int:
        return self._count

    @overload
    def __getitem__(self, which: int) -> Document: ...
    @overload
    def __getitem__(self, which: slice) -> list[Document]: ...
    def __getitem__(self, which: int | slice) -> Document | list[Document]:
        if isinstance(which, slice):
            return [self[number] for number in range(self._count)[which]]
        number = range(self._count)[which]
        return _BatchDocument(self._whole, *(slice(edges[number], edges[number + 1]) for edges in self._edges))

    def to_arrow(self) -> "pa.Table":
        """Return a row for each entity or, where the tags are not spans, each token. `row` is its text's position."""
        import pyarrow as pa

        whole = self._whole
        values = {} if whole.prediction.spans is None else value_columns(whole.values)
        return pa.table(entity_columns(whole.passage, whole.prediction) | values)

    def to_pandas(self) -> "pd.DataFrame":
        """Return `to_arrow` as a frame. Where the texts were a Series, each row has its text's index."""
        frame = self.to_arrow().to_pandas()
        if self._index is not None:
            frame.index = self._index.take(frame["row"].to_numpy())
        return frame

    def to_polars(self) -> "pl.DataFrame":
        """Return `to_arrow` as a frame of Polars, which is installed separately."""
        import polars as pl

        return pl.DataFrame(self.to_arrow())

    @lazy
    def _edges(self) -> tuple[list[int], list[int], list[int]]:
        """Return each text's first sentence, token and scored span."""
        passage = self._whole.passage
        sentences = np.searchsorted(np.asarray(passage.rows), np.arange(self._count + 1))
        tokens = passage.sentences.offsets[sentences]
        spans = np.searchsorted(scored_spans(self._whole.prediction).starts, tokens)
        return sentences.tolist(), tokens.tolist(), spans.tolist()

    def __repr__(self) -> str:
        return f"<Documents: {self._count:,} texts, {len(self._whole.passage.sentences.tokens):,} tokens>"


class _BatchDocument(Document):
    """This is one text of a batch. Python's objects are made for the whole batch at once, which is far quicker."""

    def __init__(self, whole: Document, sentences: slice, tokens: slice, spans: slice) -> None:
        self.day_first = whole.day_first
        self._whole = whole
        self._sentences = sentences
        self._tokens = tokens
        self._spans = spans

    @lazy
    def entities(self) -> list[Entity]:
        return self._whole.entities[self._spans]

    @lazy
    def tokens(self) -> list[str]:
        return self._whole.tokens[self._tokens]

    @lazy
    def tags(self) -> list[str]:
        return self._whole.tags[self._tokens]

    @lazy
    def sentences(self) -> list[Sentence]:
        return self._whole.sentences[self._sentences]

    @lazy
    def passage(self) -> Passage:
        return self._whole.passage.take(self._sentences)

    @lazy
    def prediction(self) -> Prediction:
        whole = self._whole.prediction
        tags = whole.tags.take(self._sentences)
        return Prediction(
            tags,
            None if whole.spans is None else Spans.of(tags),
            whole.probabilities[self._spans],
            whole.confidences[self._spans],
            whole.log_scores[self._sentences],
            None if whole.marginals is None else whole.marginals[self._tokens],
            whole.alternatives and whole.alternatives.take(self._sentences),
        )
