"""Label Studio's exports: whole tasks in JSON, or a row for each annotation in JSON-MIN and CSV."""

import re
from typing import Any

from tagger.corpus.origin import Origin
from tagger.formats.annotated.examples import Span
from tagger.formats.records.span_fields import parse_spans

BOOKKEEPING = frozenset({"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement"})
"""These fields of a row are not the task's own."""
_ADDRESS = re.compile(r"(/data/|[a-z][\w+.-]*://)[^\n]*")

Numbered = tuple[int, dict[str, Any]]
"""This is a line's number and the record that starts on it."""


def is_task(record: dict[str, Any]) -> bool:
    """Return whether a record is a task, or an annotation with its task inside, as cloud storage keeps it."""
    task = record["task"] if "result" in record and isinstance(record.get("task"), dict) else record
    return isinstance(task.get("data"), dict)


def is_row(record: dict[str, Any]) -> bool:
    return "annotation_id" in record and "annotator" in record


def one_annotation_each(records: list[Numbered], origin: Origin) -> list[Numbered]:
    """Return each finished task's ground truth, or else its latest annotation, with the task's `data`."""
    tasks: dict[Any, list[Numbered]] = {}
    for place, (line, record) in enumerate(records):
        if "result" in record:
            task_id = record["task"].get("id", place)
            annotations = [record | {"data": record["task"]["data"]}]
        elif is_task(record):
            task_id = place
            annotations = record.get("annotations") or record.get("completions") or []
            annotations = [annotation | {"data": record["data"]} for annotation in annotations]
        else:  # exports that were joined may use an id twice
            task_id = repr([record.get("id", place), max(_task_texts(record), key=len, default="")])
            annotations = [record] if record.get("annotation_id") not in (None, "") else []
        done = [(line, each) for each in annotations if not (each.get("was_cancelled") or each.get("skipped"))]
        tasks.setdefault(task_id, []).extend(done or [(line, {})])
    finished = [[entry for entry in entries if entry[1]] for entries in tasks.values()]
    unfinished = [entries[0][0] for entries, done in zip(tasks.values(), finished, strict=True) if not done]
    origin.note("tasks without a finished annotation, left out", unfinished)
    several = [done[0][0] for done in finished if len(done) > 1]
    origin.note("tasks with several annotations, of which the ground truth or the latest is taken", several)
    return [max(reversed(done), key=lambda entry: _precedence(entry[1])) for done in finished if done]


def _task_texts(row: dict[str, Any]) -> list[str]:
    return [value for key, value in row.items() if isinstance(value, str) and key not in BOOKKEEPING]


def _precedence(annotation: dict[str, Any]) -> tuple[bool, str, float]:
    number = annotation.get("annotation_id") or 0
    return bool(annotation.get("ground_truth")), str(annotation.get("created_at") or ""), float(number)


def result_spans(annotation: dict[str, Any], origin: Origin, line: int) -> list[Span]:
    """Return an annotation's spans, each with the name of its text as its `part`."""
    spans = []
    for result in annotation.get("result") or []:
        value = result.get("value") or {}
        if "startOffset" in value:
            raise origin.error("spans in HyperText or Paragraphs are not read; label the texts with <Text>", line)
        if "start" in value and value.get("labels"):
            spans += [span._replace(part=result.get("to_name")) for span in parse_spans(value)]
    return spans


def check_is_text(text: str, spans: list[Span], origin: Origin, line: int) -> None:
    """Refuse a task that holds the address of its text."""
    if spans and _ADDRESS.fullmatch(text) and not any(span.quote and span.quote in text for span in spans):
        message = f"the task holds the address of its text ({text[:60]!r}), not the text; put that in its place"
        raise origin.error(message, line)
