"""This module takes a CRF's scores apart into its features, and says each in plain words."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from tagger.data import characters
from tagger.data.arrays import Array
from tagger.data.sentences import Sentences
from tagger.explaining.reasons import in_quotes
from tagger.features import spelling
from tagger.features.padding import pad_sentences
from tagger.features.templates import GRAM_COLUMNS, GRAM_LOWER, REACH
from tagger.features.word_counts import BOUNDARY, FREQUENCY, OTHER_CASE
from tagger.models.crf.scorer import FeatureScorer, gram_columns

_CASES = {
    spelling.NO_CASE: "starts with no capital or small letter",
    spelling.LOWER_CASE: "starts with a small letter",
    spelling.TITLE_CASE: "is capitalised",
    spelling.UPPER_CASE: "is in capitals",
}
_FREQUENCIES = "was rare or absent in training", "was fairly common in training", "was common in training"
_TIMES = "never", "once or twice", "several times"
_SHAPES = {characters.UPPER: "X", characters.LOWER: "x", characters.UNCASED: "L", characters.DIGIT: "0"}


class Feature(NamedTuple):
    kind: str
    place: int | None
    """This is the position of the word that the feature is about, if it is about one."""
    text: str
    scores: Array
    """(states,). These are the feature's weights."""


class SentenceFeatures:
    """This finds the features that score each token of one sentence."""

    def __init__(self, scorer: FeatureScorer, sentence: Sentences, state_count: int, list_names: list[str]) -> None:
        """`list_names` are the names of the user's gazetteers."""
        index, word_counts, gazetteers = scorer.features
        count = len(sentence.tokens)
        described = np.vstack([word_counts.attributes(sentence.tokens), BOUNDARY])
        padded = pad_sentences(np.arange(count, dtype=np.int32), sentence.offsets, edge=count)
        self._templates = index.templates
        self._list_names = list_names
        self._words = sentence.tokens.to_list()
        self._spelling = described
        self._word_rows = index.word_rows(described)[padded]
        self._gram_rows = index.gram_rows(gram_columns(padded, described, described, gazetteers))
        self._weights = scorer.weights[: index.row_count * state_count].reshape(-1, state_count)
        near = np.zeros((count, 3 * state_count), np.float32)
        scorer.vectors.add_to(near, sentence.tokens, described[:-1])
        self._vectors = near.reshape(count, 3, state_count)

    def at(self, token: int) -> Iterator[Feature]:
        """Yield every feature that scores this token."""
        for rows, templates, describe in (
            (self._word_rows, self._templates.words, self._of_word),
            (self._gram_rows, self._templates.grams, self._of_gram),
        ):
            for number, (columns, shifts) in enumerate(templates):
                for rank, shift in enumerate(shifts):
                    if first_row := rows[token + REACH - shift, number]:
                        yield Feature(*describe(columns, token - shift), self._weights[first_row + rank])
        for place in range(max(token - 1, 0), min(token + 2, len(self._words))):
            if (scores := self._vectors[place, token - place + 1]).any():
                yield Feature("vector", place, f"has the vector of {in_quotes(self._words[place])}", scores)

    def _of_word(self, columns: list[int], place: int) -> tuple[str, int | None, str]:
        if not 0 <= place < len(self._words):
            return "feature", None, f"the sentence {'starts' if place < 0 else 'ends'} close by"
        traits = (_trait(column, self._words[place], self._spelling[place]) for column in columns)
        return "feature", place, " and ".join(traits)

    def _of_gram(self, columns: list[int], first: int) -> tuple[str, int | None, str]:
        if (number := columns[0] - GRAM_COLUMNS) >= len(self._list_names):
            return "gazetteer", first, "is in a name that training had as an entity"
        if number >= 0:
            return "gazetteer", first, f"is in a name on the list {in_quotes(self._list_names[number])}"
        spell, lead = (str.lower, "the words") if columns[0] == GRAM_LOWER else (_shape, "the shapes")
        run = [
            "(start)" if place < 0 else "(end)" if place >= len(self._words) else spell(self._words[place])
            for place in range(first, first + len(columns))
        ]
        return "feature", None, f"{lead} {in_quotes(' '.join(run))} in a row"


def _trait(column: int, word: str, keys: Array) -> str:
    """Say in words what one spelling key tells. `keys` is the word's row of `WordCounts.attributes`."""
    if column in spelling.PREFIXES:
        return f"starts with {in_quotes(word[: column - spelling.FIRST_PREFIX + 1].lower())}"
    if column in spelling.SUFFIXES:
        return f"ends in {in_quotes(word[spelling.FIRST_SUFFIX - column - 1 :].lower())}"
    other_case = "with a capital" if keys[spelling.CASE] == spelling.LOWER_CASE else "in lower case"
    return {
        spelling.EXACT: f"is exactly {in_quotes(word)}",
        spelling.LOWER: f"is {in_quotes(word.lower())}",
        spelling.SHAPE: f"has the shape {in_quotes(_shape(word))}",
        spelling.CASE: _CASES[keys[spelling.CASE]],
        spelling.LENGTH: f"has a length of {keys[spelling.LENGTH] - 1}{' or more' * (len(word) >= 10)}",
        spelling.ENDING: f"ends in {in_quotes(word[-1:].lower())}",
        FREQUENCY: _FREQUENCIES[keys[FREQUENCY] - 1],
        OTHER_CASE: f"was {_TIMES[keys[OTHER_CASE] - 1]} seen {other_case}",
    }[column]


def _shape(word: str) -> str:
    """Return the word's shape, such as Xx for "Porto" and X-0 for "F-16"."""
    classes = characters.characters().classes.take([*map(ord, word)], mode="clip")
    marks = (_SHAPES.get(kind, each) for each, kind in zip(word, classes, strict=True) if kind != characters.MARK)
    return "".join(mark for mark, _ in groupby(marks))
