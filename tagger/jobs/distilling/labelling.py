"""Having a teacher label text. A slow teacher's labels are kept in the user's cache, a few seconds' work to a file.

A sentence is known there by a key of its words, so the labels serve any later text that has it. No text is stored.
"""

import hashlib
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array, batches, offsets_of, ranges
from tagger.data.sentences import Sentences
from tagger.data.stored import Stored, require
from tagger.data.tags import Tags
from tagger.models import Tagger
from tagger.models.external.model import ExternalModel
from tagger.models.familiarity import sentence_keys
from tagger.runtime.cache import cache_root
from tagger.runtime.errors import InputError
from tagger.runtime.notices import log, progress

_PART_TOKENS = 3500
_KEPT_SECONDS = 30 * 24 * 3600
_FIRST_NOTICE, _BETWEEN_NOTICES = 5, 60  # seconds
_CACHE_VERSION = 1  # raise it when the same external model would get other labels


class Labelled(NamedTuple):
    tags: Tags
    marginals: Array
    """float16 (tokens, labels)"""
    speed: float
    """The teacher's, in tokens a second."""

    def take(self, rows: Array) -> "Labelled":
        tokens, _ = ranges(self.tags.offsets[rows], self.tags.offsets[rows + 1])
        return Labelled(self.tags.take(rows), self.marginals[tokens], self.speed)


class _Part(NamedTuple):
    """The labels of some sentences, as one file holds them."""

    keys: Array
    labelled: Labelled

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


def label(teacher: Tagger, sentences: Sentences) -> Labelled:
    """Our own models label faster than a disk could keep up with, and they read whole documents."""
    if not isinstance(teacher, ExternalModel):
        with progress("Labelling"):
            return _ask(teacher, sentences)
    keys = sentence_keys(sentences)
    folder = _folder_for(teacher)
    parts = list(_kept(folder, teacher.labels, keys)) if folder else []
    lengths = np.diff(sentences.offsets)
    is_kept = np.isin(keys, np.concatenate([keys[:0], *(part.keys for part in parts)]))
    if parts:
        counts = f"{lengths[is_kept].sum():,} of {lengths.sum():,}"
        log.info("Resuming: %s tokens were labelled before, and kept in %s.", counts, folder)
    missing = np.flatnonzero(~is_kept)
    missing = missing[np.unique(keys[missing], return_index=True)[1]]
    try:
        for rows in _with_progress(_like_lengths(missing, lengths), lengths) if len(missing) else []:
            parts.append(_Part(keys[rows], _ask(teacher, sentences.take(rows))))
            if folder:
                parts[-1].write(folder)
    except KeyboardInterrupt:
        if folder:
            log.info("Stopped. What is labelled is kept, and the same command goes on from here.")
        raise
    return _gather(parts, keys)


def _ask(teacher: Tagger, sentences: Sentences) -> Labelled:
    started = time.perf_counter()
    prediction = teacher.decode(sentences, marginals=True)
    speed = len(sentences.tokens) / (time.perf_counter() - started)
    assert prediction.marginals is not None
    return Labelled(prediction.tags, prediction.marginals.astype(np.float16), speed)


def _like_lengths(rows: Array, lengths: Array) -> list[Array]:
    """Groups of sentences that need little padding, shuffled, so that the first ones tell how long the rest take."""
    rows = rows[np.argsort(lengths[rows], kind="stable")]
    groups = [rows[part] for part in batches(offsets_of(lengths[rows]), _PART_TOKENS)]
    return [groups[i] for i in np.random.default_rng(0).permutation(len(groups))]


def _with_progress(groups: list[Array], lengths: Array) -> Iterator[Array]:
    """A bar for a terminal, and a line now and then, which a log shows too."""
    total = sum(int(lengths[rows].sum()) for rows in groups)
    done = 0
    started = time.monotonic()
    next_notice: float = _FIRST_NOTICE
    log.info("Labelling %s tokens.", f"{total:,}")
    with progress("Labelling", total) as advance:
        for rows in groups:
            yield rows
            advance(size := int(lengths[rows].sum()))
            done += size
            if (spent := time.monotonic() - started) >= next_notice and done < total:
                left = timedelta(seconds=round(spent * (total - done) / done))
                log.info("Labelled %.0f%%, with %s left.", 100 * done / total, left)
                next_notice = spent + _BETWEEN_NOTICES


def _gather(parts: list[_Part], keys: Array) -> Labelled:
    """The labels of the sentences with these keys, all of which the parts have."""
    known = np.concatenate([part.keys for part in parts])
    tags, marginals, speeds = zip(*(part.labelled for part in parts), strict=True)
    sizes = np.array([len(each.ids) for each in tags])
    whole = Labelled(Tags.concat(list(tags)), np.concatenate(marginals), float(sizes.sum() / (sizes / speeds).sum()))
    order = np.argsort(known, kind="stable")
    return whole.take(order[np.searchsorted(known, keys, sorter=order)])


def _kept(folder: Path, labels: list[str], keys: Array) -> Iterator[_Part]:
    """The parts that have any of these sentences."""
    wanted = np.sort(keys)
    for path in sorted(folder.glob("*.npz")):
        with suppress(Exception):  # however a file is damaged, its sentences can be labelled again
            part = _Part.read(path, labels)
            if (wanted.take(np.searchsorted(wanted, part.keys), mode="clip") == part.keys).any():
                path.touch()
                yield part


def _folder_for(teacher: Tagger) -> Path | None:
    """Only its user may open it. Whatever any teacher's labels have not been used for in a month is removed."""
    try:
        if not (root := cache_root()):
            raise InputError("the cache cannot be written")
        (root / "labels").mkdir(mode=0o700, exist_ok=True)
        folder = root / "labels" / f"{teacher.digest()[:24]}-{_CACHE_VERSION}"
        folder.mkdir(mode=0o700, exist_ok=True)
    except (InputError, OSError) as error:
        log.warning("The labels will not be kept (%s); set NUMBA_CACHE_DIR to a folder of yours.", error)
        return None
    for path in folder.parent.glob("*/*"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                path.unlink()
    return folder
