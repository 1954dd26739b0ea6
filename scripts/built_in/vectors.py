"""The tables of word vectors that the built-in models have room for."""

import re
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np
import spacy

from scripts.built_in.generated import read_names
from tagger.data.strings import Strings
from tagger.features.spelling import normalised
from tagger.features.vectors.subwords import Subwords
from tagger.features.vectors.summing import QuantisedRows
from tagger.features.vectors.table import VectorTable
from tagger.models.stored_source import StoredSource

SPACY, BERT = "spacy:en_core_web_lg", "hf:google-bert/bert-base-cased"
_LISTS = "given_names", "surnames", "full_names", "towns", "regions", "sports_clubs", "companies", "universities"


@cache
def pruned_spacy_table(common_words: int, row_count: int) -> StoredSource:
    """Return spaCy's vectors for the commonest words, and for names, which are commoner with a capital than without."""
    vocab = spacy.load(SPACY.removeprefix("spacy:"), enable=["ner"]).vocab
    row_of = {vocab.strings[key]: row for key, row in vocab.vectors.key2row.items()}  # the commonest come first
    rank = {word: place for place, word in enumerate(row_of)}
    kept, rows = {}, {}
    for word, place in rank.items():
        is_name = word.isalpha() and word.istitle() and rank.get(word.lower(), np.inf) > place
        if (place < common_words or is_name) and (row_of[word] in rows or len(rows) < row_count):
            kept[word] = rows.setdefault(row_of[word], len(rows))
    # A word is also looked up in lower case and with a capital, so other casings of one row need no key.
    words = [word for word in kept if word == word.lower() or kept.get(word.lower()) != kept[word]]
    vocabulary = Subwords.of_words(normalised(Strings.from_list(words)), np.array([kept[word] for word in words]))
    return StoredSource.of(SPACY, VectorTable(vocabulary, QuantisedRows(vocab.vectors.data[list(rows)], 1.0)))


def gazetteer_table(folder: Path) -> StoredSource:
    """Return vectors that say which lists of names have a word, either alone or in a longer name."""
    flags: dict[str, int] = defaultdict(int)
    for number, kind in enumerate(_LISTS):
        for name in read_names(folder, kind):
            words = [word for word in re.findall(r"[^\W\d_]{3,}", name) if word[0].isupper()]
            for word in words:
                flags[word.lower()] |= 1 << (2 * number + (len(words) > 1))
    combinations, rows = np.unique(list(flags.values()), return_inverse=True)
    vectors = (combinations[:, None] >> np.arange(2 * len(_LISTS)) & 1).astype(np.float32)
    vocabulary = Subwords.of_words(normalised(Strings.from_list(flags)), rows)
    return StoredSource.of("lists of names", VectorTable(vocabulary, QuantisedRows(vectors, 1.0)))
