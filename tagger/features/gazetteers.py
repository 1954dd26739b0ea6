"""Lists of names as features: each token is marked by its place in the longest name that covers it."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import numpy as np

from tagger.data.arrays import Array, ranges, row_starts
from tagger.data.keys import KeyTable, combine, find
from tagger.data.spans import Spans
from tagger.features.padding import padded_positions
from tagger.features.prefixes import prefix_table
from tagger.features.spelling import LOWER, spelling_keys
from tagger.features.templates import GRAM_LOWER, GRAM_SHAPE
from tagger.formats.name_lists import read_names
from tagger.runtime.errors import InputError
from tagger.runtime.jit import kernel
from tagger.text import Tokenisation, split_text

_FOLDS = 8
_UNCOUNTED = np.zeros(0, np.int32)


class Gazetteer(NamedTuple):
    prefixes: KeyTable
    """The key of every run of tokens that begins a name, whatever its case."""
    classes: Array
    """int32 (prefixes,): the class of the name that is this whole prefix, or 0."""

    @staticmethod
    def of(lower_keys: Array, offsets: Array) -> tuple["Gazetteer", Array]:
        """Return the gazetteer of the names whose tokens have these keys, and each name's place among the prefixes."""
        prefixes, names = prefix_table(lower_keys, offsets)
        classes = np.zeros(len(prefixes.keys), np.int32)
        classes[names] = 1
        return Gazetteer(prefixes, classes), names

    def mark(self, columns: Array, column: int, matches: Array = _UNCOUNTED) -> None:
        """Fill a column of the padded sentences' gram columns. `matches` counts how often each prefix occurs."""
        _mark(self, columns, column, matches)


def training_entities(spans: Spans, offsets: Array, columns: Array) -> Gazetteer:
    """Return the training entities as a gazetteer, classed by type and by how reliably the name is an entity.

    The training text itself is marked, in the last column, one part at a time by the entities of the other parts.
    So the model learns how far the list can be trusted on new text.
    """
    places = padded_positions(offsets)
    tokens, name_offsets = ranges(spans.starts, spans.ends)
    gazetteer, names = Gazetteer.of(columns[places[tokens], GRAM_LOWER], name_offsets)
    cuts = np.append(places[row_starts(offsets)], len(columns))
    cuts = cuts[np.linspace(0, len(cuts) - 1, _FOLDS + 1).astype(int)]
    matches = np.zeros((_FOLDS, len(gazetteer.classes)), np.int32)
    column = columns.shape[1] - 1
    columns[:, column] = 0
    for fold in range(_FOLDS):
        gazetteer.mark(columns[cuts[fold] : cuts[fold + 1]], column, matches[fold])
    folds = np.searchsorted(cuts, places[spans.starts], "right") - 1

    def classed(entities: Array, occurrences: Array) -> Gazetteer:
        pairs, counts = np.unique(
            names[entities].astype(np.int64) * len(spans.types) + spans.type_ids[entities], return_counts=True
        )
        name, type_id = np.divmod(pairs[np.argsort(counts, kind="stable")], len(spans.types))
        type_ids = np.zeros(len(occurrences), np.int32)
        type_ids[name] = type_id  # The commonest comes last.
        share = np.bincount(names[entities], minlength=len(occurrences)) / np.maximum(occurrences, 1)
        return gazetteer._replace(classes=np.where(share > 0.1, 1 + 2 * type_ids + (share > 0.5), 0).astype(np.int32))

    for fold in range(_FOLDS):
        classed(folds != fold, matches.sum(axis=0) - matches[fold]).mark(columns[cuts[fold] : cuts[fold + 1]], column)
    return classed(folds >= 0, matches.sum(axis=0))


def named_sources(setting: Any) -> list[tuple[str, Any]]:
    """Return the `gazetteers` setting as pairs: a name for each, and its file or the names in it."""
    if isinstance(setting, Mapping):
        return [(str(name), source) for name, source in setting.items()]
    sources = [setting] if _is_path(setting) else setting or []
    return [(PurePath(source).name if _is_path(source) else str(i), source) for i, source in enumerate(sources, 1)]


def read_gazetteer(source: Any, tokenisation: Tokenisation) -> Gazetteer:
    """Return the gazetteer of a file with a name on each line, or of the names themselves."""
    if _is_path(source) and not Path(source).exists():
        raise InputError("no such file for a gazetteer; in Python, names go in a list of their own: [names]", source)
    names: Iterable[str] = read_names(source) if _is_path(source) else source
    sentences = split_text("\n".join(" ".join(name.split()) for name in names), tokenisation, "sentences").sentences
    if not len(sentences):
        raise InputError("this gazetteer holds no names", source if _is_path(source) else None)
    return Gazetteer.of(spelling_keys(sentences.tokens)[:, LOWER], sentences.offsets)[0]


def _is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


@kernel
def _mark(gazetteer: Gazetteer, columns: Array, column: int, matches: Array) -> None:
    """Mark each token of a name. A mark also holds the token's shape, so that training can tell "Bill" from "bill"."""
    covered = 0
    for start in range(len(columns)):
        if start < covered and not len(matches):
            continue
        key = name_class = 0
        end = start
        for token in range(start, len(columns)):  # No name runs on over the edge of a sentence.
            key = combine(key, columns[token, GRAM_LOWER])
            number = find(gazetteer.prefixes, key)
            if number < 0:
                break
            if len(matches):
                matches[number] += 1
            if gazetteer.classes[number]:
                end = token + 1
                name_class = gazetteer.classes[number]
        columns[start, column] = 0
        covered = end
        for token in range(start, end):
            columns[token, column] = combine(
                4 * name_class + 2 * (token == start) + (token == end - 1), columns[token, GRAM_SHAPE]
            )
