"""These checks ask whether a corpus can serve as the gold standard."""

import numpy as np

from tagger.corpus import Corpus
from tagger.data.tags import UNLABELLED
from tagger.models import Tagger
from tagger.runtime.errors import InputError, option
from tagger.runtime.notices import log

MUCH_OVERLAP = 0.2
"""Honest test sets repeat some sentences of training too, such as headings and greetings."""


def check_labelled(corpus: Corpus) -> None:
    if (corpus.tags.ids == UNLABELLED).all():
        raise InputError("there are no labelled tokens to score against", corpus.sources[0])


def check_strict(strict: bool, gold: Corpus) -> None:
    if strict and not gold.tag_set.has_spans:
        raise InputError(f"{option('strict')} is about ill-formed entities, but these tags are not spans")


def notice_unlabelled(gold: Corpus) -> None:
    if unlabelled := np.count_nonzero(gold.tags.ids == UNLABELLED):
        log.warning(f"{gold.sources[0]}: tokens without a gold tag are not scored: {unlabelled:,}.")


def check_independence(model: Tagger, name: str, gold: Corpus, accuracy: float) -> float | None:
    """Warn if a model was trained on the gold sentences, or else agrees with all their tags, as with its own output.

    Return the share of the sentences that it was trained on, if it can tell.
    """
    known = model.knows_sentences(gold.sentences)
    share = None if known is None else float(known.mean())
    source = gold.sources[0]
    if share is not None and share >= MUCH_OVERLAP:
        log.warning(
            f"{source}: {name} was trained on {share:.0%} of these sentences, so it will score lower on new text."
        )
    elif gold.layers and accuracy == 1:  # A column that the user named has no other layers, and is believed.
        caveat = "If it wrote that column, this score means nothing."
        log.warning(f"{source}: {name} agrees with every tag in column {gold.column}. {caveat}")
    return share
