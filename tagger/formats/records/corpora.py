"""A corpus from records: lists of tokens and tags, texts or tokens with spans, or a token each."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tagger.corpus.origin import Origin
from tagger.data.arrays import Array
from tagger.data.arrow import without_views
from tagger.data.strings import Strings
from tagger.formats.annotated.character_spans import tokenise_examples
from tagger.formats.base.columns import ENTITY_NAME, TAG_NAME, TOKEN_NAME
from tagger.formats.base.documents import document_column, document_ids_in
from tagger.formats.base.fields import unique_names
from tagger.formats.base.source import ReadOptions
from tagger.formats.base.token_table import NoSpans, TokenTable
from tagger.formats.records import annotations, lists, marks, shapes
from tagger.formats.records.indexed import parse_token_spans
from tagger.formats.records.json_records import json_texts
from tagger.formats.records.shapes import Records
from tagger.formats.token_rows.column_files import parse_cells
from tagger.formats.token_rows.recognising import are_token_names
from tagger.runtime.errors import InputError

if TYPE_CHECKING:
    import datasets
    import pyarrow as pa

_TOKENS = re.compile(r"(.*_)?(tokens|words)|tokenized_text|sent(ence)?s?|text|chars", re.IGNORECASE)
_SAMPLE = 100  # records


def parse_records(
    records: Records, lines: Array, origin: Origin, options: ReadOptions, path: Path | None
) -> TokenTable:
    if not records:
        raise InputError("there are no records here", origin.name)
    records, lines = shapes.unnested(records, lines)
    records = shapes.with_token_lists(shapes.with_lists(records, lines, origin))
    if not _has_lists_of_tags(records[:_SAMPLE], options):
        return _sheet_without_lists(records, lines, origin, options)
    raw: list[Any] = [record.get("text") for record in records]
    texts = json_texts(raw) if all(isinstance(text, str) for text in raw) else None
    ids = document_ids_in(records)
    return _parse_lists(lists.lists_in_json(records, lines, origin.name), lines, origin, texts, ids, options, path)


def parse_arrow(
    table: "pa.Table", name: str, layout: str, options: ReadOptions, path: Path | None = None
) -> TokenTable:
    lines = np.arange(1, len(table) + 1, dtype=np.int32)
    origin = Origin(name, layout, unit="record")
    options = replace(options, features=_stored_features(table) | _with_names(options.features or {}))
    table = without_views(table).rename_columns(unique_names(table.column_names))
    sample = table.slice(0, _SAMPLE).to_pylist()
    if not (_has_lists_of_tags(sample, options) and _token_field(sample, options)):
        return parse_records(table.to_pylist(), lines, origin, options, path)
    texts = None
    for key in [key for key in ("text", "sentence") if key in table.column_names][:1]:
        if table[key].type in ("string", "large_string"):
            texts = Strings.from_arrow(table[key].combine_chunks())
    column = document_column(table.column_names)
    ids = table[column].to_pylist() if column else None
    return _parse_lists(lists.lists_in_arrow(table), lines, origin, texts, ids, options, path)


def parse_dataset(data: "datasets.Dataset", name: str, options: ReadOptions) -> TokenTable:
    options = replace(options, features=data.features.to_dict() | _with_names(options.features or {}))
    if "Json(" in repr(data.features):  # Arrow holds values of mixed types as text, which only the library decodes
        lines = np.arange(1, len(data) + 1, dtype=np.int32)
        return parse_records(list(data.with_format(None)), lines, Origin(name, "Dataset", unit="record"), options, None)
    table = data.with_format("arrow")[:].replace_schema_metadata()  # unlike .data, this heeds select and filter
    return parse_arrow(table, name, "Dataset", options)


def _stored_features(table: "pa.Table") -> dict[str, Any]:
    """What the datasets library left in the schema, if that can be read."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return dict(json.loads(table.schema.metadata[b"huggingface"])["info"]["features"])
    return {}


def _with_names(features: dict[str, Any]) -> dict[str, Any]:
    return {column: feature for column, feature in features.items() if lists.class_labels(features, column)}


def _token_field(sample: Records, options: ReadOptions, nested: bool = False) -> str | None:
    """The field that is named as tokens and holds a list of strings or, if `nested`, a list of such lists."""
    for record in sample:
        for key, value in record.items():
            if (
                isinstance(value, list)
                and value
                and (key == options.token_column or _TOKENS.fullmatch(key) or TOKEN_NAME.fullmatch(key))
            ):
                first = value[0][0] if nested and isinstance(value[0], list) and value[0] else value[0]
                if isinstance(first, str | int):
                    return key
    return None


