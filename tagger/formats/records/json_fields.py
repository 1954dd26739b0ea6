"""Every key, string and number of a JSON file as a field. They are edited in place, so all else stays as written."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

import numpy as np

from tagger.data import render
from tagger.data.arrays import Array
from tagger.data.keys import distinct
from tagger.data.strings import Strings
from tagger.formats.base.editor import FieldBatch, FieldKind
from tagger.formats.base.edits import Edits
from tagger.formats.base.escapes import JSON_ESCAPE, unescaping
from tagger.formats.base.fields import nested_name
from tagger.formats.base.source import Source
from tagger.formats.records.json_records import json_blocks
from tagger.runtime.errors import option
from tagger.runtime.jit import kernel

_BATCH_SIZE = 1 << 20  # characters
_QUOTE, _BACKSLASH, _COLON, _MINUS, _ZERO, _NINE = b'"\\:-09'
_OPEN_OBJECT, _CLOSE_OBJECT, _OPEN_LIST, _CLOSE_LIST = b"{}[]"
_IS_IN_NUMBER = np.isin(np.arange(256), [*b"+-.0123456789eE"])
_STRING, _KEY, _NUMBER = int(FieldKind.SHOWN), int(FieldKind.KEY), int(FieldKind.NUMBER)


@dataclass(eq=False, kw_only=True)
class JsonBatch(FieldBatch):
    source: bytes
    unescapes: Edits
    parents: Array
    """(fields,): where in the source the object or list that holds each field starts."""


class JsonEditor:
    """A document is a line's value, or an element of the file's one list. A value is named by its last two keys."""

    def read(self, source: Source) -> Iterator[JsonBatch]:
        first_document = 0
        advice = f"; to take the file as plain text, say {option('format', 'text')}"
        for block in json_blocks(source.blocks_of_lines(_BATCH_SIZE), source, _BATCH_SIZE, advice):
            yield _batch_of(block.text, block.starts, first_document)
            first_document += len(block.values)

    def write(self, edited: Iterator[tuple[JsonBatch, Edits]], source: Source, output: IO[bytes]) -> None:
        source.write_back((_edit(batch, edits) for batch, edits in edited), output)


def _batch_of(text: str, value_starts: list[int], first_document: int) -> JsonBatch:
    source = text.encode()
    data = np.frombuffer(source, np.uint8)
    document_starts = np.array(value_starts, np.int64)
    if not source.isascii():
        document_starts = np.flatnonzero(data & 0xC0 != 0x80)[document_starts]
    room = len(value_starts) + sum(map(source.count, b",:[{")) + 1  # A token opens a value or follows one of these.
    tokens = np.empty((5, room), np.int64)
    stack = np.empty((source.count(b"{") + source.count(b"[") + 1, 2), np.int64)
    starts, ends, kinds, keys, parents = tokens[:, : _tokenise(data, _IS_IN_NUMBER, stack, tokens)]

    unescapes = unescaping(source, JSON_ESCAPE)
    texts = unescapes.apply_to(Strings(source, starts, ends))
    is_key = kinds == FieldKind.KEY
    words, word_ids = texts.take(is_key).distinct()
    spelled = ["", *words.to_list()]
    ids = np.zeros(len(texts) + 1, np.int64)  # The last one stands for no key.
    ids[:-1][is_key] = word_ids + 1
    own_keys = np.where(is_key, -1, keys)
    outer_ids, own_ids = ids[np.append(keys, -1)[own_keys]], ids[own_keys]
    columns, firsts = distinct(outer_ids * len(spelled) + own_ids)
    names = (nested_name(spelled[outer_ids[first]], spelled[own_ids[first]]) for first in firsts.tolist())
    is_repeated_key = np.ones(len(word_ids), bool)
    is_repeated_key[distinct(parents[is_key] * len(words) + word_ids)[1]] = False
    syntax = Strings(source, np.append(0, ends), np.append(starts, len(source))).packed()[0]
    return JsonBatch(
        texts,
        kinds.astype(np.uint8),
        first_document + np.searchsorted(document_starts, starts, "right") - 1,
        columns.astype(np.int64),
        tuple(names),
        {"records and types": syntax.tobytes(), "keys": is_repeated_key.tobytes()},
        source=source,
        unescapes=unescapes,
        parents=parents.copy(),
    )


@kernel
def _tokenise(data: Array, is_in_number: Array, stack: Array, tokens: Array) -> int:
    """Find the strings and numbers in some valid JSON values, and return their count.

    `tokens` is (5, room): each one's start, end and `FieldKind`, the key that it is under or -1, and its parent's
    start. `stack` is (room, 2): the key and the parent around each open object or list.
    """
    count = depth = at = 0
    key = parent = -1
    while at < len(data):
        byte = data[at]
        start = at
        at += 1
        if byte == _OPEN_OBJECT or byte == _OPEN_LIST:  # noqa: SIM109
            stack[depth, 0], stack[depth, 1] = key, parent
            depth += 1
            parent = start
        elif byte == _CLOSE_OBJECT or byte == _CLOSE_LIST:  # noqa: SIM109
            if depth:  # The file's own list may have been opened in an earlier block.
                depth -= 1
                key, parent = stack[depth, 0], stack[depth, 1]
        elif byte == _COLON:
            key = count - 1
            tokens[2, key], tokens[3, key] = _KEY, stack[depth - 1, 0]
        elif byte == _QUOTE:
            while data[at] != _QUOTE:
                at += 2 if data[at] == _BACKSLASH else 1
            tokens[0, count], tokens[1, count], tokens[2, count] = start + 1, at, _STRING
            tokens[3, count], tokens[4, count] = key, parent
            count += 1
            at += 1
        elif byte == _MINUS or _ZERO <= byte <= _NINE:
            while at < len(data) and is_in_number[data[at]]:
                at += 1
            tokens[0, count], tokens[1, count], tokens[2, count] = start, at, _NUMBER
            tokens[3, count], tokens[4, count] = key, parent
            count += data[at - 1] != _MINUS  # -Infinity is syntax, as null is.
    return count


def _edit(batch: JsonBatch, edits: Edits) -> bytes:
    edits = Edits.merged(edits, _numbers_for_clashing_keys(batch, edits))
    return batch.unescapes.before(edits._replace(texts=render.json_escaped(edits.texts))).apply(batch.source)


def _numbers_for_clashing_keys(batch: JsonBatch, edits: Edits) -> Edits:
    """Return the insertions that keep an object's keys apart where two get the same placeholder."""
    fields = np.unique(batch.fields_at(edits.starts))
    fields = fields[batch.kinds[fields] == FieldKind.KEY]
    if not len(fields):
        return Edits.none()
    old_keys = batch.texts.take(fields)
    uses: Counter[tuple[int, str]] = Counter()
    numbers: dict[tuple[int, str], int] = {}
    suffixes = []
    keys = batch.parents[fields].tolist(), old_keys.to_list(), edits.apply_to(old_keys).to_list()
    for parent, old, new in zip(*keys, strict=True):
        uses[parent, new] += (parent, old) not in numbers
        number = numbers.setdefault((parent, old), uses[parent, new])
        suffixes.append(f" ({number})" if number > 1 else "")
    return Edits(old_keys.ends, old_keys.ends, Strings.from_list(suffixes))
