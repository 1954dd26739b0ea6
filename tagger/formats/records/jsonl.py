"""JSON lines, and JSON lists of records."""

import re
from collections.abc import Iterable, Iterator
from json.encoder import encode_basestring
from typing import Any

import numpy as np

from tagger.corpus.corpus import Corpus
from tagger.corpus.origin import Origin
from tagger.data import render
from tagger.data.prediction import Prediction
from tagger.data.sentences import Sentences
from tagger.data.strings import Strings
from tagger.data.tags import Tags
from tagger.formats.base.documents import DocumentCounter, document_ids_in
from tagger.formats.base.fields import RecordFields, RowPassage
from tagger.formats.base.foreign import refuse_foreign_text
from tagger.formats.base.format import Format, RowBatch, Tagged, Writer
from tagger.formats.base.numbers import format_distributions, format_integers, format_probabilities
from tagger.formats.base.places import json_bounds, json_place
from tagger.formats.base.source import STDIN, Source
from tagger.formats.base.token_table import TokenTable
from tagger.formats.prose.text import TextEditor
from tagger.formats.records.corpora import parse_records
from tagger.formats.records.json_fields import JsonEditor
from tagger.formats.records.json_records import UnfinishedJsonError, json_blocks, json_records, json_texts, task_data
from tagger.formats.records.text_column import choose_column
from tagger.formats.tables.dialect import SAMPLE_ROWS
from tagger.runtime.errors import InputError
from tagger.runtime.notices import log
from tagger.text import Passage
from tagger.values.mentions import Mentions, Values

_SUFFIXES = (".jsonl", ".ndjson", ".json")
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"[^\n"]*"\s*:')
_FEWEST_RECORDS = 20
_GAP = b"\xff"  # No UTF-8 has this byte, so it can mark where a value will stand.


def _recognises(source: Source) -> bool:
    """Return whether a file is JSON. One that only starts like it, as a log may, is text unless a corpus is wanted."""
    tokenised = source.options.tokenised
    if tokenised is False or source.suffix in _SUFFIXES:
        return tokenised is not False
    if not _JSON_START.match(source.head):
        return False
    whole_lines = source.head[: source.head.rfind("\n") + 1]
    return tokenised or _is_valid([whole_lines], source, may_be_unfinished=True)


def _is_valid(blocks: Iterable[str], source: Source, may_be_unfinished: bool = False) -> bool:
    try:
        for _ in json_blocks(blocks, source, source.options.piece_size):
            pass
    except InputError as error:
        return may_be_unfinished and isinstance(error, UnfinishedJsonError)
    return True


def _editor(source: Source) -> JsonEditor | TextEditor:
    is_guessed = source.options.tokenised is None and source.suffix not in _SUFFIXES
    return TextEditor() if is_guessed and not _is_valid(source.blocks_of_lines(), source) else JsonEditor()


def _read_corpus(source: Source) -> TokenTable:
    refuse_foreign_text(source.head, source.name)
    parts = list(json_records(source))
    records = [record for some_records, _ in parts for record in some_records]
    lines = np.concatenate([np.zeros(0, np.int32), *(some_lines for _, some_lines in parts)])
    origin = Origin(source.name, "JSON lists")
    return parse_records(records, lines, origin, source.options, source.path)


def _read_rows(source: Source) -> Iterator[RowBatch]:
    name = None
    lacking_count = first_lacking = 0
    for records, lines in _batches_of_records(source):
        if name is None:
            sample = records[:SAMPLE_ROWS]
            keys = dict.fromkeys(key for record in sample for key in record)
            name = choose_column({key: [record.get(key) for record in sample] for key in keys}, source)
            has_texts = not any(isinstance(record.get(name), list) for record in sample)
        if lacking := [line for record, line in zip(records, lines, strict=True) if name not in record]:
            lacking_count += len(lacking)
            first_lacking = first_lacking or lacking[0]
        cells = [record.pop(name, None) for record in records]
        if not set(map(type, cells)) <= (kinds := {str if has_texts else list, type(None)}):
            line = next(line for cell, line in zip(cells, lines, strict=True) if type(cell) not in kinds)
            expected = "a text" if has_texts else "a list of tokens"
            raise InputError(f"expected {expected} as {name!r}, as in the other records", source.name, line)
        if has_texts:
            yield RowBatch(json_texts([cell or "" for cell in cells]), fields=RecordFields(records))
            continue
        try:
            sentences = Sentences.of([cell or [] for cell in cells])
        except InputError as error:
            raise InputError(f"counting from here, {error}", source.name, lines[0]) from None
        yield RowBatch(sentences, document_ids_in(records), RecordFields(records))
    if lacking_count:
        cause = f"{lacking_count:,} record(s) have no {name!r}, so nothing in them is tagged"
        log.warning("%s, line %d: %s.", source.name, first_lacking, cause)


