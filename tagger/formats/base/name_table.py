"""The table of names counts the merged names of many documents."""

from dataclasses import dataclass, field

import numpy as np

from tagger.data.keys import distinct
from tagger.text.names import Name
from tagger.values.grammar import FIGURE_TYPES
from tagger.values.mentions import Mentions, Values
from tagger.values.names import fullest_spelling, name_key

HEADINGS = ("name", "label", "spellings", "mentions", "documents")

Tally = list[tuple[int, str, str, str, int]]
"""Each item has a document, a label, a spelling, its fullest form there, and how often it is mentioned."""


def tally(mentions: Mentions, values: Values) -> Tally:
    """Return the counts of a passage's names, without its dates and amounts."""
    is_name = np.array([label.upper() not in FIGURE_TYPES for label in mentions.types], bool)[mentions.type_ids]
    mentions, texts = mentions.take(is_name), values.texts.take(is_name)
    sections = np.cumsum(np.diff(mentions.sections, prepend=-1) != 0)
    groups = sections * len(mentions.types) + mentions.type_ids
    numbers, firsts = distinct(groups * len(groups) + mentions.names.distinct()[1])
    mentions = mentions.take(firsts)
    labels = [mentions.types[type_id] for type_id in mentions.type_ids.tolist()]
    columns = mentions.names.to_list(), texts.take(firsts).to_list(), np.bincount(numbers).tolist()
    return list(zip(mentions.documents.tolist(), labels, *columns, strict=True))


@dataclass(slots=True)
class _Row:
    forms: dict[str, None] = field(default_factory=dict)
    spellings: dict[str, int] = field(default_factory=dict)
    documents: int = 0
    last_document: int = -1


class NameTable:
    """Names from different documents share a row only if their fullest forms are spellings of one name."""

    def __init__(self) -> None:
        self._rows: dict[tuple[str, Name], _Row] = {}

    def add(self, counts: Tally) -> None:
        for document, label, spelling, value, count in counts:
            key = label, name_key(value or spelling, label)
            row = self._rows.get(key) or self._rows.setdefault(key, _Row())
            row.forms[value or spelling] = None
            row.spellings[spelling] = row.spellings.get(spelling, 0) + count
            row.documents += document != row.last_document
            row.last_document = document

    def rows(self) -> list[tuple[str, str, str, int, int]]:
        """Return the cells under `HEADINGS`. Names with as many mentions stay in their order of appearance."""
        rows = [
            (
                fullest_spelling([*row.forms]),
                label,
                "; ".join(sorted(row.spellings, key=row.spellings.__getitem__, reverse=True)),
                sum(row.spellings.values()),
                row.documents,
            )
            for (label, _), row in self._rows.items()
        ]
        return sorted(rows, key=lambda row: -row[3])
