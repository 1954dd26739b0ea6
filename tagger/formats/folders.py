"""Several files as one corpus, without the copies among them."""

from pathlib import Path

import numpy as np

from tagger.corpus.corpus import Corpus, format_names
from tagger.data.arrays import Array
from tagger.data.tag_set import OUTSIDE
from tagger.formats import splits
from tagger.formats.base.source import ReadOptions
from tagger.formats.base.token_table import NoSpans
from tagger.formats.registry import read_file
from tagger.runtime.errors import InputError, option
from tagger.runtime.files import unpacked_name
from tagger.runtime.notices import log, progress


def read_folder(folder: Path, split: str | None, default_split: str, options: ReadOptions) -> Corpus:
    """Read the split that the user named, or else `default_split`, or a folder without splits whole."""
    if not (files := splits.without_companions(splits.data_files(folder))):
        raise InputError("there are no corpus files in this folder", folder)
    named: dict[str, list[str]] = {}
    for file in files:
        named.setdefault(splits.split_of(file) or "", []).append(file)
    unnamed = named.pop("", [])

    def read(chosen: list[str]) -> Corpus:
        return read_files({str(folder / file): folder / file for file in chosen}, str(folder), options)

    # Files without a split in their name are what is left for training, and are never test data beside named splits.
    lacks_train = default_split == "train" and not splits.find_split(named, "train")
    if unnamed and split is None and (lacks_train or not named):
        corpus = read(unnamed)
    elif not named:
        raise InputError(
            f"no file here is named as a split, such as {split}.conll; leave out {option('split')}", folder
        )
    else:
        corpus = splits.read_split(named, split or default_split, lambda name: read(named[name]), str(folder))
    taken = set(corpus.sources)
    if skipped := [file for file in files if str(folder / file) not in taken]:
        log.info(
            "%s: left out, as not of the split that is needed, empty or a copy: %s.", folder, format_names(skipped)
        )
    return corpus


def read_files(files: dict[str, Path], source: str, options: ReadOptions) -> Corpus:
    """Read files as one corpus. `files` has each one's path under the name that messages show."""
    parts = []
    unannotated = []
    with progress(f"Reading {source}", len(files)) as advance:
        for name in splits.without_companions(list(files)):
            path = files[name]
            if path.stat().st_size or len(files) == 1 or path.suffix in splits.STANDOFF_SUFFIXES:
                try:
                    parts.append(read_file(path, name, options))
                except NoSpans as error:  # an annotator who has done nothing has a file too
                    unannotated.append(error)
            advance(1)
    if not parts:
        raise unannotated[0] if unannotated else InputError("the files here are empty", source)
    if unannotated:
        log.warning(
            "%s: files without any span, left out: %s.",
            source,
            format_names([str(error.source) for error in unannotated]),
        )
    return Corpus.concat(_each_text_once(_without_copies(parts), source) if len(parts) > 1 else parts)


def _without_copies(parts: list[Corpus]) -> list[Corpus]:
    """Keep one of the files with the same stem and content, as train.conll and train.jsonl often have."""
    kept: dict[tuple[str, bytes, tuple[str, ...]], Corpus] = {}
    for part in parts:
        stem = str(unpacked_name(part.sources[0]).with_suffix(""))
        content = part.sentences.tokens.keys().tobytes() + part.tags.ids.tobytes()
        kept.setdefault((stem, content, tuple(part.tags.names)), part)
    return list(kept.values())


def _each_text_once(parts: list[Corpus], source: str) -> list[Corpus]:
    """Keep one copy of each text that several annotators' files hold: the curated one, or else the most labelled."""
    texts = {part: _document_texts(part) for part in parts if part.origins[0].is_export}
    best: dict[bytes, tuple[tuple[bool, int], Corpus]] = {}
    for part, own in texts.items():
        is_curated = "curation" in part.sources[0].removeprefix(source).lower()
        labelled = np.add.reduceat(part.tags.ids > OUTSIDE, _document_offsets(part)[:-1], dtype=np.int64)
        for text, count in zip(own, labelled.tolist(), strict=True):
            rank = is_curated, count
            if text not in best or rank > best[text][0]:
                best[text] = rank, part
    kept = []
    for part in parts:
        stays = np.array([best[text][1] is part for text in texts.get(part, [])], bool)
        if stays.all():
            kept.append(part)
        elif stays.any():
            lines = part.lines[_document_offsets(part)[:-1][~stays]]
            part.origins[0].note("texts that are taken from another annotator's file", lines)
            kept.append(part.take(np.flatnonzero(np.repeat(stays, np.diff(part.sentences.document_offsets())))))
    return kept


def _document_offsets(corpus: Corpus) -> Array:
    """Return the offsets of the documents among the tokens."""
    return corpus.sentences.offsets[corpus.sentences.document_offsets()]


def _document_texts(corpus: Corpus) -> list[bytes]:
    """Return each document's text without spaces, since spans change where its tokens are cut."""
    data, bounds = corpus.sentences.tokens.packed()
    return [text.tobytes() for text in np.split(data, bounds[_document_offsets(corpus)[1:-1]])]
