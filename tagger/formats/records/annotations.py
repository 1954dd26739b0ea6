"""Records of a text and its character spans: the exports of doccano, Prodigy and Label Studio, and their like."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from tagger.corpus.origin import Origin
from tagger.data.arrays import Array
from tagger.formats.annotated.examples import Example, Mark
from tagger.formats.annotated.offsets import from_utf16, is_astray
from tagger.formats.base.token_table import NoSpans
from tagger.formats.records import label_studio
from tagger.formats.records.marks import MALFORMED, marks_in
from tagger.runtime.errors import InputError

LABEL_STUDIO = "Label Studio"
UNIT_KEY, UTF16 = "offset_unit", "UTF-16"
"""How a record says that its offsets are a browser's."""
_PRODIGY = "Prodigy"
_USUAL_TEXTS = ("text", "content", "sentence", "data", "full_text", "source_text")


class _Annotated(NamedTuple):
    line: int
    fields: dict[str, Any]
    """One of them is the text."""
    marks: list[Mark]


def tool_of(records: list[dict[str, Any]]) -> str:
    """The tool that these records seem to come from."""
    top = records[:100]
    if any(label_studio.is_task(record) or label_studio.is_row(record) for record in top):
        return LABEL_STUDIO
    if any("answer" in record or "_input_hash" in record for record in top):
        return _PRODIGY
    return "doccano" if any("Comments" in record or "label" in record for record in top) else "records"


@contextmanager
def expecting_spans(origin: Origin, line: list[int]) -> Iterator[None]:
    """Report a record of another shape, at the line that the block last put in `line`."""
    try:
        yield
    except InputError:
        raise
    except MALFORMED:
        expected = (
            'expected a text with spans and their offsets, such as {"text": "Ivo left", "label": [[0, 3, "PER"]]}'
        )
        raise origin.error(f"{expected}, or lists of tokens and tags", line[0]) from None


def read_examples(
    records: list[dict[str, Any]], lines: Array, keys: list[str], text_key: str | int | None, origin: Origin
) -> list[Example]:
    """`keys` are the fields of spans, and `text_key` the one that the user named for the text."""
    tool = tool_of(records)
    numbered = list(zip(lines.tolist(), records, strict=True))
    at = [numbered[0][0]]
    with expecting_spans(origin, at):
        if tool == LABEL_STUDIO:
            numbered = label_studio.one_annotation_each(numbered, origin)
            if not numbered:
                raise NoSpans("no example is a finished annotation, and predictions are not labels", origin.name)
        refused = [record.get("answer") in ("reject", "ignore") for _, record in numbered]
        origin.note(
            "rejected or ignored examples, left out", [n[0] for n, r in zip(numbered, refused, strict=True) if r]
        )
        annotated = []
        for (at[0], record), is_refused in zip(numbered, refused, strict=True):
            if tool == LABEL_STUDIO and isinstance(record.get("data"), dict):
                annotated += _by_text(at[0], record["data"], label_studio.result_marks(record, origin, at[0]))
            elif not is_refused:
                annotated.append(
                    _Annotated(at[0], record, [m for key in keys for m in marks_in(record.get(key) or [])])
                )
        ranking = _text_fields(annotated, text_key)
        examples = []
        for at[0], fields, marks in annotated:
            texts = [fields[key] for key in ranking if isinstance(fields.get(key), str)]
            quote = (marks and marks[0].quote) or ""
            text = next((text for text in texts if quote in text), texts[0])
            text.encode()  # refuses half a surrogate pair
            if tool == LABEL_STUDIO:
                label_studio.check_is_text(text, marks, origin, at[0])
            is_binary = fields.get("_view_id") == "ner" and bool(fields.get("spans"))  # a yes or no to one span
            example = Example(at[0], text, marks, _tokens(fields.get("tokens") or [], text), not is_binary)
            examples.append(from_utf16(example) if fields.get(UNIT_KEY) == UTF16 else example)
    return _merged(examples, [fields for _, fields, _ in annotated], origin) if tool == _PRODIGY else examples


def _by_text(line: int, data: dict[str, Any], marks: list[Mark]) -> list[_Annotated]:
    """A task may show several texts, such as a question and its answer."""
    names = list(dict.fromkeys(str(mark.part) for mark in marks))
    if len(names) > 1 and all(name in data for name in names):
        return [_Annotated(line, {name: data[name]}, [m for m in marks if m.part == name]) for name in names]
    return [_Annotated(line, data, marks)]


def _text_fields(annotated: list[_Annotated], wanted: str | int | None) -> list[str]:
    """Users name the text's field as they please. The likeliest holds the quotes, has a usual name or fits best."""
    quotes = Counter[str]()
    astray = Counter[str]()
    sizes = Counter[str]()
    named = set()
    for _, fields, marks in [*[each for each in annotated if each.marks][:100], *annotated[:100]]:
        named |= {mark.part for mark in marks}
        for key, value in fields.items():
            if isinstance(value, str) and key not in label_studio.BOOKKEEPING:
                quotes[key] += sum(bool(mark.quote and mark.quote in value) for mark in marks)
                astray[key] += sum(mark.start >= len(value) or is_astray(mark, value) for mark in marks[:10])
                sizes[key] += len(value)

    def merit(key: str) -> tuple[int, ...]:
        return key == wanted, quotes[key], key in named, key in _USUAL_TEXTS, -astray[key], sizes[key]

    ranking = sorted(sizes, key=merit, reverse=True)
    return [*ranking[:1], *(key for key in ranking[1:] if quotes[key] or key in named or key in _USUAL_TEXTS)]


def _tokens(tokens: list[Any], text: str) -> list[Mark]:
    """The tool's own, with their offsets or else found in the text. Empty if that fails."""
    marks = []
    at = 0
    for token in tokens:
        if isinstance(token, dict) and "start" in token and "end" in token:
            marks.append(Mark(int(token["start"]), int(token["end"]), "token", token.get("text")))
        elif isinstance(token, str) and (start := text.find(token, at)) >= 0 and not text[at:start].strip():
            at = start + len(token)
            marks.append(Mark(start, at, "token", token))
        else:
            return []
    return marks


def _merged(examples: list[Example], records: list[dict[str, Any]], origin: Origin) -> list[Example]:
    """Prodigy has a record for each answer, and so may have many for one text."""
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
