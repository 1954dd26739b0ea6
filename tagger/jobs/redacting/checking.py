"""Reading a redacted file back before it is kept: its structure is the input's, and nothing that was found is in it."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.data.keys import KeyTable, combine, find, fingerprint
from tagger.data.strings import Strings
from tagger.formats.base.editor import IS_IN_WORD, FieldBatch
from tagger.formats.base.edits import Edits
from tagger.runtime.errors import InputError
from tagger.runtime.jit import inline, kernel
from tagger.runtime.spool import Spool

_PLACEHOLDER = re.compile(rb"\[[^\[\]\s]+ \w+\\?\]|\b[A-Z_]+-\d+")
_LONGEST_PLACEHOLDER = 80  # bytes
_SHORTEST_VALUE, _LONGEST_VALUE = 3, 250  # bytes


class Values(NamedTuple):
    """These texts must be gone from their documents. They are hashed, since they wait on a disk. Each is (values,)."""

    documents: Array
    first_word_keys: Array
    keys: Array

    @staticmethod
    def of(texts: Strings, documents: Array) -> "Values":
        first_word_keys, keys = np.empty((2, len(texts)), np.int64)
        documents = documents.astype(np.int64)
        _hash_values(texts.data, texts.starts, texts.ends, documents, IS_IN_WORD, first_word_keys, keys)
        return Values(documents, first_word_keys, keys)

    @staticmethod
    def removed_by(edits: Edits, is_certain: Array, batch: FieldBatch) -> "Values":
        """Return what the edits replace, but for a doubtful text that the finder has left elsewhere on purpose."""
        texts = Strings(batch.texts.data, edits.starts, edits.ends)
        values = Values.of(texts, batch.documents[batch.fields_at(edits.starts)])
        is_checked = is_certain.copy()
        if not is_certain.all():
            left = values.take(~is_certain).find(edits.apply_to(batch.texts), batch.documents)
            is_checked |= ~np.isin(values.keys, left[:, 2])
        return values.take(is_checked & (edits.ends - edits.starts >= _SHORTEST_VALUE))

    def take(self, which: Array) -> "Values":
        return Values(*(column[which] for column in self))

    def find(self, texts: Strings, documents: Array) -> Array:
        """Return (matches, 3): the start, end and key of each value that stands as whole words in its document."""
        if not len(self.keys):
            return np.zeros((0, 3), np.int64)
        tables = KeyTable.of(np.unique(self.first_word_keys)), KeyTable.of(np.unique(self.keys))
        documents = documents.astype(np.int64)
        room = 16
        while True:
            matches = np.empty((room, 3), np.int64)
            count = _find_values(*tables, texts.data, texts.starts, texts.ends, documents, IS_IN_WORD, matches)
            if count <= room:
                return matches[:count]
            room = count


@inline
def _word_end(data: Array, at: int, end: int, is_in_word: Array) -> int:
    """Return the end of the word that starts at `at`. Any other byte counts as a word of its own."""
    stop = at + 1
    while stop < end and is_in_word[data[at]] and is_in_word[data[stop]]:
        stop += 1
    return stop


@kernel
def _hash_values(
    data: Array, starts: Array, ends: Array, documents: Array, is_in_word: Array, first_word_keys: Array, keys: Array
) -> None:
    for i in range(len(starts)):
        stop = _word_end(data, starts[i], ends[i], is_in_word)
        first_word_keys[i] = combine(documents[i], fingerprint(data, starts[i], stop))
        keys[i] = combine(documents[i], fingerprint(data, starts[i], ends[i]))


@kernel
def _find_values(
    firsts: KeyTable,
    values: KeyTable,
    data: Array,
    starts: Array,
    ends: Array,
    documents: Array,
    is_in_word: Array,
    matches: Array,
) -> int:
    """Fill in as many matches as there is room for, and return the count of all."""
    count = 0
    for i in range(len(starts)):
        stop = starts[i]
        while stop < ends[i]:
            start = stop
            stop = _word_end(data, start, ends[i], is_in_word)
            word = find(firsts, combine(documents[i], fingerprint(data, start, stop)))
            if word < 0 or (start > starts[i] and is_in_word[data[start - 1]]):
                continue
            for end in range(stop, min(ends[i], start + _LONGEST_VALUE) + 1):
                if end < ends[i] and is_in_word[data[end]]:
                    continue
                key = combine(documents[i], fingerprint(data, start, end))
                if find(values, key) >= 0:
                    if count < len(matches):
                        matches[count, 0], matches[count, 1], matches[count, 2] = start, end, key
                    count += 1
    return count


class OutputCheck:
    """A check is told of each batch of the input, and then reads the output's. Its memory does not grow."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        """The values of each batch wait here for the output."""
        self._digests: defaultdict[str, Any] = defaultdict(hashlib.sha256)
        """The digest of each aspect of the input's structure."""
        self._of_header = _no_values()

    def expect(self, batch: FieldBatch, removed: Values) -> None:
        for aspect, part in batch.structure.items():
            self._digests[aspect].update(part)
        self._of_header = _concat(self._of_header, removed.take(removed.documents < 0))
        if len((of_rows := removed.take(removed.documents >= 0)).keys):
            self._spool.put(of_rows)

    def verify(self, output: Iterable[FieldBatch]) -> None:
        """Raise an InputError that says what is wrong with the output, and shows none of its text."""
        spooled = self._spool.drain()
        digests: defaultdict[str, Any] = defaultdict(hashlib.sha256)
        waiting = _no_values()
        for batch in output:
            for aspect, part in batch.structure.items():
                digests[aspect].update(part)
            last = batch.documents.max(initial=-1)
            while waiting.documents.max(initial=-1) < last and (values := next(spooled, None)):
                waiting = _concat(waiting, values)
            _refuse_leftovers(batch, _concat(self._of_header, waiting.take(waiting.documents <= last)))
            waiting = waiting.take(waiting.documents > last)
        aspects = {**self._digests, **digests}
        if differences := [each for each in aspects if self._digests[each].digest() != digests[each].digest()]:
            raise InputError(f"the redacted copy would not have the same {' and '.join(differences)}")


def _refuse_leftovers(batch: FieldBatch, removed: Values) -> None:
    for start, end, _ in removed.find(batch.texts, batch.documents).tolist():
        first = max(start - _LONGEST_PLACEHOLDER, 0)
        placeholders = _PLACEHOLDER.finditer(batch.texts.data[first : end + _LONGEST_PLACEHOLDER].tobytes())
        if any(found.start() <= start - first < found.end() for found in placeholders):  # Someone may be called PER.
            continue
        document = int(batch.documents[batch.fields_at(np.array([start]))[0]])
        place = f" in row {document}" if document > 0 else ""
        raise InputError(f"something that was found{place} would still be in the redacted copy")


def _no_values() -> Values:
    return Values(*np.zeros((3, 0), np.int64))


def _concat(first: Values, second: Values) -> Values:
    return Values(*map(np.append, first, second))
