"""Which files make up each split of a subset. `datasets` decides, except for a script's repository and raw files."""

import json
import re
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

import datasets
import huggingface_hub as hf
from datasets.data_files import DataFilesDict, sanitize_patterns
from datasets.info import DatasetInfosDict
from datasets.naming import camelcase_to_snakecase
from datasets.utils.metadata import MetadataConfigs

from tagger.corpus.corpus import format_names
from tagger.formats import splits
from tagger.formats.hub.client import NoSuchRevision, Unloadable, Unreachable, ask, fetch
from tagger.runtime.errors import InputError, option
from tagger.runtime.files import atomic_write
from tagger.runtime.notices import log

PREPARED = "prepared"
"""In place of a loader, where the files are the local Arrow files that `datasets.load_dataset` left."""

_PARQUET_BRANCH = "refs/convert/parquet"
_TABLE_LOADERS = ("parquet", "arrow", "json", "csv")
_TIMEOUT = 15  # seconds

Splits = dict[str, list[str]]
"""The files of each split."""


@dataclass
class RepoListing:
    """One subset of a repository. It is kept on disk, for when the hub cannot be reached."""

    repo: str
    commit: str
    """The one that holds the files, which for a script is on the Parquet branch."""
    splits: Splits = field(default_factory=dict)
    loader: str | None = None
    """What `datasets` reads the files with, such as json. None where it cannot."""
    config: str | None = None
    """The name under which the card sets the loader's options."""
    features: dict[str, Any] | None = None
    """As the card declares them."""
    label_file: str | None = None
    """The local copy of a label.json."""
    is_offline: bool = False
    """Whether the hub has just failed to answer."""

    @property
    def source(self) -> str:
        return f"hf:{self.repo}"

    @property
    def address(self) -> str:
        """With its protocol, so that a local folder of the same name is not taken for it."""
        return f"hf://datasets/{self.repo}"

    @property
    def root(self) -> str:
        return f"{self.address}@{self.commit}"

    def check_online(self) -> None:
        """Before anything is fetched, since a client before 1.0 would keep trying for minutes."""
        if self.is_offline:
            raise Unreachable("this split is not in the cache, and the hub cannot be reached", self.source)


def list_subset(source: str, subset: str | None, revision: str | None) -> RepoListing:
    repo = source.removeprefix("hf:")
    try:
        hf.utils.validate_repo_id(repo)
    except ValueError:
        raise InputError("a data set on the hub is named hf:OWNER/NAME", source) from None
    folder = hf.cached_assets_path("seqtagger", repo, "subsets", assets_dir=hf.constants.HF_ASSETS_CACHE)

    def kept(name: str | None) -> Path:
        return folder / f"{quote(revision or 'main', safe='')}@{quote(name or '', safe='')}.json"

    try:
        listing = _from_hub(repo, subset, revision or "main")
    except NoSuchRevision:
        raise InputError(f"there is no branch or commit {revision or 'main'!r}", source) from None
    except Unreachable:
        if kept(subset).is_file():
            listing = RepoListing(**json.loads(kept(subset).read_bytes()))
        elif not revision and (prepared := _prepared_by_datasets(repo)):
            listing = RepoListing(repo, "", prepared[_choose(list(prepared), subset, source)], PREPARED)
        else:
            raise
        log.info("%s: the hub cannot be reached, so the cached copy is used.", source)
        return replace(listing, is_offline=True)
    for name in {subset, subset or listing.config}:  # the default subset may be asked for by its name next
        with atomic_write(kept(name)) as file:
            file.write(json.dumps(asdict(listing)).encode())
    return listing


def _commit_and_files(repo: str, revision: str) -> tuple[str, list[str]]:
    def call() -> tuple[str, list[str]]:
        api = hf.HfApi()
        commit = str(api.dataset_info(repo, revision=revision, timeout=_TIMEOUT).sha)
        tree = api.list_repo_tree(repo, repo_type="dataset", revision=commit, recursive=True)
        return commit, sorted(entry.path for entry in tree if hasattr(entry, "size"))

    return ask(call, f"hf:{repo}")


