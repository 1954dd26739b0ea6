"""A name that is found once goes everywhere in its document."""

import re
from collections.abc import Iterator

import numpy as np

from tagger.data.arrays import Array, batches, offsets_of, ranges, row_of
from tagger.data.characters import LOWER
from tagger.data.keys import distinct
from tagger.data.spans import Spans
from tagger.data.strings import Strings
from tagger.features.rules.atoms import Atoms, first_classes
from tagger.features.rules.terms import Terms
from tagger.jobs.redacting.cells import Cells
from tagger.jobs.redacting.spellings import compounds, plain, without_possessive, words_of
from tagger.jobs.redacting.suspects import joined
from tagger.models import Tagger

_BEFORE_HANDLE = np.isin(np.arange(256), [*b"/@#"])
_RARER = 2.25  # by rank, since some text has names in lower case too
_APART = re.compile(r"\n\s*\n|\w\w[._+-]\s|\s[._+-]")  # in "Novak. Mira", unlike in novak.mira
_BATCH, _OVERLAP, _NEAR = 1 << 20, 8192, 2048  # bytes
_LONGEST_NAME = 200  # characters


def spread(model: Tagger, cells: Cells, suspects: Spans, likely: Spans, person: str | None) -> Spans:
    """Every other mention of these names, and of each word in a person's. They may overlap.

    A word that is also an ordinary one, as Will and Baker are, goes only where the name was likely, and only with a
    capital or as part of an address.
    """
    _, starts, ends, kinds = joined(suspects, likely)
    is_likely = np.arange(len(starts)) >= len(suspects.starts)
    names, numbers = Strings(cells.texts.data, starts, ends).distinct()
    is_person = kinds == (suspects.types.index(person) if person else -1)
    sorts, numbers = np.unique(2 * numbers + is_person, return_inverse=True)
    texts = names.to_list()
    forms = [[*_forms(texts[sort // 2], bool(sort % 2))] for sort in sorts.tolist()]
    written = [form for some in forms for form in some]
    if not written:
        return suspects.take(slice(0))
    terms = Strings.from_list(written)
    term_numbers, firsts = distinct(Atoms.of(terms, by_case=True).keys_of_texts())
    is_ordinary = _are_ordinary(model, [written[first] for first in firsts.tolist()])

    bounds = offsets_of([*map(len, forms)])
    places, offsets = ranges(bounds[numbers], bounds[numbers + 1])
    mentions = row_of(offsets)
    is_kept = is_likely[mentions] | ~is_ordinary[term_numbers[places]]
    places, mentions = places[is_kept], mentions[is_kept]
    pairs, first_uses = np.unique(cells.document_at(starts)[mentions] * len(firsts) + term_numbers[places], True)
    if not len(pairs):
        return suspects.take(slice(0))

    table = Terms.of(terms.take(firsts), np.arange(len(firsts)), by_case=True)
    sizes = (terms.ends - terms.starts)[firsts]
    found = []
    for some in in_batches(cells.texts):
        first, end, term = table.find(some, None)
        wanted = cells.document_at(first) * len(firsts) + term
        at = np.minimum(np.searchsorted(pairs, wanted), len(pairs) - 1)
        is_small = first_classes(Strings(some.data, first, end)) == LOWER
        is_word = is_ordinary[term] & is_small & ~_BEFORE_HANDLE[some.data[np.maximum(first - 1, 0)]]
        is_mention = (pairs[at] == wanted) & ~is_word
        respaced = np.flatnonzero(is_mention & (end - first != sizes[term]))
        is_mention[respaced] = [
            not _APART.search(text) for text in Strings(some.data, first, end).take(respaced).to_list()
        ]
        found.append(np.array([first, end, kinds[mentions[first_uses[at]]]])[:, is_mention])
    return Spans(suspects.types, *np.hstack(found))


def in_batches(texts: Strings) -> Iterator[Strings]:
    """A long text comes in parts that overlap, so that whatever is cut in two by one is whole in another."""
    for rows in batches(offsets_of(texts.ends - texts.starts), _BATCH):
        some = texts.take(rows)
        is_long = some.ends - some.starts > 2 * _BATCH
        yield some.take(~is_long)
        for start, end in zip(some.starts[is_long].tolist(), some.ends[is_long].tolist(), strict=True):
            for at in range(start, end, _BATCH):
                first = start if at == start else _space_from(texts.data, at, end)
                stop = _space_from(texts.data, at + _BATCH + _OVERLAP, end)
                yield Strings(texts.data, np.array([first]), np.array([stop]))


def _space_from(data: Array, at: int, end: int) -> int:
    """The next whitespace or, if none is near, the start of a character."""
    near = data[at : min(at + _NEAR, end)]
    places = np.flatnonzero(near <= ord(" "))
    places = places if len(places) else np.flatnonzero(near & 0xC0 != 0x80)
    return at + int(places[0]) if at + _NEAR < end else end


def _forms(name: str, is_person: bool) -> Iterator[str]:
    name = without_possessive(name)
    if not 1 < len(name) <= _LONGEST_NAME:
        return
    words = words_of(name)
    if len(words) > 1:
        yield name
        yield from compounds(words, is_person)
    for word in words if is_person or len(words) == 1 else ():
        if len(word) > 1 and not word.isdecimal() and not (word.islower() and not name.islower() and len(word) < 4):
            yield from {word, word.lower(), plain(word)}
    if len(words) > 1 and not name.isascii():
        yield plain(name)


def _are_ordinary(model: Tagger, terms: list[str]) -> Array:
    """Whether each is a word that the model's training text had in lower case about as often as with a capital."""
    familiarity = model.trained.familiarity
    if familiarity is None:
        return np.array([len(term) < 4 for term in terms])
    small, capital = (familiarity.ranks(Strings.from_list(map(case, terms))) for case in (str.lower, str.capitalize))
    return ((small < _RARER * capital) & (small < len(familiarity.words))) | np.array([len(term) < 3 for term in terms])
