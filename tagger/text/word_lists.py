"""Lists of words that tell whether a full stop or a line break ends a sentence, beyond those that spaCy has."""

import unicodedata
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.data.keys import KeyTable, find, fingerprint
from tagger.data.strings import Strings
from tagger.runtime.jit import inline

# Each list has a flag. The names are those of the Moses and Punkt sentence splitters.
NONBREAKING_PREFIX = 1  # An abbreviation such as "Dr." never ends a sentence.
ABBREVIATION = 2  # One such as "Inc." ends a sentence before a sentence starter.
NUMERIC_ONLY = 4  # A word such as "No." is an abbreviation only before a number.
NONFINAL = 8  # A sentence goes on after a word such as "the", even at the end of a line.
SENTENCE_STARTER = 16  # A word such as "The" often begins a sentence.
TOP_LEVEL_DOMAIN = 32  # The "Com" of "Example.Com" begins no sentence.

_PREFIXES = "Mr. Mrs. Dr. dr. Prof. prof. Fig. Figs. fig. figs. FIG. pp. e.g. E.g. i.e. I.e. cf. Cf. vs."
_ABBREVIATIONS = "St. Ave. Rd. Inc. Ltd. Co. Jr. etc."
_ENGLISH_PREFIXES = """
    Ms. Drs. Messrs. Rev. Fr. Hon. Gov. Sen. Rep. Pres. Gen. Col. Maj. Capt. Lt. Sgt. Cpl. Adm. Mt. Ft. mr. mrs.
    P.S. PS. Attn. Eq. Eqs. eq. Ref. Refs. Vol. vol. Ch. Chap. Sect. Suppl. Tab. Nos. viz. approx. Approx. ca.
    incl. esp. Smt. Shri. Sri. Av. ul. Jl.
"""
_ENGLISH_ABBREVIATIONS = """
    al. Sr. Esq. Blvd. Dept. dept. Univ. Assn. Inst. Govt. govt. inc. corp. ltd. INC. CORP. LTD. CO.
    Pvt. Tel. tel. ext. resp. sp. spp. est. misc. Mon. Tue. Tues. Thu. Thurs. Fri.
"""
_NUMERIC_ONLY = (
    "No. no. Nr. nr. Art. art. Sec. sec. ref. ch. Ex. max. NO. Apt. apt. APT. Ste. STE. Rm. Fl. Bldg. Str. Rs."
)
_DOMAINS = "Com Net Org Edu Gov Io"
_ENGLISH_NONFINAL = "the a an of to in at by from for with and or that his their"


def listed_words(lang: str) -> dict[int, list[str]]:
    """Return the built-in words of a language by their flag."""
    english = lang == "en"
    prefixes = (_PREFIXES + _ENGLISH_PREFIXES * english).split()
    return {
        NONBREAKING_PREFIX: prefixes,
        ABBREVIATION: (_ABBREVIATIONS + _ENGLISH_ABBREVIATIONS * english).split(),
        NUMERIC_ONLY: _NUMERIC_ONLY.split(),
        NONFINAL: (_ENGLISH_NONFINAL * english).split() + prefixes,
        TOP_LEVEL_DOMAIN: _DOMAINS.split(),
    }


class WordLists(NamedTuple):
    words: KeyTable
    flags: Array  # uint8 (words,): the sum of the flags of the lists that hold each word

    @staticmethod
    def of(keys_by_flag: dict[int, Array]) -> "WordLists":
        words = KeyTable.of(np.unique(np.concatenate(list(keys_by_flag.values()))))
        flags = np.zeros(len(words.keys), np.uint8)
        for flag, keys in keys_by_flag.items():
            flags[words.find_all(keys)] |= flag
        return WordLists(words, flags)


@inline
def flags_of(lists: WordLists, data: Array, start: int, end: int) -> int:
    """Return the flags of the word `data[start:end]`."""
    number = find(lists.words, fingerprint(data, start, end))
    return lists.flags[number] if number >= 0 else 0


def word_keys(words: list[str]) -> Array:
    """Return the distinct keys of some words, with their accents both composed and decomposed."""
    forms = [unicodedata.normalize(form, word) for word in words for form in ("NFC", "NFD")]
    return np.unique(Strings.from_list(forms).keys())
