"""This module defines sentences in which some entities are settled before a model reads them."""

from dataclasses import dataclass

from tagger.data.arrays import Array
from tagger.data.sentences import Sentences


@dataclass(eq=False, repr=False, kw_only=True)
class PinnedSentences(Sentences):
    pins: Array
    """(tokens,) int32. This is a label in the tag set of `pinned_by`, and O where the model is free to choose."""
    pinned_by: str
    """This is the digest of the rules that matched."""

    def _select(self, elements: slice | Array, offsets: Array) -> "PinnedSentences":
        plain = super()._select(elements, offsets)
        pins = self.pins[elements]
        return PinnedSentences(plain.tokens, offsets, spaces=plain.spaces, pins=pins, pinned_by=self.pinned_by)
