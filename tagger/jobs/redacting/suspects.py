"""The runs of tokens that a model thinks may be names. A miss is a leak, so a small probability is enough."""

import re
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.data.characters import DIGIT, SYMBOL, UNCASED, UPPER
from tagger.data.spans import Spans
from tagger.data.strings import Strings
from tagger.features.rules.atoms import first_classes
from tagger.formats.base.source import PIECE_SIZE
from tagger.jobs.predicting import PredictionTask, prediction_tasks
from tagger.jobs.redacting.cells import Cells
from tagger.models import Tagger
from tagger.models.options import TagOptions
from tagger.runtime.threads import parallel_map
from tagger.text import split_rows
from tagger.text.offsets import continuation_bytes, in_code_points

THRESHOLD = 0.1
"""For a word with a capital, or in a script that has none."""
LIKELY = 0.3
"""For any other word, and for a table's short cell, which has no context to make the model sure of anything."""
_SURE = 0.7
_SHORT_CELL, _LONGEST_NAME = 24, 60  # bytes
_OF_NAMES = re.compile(r"(first|last|full|given|family|middle|maiden|sur|fore)[ _-]?name", re.IGNORECASE)
_MAY_BE_OF_NAMES = re.compile(r"name|author|person|customer|client|patient|contact|owner|user|from|to$", re.IGNORECASE)


class Tokens(NamedTuple):
    """Arrays of (tokens,), for those with some chance of being in a name."""

    starts: Array
    ends: Array
    rows: Array
    """Places in the prose."""
    type_ids: Array
    probabilities: Array
    follows: Array
    """Whether it would go on with a name that the token before it is in."""

    def runs(self, types: list[str], is_marked: Array, data: Array) -> Spans:
        """In bytes. None starts or ends with punctuation, or ends with a possessive."""
        is_word = first_classes(Strings(data, self.starts, self.ends)) != SYMBOL
        opens = ~(self.follows & np.roll(is_marked, 1) & (self.type_ids == np.roll(self.type_ids, 1)))
        words = np.flatnonzero(is_marked & is_word)
        numbers = np.cumsum(opens)[words]
        firsts, lasts = words[np.diff(numbers, prepend=-1) != 0], words[np.diff(numbers, append=-1) != 0]
        return Spans(types, self.starts[firsts], self.ends[lasts], self.type_ids[firsts])


def find_suspects(
    model: Tagger, cells: Cells, types: list[str], person: str | None, threshold: float, lines: str, source: str
) -> tuple[Spans, Spans]:
    """The spans to be replaced, and those among them that are likely, in the bytes of the cells."""
    prose = cells.prose
    tokens = _tokens(model, prose, types, min(threshold, LIKELY), lines, source)
    is_likely = tokens.probabilities >= np.maximum(np.where(cells.is_doubtful[tokens.rows], _SURE, LIKELY), threshold)
    may_be_name = np.isin(first_classes(Strings(prose.data, tokens.starts, tokens.ends)), (UPPER, UNCASED, SYMBOL))
    is_suspect = is_likely | (may_be_name & has_context(cells)[tokens.rows] & (tokens.probabilities >= threshold))
    suspects, likely = (tokens.runs(types, marks, prose.data) for marks in (is_suspect, is_likely))
    if person is None or cells.columns is None:
        return suspects, likely
    names = prose.take(_in_columns_of_names(cells, likely.take(likely.type_ids == types.index(person))))
    whole = Spans(types, names.starts, names.ends, np.full(len(names), types.index(person)))
    return joined(suspects, whole), joined(likely, whole)


def joined(*parts: Spans) -> Spans:
    """With the types of the last, which start with those of the others. They may overlap, and are in no order."""
    return Spans(parts[-1].types, *(np.concatenate([part[field] for part in parts]) for field in (1, 2, 3)))


def has_context(cells: Cells) -> Array:
    """(prose,): whether it is running text, or under a heading that hints at people, so that a doubt is enough."""
    if cells.columns is None:
        return ~cells.is_doubtful
    is_hinted = np.array([bool(_MAY_BE_OF_NAMES.search(heading)) for heading in cells.headings], bool)
    is_long = cells.prose.ends - cells.prose.starts > _SHORT_CELL
    return ~cells.is_doubtful & (is_long | is_hinted[cells.columns])


def _in_columns_of_names(cells: Cells, names: Spans) -> Array:
    """Which cells are short ones in a column that is headed as one of names, or in which most are just a name."""
    prose, columns, count = cells.prose, np.asarray(cells.columns), len(cells.headings)
    sizes = prose.ends - prose.starts
    is_word = ~cells.is_doubtful & ~np.isin(first_classes(prose), (SYMBOL, DIGIT))
    rows = np.searchsorted(prose.starts, names.starts, "right") - 1
    is_name = np.bincount(rows, names.ends - names.starts, len(prose)) > 0.75 * sizes
    is_of_names = np.bincount(columns, is_name & is_word, count) > np.maximum(
        np.bincount(columns, is_word, count) / 2, 1
    )
    is_of_names |= np.array([bool(_OF_NAMES.search(heading)) for heading in cells.headings], bool)
    return is_word & is_of_names[columns] & (sizes <= _LONGEST_NAME)


def _tokens(model: Tagger, prose: Strings, types: list[str], floor: float, lines: str, source: str) -> Tokens:
    continuations = continuation_bytes(prose.data.tobytes())
    points_before = continuations - np.arange(len(continuations))
    origins = in_code_points(prose.starts, continuations)
    begins = [model.labels.index(f"B-{name}") for name in types]

    def of_task(task: PredictionTask) -> Tokens:
        passage, prediction = task()
        assert prediction.marginals is not None
        offsets = passage.sentences.offsets
        opening = prediction.marginals[:, begins]
        by_type = opening + prediction.marginals[:, np.add(begins, 1)]
        probabilities = by_type.sum(axis=1)
        kept = np.flatnonzero(probabilities >= floor)
        sentences = np.searchsorted(offsets, kept, "right") - 1
        rows = np.asarray(passage.rows)[sentences]
        places = origins[rows] + np.array([passage.starts[kept], passage.ends[kept]])
        starts, ends = places + np.searchsorted(points_before, places, "right")
        follows = (np.diff(kept, prepend=-2) == 1) & (kept > offsets[sentences])
        follows &= (opening[kept].sum(axis=1) < _SURE) | (probabilities[kept - 1] < _SURE)
        return Tokens(starts, ends, rows, by_type[kept].argmax(axis=1), probabilities[kept], follows)

    passages = split_rows(prose, 0, model.tokenisation_, source, lines, PIECE_SIZE) if types and len(prose) else []
    tasks = prediction_tasks(model, passages, TagOptions(lines=lines, marginals=True))
    nothing = np.zeros(0, np.int64)
    none = Tokens(nothing, nothing, nothing, nothing, nothing, nothing > 0)
    return Tokens(*map(np.concatenate, zip(none, *parallel_map(of_task, tasks), strict=True)))
