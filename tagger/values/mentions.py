"""An entity's value depends on the others in its document. This module gathers them and settles their values."""

from collections import defaultdict
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array, run_offsets
from tagger.data.keys import distinct
from tagger.data.spans import Spans
from tagger.data.strings import Strings
from tagger.runtime.jit import kernel
from tagger.text import Passage
from tagger.values.amounts import read_money, read_percentage
from tagger.values.dates import read_date, read_time
from tagger.values.grammar import FIGURE_TYPES
from tagger.values.names import merge_names

_SECTION_BITS = 24
"""A document is settled in sections of 2^24 characters, so that an endless stream has results and bounded memory."""
_LONGEST = 200  # characters
_BRACKETED, _MAN, _WOMAN, _INVERTED = 1, 2, 4, 8
_OPEN, _CLOSE, _STOP, _M, _COMMA, _QUOTE, _ANGLE = b'().M,"<'
_MR, _MRS, _MS, _MISS = map(int.from_bytes, (b"Mr", b"Mrs", b"Ms", b"Miss"))
_read_date = lru_cache(1 << 14)(read_date)


class Mentions(NamedTuple):
    """These are some entities in order, with all that their values depend on. Each array is (entities,)."""

    names: Strings
    types: list[str]
    type_ids: Array
    documents: Array
    sections: Array
    """This numbers the sections of all the documents, in rising order."""
    cues: Array
    """These bits say whether an entity is in brackets after the one before it, follows "Mr" or "Ms", or follows its
    surname in an address, as in `"Novak, Mira" <`."""

    @staticmethod
    def of(passage: Passage, spans: Spans, documents: Array | None) -> "Mentions":
        """Return a passage's entities. `documents` is (sentences,), or None if the passage is of one."""
        sentences = np.searchsorted(passage.sentences.offsets, spans.starts, "right") - 1
        documents = np.zeros_like(sentences) if documents is None else documents[sentences]
        sections = section_of(documents, passage.starts[spans.starts])
        tokens = passage.words.tokens
        bounds = passage.sentences.offsets[np.array([sentences, sentences + 1])]
        cues = np.zeros(len(sentences), np.uint8)
        _read_cues(tokens.data, tokens.starts, tokens.ends, spans.starts, spans.ends, bounds, cues)
        return Mentions(passage.names(spans.starts, spans.ends), spans.types, spans.type_ids, documents, sections, cues)

    @staticmethod
    def concat(parts: "list[Mentions]") -> "Mentions":
        if len(parts) == 1:
            return parts[0]
        arrays = (np.concatenate(columns) for columns in zip(*(part[2:] for part in parts), strict=True))
        return Mentions(Strings.concat([part.names for part in parts]), parts[0].types, *arrays)

    def take(self, which: slice | Array) -> "Mentions":
        return Mentions(self.names.take(which), self.types, *(column[which] for column in self[2:]))


class Values(NamedTuple):
    """Each is (entities,), and "" stands for null."""

    texts: Strings
    currencies: Strings
    are_numbers: Array
    """This says whether an entity's type has numbers for values, which `texts` then spells as JSON does."""

    @staticmethod
    def concat(parts: "list[Values]") -> "Values":
        if len(parts) == 1:
            return parts[0]
        texts, currencies, are_numbers = map(list, zip(*parts, strict=True))
        return Values(Strings.concat(texts), Strings.concat(currencies), np.concatenate(are_numbers))

    def take(self, which: slice | Array) -> "Values":
        return Values(self.texts.take(which), self.currencies.take(which), self.are_numbers[which])


def section_of(documents: Array, offsets: Array) -> Array:
    return (documents.astype(np.int64) << _SECTION_BITS) + (offsets >> _SECTION_BITS)


