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
from tagger.formats.base.fields import INSIDE
from tagger.jobs.redacting.candidates import Candidates, Reason, take_fields
from tagger.jobs.redacting.cues import PERSON, Cue, cues_by_word

LONGEST_VALUE = 100  # bytes; a longer cell is running text, whatever its heading
_LONGEST_LABEL = 40  # characters
_SURVEYED_ROWS, _SURVEYED_VALUES = 5000, 200

_WORDS = re.compile(r"[A-Z]+s?(?![a-z])|[^\W\d_][^\W\dA-Z_]*|#")
_REMARK = re.compile(r"[(\[][^()\[\]]*[)\]]\W*\Z")
_QUALIFIERS = {"number", "numbers", "num", "nr", "no", "#", "code", "home", "work", "primary", "secondary", "value"}
_OF_PEOPLE = re.compile(
    r"\A(?:display |user )?name\Z|\b(?:author|person|people|customer|client|patient|contact|owner|user|employee|manager"
    r"|member|student|guest|assignee|reporter|requester|attendee|sender|recipient|speaker|who|by"
    r"|agent|caller|applicant|candidate|doctor|(?:reports|assigned) to|first|last|given|family)s?(?: name)?\Z"
)
_OF_OTHERS = re.compile(
    r"\b(?:(?:city|town|country|state|province|region|county|place|location|day|weekday|month|colou?r|currency|language"
    r"|company|organi[sz]ation|product|item|brand|department|category|tag|status|service|process|font)(?:s? name)?"
    r"|host|id|sku|ean|isbn|barcode|invoice|order|timestamp|amount|total|price|ref|reference|code|part|serial|tracking"
    r"|version|origin|destination|employer|place of birth)(?: (?:number|no|code))?\Z"
)
"""A host's or a reference's name may be a person's, and a city's or a product's is not."""
_OF_ANY_VALUE = re.compile(r"(?i)(?:value|answer)\Z")
_PARTS_OF_NAMES = ("name", "first", "last", "given", "family")
_TYPES_OF_FORMS = {PERSON, "PHONE", "ID", "BIRTH_DATE", "POSTCODE", "ACCOUNT"}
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
    holds_labels: bool = False
    """Whether its values name the cells beside them, as those in the first column of a form do."""


Survey = dict[str, Column]
"""This holds the columns whose values say more than their headings, by name."""


@lru_cache(4096)
def column_of_heading(heading: str) -> Column:
    """Return what a heading alone says. Its last words count, so customer_phone is a phone and phone_type is not."""
    heading = heading[-LONGEST_VALUE:]
    plain = _REMARK.sub("", heading)
    phrase, own_phrase = (" ".join(_words(text)) for text in (plain, plain.rpartition(INSIDE)[2]))
    cues = _cues_of(_words(heading)) or _cues_of(_words(plain))
    if _OF_OTHERS.search(phrase):
        return Column(cues, topic=Topic.OTHER)
    is_of_people = _OF_PEOPLE.search(phrase) or _OF_PEOPLE.search(own_phrase)
    return Column(cues, topic=Topic.PEOPLE if is_of_people else Topic.UNKNOWN)


def _words(heading: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(heading)]


def _cues_of(words: list[str]) -> tuple[Cue, ...]:
    for first in range(max(len(words) - 3, 0), len(words)):
        if cues := _cues_of_headings().get("".join(words[first:])):
            return cues
    return _cues_of(words[:-1]) if words and words[-1] in _QUALIFIERS else ()


@lru_cache(1)
def _cues_of_headings() -> dict[str, tuple[Cue, ...]]:
    return {
        "".join(_WORDS.findall(word)): tuple(cue for cue in cues if cue.cell)
        for word, cues in cues_by_word().items()
        if word[0].isalpha() and not word.isupper()
    }


def are_named(batch: FieldBatch) -> Array:
    return np.array([bool(name) for name in batch.names], bool)[batch.columns]


def is_missing(value: str) -> bool:
    """Return whether a cell stands for no value, as NaN does."""
    return bool(_MISSING.fullmatch(value))


