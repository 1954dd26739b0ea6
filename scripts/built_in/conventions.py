"""One set of conventions for all of en-ner's sources."""

import re
from itertools import pairwise

import numpy as np

from tagger.corpus import Corpus
from tagger.data.arrays import Array
from tagger.text import Tokenisation, split_text

Sentence = list[tuple[str, str]]
"""Tokens with their IOB2 tags, or with one of the two tags below."""
Article = list[Sentence]

NO_NAME = "no name"
"""The O of a source that labels only names: the token may still be part of a date or an amount."""
UNKNOWN = "unknown"
BREAKS = {"\n": "¶", "\t": "|"}
"""The teacher reads a line break or a tab as one of these marks."""

NAME_TYPES = ("LOC", "ORG", "PER")
TYPES = tuple(sorted([*NAME_TYPES, "ADDRESS", "DATE", "MONEY", "PERCENT", "TIME"]))
TAGS = ["O", *(f"{prefix}-{kind}" for kind in TYPES for prefix in "BI")]
TOKENISATION = Tokenisation(whole_addresses=True)
_TITLES = re.compile(
    r"(mr|mrs|ms|dr|prof|sen|rep|gov|gen|rev|sir|dame|president|senator|minister|pm|general|judge|justice|chief"
    r"|king|queen|prince|princess|emperor|pope|sultan|emir|sh[ae]ikh?|imam|ayatollah|his|her|highness|majesty)\.?",
    re.IGNORECASE,
)
_POSSESSIVES = ("'s", "’s", "'", "’")


class SoftTag(str):
    """This is a teacher's best tag, with a weight for each of `TAGS`."""

    weights: Array

    @staticmethod
    def of(tag: str, weights: Array) -> "SoftTag":
        soft = SoftTag(tag)
        soft.weights = (weights / weights.max()).astype(np.float16)
        return soft

    def beginning(self) -> "SoftTag":
        """Return the tag for the same token where it can continue no entity."""
        weights = self.weights.copy()
        weights[1::2] += weights[2::2]
        return SoftTag.of(self.replace("I-", "B-"), weights)


def as_corpus(articles: list[Article]) -> tuple[Corpus, Array]:
    """Return a corpus, and weights (tokens, labels) that say how well each tag suits each token."""
    sentences = [sentence for article in articles for sentence in article]
    documents = [number for number, article in enumerate(articles) for _ in article]
    tags = [[None if tag in (NO_NAME, UNKNOWN) else str(tag) for _, tag in sentence] for sentence in sentences]
    corpus = Corpus.of([[word for word, _ in sentence] for sentence in sentences], tags, documents)
    rows = np.vstack([np.eye(len(TAGS)), [tag[2:] not in NAME_TYPES for tag in TAGS], np.ones(len(TAGS))])
    row_of = {tag: row for row, tag in enumerate([*TAGS, NO_NAME, UNKNOWN])}
    given = [tag for sentence in sentences for _, tag in sentence]
    weights = rows.astype(np.float16)[[row_of[tag] for tag in given]]
    for token, tag in enumerate(given):
        if isinstance(tag, SoftTag):
            weights[token] = tag.weights
    return corpus, weights[:, [TAGS.index(tag) for tag in corpus.tag_set.names]]


def is_entity(tag: str) -> bool:
    return tag[:2] in ("B-", "I-")


def tagged(words: list[str], tag: str) -> Sentence:
    return [(word, tag.replace("B-", "I-") if i else tag) for i, word in enumerate(words)]


def entities(sentence: Sentence) -> list[tuple[int, int, str]]:
    """Return each entity's start, end and type."""
    tags = [tag for _, tag in sentence]
    bounds = [i for i, tag in enumerate([*tags, "O"]) if not tag.startswith("I-")]
    return [(start, end, tags[start][2:]) for start, end in pairwise(bounds) if tags[start].startswith("B-")]


def without_breaks(sentence: Sentence) -> Sentence:
    """Drop what only the teacher reads. An entity that began there, or in the sentence before, begins anew."""
    kept: Sentence = []
    for word, tag in (pair for pair in sentence if pair[0] not in BREAKS):
        if tag.startswith("I-") and not (kept and kept[-1][1][2:] == tag[2:]):
            tag = tag.beginning() if isinstance(tag, SoftTag) else f"B-{tag[2:]}"
        kept.append((word, tag))
    return kept


def cut_as_raw_text(articles: list[Article], tokenisation: Tokenisation = TOKENISATION) -> list[Article]:
    """Cut each token further, as raw text will be cut: at hyphens, before a possessive, and so on."""
    words = sorted({word for article in articles for sentence in article for word, _ in sentence if word.strip()})
    passage = split_text("\n".join(f"{' '.join(word.split())} x" for word in words), tokenisation, "sentences")
    cuts = {word: pieces[:-1] for word, pieces in zip(words, passage.sentences.to_lists(), strict=True)}

    def cut(sentence: Sentence) -> Sentence:
        if all(cuts.get(word) == [word] for word, _ in sentence):
            return sentence
        return [pair for word, tag in sentence for pair in tagged(cuts.get(word, []), tag)]

    return [[*filter(None, map(cut, article))] for article in articles]


def trimmed(sentence: Sentence, outside: str) -> Sentence:
    """Take a leading "the", hash sign or title out of each name, and a closing possessive or stray mark."""
    mended = list(sentence)
    for start, end, kind in entities(sentence):
        words = [word for word, _ in sentence[start:end]]
        first, stop = 0, len(words)
        while kind in NAME_TYPES and first < stop - 1 and _opens_no_name(words[first], kind):
            first += 1
        while kind in NAME_TYPES and stop > first + 1 and words[stop - 1] in ("-", ",", ":", *_POSSESSIVES):
            stop -= 1
        mended[start:end] = [(word, outside) for word in words]
        mended[start + first : start + stop] = tagged(words[first:stop], f"B-{kind}")
    return mended


def _opens_no_name(word: str, kind: str) -> bool:
    return word in ("the", "The", "#") or (kind == "PER" and bool(_TITLES.fullmatch(word)))


def with_whole_handles(tweet: Sentence) -> Sentence:
    """Join "@" to its handle and an apostrophe to its ending. Handles are often overlooked, so their O is unknown."""
    joined: Sentence = []
    for word, tag in tweet:
        last = joined[-1][0] if joined else ""
        if (last == "@" and re.fullmatch(r"\w+", word)) or (last in ("'", "’") and word in ("s", "re", "ve", "ll")):
            word = joined.pop()[0] + word
            tag = tag.replace("I-", "B-") if last == "@" else tag
        joined.append((word, UNKNOWN if not is_entity(tag) and re.match(r"@\w", word) else tag))
    return joined
