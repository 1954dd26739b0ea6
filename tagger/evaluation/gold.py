"""Taking a corpus as the gold standard."""

from collections.abc import Iterable

import numpy as np

from tagger.corpus import Corpus
from tagger.corpus.corpus import format_names
from tagger.corpus.spellings import to_known
from tagger.data.tag_set import TagSet
from tagger.data.tags import UNLABELLED
from tagger.runtime.errors import InputError, option
from tagger.runtime.notices import log


def check_labelled(corpus: Corpus) -> None:
    if (corpus.tags.ids == UNLABELLED).all():
        raise InputError("there are no labelled tokens to score against", corpus.sources[0])


def notice_unlabelled(gold: Corpus) -> None:
    if unlabelled := np.count_nonzero(gold.tags.ids == UNLABELLED):
        log.warning(f"{gold.sources[0]}: tokens without a gold tag are not scored: {unlabelled:,}.")


def chosen_types(types: str | Iterable[str] | None, gold: TagSet, *others: TagSet) -> list[str] | None:
    """The types that the user named, as a list or as "A,B", in the spelling of the tag sets."""
    if types is None:
        return None
    if not gold.has_spans:
        raise InputError(f"{option('types')} chooses among types of entity, but these tags are not spans")
    known = sorted({name for tag_set in (gold, *others) for name in tag_set.types})
    named = {name.strip() for name in (types.split(",") if isinstance(types, str) else types)} - {""}
    spelled = to_known(named - set(known), known, has_spans=True)
    chosen = sorted({spelled.get(name, name) for name in named})
    unknown = [name for name in chosen if name not in known]
    if unknown or not chosen:
        cause = f"there is no type {unknown[0]!r}" if unknown else f"{option('types')} names no type"
        raise InputError(f"{cause}; the types are {format_names(known, 100)}")
    return chosen
