"""This module selects a corpus's features, and finds the rows of weights that score each word and token."""

from typing import NamedTuple

import numpy as np

from tagger.corpus import Corpus
from tagger.data.arrays import Array
from tagger.data.spans import Spans
from tagger.features.corpus_words import CorpusWords
from tagger.features.gazetteers import Gazetteer, training_entities
from tagger.features.index import FeatureIndex
from tagger.features.padding import pad_sentences
from tagger.features.templates import crf_templates
from tagger.models.crf.scorer import Features, gram_columns

_MOST_WEIGHTS = 1 << 27
_RARE_BESIDE_VECTORS = 10  # A model that can always tell a rare word by its letters never learns to lean on its vector.


class Examples(NamedTuple):
    padded: Array
    word_rows: Array
    """(words + 1, word templates). These are rows of weights, negated for a rare feature."""
    gram_rows: Array
    """(padded positions, n-gram templates). These are rows of weights, negated for a rare feature."""


def prepare(
    corpus: Corpus, words: CorpusWords, state_count: int, characters: bool, gazetteers: list[Gazetteer]
) -> tuple[Features, Examples]:
    """Select the corpus's features, and find them at each of its words and tokens."""
    offsets, has_spans = corpus.sentences.offsets, corpus.tag_set.has_spans
    padded = pad_sentences(words.numbers, offsets, edge=len(words.words))
    columns = gram_columns(padded, words.spelling, words.spelling, gazetteers, spare=has_spans)
    if has_spans and len((spans := Spans.of(corpus.tags)).starts):
        gazetteers = [*gazetteers, training_entities(spans, offsets, columns)]
    templates, frequencies = crf_templates(characters, len(gazetteers)), np.bincount(padded)
    # N-grams that occur once would take more room than all the rest, and only pairs of characters earn it.
    least_counts = [1] * len(templates.words) + [
        1 if characters and len(t.columns) <= 2 else 2 for t in templates.grams
    ]
    index = FeatureIndex.select(
        templates, words.spelling, frequencies, columns, least_counts, _MOST_WEIGHTS // state_count
    )
    word_rows = _negate_rare(index.word_rows(words.spelling), frequencies, _RARE_BESIDE_VECTORS if words.vectors else 0)
    gram_rows = _negate_rare(index.gram_rows(columns), None, 1)
    return Features(index, words.word_counts, gazetteers), Examples(padded, word_rows, gram_rows)


def features_from_part(part: Corpus, features: Features) -> Features:
    """Return the features with word counts and known entities from `part` alone, so that the rest is new to them."""
    words, spans = CorpusWords(part.sentences), Spans.of(part.tags) if part.tag_set.has_spans else None
    gazetteers = list(features.gazetteers)
    if spans and len(spans.starts):
        padded = pad_sentences(words.numbers, part.sentences.offsets, edge=len(words.words))
        columns = gram_columns(padded, words.spelling, words.spelling, [], spare=1)
        gazetteers[-1] = training_entities(spans, part.sentences.offsets, columns)
    return features._replace(word_counts=words.word_counts, gazetteers=gazetteers)


def _negate_rare(rows: Array, frequencies: Array | None, rare: int) -> Array:
    """Negate, in place, the `rows` of the features that occur at most `rare` times."""
    for column in rows.T if rare else ():
        column[(np.bincount(column, frequencies) <= rare)[column]] *= -1
    return rows
