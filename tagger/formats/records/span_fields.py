"""Spans in a record, in the shapes that tools and data sets give them."""

import re
from functools import lru_cache
from typing import Any

from tagger.formats.annotated.examples import Span

MALFORMED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError, RecursionError)
"""A record of another shape raises one of these."""

_SPAN_KEY = re.compile(r"(named_?)?(entities|ents)|entity_?(mentions|list|spans)|spans|labels?|annotations?|ner", re.I)
_NOT_SPANS = re.compile(r"tokens|sents|sentences|passages|relations|fields|predict.*", re.IGNORECASE)
_PLACE = "(offset|char|idx|index|ind|pos|position|token)?"
_ROLES = {
    "start": re.compile(f"(char|span|token)?(start|begin|from){_PLACE}"),
    "end": re.compile(f"(char|span|token)?(end|stop|to){_PLACE}"),
    "place": re.compile("(char)?(span|offset|pos|position|range|point|location)s?"),
    "index": re.compile("index"),
    "length": re.compile("len(gth)?"),
    "label": re.compile("labels?"),
    "type": re.compile("(entity|ent|ner|label)?(type|tag|group|category|class|label)(name)?|labelname"),
    "entity": re.compile("entity"),
    "quote": re.compile("text|quote"),
    "name": re.compile("name|value|word|mention|surface|phrase"),
    "part": re.compile("sent(ence)?id"),
    "answer": re.compile("answer"),
}


def find_span_fields(records: list[dict[str, Any]], wanted: str | int | None) -> list[str]:
    """Return the fields to take spans from: the one that the user named, those with a usual name, or else the first."""
    firsts = _first_nested_values(records)
    if wanted in firsts and _holds_spans(firsts[str(wanted)]):
        return [str(wanted)]
    found = all_span_fields([firsts])
    # Label Studio's short export names a field after each of its controls.
    usual = [key for key in found if _SPAN_KEY.fullmatch(key) or "'labels'" in str(firsts[key])[:1000]]
    faulty = [key for key in firsts if _SPAN_KEY.fullmatch(key) and isinstance(firsts[key], list)]
    return usual or found[:1] or faulty


def all_span_fields(records: list[dict[str, Any]]) -> list[str]:
    """Return every field that could hold the gold spans."""
    firsts = _first_nested_values(records)
    return [key for key, value in firsts.items() if not _NOT_SPANS.fullmatch(key) and _holds_spans(value)]


def _first_nested_values(records: list[dict[str, Any]]) -> dict[str, Any]:
    firsts: dict[str, Any] = {}
    for record in records:
        for key, value in record.items():
            if value and key not in firsts and _is_nested(value):
                firsts[key] = value
    return firsts


def has_span_key(record: dict[str, Any]) -> bool:
    """Return whether a record has an empty field that is named for spans."""
    return any(value == [] and _SPAN_KEY.fullmatch(key) for key, value in record.items())


def _is_nested(value: Any) -> bool:
    """Return whether a value holds lists or objects, unlike a list of tags or of a text's classes."""
    if isinstance(value, dict):
        return any(item and isinstance(item, list | dict) for item in value.values())
    return isinstance(value, list) and isinstance(value[0], list | dict) and any(value)


def _holds_spans(value: Any) -> bool:
    try:
        parse_spans(value)
    except MALFORMED:
        return False
    return True


def parse_spans(value: Any, label: str | None = None, quote: str | None = None) -> list[Span]:
    """Parse a span or any nesting of them. Spans may be grouped under their `label`, and then under their `quote`."""
    match value:
        case [int(start), int(end), str(own)]:
            return [Span(start, end, _label(own))]
        case None | []:
            return []
        case [[int(start), int(end)], str(own)] | [str(own), int(start), int(end)]:
            return [Span(start, end, _label(own))]
        case [list() | dict(), *_]:
            return [span for item in value for span in parse_spans(item, label, quote)]
        case [str(text), int(start), int(end), str(own)] | [str(text), str(own), int(start), int(end)]:
            return [Span(start, end, _label(own), text)]
        case [start, end]:
            return [Span(int(start), int(end), _label(label), quote)]
        case [start, end, own, *_]:
            return [Span(int(start), int(end), _label(own))]
        case dict():
            return _parse_object(value, label)
    raise ValueError


@lru_cache(maxsize=1024)
def _role(key: str) -> str | None:
    """Return what a key of a span's object stands for, such as its start."""
    key = re.sub("[ _-]", "", key.lower())
    return next((role for role, pattern in _ROLES.items() if pattern.fullmatch(key)), None)


def _parse_object(span: dict[str, Any], label: str | None) -> list[Span]:
    # Prodigy has token_start beside start, so the shortest key counts.
    roles = {_role(key): span[key] for key in sorted(span, key=len, reverse=True) if span[key] is not None}
    own = next((roles[role] for role in ("label", "type", "entity") if role in roles), label)
    if roles.get("answer") in ("reject", "ignore"):
        return []
    if isinstance(roles.get("start"), list):  # datasets turns a list of objects into an object of lists
        return parse_spans([dict(zip(span, values, strict=True)) for values in zip(*span.values(), strict=True)], label)
    if "start" not in roles and isinstance(indices := roles.get("index"), list):  # each of its tokens, as in W2NER
        return [Span(min(indices), max(indices) + 1, _label(own))]
    if "start" not in roles and ("place" not in roles or own is None):
        return [span for key, group in span.items() for span in parse_spans(group, label or key, label and key)]
    quote = roles.get("quote")
    quote = quote[0] if isinstance(quote, list) and len(quote) == 1 else quote
    labels = own if isinstance(own, list) else [own]
    if isinstance(place := roles.get("place"), list) and "start" not in roles:
        spans = [span for each in labels for span in parse_spans(place, each)]
    else:
        start = int(roles["start" if "start" in roles else "place"])
        end = int(roles["end"]) if "end" in roles else start + int(roles["length"])
        spans = [Span(start, end, _label(each)) for each in labels]
    if quote is None and spans:  # a name may be a normal form, unless it is as long as the span
        names = [roles.get("name"), roles.get("entity") is not own and roles.get("entity")]
        quote = next(
            (n for n in names if isinstance(n, str) and 0 <= len(n) - spans[0].end + spans[0].start <= 1), None
        )
    if not isinstance(quote, str | int):
        quote = None
    return [Span(*span[:3], span.quote or (None if quote is None else str(quote)), roles.get("part")) for span in spans]


def _label(value: Any) -> str:
    if not (isinstance(value, str | int) and (label := str(value).strip())):
        raise ValueError
    return label
