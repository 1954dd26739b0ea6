"""The index of a model's features, which finds the rows of weights for those of a word or an n-gram."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array, offsets_of, ranges
from tagger.data.keys import KeyTable, distinct, find_each, mix, multiply_add, wrapping_add
from tagger.data.stored import Stored, require
from tagger.features.templates import REACH, WINDOW, Template, Templates
from tagger.features.word_counts import COLUMNS
from tagger.runtime.jit import fixed_kernel, inline, kernel
from tagger.runtime.simd import LANES, load_lanes, short_loop, splat, store_lanes

_KEYS_AT_ONCE = 256


class TemplateArrays(NamedTuple):
    """Kernels take the templates in this form. A slot is (template, rank among its shifts, shift)."""

    word_templates: int
    columns: Array  # (templates, WINDOW): word templates first, padded with -1
    word_slots: Array
    gram_slots: Array

    @staticmethod
    def of(templates: Templates) -> "TemplateArrays":
        word_slots, gram_slots = (
            np.array([(i, *slot) for i, t in enumerate(kind) for slot in enumerate(t.shifts)], np.int64).reshape(-1, 3)
            for kind in (templates.words, templates.grams)
        )
        columns = [[*t.columns, *[-1] * (WINDOW - len(t.columns))] for t in templates.words + templates.grams]
        return TemplateArrays(len(templates.words), np.array(columns), word_slots, gram_slots)


class _Tables(NamedTuple):
    """Each template has its own KeyTable, laid end to end. Most are small, and so stay in the cache."""

    keys: Array
    slots: Array
    starts: Array  # (templates + 1, 3): where each one's keys, slots and rows of weights start
    shift_counts: Array  # (templates,)

    @staticmethod
    def of(keys: Array, sizes: Array, row_bounds: Array, templates: Templates) -> "_Tables":
        bounds = offsets_of(sizes)
        slots = [KeyTable.of(part).slots for part in np.split(keys, bounds[1:-1])]
        starts = np.stack([bounds, offsets_of(list(map(len, slots))), row_bounds[bounds]], axis=1)
        return _Tables(np.append(keys, 0), np.concatenate(slots), starts, np.array(templates.shift_counts()))


@dataclass
class FeatureIndex:
    """Each feature has a row for each shift of its template. The first WINDOW rows stay zero, for no feature."""

    templates: Templates
    keys: Array  # in order of template
    sizes: Array  # how many of `keys` each template has

    def __post_init__(self) -> None:
        self.arrays = TemplateArrays.of(self.templates)
        self.row_bounds = offsets_of(np.repeat(self.templates.shift_counts(), self.sizes)) + WINDOW
        self.row_count = int(self.row_bounds[-1])
        self._tables = _Tables.of(self.keys, self.sizes, self.row_bounds, self.templates)

    @staticmethod
    def select(
        templates: Templates,
        spelling: Array,
        frequencies: Array,
        columns: Array,
        least_counts: list[int],
        most_rows: int,
    ) -> "FeatureIndex":
        """Index the features that reach their template's least count. The rarest go if there are too many.

        `spelling` is (words, COLUMNS), with `frequencies`, and `columns` is (places, gram columns).
        """
        arrays = TemplateArrays.of(templates)
        found = []
        for template, least in enumerate(least_counts):
            values, weights = (spelling, frequencies) if template < len(templates.words) else (columns, None)
            keys = np.empty(len(values), np.int64)
            _all_keys(arrays, template, values, keys)
            numbers, firsts = distinct(keys)
            counts = np.bincount(numbers, weights)
            kept = (keys[firsts] != 0) & (counts >= least)
            found.append((keys[firsts[kept]], counts[kept]))
        least = 1
        while True:
            chosen = [keys[counts >= least] for keys, counts in found]
            sizes = np.array([len(keys) for keys in chosen])
            if sizes @ templates.shift_counts() <= most_rows:
                return FeatureIndex(templates, np.concatenate(chosen), sizes)
            least += 1 + least // 4

    def only(self, kept: Array) -> tuple["FeatureIndex", Array]:
        """Return an index of the features for which `kept` is true, and the rows that remain."""
        sizes = np.diff(offsets_of(kept)[offsets_of(self.sizes)])
        rows = ranges(self.row_bounds[:-1][kept], self.row_bounds[1:][kept])[0]
        return replace(self, keys=self.keys[kept], sizes=sizes), np.append(np.arange(WINDOW), rows)

    def word_rows(self, spelling: Array) -> Array:
        """Return each feature's first row, as int32 (words, word templates)."""
        return self._rows(0, len(self.templates.words), spelling)

    def gram_rows(self, columns: Array) -> Array:
        """Return each feature's first row, as int32 (places, gram templates)."""
        return self._rows(len(self.templates.words), len(self.templates.grams), columns)

    def _rows(self, first_template: int, templates: int, values: Array) -> Array:
        rows = np.empty((len(values), templates), np.int32)
        work = np.empty((2, _KEYS_AT_ONCE), np.int64)
        _find_rows(self._tables, self.arrays.columns, first_template, values, work, rows)
        return rows

    def store(self, stored: Stored) -> None:
        stored.header["templates"] = self.templates._asdict()
        stored.arrays.update(features=self.keys, feature_counts=self.sizes)

    @staticmethod
    def restore(stored: Stored, gram_columns: int) -> "FeatureIndex":
        listed = stored.header["templates"]
        templates = Templates(_checked(listed["words"], COLUMNS), _checked(listed["grams"], gram_columns))
        require(templates.words and (templates.grams or not gram_columns), "templates")
        sizes = stored.array("feature_counts", np.int64, len(templates.words + templates.grams))
        return FeatureIndex(templates, stored.array("features", np.int64, sizes.sum()), sizes)


