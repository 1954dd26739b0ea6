"""Terms that are never entities."""

import hashlib
import json
import os
from collections.abc import Iterable

import numpy as np

from tagger.data.arrays import Array
from tagger.data.strings import Strings
from tagger.features.rules.terms import Terms
from tagger.formats.name_lists import read_names
from tagger.runtime.errors import InputError, option
from tagger.runtime.files import PathLike
from tagger.runtime.lazy import lazy


class IgnoreList:
    """An entity is ignored if it lies wholly inside one match of a term, in any case.

    So "Mark" drops "MARK", and leaves "Mark Novak" whole.
    """

    def __init__(self, terms: Iterable[str]) -> None:
        given = list(terms) if isinstance(terms, Iterable) else [terms]
        if not all(isinstance(term, str) for term in given):
            raise InputError(f"{option('ignore')} takes a list of terms, or the path of a file that lists them")
        self.terms = sorted({term for term in given if term.strip()})

    @staticmethod
    def of(source: "IgnoreLike") -> "IgnoreList":
        """Return the list that a file or a collection of terms holds."""
        if not isinstance(source, str | os.PathLike):
            return source if isinstance(source, IgnoreList) else IgnoreList(source)
        if not os.path.exists(source):  # noqa: PTH110  (Path.exists raises on a long name)
            raise InputError(f"no such file; {option('ignore')} takes a list of terms", source)
        return IgnoreList(read_names(source, may_be_empty=True))

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.terms).encode()).hexdigest()

    @lazy
    def _matcher(self) -> Terms:
        return Terms.of(Strings.from_list(self.terms), np.zeros(len(self.terms), np.int32))

    def covers(self, texts: Strings, starts: Array, ends: Array) -> Array:
        """Return whether each span is ignored. `starts` and `ends` are (spans,), and count bytes of `texts.data`."""
        if not (self.terms and len(starts)):
            return np.zeros(len(starts), bool)
        match_starts, match_ends, _ = self._matcher.find(texts, None)
        order = np.argsort(match_starts)
        furthest_ends = np.append(-1, np.maximum.accumulate(match_ends[order]))
        # A token such as "Co." keeps its full stop, though the term may be listed without one.
        has_stop = texts.data[ends - 1] == ord(".")
        return furthest_ends[np.searchsorted(match_starts[order], starts, "right")] >= ends - has_stop


IgnoreLike = IgnoreList | Iterable[str] | PathLike
