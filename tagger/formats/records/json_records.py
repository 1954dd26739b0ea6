"""JSON as a run of records: one value after another, or the elements of one list."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.data.strings import Strings
from tagger.formats.base.source import Source
from tagger.runtime.errors import InputError

_GAP = re.compile(r"[\s,]*")
_LIST_START = re.compile(r"\s*\[(?![^\n]*\]\s*\n\s*\[)")  # It does not match a list on each line.
_HALF_PAIR = re.compile("[\ud800-\udfff]")


class JsonBlock(NamedTuple):
    """Some whole values. The texts of a file's blocks, joined, are the file."""

    text: str
    values: list[Any]
    starts: list[int]
    """Where each value starts in `text`."""
    lines: list[int]


class UnfinishedJsonError(InputError):
    """The text ends inside a value, and is valid up to there."""


def json_blocks(blocks: Iterable[str], source: Source, size: int, advice: str = "") -> Iterator[JsonBlock]:
    """Decode blocks of whole lines, and yield their values about `size` characters at a time."""
    decode = json.JSONDecoder().raw_decode
    held: list[str] = []
    held_size = wanted_size = 0
    line = 1
    in_list = None
    for block in chain(blocks, [None]):
        if block is not None:
            held.append(block)
            held_size += len(block)
            source.check_held(held_size)
            if held_size < wanted_size or (in_list is None and not block.strip()):
                continue
        text = "".join(held)
        first = at = counted = 0
        if in_list is None:
            opening = _LIST_START.match(text)
            in_list, at = bool(opening), opening.end() if opening else 0
        values, starts, lines = [], [], []
        while (at := _GAP.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            if in_list and text[at] == "]":
                in_list, at = False, at + 1
                continue
            line += text.count("\n", counted, at)
            counted = at
            try:
                value, end = decode(text, at)
                if not (in_list or isinstance(value, dict | list | str)):
                    raise ValueError("Expecting an object")
            except RecursionError:
                raise InputError("the JSON that starts here is nested too deeply", source.name, line) from None
            except ValueError as error:
                is_unfinished = isinstance(error, json.JSONDecodeError) and error.pos >= len(text.rstrip())
                if is_unfinished and block is not None:
                    break
                cause = f"the JSON that starts here is not valid ({getattr(error, 'msg', error)}){advice}"
                raise (UnfinishedJsonError if is_unfinished else InputError)(cause, source.name, line) from None
            values.append(value)
            starts.append(at - first)
            lines.append(line)
            if (at := end) - first >= size:
                yield JsonBlock(text[first:at], values, starts, lines)
                first = at
                values, starts, lines = [], [], []
        if at > first:
            yield JsonBlock(text[first:at], values, starts, lines)
        line += text.count("\n", counted, at)
        held, held_size = [text[at:]], len(text) - at
        wanted_size = 2 * held_size  # So a long value is decoded only a few times.
    if in_list:
        raise UnfinishedJsonError(f"this JSON is not valid, since its list is never closed{advice}", source.name, line)


def json_records(source: Source) -> Iterator[tuple[list[dict[str, Any]], Array]]:
    """Yield the records as they are read, with the line on which each starts."""
    for block in json_blocks(source.blocks_of_lines(), source, source.options.piece_size):
        records: list[dict[str, Any]] = []
        lines: list[int] = []
        for value, line in zip(block.values, block.lines, strict=True):
            records += _objects(value, source.name, line)
            lines += [line] * (len(records) - len(lines))
        yield records, np.array(lines, np.int32)


def _objects(value: Any, source: str, line: int) -> list[dict[str, Any]]:
    """Return the records in a value: an object, spaCy's pairs of a text and its entities, or NLTK's tagged tokens."""
    match value:
        case {"classes": list(), "annotations": list(pairs)}:
            return [record for pair in pairs if pair for record in _objects(pair, source, line)]
        case dict():
            return [value]
        case [str(text), {"entities": list(entities)}]:
            return [{"text": text, "entities": entities}]
        case [[str(), str()], *_] if all(isinstance(pair, list) and len(pair) == 2 for pair in value):
            return [{"tokens": [token for token, _ in value], "tags": [tag for _, tag in value]}]
    raise InputError('expected an object, such as {"tokens": [...], "tags": [...]}', source, line)


def json_texts(texts: list[str]) -> Strings:
    try:
        return Strings.from_list(texts)
    except InputError:  # A text that was cut short may end in half an emoji.
        return Strings.from_list(_HALF_PAIR.sub("\ufffd", text) for text in texts)


def task_data(record: dict[str, Any]) -> dict[str, Any]:
    """Return the row that a task of Label Studio's wraps, or any other record as it is."""
    is_task = isinstance(record.get("data"), dict) and ("predictions" in record or "annotations" in record)
    return record["data"] if is_task else record