def settle(mentions: Mentions, day_first: bool | None = None) -> Values:
    """Return the values of whole sections' entities. The work is done once for each distinct name in a section."""
    groups = mentions.sections.searchsorted(mentions.sections) * len(mentions.types) + mentions.type_ids
    spellings, spelling_ids = mentions.names.distinct()
    order = groups.argsort(kind="stable")
    numbers = np.empty(len(order), np.int64)
    numbers[order], firsts = distinct(groups[order] * len(spellings) + spelling_ids[order])
    firsts = order[firsts]
    names = [*map(spellings.to_list().__getitem__, spelling_ids[firsts].tolist())]
    defined: dict[int, dict[str, str]] = defaultdict(dict)
    upright: dict[int, list[str]] = defaultdict(list)
    titles: dict[int, int] = defaultdict(int)
    for place in mentions.cues.nonzero()[0].tolist():
        titles[numbers[place]] |= mentions.cues[place]
        if place and groups[place] == groups[place - 1]:
            name, previous = names[numbers[place]], names[numbers[place - 1]]
            if mentions.cues[place] & _BRACKETED:
                defined[groups[place]][name] = previous
            if mentions.cues[place] & _INVERTED:
                upright[groups[place]].append(f"{name} {previous}")

    texts: list[str] = []
    currencies = [""] * len(names)
    edges = run_offsets(groups[firsts])
    for group, (first, stop) in zip(groups[firsts[edges[:-1]]].tolist(), pairwise(edges.tolist()), strict=True):
        label = mentions.types[group % len(mentions.types)].upper()
        some = names[first:stop]
        if label == "DATE":
            texts += _dates(some, day_first)
        elif label in FIGURE_TYPES:
            values, currencies[first:stop] = zip(*[_figure(name, label) for name in some], strict=True)
            texts += values
        elif len(some) > 1:
            texts += merge_names(some + upright.get(group, []), label, defined.get(group, {}))[: len(some)]
        else:
            texts += some

    for number, cues in titles.items():
        if cues & _MAN and cues & _WOMAN:  # Mr Novak and Ms Novak are two people.
            texts[number] = ""
    are_numbers = np.array([name.upper() in ("MONEY", "PERCENT") for name in mentions.types], bool)
    both = Strings.from_list(texts + currencies)
    return Values(both.take(numbers), both.take(numbers + len(texts)), are_numbers[mentions.type_ids])


def _dates(texts: list[str], day_first: bool | None) -> list[str]:
    """Return one section's dates. Unless the order is given, those that can be read in only one order decide it."""
    dates = [_read_date(text if len(text) <= _LONGEST else "") for text in texts]
    if day_first is None:
        orders = {bool(one) for one, other in dates if bool(one) != bool(other)}
        day_first = orders.pop() if len(orders) == 1 else None
    return [
        (one or other) if one == other or not (one and other) else {True: one, False: other, None: ""}[day_first]
        for one, other in dates
    ]


@lru_cache(1 << 14)
def _figure(text: str, label: str) -> tuple[str, str]:
    """Return the value of a time, an amount or a percentage, and the currency."""
    if len(text) > _LONGEST:
        return "", ""
    if label == "TIME":
        return read_time(text), ""
    number, currency = (read_money(text) or (None, "")) if label == "MONEY" else (read_percentage(text), "")
    return ("" if number is None else f"{number + 0:.15g}"), currency


@kernel
def _read_cues(
    data: Array, starts: Array, ends: Array, firsts: Array, stops: Array, bounds: Array, cues: Array
) -> None:
    """Look around each entity, within its sentence's `bounds`, (2, entities). `starts` and `ends` are (tokens,)."""
    for i in range(len(firsts)):
        if (
            i
            and stops[i - 1] > bounds[0, i]
            and 1 <= firsts[i] - stops[i - 1] <= 3
            and data[starts[stops[i - 1]]] == _OPEN
        ):
            for token in range(stops[i], min(stops[i] + 2, bounds[1, i])):
                cues[i] |= _BRACKETED * (data[starts[token]] == _CLOSE)
        if i and firsts[i] - stops[i - 1] == 1 and data[starts[stops[i - 1]]] == _COMMA and stops[i] + 1 < bounds[1, i]:
            cues[i] |= _INVERTED * (data[starts[stops[i]]] == _QUOTE and data[starts[stops[i] + 1]] == _ANGLE)
        before = firsts[i] - 1 - (firsts[i] > 1 and data[starts[firsts[i] - 1]] == _STOP)
        if before >= bounds[0, i] and 2 <= ends[before] - starts[before] <= 4 and data[starts[before]] == _M:
            word = 0
            for at in range(starts[before], ends[before] - (data[ends[before] - 1] == _STOP)):
                word = word << 8 | data[at]
            cues[i] |= _MAN * (word == _MR) | _WOMAN * (word in (_MRS, _MS, _MISS))
