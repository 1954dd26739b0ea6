"""Records as a corpus: they hold lists of tokens and tags, texts or tokens with spans, or a token each."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tagger.corpus.corpus import Corpus, format_names
from tagger.corpus.origin import Origin
from tagger.data.arrays import Array
from tagger.data.arrow import without_views
from tagger.data.strings import Strings
from tagger.formats.annotated.character_spans import tokenise_examples
from tagger.formats.base.columns import TAG_NAME, TOKEN_NAME
from tagger.formats.base.documents import document_column, document_ids_in
from tagger.formats.base.fields import unique_names
from tagger.formats.base.source import ReadOptions
from tagger.formats.base.token_table import NoSpans, TokenTable
from tagger.formats.records import annotations, lists, shapes, span_fields
from tagger.formats.records.indexed import parse_token_spans
from tagger.formats.records.json_records import json_texts
from tagger.formats.records.shapes import Records
from tagger.formats.token_rows.column_files import parse_cells
from tagger.formats.token_rows.recognising import are_token_names
from tagger.runtime.errors import InputError, option

if TYPE_CHECKING:
    import datasets
    import pyarrow as pa

_TOKENS = re.compile(r"(.*_)?(tokens|words)|tokenized_text|sent(ence)?s?|text|chars", re.IGNORECASE)
_SAMPLE = 100  # records


def parse_records(
    records: Records, lines: Array, origin: Origin, options: ReadOptions, path: Path | None
) -> TokenTable:
    """Parse objects of any of these shapes. `lines` has each one's line, and `path` is their file's."""
    if not records:
        raise InputError("there are no records here", origin.name)
    records, lines = shapes.unnest(records, lines)
    records = shapes.add_token_lists(shapes.parse_list_cells(records, lines, origin))
    if not _has_lists_of_tags(records[:_SAMPLE], options):
        return _parse_without_lists(records, lines, origin, options)
    options = _with_label_file(options, path)
    raw: list[Any] = [record.get("text") for record in records]
    texts = json_texts(raw) if all(isinstance(text, str) for text in raw) else None
    ids = document_ids_in(records)
    return lists.parse_lists(lists.lists_in_json(records, lines, origin.name), lines, origin, options, texts, ids)


def parse_arrow(
    table: "pa.Table", name: str, layout: str, options: ReadOptions, path: Path | None = None
) -> TokenTable:
    """Parse an Arrow table, without making Python objects where it holds lists of tokens and tags."""
    lines = np.arange(1, len(table) + 1, dtype=np.int32)
    origin = Origin(name, layout, unit="record")
    options = replace(options, features=_stored_features(table) | _class_label_features(options.features or {}))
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
    return lists.parse_lists(lists.lists_in_arrow(table), lines, origin, _with_label_file(options, path), texts, ids)


def read_dataset(data: "datasets.Dataset", name: str, options: ReadOptions) -> Corpus:
    """Read a data set that the `datasets` library has loaded."""
    options = replace(options, features=data.features.to_dict() | _class_label_features(options.features or {}))
    if "Json(" in repr(data.features):  # Arrow holds values of mixed types as text, which only the library decodes
        lines = np.arange(1, len(data) + 1, dtype=np.int32)
        origin = Origin(name, "Dataset", unit="record")
        table = parse_records(list(data.with_format(None)), lines, origin, options, None)
    else:
        rows = data.with_format("arrow")[:].replace_schema_metadata()  # unlike .data, this heeds select and filter
        table = parse_arrow(rows, name, "Dataset", options)
    return table.corpus(options.tag_column)


def _with_label_file(options: ReadOptions, path: Path | None) -> ReadOptions:
    return replace(options, label_file=options.label_file or (path.with_name("label.json") if path else None))


def _stored_features(table: "pa.Table") -> dict[str, Any]:
    """Return the features that the datasets library left in the schema, if they can be read."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return dict(json.loads(table.schema.metadata[b"huggingface"])["info"]["features"])
    return {}


def _class_label_features(features: dict[str, Any]) -> dict[str, Any]:
    return {column: feature for column, feature in features.items() if lists.class_labels(features, column)}