def _has_lists_of_tags(sample: Records, options: ReadOptions) -> bool:
    """Rather than spans. Lists beside a text and its spans are metadata, unless they are named as tokens and tags."""
    plain = {
        key
        for record in sample
        for key, value in record.items()
        if isinstance(value, list) and value and isinstance(value[0], str | int | None)
    }
    tokens = _token_field(sample, options)
    if not plain or annotations.tool_of(sample) == annotations.LABEL_STUDIO:
        return False
    if marks.span_fields(sample, options.tag_column):
        tags = [key for key in plain - {tokens} if TAG_NAME.fullmatch(key) or re.search("_(tags|labels|classes)", key)]
        return options.tag_column in plain or bool(tokens and any("pos" not in key.lower() for key in tags))
    return tokens is not None or (len(plain) > 1 and not all(map(marks.has_span_key, sample)))


def _sheet_without_lists(records: Records, lines: Array, origin: Origin, options: ReadOptions) -> TokenTable:
    tool = annotations.tool_of(records)
    keys = marks.span_fields(records, options.tag_column)
    if keys and not options.label_names:
        options = replace(options, label_names=lists.class_labels(options.features or {}, keys[0]))
    tokens = _token_field(records[:_SAMPLE], options, nested=True)
    if keys and tokens and not _count_characters(records[:_SAMPLE], tokens, keys):
        return parse_token_spans(records, lines, tokens, keys, replace(origin, layout="token spans"), options)
    if not keys and are_token_names(list(records[0])):
        return _sheet_of_token_records(records, lines, origin, options)
    origin = replace(origin, layout=f"character spans ({tool})")
    examples = annotations.read_examples(records, lines, keys, options.token_column, origin)
    if not any(example.spans for example in examples):
        raise NoSpans("no example that counts has a labelled span", origin.name)
    name = str(options.tag_column) if options.tag_column in keys else "spans"
    return tokenise_examples(examples, origin, options, name)


def _sheet_of_token_records(records: Records, lines: Array, origin: Origin, options: ReadOptions) -> TokenTable:
    """A token in each, read as the rows of a table under a header."""
    names = list(records[0])
    rows = [["" if record.get(name) is None else str(record[name]) for name in names] for record in records]
    sheet = parse_cells([names, *rows], origin.name, replace(options, header=1))
    line_of_row = np.append([lines[0]] * 2, lines)  # rows count from 1, which is the header
    origin = replace(origin, layout="columns, with a token a record")
    for what, numbers in sheet.origin.problems:
        origin.note(what, line_of_row[numbers])
    return replace(sheet, origin=origin, lines=line_of_row[sheet.lines])


def _count_characters(sample: Records, tokens: str, keys: list[str]) -> bool:
    """Whether spans beside both a text and its tokens reach further than the tokens do."""
    with suppress(*marks.MALFORMED):
        return any(
            mark.end > len(record[tokens])
            for record in sample
            if any(isinstance(value, str) and " " in value for value in record.values()) or "text" in record
            if not isinstance(record[tokens][0], list) and tokens != "text"
            for key in keys
            for mark in marks.marks_in(record.get(key) or [])
        )
    return False


def _parse_lists(
    fields: dict[str, lists.Lists],
    lines: Array,
    origin: Origin,
    texts: Strings | None,
    document_ids: list[Any] | None,
    options: ReadOptions,
    path: Path | None,
) -> TokenTable:
    integers = [name for name, field in fields.items() if field.integers]
    # Names that belong to no column are for the one that would be taken.
    usual = [*filter(ENTITY_NAME.fullmatch, integers)]
    usual = usual or [name for name in integers if name in ("tags", "labels") or len(integers) == 1]

    def names_of(column: str, chosen: str | None) -> dict[int, str] | None:
        likely = [chosen] if chosen in integers else usual
        if options.label_names and column in likely:
            return options.label_names
        if names := lists.class_labels(options.features or {}, column):
            return names
        file = options.label_file or (path and path.with_name("label.json"))
        return lists.read_label_file(file) if file and column in likely and file.is_file() else None

    return lists.parse_lists(
        fields, lines, origin, names_of, texts, options.token_column, options.tag_column, document_ids
    )
