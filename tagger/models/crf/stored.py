"""This module writes and reads a CRF's part of the model file."""

from typing import cast

import numpy as np

from tagger.data.arrays import Array
from tagger.data.stored import Stored, require
from tagger.data.strings import Strings
from tagger.decoding.scorer import ChainScorer
from tagger.decoding.states import StateSpace
from tagger.features.gazetteers import Gazetteer
from tagger.features.index import FeatureIndex
from tagger.features.templates import GRAM_COLUMNS
from tagger.features.vectors.table import MappedVectors
from tagger.features.word_counts import WordCounts
from tagger.models.crf.scorer import Features, FeatureScorer, flat_weights
from tagger.runtime.simd import LANES


def store_crf(scorer: ChainScorer, stored: Stored) -> None:
    stored.arrays["steps"] = scorer.transition_weights
    store_features(cast(FeatureScorer, scorer.source), stored)


def restore_crf(stored: Stored, states: StateSpace, words: Strings) -> ChainScorer:
    return ChainScorer(states, restore_features(stored, states, words), restore_transitions(stored, states))


def restore_transitions(stored: Stored, states: StateSpace) -> Array:
    transition_weights = stored.array("steps", np.float32, len(states) + 1, len(states) + 1)
    # Their exponentials are multiplied, and must not overflow.
    require((np.abs(transition_weights) < 200).all(), "steps")
    return transition_weights


def store_features(scorer: FeatureScorer, stored: Stored) -> None:
    index, word_counts, gazetteers = scorer.features
    index.store(stored)
    word_counts.store(stored)
    scorer.vectors.store(stored)
    stored.arrays["weights"] = scorer.weights[:-LANES].reshape(index.row_count, -1).astype(np.float16)
    stored.header["gazetteers"] = len(gazetteers)
    for i, gazetteer in enumerate(gazetteers):
        stored.arrays.update({f"gazetteer_{i}": gazetteer.prefixes.keys, f"gazetteer_{i}_classes": gazetteer.classes})


def restore_features(stored: Stored, states: StateSpace, words: Strings) -> FeatureScorer:
    gazetteers = []
    for i in range(stored.header["gazetteers"]):
        names = stored.key_table(f"gazetteer_{i}")
        gazetteers.append(Gazetteer(names, stored.array(f"gazetteer_{i}_classes", np.int32, len(names.keys))))
    index = FeatureIndex.restore(stored, GRAM_COLUMNS + len(gazetteers))
    weights = flat_weights(stored.array("weights", np.float16, index.row_count, len(states)))
    vectors = MappedVectors.restore(stored, 3 * len(states))
    return FeatureScorer(Features(index, WordCounts.restore(stored), gazetteers), weights, vectors, words, len(states))
