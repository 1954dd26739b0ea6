"""Records brought to one shape: a sentence or a text each, with real lists in their fields."""

import ast
import json
import re
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np

from tagger.corpus import schemes
from tagger.corpus.origin import Origin
from tagger.data.arrays import Array
from tagger.formats.base.columns import TAG_NAME, TOKEN_NAME
from tagger.formats.records.span_fields import MALFORMED, find_span_fields

Records = list[dict[str, Any]]

_ITEM = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?\d+|None|null"""
_ITEMS = re.compile(_ITEM)
_FLAT_LIST = re.compile(rf"\[\s*(?:(?:{_ITEM})(?:\s*,\s*|\s+|(?=\])))*\]")
_LIST_START = re.compile(r"""\[\s*([\[{('"\]]|-?\d+\s*[\s,\]]).*(?<=\])|\[-?\d+\]""", re.DOTALL)


def text_lists(records: Records) -> tuple[list[str], list[str]]:
    """Return the fields whose strings are lists in brackets, and any two that part tokens and tags by spaces."""
    samples = {}
    for key in {key: None for record in records[:100] for key, value in record.items() if isinstance(value, str)}:
        filled = (cell.strip() for record in records if isinstance(cell := record.get(key), str) and cell)
        samples[key] = list(islice(filled, 20))
    bracketed = [key for key, cells in samples.items() if cells and all(map(_LIST_START.fullmatch, cells))]
    for key in [key for key in samples if key not in bracketed]:
        tags = [*map(_split_tags, samples[key])]
        names = [tag for row in tags for tag in row]
        if 2 * len(names) > 3 * len(tags) and (
            all(map(schemes.is_prefixed, names)) or schemes.are_parts_of_speech(names)
        ):
            for other in [other for other in samples if other != key and not TAG_NAME.fullmatch(other)]:
                if [len(cell.split()) for cell in samples[other][:3]] == [*map(len, tags[:3])]:
                    return bracketed, [other, key]
    return bracketed, []


def _split_tags(cell: str) -> list[str]:
    return cell.split() if " " in cell.strip() else [tag for tag in cell.strip().split(",") if tag]


def parse_list_cells(records: Records, lines: Array, origin: Origin) -> Records:
    """Parse the lists in a table's cells, which are written as JSON, or as Python or numpy prints them."""
    bracketed, spaced = text_lists(records)
    if not bracketed and not spaced:
        return records
    parsed = []
    for record, line in zip(records, lines.tolist(), strict=True):
        lists = {}
        for key in [key for key in bracketed if isinstance(record.get(key), str)]:
            try:
                lists[key] = _parse_list(record[key].strip() or "[]")
            except (*MALFORMED, SyntaxError, MemoryError):
                cause = "was shortened with ... when it was saved" if " ... " in record[key] else "is not whole"
                raise origin.error(f"the list in {key!r} {cause}", line) from None
        if spaced:
            tokens, tags = (str(record.get(key) or "") for key in spaced)
            lists["tokens"] = tokens.split()
            lists[spaced[1]] = _split_tags(tags)
        parsed.append(record | lists)
    return parsed


def add_token_lists(records: Records) -> Records:
    """Add lists made from an object for each token, or tokens from a text that has a word for each tag."""
    top = records[:20]
    lists = [key for key in top[0] if all(isinstance(record.get(key), list) for record in top)]
    for key in [key for key in lists if TOKEN_NAME.fullmatch(key)]:
        first = next((record[key][0] for record in top if record[key]), None)
        if isinstance(first, dict) and any(map(TAG_NAME.fullmatch, first)) and not find_span_fields(top, None):
            with suppress(*MALFORMED):
                return [r | {name: [token.get(name) for token in r[key]] for name in first} for r in records]
        return records
    for tags in [key for key in lists if TAG_NAME.fullmatch(key) and all(_is_plain_list(r[key]) for r in top)]:
        for key in [key for key in top[0] if all(isinstance(record.get(key), str) for record in top)]:
            fits = sum(len(record[key].split()) == len(record[tags]) > 1 for record in top)
            if 2 * fits > len(top):
                return [{"tokens": str(record.get(key) or "").split()} | record for record in records]
    return records


def _parse_list(cell: str) -> Any:
    with suppress(ValueError):
        return json.loads(cell)
    if not _FLAT_LIST.fullmatch(cell):
        if not re.match(r"\[\s*[\[{(]", cell):
            raise ValueError
        return json.loads(json.dumps(ast.literal_eval(cell)))  # which makes lists of tuples
    # Python would join numpy's strings into one, since they have no commas between them.
    return [
        item[1:-1] if item[0] in "'\"" and "\\" not in item else None if item == "null" else ast.literal_eval(item)
        for item in _ITEMS.findall(cell)
    ]


def unnest(records: Records, lines: Array) -> tuple[Records, Array]:
    """Take off a wrapper around all records, or the documents around sentences, which leave them a `doc_id`."""
    first = records[0]
    if "passages" in first and "text" not in first:  # BigBio's
        with suppress(*MALFORMED):
            return [record | {"text": _join_passages(record["passages"])} for record in records], lines
    if not any(_inner_records(record) for record in records[:20]):
        return records, lines
    inner = [_inner_records(record) for record in records]
    flat = [{"doc_id": number} | each if len(records) > 1 else each for number, own in enumerate(inner) for each in own]
    return unnest(flat, np.repeat(lines, [*map(len, inner)]))


def _join_passages(passages: list[dict[str, Any]]) -> str:
    text = ""
    for passage in passages:
        text = text.ljust(passage["offsets"][0][0], "\u2029") + passage["text"][0]
    return text


def _inner_records(record: dict[str, Any]) -> Records:
    nested = {key: value for key, value in record.items() if isinstance(value, list) and value}
    rows = {key: value for key, value in nested.items() if all(map(_is_plain_list, value))}
    shapes = [[*map(len, value)] for value in rows.values()]
    same = [key for key, shape in zip(rows, shapes, strict=True) if shapes.count(shape) > 1]
    if any(map(TOKEN_NAME.fullmatch, same)) or "sentences" in same:  # a list of lists in each field
        return [dict(zip(same, values, strict=False)) for values in zip(*(rows[key] for key in same), strict=False)]
    if len(record) == 1 and isinstance(only := next(iter(record.values())), dict):
        return _inner_records(only)
    for key, value in nested.items():
        if key != "tokens" and all(isinstance(item, dict) for item in value):
            has_tokens = any(TOKEN_NAME.fullmatch(name) and _is_plain_list(cell) for name, cell in value[0].items())
            has_text = isinstance(value[0].get("text"), str) and any(isinstance(c, list) for c in value[0].values())
            is_wrapper = not any(isinstance(cell, dict) or name in ("text", "content") for name, cell in record.items())
            if is_wrapper and (has_tokens or has_text) and not {"start", "offsets"} & set(value[0]):
                return value
    return []


def _is_plain_list(value: Any) -> bool:
    return isinstance(value, list) and not (value and isinstance(value[0], list | dict))
