"""JSON as a run of records."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from tagger.data.arrays import Array
from tagger.data.strings import Strings
from tagger.formats.base.source import Source
from tagger.runtime.errors import InputError

_GAP = re.compile(r"[\s,]*")
_HALF_PAIR = re.compile("[\ud800-\udfff]")


def parse_json(text: str, source: str, line: int = 1) -> tuple[list[dict[str, Any]], Array]:
    """The objects of JSON lines or of one JSON list, and the line on which each starts."""
    records = []
    lines = []
    counted = 0
    decode = json.JSONDecoder().raw_decode
    at, end = len(text) - len(text.lstrip()), len(text.rstrip())
    if text.startswith("[", at) and text.endswith("]", 0, end):
        at, end = at + 1, end - 1
    while (at := _GAP.match(text, at).end()) < end:  # type: ignore[union-attr]
        line += text.count("\n", counted, at)
        counted = at
        try:
            record, at = decode(text, at)
            found = _objects(record, source, line)
        except RecursionError:
            raise InputError("the JSON that starts here is nested too deeply", source, line) from None
        except InputError:
            raise
        except ValueError as error:
            raise InputError(f"the JSON that starts here is not valid ({error})", source, line) from None
        records += found
        lines += [line] * len(found)
    return records, np.array(lines, np.int32)


def _objects(value: Any, source: str, line: int) -> list[dict[str, Any]]:
    """Besides objects, spaCy's pairs of a text and its entities, bare or wrapped, and lists of tagged tokens."""
    match value:
        case {"classes": list(), "annotations": list(pairs)}:
            return [record for pair in pairs if pair for record in _objects(pair, source, line)]
        case dict():
            return [value]
        case [str(text), {"entities": list(entities)}]:
            return [{"text": text, "entities": entities}]
        case [[str(), str()], *_] if all(isinstance(pair, list) and len(pair) == 2 for pair in value):  # NLTK's
            return [{"tokens": [token for token, _ in value], "tags": [tag for _, tag in value]}]
    raise InputError('expected an object, such as {"tokens": [...], "tags": [...]}', source, line)


def json_texts(texts: list[str]) -> Strings:
    try:
        return Strings.from_list(texts)
    except InputError:  # a text that was cut short may end in half an emoji
        return Strings.from_list(_HALF_PAIR.sub("\ufffd", text) for text in texts)


def stream_json(source: Source) -> Iterator[tuple[list[dict[str, Any]], Array]]:
    """Rows to tag, as `parse_json` has them: a piece at a time if each has its own line, and else all at once."""
    blocks = source.blocks_of_lines()
    line = 1
    for block in blocks:
        if line == 1 and not _starts_with_record(block):
            block = source.whole(map(str.encode, chain([block], blocks))).decode()
        records, lines = parse_json(block, source.name, line)
        yield [*map(_task_data, records)], lines
        line += block.count("\n")


def _task_data(record: dict[str, Any]) -> dict[str, Any]:
    """Label Studio wraps the row that it shows."""
    is_task = isinstance(record.get("data"), dict) and ("predictions" in record or "annotations" in record)
    return record["data"] if is_task else record


def _starts_with_record(text: str) -> bool:
    first = text.lstrip().partition("\n")[0].rstrip()
    return first.startswith("{") and first.endswith("}") and first.count("{") == first.count("}")
