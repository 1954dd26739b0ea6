"""What is searched for names, whatever file it came from."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tagger.data.arrays import Array, offsets_of
from tagger.data.strings import Strings
from tagger.formats.base.editor import FieldBatch


class Cells(NamedTuple):
    texts: Strings
    """Slices of one buffer, in order."""
    documents: Array
    """(texts,): those with the same number share their names and placeholders."""
    prose: Strings
    """The slices, in order, that the model reads. The rest is searched only for rules and for names found here."""
    is_doubtful: Array
    """(prose,): whether it may well be a heading or code, so that the model has to be surer."""
    columns: Array | None = None
    """(prose,): in a table, each one's place in `headings`."""
    headings: tuple[str, ...] = ()

    @staticmethod
    def of_documents(texts: Strings) -> "Cells":
        return Cells(texts, np.arange(len(texts)), texts, np.zeros(len(texts), bool))

    def document_at(self, places: Array) -> Array:
        return self.documents[np.searchsorted(self.texts.starts, places, "right") - 1]


class Edits(NamedTuple):
    """The bytes `starts[i]:ends[i]` become `texts[i]`. They do not overlap."""

    starts: Array
    ends: Array
    texts: list[bytes]

    def apply(self, data: bytes) -> bytes:
        order = np.argsort(self.starts, kind="stable")
        kept = zip([0, *self.ends[order].tolist()], [*self.starts[order].tolist(), len(data)], strict=True)
        texts = [*(self.texts[i] for i in order.tolist()), b""]
        return b"".join(
            part for (start, end), text in zip(kept, texts, strict=True) for part in (data[start:end], text)
        )

    def apply_to(self, texts: Strings) -> Strings:
        """The same slices of the edited buffer. The edits are in order."""
        growth = offsets_of(np.fromiter(map(len, self.texts), np.int64) - (self.ends - self.starts))
        starts, ends = (edges + growth[np.searchsorted(self.starts, edges)] for edges in (texts.starts, texts.ends))
        return Strings(self.apply(texts.data.tobytes()), starts, ends)


Find = Callable[[Cells], Edits]


def find_in_cells(finder: Any, cells: Cells) -> Edits:
    """Return the edits for the formats that have no editor yet."""
    if not hasattr(finder, "survey"):
        return finder.find(cells)
    batch = FieldBatch.of_texts(cells.texts)
    batch.documents = cells.documents
    if cells.columns is not None:
        batch.columns, batch.names, batch.kinds = cells.columns, cells.headings, 2 * cells.is_doubtful.astype(np.uint8)
    starts, ends, texts = finder.find(batch, finder.survey([batch])).edits
    return Edits(starts, ends, [text.encode() for text in texts.to_list()])
