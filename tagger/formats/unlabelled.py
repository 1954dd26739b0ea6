"""Sentences without labels, to learn from."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from tagger.corpus.corpus import Corpus
from tagger.data.sentences import Sentences
from tagger.formats.passages import read_passages
from tagger.runtime.files import PathLike, check_unpacked_size
from tagger.text import Passage, Tokenisation


def read_unlabelled(source: Any, tokenisation: Tokenisation, encoding: str | None = None) -> Sentences:
    """Read the sentences of any file that can be tagged, of a corpus, or of lists."""
    if not isinstance(source, str | os.PathLike):
        return source.sentences if isinstance(source, Corpus) else Sentences.of(source)
    return gather_sentences(read_passages(source, tokenisation, encoding=encoding), source)


def gather_sentences(passages: Iterable[Passage], path: PathLike) -> Sentences:
    """Join the sentences of one source in memory. A document may go on through several passages."""
    parts = []
    documents = [np.empty(0, np.int64)]
    size = 0
    for passage in passages:
        parts.append(passage.sentences)
        documents.append(np.asarray(passage.sentences.documents))
        size += int((passage.ends - passage.starts).sum()) + len(passage.starts)
        if Path(path).is_file():
            check_unpacked_size(size, path, passage.source)
    whole = Sentences.concat(parts) if parts else Sentences.of([])
    return Sentences(whole.tokens, whole.offsets, np.concatenate(documents), whole.spaces)
