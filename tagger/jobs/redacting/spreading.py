"""What is found once goes everywhere in its document."""

import re
from collections.abc import Callable, Iterator

import numpy as np

from tagger.data.arrays import Array, offsets_of, ranges, row_of
from tagger.data.characters import LOWER
from tagger.data.keys import distinct
from tagger.data.strings import Strings
from tagger.features.rules.atoms import Atoms, first_classes
from tagger.features.rules.terms import Terms
from tagger.formats.base.editor import FieldBatch, FieldKind
from tagger.jobs.redacting.candidates import Candidates, Reason, in_batches
from tagger.models import Tagger
from tagger.text.names import compounds, folded, without_possessive, words_of

_BEFORE_HANDLE = np.isin(np.arange(256), [*b"/@#_"])
_AFTER_HANDLE = np.isin(np.arange(256), [*b"_-"])
_IS_LETTER = np.array([bytes([byte]).isalpha() for byte in range(256)])
_RARER = 2.25  # A word's rank in lower case may be this many times that with a capital, since names are in both.
_EVERYDAY_WORDS = 20_000  # A found name that is a rarer word than these goes in lower case too.
_APART = re.compile(r"\n\s*\n|\w\w[._+-]\s|\s[._+-]")  # This parts "Novak. Mira", but not novak.mira.
_LONGEST_NAME = 200  # characters
_SHORTEST_NUMBER = 7  # characters; a shorter one recurs by chance


def spread(
    model: Tagger, batch: FieldBatch, found: Candidates, person: int, names: list[int]
) -> tuple[Candidates, Array]:
    """Return every mention of what was found, and whether it is one of a text that goes wherever it stands.

    The types in `names` also go in their other spellings, and people word by word. A word that is also an ordinary
    one, as Will and Baker are, goes only with a capital or as part of an address, and never from a heading.
    """
    texts, numbers = found.texts(batch.texts.data).distinct()
    uses, firsts = distinct(found.type_ids * len(texts) + numbers)
    written = zip(texts.take(numbers[firsts]).to_list(), found.type_ids[firsts].tolist(), strict=True)
    forms = [[*_spellings(text, type_id in names, type_id == person)] for text, type_id in written]
    spellings = [form for some in forms for form in some]
    if not spellings:
        return Candidates.concat(), np.zeros(0, bool)
    terms = Strings.from_list(spellings)
    term_numbers, firsts = distinct(Atoms.of(terms, by_case=True).keys_of_texts())
    terms = terms.take(firsts)

    bounds = offsets_of([*map(len, forms)])
    places, offsets = ranges(bounds[uses], bounds[uses + 1])
    sources = row_of(offsets)
    documents = batch.documents[batch.fields_at(found.starts)]
    pairs, first_uses = np.unique(documents[sources] * len(terms) + term_numbers[places], return_index=True)

    table = Terms.of(terms, np.arange(len(terms)), by_case=True)
    starts, ends, term = np.hstack([table.find(some) for some in in_batches(batch.texts)])
    fields = batch.fields_at(starts)
    wanted = batch.documents[fields] * len(terms) + term
    at = np.minimum(np.searchsorted(pairs, wanted), len(pairs) - 1)
    type_ids = found.type_ids[sources[first_uses[at]]]
    is_here = pairs[at] == wanted
    mentions = Candidates.of(starts, ends, type_ids, Reason.MENTION, False).take(is_here)
    term, fields, texts = term[is_here], fields[is_here], mentions.texts(batch.texts.data)

    used, uses = np.unique(term, return_inverse=True)
    words = terms.take(used).to_list()
    is_ordinary = are_ordinary(model, words)[uses]
    before = texts.data[np.maximum(texts.starts - 1, 0)]
    after = np.where(texts.ends < batch.texts.ends[fields], texts.data.take(texts.ends, mode="clip"), 0)
    is_plain = (first_classes(texts) == LOWER) & are_ordinary(model, words, _EVERYDAY_WORDS)[uses]
    is_plain &= ~(_BEFORE_HANDLE[before] | _AFTER_HANDLE[after])
    is_inside_word = _IS_LETTER[after]
    is_in_heading = batch.kinds[fields] == FieldKind.KEY
    may_be_name = np.isin(mentions.type_ids, names) & ~(is_plain | is_inside_word | is_in_heading)
    is_mention = ~is_ordinary | may_be_name
    respaced = np.flatnonzero(is_mention & (texts.ends - texts.starts != (terms.ends - terms.starts)[term]))
    is_mention[respaced] = [not _APART.search(text) for text in texts.take(respaced).to_list()]
    return mentions.take(is_mention), ~is_ordinary[is_mention]


def _spellings(text: str, is_name: bool, is_person: bool) -> Iterator[str]:
    text = without_possessive(text)
    if not 1 < len(text) <= _LONGEST_NAME:
        return
    if not is_name:
        if len(text) >= _SHORTEST_NUMBER or text[0].isalpha():
            yield text
        return
    words = words_of(text)
    if len(words) > 1:
        yield text
        yield from compounds(words, is_person)
        if not text.isascii():
            yield folded(text)
    for word in words if is_person or len(words) == 1 else ():
        is_particle = word.islower() and not text.islower() and len(word) < 4
        if len(word) > 1 and not word.isdecimal() and not is_particle:
            yield from {word, word.lower(), folded(word)}


def are_ordinary(model: Tagger, words: list[str], among: float = np.inf) -> Array:
    """Return whether each word is `among` the commonest in lower case, and about as common as with a capital."""
    familiarity = model.trained.familiarity
    if familiarity is None or not words:
        return np.array([len(word) < 4 for word in words], bool)
    small, capital = (familiarity.ranks(Strings.from_list(map(case, words))) for case in (str.lower, str.capitalize))
    is_short = np.array([len(word) < 3 for word in words], bool)
    return ((small < _RARER * capital) & (small < min(among, len(familiarity.words)))) | is_short


def any_word(texts: list[str], test: Callable[[list[str]], Array]) -> Array:
    """Return whether any word of each text passes a test, which is given all the words at once."""
    words = [text.replace("-", " ").split() for text in texts]
    passed_before = offsets_of(test([word for some in words for word in some]))
    return np.diff(passed_before[offsets_of([*map(len, words)])]) > 0
