"""Text without labels: raw, or with a token on each row."""

import os
import re
from pathlib import PurePath
from typing import Any

from tagger.corpus.corpus import Corpus
from tagger.data.sentences import Sentences
from tagger.runtime.files import read_text
from tagger.runtime.notices import log
from tagger.text import Tokenisation, split_text

_TOKENISED = (".conll", ".conllu", ".iob", ".iob2", ".bio")
_COLUMNS = re.compile(r"[^\t]+(\t[^\t ]+)+\t?|\d+(\t[^\t]*){9}|\S+( \S+){0,4} (O|[BIESLU]-\S+)")


def looks_tokenised(source: str, start: str) -> bool:
    """Judge by a file's name and the start of its text."""
    if PurePath(source.lower().removesuffix(".gz")).suffix in _TOKENISED:
        return True
    rows = [line for line in start[:4096].splitlines()[:-1] if line.strip() and line[0] != "#"]
    columns = len(rows) > 2 and all(map(_COLUMNS.fullmatch, rows))
    if columns:
        log.info("%s: read as columns with a token on each row (`tagger tag --raw` takes it as running text).", source)
    return columns


def read_unlabelled(source: Any, tokenisation: Tokenisation, encoding: str | None = None) -> Sentences:
    """From a file, a corpus whose tags are ignored, or sentences."""
    if not isinstance(source, str | os.PathLike):
        return source.sentences if isinstance(source, Corpus) else Sentences.of(source)
    text = read_text(source, encoding)
    if not looks_tokenised(str(source), text):
        return split_text(text, tokenisation).sentences
    from tagger.corpus.tokenised import Tokenised

    return Tokenised.parse(text, str(source)).sentences
