"""From what the user names to a corpus."""

from typing import Any

from tagger.corpus import inline
from tagger.corpus.column_files import read_columns
from tagger.corpus.corpus import Corpus
from tagger.corpus.table import first_lines, with_newlines
from tagger.runtime.files import read_text


def read(source: Any, *, token_column: Any = None, tag_column: Any = None, encoding: Any = None, **_: Any) -> Corpus:
    text = with_newlines(read_text(source, encoding))
    if joiner := inline.find_joiner(first_lines(text)):
        return inline.read_pairs(text, joiner, str(source)).corpus(tag_column)
    return read_columns(text, str(source), token_column, tag_column).sheet.corpus(tag_column)
