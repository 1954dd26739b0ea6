"""Which files make up each split of a subset. `datasets` decides, except for a script's repository and raw files."""

import json
import re
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

import datasets
import huggingface_hub as hf

from tagger.corpus.corpus import format_names
from tagger.formats import splits
from tagger.formats.hub.card import Card
from tagger.formats.hub.client import NoSuchRevision, Unloadable, Unreachable, call_hub, download
from tagger.runtime.errors import InputError, option
from tagger.runtime.files import atomic_write
from tagger.runtime.notices import log

_PARQUET_BRANCH = "refs/convert/parquet"
_TABLE_LOADERS = ("parquet", "arrow", "json", "csv")
_TIMEOUT = 15  # seconds

SplitFiles = dict[str, list[str]]


@dataclass
class RepoListing:
    """A listing has the files of one subset of a repository. It is saved, for when the hub cannot be reached."""

    repo: str
    commit: str
    """For a script's repository, this commit is on the Parquet branch."""
    splits: SplitFiles = field(default_factory=dict)
    loader: str | None = None
    """`datasets` reads the files with this builder, such as json, or cannot read them."""
    loader_options: dict[str, Any] = field(default_factory=dict)
    config: str | None = None
    features: dict[str, Any] | None = None
    """They name the integer tags, and are as the card declares them."""
    label_file: str | None = None
    """This is the path of a downloaded label.json."""
    is_offline: bool = False

    @property
    def source(self) -> str:
        return f"hf:{self.repo}"


def list_subset(source: str, subset: str | None, revision: str | None) -> RepoListing:
    """Ask the hub for a subset's files, or else return its last answer."""
    repo = source.removeprefix("hf:")
    try:
        hf.utils.validate_repo_id(repo)
    except ValueError:
        raise InputError("a data set on the hub is named hf:OWNER/NAME", source) from None
    revision = revision or "main"
    folder = hf.cached_assets_path("seqtagger", repo, "subsets", assets_dir=hf.constants.HF_ASSETS_CACHE)

    def saved(name: str | None) -> Path:
        return folder / f"{quote(revision, safe='')}@{quote(name or '', safe='')}.json"

    try:
        listing = _list_on_hub(repo, subset, revision)
    except NoSuchRevision:
        raise InputError(f"there is no branch or commit {revision!r}", source) from None
    except Unreachable:
        if not saved(subset).is_file():
            raise
        log.info("%s: the hub cannot be reached, so the cached copy is used.", source)
        return replace(RepoListing(**json.loads(saved(subset).read_bytes())), is_offline=True)
    for name in {subset, subset or listing.config}:  # the default subset may be asked for by its name next
        with atomic_write(saved(name)) as file:
            file.write(json.dumps(asdict(listing)).encode())
    return listing


def _commit_and_files(repo: str, revision: str) -> tuple[str, list[str]]:
    def call() -> tuple[str, list[str]]:
        api = hf.HfApi()
        commit = str(api.dataset_info(repo, revision=revision, timeout=_TIMEOUT).sha)
        tree = api.list_repo_tree(repo, repo_type="dataset", revision=commit, recursive=True)
        return commit, sorted(entry.path for entry in tree if hasattr(entry, "size"))

    return call_hub(call, f"hf:{repo}")


def _list_on_hub(repo: str, subset: str | None, revision: str) -> RepoListing:
    commit, files = _commit_and_files(repo, revision)
    listing = RepoListing(repo, commit)
    source = listing.source
    card = call_hub(lambda: Card.read(repo, commit, files), source)
    has_script = f"{PurePosixPath(repo).name}.py" in files
    copies: dict[str, SplitFiles] = {}
    if revision == _PARQUET_BRANCH:
        copies = _parquet_copies(files)
    elif has_script and revision == "main":  # the Parquet branch follows main alone
        with suppress(NoSuchRevision):
            branch, converted = _commit_and_files(repo, _PARQUET_BRANCH)
            if copies := _parquet_copies(converted):
                listing.commit = branch

    if copies:
        subset = _choose_subset(list(copies), subset, source)
        listing.splits = copies[subset]
        listing.loader = "parquet"
    else:
        if card.configs:
            subset = listing.config = _choose_subset(list(card.configs), subset or card.default_subset, source)
        if not has_script:
            with suppress(Unloadable):
                call_hub(lambda: _fill_from_builder(listing), source)
        if listing.loader not in _TABLE_LOADERS:  # any suffix may hold columns, and datasets knows only a few
            listing.loader = listing.loader if listing.loader in ("text", "conll") else None
            listing.splits = call_hub(lambda: _raw_files(listing, card, files), source)
        if not card.configs:
            listing.splits = _subset_by_path(listing.splits, subset, source)
    if not listing.splits:
        remedy = ", nor a Parquet copy of them; a loading script is not run" if has_script else ""
        raise InputError(f"there are no data files here{remedy}", source)

    listing.features = listing.features or card.features_of(subset)
    label_files = [file for file in files if PurePosixPath(file).name == "label.json"]
    label_files = [file for file in label_files if subset in PurePosixPath(file).parts] or label_files
    listing.label_file = str(download(repo, commit, label_files[0])) if len(label_files) == 1 else None
    return listing


