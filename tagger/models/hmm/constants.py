"""This module holds the smoothing constants. A model's file has its own copy, so these may change."""

from typing import Any, NamedTuple

from tagger.data.stored import require
from tagger.data.tag_set import TagSet
from tagger.features.spelling import PREFIXES, SUFFIXES

_STORED_KEYS = {
    "subtag_strength": "role_strength",
    "coarse_strength": "family_strength",
    "affix_coarse_share": "affix_family_share",
}
"""The model file has these other names for some constants."""


class SmoothingConstants(NamedTuple):
    """A strength is a pseudocount: how many observations the next coarser estimate is worth."""

    subtag_strength: float = 15.0
    state_strength: float = 4.0
    trigram_strength: float = 4.0
    most_states_added: int = 1500
    """The transition matrix grows with the square of the number of states."""
    least_state_count: int = 2
    rare_count: int = 10
    """Words up to this count stand in for unknown ones."""
    casing_strength: float = 0.2
    guess_strength: float = 0.2
    coarse_strength: float = 2.0
    affix_strength: float = 2.0
    affix_coarse_share: float = 0.65
    """This share of what an affix says about a subtag is taken to be about its whole coarse tag."""
    prefix_power: float = 0.75
    """This is under 1, since a prefix partly repeats what the suffix says."""
    longest_prefix: int = 6
    longest_suffix: int = 4
    most_affix_values: int = 1 << 19
    """This limit holds for each length of affix. The rarest affixes go first."""
    least_odds: float = 3e-3
    """A tag is a candidate for a word if it has at least these odds against the word's likeliest tag."""

    @staticmethod
    def for_tags(tag_set: TagSet) -> "SmoothingConstants":
        """Return the defaults. Span tags stay candidates at longer odds, since a neighbour can force one."""
        return SmoothingConstants(least_odds=3e-4) if tag_set.has_spans else SmoothingConstants()

    def to_header(self) -> dict[str, Any]:
        return {_STORED_KEYS.get(name, name): value for name, value in self._asdict().items()}

    @staticmethod
    def from_header(header: dict[str, Any]) -> "SmoothingConstants":
        defaults = SmoothingConstants().to_header()
        found = SmoothingConstants(*(type(default)(header[key]) for key, default in defaults.items()))
        require(all(1e-6 <= value <= 1 << 24 for value in found) and found.most_states_added <= 10_000, "constants")
        require(max(found.least_odds, found.prefix_power, found.affix_coarse_share) <= 1, "constants")
        require(found.longest_prefix <= len(PREFIXES) and found.longest_suffix <= len(SUFFIXES), "constants")
        return found
