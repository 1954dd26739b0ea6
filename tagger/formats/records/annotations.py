"""Records of a text and its character spans: the exports of doccano, Prodigy and Label Studio, and their like."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from tagger.corpus.corpus import format_names
from tagger.corpus.origin import Origin
from tagger.data.arrays import Array
from tagger.formats.annotated.examples import Example, Span
from tagger.formats.annotated.offsets import is_misaligned
from tagger.formats.base.columns import NoSuchColumn, named_column
from tagger.formats.base.token_table import NoSpans
from tagger.formats.records import label_studio
from tagger.formats.records.span_fields import MALFORMED, parse_spans
from tagger.runtime.errors import InputError

LABEL_STUDIO = "Label Studio"
UNIT_KEY, UTF16 = "offset_unit", "UTF-16"
"""With this field a record says that its offsets are a browser's."""
_PRODIGY = "Prodigy"
_USUAL_TEXTS = ("text", "content", "sentence", "data", "full_text", "source_text")


class _Annotation(NamedTuple):
    line: int
    fields: dict[str, Any]
    """One of these is the text."""
    spans: list[Span]


def detect_tool(records: list[dict[str, Any]]) -> str:
    """Return the name of the tool that these records seem to come from."""
    top = records[:100]
    if any(label_studio.is_task(record) or label_studio.is_row(record) for record in top):
        return LABEL_STUDIO
    if any("answer" in record or "_input_hash" in record for record in top):
        return _PRODIGY
    return "doccano" if any("Comments" in record or "label" in record for record in top) else "records"


@contextmanager
def reporting_malformed(origin: Origin, line: int) -> Iterator[None]:
    """Report whatever a record of another shape makes the block raise."""
    try:
        yield
    except InputError:
        raise
    except MALFORMED:
        expected = (
            'expected a text with spans and their offsets, such as {"text": "Ivo left", "label": [[0, 3, "PER"]]}'
        )
        raise origin.error(f"{expected}, or lists of tokens and tags", line) from None


def read_examples(
    records: list[dict[str, Any]], lines: Array, keys: list[str], text_key: str | int | None, origin: Origin
) -> list[Example]:
    """Return the texts that count, with the spans in the fields `keys`. The user may name the texts' field."""
    tool = detect_tool(records)
    numbered = list(zip(lines.tolist(), records, strict=True))
    first_line = numbered[0][0]
    if tool == LABEL_STUDIO:
        with reporting_malformed(origin, first_line):
            numbered = label_studio.one_annotation_each(numbered, origin)
        if not numbered:
            raise NoSpans("no example is a finished annotation, and predictions are not labels", origin.name)
    origin.note("rejected or ignored examples, left out", [line for line, record in numbered if _is_refused(record)])
    annotations = []
    for line, record in numbered:
        with reporting_malformed(origin, line):
            if tool == LABEL_STUDIO and isinstance(record.get("data"), dict):
                annotations += _split_by_text(line, record["data"], label_studio.result_spans(record, origin, line))
            elif not _is_refused(record):
                spans = [span for key in keys for span in parse_spans(record.get(key) or [])]
                annotations.append(_Annotation(line, record, spans))
    with reporting_malformed(origin, first_line):
        ranking = _rank_text_fields(annotations) if text_key is None else [_named_text(annotations, text_key, origin)]
    examples = []
    for line, fields, spans in annotations:
        with reporting_malformed(origin, line):
            if tool == LABEL_STUDIO and text_key is not None and ranking[0] not in fields:  # a task's other text
                continue
            texts = [fields[key] for key in ranking if isinstance(fields.get(key), str)]
            quote = (spans and spans[0].quote) or ""
            text = next((text for text in texts if quote in text), texts[0])
            text.encode()  # This refuses half a surrogate pair.
            if tool == LABEL_STUDIO:
                label_studio.check_is_text(text, spans, origin, line)
            is_binary = fields.get("_view_id") == "ner" and bool(fields.get("spans"))  # a yes or no to one span
            tokens = _own_tokens(fields.get("tokens") or [], text)
            convention = ("utf-16",) if fields.get(UNIT_KEY) == UTF16 else None
            examples.append(Example(line, text, spans, tokens, not is_binary, convention))
    return _merge_answers(examples, [fields for _, fields, _ in annotations], origin) if tool == _PRODIGY else examples


