"""Labelled corpora: reading them from files and the hub, their tag schemes, and writing them."""

from tagger.corpus.corpus import Corpus
from tagger.corpus.sources import read

__all__ = ["Corpus", "read"]
