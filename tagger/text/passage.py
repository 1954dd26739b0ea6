"""A run of whole sentences from a text, which knows where each token stands in it."""

from dataclasses import dataclass

from tagger.data.arrays import Array
from tagger.data.sentences import Sentences
from tagger.data.strings import Strings


@dataclass(eq=False)
class Passage:
    sentences: Sentences
    """The tokens as a model sees them. Where spaces are tokens, any run of whitespace reads as one space."""
    written: Strings
    """The same tokens as slices of the text, in order."""
    starts: Array
    """Each token's offset, in code points from the start of the source."""
    ends: Array
    source: str

    def texts(self, firsts: Array, stops: Array) -> Strings:
        """The text under each run of tokens `firsts[i]:stops[i]`, with the whitespace between them."""
        return Strings(self.written.data, self.written.starts[firsts], self.written.ends[stops - 1])

    def bounds(self, firsts: Array, stops: Array) -> tuple[Array, Array]:
        """The offsets at which each run of tokens starts and ends."""
        return self.starts[firsts], self.ends[stops - 1]
