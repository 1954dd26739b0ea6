"""Uncertainty sampling estimates what labelling each word of a passage would teach a model.

    value = P(its tag is wrong) + a little if it is in an entity + a little in any case

The last two are all that tells sentences apart for a model that is never in doubt, as rules are. A word counts once
in a sentence, and a sentence costs its tokens and a few more.
"""

from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array, join_offsets, offsets_of, ranges, row_of
from tagger.data.keys import distinct
from tagger.data.prediction import Prediction
from tagger.data.sentences import Sentences
from tagger.data.tag_set import OUTSIDE
from tagger.features.scripts import letter_counts
from tagger.features.spelling import LOWER, spelling_keys

_ENTITY_VALUE, _BASE_VALUE = 0.05, 0.01
_OVERHEAD_TOKENS = 2
_MAX_TOKENS = 500


class Words(NamedTuple):
    """These are the tokens of some sentences that have a letter. Case and the values of digits make no difference."""

    offsets: Array
    keys: Array
    values: Array
    """This is (words,), and 0 for a word that its sentence has had already."""
    costs: Array
    """This is (sentences,), and infinite for a sentence that is not running text."""

    @staticmethod
    def of(sentences: Sentences, values: Array | None = None) -> "Words":
        """Return the words of these sentences. `values` is (tokens,)."""
        types, numbers = sentences.word_types
        letters = letter_counts(types)
        type_keys = spelling_keys(types)[:, LOWER].copy()
        tokens = np.flatnonzero((letters > 0)[numbers])
        offsets = np.searchsorted(tokens, sentences.offsets)
        owners = row_of(offsets)
        keys = type_keys[numbers[tokens]]
        firsts = distinct(keys ^ owners)[1]
        once = np.zeros(len(tokens), np.float32)
        once[firsts] = 0 if values is None else values[tokens[firsts]]

        # Rules, rows of figures, codes and one word over and over confuse any model, and teach it nothing.
        data, bounds = types.packed()
        sizes = np.diff(offsets_of(data & 0xC0 != 0x80)[bounds])
        spare_letters = np.diff(offsets_of((2 * letters - sizes)[numbers])[sentences.offsets])
        lengths = np.diff(sentences.offsets)
        variety = np.bincount(owners[firsts], minlength=len(sentences))
        is_text = (spare_letters >= 0) & (variety >= 2) & (lengths <= np.minimum(8 * variety, _MAX_TOKENS))
        return Words(offsets, keys, once, np.where(is_text, lengths + _OVERHEAD_TOKENS, np.inf))

    @staticmethod
    def concat(parts: "list[Words]") -> "Words":
        offsets, *others = map(list, zip(*parts, strict=True))
        return Words(join_offsets(offsets), *map(np.concatenate, others))

    def take(self, sentences: Array) -> "Words":
        own, offsets = ranges(self.offsets[sentences], self.offsets[sentences + 1])
        return Words(offsets, self.keys[own], self.values[own], self.costs[sentences])

    def utilities(self) -> Array:
        """Return each sentence's value divided by its cost, or -1 where it is not running text."""
        values = np.bincount(row_of(self.offsets), self.values, len(self.costs))
        return np.where(self.costs < np.inf, values / self.costs, -1)


def score_words(sentences: Sentences, prediction: Prediction) -> Words:
    """Return the sentences' words with their values. A prediction of entities must have its marginals."""
    tags = prediction.tags.ids
    if prediction.marginals is None:
        values = np.maximum(1 - prediction.probabilities, 0)
    else:
        values = np.maximum(1 - prediction.marginals[np.arange(len(tags)), tags], 0) + _ENTITY_VALUE * (tags != OUTSIDE)
    return Words.of(sentences, values + _BASE_VALUE)
