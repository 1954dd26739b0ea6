"""What the readers of spans share: names for their types, and their tags."""

from tagger.corpus.corpus import format_names
from tagger.corpus.origin import Origin
from tagger.data.arrays import Array
from tagger.data.strings import Strings
from tagger.formats.base.columns import Column
from tagger.runtime.errors import InputError, option


def named_types(labels: list[str], names: dict[int, str] | None, origin: Origin) -> list[str]:
    """Return the spans' types, with their names if they are all numbers."""
    if not all(map(str.isdecimal, labels)):
        return labels
    if unnamed := [label for label in labels if int(label) not in (names or {})]:
        remedy = f"give the names of 0, 1, 2 and so on with {option('label_names')}"
        raise InputError(f"the spans' types are integers, and {unnamed[0]} has no name; {remedy}", origin.name)
    return [(names or {})[int(label)] for label in labels]


def span_column(name: str, spans: list[tuple[int, int, str]], origin: Origin, lines: Array) -> Column:
    """Make IOB2 tags from each span's first token, the one after its last, and its type, which may be empty.

    Of spans that overlap, the one that starts first, and then the longer one, stays. `lines` has each token's line.
    """
    tags = ["O"] * len(lines)
    overlapping = []
    reach = 0
    for start, end, label in sorted(dict.fromkeys(spans), key=lambda span: (span[0], -span[1])):
        if start < reach:
            overlapping.append(start)
            continue
        tags[start:end] = [f"B-{label}", *[f"I-{label}"] * (end - start - 1)] if label else ["_"] * (end - start)
        reach = end
    origin.note(f"spans in {format_names([name])} that overlap an earlier or longer one, left out", lines[overlapping])
    return Column.of(name, Strings.from_list(tags))
