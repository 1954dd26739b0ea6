"""Having a teacher label text. A slow teacher's labels are kept in the user's cache, a few seconds' work to a file.

The teacher reads one unit at a time: a sentence, a pack of sentences or a document. A unit is known in the cache by a
hash of its text, so its labels serve any later text that has it. No text is stored.
"""

import hashlib
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array, batches, offsets_of, ranges, row_of
from tagger.data.sentences import Sentences
from tagger.data.stored import Stored, require
from tagger.data.tags import UNLABELLED, Tags
from tagger.models import Tagger
from tagger.models.external.annotator import Annotator
from tagger.models.familiarity import sentence_keys
from tagger.models.renaming import RenamedModel
from tagger.runtime.long_jobs import private_folder, timed_progress
from tagger.runtime.notices import log, progress

_PART_TOKENS = 3500
_CACHE_VERSION = 2  # Raise it when the same external model would get other labels.


class Labelled(NamedTuple):
    tags: Tags
    marginals: Array
    """This float16 (tokens, labels) holds the teacher's probability of each tag."""
    speed: float
    """The teacher labelled so many tokens a second."""

    def take(self, rows: Array) -> "Labelled":
        tokens, _ = ranges(self.tags.offsets[rows], self.tags.offsets[rows + 1])
        return Labelled(self.tags.take(rows), self.marginals[tokens], self.speed)

    def answered_rows(self) -> Array:
        """Return the numbers of the rows that the teacher did not leave unlabelled."""
        unlabelled = row_of(self.tags.offsets)[self.tags.ids == UNLABELLED]
        return np.setdiff1d(np.arange(len(self.tags)), unlabelled)


class _Part(NamedTuple):
    """One file holds the keys of some units, and their labels with a row for each."""

    keys: Array
    labelled: Labelled

    def answered(self) -> "_Part":
        """Return the part without the units that the teacher left unlabelled, so that it is asked again."""
        rows = self.labelled.answered_rows()
        return _Part(self.keys[rows], self.labelled.take(rows))

    def write(self, folder: Path) -> None:
        tags, marginals, speed = self.labelled
        arrays = {"keys": self.keys, "offsets": tags.offsets, "tags": tags.ids, "marginals": marginals}
        Stored({"speed": speed}, arrays).write(folder / f"{hashlib.sha256(self.keys.tobytes()).hexdigest()[:24]}.npz")

    @staticmethod
    def read(path: Path, labels: list[str]) -> "_Part":
        stored = Stored.read(path)
        keys = stored.array("keys", np.int64, None)
        offsets = stored.array("offsets", np.int64, len(keys) + 1)
        ids = stored.array("tags", np.int32, offsets[-1])
        require(((ids >= 0) & (ids < len(labels))).all(), "tags")
        marginals = stored.array("marginals", np.float16, len(ids), len(labels))
        return _Part(keys, Labelled(Tags(labels, ids, offsets), marginals, stored.number("speed", 0, np.inf)))


def annotator_of(teacher: Tagger) -> Annotator | None:
    """Return what runs a slow model, or None for the fast ones."""
    return getattr(teacher.original if isinstance(teacher, RenamedModel) else teacher, "annotator", None)


def label(teacher: Tagger, sentences: Sentences) -> Labelled:
    """Return the teacher's labels. A sentence that it gave no answer for is unlabelled."""
    if (annotator := annotator_of(teacher)) is None:  # It labels faster than a disk could keep up with.
        with progress("Labelling"):
            return _ask(teacher, sentences)
    bounds = annotator.unit_offsets(sentences)
    keys, lengths = _unit_keys(sentences, bounds), np.diff(sentences.offsets[bounds])
    folder = _folder_for(teacher) if annotator.fingerprint else None
    parts = list(_read_parts(folder, teacher.labels, keys)) if folder else []
    is_cached = np.isin(keys, np.concatenate([keys[:0], *(part.keys for part in parts)]))
    if parts:
        counts = f"{lengths[is_cached].sum():,} of {lengths.sum():,}"
        log.info("%s tokens were labelled before, and kept in %s.", counts, folder)
    missing = np.flatnonzero(~is_cached)
    missing = missing[np.unique(keys[missing], return_index=True)[1]]
    if len(missing):
        log.info("Labelling %s tokens.", f"{lengths[missing].sum():,}")
    try:
        with timed_progress("Labelling", int(lengths[missing].sum())) as advance:
            for units in _group_by_length(missing, lengths):
                part = _label_units(teacher, sentences, bounds, units, keys)
                parts.append(part)
                if folder:
                    part.answered().write(folder)
                advance(int(lengths[units].sum()))
    except KeyboardInterrupt:
        if folder:
            log.info("Stopped. What is labelled is kept, and the same command goes on from here.")
        raise
    labelled = _gather(parts, keys)
    return labelled._replace(tags=replace(labelled.tags, offsets=sentences.offsets))


