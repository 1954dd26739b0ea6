"""What a model remembers of its training text, by which new text is told from old."""

from dataclasses import dataclass

import numpy as np

from tagger.corpus import Corpus
from tagger.data.arrays import Array, ranges, run_offsets
from tagger.data.keys import KeyTable, combine
from tagger.data.sentences import Sentences
from tagger.data.spans import Spans
from tagger.data.stored import Stored
from tagger.data.strings import Strings
from tagger.features.scripts import in_other_scripts, letter_counts
from tagger.features.spelling import LOWER, exact_keys, spelling_keys
from tagger.runtime.jit import kernel
from tagger.runtime.lazy import lazy
from tagger.runtime.simd import short_loop

_COMMON_WORDS, _SAMPLE_TOKENS, _FEWEST_WORDS = 3000, 2000, 8


@dataclass
class Familiarity:
    words: Strings
    entities: Array
    """The keys of the token sequences that were entities."""
    sentences: Array | None = None
    """The keys of the sentences. This and the rest are lacking in a model of format 1."""
    common_words: Array | None = None
    """The keys of the commonest words, in lower case."""
    common_share: float = 0.0
    """How much of the training text they make up."""

    @staticmethod
    def of(corpus: Corpus, words: Strings, sentences: Array) -> "Familiarity":
        """`words` are the corpus's, and any others that the model has learned, in the order that its file needs.

        `sentences` are the corpus's `sentence_keys`.
        """
        types, numbers = corpus.sentences.word_types
        entities = _span_keys(corpus.sentences, Spans.of(corpus.tags)) if corpus.tag_set.has_spans else np.arange(0)
        counts = np.bincount(numbers)
        recurring = np.flatnonzero(counts > 1)
        ranks = np.sort(recurring - counts[recurring] * len(counts))  # commonest first, and then earliest
        common = ranks[:_COMMON_WORDS] % len(counts)
        share = float(counts[common].sum() / len(numbers))
        keys = spelling_keys(types.take(common))[:, LOWER]
        return Familiarity(words, _sorted_set(entities), _sorted_set(sentences), _sorted_set(keys), round(share, 4))

    def knows_words(self, words: Strings) -> Array:
        different, numbers = words.distinct()
        return (self.ranks(different) < len(self.words))[numbers]

    def ranks(self, words: Strings) -> Array:
        """Each word's place among the known ones, of which a CRF lists the commonest first; or else their count."""
        table, firsts = self._word_table
        return np.append(firsts, len(self.words))[table.find_all(exact_keys(words))]

    @lazy
    def _word_table(self) -> tuple[KeyTable, Array]:
        keys, firsts = np.unique(exact_keys(self.words), return_index=True)
        return KeyTable.of(keys), firsts

    def knows_entities(self, sentences: Sentences, spans: Spans) -> Array:
        return np.isin(_span_keys(sentences, spans), self.entities)

    def knows_sentences(self, sentences: Sentences) -> Array | None:
        return None if self.sentences is None else np.isin(sentence_keys(sentences), self.sentences)

    def is_foreign(self, sentences: Sentences, scripts: list[str] | None) -> bool:
        """Whether most words at the start of a text are strange, though few would be in text like the model's own."""
        tokens = sentences.tokens.take(slice(_SAMPLE_TOKENS))
        if 4 * np.count_nonzero(self._everyday_spellings.find_all(tokens.keys()) >= 0) >= len(tokens):
            return False
        letters = letter_counts(tokens)
        as_one = Sentences(tokens, np.array([0, len(tokens)]))
        if scripts and 2 * letters[in_other_scripts(as_one, scripts)].sum() > letters.sum():
            return True
        if self.common_words is None or self.common_share < 0.7 or np.count_nonzero(letters) < _FEWEST_WORDS:
            return False
        known = self._common_table.find_all(spelling_keys(tokens.take(letters > 0))[:, LOWER].copy()) >= 0
        return 4 * known.sum() < len(known)

    @lazy
    def _everyday_spellings(self) -> KeyTable:
        """Some common words as training spelled them, which settle most texts at little cost."""
        words = self.words.take(slice(2 * _COMMON_WORDS))
        common = np.isin(spelling_keys(words)[:, LOWER], [] if self.common_words is None else self.common_words)
        return KeyTable.of(words.take(common & (letter_counts(words) > 0)).keys())

    @lazy
    def _common_table(self) -> KeyTable:
        assert self.common_words is not None
        return KeyTable.of(self.common_words)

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
    """A key for each sentence's words. An empty one has 0."""
    words, numbers = sentences.word_types
    keys = np.empty(len(sentences), np.int64)
    _combine_rows(exact_keys(words), numbers, sentences.offsets, keys)
    return keys


@kernel
def _combine_rows(word_keys: Array, numbers: Array, offsets: Array, keys: Array) -> None:
    """`numbers` is (tokens,), and `keys` (sentences,)."""
    for i in range(len(keys)):
        key = 0
        for token in range(np.uint64(offsets[i]), np.uint64(offsets[i + 1])):
            short_loop()
            key = combine(key, word_keys[np.uint32(numbers[token])])
        keys[i] = key


def _sorted_set(keys: Array) -> Array:
    """`np.unique`, which is several times slower."""
    keys = np.sort(keys)
    return keys[run_offsets(keys)[:-1]]


def _span_keys(sentences: Sentences, spans: Spans) -> Array:
    tokens, bounds = ranges(spans.starts, spans.ends)
    return sentence_keys(Sentences(sentences.tokens.take(tokens), bounds))
