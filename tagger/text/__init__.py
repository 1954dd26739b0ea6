"""Raw text to sentences of tokens, cut the way a model's training corpus was."""

from tagger.text.passage import Passage
from tagger.text.split import split_rows, split_stream, split_text
from tagger.text.tokenisation import KINDS, Tokenisation, infer_tokenisation

__all__ = ["KINDS", "Passage", "Tokenisation", "infer_tokenisation", "split_rows", "split_stream", "split_text"]
