"""This module checks the caller's options for choosing tags."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

from tagger.choices import Decoder
from tagger.data.tag_set import TagSet
from tagger.decoding.constraints import Pins
from tagger.runtime.errors import InputError

MOST_ALTERNATIVES = 1000
_DECODERS = tuple(Decoder)


@dataclass(slots=True)
class Search:
    """These options say how tags are chosen."""

    decoder: str = "viterbi"
    min_confidence: float | None = None
    beam: float | None = None
    beam_width: int | None = None
    constraints: Pins | None = None
    documents: Any = None
    """This holds an id for each sentence's document."""
    context: bool = True
    """If this is true, a model that was trained with document context uses it."""

    @property
    def has_beam(self) -> bool:
        return self.beam is not None or self.beam_width is not None

    def check(self, tag_set: TagSet, sentence_count: int) -> None:
        if self.decoder not in _DECODERS:
            raise InputError(f"the decoder is 'viterbi' or 'marginal', not {self.decoder!r}")
        if self.min_confidence is not None and not 0 <= self.min_confidence <= 1:
            raise InputError(f"a minimum confidence lies from 0 to 1; {self.min_confidence} does not")
        if self.min_confidence is not None and not tag_set.has_spans:
            raise InputError("a minimum confidence chooses among entities, and this model's tags are not spans")
        if self.min_confidence is not None and self.decoder != "viterbi":
            raise InputError("give a minimum confidence or a decoder, not both: each is a way of choosing the entities")
        if self.min_confidence is not None and self.constraints is not None:
            raise InputError("give a minimum confidence or constraints, not both: it could drop a pinned entity")
        if self.beam is not None and not self.beam >= 0:
            raise InputError(f"a beam is at least 0, not {self.beam!r}")
        if self.beam_width is not None and not (isinstance(self.beam_width, Integral) and self.beam_width >= 1):
            raise InputError(f"a beam's width is a whole number of at least 1, not {self.beam_width!r}")
        if self.constraints is not None and (
            isinstance(self.constraints, dict) or len(self.constraints) != sentence_count
        ):
            raise InputError(f"constraints must be a list with a dict or None for each sentence ({sentence_count:,})")
