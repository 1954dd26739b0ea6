"""How a source counts its offsets. Unless it or the user says, the convention that aligns the most spans is taken."""

import re
from bisect import bisect_right
from itertools import accumulate, product

from tagger.corpus.origin import Origin
from tagger.formats.annotated.examples import Convention, Example, Span
from tagger.runtime.errors import InputError, option

_CHOICES = ("exclusive", "inclusive"), ("as-written", "lf", "crlf"), ("characters", "utf-16", "bytes")
"""A convention has one word of each group, and leaves out those that come first."""
_DEFAULTS = {words[0] for words in _CHOICES}
_CONVENTIONS = [tuple(sorted({*words} - _DEFAULTS)) for words in product(*_CHOICES)]
_MISCOUNTED = {
    "utf-16": (re.compile("[\U00010000-\U0010ffff]"), lambda found: 2),
    "bytes": (re.compile("[^\0-\x7f]"), lambda found: len(found.encode())),
    "lf": (re.compile("\r\n"), lambda found: 1),
    "crlf": (re.compile("(?<!\r)\n"), lambda found: 2),
}
"""Each word gives some characters another length than Python does."""
_SEPARATORS = frozenset(",;，。、；：！？")


def parse_convention(given: str) -> Convention:
    """Parse the user's words, such as "utf-16,inclusive"."""
    words = {word.strip().lower() for word in str(given).split(",")}
    if len(words) != sum(not words.isdisjoint(group) for group in _CHOICES):
        choices = "characters, utf-16 or bytes; lf or crlf; inclusive or exclusive"
        raise InputError(f"{option('offsets')} takes at most one word of each group, with commas between: {choices}")
    return tuple(sorted(words - _DEFAULTS))


def to_python_offsets(examples: list[Example], named: Convention | None, origin: Origin) -> list[Example]:
    """Return the examples with offsets in characters and exclusive ends. `named` is the user's convention."""
    if named is not None:
        return [_convert(example, named) for example in examples]
    usual = _best_convention([example for example in examples if example.spans and example.convention is None], origin)
    examples = [
        _convert_inferred(example, usual, origin)
        if example.convention is None
        else _convert(example, example.convention)
        for example in examples
    ]
    _check_alignment([example for example in examples if example.convention != ()], usual, origin)
    return examples


def is_misaligned(span: Span, text: str) -> bool:
    """Return whether a span is not just its quote or, lacking one, has an edge in a word, on a space or on a comma."""
    under = text[span.start : span.end]
    if span.quote == under or _is_wrong(span, text):
        return span.quote != under
    return bool(span.quote) or any(not edge.strip() or edge in _SEPARATORS for edge in (under[:1], under[-1:]))


def _is_wrong(span: Span, text: str) -> bool:
    """Return whether a span has other letters than its quote or, lacking one, cuts a word or leaves the text."""
    if span.quote:
        return span.misses_quote(text)
    return span.end > len(text) or _cuts_word(text, span.start) or _cuts_word(text, span.end)


def _cuts_word(text: str, edge: int) -> bool:
    """Judge only scripts with case, since others have no spaces, or join particles to a name."""
    pair = text[edge - 1 : edge + 1] if edge > 0 else ""
    return len(pair) == 2 and pair.isalnum() and all(c.isdigit() or c.lower() != c.upper() for c in pair)


def _count_misaligned(example: Example) -> int:
    return sum(is_misaligned(span, example.text) for span in example.spans)


def _best_convention(examples: list[Example], origin: Origin) -> Convention:
    """Return the convention that leaves the fewest spans misaligned. A tie goes to Python's, or is refused."""
    counts = [*map(_count_misaligned, examples)]
    fewest = sum(counts)
    if not fewest:
        return ()
    misaligned = [example for example, count in zip(examples, counts, strict=True) if count]
    text = "\0".join(example.text for example in misaligned)
    excluded = {word for word, (pattern, _) in _MISCOUNTED.items() if not pattern.search(text)}
    if fewest == 1 and not any(span.quote for span in misaligned[0].spans):
        excluded.add("inclusive")  # a lone span that stops one letter short may well be meant, as in "Ivos Haus"

    best: list[Convention] = [()]
    for convention in [words for words in _CONVENTIONS if words and excluded.isdisjoint(words)]:
        total = 0
        for example, count in zip(examples, counts, strict=True):
            converted = _convert(example, convention)
            total += count if converted is example else _count_misaligned(converted)
            if total > fewest:
                break
        if total < fewest:
            best, fewest = [convention], total
        elif total == fewest and best[0]:
            best.append(convention)

    for rival, example in product(best[1:], misaligned):
        if (converted := _convert(example, rival)) != _convert(example, best[0]) and not _count_misaligned(converted):
            remedy = f"say how they are counted with {_as_option(best[0])} or {_as_option(rival)}"
            raise origin.error(f"the spans' offsets can be read in two ways; {remedy}", example.line)
    return best[0]


def _convert_inferred(example: Example, convention: Convention, origin: Origin) -> Example:
    """Convert by the source's convention, unless this text's spans show that it counts an emoji the other way.

    A browser counts one as two, unlike the program that may have added the spans of other texts.
    """
    converted = _convert(example, convention)
    if not example.text.isascii() and "bytes" not in convention:
        other = tuple(sorted({*convention} ^ {"utf-16"}))
        if (rival := _convert(example, other)) != converted:
            if _count_misaligned(rival) < _count_misaligned(converted):
                converted, convention = rival, other
            elif not convention and not _count_misaligned(rival):
                what = f"examples whose offsets are read as characters, though {_as_option(other)} fits too"
                origin.note(what, [example.line])
    if converted != example:
        origin.note(f"examples whose offsets are read as with {_as_option(convention)}", [example.line])
    return converted


def _as_option(convention: Convention) -> str:
    return option("offsets", ",".join(convention) or "characters")


def _convert(example: Example, convention: Convention) -> Example:
    """Return the example with Python's offsets in place of those that follow the convention."""
    if not convention:
        return example
    surpluses = sorted(
        (match.end(), length(match[0]) - len(match[0]))
        for pattern, length in (_MISCOUNTED[word] for word in convention if word in _MISCOUNTED)
        for match in pattern.finditer(example.text)
    )
    inclusive = "inclusive" in convention
    if not surpluses and not inclusive:
        return example
    shifts = [0, *accumulate(surplus for _, surplus in surpluses)]
    counted_ends = [end + shift for (end, _), shift in zip(surpluses, shifts[1:], strict=True)]

    def convert(offset: int) -> int:
        return offset - shifts[bisect_right(counted_ends, offset)]

    spans = [Span(convert(span.start), convert(span.end + inclusive), *span[2:]) for span in example.spans]
    tokens = [Span(convert(token.start), convert(token.end), *token[2:]) for token in example.tokens]
    return example._replace(spans=spans, tokens=tokens)


def _check_alignment(examples: list[Example], usual: Convention, origin: Origin) -> None:
    """Refuse a source in which three spans or more, and over a third of all, are wrong."""
    wrong = [(example, span) for example in examples for span in example.spans if _is_wrong(span, example.text)]
    if len(wrong) >= 3 and 3 * len(wrong) > sum(len(example.spans) for example in examples):
        example, span = wrong[0]
        message = (
            f"many spans cut words apart or miss the text that they quote, however their offsets are counted, as "
            f"{span.start} to {span.end} does ({example.text[span.start : span.end][:40]!r}); was the text changed? "
            f"If they are meant so, give {_as_option(example.convention or usual)}"
        )
        raise origin.error(message, span.line or example.line)
