"""An entity's value depends on the others in its document. This module gathers them and settles their values."""

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.data.spans import Spans
from tagger.data.strings import Strings
from tagger.runtime.jit import kernel
from tagger.text import Passage
from tagger.values.amounts import read_money, read_percentage
from tagger.values.dates import read_date, read_time
from tagger.values.grammar import FIGURE_TYPES
from tagger.values.names import merge_names

NUMBER_TYPES = ("MONEY", "PERCENT")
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
        tokens, offsets = passage.words.tokens, passage.sentences.offsets
        sentences = offsets[1:].searchsorted(spans.starts, "right")
        documents = np.zeros(len(sentences), np.int64) if documents is None else documents[sentences]
        sections = section_of(documents, passage.starts[spans.starts])
        cues = np.zeros(len(sentences), np.uint8)
        _read_cues(tokens.data, tokens.starts, tokens.ends, offsets, spans.starts, spans.ends, sentences, cues)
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
    """Return the values of whole sections' entities, as columns."""
    texts, currencies = map(Strings.from_list, read_values(mentions, day_first))
    are_numbers = np.array([name.upper() in NUMBER_TYPES for name in mentions.types], bool)
    return Values(texts, currencies, are_numbers[mentions.type_ids])


def read_values(mentions: Mentions, day_first: bool | None) -> tuple[list[str], list[str]]:
    """Return the values and currencies of whole sections' entities. Those of one section and type form a group."""
    names, labels = mentions.names.to_list(), [name.upper() for name in mentions.types]
    groups = (mentions.sections.searchsorted(mentions.sections) * len(labels) + mentions.type_ids).tolist()
    values: dict[int, dict[str, str]] = defaultdict(dict)
    for group, name in zip(groups, names, strict=True):
        values[group][name] = name

    defined: dict[int, dict[str, str]] = defaultdict(dict)
    upright: dict[int, list[str]] = defaultdict(list)
    titles: dict[tuple[int, str], int] = defaultdict(int)
    for place in mentions.cues.nonzero()[0].tolist():
        group, name, cues = groups[place], names[place], int(mentions.cues[place])
        titles[group, name] |= cues
        if place and group == groups[place - 1]:
            if cues & _BRACKETED:
                defined[group][name] = names[place - 1]
            if cues & _INVERTED:
                upright[group].append(f"{name} {names[place - 1]}")

    for group, by_name in values.items():
        label = labels[group % len(labels)]
        if label == "DATE":
            by_name.update(zip(by_name, _dates([*by_name], day_first), strict=True))
        elif label in FIGURE_TYPES:
            by_name.update({name: _figure(name, label)[0] for name in by_name})
        elif len(by_name) > 1 or "," in next(iter(by_name)):
            fullest = merge_names([*by_name, *upright.get(group, ())], label, defined.get(group, {}))
            by_name.update(zip(by_name, fullest, strict=False))
    for (group, name), cues in titles.items():
        if cues & _MAN and cues & _WOMAN:  # Mr Novak and Ms Novak are two people.
            values[group][name] = ""

    currencies = [""] * len(names)
    for place in np.array([label == "MONEY" for label in labels], bool)[mentions.type_ids].nonzero()[0].tolist():
        currencies[place] = _figure(names[place], "MONEY")[1]
    return [values[group][name] for group, name in zip(groups, names, strict=True)], currencies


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
    return ("" if number is None else f"{number + 0:.15g}"), currency  # Adding 0 turns -0 into 0.


@kernel
def _read_cues(
    data: Array,  # uint8 (bytes,)
    starts: Array,  # int64 (tokens,)
    ends: Array,  # int64 (tokens,)
    offsets: Array,  # int64 (sentences + 1,)
    firsts: Array,  # int64 (entities,)
    stops: Array,  # int64 (entities,)
    sentences: Array,  # int64 (entities,)
    cues: Array,  # uint8 (entities,), zeros
) -> None:
    """Look around each entity, within its sentence."""
    for i in range(len(firsts)):
        opening, closing = offsets[sentences[i]], offsets[sentences[i] + 1]
        if i and stops[i - 1] > opening and 1 <= firsts[i] - stops[i - 1] <= 3 and data[starts[stops[i - 1]]] == _OPEN:
            for token in range(stops[i], min(stops[i] + 2, closing)):
                cues[i] |= _BRACKETED * (data[starts[token]] == _CLOSE)
        if i and firsts[i] - stops[i - 1] == 1 and data[starts[stops[i - 1]]] == _COMMA and stops[i] + 1 < closing:
            cues[i] |= _INVERTED * (data[starts[stops[i]]] == _QUOTE and data[starts[stops[i] + 1]] == _ANGLE)
        before = firsts[i] - 1 - (firsts[i] > 1 and data[starts[firsts[i] - 1]] == _STOP)
        if before >= opening and 2 <= ends[before] - starts[before] <= 4 and data[starts[before]] == _M:
            word = 0
            for at in range(starts[before], ends[before] - (data[ends[before] - 1] == _STOP)):
                word = word << 8 | data[at]
            cues[i] |= _MAN * (word == _MR) | _WOMAN * (word in (_MRS, _MS, _MISS))
