"""One placeholder for each name in a document."""

from collections import Counter, defaultdict
from functools import cache
from itertools import pairwise

import numpy as np

from tagger.data.arrays import run_offsets
from tagger.data.spans import Spans
from tagger.data.strings import Strings
from tagger.jobs.redacting.cells import Cells, Edits
from tagger.jobs.redacting.spellings import compounds, plain, without_possessive, words_of

Name = tuple[str, ...]
_MOST_NAMESAKES = 50  # that are compared with a name, which bounds the time that a register of people takes


def placeholders(cells: Cells, spans: Spans, person: str | None) -> Edits:
    """Spans that overlap become one, with the type of the longest, or else of the last."""
    spans = _united(spans)
    texts, numbers = Strings(cells.texts.data, spans.starts, spans.ends).distinct()
    written = texts.to_list()
    bare = [*map(without_possessive, written)]
    cuts = np.array([len(text.encode()) - len(name.encode()) for text, name in zip(written, bare, strict=True)], int)
    names = [tuple(plain(word) for word in words_of(name)) or (name,) for name in bare]

    documents = cells.document_at(spans.starts)
    groups = documents * len(spans.types) + spans.type_ids
    order = np.argsort(groups, kind="stable")
    mentions, type_ids = [names[number] for number in numbers[order].tolist()], spans.type_ids[order].tolist()
    spelled = cache(lambda kind, number: f"[{spans.types[kind]} {number}]".encode())
    labels = []
    for first, stop in pairwise(run_offsets(groups[order]).tolist()):
        some, kind = mentions[first:stop], type_ids[first]
        seen: dict[object, int] = {}
        for identity in _people(some) if spans.types[kind] == person and len(some) > 1 else map("".join, some):
            labels.append(spelled(kind, seen.setdefault(identity, len(seen) + 1)))
    return Edits(spans.starts, spans.ends - cuts[numbers], [labels[i] for i in np.argsort(order).tolist()])


def _united(spans: Spans) -> Spans:
    listed = np.argsort(spans.starts, kind="stable")
    spans = spans.take(listed)
    if not len(spans.starts):
        return spans
    reach = np.maximum.accumulate(spans.ends)
    opens = np.append(True, spans.starts[1:] >= reach[:-1])
    lasts = np.append(np.flatnonzero(opens)[1:], len(opens)) - 1
    by_size = np.lexsort((listed, spans.ends - spans.starts, np.cumsum(opens)))
    return Spans(spans.types, spans.starts[opens], reach[lasts], spans.type_ids[by_size[lasts]])


def _people(mentions: list[Name]) -> list[Name]:
    """The full name that each stands for. Of several that hold its words, it is the one that was mentioned last."""
    by_word: dict[str, list[Name]] = defaultdict(list)
    meanings: dict[Name, list[Name]] = {}
    counts = Counter(mentions)
    for name in sorted(counts, key=lambda name: (-len(name), -len("".join(name)))):
        namesakes = min((by_word[word] for word in name if len(word) > 1), key=len, default=[])
        meanings[name] = [other for other in namesakes[:_MOST_NAMESAKES] if _is_short_for(name, other)]
        if not meanings[name]:
            meanings[name] = [name]
            handles = (handle for handle in compounds(list(name), True) if handle.isalpha())
            for word in {*name, *handles}:
                by_word[word].append(name)
    latest: dict[Name, int] = {}
    people = []
    for place, name in enumerate(mentions):
        options = meanings[name]
        people.append(options[0] if len(options) == 1 else max(options, key=lambda other: latest.get(other, -1)))
        latest[people[-1]] = place
    return people


def _is_short_for(name: Name, full: Name) -> bool:
    """A lone word was looked up among the full name's words and handles already."""
    return len(name) == 1 or all(
        word in full or (len(word) == 1 and word in (each[0] for each in full)) for word in name
    )
