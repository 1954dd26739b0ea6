"""What a model remembers of its training text, so that it can tell new words, entities and sentences from old."""

from dataclasses import dataclass

import numpy as np

from tagger.corpus import Corpus
from tagger.data.arrays import Array, ranges, run_offsets
from tagger.data.keys import KeyTable, row_keys
from tagger.data.sentences import Sentences
from tagger.data.spans import Spans
from tagger.data.stored import Stored
from tagger.data.strings import Strings
from tagger.features.spelling import exact_keys, lower_case_keys
from tagger.models.language_check import LanguageCheck
from tagger.runtime.lazy import lazy

_COMMON_WORDS = 3000


@dataclass
class Familiarity:
    words: Strings
    entities: Array
    """These are the keys of the token sequences that were entities."""
    sentences: Array | None = None
    """These are the sorted keys of the sentences. A model of format 1 lacks this field and the later ones."""
    common_words: Array | None = None
    """These are the keys of the commonest words, in lower case."""
    common_share: float = 0.0
    """The commonest words make up this share of the training text. Only the file format still needs it."""

    @staticmethod
    def of(corpus: Corpus, words: Strings, sentences: Array) -> "Familiarity":
        """Summarise a corpus, given its `sentence_keys` and all the model's words in the order that its file needs."""
        types, numbers = corpus.sentences.word_types
        entities = _span_keys(corpus.sentences, Spans.of(corpus.tags)) if corpus.tag_set.has_spans else np.arange(0)
        counts = np.bincount(numbers)
        recurring = np.flatnonzero(counts > 1)
        ranks = np.sort(recurring - counts[recurring] * len(counts))  # The commonest come first, and then the earliest.
        common = ranks[:_COMMON_WORDS] % len(counts)
        share = float(counts[common].sum() / len(numbers))
        keys = lower_case_keys(types.take(common))
        return Familiarity(words, _sorted_set(entities), _sorted_set(sentences), _sorted_set(keys), round(share, 4))

    def knows_words(self, words: Strings) -> Array:
        different, numbers = words.distinct()
        return (self.ranks(different) < len(self.words))[numbers]

    def ranks(self, words: Strings) -> Array:
        """Return each word's index in `self.words`, or their count if it is new. A CRF lists the commonest first."""
        table, firsts = self._word_table
        return np.append(firsts, len(self.words))[table.find_all(exact_keys(words))]

    @lazy
    def _word_table(self) -> tuple[KeyTable, Array]:
        keys, firsts = np.unique(exact_keys(self.words), return_index=True)
        return KeyTable.of(keys), firsts

    def knows_entities(self, sentences: Sentences, spans: Spans) -> Array:
        return np.isin(_span_keys(sentences, spans), self.entities)

    def knows_sentences(self, sentences: Sentences) -> Array | None:
        if self.sentences is None:
            return None
        keys = sentence_keys(sentences)  # `np.isin` would sort all the known keys again for each batch.
        return self.sentences.searchsorted(keys) < self.sentences.searchsorted(keys, "right")

    @lazy
    def language_check(self) -> LanguageCheck:
        common = _sorted_set(lower_case_keys(self.words)) if self.common_words is None else self.common_words
        return LanguageCheck(self.words, common)

    def store(self, stored: Stored) -> None:
        stored.arrays["entities"] = self.entities
        stored.put_strings("words", self.words)
        stored.header["familiarity"] = None
        if self.sentences is not None and self.common_words is not None:
            arrays = {"sentences": self.sentences, "common_words": self.common_words}
            stored.put_part("familiarity", Stored({"common_share": self.common_share}, arrays))

    @staticmethod
    def restore(stored: Stored) -> "Familiarity":
        familiarity = Familiarity(stored.strings("words"), stored.array("entities", np.int64, None))
        if stored.header["familiarity"] is not None:
            part = stored.part("familiarity")
            familiarity.sentences = part.array("sentences", np.int64, None)
            familiarity.common_words = part.key_table("common_words").keys
            familiarity.common_share = part.number("common_share", 0, 1)
        return familiarity


def sentence_keys(sentences: Sentences) -> Array:
    """Return a key for each sentence's words, or 0 for an empty sentence."""
    words, numbers = sentences.word_types
    return row_keys(exact_keys(words)[numbers], sentences.offsets)


def _sorted_set(keys: Array) -> Array:
    """Return what `np.unique` does, several times faster."""
    keys = np.sort(keys)
    return keys[run_offsets(keys)[:-1]]


def _span_keys(sentences: Sentences, spans: Spans) -> Array:
    tokens, bounds = ranges(spans.starts, spans.ends)
    return sentence_keys(Sentences(sentences.tokens.take(tokens), bounds))
