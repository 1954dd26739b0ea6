"""Some options for reading apply to some sources only, and are refused where they would have no effect."""

from collections.abc import Mapping
from pathlib import Path

from tagger.corpus.origin import Origin
from tagger.formats.base.source import TABLE_SUFFIXES
from tagger.formats.passages import is_on_hub
from tagger.formats.prose.markdown import MARKDOWN_SUFFIXES
from tagger.formats.records.excel import WORKBOOK_SUFFIXES
from tagger.formats.registry import format_named
from tagger.runtime.errors import InputError, option
from tagger.runtime.files import PathLike, suffix_of

SCOPES = {
    **dict.fromkeys(["split", "subset"], "a data set on the hub, or a labelled corpus in a folder"),
    "revision": "a data set on the hub",
    "label_names": "tags that are integers",
    "sheet": "a workbook",
    "delimiter": "a table in a text file",
    "header": "a table in a text file or a workbook",
    "encoding": "a text file",
    "offsets": "spans that are given by their offsets",
}
"""The readers themselves refuse a column that they lack."""


def refuse_unusable(options: Mapping[str, object], usable: set[str], source: str | None = None) -> None:
    for name, scope in SCOPES.items():
        if options.get(name) is not None and name not in usable:
            raise InputError(f"{option(name)} applies only to {scope}; leave it out", source)


def options_for_name(path: PathLike) -> set[str]:
    """Return the options that may apply to an input, so far as its name tells."""
    if is_on_hub(path):
        return {"split", "subset", "revision"}
    if (suffix := suffix_of(path)) in WORKBOOK_SUFFIXES:
        return {"sheet", "header"}
    if suffix in _suffixes_of("parquet", "arrow", "docbin", "pdf", "word"):
        return set()
    is_marked_up = suffix in (*_suffixes_of("jsonl", "html"), *MARKDOWN_SUFFIXES)
    return {"encoding"} if is_marked_up else {"encoding", "delimiter", "header"}


def _suffixes_of(*formats: str) -> list[str]:
    return [suffix for name in formats for suffix in format_named(name).suffixes]


def options_for_origin(origin: Origin) -> set[str]:
    """Return the options that apply to a file of a corpus, whose layout is known."""
    usable = options_for_name(Path(origin.name)) if origin.unit == "line" else set()
    has_cells = not origin.layout.startswith(("JSON", "word", "Web", "character", "token"))
    if not has_cells and suffix_of(origin.name) not in (*TABLE_SUFFIXES, *WORKBOOK_SUFFIXES):
        usable -= {"delimiter", "header"}
    if " spans" in origin.layout and "inline" not in origin.layout:
        usable.add("offsets")
    return usable