def _checked(listed: list[list[list[int]]], columns: int) -> list[Template]:
    templates = [Template([*map(int, used)], [*map(int, shifts)]) for used, shifts in listed]
    for used, shifts in templates:
        require(0 < len(used) <= WINDOW and set(used) <= set(range(columns)), "templates")
        require(0 < len(shifts) <= WINDOW and set(shifts) <= set(range(-REACH, REACH + 1)), "templates")
    return templates


@inline
def _template_keys(columns: Array, template: int, of_grams: bool, values: Array, keys: Array) -> None:
    """Fill `keys` with the template's key at each row of `values`, which is a word or a place. 0 is no feature."""
    start = mix(template + 1)
    for at in range(len(keys)):
        keys[at] = start
    for i in range(WINDOW):
        if columns[template, i] >= 0:
            following = values[i * of_grams :, columns[template, i]]
            for at in range(len(following)):
                short_loop()
                key = multiply_add(wrapping_add(keys[at], following[at]), 0x100000001B3F5A37, 0)
                keys[at] = key & -np.int64((keys[at] != 0) & (following[at] != 0))
            for at in range(len(following), len(keys)):
                keys[at] = 0


@fixed_kernel
def _find_rows(tables: _Tables, columns: Array, first_template: int, values: Array, work: Array, rows: Array) -> None:
    """Fill `rows`, (words, word templates) or (places, gram templates). `work` is (2, keys at once)."""
    keys, numbers = work[0], work[1]
    for first in range(0, len(rows), len(keys) - WINDOW):
        part, found = values[first : first + len(keys)], rows[first : first + len(keys) - WINDOW]
        for template in range(first_template, first_template + rows.shape[1]):
            _template_keys(columns, template, first_template > 0, part, keys[: len(part)])
            start, end = tables.starts[template], tables.starts[template + 1]
            find_each(KeyTable(tables.keys[start[0] :], tables.slots[start[1] : end[1]]), keys[: len(found)], numbers)
            own = found[:, template - first_template]
            first_row, shift_count = start[2], tables.shift_counts[template]
            for at in range(len(own)):
                short_loop()
                own[at] = (first_row + numbers[at] * shift_count) * (numbers[at] >= 0)


@kernel
def _all_keys(templates: TemplateArrays, template: int, values: Array, keys: Array) -> None:
    _template_keys(templates.columns, template, template >= templates.word_templates, values, keys)


@inline
def add_rows(weights: Array, rows: Array, count: int, size: int, out: Array, at: int) -> None:
    """Add up some rows of the flat `weights`, each `size` long, into `out` from `at` on, overwriting a little more."""
    for lane in range(0, size, 2 * LANES):
        short_loop()
        has_second = lane + LANES < size
        first = second = splat(0.0, weights)
        for i in range(np.uint64(count)):
            short_loop()
            first += load_lanes(weights, rows[i] * size + lane)
            if has_second:
                second += load_lanes(weights, rows[i] * size + lane + LANES)
        store_lanes(out, at + lane, first)
        if has_second:
            store_lanes(out, at + lane + LANES, second)
