"""Keeping a model from being scored against tags that it wrote itself."""

from collections.abc import Callable

import numpy as np

from tagger.corpus import Corpus
from tagger.corpus.layers import gold_layer
from tagger.data.sentences import Sentences
from tagger.data.tag_set import TagSet
from tagger.data.tags import Tags
from tagger.models.training.held_out import Hits
from tagger.runtime.errors import InputError, option
from tagger.runtime.notices import log

_CLOSE_AGREEMENT = 0.98
"""As when the file was tagged with other options, or a few of its tags were corrected."""


def gold_for(corpus: Corpus, tag_set: TagSet, predict: Callable[[Sentences], Tags]) -> Corpus:
    """The corpus under the column to score a model against. One that the user named is always taken."""
    gold = gold_layer(corpus, tag_set, predict)
    if not (gold.layers and gold.origins[0].is_tagged_text):
        return gold
    source = gold.sources[0]
    predicted = predict(gold.sentences)
    if np.array_equal(predicted.numbered_as(gold.tags.names).ids, gold.tags.ids):
        cause = f"this looks like the model's own output: every tag in column {gold.column} is its prediction"
        remedy = f"use a labelled corpus or, if those tags are gold, name their column with {option('tag_column')}"
        raise InputError(f"{cause}; {remedy}", source)
    if Hits.of(predicted, gold).score >= _CLOSE_AGREEMENT:
        log.warning(f"{source}: this looks like the model's own output, which is gold only if a person corrected it.")
    return gold


def notice_full_agreement(gold: Corpus, accuracy: float) -> None:
    """What `tag` adds to a file of tokens looks like gold. A column that the user named is believed."""
    if gold.layers and accuracy == 1:
        log.warning(
            f"{gold.sources[0]}: the model agrees with every tag in column {gold.column}. "
            "If it wrote that column, this score means nothing."
        )
