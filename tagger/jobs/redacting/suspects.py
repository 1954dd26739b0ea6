"""The runs of words that a model thinks may be names. A miss is a leak, so a small probability is enough."""

import re
from enum import IntEnum
from functools import partial
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array, offsets_of, run_offsets
from tagger.data.characters import DIGIT, LOWER, SYMBOL, UNCASED, UPPER
from tagger.data.sentences import Sentences
from tagger.data.strings import Strings
from tagger.data.tags import UNLABELLED
from tagger.features.rules.atoms import Atoms, first_classes
from tagger.features.scripts import in_other_scripts
from tagger.formats.base.source import PIECE_SIZE
from tagger.jobs.predicting import PredictionTask, prediction_tasks
from tagger.jobs.redacting.candidates import Candidates, Reason, rows_at
from tagger.jobs.redacting.spreading import any_word, are_ordinary
from tagger.models import Tagger
from tagger.models.options import TagOptions
from tagger.runtime.errors import InputError
from tagger.runtime.threads import parallel_map
from tagger.text import split_rows
from tagger.text.offsets import continuation_bytes, in_code_points

THRESHOLD = 0.1
"""A word of running text goes at this probability if it has a capital or a digit, or its script has no capitals."""
LIKELY = 0.3
"""Any other word needs this probability, and so does a name that is to spread."""
_SURE = 0.7

_PHRASE = re.compile(rb"(?:[^<>\"={}\[\]();:|\n`'/]|(?<=\w)'(?=\w))++")
_CAPITALISED = re.compile(rb"(?:^|\s)(?:[A-Z][a-z'\x80-\xff]|[A-Z]{2,20} [A-Z]|[\xc3-\xed])")


class Setting(IntEnum):
    """Where a text stands, which decides how sure the model has to be."""

    PROSE = 0
    """It is running text, or a cell whose heading speaks of people."""
    CELL = 1
    """It is a short cell, which has no context to make the model sure of anything."""
    ATTRIBUTE = 2
    CODE = 3
    """It is a heading or a part of some code, in which a single word is seldom a name."""
    OTHER_CELL = 4
    """It is a short cell whose heading speaks of something else, such as cities."""


_LEAST_FOR_PHRASE = np.array([LIKELY, LIKELY, _SURE, _SURE, 0.9])
_LEAST_FOR_WORD = np.array([0, _SURE, _SURE, np.inf, np.inf])
"""These are the probabilities that a likely name needs in each setting, and that one of a single word needs."""


class Tokens(NamedTuple):
    """These are arrays of (tokens,), for the tokens that have some chance of being in a name."""

    starts: Array
    ends: Array
    rows: Array
    type_ids: Array
    probabilities: Array
    continues: Array
    """Whether it would go on with a name that the token before it is in."""

    def runs(self, is_marked: Array, is_word: Array) -> tuple[Array, Array]:
        """Return the first and the last token of each run of marked ones. Both are words, and not punctuation."""
        opens = ~(self.continues & np.roll(is_marked, 1) & (self.type_ids == np.roll(self.type_ids, 1)))
        words = np.flatnonzero(is_marked & is_word)
        numbers = np.cumsum(opens)[words]
        return words[np.diff(numbers, prepend=-1) != 0], words[np.diff(numbers, append=-1) != 0]


def find_suspects(
    model: Tagger, texts: Strings, settings: Array, types: list[str], threshold: float, lines: str
) -> Candidates:
    """Return the model's guesses, of which the likely ones spread. `settings` is (texts,).

    Unless the model is sure, a single word does not spread. Nor does a guess in lower case, which stays if it has an
    ordinary word, as "max retries" has.
    """
    if not (types and len(texts)):
        return Candidates.concat()
    tokens = _tokens(model, texts, types, min(threshold, LIKELY), lines)
    settings, probabilities = settings[tokens.rows], tokens.probabilities
    classes = first_classes(Strings(texts.data, tokens.starts, tokens.ends))
    is_likely = probabilities >= np.maximum(_LEAST_FOR_PHRASE[settings], threshold)
    may_be_name = np.isin(classes, (UPPER, UNCASED, DIGIT, SYMBOL)) & (settings == Setting.PROSE)
    is_possible = may_be_name & (probabilities >= threshold)
    convincing_before = offsets_of(((classes != LOWER) & (classes != SYMBOL)) | (probabilities >= _SURE))

    def runs(is_marked: Array, spreads: bool) -> Candidates:
        firsts, lasts = tokens.runs(is_marked, classes != SYMBOL)
        is_doubtful = convincing_before[firsts] == convincing_before[lasts + 1]
        is_trusted = ~is_doubtful & ((firsts < lasts) | (probabilities[firsts] >= _SURE))
        starts, ends = tokens.starts[firsts], tokens.ends[lasts]
        found = Candidates.of(starts, ends, tokens.type_ids[firsts], Reason.MODEL, is_trusted & spreads)
        is_kept = (firsts < lasts) | (probabilities[firsts] >= _LEAST_FOR_WORD[settings[firsts]])
        doubtful = found.take(is_doubtful).texts(texts.data).to_list()
        is_kept[is_doubtful] &= ~any_word(doubtful, partial(are_ordinary, model))
        return found.take(is_kept)

    return Candidates.concat(runs(is_likely | is_possible, spreads=False), runs(is_likely, spreads=True))


