"""Telling whether a text is in a language that a model did not learn.

Unknown words prove nothing, since tables, logs and lists of names are full of them. The evidence is another script,
or sentences that hold more of another language's stop words than of the model's own common words.
"""

import re
from functools import cache

import numpy as np

from tagger.data.arrays import Array, offsets_of
from tagger.data.keys import KeyTable, find, fingerprint
from tagger.data.sentences import Sentences
from tagger.data.strings import Strings
from tagger.features.scripts import in_other_scripts, letter_counts, scripts_of
from tagger.features.spelling import CASE, LOWER, TITLE_CASE, lower_case_keys, spelling_keys
from tagger.features.stop_words import language_name, stop_words
from tagger.runtime.jit import kernel
from tagger.runtime.lazy import lazy

_SAMPLE_TOKENS = 2000
_GOLDEN_RATIO = 0.6180339887  # Its multiples spread a sample evenly, and never keep to one column of a table.
_SHORT_TEXT = 40  # So few tokens are first judged as one sentence.
_FAMILIAR_SHARE = 1 / 3  # A sentence is familiar if common words make up this share of it.
_FIRST_WORDS = 6000  # So many of a model's words show which languages it learned.
_NAME_PARTICLES = "al bin da das de dei del della den der des di do dos du el la las le les los ten ter van von"
_LETTERS_BY_LANGUAGE = {"ja": "[ぁ-ヿ]", "ko": "[가-힣]", "zh": "[一-鿿]"}  # Their stop words seldom stand alone.
_STARTS_WORD = ~np.isin(np.arange(256), list(b"/\\.-="))  # After these bytes comes a part of a path or of an option.
_UNIDENTIFIED = "xx"

_MULTILINGUAL_MODEL = "hf:Davlan/xlm-roberta-base-ner-hrl"
_NEWS_PIPELINES = "ca da de el es fi fr hr it ja ko lt mk nb nl pl pt ro ru sl sv uk"
_SPACY_PIPELINES = {code: f"spacy:{code}_core_news_md" for code in _NEWS_PIPELINES.split()}
_SPACY_PIPELINES |= {code: f"spacy:{code}_core_web_md" for code in ("en", "zh")}


class LanguageCheck:
    def __init__(self, words: Strings, common_keys: Array) -> None:
        """Take a model's training words, and the lower-case keys of the commonest."""
        self._words = words
        self._common = KeyTable.of(np.setdiff1d(common_keys, _particle_keys(), assume_unique=True))
        first = words.take(slice(_FIRST_WORDS))
        self._first_keys, self._first_scripts = lower_case_keys(first), scripts_of(first)
        is_common = (self._common.find_all(self._first_keys) >= 0) & (letter_counts(first) > 0)
        self._common_spellings = KeyTable.of(np.unique(first.keys()[is_common]))

    def foreign_language(self, sentences: Sentences) -> str | None:
        """Return spaCy's code for the language of the text, or of a good part of it, if the model did not learn it."""
        sentences = _sample(sentences)
        if self._is_familiar(sentences):
            return None
        letters = letter_counts(sentences.tokens)
        return self._by_stop_words(sentences, letters) or self._by_script(sentences, letters)

    def _is_familiar(self, sentences: Sentences) -> bool:
        """Return whether nearly every sentence is rich in common words, which settles ordinary text cheaply."""
        tokens, count = sentences.tokens, len(sentences.tokens)
        offsets = sentences.offsets if count > _SHORT_TEXT else np.array([0, count])
        return 20 * _count_strange(*self._common_spellings, tokens.data, tokens.starts, tokens.ends, offsets) <= count

    def _by_stop_words(self, sentences: Sentences, letters: Array) -> str | None:
        tokens = sentences.tokens
        spelling = spelling_keys(tokens)
        keys = spelling[:, LOWER].copy()
        is_word = (letters > 1) & (spelling[:, CASE] != TITLE_CASE)  # Initials and names are no evidence.
        is_word[is_word] = _STARTS_WORD[tokens.data[np.maximum(tokens.starts[is_word] - 1, 0)]]
        is_native = is_word & (self._common.find_all(keys) >= 0)
        if np.count_nonzero(is_word) - np.count_nonzero(is_native) < 2:
            return None

        lists = stop_words()
        numbers = lists.table.find_all(keys)
        is_native |= is_word & self._is_own_stop_word[numbers]
        candidates = numbers[is_word & ~is_native & (numbers >= 0)]
        if len(candidates) < 2:
            return None
        language = int(lists.membership[candidates].sum(axis=0).argmax())
        is_listed = is_word & lists.membership[numbers, language]
        # A native word that the other language shares, as Dutch does "is", counts half as much against it.
        votes = np.where(is_native, is_listed - 2, 2 * is_listed)
        is_listed &= np.repeat(_sentence_sums(votes, sentences.offsets) > 0, np.diff(sentences.offsets))
        is_prose = _is_prose(keys[is_listed], keys[is_listed & ~is_native], int(np.count_nonzero(letters)))
        return lists.languages[language] if is_prose else None

    def _by_script(self, sentences: Sentences, letters: Array) -> str | None:
        if not len(in_other_scripts(sentences, self._first_scripts)):  # This spares a look at all the model's words.
            return None
        others = in_other_scripts(sentences, self._scripts)
        if not len(others) or 2 * letters[others].sum() <= letters.sum():
            return None
        text = "".join(sentences.tokens.take(others).to_list())
        return next((code for code, letter in _LETTERS_BY_LANGUAGE.items() if re.search(letter, text)), _UNIDENTIFIED)

    @lazy
    def _is_own_stop_word(self) -> Array:
        """Return whether each stop word is of a language that the model learned, of which there may be several."""
        lists = stop_words()
        known = lists.membership[lists.table.find_all(np.unique(self._first_keys))].sum(axis=0)
        return lists.membership[:, 2 * known >= known.max()].sum(axis=1) > 0

    @lazy
    def _scripts(self) -> list[str]:
        return scripts_of(self._words)


