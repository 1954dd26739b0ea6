"""One split of a data set on the hub, as a corpus or as rows."""

import glob
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import datasets
import pyarrow as pa

from tagger.corpus.corpus import Corpus, format_names
from tagger.formats import splits
from tagger.formats.base.source import ReadOptions
from tagger.formats.folders import read_files
from tagger.formats.hub.client import Unloadable, Unreachable, call_hub, download
from tagger.formats.hub.listing import RepoListing, list_subset
from tagger.formats.records.corpora import read_dataset
from tagger.runtime.errors import InputError, option
from tagger.runtime.notices import log, progress

_LINE_LOADERS = (None, "text", "conll", "csv")
"""Files for these loaders may have a token a row. `datasets` would lose blank lines, or take NA for no token."""


def read_hub(source: str, subset: str | None, split: str, revision: str | None, options: ReadOptions) -> Corpus:
    """Read a split of "hf:OWNER/NAME" as a corpus."""
    found = _find_subset(source, subset, revision)
    if isinstance(found, datasets.DatasetDict):
        return splits.read_split(found, split, lambda s: read_dataset(found[s], f"{source}/{s}", options), source)
    options = replace(options, features=found.features, label_file=Path(found.label_file) if found.label_file else None)

    def read_one(name: str) -> Corpus:
        files = _download_split(found, name)
        if found.loader not in _LINE_LOADERS:
            with suppress(Unloadable):  # our own readers take more, and name the line of a fault
                return read_dataset(_load(found, files.values()), f"{source}/{name}", options)
        return read_files(_unzip(files, name), f"{source}/{name}", options)

    return splits.read_split(found.splits, split, read_one, source)


def hub_rows(
    source: str, subset: str | None = None, split: str | None = None, revision: str | None = None
) -> pa.RecordBatchReader:
    """Return the rows of a split of "hf:OWNER/NAME", which by default is the only one, or else train."""
    found = _find_subset(source, subset, revision)
    names = list(found if isinstance(found, datasets.DatasetDict) else found.splits)
    name = names[0] if split is None and len(names) == 1 else splits.find_split(names, split or "train")
    if name is None:
        remedy = f"choose with {option('split')} from: {format_names(names, 30)}"
        raise InputError(f"there is no {split or 'train'} split; {remedy}", source)
    if isinstance(found, datasets.DatasetDict):
        data = found[name]
    elif found.loader:
        data = _load(found, _download_split(found, name).values())
    else:
        raise InputError("the datasets library finds no table here, and a loading script is not run", source)
    return data.data.table.to_reader(max_chunksize=1024)  # the table is mapped from the cache, so it takes no memory


def _find_subset(source: str, subset: str | None, revision: str | None) -> RepoListing | datasets.DatasetDict:
    """List a subset's files or, without the hub, return the copy that the user's `load_dataset` has cached."""
    try:
        return list_subset(source, subset, revision)
    except Unreachable as unreachable:
        if revision:  # that cache does not tell revisions apart
            raise
        address = source.replace("hf:", "hf://datasets/", 1)
        try:
            cached = call_hub(lambda: datasets.load_dataset(address, subset), source, offline=True)
        except InputError as error:
            hint = f"; choose one of the cached subsets with {option('subset')}" * ("multiple" in str(error))
            raise Unreachable(f"{unreachable}{hint}") from None
    name = next(iter(cached.values())).config_name
    log.info("%s: the hub cannot be reached, so the cached copy of the subset %s is used.", source, name)
    return cached


def _download_split(listing: RepoListing, split: str) -> dict[str, Path]:
    """Return the local paths of a split's files, by the names that messages show."""
    files = listing.splits[split]
    if re.search("/partial[-/]", files[0]):
        log.warning("%s: the hub's Parquet copy holds only the first part of the %s split.", listing.source, split)
    with progress(f"Fetching {listing.source}"):
        return {
            f"{listing.source}/{file}": download(listing.repo, listing.commit, file, listing.is_offline)
            for file in files
        }


def _load(listing: RepoListing, paths: Collection[Path]) -> datasets.Dataset:
    """Load downloaded files with the options that `datasets` has for their repository."""

    def load() -> datasets.Dataset:
        options = dict(listing.loader_options)
        if "features" in options:
            options["features"] = datasets.Features.from_dict(options["features"])
        files = [glob.escape(str(path)) for path in paths]
        return datasets.load_dataset(listing.loader, data_files=files, split="train", **options)

    return call_hub(load, listing.source, offline=True)


def _unzip(files: dict[str, Path], split: str) -> dict[str, Path]:
    """Replace each zip archive by those of its members that name no other split."""
    unzipped = {name: path for name, path in files.items() if path.suffix != ".zip"}
    for name in [name for name in files if name not in unzipped]:
        folder = Path(call_hub(partial(datasets.DownloadManager().extract, str(files[name])), name))
        for member in splits.data_files(folder):
            if splits.find_split([splits.split_of(member) or split], split):
                unzipped[f"{name}/{member}"] = folder / member
    return unzipped
