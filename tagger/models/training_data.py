"""This module reads and checks the corpora that `fit` was given."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tagger.corpus import Corpus
from tagger.corpus.layers import gold_layer
from tagger.data.tags import UNLABELLED
from tagger.formats.sources import as_corpus
from tagger.models.familiarity import sentence_keys
from tagger.models.tokenising import learn_tokenisation
from tagger.runtime.errors import InputError, option
from tagger.runtime.notices import log
from tagger.text import Tokenisation

_NATURAL_OVERLAP, _WHOLE_OVERLAP = 0.2, 0.9  # These are shares of the dev corpus's tokens.


@dataclass
class TrainingData:
    corpus: Corpus
    dev: Corpus | None
    tokenisation: Tokenisation

    @staticmethod
    def of(sentences: Any, tags: Any, dev: Any, lang: str | None, tokenisation: str | None) -> "TrainingData":
        """Read and check the data. `dev` is a corpus or a (sentences, tags) pair."""
        corpus = as_corpus(sentences, tags)
        if not (corpus.tags.ids != UNLABELLED).any():
            raise InputError("there are no labelled tokens to train on")
        if dev is not None:
            dev = Corpus.of(*dev) if isinstance(dev, tuple) else as_corpus(dev, default_split="dev")
            if not (dev.tags.ids != UNLABELLED).any():
                raise InputError(f"{option('dev')} has no labelled tokens")
            dev = _unseen_part(gold_layer(dev, corpus.tag_set), corpus)
        return TrainingData(corpus, dev, learn_tokenisation(corpus, lang, tokenisation))

    @property
    def of_characters(self) -> bool:
        return self.tokenisation.of_characters


def _unseen_part(dev: Corpus, corpus: Corpus) -> Corpus | None:
    """Return the dev corpus, without the training sentences if it has more of them than any two texts would share.

    Those would reward learning by heart. Return None if little else is left.
    """
    seen = np.isin(sentence_keys(dev.sentences), sentence_keys(corpus.sentences))
    lengths = np.diff(dev.sentences.offsets)
    share = lengths[seen].sum() / max(lengths.sum(), 1)
    if share > _WHOLE_OVERLAP:
        log.warning(
            "%s: this is trained on, so it is not held out; training goes on without %s.", dev.sources[0], option("dev")
        )
        return None
    if share <= _NATURAL_OVERLAP:
        return dev
    log.warning("%s: %s sentences are trained on, so only the others are held out.", dev.sources[0], f"{seen.sum():,}")
    return dev.take(np.flatnonzero(~seen))
