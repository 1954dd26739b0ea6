"""Reading what the user names (a file, a folder, a hub corpus or a data set) as a corpus."""

import os
from collections.abc import Collection, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union

from tagger.corpus.corpus import Corpus, format_count, format_names
from tagger.corpus.origin import report_problems
from tagger.corpus.schemes import type_of
from tagger.corpus.spellings import spelling_key
from tagger.formats import splits
from tagger.formats.annotated.offsets import parse_convention
from tagger.formats.base.plausibility import check_corpus
from tagger.formats.base.source import ReadOptions
from tagger.formats.base.token_table import NoSpans
from tagger.formats.folders import read_folder
from tagger.formats.passages import is_on_hub
from tagger.formats.records.corpora import read_dataset
from tagger.formats.registry import read_file
from tagger.formats.scopes import options_for_origin, refuse_unusable
from tagger.runtime.errors import InputError, option
from tagger.runtime.files import PathLike
from tagger.runtime.notices import log, progress

if TYPE_CHECKING:
    import datasets

_SLOW_TO_READ = 1 << 22  # bytes


def read(
    source: Union[PathLike, "datasets.Dataset", "datasets.DatasetDict"],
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
    offsets: str | None = None,
    lang: str | None = None,
    default_split: str = "train",
) -> Corpus:
    """Read a file, a folder, "hf:OWNER/NAME" or a `datasets.Dataset`, working out its layout and tag scheme.

    A column is a name, or a number from 1. `label_names` names the tags 0, 1, 2 and so on. `lang` picks the
    tokeniser for text with character spans. Of a source with several splits only `split` is read, or else
    `default_split`. A table's `delimiter` is a character, and its `header` is a row's number from 1, or "none".
    `offsets` says how spans' offsets are counted, such as "utf-16" or "bytes,inclusive". An option that does not
    apply to the source is refused.
    """
    options = dict(locals())  # Nothing but the arguments is defined yet.
    return read_corpora([options.pop("source")], **options)[0]


def read_corpora(sources: Sequence[Any], shared: Collection[str] = (), **options: Any) -> list[Corpus]:
    """Read several sources under one set of the options of `read`, and refuse an option that applies to none.

    The options named in `shared` are not refused, since the caller has other inputs that they may be meant for.
    """
    given = {name: value for name, value in options.items() if value is not None}
    corpora = [_read_source(source, **given) for source in sources]
    check_options(sources, corpora, {name: value for name, value in given.items() if name not in shared})
    for corpus in corpora:
        _report(corpus)
    return corpora


def check_options(sources: Sequence[Any], corpora: list[Corpus], options: dict[str, Any]) -> None:
    """Refuse an option that had no say in how any of the sources became its corpus."""
    usable = {"split"}  # A source without splits is read whole, with a warning.
    for source, corpus in zip(sources, corpora, strict=True):
        usable.update(*map(options_for_origin, corpus.origins))
        if is_on_hub(source):
            usable |= {"subset", "revision"}
        elif isinstance(source, str | os.PathLike) and Path(source).is_dir():
            usable.add("subset")
        if (names := options.get("label_names")) is not None and _has_any_type(corpus, _parse_label_names(names)):
            usable.add("label_names")
    if corpora:
        refuse_unusable(options, usable, corpora[0].sources[0])


def as_corpus(data: Any, tags: Any = None, default_split: str = "train") -> Corpus:
    """Return a corpus to train or score on, given one, anything that `read` takes, or sentences with their tags."""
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


def _read_source(
    source: Any,
    split: str | None = None,
    subset: str | None = None,
    revision: str | None = None,
    default_split: str = "train",
    label_names: str | Sequence[str] | None = None,
    offsets: str | None = None,
    **reading: Any,
) -> Corpus:
    names = None if label_names is None else _parse_label_names(label_names)
    options = ReadOptions(label_names=names, offsets=None if offsets is None else parse_convention(offsets), **reading)
    if isinstance(source, str) and not source:  # a Path would take it for the current folder
        raise InputError("the name of the corpus is empty")
    if is_on_hub(source):
        from tagger.formats.hub import read_hub

        corpus = read_hub(source, subset, split or default_split, revision, options)
    elif not isinstance(source, str | os.PathLike):
        corpus = _read_loaded(source, split, default_split, options)
    elif Path(source).is_dir():
        corpus = read_folder(Path(source, subset or ""), split, default_split, options)
    else:
        if split:
            log.warning("%s is a single file, so all of it is read, not only a %s split.", source, split)
        with progress(f"Reading {source}") if Path(source).stat().st_size > _SLOW_TO_READ else nullcontext():
            corpus = read_file(Path(source), os.fspath(source), options)
    if corpus.origins[0].is_export and corpus.scheme and not corpus.tag_set.types:
        raise NoSpans("no text here has a labelled span", corpus.sources[0])
    check_corpus(corpus, tags_were_named=options.tag_column is not None)
    return corpus


def _has_any_type(corpus: Corpus, names: dict[int, str]) -> bool:
    known = {spelling_key(type_of(tag), has_spans=True) for tag in names.values()}
    return any(spelling_key(type_of(tag), has_spans=True) in known for tag in corpus.written.names if tag != "O")


def _parse_label_names(given: str | Sequence[str]) -> dict[int, str]:
    """Number the names in a list, or in one string with commas."""
    names = given.split(",") if isinstance(given, str) else list(given)
    if isinstance(given, dict | set) or not names or not all(isinstance(n, str) and n.strip() for n in names):
        raise InputError(
            f"{option('label_names')} takes the names of the tags 0, 1, 2 and so on, such as O,B-PER,I-PER"
        )
    return dict(enumerate(name.strip() for name in names))


def _read_loaded(data: Any, split: str | None, default_split: str, options: ReadOptions) -> Corpus:
    from datasets import Dataset, DatasetDict

    name = "the data set"
    if isinstance(data, DatasetDict):
        wanted = split or default_split
        return splits.read_split(data, wanted, lambda each: read_dataset(data[each], f"split {each}", options), name)
    if not isinstance(data, Dataset):
        raise InputError(f"expected a path, hf:OWNER/NAME or a datasets.Dataset, not {type(data).__name__}")
    if split:
        log.warning("This is a single Dataset, so all of it is read, not only a %s split.", split)
    return read_dataset(data, name, options)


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