def _batches_of_records(source: Source) -> Iterator[tuple[list[dict[str, Any]], list[int]]]:
    """Yield records with their lines. The first batch is large enough to choose a column by."""
    held: list[dict[str, Any]] = []
    held_lines: list[int] = []
    enough = 1 if str(source.path) == STDIN else _FEWEST_RECORDS  # Someone may be waiting for an answer.
    for records, lines in json_records(source):
        held += map(task_data, records)
        held_lines += lines.tolist()
        if len(held) >= enough:
            yield held, held_lines
            held = []
            held_lines = []
            enough = 1
    if held:
        yield held, held_lines


def _write_corpus(corpus: Corpus, tags: Tags) -> Iterator[bytes]:
    tokens = render.json_lists(render.json_strings(corpus.sentences.tokens), tags.offsets)
    parts: list[Strings | str] = [
        '{"tokens": ',
        tokens,
        ', "tags": ',
        render.json_lists(render.json_tags(tags), tags.offsets),
    ]
    if marks := DocumentCounter().marks(corpus.sentences):
        parts += [', "doc_id": ', format_integers(marks.numbers)]
    yield render.to_bytes(*parts, "}\n")


def _render(tagged: Tagged) -> bytes:
    passage, prediction, marks = tagged
    offsets = passage.sentences.offsets
    tokens = render.join_rows(render.json_escaped(passage.words.tokens), offsets, '", "')
    parts = ["{", *json_place(passage)]
    if marks is not None:
        parts += [', "doc_id": ', format_integers(marks.numbers)]
    parts += [", ", *json_bounds(passage, offsets[:-1], offsets[1:])]
    parts += [', "tokens": ["', tokens, '"], "tags": [']
    parts += [render.join_rows(render.json_tags(prediction.tags), offsets, ", "), '], "entities": [']
    parts += [_json_entities(passage, prediction), "]"]
    if prediction.spans is None:
        parts += [', "confidences": ', render.json_lists(format_probabilities(prediction.confidences), offsets)]
    if prediction.marginals is not None:
        shares = format_distributions(
            prediction.marginals, [f"{encode_basestring(name)}: " for name in prediction.tags.names], ", "
        )
        parts += [', "marginals": ', render.json_lists(render.join("{", shares, "}"), offsets)]
    if (best := prediction.alternatives) is not None:
        tags = render.json_lists(render.json_tags(best.tags), best.tags.offsets)
        ranked = render.join('{"tags": ', tags, ', "probability": ', format_probabilities(best.probabilities), "}")
        parts += [', "n_best": ', render.json_lists(ranked, best.offsets)]
    if isinstance(passage, RowPassage):
        parts += [', "fields": ', passage.fields.as_json().take(passage.field_rows)]
    return render.to_bytes(*parts, "}\n")


def _json_entities(passage: Passage, prediction: Prediction) -> Strings | str:
    if (spans := prediction.spans) is None:
        return ""
    entities = render.join(
        *("{", *json_bounds(passage, spans.starts, spans.ends)),
        *(() if passage.pages is None else (', "page": ', format_integers(passage.pages[spans.starts]))),
        *(', "text": "', render.json_escaped(passage.texts(spans.starts, spans.ends))),
        *('", "name": "', render.json_escaped(passage.names(spans.starts, spans.ends))),
        render.choose(
            [f'", "label": {encode_basestring(label)}, "probability": ' for label in spans.types], spans.type_ids
        ),
        *(
            format_probabilities(prediction.probabilities),
            ', "confidence": ',
            format_probabilities(prediction.confidences),
            Strings.from_packed(_GAP, np.arange(2)),
            "}",
        ),
    )
    return render.join_rows(entities, np.searchsorted(spans.starts, passage.sentences.offsets), ", ")


def _add_values(lines: bytes, mentions: Mentions, values: Values) -> bytes:
    """Return the lines with each entity's value in its gap, and each amount's currency."""
    is_money = [label.upper() == "MONEY" for label in mentions.types]
    kinds = mentions.type_ids.tolist(), values.are_numbers.tolist()
    members = [
        f', "value": {_json_value(text, is_number)}'
        + (f', "currency": {_json_value(currency, False)}' if is_money[type_id] else "")
        for text, currency, type_id, is_number in zip(
            values.texts.to_list(), values.currencies.to_list(), *kinds, strict=True
        )
    ]
    parts = [b""] * (2 * len(members) + 1)
    parts[::2] = lines.split(_GAP)
    parts[1::2] = map(str.encode, members)
    return b"".join(parts)


def _json_value(text: str, is_number: bool) -> str:
    return "null" if not text else text if is_number else encode_basestring(text)


FORMAT = Format(
    _SUFFIXES,
    _recognises,
    read_corpus=_read_corpus,
    read_rows=_read_rows,
    editor=_editor,
    write_corpus=_write_corpus,
    has_escapes=True,
    writer=Writer(_render, add_values=_add_values, extras=("marginals", "n_best")),
)
