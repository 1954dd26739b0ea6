"""This module aligns a model's tokenisation of raw text with a corpus's tokens.

Both are measured in letters: the characters of the corpus's words, without whitespace.
"""

from difflib import SequenceMatcher
from itertools import pairwise

import numpy as np

from tagger.corpus import Corpus
from tagger.corpus.matching import Comparison, Side, same_bounds
from tagger.data.arrays import Array, offsets_of, row_of
from tagger.data.spans import Spans
from tagger.data.strings import Strings
from tagger.data.tags import UNLABELLED
from tagger.evaluation.metrics import Scores
from tagger.evaluation.mistakes import QuotedText
from tagger.runtime.notices import log
from tagger.text import Passage, Tokenisation, as_written, split_texts

_UNSPACED_ENDS = tuple("。！？」』）")  # No space follows these.


def raw_documents(corpus: Corpus, tokenisation: Tokenisation) -> tuple[list[str], Array]:
    """Return the text of each document, and where each sentence starts in all of them together.

    In a corpus that marks no documents each paragraph is one, and in one that marks no paragraphs each sentence is one.
    """
    texts = [""] * len(corpus) if corpus.texts is None else corpus.texts.to_list()
    if not all(texts):
        log.info(f"{corpus.sources[0]}: where the corpus has no raw text, its tokens are written out to stand for it.")
        texts = [own or made for own, made in zip(texts, as_written(corpus.sentences, tokenisation), strict=True)]
    paragraphs = corpus.paragraph_starts
    if paragraphs is None:
        log.info(f"{corpus.sources[0]}: no paragraphs are marked, so each sentence is fed alone, which is easier.")
        paragraphs = np.arange(len(corpus))
    documents = corpus.sentences.document_offsets()
    if corpus.sentences.documents is None:
        documents = np.union1d(paragraphs, [0, len(corpus)])

    gaps = np.array(["" if text.endswith(_UNSPACED_ENDS) else " " for text in ["", *texts[:-1]]], object)
    gaps[paragraphs] = "\n\n"
    gaps[documents[:-1]] = ""
    parts = [gap + text for gap, text in zip(gaps, texts, strict=True)]
    return ["".join(parts[first:stop]) for first, stop in pairwise(documents)], offsets_of(list(map(len, parts)))


class Alignment:
    """This holds the model's tokens and the corpus's, both as runs of the pieces that they have in common."""

    def __init__(self, corpus: Corpus, tokenisation: Tokenisation) -> None:
        documents, sentence_starts = raw_documents(corpus, tokenisation)
        self.passage: Passage = split_texts(documents, tokenisation)
        found = self.passage.sentences
        origins = offsets_of(list(map(len, documents)))[found.documents]
        cut_offsets = np.searchsorted(self.passage.starts + origins[row_of(found.offsets)], sentence_starts)

        words = _letters(corpus.sentences.tokens, tokenisation.space)
        cut = _letters(self.passage.written, tokenisation.space)
        bounds = offsets_of(list(map(len, words)))
        starts, ends = _project(cut, cut_offsets, words, corpus.sentences.offsets)

        edges = np.flatnonzero(np.bincount(np.concatenate([bounds, starts, ends])))
        self._gold = np.searchsorted(edges, bounds[:-1]), np.searchsorted(edges, bounds[1:])
        self._predicted = np.searchsorted(edges, starts), np.searchsorted(edges, ends)
        self.offsets = np.searchsorted(edges, bounds[corpus.sentences.offsets])

        letters = "".join(words)
        tokens = np.searchsorted(bounds, edges[:-1], "right") - 1
        strings = Strings.from_list(letters[start:end] for start, end in pairwise(edges.tolist()))
        spaces = slice(None) if tokenisation.spaced else bounds[1:] == bounds[:-1]
        self.text = QuotedText(corpus, strings, np.isin(edges[1:], bounds[1:][spaces]), tokens)

    def compare(self, gold: Side, predicted: Side) -> Comparison:
        """Compare spans of the corpus's tokens with spans of the passage's."""
        unlabelled = self.text.corpus.tags.ids[self.text.tokens] == UNLABELLED
        predicted = _aligned(predicted, *self._predicted).labelled(unlabelled)
        return Comparison(_aligned(gold, *self._gold), predicted, self.offsets)

    def token_f1(self) -> float:
        return self._f1(np.arange(len(self._gold[0]) + 1), np.arange(len(self._predicted[0]) + 1))

    def sentence_f1(self) -> float:
        return self._f1(self.text.corpus.sentences.offsets, self.passage.sentences.offsets)

    def _f1(self, gold_offsets: Array, predicted_offsets: Array) -> float:
        gold = _aligned(_runs(gold_offsets), *self._gold)
        predicted = _aligned(_runs(predicted_offsets), *self._predicted)
        paired, _ = same_bounds(gold.spans, predicted.spans)
        return Scores.of(len(paired), len(gold.spans.starts), len(predicted.spans.starts)).f1


def _runs(offsets: Array) -> Side:
    offsets = offsets[np.diff(offsets, prepend=-1) > 0]  # This drops empty sentences.
    return Side(Spans([""], offsets[:-1], offsets[1:], np.zeros(len(offsets) - 1, np.int32)))


def _aligned(side: Side, starts: Array, ends: Array) -> Side:
    return side.moved(starts[side.spans.starts], ends[side.spans.ends - 1])


def _letters(tokens: Strings, space: str) -> list[str]:
    words, ids = tokens.distinct()
    return np.array(["".join(word.replace(space, " ").split()) for word in words.to_list()], object)[ids].tolist()


def _project(cut: list[str], cut_offsets: Array, words: list[str], offsets: Array) -> tuple[Array, Array]:
    """Return where each token of `cut` starts and ends among the letters of `words`. The offsets pair sentences.

    Words need not spell their text, as "de el" for "del". What differs is stretched over what stands in its place,
    so such a token covers both words and matches neither.
    """
    anchors = [(len(cut), len(words))]
    for (first, stop), (start, end) in zip(pairwise(cut_offsets.tolist()), pairwise(offsets.tolist()), strict=True):
        anchors.append((first, start))
        if "".join(cut[first:stop]) != "".join(words[start:end]):
            for i, j, size in SequenceMatcher(None, cut[first:stop], words[start:end]).get_matching_blocks():
                anchors += [(first + i, start + j), (first + i + size, start + j + size)]
    ours, theirs = np.array(sorted(anchors)).T
    bounds, word_bounds = (offsets_of(list(map(len, tokens))) for tokens in (cut, words))
    # A hair's breadth inwards keeps a token clear of words that stand for no text at all.
    starts, ends = (np.interp(at, bounds[ours], word_bounds[theirs]) for at in (bounds[:-1] + 1e-6, bounds[1:] - 1e-6))
    return np.rint(starts).astype(np.int64), np.rint(ends).astype(np.int64)
