"""Documents in files: finding them by their ids, and knowing where to mark them."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.data.sentences import Sentences

DOCUMENT_NAME = re.compile(r"doc(ument)?[ _.-]?(id|idx|index|no|nr|num(ber)?|#)", re.IGNORECASE)


def document_column(names: Iterable[str]) -> str | None:
    return next(filter(DOCUMENT_NAME.fullmatch, names), None)


def document_ids_in(records: list[dict[str, Any]]) -> list[Any] | None:
    """Return each record's document id, if the first or the last record has a field for them."""
    key = document_column([*records[0], *records[-1]])
    return [record.get(key) for record in records] if key else None


def documents_from_starts(starts: Array, sentence_count: int) -> Array:
    """Return each sentence's document, given the sentences that open one, which may repeat or lie past the last."""
    opens = np.zeros(sentence_count + 1, bool)
    opens[starts] = True
    opens[0] = False
    return np.cumsum(opens[:-1])


class DocumentIds:
    """This numbers the runs of equal ids in a stream. A missing id goes on with the document before it."""

    def __init__(self) -> None:
        self._last: Any = None
        self._number = -1

    def number(self, ids: list[Any]) -> Array:
        numbers = []
        for value in ids:
            if self._number < 0 or value not in (self._last, None, ""):
                self._last = value
                self._number += 1
            numbers.append(self._number)
        return np.array(numbers, np.int64)


class DocumentMarks(NamedTuple):
    numbers: Array
    """This int64 (sentences,) has each one's document, counted from 0 through the whole output."""
    opens: Array
    """This bool (sentences,) says whether each is its document's first."""


class DocumentCounter:
    """This follows the documents of one output. There are no marks until it is known to hold more than one."""

    def __init__(self, has_several: bool = False) -> None:
        self._has_several = has_several
        self._count = 0
        self._last: int | None = None

    def start_source(self) -> None:
        self._last = None

    def marks(self, sentences: Sentences) -> DocumentMarks | None:
        """Return the marks for the next sentences. Those without documents count as one."""
        if not len(sentences):
            return None
        documents = np.zeros(len(sentences), np.int64) if sentences.documents is None else sentences.documents
        opens = np.append(self._last is None or documents[0] != self._last, documents[1:] != documents[:-1])
        numbers = self._count + np.cumsum(opens) - 1
        self._last = int(documents[-1])
        self._count = int(numbers[-1]) + 1
        return DocumentMarks(numbers, opens) if self._has_several or self._count > 1 else None
