"""Tagged text for people and programs: documents in Python, and files in several formats."""

from tagger.output.document import Document, Entity, Sentence

__all__ = ["Document", "Entity", "Sentence"]
