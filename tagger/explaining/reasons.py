"""This module defines the parts of an explanation."""

from typing import NamedTuple


class Reason(NamedTuple):
    kind: str
    """This is feature, vector, gazetteer, network, emission, transition, context, rule, or else model."""
    text: str
    for_tag: float
    """The reason adds this log score to the best sequence, at the tokens where the two sequences differ."""
    for_runner_up: float
    without: tuple[tuple[str, float], ...] = ()
    """The network's reason lists words, each with how much weight goes when it is blanked. These do not add up."""

    @property
    def weight(self) -> float:
        """Return a weight that is positive if the reason speaks for the tag, and negative if for the runner-up."""
        return self.for_tag - self.for_runner_up


class TokenChoice(NamedTuple):
    token: str
    tag: str
    marginals: dict[str, float]
    """This has P(tag | sentence) for every tag."""
    runner_up: str | None
    """This is the token's tag in the best sequence that gives it another.

    It is None, as are the next two fields, where no other tag is possible.
    """
    runner_up_tags: list[str] | None
    """This is all of that sequence, in which other tokens may have changed too."""
    margin: float | None
    """This is log P(best sequence) - log P(that sequence), which is the sum of the reasons' weights."""
    reasons: list[Reason]
    """The weightiest reason comes first."""


def in_quotes(text: str) -> str:
    return f"“{text}”"
