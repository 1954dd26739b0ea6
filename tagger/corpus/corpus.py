"""Labelled sentences, and where they came from."""

from dataclasses import dataclass

from tagger.data.sentences import Sentences
from tagger.data.tags import Tags


@dataclass
class Corpus:
    sentences: Sentences
    tags: Tags
    """Span tags as valid IOB2, named by `iob2_names`; other tags as they are."""
    written: Tags
    """The tags as the source spelled them, unrepaired."""
    scheme: str | None
    """The span scheme of `written`, or None where the tags are not spans."""
