"""What each column of a table, or each key of a record, holds. It is decided once for a file."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.data.strings import Strings
from tagger.formats.base.editor import FieldBatch, FieldKind
from tagger.jobs.redacting.candidates import Candidates, Reason
from tagger.jobs.redacting.cues import PERSON, Cue, cues_by_word

LONGEST_VALUE = 100  # bytes; a longer cell is running text, whatever its heading
_SURVEYED_ROWS, _SURVEYED_VALUES = 5000, 200

_WORDS = re.compile(r"[A-Z]+s?(?![a-z])|[^\W\d_][^\W\dA-Z_]*|#")
_QUALIFIERS = {"number", "numbers", "num", "nr", "no", "#", "code", "home", "work", "primary", "secondary"}
_OF_PEOPLE = re.compile(
    r"\A(?:display |user )?name\Z|\b(?:author|person|people|customer|client|patient|contact"
    r"|owner|user|employee|manager|member|student|guest|assignee|reporter|sender|recipient|speaker|who|by|first|last|given|family)s?"
    r"(?: name)?\Z"
)
_OF_OTHERS = re.compile(
    r"\b(?:city|town|country|state|province|region|county|place|location|day|weekday|month|colou?r|currency|language"
    r"|company|product|brand|department|category|status|host|service|process|font|id|sku|ean|isbn|barcode|invoice|order"
    r"|timestamp|amount|total|price|ref|reference|code|part|serial|tracking|version|origin|destination)"
    r"(?: (?:name|number|no|code))?\Z"
)
_PARTS_OF_NAMES = ("name", "first", "last", "given", "family")
_MISSING = re.compile(
    r"(?i)\W*(?:nan|nat|n/a|<na>|(?-i:NA)|null|none|nil|unknown|undefined|true|false|\[[A-Z_]+ \d+\])?\W*"
)
_LONG_NUMBER = re.compile(r"\d{8,}")


class Topic(IntEnum):
    """What a heading suggests that its column is about."""

    UNKNOWN = 0
    PEOPLE = 1
    OTHER = 2


class Column(NamedTuple):
    cues: tuple[Cue, ...] = ()
    """The first of these whose `cell` matches a value gives its type."""
    reason: Reason = Reason.HEADING
    topic: Topic = Topic.UNKNOWN
    holds_codes: bool = False
    """Whether its values are long numbers of which few pass a check, so that those pass by chance."""


Survey = dict[str, Column]
"""This holds the columns whose values say more than their headings, by name."""


@lru_cache(4096)
def column_of_heading(heading: str) -> Column:
    """Return what a heading alone says. Its last words count, so customer_phone is a phone and phone_type is not."""
    words = [word.lower() for word in _WORDS.findall(heading[-LONGEST_VALUE:])]
    phrase = " ".join(words)
    topic = Topic.OTHER if _OF_OTHERS.search(phrase) else Topic.PEOPLE if _OF_PEOPLE.search(phrase) else Topic.UNKNOWN
    while words:
        for first in range(max(len(words) - 3, 0), len(words)):
            if cues := _cues_of_headings().get("".join(words[first:])):
                return Column(cues, topic=topic)
        if words.pop() not in _QUALIFIERS:
            break
    return Column(topic=topic)


@lru_cache(1)
def _cues_of_headings() -> dict[str, tuple[Cue, ...]]:
    return {
        "".join(_WORDS.findall(word)): tuple(cue for cue in cues if cue.cell)
        for word, cues in cues_by_word().items()
        if word[0].isalpha() and not word.isupper()
    }


def is_missing(value: str) -> bool:
    """Return whether a cell stands for no value, as NaN does."""
    return bool(_MISSING.fullmatch(value))


def sample_values(batches: Iterable[FieldBatch]) -> dict[str, list[str]]:
    """Return the first distinct short values under each name, from the file's first rows."""
    samples: dict[str, dict[str, None]] = defaultdict(dict)
    for batch in batches:
        sizes = batch.texts.ends - batch.texts.starts
        is_value = np.isin(batch.kinds, (FieldKind.SHOWN, FieldKind.NUMBER)) & (sizes <= LONGEST_VALUE)
        is_named = np.array([bool(name) for name in batch.names], bool)[batch.columns]
        fields = np.flatnonzero(is_value & is_named & (batch.documents < _SURVEYED_ROWS))
        for column, value in zip(batch.columns[fields].tolist(), batch.texts.take(fields).to_list(), strict=True):
            sample = samples[batch.names[column]]
            if len(sample) < _SURVEYED_VALUES and value not in sample and not is_missing(value):
                sample[value] = None
        if batch.documents.max(initial=0) >= _SURVEYED_ROWS:
            break
    return {name: list(sample) for name, sample in samples.items() if sample}


def column_of_values(heading: str, values: list[str], types: list[str]) -> Column:
    """Return what a column holds, given the type that was found in each of a sample of its values, or ""."""
    column = column_of_heading(heading)
    counts = Counter(types)
    for name in "CARD", "IBAN", "ID", "PHONE":
        if 2 * counts[name] > len(values) and (column.topic != Topic.OTHER or name != "PHONE"):
            return (
                column if column.cues else column._replace(cues=(Cue(name, "", r"(?:\D*\d){7}"),), reason=Reason.COLUMN)
            )
    words = sum(value.lstrip()[:1].isalpha() for value in values)
    if column.topic == Topic.PEOPLE:  # The heading counts as one name, which settles a table of a few rows.
        has_capitals = any(not value.islower() for value in values)
        is_of_names = 4 * (counts[PERSON] + (has_capitals and heading.strip().lower() in _PARTS_OF_NAMES)) > max(
            words, 1
        )
    else:
        is_of_names = column.topic == Topic.UNKNOWN and 5 * counts[PERSON] > 3 * max(words, 2)
    if is_of_names:
        names = Cue(PERSON, "", r"\W*[^\W\d_][^@]*\Z")
        return column._replace(cues=(*column.cues, names), reason=column.reason if column.cues else Reason.COLUMN)
    return column._replace(holds_codes=2 * sum(bool(_LONG_NUMBER.fullmatch(value)) for value in values) > len(values))


def find_whole_cells(
    cells: Strings, columns: list[Column], places: Array, type_ids: dict[str, int]
) -> tuple[Candidates, Candidates]:
    """Return the cells that their columns decide, and apart those of weak cues. `places`, (cells,), is in `columns`."""
    is_decided = np.array([bool(column.cues) for column in columns], bool)[places]
    rows = np.flatnonzero(is_decided & (cells.ends - cells.starts <= LONGEST_VALUE))
    found: tuple[list[tuple[int, int, int, int, bool]], ...] = [], []
    for text, start, place in zip(
        cells.take(rows).to_list(), cells.starts[rows].tolist(), places[rows].tolist(), strict=True
    ):
        value, column = text.strip(), columns[place]
        cue = next((cue for cue in column.cues if re.match(cue.cell or "", value, re.DOTALL)), None)
        if cue and not is_missing(value):
            start += len(text[: text.index(value)].encode())
            found[cue.is_weak].append((start, start + len(value.encode()), type_ids[cue.type], column.reason, True))
    return Candidates.of_rows(found[0]), Candidates.of_rows(found[1])
