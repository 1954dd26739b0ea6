"""This package presents tagged text as Python objects."""

from tagger.results.document import Document, Entity, Sentence
from tagger.results.documents import Documents

__all__ = ["Document", "Documents", "Entity", "Sentence"]
