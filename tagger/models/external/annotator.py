"""The interface that every kind of external model implements."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from tagger.data.arrays import Array
from tagger.data.sentences import Sentences
from tagger.runtime.errors import InputError
from tagger.text import Tokenisation


class Annotator(ABC):
    """An annotator gives each token a probability for each of its labels. One thread calls it at a time."""

    labels: list[str]
    """They are spelled as the model spells them, in any scheme."""
    tokenisation = Tokenisation()
    reads_documents = False
    """If this is set, a document's sentences come together and in order. Otherwise they may come in any order."""
    is_metered = False
    """If this is set, each answer costs money, so distilling asks about only a budget of the sentences."""
    may_be_iob1 = False
    """If this is set, the model is tried on a sentence, to see whether its I opens entities."""
    fingerprint: str | None = None
    """It changes whenever the answers may. Without one, no answer is kept from run to run."""
    vectors: str | None = None
    """This names the model's word vectors as a source, for its student."""

    @abstractmethod
    def probabilities(self, sentences: Sentences) -> Array:
        """Return float32 (tokens, labels)."""

    def unit_offsets(self, sentences: Sentences) -> Array:
        """Return the offsets of the runs of sentences that the model reads together, each apart from the others."""
        return sentences.document_offsets() if self.reads_documents else np.arange(len(sentences) + 1)

    def prepare(self, sentences: Sentences) -> None:  # noqa: B027
        """Look at all of the text that is about to be distilled. This may change `labels`."""

    def has_labelled(self, sentences: Sentences) -> Array:
        """Return whether the model gave an answer for each sentence, once it has been asked for `probabilities`."""
        return np.ones(len(sentences), bool)


class UntrainedEncoderError(InputError):
    """The model that was named cannot tag until it is fine-tuned."""


def fingerprint_files(folder: Path, patterns: Iterable[str]) -> str:
    """Return a hash of the names, sizes and times of the folder's files that match any of the patterns."""
    files = sorted(path for pattern in patterns for path in folder.glob(pattern) if path.is_file())
    stamps = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    return hashlib.sha256(repr(stamps).encode()).hexdigest()
