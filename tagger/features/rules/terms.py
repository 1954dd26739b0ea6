"""Finding many terms at once, by a hash table of their prefixes."""

from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.data.characters import LOWER
from tagger.data.keys import KeyTable, combine, find, prefetch_key
from tagger.data.strings import Strings
from tagger.features.prefixes import prefix_table
from tagger.features.rules.atoms import Atoms, first_classes
from tagger.runtime.jit import kernel

_OPENS, _CLOSES, _BEFORE_STOP = 1, 2, 4
_FULL_STOP = ord(".")
_AHEAD = 6  # atoms


class Terms(NamedTuple):
    prefixes: KeyTable
    """The key of every run of atoms that begins a term."""
    values: Array
    """int32 (prefixes,): the value of the first term that is this whole prefix, or -1."""
    lower_case_values: Array
    """int32 (prefixes,): the same among the terms that may match text in lower case."""
    by_case: bool
    """Whether a capital after a small letter starts an atom."""

    @staticmethod
    def of(terms: Strings, values: Array, by_case: bool = False, needs_capital: Array | None = None) -> "Terms":
        """Return the table of the terms. `values` and `needs_capital` are (terms,), and no value is negative."""
        atoms = Atoms.of(terms, by_case)
        filled = np.flatnonzero(np.diff(atoms.offsets))
        prefixes, numbers = prefix_table(atoms.keys, np.append(0, atoms.offsets[filled + 1]))

        def by_prefix(chosen: slice | Array) -> Array:
            wholes, firsts = np.unique(numbers[chosen], return_index=True)
            table = np.full(len(prefixes.keys), -1, np.int32)
            table[wholes] = values[filled[chosen][firsts]]
            return table

        of_all = by_prefix(slice(None))
        return Terms(prefixes, of_all, of_all if needs_capital is None else by_prefix(~needs_capital[filled]), by_case)

    def find(self, texts: Strings, tokens: Strings | None = None) -> Array:
        """Return (3, matches): each one's start, end and value, in the bytes that `texts` and `tokens` are slices of.

        A match is whole `tokens`, or else whole atoms.
        """
        return self.find_in(Atoms.of(texts, self.by_case), tokens)

    def find_in(self, atoms: Atoms, tokens: Strings | None = None) -> Array:
        """Return what `find` does, for texts that are cut into atoms already."""
        data, starts, ends = atoms.texts.data, atoms.texts.starts, atoms.texts.ends
        edges = np.zeros(len(data) + 1, np.uint8)
        whole = atoms.texts if tokens is None else tokens
        _mark_edges(data, whole.starts, whole.ends, edges)
        room = len(starts) // 4
        while True:
            found = np.empty((room, 3), np.int64)
            count = _find(self.prefixes, self.values, atoms.keys, starts, ends, atoms.offsets, edges, found)
            if count <= room:
                break
            room = count
        firsts, stops, numbers = found[:count].T
        is_lower = first_classes(Strings(data, firsts, stops)) == LOWER
        values = np.where(is_lower, self.lower_case_values[numbers], self.values[numbers])
        return np.array([firsts, stops, values])[:, values >= 0]


@kernel
def _mark_edges(data: Array, starts: Array, ends: Array, edges: Array) -> None:
    for i in range(len(starts)):
        edges[starts[i]] |= _OPENS
        edges[ends[i]] |= _CLOSES
        if ends[i] > starts[i] and data[ends[i] - 1] == _FULL_STOP:
            edges[ends[i] - 1] |= _BEFORE_STOP


@kernel
def _find(
    prefixes: KeyTable,
    values: Array,  # int32 (prefixes,)
    keys: Array,  # int64 (atoms,)
    starts: Array,  # int64 (atoms,)
    ends: Array,  # int64 (atoms,)
    offsets: Array,  # int64 (texts + 1,)
    edges: Array,  # uint8 (bytes + 1,)
    found: Array,  # int64 (room, 3)
) -> int:
    """Write each match's start, end and prefix into `found`, and return the room that is needed.

    A term of several atoms may end before a full stop that its token took, as in "hepatitis B.".
    """
    count = 0
    for text in range(len(offsets) - 1):
        for first in range(offsets[text], offsets[text + 1]):
            if first + _AHEAD + 1 < len(keys):  # Few walks go past two atoms, and each step would wait for memory.
                key = combine(0, keys[first + _AHEAD])
                prefetch_key(prefixes, key)
                prefetch_key(prefixes, combine(key, keys[first + _AHEAD + 1]))
            if not edges[starts[first]] & _OPENS:
                continue
            key = 0
            for last in range(first, offsets[text + 1]):
                key = combine(key, keys[last])
                number = find(prefixes, key)
                if number < 0:
                    break
                if values[number] >= 0 and edges[ends[last]] & (_CLOSES | _BEFORE_STOP * (last > first)):
                    if count < len(found):
                        found[count, 0] = starts[first]
                        found[count, 1] = ends[last]
                        found[count, 2] = number
                    count += 1
    return count
