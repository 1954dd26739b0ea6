"""This module holds the sentences that may be labelled."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from tagger.data.sentences import Sentences
from tagger.formats.base.shown import as_shown
from tagger.formats.passages import public_name, read_passages
from tagger.jobs.labelling.answers import sentence_key
from tagger.runtime.errors import InputError
from tagger.runtime.files import PathLike
from tagger.text import Passage, Tokenisation
from tagger.text.tokenisation import UNSPACED_LETTER

_MAX_TOKENS = 500


class PoolSentence(NamedTuple):
    tokens: list[str]
    words: list[str]
    """These are the tokens as the source has them, each with a space after it if one follows there."""
    source: str
    is_raw: bool


class Pool:
    """A pool has each distinct sentence once. `rows` maps their keys, in a random order, to rows of `sentences`."""

    def __init__(self, passages: list[Passage]) -> None:
        self._passages = passages
        self._firsts = np.cumsum([0, *(len(passage.sentences) for passage in passages)])
        parts = [Sentences(passage.sentences.tokens, passage.sentences.offsets) for passage in passages]
        self.sentences = Sentences.concat(parts or [Sentences.of([])])
        data, bounds = self.sentences.tokens.packed()
        letters = data.tobytes()
        keys = [sentence_key(letters[start:end]) for start, end in pairwise(bounds[self.sentences.offsets].tolist())]
        short = np.flatnonzero(np.diff(self.sentences.offsets) <= _MAX_TOKENS).tolist()
        self.rows = dict(sorted((keys[row], row) for row in short))
        if not self.rows:
            raise InputError(f"there is no sentence of up to {_MAX_TOKENS} tokens here to label")

    @staticmethod
    def read(sources: Sequence[PathLike], tokenisation: Tokenisation | None, lang: str, **reading: Any) -> "Pool":
        """Read files. Without a `tokenisation`, each is cut into words or, if its script has no spaces, characters."""
        passages: list[Passage] = []
        for source in sources:
            own = list(read_passages(source, tokenisation or Tokenisation("words", lang), **reading))
            if own and not tokenisation and _is_unspaced(own[0].sentences):
                own = list(read_passages(source, Tokenisation("characters-no-spaces", lang), **reading))
            passages += own
        return Pool(passages)

    def __getitem__(self, key: str) -> PoolSentence:
        row = self.rows[key]
        number = np.searchsorted(self._firsts, row, "right") - 1
        row -= self._firsts[number]
        passage = as_shown(self._passages[number].take(slice(row, row + 1)))
        written = passage.written
        gaps = [*(written.starts[1:] > written.ends[:-1]).tolist(), False]
        words = [word + " " * gap for word, gap in zip(written.to_list(), gaps, strict=True)]
        is_raw = passage.sentences.spaces is not None
        return PoolSentence(passage.sentences.tokens.to_list(), words, public_name(passage.source), is_raw)


def _is_unspaced(sentences: Sentences) -> bool:
    sample = "".join(sentences.tokens.take(slice(2000)).to_list())
    return sentences.spaces is not None and 3 * len(re.findall(UNSPACED_LETTER, sample)) > len(sample)