def _token_field(sample: Records, options: ReadOptions, nested: bool = False) -> str | None:
    """Return the field that is named as tokens and holds a list of strings or, if `nested`, a list of such lists."""
    found = []
    for record in sample:
        for key, value in record.items():
            is_named = key == options.token_column or _TOKENS.fullmatch(key) or TOKEN_NAME.fullmatch(key)
            if is_named and isinstance(value, list) and value:
                first = value[0][0] if nested and isinstance(value[0], list) and value[0] else value[0]
                if isinstance(first, str | int):
                    found.append(key)
    return str(options.token_column) if options.token_column in found else next(iter(found), None)


def _has_lists_of_tags(sample: Records, options: ReadOptions) -> bool:
    """Return whether the labels are lists of tags. Beside spans, only lists named as tokens and tags count."""
    plain = {
        key
        for record in sample
        for key, value in record.items()
        if isinstance(value, list) and value and isinstance(value[0], str | int | None)
    }
    tokens = _token_field(sample, options)
    if not plain or annotations.detect_tool(sample) == annotations.LABEL_STUDIO:
        return False
    if span_fields.find_span_fields(sample, options.tag_column):
        tags = [key for key in plain - {tokens} if TAG_NAME.fullmatch(key) or re.search("_(tags|labels|classes)", key)]
        return options.tag_column in plain or bool(tokens and any("pos" not in key.lower() for key in tags))
    return tokens is not None or (len(plain) > 1 and not all(map(span_fields.has_span_key, sample)))


def _parse_without_lists(records: Records, lines: Array, origin: Origin, options: ReadOptions) -> TokenTable:
    tool = annotations.detect_tool(records)
    keys = span_fields.find_span_fields(records, options.tag_column)
    if keys and not options.label_names:
        options = replace(options, label_names=lists.class_labels(options.features or {}, keys[0]))
    if options.tag_column is None:
        _note_other_span_fields(records, lines, keys, origin)
    tokens = _token_field(records[:_SAMPLE], options, nested=True)
    if keys and tokens and not _counts_characters(records[:_SAMPLE], tokens, keys):
        return parse_token_spans(records, lines, tokens, keys, replace(origin, layout="token spans"), options)
    if not keys and are_token_names(list(records[0])):
        return _parse_token_records(records, lines, origin, options)
    origin = replace(origin, layout=f"character spans ({tool})")
    examples = annotations.read_examples(records, lines, keys, options.token_column, origin)
    if not any(example.spans for example in examples):
        raise NoSpans("no example that counts has a labelled span", origin.name)
    name = str(options.tag_column) if options.tag_column in keys else "spans"
    return tokenise_examples(examples, origin, options, name)


def _note_other_span_fields(records: Records, lines: Array, taken: list[str], origin: Origin) -> None:
    for key in span_fields.all_span_fields(records):
        if key not in taken:
            remedy = f"{option('tag_column', key)} takes them in place of {format_names(taken)}"
            filled = np.array([bool(record.get(key)) for record in records])
            origin.note(f"records with spans in {format_names([key])}, which are left out ({remedy})", lines[filled])


def _parse_token_records(records: Records, lines: Array, origin: Origin, options: ReadOptions) -> TokenTable:
    """Parse records of one token each as the rows of a table under a header."""
    names = list(records[0])
    rows = [["" if record.get(name) is None else str(record[name]) for name in names] for record in records]
    table = parse_cells([names, *rows], origin.name, replace(options, header=1))
    line_of_row = np.append([lines[0]] * 2, lines)  # rows count from 1, which is the header
    origin = replace(origin, layout="columns, with a token a record")
    for what, numbers in table.origin.problems:
        origin.note(what, line_of_row[numbers])
    return replace(table, origin=origin, lines=line_of_row[table.lines])


def _counts_characters(sample: Records, tokens: str, keys: list[str]) -> bool:
    """Return whether spans beside both a text and its tokens reach further than the tokens do."""
    with suppress(*span_fields.MALFORMED):
        return any(
            span.end > len(record[tokens])
            for record in sample
            if any(isinstance(value, str) and " " in value for value in record.values()) or "text" in record
            if not isinstance(record[tokens][0], list) and tokens != "text"
            for key in keys
            for span in span_fields.parse_spans(record.get(key) or [])
        )
    return False
