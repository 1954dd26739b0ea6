"""One split of a data set on the hub, as a corpus or as rows."""

import glob
import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import datasets
import huggingface_hub as hf
import pyarrow as pa

from tagger.corpus.corpus import Corpus, format_names
from tagger.formats import splits
from tagger.formats.base.source import ReadOptions
from tagger.formats.folders import read_files
from tagger.formats.hub.client import Unloadable, ask, fetch
from tagger.formats.hub.listing import PREPARED, RepoListing, list_subset, prepared_in
from tagger.formats.records.corpora import parse_dataset
from tagger.runtime.errors import InputError, option
from tagger.runtime.notices import progress

_BY_LINES = (None, "text", "conll", "csv")
"""Files for these loaders may have a token a row. `datasets` would lose blank lines, or take NA for no token."""


def read_hub(source: str, subset: str | None, split: str, revision: str | None, options: ReadOptions) -> Corpus:
    listing = list_subset(source, subset, revision)
    options = replace(
        options, features=listing.features, label_file=Path(listing.label_file) if listing.label_file else None
    )

    def read_one(name: str) -> Corpus:
        if listing.loader not in _BY_LINES:
            with suppress(Unloadable):  # our own readers take more, and name the line of a fault
                sheet = parse_dataset(_load(listing, name), f"{source}/{name}", options)
                return sheet.corpus(options.tag_column)
        return read_files(_local_files(listing, name), f"{source}/{name}", options)

    return splits.read_split(listing.splits, split, read_one, source)


def hub_rows(
    source: str, subset: str | None = None, split: str | None = None, revision: str | None = None
) -> pa.RecordBatchReader:
    """The rows of a split of "hf:OWNER/NAME", whatever its columns. By default the only split, or else train."""
    listing = list_subset(source, subset, revision)
    names = list(listing.splits)
    found = names[0] if split is None and len(names) == 1 else splits.find_split(names, split or "train")
    if found is None:
        remedy = f"choose with {option('split')} from: {format_names(names, 30)}"
        raise splits.NoSuchSplit(f"there is no {split or 'train'} split; {remedy}", source)
    if listing.loader is None:
        raise InputError("the datasets library finds no table here, and a loading script is not run", source)
    table = _load(listing, found).data.table  # mapped from the cache, so it takes no memory
    return table.to_reader(max_chunksize=1024)


def _load(listing: RepoListing, split: str) -> datasets.Dataset:
    """Each split has a cache of its own, in which it is found again without the hub."""
    files = listing.splits[split]
    if listing.loader != PREPARED:
        key = hashlib.sha256(repr((listing.root, listing.config, files)).encode()).hexdigest()[:20]
        cache = Path(datasets.config.HF_DATASETS_CACHE, "seqtagger", key)
        if not any(_prepared(cache)):
            listing.check_online()
            with progress(f"Fetching {listing.source}"):
                ask(lambda: _prepare(listing, files, cache), listing.source)
        files = list(_prepared(cache))
    return ask(lambda: datasets.concatenate_datasets([*map(datasets.Dataset.from_file, files)]), listing.source)


def _prepared(cache: Path) -> Iterator[str]:
    return (file for folder in cache.glob("*/") for found in prepared_in(folder).values() for file in found["train"])


def _prepare(listing: RepoListing, files: list[str], cache: Path) -> None:
    """Named on their own, the files lose the card's features, so those are given again."""
    datasets.load_dataset(
        listing.address,
        listing.config,
        data_files=[f"{listing.root}/{glob.escape(file)}" for file in files],
        features=datasets.Features.from_dict(listing.features) if listing.config and listing.features else None,
        revision=listing.commit,
        cache_dir=str(cache),
        verification_mode="no_checks",  # they would miss the other splits
    )


def _local_files(listing: RepoListing, split: str) -> dict[str, Path]:
    """By the names that messages show."""
    files: dict[str, Path] = {}
    for file in listing.splits[split]:
        name = f"{listing.source}/{file}"
        path = Path(file) if listing.loader == PREPARED else _fetched(listing, file)
        if path.suffix == ".zip":
            folder = _unzipped(path, name)
            members = splits.data_files(folder)
            own = [member for member in members if splits.find_split([splits.split_of(member) or split], split)]
            files |= {f"{name}/{member}": folder / member for member in own}
        else:
            files[name] = path
    return files


def _fetched(listing: RepoListing, file: str) -> Path:
    if not isinstance(hf.try_to_load_from_cache(listing.repo, file, revision=listing.commit, repo_type="dataset"), str):
        listing.check_online()
    return fetch(listing.repo, listing.commit, file)


def _unzipped(archive: Path, name: str) -> Path:
    return Path(ask(lambda: datasets.DownloadManager().extract(str(archive)), name))
