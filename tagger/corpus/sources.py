"""From what the user names to a corpus."""

from typing import Any

from tagger.corpus.corpus import Corpus


def read(source: Any, **options: Any) -> Corpus:
    raise NotImplementedError
