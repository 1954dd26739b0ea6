"""spaCy's stop words for some 75 languages, by which the language of a text is identified."""

import re
import runpy
from functools import cache
from importlib.metadata import version
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array, offsets_of, row_of
from tagger.data.keys import KeyTable, distinct
from tagger.data.strings import Strings
from tagger.features.spelling import lower_case_keys
from tagger.runtime.cache import cached
from tagger.text.tokenisation import spacy_languages_folder


class StopWords(NamedTuple):
    languages: list[str]
    table: KeyTable  # the words in lower case
    membership: Array  # bool (words + 1, languages), where the last row stands for any other word


@cache
def stop_words() -> StopWords:
    return cached(f"stop-word-table-{version('spacy')}", _read_lists)


def _read_lists() -> StopWords:
    """Read the lists from spaCy's files, since importing spaCy would take a second."""
    files = sorted(spacy_languages_folder().glob("*/stop_words.py"))
    lists = [runpy.run_path(str(file))["STOP_WORDS"] for file in files]
    keys = lower_case_keys(Strings.from_list([word for words in lists for word in words]))
    numbers, firsts = distinct(keys)
    membership = np.zeros((len(firsts) + 1, len(lists)), np.bool_)
    membership[numbers, row_of(offsets_of(list(map(len, lists))))] = True
    return StopWords([file.parent.name for file in files], KeyTable.of(keys[firsts]), membership)


def language_name(code: str) -> str:
    """Return the name of spaCy's class for a language, such as "Spanish" for "es"."""
    source = (spacy_languages_folder() / code / "__init__.py").read_text("utf-8")
    match = re.search(r"class (\w+)\(Language\)", source)
    return match[1] if match else code
