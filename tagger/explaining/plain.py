"""This module puts an explanation into words, for a terminal and for the page."""

from collections.abc import Iterator

from tagger.explaining.reasons import Reason, TokenChoice, in_quotes
from tagger.runtime.notices import printable

SHOWN_REASONS = 5
_SHOWN_BLANKS = 3
_SHOWN_CHANGES = 4


def explanation_text(sentences: list[list[TokenChoice]], count: int) -> str:
    blocks = []
    for sentence in sentences:
        for place, choice in enumerate(sentence):
            lines = [f"{choice.token}  {verdict(sentence, place)}"]
            lines += [f"  {weight:+7.2f}  {text}" for weight, text in weighed_lines(choice, count)]
            blocks.append("\n".join(map(printable, lines)))
    return "\n\n".join(blocks)


def verdict(sentence: list[TokenChoice], place: int) -> str:
    choice = sentence[place]
    chosen = f"{choice.tag} ({choice.marginals[choice.tag]:.2f})"
    if choice.runner_up is None or choice.runner_up_tags is None:
        return f"{chosen}: {choice.reasons[0].text if choice.reasons else 'no other tag is possible here'}"
    changes = [
        f"{in_quotes(other.token)} as {tag}"
        for at, (other, tag) in enumerate(zip(sentence, choice.runner_up_tags, strict=True))
        if tag != other.tag and at != place
    ]
    if len(changes) > _SHOWN_CHANGES:
        changes[_SHOWN_CHANGES:] = [f"and {len(changes) - _SHOWN_CHANGES} more"]
    along = f", with {', '.join(changes)}" if changes else ""
    return f"{chosen}, by {choice.margin:.2f} over {choice.runner_up} ({choice.marginals[choice.runner_up]:.2f}){along}"


def weighed_lines(choice: TokenChoice, count: int) -> Iterator[tuple[float, str]]:
    """Yield the `count` weightiest reasons, any of the network or the document, and the rest as one. They add up."""
    rest = []
    for rank, reason in enumerate(choice.reasons if choice.runner_up is not None else []):
        if rank < count or reason.kind in ("network", "context") or len(choice.reasons) == count + 1:
            yield reason.weight, _worded(reason)
        else:
            rest.append(reason.weight)
    if rest:
        yield sum(rest), f"{len(rest)} smaller reason{'s' * (len(rest) > 1)}"


def _worded(reason: Reason) -> str:
    if reason.without:
        losses = ", ".join(f"{in_quotes(word)} {loss:+.2f}" for word, loss in reason.without[:_SHOWN_BLANKS])
        return f"{reason.text} (it leans most on {losses})"
    if reason.kind in ("emission", "transition"):
        return f"{reason.text} ({reason.for_tag:.2f} against {reason.for_runner_up:.2f})"
    return reason.text
