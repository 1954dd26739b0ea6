"""Checking a tokenisation by writing out some of a corpus's sentences and tokenizing them again."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tagger.choices import TokenisationKind
from tagger.data.arrays import Array
from tagger.data.sentences import Sentences
from tagger.data.strings import Strings
from tagger.runtime.notices import log
from tagger.text.detokenizer import as_written
from tagger.text.inference import infer_tokenisation, spaced_words
from tagger.text.stream import StreamSplitter
from tagger.text.tokenisation import Tokenisation

_SAMPLE_TOKENS = 1000
_GOOD = 0.95  # At this F1 nothing else is tried.
_CLEAR_GAIN = 0.02  # The first guess is given up for this much more F1.
_DOUBTFUL = 0.8  # If a smaller share of the tokens comes back, a warning says so.
_HOPELESS = 0.5
_FEWEST_LOST = 10  # A loss of fewer tokens proves nothing.
_SHOWN_TOKENS = 6


class _RoundTrip(NamedTuple):
    tokenisation: Tokenisation
    recovered: int
    """So many of the corpus's tokens came back. They are counted as a bag, since words need not spell their text."""
    wanted: int
    produced: int

    @property
    def f1(self) -> float:
        return 2 * self.recovered / (self.wanted + self.produced)

    @property
    def recall(self) -> float:
        return self.recovered / self.wanted


def checked_tokenisation(guess: Tokenisation, sentences: Sentences, texts: Strings | None) -> Tokenisation:
    """Return the guess, or another tokenisation that plainly gives more of the tokens back, or one that refuses."""
    chosen = _sample(sentences)
    sample = sentences.take(chosen)
    if not len(sample.tokens):
        return guess
    own_texts = [] if texts is None else texts.take(chosen).to_list()
    has_texts = bool(own_texts) and all(own_texts)
    written = own_texts if has_texts else as_written(sample, guess)

    best = _round_trip(guess, sample, written)
    if best.f1 < _GOOD:
        other = max(
            (_round_trip(each, sample, written) for each in _alternatives(guess, sentences)), key=lambda t: t.f1
        )
        if other.f1 > best.f1 + _CLEAR_GAIN and other.recall >= _HOPELESS:
            best = other
    if best.recall >= _DOUBTFUL or best.wanted - best.recovered < _FEWEST_LOST:
        return best.tokenisation

    cause = f"only {best.recall:.0%} of the corpus's tokens come back when its text is cut"
    cause += _example(best.tokenisation, sample, written)
    # Words that a text runs together, as Hebrew does, can still be tagged as they are written.
    apart = _round_trip(best.tokenisation, sample, as_written(sample, best.tokenisation)) if has_texts else best
    if max(best.recall, apart.recall) >= _HOPELESS:
        log.warning(f"Raw text will be tagged less well than tokens, since {cause}.")
        return best.tokenisation
    log.warning(f"The model will tag tokens but refuse raw text, since {cause}.")
    return replace(guess, refusal=cause, segmenter=None)


def _sample(sentences: Sentences) -> Array:
    """Return the numbers of sentences from all over the corpus."""
    count = -(-len(sentences) * _SAMPLE_TOKENS // max(len(sentences.tokens), _SAMPLE_TOKENS))
    return np.linspace(0, len(sentences) - 1, count).round().astype(np.int64)


def _alternatives(guess: Tokenisation, sentences: Sentences) -> Iterator[Tokenisation]:
    for kind in TokenisationKind:
        if kind != guess.kind:
            yield infer_tokenisation(sentences, lang=guess.lang, kind=kind)
    if guess.kind == "words" and guess.spaced and not guess.lexicon:
        yield replace(guess, lexicon=spaced_words(sentences.tokens))


def _tokenize(tokenisation: Tokenisation, texts: list[str]) -> Strings:
    splitter = StreamSplitter(tokenisation, "sentences", "the corpus", approximate=True)
    return splitter.split("\n".join(texts).encode(), final=True).sentences.tokens


def _round_trip(tokenisation: Tokenisation, sample: Sentences, texts: list[str]) -> _RoundTrip:
    wanted, cut = (Counter(tokens.keys().tolist()) for tokens in (sample.tokens, _tokenize(tokenisation, texts)))
    return _RoundTrip(tokenisation, (wanted & cut).total(), wanted.total(), cut.total())


def _example(tokenisation: Tokenisation, sample: Sentences, texts: list[str]) -> str:
    """Return a description of the first place where a sentence does not come back."""
    for wanted, text in zip(sample.to_lists(), texts, strict=True):
        cut = _tokenize(tokenisation, [text]).to_list()
        for at in range(min(len(wanted), len(cut))):
            if wanted[at] != cut[at]:
                ours, theirs = ("|".join(tokens[at : at + _SHOWN_TOKENS])[:60] for tokens in (cut, wanted))
                return f" ({ours!r} in place of {theirs!r})"
    return ""