def _is_refused(record: dict[str, Any]) -> bool:
    return record.get("answer") in ("reject", "ignore")


def _split_by_text(line: int, data: dict[str, Any], spans: list[Span]) -> list[_Annotation]:
    """Return an annotation for each text of a task, which may show several, such as a question and its answer."""
    names = list(dict.fromkeys(str(span.part) for span in spans))
    if len(names) > 1 and all(name in data for name in names):
        return [_Annotation(line, {name: data[name]}, [s for s in spans if s.part == name]) for name in names]
    return [_Annotation(line, data, spans)]


def _named_text(annotations: list[_Annotation], wanted: str | int, origin: Origin) -> str:
    """Return the field of texts that the user named, or numbered from 1."""
    names = list({key: None for each in annotations for key in each.fields})
    texts = [name for name in names if any(isinstance(each.fields.get(name), str) for each in annotations)]
    if (place := named_column(names, wanted)) is not None and names[place] in texts:
        return names[place]
    if str(wanted) == "tokens" and "tokens" in names:  # the tool's own, which are kept anyway
        return _rank_text_fields(annotations)[0]
    message = f"there is no column {str(wanted)!r} of texts; those with texts are {format_names(texts, 20)}"
    raise NoSuchColumn(message, origin.name)


def _rank_text_fields(annotations: list[_Annotation]) -> list[str]:
    """Return the fields that may hold the text. The likeliest holds the quotes, has a usual name or fits best."""
    quotes = Counter[str]()
    misaligned = Counter[str]()
    sizes = Counter[str]()
    named = set()
    for _, fields, spans in [*[each for each in annotations if each.spans][:100], *annotations[:100]]:
        named |= {span.part for span in spans}
        for key, value in fields.items():
            if isinstance(value, str) and key not in label_studio.BOOKKEEPING:
                quotes[key] += sum(bool(span.quote and span.quote in value) for span in spans)
                misaligned[key] += sum(span.start >= len(value) or is_misaligned(span, value) for span in spans[:10])
                sizes[key] += len(value)

    def merit(key: str) -> tuple[int, ...]:
        return quotes[key], key in named, key in _USUAL_TEXTS, -misaligned[key], sizes[key]

    ranking = sorted(sizes, key=merit, reverse=True)
    return [*ranking[:1], *(key for key in ranking[1:] if quotes[key] or key in named or key in _USUAL_TEXTS)]


def _own_tokens(tokens: list[Any], text: str) -> list[Span]:
    """Return the tool's own tokens, at their offsets or where the text has them, or none if that fails."""
    spans = []
    at = 0
    for token in tokens:
        if isinstance(token, dict) and "start" in token and "end" in token:
            spans.append(Span(int(token["start"]), int(token["end"]), "token", token.get("text")))
        elif isinstance(token, str) and (start := text.find(token, at)) >= 0 and not text[at:start].strip():
            at = start + len(token)
            spans.append(Span(start, at, "token", token))
        else:
            return []
    return spans


def _merge_answers(examples: list[Example], records: list[dict[str, Any]], origin: Origin) -> list[Example]:
    """Merge Prodigy's records for each text, since it writes one for each answer."""
    merged: dict[Any, Example] = {}
    again = []
    for place, (example, record) in enumerate(zip(examples, records, strict=True)):
        key = example.text if "_input_hash" in record or not example.is_complete else place
        if (first := merged.setdefault(key, example)) is not example:
            first.spans.extend(example.spans)
            merged[key] = first._replace(is_complete=first.is_complete or example.is_complete)
            again.append(example.line)
    origin.note("further answers on a text, merged with the first", again)
    return list(merged.values())