def _fill_from_builder(listing: RepoListing) -> None:
    """Fill in the files that `datasets` would load, and how it would load them."""
    address = f"hf://datasets/{listing.repo}"  # with its protocol, so that no local folder is taken for it
    with TemporaryDirectory() as empty:  # an older copy in the cache would hide a failure
        builder = datasets.load_dataset_builder(address, listing.config, revision=listing.commit, cache_dir=empty)
    config = builder.config
    root = f"{address}@{listing.commit}/"
    found = {str(split): files for split, files in config.data_files.items() if files}
    if not all(file.startswith(root) for files in found.values() for file in files):
        raise InputError("the card names data files outside the repository, which are not read", listing.source)
    listing.splits = {split: [file.removeprefix(root) for file in files] for split, files in found.items()}
    listing.loader = builder.info.builder_name
    listing.config = config.name

    defaults = type(config)()
    own = {each.name for each in fields(config)} - {each.name for each in fields(datasets.BuilderConfig)}
    changed = [name for name in own - {"features"} if getattr(config, name) != getattr(defaults, name)]
    listing.loader_options = {name: getattr(config, name) for name in changed}
    if builder.info.features:
        listing.features = listing.loader_options["features"] = builder.info.features.to_dict()


def _raw_files(listing: RepoListing, card: Card, files: list[str]) -> SplitFiles:
    """Sort files into splits by the card's patterns, or else by their names. If none names a split, all are train."""
    folder = card.folder(listing.config)
    found: SplitFiles = {}
    if patterns := card.patterns(listing.config):
        root = f"datasets/{listing.repo}@{listing.commit}/"
        for split, pattern in patterns:
            paths = hf.HfFileSystem().glob(root + PurePosixPath(folder, pattern).as_posix())
            for file in sorted({path.removeprefix(root) for path in paths}.intersection(files)):
                found.setdefault(split, []).append(file)
        return found
    files = [file for file in files if PurePosixPath(file).is_relative_to(folder)]
    files = [file for file in files if splits.may_hold_data(file.removesuffix(".zip"))]
    for file in [file for file in files if splits.split_of(file)] or files:
        found.setdefault(splits.split_of(file) or "train", []).append(file)
    return found


def _parquet_copies(files: list[str]) -> dict[str, SplitFiles]:
    """Sort the Parquet branch's files by subset and split.

    They lie in SUBSET/SPLIT/, where a large split is partial-SPLIT or SPLIT-part0, or are named SUBSET/NAME-SPLIT.
    """
    subsets: dict[str, SplitFiles] = {}
    for file in [file for file in files if file.endswith(".parquet") and "/" in file]:
        subset, *folders, name = file.split("/")
        if folders:
            split = re.sub(r"^partial-|-part\d+$", "", folders[-1])
        else:
            split = re.sub(r"(-\d+-of-\d+)?\.parquet$", "", name).rpartition("-")[2]
        subsets.setdefault(subset, {}).setdefault(split, []).append(file)
    return subsets


def _subset_by_path(found: SplitFiles, subset: str | None, source: str) -> SplitFiles:
    """Keep a subset's files where no card names them: those of en are en/train.json or train_en.json."""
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
    _choose_subset(subsets or ["default"], subset, source)
    own = {split: [file for file in files if names[file] == subset] for split, files in found.items()}
    return {split.removesuffix(f"_{subset}"): files for split, files in own.items() if files}


def _choose_subset(subsets: list[str], subset: str | None, source: str) -> str:
    subset = subset or ("default" if "default" in subsets else subsets[0] if len(subsets) == 1 else None)
    if subset is None or subset not in subsets:
        fault = "there are several subsets" if subset is None else f"there is no subset {subset!r}"
        raise InputError(f"{fault}; choose with {option('subset')} from: {format_names(sorted(subsets), 200)}", source)
    if len(subsets) > 1 or subset != "default":
        message = "%s: taking the subset %s, of %d at hand (choose with %s)."
        log.info(message, source, format_names([subset]), len(subsets), option("subset"))
    return subset
