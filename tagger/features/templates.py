"""The built-in features. They suit any language, and a model keeps its own copy of this list."""

from typing import NamedTuple

from tagger.features.spelling import CASE, ENDING, EXACT, LENGTH, LOWER, PREFIXES, SHAPE, SUFFIXES
from tagger.features.word_counts import FREQUENCY, OTHER_CASE

REACH = 2
"""A feature can be this far from the token that it scores."""
WINDOW = 2 * REACH + 1
"""A template has at most this many shifts."""

GRAM_LOWER, GRAM_SHAPE, GRAM_COLUMNS = 0, 1, 2
"""N-grams are made of these columns, and of one more for each gazetteer."""


class Template(NamedTuple):
    columns: list[int]
    shifts: list[int]
    """A feature has a row of weights for each shift, which scores the token that far on from where it starts."""


class Templates(NamedTuple):
    words: list[Template]
    """Each joins some keys of one word."""
    grams: list[Template]
    """Each joins one key of a token, one of the next, and so on."""

    def shift_counts(self) -> list[int]:
        return [len(template.shifts) for template in self.words + self.grams]


def crf_templates(characters: bool, gazetteers: int) -> Templates:
    own, near, wide = [0], [-1, 0, 1], [-2, -1, 0, 1, 2]
    words = [Template([LOWER], wide), Template([SHAPE], wide), Template([ENDING], near)]
    grams = [Template([GRAM_LOWER] * 2, [-1, 0, 1, 2]), Template([GRAM_SHAPE] * 3, [1])]
    if characters:
        grams += [Template([GRAM_LOWER] * 3, [-1, 0, 1, 2]), Template([GRAM_SHAPE] * 5, [2])]
    else:
        words += [Template([column], own) for column in (EXACT, *PREFIXES)]
        words += [Template([column], near if column in SUFFIXES[0:3:2] else own) for column in SUFFIXES]
        words += [Template([CASE, column], own) for column in (LENGTH, OTHER_CASE, SUFFIXES[1])]
        words += [Template([CASE, FREQUENCY], near), Template([LENGTH, SUFFIXES[0]], own)]
    return Templates(
        words, grams + [Template([GRAM_COLUMNS + i], wide if characters else near) for i in range(gazetteers)]
    )


def embedding_templates() -> Templates:
    """Return the features whose embeddings make up a word for the network. The first is the word itself."""
    columns = [[LOWER], [SHAPE], [ENDING], [CASE, FREQUENCY], [CASE, OTHER_CASE], [CASE, LENGTH]]
    columns += [[column] for column in (*PREFIXES[:4], *SUFFIXES[1:4])]
    return Templates([Template(used, [0]) for used in columns], [])