def describe_foreign(code: str, finds_entities: bool) -> str:
    """Return a clause that names a text's language and the models that can read it."""
    language = "a script that" if code == _UNIDENTIFIED else f"{language_name(code)}, which"
    way_out = "train a model on such text"
    if finds_entities:
        way_out = f"name {_SPACY_PIPELINES.get(code, _MULTILINGUAL_MODEL)} in its place, or {way_out}"
    return f"this text seems to be in {language} is foreign to the model; {way_out}"


@cache
def _particle_keys() -> Array:
    """Return the keys of the words that join the parts of names, which any language's text may hold."""
    return lower_case_keys(Strings.from_list(_NAME_PARTICLES.split()))


def _sample(sentences: Sentences) -> Sentences:
    if len(sentences.tokens) <= _SAMPLE_TOKENS:
        return sentences
    count = 1 + len(sentences) * _SAMPLE_TOKENS // len(sentences.tokens)
    fractions = np.arange(count) * _GOLDEN_RATIO % 1
    return sentences.take(np.unique((fractions * len(sentences)).astype(np.int64)))


@kernel
def _count_strange(keys: Array, slots: Array, data: Array, starts: Array, ends: Array, offsets: Array) -> int:
    """Return how many tokens are in sentences with too few common words. `keys` and `slots` are those words' table."""
    count = 0
    for i in range(len(offsets) - 1):
        common, length = 0, offsets[i + 1] - offsets[i]
        for token in range(offsets[i], offsets[i + 1]):
            common += find(KeyTable(keys, slots), fingerprint(data, starts[token], ends[token])) >= 0
        count += length * (common < _FAMILIAR_SHARE * length)
    return count


def _sentence_sums(values: Array, offsets: Array) -> Array:
    running = offsets_of(values)
    return running[offsets[1:]] - running[offsets[:-1]]


def _is_prose(stop_keys: Array, foreign_keys: Array, word_count: int) -> bool:
    """Return whether a text's stop words are too varied or too frequent to be the chance words of a list of names.

    `foreign_keys` are those of `stop_keys` that the model's own language lacks. The others, and particles, count half.
    """
    certain = foreign_keys[~np.isin(foreign_keys, _particle_keys())]
    certain_types = len(np.unique(certain))
    variety = (certain_types + len(np.unique(stop_keys))) / 2
    if certain_types < 2 or variety < 2.5:
        return False
    # By Heaps' law the variety of prose grows with the root of its length, unless it repeats a template.
    return variety >= word_count**0.5 / 2 or len(certain) >= max(20, word_count / 10)
