"""From what the user names (a file, a folder, a hub corpus or a data set) to a corpus."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from tagger.corpus.corpus import Corpus, format_count, format_names
from tagger.corpus.origin import report_problems
from tagger.formats import splits
from tagger.formats.base.plausibility import check_corpus
from tagger.formats.base.source import ReadOptions
from tagger.formats.base.token_table import NoSpans
from tagger.formats.folders import read_folder
from tagger.formats.passages import is_on_hub
from tagger.formats.records.corpora import parse_dataset
from tagger.formats.registry import read_file
from tagger.runtime.errors import InputError, option
from tagger.runtime.notices import log, progress

_SLOW_TO_READ = 1 << 22  # bytes


def read(
    source: Any,
    *,
    split: str | None = None,
    subset: str | None = None,
    revision: str | None = None,
    token_column: str | int | None = None,
    tag_column: str | int | None = None,
    label_names: str | Sequence[str] | None = None,
    sheet: str | None = None,
    delimiter: str | None = None,
    header: int | str | None = None,
    encoding: str | None = None,
    lang: str | None = None,
    default_split: str = "train",
) -> Corpus:
    """Read a file, a folder, "hf:OWNER/NAME" or a `datasets.Dataset`, working out its layout and tag scheme.

    A column is a name, or a number from 1. `label_names` names the tags 0, 1, 2 and so on. `lang` picks the
    tokeniser for text with character spans. Of a source with several splits only `split` is read, or else
    `default_split`. A table's `delimiter` is a character, and its `header` is a row's number from 1, or "none".
    """
    options = ReadOptions(
        token_column,
        tag_column,
        encoding,
        lang or "en",
        sheet=sheet,
        delimiter=delimiter,
        header=header,
        label_names=_label_names(label_names),
    )
    if isinstance(source, str) and not source:  # a Path would take it for the current folder
        raise InputError("the name of the corpus is empty")
    if is_on_hub(source):
        from tagger.formats.hub import read_hub

        corpus = read_hub(source, subset, split or default_split, revision, options)
    elif not isinstance(source, str | os.PathLike):
        corpus = _read_dataset(source, split or default_split, options)
    elif Path(source).is_dir():
        corpus = read_folder(Path(source, subset or ""), split, default_split, options)
    else:
        if split:
            log.warning("%s is a single file, so all of it is read, not only a %s split.", source, split)
        with progress(f"Reading {source}") if Path(source).stat().st_size > _SLOW_TO_READ else nullcontext():
            corpus = read_file(Path(source), os.fspath(source), options)
    if corpus.origins[0].is_export and corpus.scheme and not corpus.tag_set.types:
        raise NoSpans("no text here has a labelled span", corpus.sources[0])
    check_corpus(corpus, tags_were_named=tag_column is not None)
    _report(corpus)
    return corpus


def as_corpus(data: Any, tags: Any = None, default_split: str = "train") -> Corpus:
    """A corpus to train or score on: one as it is, anything that `read` takes, or sentences with their tags."""
    if tags is not None:
        corpus = Corpus.of(data, tags)
    elif isinstance(data, Corpus):
        corpus = data
    elif isinstance(data, str | os.PathLike) or type(data).__module__.startswith("datasets."):
        corpus = read(data, default_split=default_split)
    else:
        raise InputError("give the sentences' tags as well, or a corpus from tagger.read")
    corpus.check_outside_tag()
    return corpus


def _label_names(given: str | Sequence[str] | None) -> dict[int, str] | None:
    """From a list, or from one string with commas."""
    if given is None:
        return None
    names = given.split(",") if isinstance(given, str) else list(given)
    if isinstance(given, dict | set) or not names or not all(isinstance(n, str) and n.strip() for n in names):
        raise InputError(
            f"{option('label_names')} takes the names of the tags 0, 1, 2 and so on, such as O,B-PER,I-PER"
        )
    return dict(enumerate(name.strip() for name in names))


def _read_dataset(data: Any, split: str, options: ReadOptions, name: str = "the data set") -> Corpus:
    from datasets import Dataset, DatasetDict

    if isinstance(data, DatasetDict):
        return splits.read_split(list(data), split, lambda s: _read_dataset(data[s], s, options, f"split {s}"), name)
    if not isinstance(data, Dataset):
        raise InputError(f"expected a path, hf:OWNER/NAME or a datasets.Dataset, not {type(data).__name__}")
    return parse_dataset(data, name, options).corpus(options.tag_column)


def _report(corpus: Corpus) -> None:
    first = corpus.origins[0]
    more = len(corpus.origins) - 1
    others = [name for name in corpus.layers if name != corpus.column]
    log.info(
        "Read %s: %s, %s, %s from column %s%s.",
        format_names([first.name]) + (f" and {more:,} more" if more else ""),
        format_count(len(corpus), "sentence"),
        format_count(len(corpus.lines), "token"),
        f"spans ({corpus.scheme})" if corpus.scheme else format_count(len(corpus.tags.names), "tag"),
        format_names([str(corpus.column)]),
        f" ({option('tag_column')} takes another: {format_names(others)})" if others else "",
    )
    report_problems(corpus.origins)
