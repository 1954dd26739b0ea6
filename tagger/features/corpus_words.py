"""A training corpus as its distinct words, on which every model with features works."""

from collections.abc import Sequence

import numpy as np

from tagger.data.sentences import Sentences
from tagger.features.spelling import merged_spellings
from tagger.features.vectors.table import CorpusVectors, VectorTable
from tagger.features.word_counts import BOUNDARY, WordCounts
from tagger.runtime.lazy import lazy
from tagger.runtime.notices import log


class CorpusWords:
    def __init__(self, sentences: Sentences, tables: Sequence[VectorTable] = ()) -> None:
        self.words, self.numbers = merged_spellings(*sentences.word_types)
        self.frequencies = np.bincount(self.numbers, minlength=len(self.words))
        self.commonest_first = self.words.take(np.argsort(-self.frequencies, kind="stable"))
        self.word_counts = WordCounts.of(self.words, self.numbers, sentences.offsets)
        self.spelling = np.vstack([self.word_counts.attributes(self.words), BOUNDARY])
        """This is (words + 1, COLUMNS), and the last row is for the padding around a sentence."""
        self.tables = tables

    @lazy
    def vectors(self) -> CorpusVectors | None:
        if not self.tables:
            return None
        vectors = CorpusVectors(self.tables, self.words, self.spelling)
        say = log.warning if vectors.coverage < 0.1 else log.info
        say("%.0f%% of the training words have a vector.", 100 * vectors.coverage)
        return vectors
