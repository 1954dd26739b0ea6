"""The tokenizer, which applies a language's rules and then what was learned from the corpus."""

from functools import lru_cache

from tagger.data.arrays import Array
from tagger.data.keys import KeyTable
from tagger.text.character_classes import classes_under
from tagger.text.retokenizer import merge_longest, split_elisions
from tagger.text.scanning import BLANK, TOUCHING, TokenBounds
from tagger.text.spacy_rules import spacy_rules_for
from tagger.text.tokenisation import Tokenisation
from tagger.text.word_lists import word_keys


class Tokenizer:
    def __init__(self, tokenisation: Tokenisation) -> None:
        self._tokenisation = tokenisation
        self._classes = classes_under(tokenisation)

        whole_words = tokenisation.lexicon.splitlines() + tokenisation.abbreviations.split()
        self._whole_words = KeyTable.of(word_keys(whole_words)) if whole_words else None
        self._widest_gap = BLANK if tokenisation.lexicon else TOUCHING

        elisions = [
            case(word).replace("'", apostrophe)
            for word in tokenisation.elisions.split()
            for case in (str.lower, str.capitalize, str.upper)
            for apostrophe in "'’"
        ]
        self._elisions = KeyTable.of(word_keys(elisions)) if elisions else None

    def find_tokens(self, data: Array, approximate: bool) -> TokenBounds:
        """Return the tokens of UTF-8 text, or its characters where a segmenter finds the words.

        An `approximate` answer never waits for the language's rules to compile.
        """
        rules = spacy_rules_for(self._tokenisation)  # It is not kept, since a forked process needs its own.
        tokens = rules.scan_approximately(data, self._classes) if approximate else rules.scan(data, self._classes)
        if self._elisions is not None:
            tokens = split_elisions(data, tokens, self._elisions)
        if self._whole_words is not None:
            tokens = merge_longest(data, tokens, self._whole_words, self._widest_gap)
        return tokens


@lru_cache(16)
def tokenizer_for(tokenisation: Tokenisation) -> Tokenizer:
    return Tokenizer(tokenisation)