def capitalised_phrases(texts: Strings) -> Strings:
    """Return the parts of code or markup that lie between its punctuation and have a capitalised word."""
    view = texts.data.data
    phrases = [
        found.span()
        for start, end in zip(texts.starts.tolist(), texts.ends.tolist(), strict=True)
        for found in _PHRASE.finditer(view, start, end)
        if _CAPITALISED.search(found[0])
    ]
    return Strings(texts.data, *np.array(phrases, np.int64).reshape(-1, 2).T)


def find_other_scripts(texts: Strings, scripts: list[str], type_id: int) -> Candidates:
    """Return the runs of words in scripts other than these, which the model cannot tell from names."""
    if "LATIN" in scripts and texts.data.max(initial=0) < 0x80:
        return Candidates.concat()
    atoms = Atoms.of(texts)
    words = in_other_scripts(Sentences(atoms.texts, atoms.offsets), scripts)
    starts, ends = atoms.texts.starts[words], atoms.texts.ends[words]
    opens = (starts - np.roll(ends, 1) > 1) | (np.diff(rows_at(texts, starts), prepend=-1) != 0)
    opens |= (starts > np.roll(ends, 1)) & (texts.data[starts - 1] != ord(" "))
    runs = run_offsets(np.cumsum(opens)) if len(words) else np.zeros(1, int)
    return Candidates.of(starts[runs[:-1]], ends[runs[1:] - 1], type_id, Reason.SCRIPT, False)


def _tokens(model: Tagger, texts: Strings, types: list[str], floor: float, lines: str) -> Tokens:
    """Return the tokens whose probability of being in an entity of these types is at least `floor`."""
    continuations = continuation_bytes(texts.data.tobytes())
    points_before = continuations - np.arange(len(continuations))
    origins = in_code_points(texts.starts, continuations)
    begins = [model.labels.index(f"B-{name}") for name in types]

    def of_task(task: PredictionTask) -> Tokens:
        passage, prediction = task()
        assert prediction.marginals is not None
        if (prediction.tags.ids == UNLABELLED).any():
            raise InputError("the model left some text unlabelled, so names there would stay; use a student of it")
        offsets = passage.sentences.offsets
        opening = prediction.marginals[:, begins]
        by_type = opening + prediction.marginals[:, np.add(begins, 1)]
        probabilities = by_type.sum(axis=1)
        kept = np.flatnonzero(probabilities >= floor)
        sentences = np.searchsorted(offsets, kept, "right") - 1
        rows = np.asarray(passage.rows)[sentences]
        places = origins[rows] + np.array([passage.starts[kept], passage.ends[kept]])
        starts, ends = places + np.searchsorted(points_before, places, "right")
        continues = (np.diff(kept, prepend=-2) == 1) & (kept > offsets[sentences])
        continues &= (opening[kept].sum(axis=1) < _SURE) | (probabilities[kept - 1] < _SURE)
        return Tokens(starts, ends, rows, by_type[kept].argmax(axis=1), probabilities[kept], continues)

    tokenisation = model.tokenisation_for(None)
    passages = split_rows(texts, 0, tokenisation, "<text>", lines, PIECE_SIZE)
    tasks = prediction_tasks(model, passages, TagOptions(lines=lines, marginals=True), warns=False)
    nothing = np.zeros(0, np.int64)
    none = Tokens(nothing, nothing, nothing, nothing, nothing, nothing > 0)
    return Tokens(*map(np.concatenate, zip(none, *parallel_map(of_task, tasks), strict=True)))
