"""This module keeps tokenised sentences as flat arrays."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from tagger.data import pylists
from tagger.data.arrays import Array, join_offsets, row_of, run_offsets
from tagger.data.arrow import is_arrow, without_views
from tagger.data.rows import Rows
from tagger.data.strings import Strings
from tagger.runtime.errors import InputError
from tagger.runtime.lazy import lazy

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(eq=False, repr=False)
class Sentences(Rows):
    tokens: Strings
    offsets: Array
    documents: Array | None = None
    """(sentences,) int64. This numbers each sentence's document, which is a run of sentences with one number.

    Numbers, unlike offsets, survive any choice of sentences and any cut of a stream. Without them each stands alone.
    """
    spaces: Strings | None = None
    """(tokens,). This is the white space after each token, where the tokens were cut from raw text."""

    @staticmethod
    def of(sentences: Any, documents: Any = None) -> "Sentences":
        """Convert lists of lists of str, or an Arrow array of lists of strings.

        `documents` has an id for each sentence.
        """
        if documents is not None:
            plain = Sentences.of(sentences)
            return replace(plain, documents=number_documents(documents, len(plain)))
        if isinstance(sentences, Sentences):
            return sentences
        if is_arrow(sentences):
            return Sentences._from_arrow(without_views(sentences))
        rows, offsets = pylists.measure(sentences)
        return Sentences(Strings.from_packed(*pylists.flatten(rows, offsets[-1])), offsets)

    @staticmethod
    def _from_arrow(array: "pa.Array | pa.ChunkedArray") -> "Sentences":
        import pyarrow as pa

        if isinstance(array, pa.ChunkedArray):
            chunks = array.chunks or [pa.array([], array.type)]
            return Sentences.concat([Sentences._from_arrow(chunk) for chunk in chunks])
        lists = pa.types.is_list(array.type) or pa.types.is_large_list(array.type)
        item = array.type.value_type if lists else None
        if item is not None and pa.types.is_dictionary(item):
            item = item.value_type
        if item not in (pa.string(), pa.large_string(), pa.null()):
            raise InputError(f"expected an Arrow array of list<string>, a list for each sentence, not {array.type}")
        tokens = array.flatten()
        if array.null_count or tokens.null_count:
            raise InputError("the Arrow array holds a null sentence or token")
        strings = Strings.from_arrow(tokens)
        if not strings.are_utf8():
            raise InputError("the Arrow array holds a token that is not UTF-8")
        offsets = array.offsets.to_numpy().astype(np.int64) if len(array) else np.zeros(1, np.int64)
        return Sentences(strings, offsets - offsets[0])

    @staticmethod
    def concat(parts: "list[Sentences]") -> "Sentences":
        """Join the parts. No document runs on from one part into the next."""
        if len(parts) == 1:
            return parts[0]
        joined = Sentences(Strings.concat([p.tokens for p in parts]), join_offsets([p.offsets for p in parts]))
        if any(part.documents is not None for part in parts):
            joined.documents = row_of(join_offsets([part.document_offsets() for part in parts]))
        spaces = [part.spaces for part in parts if part.spaces is not None]
        if len(spaces) == len(parts):
            joined.spaces = Strings.concat(spaces)
        return joined

    @lazy
    def word_types(self) -> tuple[Strings, Array]:
        """Return the distinct words, and each token's number among them."""
        return self.tokens.distinct()

    def document_offsets(self) -> Array:
        """Return offsets such that document d is the sentences `offsets[d]:offsets[d + 1]`."""
        return np.arange(len(self) + 1) if self.documents is None else run_offsets(self.documents)

    def take(self, rows: slice | Array) -> "Sentences":
        if isinstance(rows, slice) and rows == slice(0, len(self)):
            return self
        taken = super().take(rows)
        if self.documents is not None:
            taken.documents = self.documents[rows]
        return taken

    def _select(self, elements: slice | Array, offsets: Array) -> "Sentences":
        spaces = None if self.spaces is None else self.spaces.take(elements)
        return Sentences(self.tokens.take(elements), offsets, spaces=spaces)

    def to_lists(self) -> list[list[str]]:
        words, ids = self.tokens.distinct()
        return pylists.nest(words.to_list(), ids, self.offsets)


def number_documents(ids: Any, sentence_count: int) -> Array:
    """Number the runs of equal ids."""
    ids = np.asarray(ids if hasattr(ids, "__len__") else list(ids), object)
    if ids.shape != (sentence_count,):
        raise InputError(f"documents must hold an id for each of the {sentence_count:,} sentences, such as [0, 0, 1]")
    return row_of(run_offsets(ids))