def _from_hub(repo: str, subset: str | None, revision: str) -> RepoListing:
    commit, files = _commit_and_files(repo, revision)
    listing = RepoListing(repo, commit)
    source = listing.source
    configs, infos = ask(lambda: _read_card(listing, files), source)
    has_script = f"{PurePosixPath(repo).name}.py" in files
    copies: dict[str, Splits] = {}
    if revision == _PARQUET_BRANCH:
        copies = _parquet_copies(files)
    elif has_script and revision == "main":  # the Parquet branch follows main alone
        with suppress(NoSuchRevision):
            branch, converted = _commit_and_files(repo, _PARQUET_BRANCH)
            if copies := _parquet_copies(converted):
                listing.commit = branch

    if copies:
        subset = _choose(list(copies), subset, source)
        listing.splits = copies[subset]
        listing.loader = "parquet"
    else:
        if configs:
            subset = listing.config = _choose(list(configs), subset or configs.get_default_config_name(), source)
        if not has_script:
            with suppress(Unloadable):
                ask(lambda: _resolve(listing), source)
        if listing.loader not in _TABLE_LOADERS:  # any suffix may hold columns, and datasets knows only a few
            listing.loader = listing.loader if listing.loader in ("text", "conll") else None
            listing.splits = ask(lambda: _raw_files(listing, configs.get(subset, {}), files), source)
        if not configs:
            listing.splits = _narrowed(listing.splits, subset, source)
    if not listing.splits:
        remedy = ", nor a Parquet copy of them; a loading script is not run" if has_script else ""
        raise InputError(f"there are no data files here{remedy}", source)

    info = infos.get(subset or "default") or (next(iter(infos.values())) if len(infos) == 1 >= len(configs) else None)
    if info and info.features:
        listing.features = listing.features or info.features.to_dict()
    label_files = [file for file in files if PurePosixPath(file).name == "label.json"]
    label_files = [file for file in label_files if subset in PurePosixPath(file).parts] or label_files
    listing.label_file = str(fetch(repo, commit, label_files[0])) if len(label_files) == 1 else None
    return listing


def _read_card(listing: RepoListing, files: list[str]) -> tuple[MetadataConfigs, DatasetInfosDict]:
    """Its subsets, and their features, which older repositories keep in a file of their own."""
    card = hf.DatasetCardData()
    if "README.md" in files:
        card = hf.DatasetCard.load(fetch(listing.repo, listing.commit, "README.md")).data
    infos = DatasetInfosDict()
    if "dataset_infos.json" in files:
        older = json.loads(fetch(listing.repo, listing.commit, "dataset_infos.json").read_bytes())
        infos.update({name: datasets.DatasetInfo.from_dict(info) for name, info in older.items()})
    infos.update(DatasetInfosDict.from_dataset_card_data(card))
    return MetadataConfigs.from_dataset_card_data(card), infos


def _resolve(listing: RepoListing) -> None:
    """Fill in what `datasets` would load. An empty cache keeps it from hiding a failure behind an older copy."""
    with TemporaryDirectory() as empty:
        builder = datasets.load_dataset_builder(
            listing.address, listing.config, revision=listing.commit, cache_dir=empty
        )
        listing.splits = _within(listing, builder.config.data_files)
        listing.loader = builder.name
        listing.config = builder.config.name
        listing.features = builder.info.features and builder.info.features.to_dict()


def _within(listing: RepoListing, found: DataFilesDict) -> Splits:
    root = listing.root + "/"
    if not all(file.startswith(root) for files in found.values() for file in files):
        raise InputError("the card names data files outside the repository, which are not read", listing.source)
    return {str(split): [file.removeprefix(root) for file in files] for split, files in found.items() if files}


