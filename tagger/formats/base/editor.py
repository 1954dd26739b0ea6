"""How a format gives all the text of a file as named fields, and writes the file back with some of it replaced."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from typing import IO, Protocol, TypeVar

import numpy as np

from tagger.data.arrays import Array
from tagger.data.strings import Strings
from tagger.formats.base.edits import Edits
from tagger.formats.base.source import Source
from tagger.text.offsets import continuation_bytes, in_code_points


class FieldKind(IntEnum):
    SHOWN = 0
    """Text that a reader sees, such as running text, a cell or a JSON string."""
    HIDDEN = 1
    """Text that a reader does not see, such as an attribute, a script, a comment or metadata."""
    KEY = 2
    """The name of other fields, such as a heading or a JSON key."""
    NUMBER = 3
    """A number or a date that is stored as one. It is replaced whole, and by digits, so that it keeps its type."""


@dataclass(eq=False)
class FieldBatch:
    """The fields of some whole documents. Every byte of a file is in a field, or is the format's own syntax.

    A format's subclass adds what it needs to write the batch back.
    """

    texts: Strings
    """The fields' decoded texts, as slices of one UTF-8 buffer, in order and without overlaps."""
    kinds: Array
    """(fields,): each field's `FieldKind`."""
    documents: Array
    """(fields,): the row or record, from 0 in the file, or -1 for a table's header and metadata.

    A document's fields share their placeholders. They are all in one batch, and a later batch has higher numbers.
    """
    columns: Array
    """(fields,): the place of each field's name in `names`."""
    names: tuple[str, ...] = ("",)
    """Headings, keys or attributes' names. A name means the same in every batch, and running text has the name ""."""
    structure: dict[str, bytes] = field(default_factory=dict)
    """What no edit may change, under a plural noun for messages, such as "rows", "types" or "links".

    The bytes under one noun are compared after those of all batches are joined, so batches may be cut anywhere.
    """

    @staticmethod
    def of_texts(texts: Strings, kind: FieldKind = FieldKind.SHOWN) -> "FieldBatch":
        """Return a batch in which each text is a document with one unnamed field."""
        count = len(texts)
        return FieldBatch(texts, np.full(count, kind, np.uint8), np.arange(count), np.zeros(count, np.int64))

    def fields_at(self, places: Array) -> Array:
        """Return the field that holds each of these bytes of the buffer."""
        return np.searchsorted(self.texts.starts, places, "right") - 1

    def row_numbers(self, fields: Array) -> Array:
        """Return the row that a log gives for each of these fields, or -1."""
        return self.documents[fields]

    def offsets(self, edits: Edits) -> tuple[Array, Array]:
        """Return where edits start and end as `tag` counts: in characters, and by default from their field's start."""
        continuations = continuation_bytes(self.texts.data.tobytes())
        origins = in_code_points(self.texts.starts[self.fields_at(edits.starts)], continuations)
        starts, ends = (in_code_points(places, continuations) - origins for places in (edits.starts, edits.ends))
        return starts, ends


Batch = TypeVar("Batch", bound=FieldBatch)


class Editor(Protocol[Batch]):
    """An editor reads and writes one file, and holds what was guessed about it, such as a table's header."""

    def read(self, source: Source) -> Iterator[Batch]:
        """Yield all the fields, in batches of about a megabyte where the documents are smaller than that.

        It is called with a fresh source for each pass over the input, and then with the output, to check that.
        """

    def write(self, edited: Iterator[tuple[Batch, Edits]], source: Source, output: IO[bytes]) -> None:
        """Write the file from the batches that `read` gave for `source`, with the edits of each one's buffer.

        An edit lies within one field, and its text is plain: the format escapes it.
        """
