"""Learning a language's abbreviations, elisions and punctuation marks from a corpus."""

import re
import unicodedata
from collections import Counter

import numpy as np

from tagger.data.keys import KeyTable
from tagger.data.sentences import Sentences
from tagger.data.strings import Strings

_LETTER = r"[^\W\d_][\u0300-\u036f\u0900-\u0dff]*"  # with its accents or vowel signs
_ABBREVIATION = re.compile(rf"(?:(?:{_LETTER}){{1,8}}\.){{1,4}}")
_ELISION = re.compile(rf"(?:{_LETTER}){{1,8}}'")
_OWN_MARK = re.compile(r"\n([^\w\s\0-\u036f\u2000-\u206f\uffff-\U0010ffff])(?=\n)")  # outside Latin's punctuation
_SAMPLE_SENTENCES = 500
_SAMPLE_TOKENS = 40_000
_SHORT = 5  # bytes


def learn_abbreviations(sentences: Sentences) -> str:
    """Return the words that stand inside a sentence with a full stop more often than anywhere without one."""
    words, numbers = _inner_tokens_ending_in(b".", sentences).distinct()
    if not len(words):
        return ""
    counts = np.bincount(numbers)
    stems = KeyTable.of(Strings(words.data, words.starts, words.ends - 1).keys())
    stride = 1 + len(sentences.tokens) // _SAMPLE_TOKENS
    found = stems.find_all(sentences.tokens.take(slice(None, None, stride)).keys())
    bare_counts = stride * np.bincount(found[found >= 0], minlength=len(words))
    credible = (counts > 1) | (words.ends - words.starts <= _SHORT)  # A long word may have kept its stop by a slip.
    usual = words.take(np.flatnonzero(credible & (counts > bare_counts))).to_list()
    return "\n".join(sorted(filter(_ABBREVIATION.fullmatch, usual)))


def learn_elisions(sample: str, sentences: Sentences) -> str:
    """Return the words, such as "d'", that are tokens more often than they begin one. `sample` has a token a line."""
    if len(re.findall(r"['’](?<=[^\W\d].)\n[^\W\d]", sample)) < 0.002 * sample.count("\n"):
        return ""
    sample = _folded(sample)
    last_bytes = b"'" + "’".encode()[-1:]
    words = {_folded(word) for word in _inner_tokens_ending_in(last_bytes, sentences).distinct()[0].to_list()}
    inside = Counter(re.findall(r"\n(\w+')(?=\w)", sample))
    alone = Counter(re.findall(r"\n(\w+')(?=\n)", sample))
    return "\n".join(sorted(word for word in words if _ELISION.fullmatch(word) and alone[word] >= inside[word]))


def learn_punctuation(sample: str, sentences: Sentences) -> tuple[str, str]:
    """Return the script's own marks that are nearly always tokens, and those that nearly always end a sentence."""
    if sample.isascii():
        return "", ""
    alone = Counter(_OWN_MARK.findall(sample))
    marks = sorted(m for m in alone if unicodedata.category(m)[0] == "P" and alone[m] >= 0.9 * sample.count(m))
    if not marks:
        return "", ""
    some = sentences.take(np.arange(0, len(sentences), 1 + len(sentences) // _SAMPLE_SENTENCES)).to_lists()
    last = Counter(sentence[-1] for sentence in some if sentence)
    inner = Counter(token for sentence in some for token in sentence[:-2])  # A closing quote may follow a stop.
    stops = [mark for mark in marks if unicodedata.category(mark) == "Po" and last[mark] > max(1, 3 * inner[mark])]
    return "".join(marks), "".join(stops)


def _inner_tokens_ending_in(last_bytes: bytes, sentences: Sentences) -> Strings:
    """Return the tokens of two bytes or more that end in one of `last_bytes` and do not end a sentence."""
    tokens = sentences.tokens
    if not len(tokens.data):
        return tokens.take(slice(0))
    last = tokens.data.take(tokens.ends - 1)
    chosen = np.logical_or.reduce([last == byte for byte in last_bytes])
    chosen[sentences.offsets[1:] - 1] = False
    found = np.flatnonzero(chosen)
    return tokens.take(found[tokens.ends[found] - tokens.starts[found] > 1])


def _folded(text: str) -> str:
    return text.lower().replace("’", "'")
