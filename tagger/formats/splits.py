"""Named splits: telling them from file names, and taking only the one that is needed."""

import re
from collections.abc import Callable, Collection
from pathlib import Path, PurePosixPath

from tagger.corpus.corpus import Corpus, format_names
from tagger.formats.base.token_table import Unlabelled
from tagger.runtime.errors import InputError, option
from tagger.runtime.files import suffix_of

_SPLIT_SYNONYMS = {
    **dict.fromkeys(("train", "training", "trn"), "train"),
    **dict.fromkeys(("dev", "devel", "development", "val", "valid", "validation", "testa"), "dev"),
    **dict.fromkeys(("test", "testing", "tst", "testb", "eval", "evaluation", "heldout", "holdout"), "test"),
}
_METADATA = re.compile(
    r"(readme|licen[cs]e|changelog|contributing|citation|labels?|stats|state|dataset_(dict|infos?))(\.\w+)?", re.I
)
_NO_CORPUS_SUFFIXES = {
    *(".md", ".rst", ".html", ".pdf", ".log", ".py", ".ipynb", ".sh", ".toml", ".yaml", ".yml", ".cfg", ".xml"),
    *(".model", ".zip", ".tar", ".png", ".jpg", ".bak", ".lock", ".conf"),
}
STANDOFF_SUFFIXES = (".ann", ".a1")
"""These files hold the spans of the .txt file beside them."""


def may_hold_data(path: str) -> bool:
    """Return whether a file of a folder or repository could be part of the corpus."""
    parts = PurePosixPath(path).parts
    hidden = any(part.startswith((".", "__", "~")) for part in parts) or path.endswith("~")
    return not (hidden or _METADATA.fullmatch(parts[-1]) or suffix_of(path) in _NO_CORPUS_SUFFIXES)


def data_files(folder: Path) -> list[str]:
    """Return the relative paths of the files that could be part of a folder's corpus."""
    paths = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    found = [path for path in paths if may_hold_data(path)]
    return found or [path for path in paths if may_hold_data(path.removesuffix(".xml"))]  # XML is mostly metadata


def without_companions(files: list[str]) -> list[str]:
    """Leave out the texts beside standoff files, which are read through those or were never annotated."""
    folders = {PurePosixPath(file).parent for file in files if file.endswith(STANDOFF_SUFFIXES)}
    return [
        file for file in files if not (file.endswith((".txt", ".a2", ".rel")) and PurePosixPath(file).parent in folders)
    ]


def corpus_files(folder: Path) -> list[str]:
    """Return the files that some command reads. Beside a training split, those that name no split never are."""
    files = data_files(folder)
    named = {file: split for file in files if (split := split_of(file))}
    return list(named) if find_split(named.values(), "train") else files


def _words_of(path: str) -> list[str]:
    return re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+", path)


def split_of(path: str) -> str | None:
    """Return the split that a relative path names, as it spells it. The file's name counts before its folders'."""
    for part in reversed(PurePosixPath(path).parts):
        words = [re.sub("(set|data)$", "", word.lower()) for word in _words_of(part)]
        if any(word in _SPLIT_SYNONYMS for word in words):
            return "-".join(dict.fromkeys(filter(is_split_word, words)))
    return None


def is_split_word(word: str) -> bool:
    return word.lower() in _SPLIT_SYNONYMS


def find_split(names: Collection[str], wanted: str) -> str | None:
    """Return the wanted name, or else the first that means the same, such as validation for dev."""
    meaning = _SPLIT_SYNONYMS.get(wanted.lower(), wanted)
    return wanted if wanted in names else next((name for name in names if _SPLIT_SYNONYMS.get(name) == meaning), None)


def read_split(names: Collection[str], wanted: str, read_one: Callable[[str], Corpus], source: str) -> Corpus:
    """Read the wanted split, or say which others have labels."""
    found = find_split(names, wanted)
    fault = f"there is no {wanted} split"
    if found:
        try:
            return read_one(found)
        except Unlabelled as error:
            fault = f"the {found} split has no labels ({error})"
    usable = [name for name in names if name != found and _is_usable(name, read_one)]
    remedy = (
        f"choose with {option('split')} from: {format_names(usable, 30)}"
        if usable
        else "no other split can be used either"
    )
    raise InputError(f"{fault}; {remedy}", source)


def _is_usable(name: str, read_one: Callable[[str], Corpus]) -> bool:
    try:
        read_one(name)
    except InputError:
        return False
    return True