def _unit_keys(sentences: Sentences, bounds: Array) -> Array:
    """Return a hash of each unit's words, and of the white space between them where that is known."""
    offsets = sentences.offsets[bounds]
    keys = sentence_keys(Sentences(sentences.tokens, offsets))
    if sentences.spaces is None:
        return keys
    inner, inner_offsets = ranges(offsets[:-1], np.maximum(offsets[:-1], offsets[1:] - 1))
    return keys ^ sentence_keys(Sentences(sentences.spaces.take(inner), inner_offsets))


def _label_units(teacher: Tagger, sentences: Sentences, bounds: Array, units: Array, keys: Array) -> _Part:
    """Label some units. Unit u is the sentences `bounds[u]:bounds[u + 1]`, and has the key `keys[u]`."""
    rows, unit_offsets = ranges(bounds[units], bounds[units + 1])
    chosen = replace(sentences.take(rows), documents=row_of(unit_offsets))
    labelled = _ask(teacher, chosen)
    return _Part(keys[units], labelled._replace(tags=replace(labelled.tags, offsets=chosen.offsets[unit_offsets])))


def _ask(teacher: Tagger, sentences: Sentences) -> Labelled:
    started = time.perf_counter()
    prediction = teacher.decode(sentences, marginals=True)
    speed = len(sentences.tokens) / (time.perf_counter() - started)
    assert prediction.marginals is not None
    return Labelled(prediction.tags, prediction.marginals.astype(np.float16), speed)


def _group_by_length(units: Array, lengths: Array) -> list[Array]:
    """Return groups that need little padding, shuffled, so that the first ones tell how long the rest will take."""
    units = units[np.argsort(lengths[units], kind="stable")]
    groups = [units[part] for part in batches(offsets_of(lengths[units]), _PART_TOKENS)] if len(units) else []
    return [groups[i] for i in np.random.default_rng(0).permutation(len(groups))]


def _gather(parts: list[_Part], keys: Array) -> Labelled:
    """Return the labels of the units with these keys, all of which the parts have."""
    known = np.concatenate([part.keys for part in parts])
    tags, marginals, speeds = zip(*(part.labelled for part in parts), strict=True)
    sizes = np.array([len(each.ids) for each in tags])
    whole = Labelled(Tags.concat(list(tags)), np.concatenate(marginals), float(sizes.sum() / (sizes / speeds).sum()))
    order = np.argsort(known, kind="stable")
    return whole.take(order[np.searchsorted(known, keys, sorter=order)])


def _read_parts(folder: Path, labels: list[str], keys: Array) -> Iterator[_Part]:
    """Yield the cached parts that have any of these keys."""
    wanted = np.sort(keys)
    for path in sorted(folder.glob("*.npz")):
        with suppress(Exception):  # However a file is damaged, its text can be labelled again.
            part = _Part.read(path, labels)
            if (wanted.take(np.searchsorted(wanted, part.keys), mode="clip") == part.keys).any():
                path.touch()
                yield part


def _folder_for(teacher: Tagger) -> Path | None:
    try:
        return private_folder("labels", f"{teacher.digest()[:24]}-{_CACHE_VERSION}")
    except OSError as error:
        log.warning("The labels will not be kept (%s); set NUMBA_CACHE_DIR to a folder of yours.", error)
        return None
