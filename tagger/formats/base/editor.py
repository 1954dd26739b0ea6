"""How a format gives all the text of a file as named fields, and writes the file back with some of it replaced."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import IO, Any, Protocol, TypeVar

import numpy as np

from tagger.data.arrays import Array
from tagger.data.strings import Strings
from tagger.formats.base.edits import Edits
from tagger.formats.base.source import Source
from tagger.text.offsets import continuation_bytes, in_code_points

IS_IN_WORD = np.array([byte > 127 or chr(byte).isalnum() for byte in range(256)])
"""This says whether each byte of UTF-8 can be part of a word."""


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


def number_names(names: Iterable[str]) -> tuple[Array, tuple[str, ...]]:
    """Return a batch's `columns` and `names`, given each field's name."""
    places: dict[str, int] = {}
    return np.array([places.setdefault(name, len(places)) for name in names], np.int64), tuple(places)


def one_document(fields: Sequence[Any]) -> tuple[Strings, Array, Array, Array, tuple[str, ...]]:
    """Return the first arguments of a batch, given fields that each have a `text`, a `kind` and a `name`."""
    lines = Strings.from_list(f"{each.text}\n" for each in fields)
    texts = Strings(lines.data, lines.starts, lines.ends - 1)
    kinds = np.array([each.kind for each in fields], np.uint8)
    return texts, kinds, np.zeros(len(fields), np.int64), *number_names(each.name for each in fields)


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
