"""Splitting raw text into sentences of tokens, the way a model's training corpus was split."""

from tagger.text.detokenizer import as_written
from tagger.text.inference import infer_tokenisation
from tagger.text.passage import Passage
from tagger.text.round_trip import checked_tokenisation
from tagger.text.split import split_rows, split_stream, split_text, split_texts
from tagger.text.tokenisation import Tokenisation

__all__ = [
    "Passage",
    "Tokenisation",
    "as_written",
    "checked_tokenisation",
    "infer_tokenisation",
    "split_rows",
    "split_stream",
    "split_text",
    "split_texts",
]
