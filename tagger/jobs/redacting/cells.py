"""What is searched for names, whatever file it came from."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tagger.data.arrays import Array, offsets_of
from tagger.data.strings import Strings
from tagger.formats.base.editor import FieldBatch
from tagger.formats.base.edits import Edits as FieldEdits
from tagger.jobs.redacting.findings import Findings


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


def make_finder(model: Any, *arguments: Any, ignore: Any, key: Any) -> Any:
    """Return a finder that takes batches of fields."""
    from tagger.jobs.redacting.finding import Finder

    if hasattr(Finder, "survey"):
        return Finder(model, *arguments, ignore=ignore, key=key)
    return _FieldFinder(Finder(model, *arguments))


class _FieldFinder:
    def __init__(self, finder: Any) -> None:
        self.finder, self.model = finder, finder.model

    def settings(self) -> dict[str, Any]:
        return vars(self.finder) | {"model": self.model.digest(), "rules": self.finder.rules.digest}

    def survey(self, batches: Any) -> None:
        return None

    def find(self, batch: FieldBatch, survey: None) -> Findings:
        columns = batch.columns if len(batch.names) > 1 else None
        cells = Cells(batch.texts, batch.documents + 1, batch.texts, batch.kinds > 0, columns, batch.names)
        starts, ends, texts = self.finder.find(cells) if len(batch.texts) else (*np.zeros((2, 0), np.int64), [])
        edits = FieldEdits(starts, ends, Strings.from_list(map(bytes.decode, texts)))
        zeros = np.zeros(len(starts), np.int64)
        return Findings(edits, [""], zeros, ["model"], zeros, zeros > 0)