def _raw_files(listing: RepoListing, config: dict[str, Any], files: list[str]) -> Splits:
    """By the card's patterns, or else as in a local folder. Without any named split, all is for training."""
    folder = config.get("data_dir", "").strip("/")
    if config.get("data_files"):
        patterns = sanitize_patterns(config["data_files"])
        return _within(listing, DataFilesDict.from_patterns(patterns, f"{listing.root}/{folder}".rstrip("/")))
    files = [file for file in files if PurePosixPath(file).is_relative_to(folder)]
    files = [file for file in files if splits.may_hold_data(file.removesuffix(".zip"))]
    found: Splits = {}
    for file in [file for file in files if splits.split_of(file)] or files:
        found.setdefault(splits.split_of(file) or "train", []).append(file)
    return found


def _parquet_copies(files: list[str]) -> dict[str, Splits]:
    """They lie in SUBSET/SPLIT/, or in older copies are named SUBSET/NAME-SPLIT."""
    subsets: dict[str, Splits] = {}
    for file in [file for file in files if file.endswith(".parquet") and "/" in file]:
        subset, *folders, name = file.split("/")
        split = folders[0] if folders else _split_in(name)
        subsets.setdefault(subset, {}).setdefault(split, []).append(file)
    return subsets


def _split_in(name: str) -> str:
    """Of a file that `datasets` wrote, such as name-train-00000-of-00002.arrow."""
    return re.sub(r"-\d+-of-\d+$", "", PurePosixPath(name).stem).rpartition("-")[2]


def _narrowed(found: Splits, subset: str | None, source: str) -> Splits:
    """Without a card, a subset is what sets some files' paths apart, as en does in en/train.json or train_en.json."""
    stems = {
        file: re.sub(r"(-\d+-of-\d+[^/]*|[-_]?\d*(\.[^/.]+)?(\.(gz|bz2|xz|zip))?)$", "", file)
        for files in found.values()
        for file in files
    }
    words = {
        file: [word for word in re.split(r"[/_.-]", stem) if word and not splits.is_split_word(word)]
        for file, stem in stems.items()
    }
    shared = set.intersection(*map(set, words.values())) if words else set()
    names = {file: "_".join(word for word in own if word not in shared) for file, own in words.items()}
    subsets = sorted(set(names.values()) - {""})
    if subset in (None, "default"):
        if subsets and any(len({names[file] for file in files}) > 1 for files in found.values()):
            message = "%s: files of several names are read together; %s takes only one of: %s."
            log.info(message, source, option("subset"), format_names(subsets))
        return found
    _choose(subsets or ["default"], subset, source)
    own = {split: [file for file in files if names[file] == subset] for split, files in found.items()}
    return {split.removesuffix(f"_{subset}"): files for split, files in own.items() if files}


def _choose(subsets: list[str], subset: str | None, source: str) -> str:
    subset = subset or ("default" if "default" in subsets else subsets[0] if len(subsets) == 1 else None)
    if subset is None or subset not in subsets:
        fault = "there are several subsets" if subset is None else f"there is no subset {subset!r}"
        raise InputError(f"{fault}; choose with {option('subset')} from: {format_names(sorted(subsets), 200)}", source)
    if len(subsets) > 1 or subset != "default":
        message = "%s: taking the subset %s, of %d at hand (choose with %s)."
        log.info(message, source, format_names([subset]), len(subsets), option("subset"))
    return subset


def _prepared_by_datasets(repo: str) -> dict[str, Splits]:
    owner, slash, name = repo.rpartition("/")
    return prepared_in(
        Path(datasets.config.HF_DATASETS_CACHE, owner + "___" * bool(slash) + camelcase_to_snakecase(name))
    )


def prepared_in(folder: Path) -> dict[str, Splits]:
    """The Arrow files that `datasets.load_dataset` left in a data set's cache, in the latest copy of each subset."""
    subsets = {}
    for info in sorted(folder.glob("*/*/*/dataset_info.json"), key=lambda path: path.stat().st_mtime):
        found: Splits = {}
        for file in sorted(info.parent.glob("*.arrow")):
            if not file.name.startswith("cache-"):  # those are results of `map`
                found.setdefault(_split_in(file.name), []).append(str(file.absolute()))
        if found and not info.parent.name.endswith(".incomplete"):
            subsets[info.parts[-4]] = found
    return subsets