def sample_values(batches: Iterable[FieldBatch]) -> dict[str, list[str]]:
    """Return the first distinct short values under each name, from the file's first rows."""
    samples: dict[str, dict[str, None]] = defaultdict(dict)
    for batch in batches:
        sizes = batch.texts.ends - batch.texts.starts
        is_value = np.isin(batch.kinds, (FieldKind.SHOWN, FieldKind.NUMBER)) & (sizes <= LONGEST_VALUE)
        fields = np.flatnonzero(is_value & are_named(batch) & (batch.documents < _SURVEYED_ROWS))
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
    reason = Reason.HEADING if column.cues else Reason.COLUMN
    for name in "CARD", "IBAN", "ID", "PHONE":
        if 2 * counts[name] > len(values) and (column.topic != Topic.OTHER or name != "PHONE"):
            return column._replace(cues=column.cues or (Cue(name, "", r"(?:\D*\d){7}"),), reason=reason)
    labels = [cues[0].type for value in values if len(value) < _LONGEST_LABEL and (cues := _cues_of(_words(value)))]
    if len(_TYPES_OF_FORMS.intersection(labels)) > 1 and 8 * len(labels) > len(values):
        return column._replace(holds_labels=True)

    words = sum(value.lstrip()[:1].isalpha() for value in values)
    if column.topic == Topic.PEOPLE:  # The heading counts as one name, which settles a table of a few rows.
        has_capitals = any(not value.islower() for value in values)
        asks_for_name = heading.rpartition(INSIDE)[2].strip().lower() in _PARTS_OF_NAMES
        is_of_names = 4 * (counts[PERSON] + (has_capitals and asks_for_name)) > max(words, 1)
    else:
        is_of_names = column.topic == Topic.UNKNOWN and 5 * counts[PERSON] > 3 * max(words, 2)
    if is_of_names:
        return column._replace(cues=(*column.cues, Cue(PERSON, "", r"\W*[^\W\d_][^@]*\Z")), reason=reason)
    long_numbers = sum(bool(_LONG_NUMBER.fullmatch(value)) for value in values)
    return column._replace(holds_codes=2 * long_numbers > len(values))


def under_labels(batch: FieldBatch, survey: Survey) -> FieldBatch:
    """Return the batch with each value of a form named by the label before it, as in "Surname,Lake"."""
    table = columns_of(batch, survey)
    holds_labels = np.array([column.holds_labels for column in table], bool)
    holds_any = np.array([bool(_OF_ANY_VALUE.search(name)) for name in batch.names], bool)
    if not (holds_labels | holds_any).any():
        return batch
    is_undecided = np.array([not (column.cues or column.holds_labels) for column in table], bool)
    cells = np.flatnonzero((batch.kinds != FieldKind.KEY) & are_named(batch))
    cells = cells[np.argsort(batch.documents[cells], kind="stable")]
    labels, values = cells[:-1], cells[1:]
    is_pair = holds_labels[batch.columns[labels]] | holds_any[batch.columns[values]]
    is_pair &= is_undecided[batch.columns[values]] & (batch.documents[labels] == batch.documents[values])
    texts, numbers = batch.texts.take(labels[is_pair]).distinct()
    names = [text if len(text) < _LONGEST_LABEL and column_of_heading(text).cues else "" for text in texts.to_list()]
    has_cues = np.array([*map(bool, names)], bool)[numbers]
    columns = batch.columns.copy()
    columns[values[is_pair][has_cues]] = len(batch.names) + numbers[has_cues]
    return FieldBatch(batch.texts, batch.kinds, batch.documents, columns, (*batch.names, *names))


def columns_of(batch: FieldBatch, survey: Survey) -> list[Column]:
    """Return what the fields under each of a batch's names hold."""
    return [survey.get(name) or column_of_heading(name) for name in batch.names]


def are_plain_headings(batch: FieldBatch) -> Array:
    """Return whether each field is a known heading such as "Mobile", and names other fields, as a page's cell may."""
    known = [name for name in batch.names if _is_known_heading(name.lower())]
    return np.isin(batch.texts.keys(), Strings.from_list(known).keys()) & ~are_named(batch)


def _is_known_heading(name: str) -> bool:
    return name.replace(" ", "") in _cues_of_headings() or bool(_OF_OTHERS.fullmatch(name))


def find_whole_cells(batch: FieldBatch, table: list[Column], type_ids: dict[str, int]) -> Candidates:
    """Return the cells that their columns decide. Those of weak cues do not spread."""
    is_decided = np.array([bool(column.cues) for column in table], bool)[batch.columns]
    is_short = batch.texts.ends - batch.texts.starts <= LONGEST_VALUE
    cells = take_fields(batch, is_decided & is_short & (batch.kinds != FieldKind.KEY))
    found = []
    for text, start, place in zip(
        cells.texts.to_list(), cells.texts.starts.tolist(), cells.columns.tolist(), strict=True
    ):
        value, column = text.strip(), table[place]
        cue = next((cue for cue in column.cues if cue.fits_cell(value)), None)
        if cue and not is_missing(value):
            start += len(text[: text.index(value)].encode())
            found.append((start, start + len(value.encode()), type_ids[cue.type], column.reason, not cue.is_weak))
    return Candidates.of_rows(found)
