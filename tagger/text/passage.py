"""A run of whole sentences from a text, which knows where each token stands in it."""

from dataclasses import dataclass, replace

import numpy as np

from tagger.data import render
from tagger.data.arrays import Array, offsets_of
from tagger.data.sentences import Sentences
from tagger.data.strings import Strings
from tagger.text.invisible import clean_names


@dataclass(eq=False)
class Passage:
    sentences: Sentences
    """A model sees these tokens, without invisible characters and with any run of whitespace as one space."""
    written: Strings
    """These are the same tokens as slices of the text, in order."""
    starts: Array
    """Each token starts so many code points into the source."""
    ends: Array
    source: str
    rows: Array | None = None
    """If the source is a table, each sentence has its row's number from 0, and offsets count from the row's start."""
    visible: Strings | None = None
    """A reader sees these tokens where the model's corpus spells them otherwise, as "Hà_Nội" for "Hà Nội"."""
    pages: Array | None = None
    """If the source has pages, each token has the number, from 1, of the one on which it starts."""
    is_part: bool = False
    """Whether the input's other passages may have other formats, as a message's attachments do."""

    @property
    def words(self) -> Sentences:
        """Return the tokens as they should be shown."""
        return self.sentences if self.visible is None else replace(self.sentences, tokens=self.visible)

    @staticmethod
    def of(sentences: Sentences, source: str) -> "Passage":
        """Return a passage of tokens that came without a text, as if a space followed each. Empty sentences go."""
        spaced = render.join(sentences.tokens, " ")
        written = Strings(spaced.data, spaced.starts, spaced.ends - 1)
        points = offsets_of(written.data & 0xC0 != 0x80)
        documents = None if sentences.documents is None else sentences.documents[np.diff(sentences.offsets) > 0]
        sentences = Sentences(written, np.unique(sentences.offsets), documents)
        return Passage(sentences, written, points[written.starts], points[written.ends], source)

    def take(self, sentences: slice) -> "Passage":
        first, stop, _ = sentences.indices(len(self.sentences))
        tokens = slice(self.sentences.offsets[first], self.sentences.offsets[stop])
        return replace(
            self,
            sentences=self.sentences.take(sentences),
            written=self.written.take(tokens),
            starts=self.starts[tokens],
            ends=self.ends[tokens],
            rows=None if self.rows is None else self.rows[sentences],
            visible=None if self.visible is None else self.visible.take(tokens),
            pages=None if self.pages is None else self.pages[tokens],
        )

    def in_rows(self, rows: Array, origins: Array) -> "Passage":
        """Return the passage with offsets within rows, given each sentence's row and the offset where that starts."""
        shifts = np.repeat(origins, np.diff(self.sentences.offsets))
        sentences = replace(self.sentences, documents=rows)
        return replace(self, sentences=sentences, starts=self.starts - shifts, ends=self.ends - shifts, rows=rows)

    def texts(self, firsts: Array, stops: Array) -> Strings:
        """Return the text under each run of tokens `firsts[i]:stops[i]`, with the whitespace between them."""
        return self.written.sliced(self.written.starts[firsts], self.written.ends[stops - 1])

    def names(self, firsts: Array, stops: Array) -> Strings:
        """Return the `texts` as a reader sees them, without invisible characters and with single spaces."""
        return clean_names(self.words.tokens, firsts, stops)

    def bounds(self, firsts: Array, stops: Array) -> tuple[Array, Array]:
        """Return the offsets at which each run of tokens starts and ends."""
        return self.starts[firsts], self.ends[stops - 1]
