"""Every format, and the choice of one for an input or an output. `choices.FORMAT_MODULES` lists them."""

from collections.abc import Iterable
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from tagger.choices import FORMAT_MODULES
from tagger.corpus.corpus import Corpus
from tagger.formats.base.format import Format, Writer
from tagger.formats.base.source import ARCHIVE_SUFFIXES, ReadOptions, Source, open_source
from tagger.runtime.errors import InputError
from tagger.runtime.files import PathLike, suffix_of

OTHER_SUFFIXES = (
    *(".xlsx", ".xls", ".xlsm", ".ods", ".docx", ".doc", ".odt", ".rtf", ".pdf", ".xml", ".yaml", ".yml", ".toml"),
    *(".feather", ".orc", ".avro", ".pkl", ".pickle", ".npy", ".npz", ".h5", ".db", ".sqlite", ".ann", ".model"),
    *(*ARCHIVE_SUFFIXES, ".png", ".jpg", ".svg"),
)
"""Suffixes that promise a format which is not among ours."""


def format_named(name: str) -> Format:
    return import_module(f"tagger.formats.{FORMAT_MODULES[name].name}").FORMAT


def all_formats() -> dict[str, Format]:
    return {name: format_named(name) for name in FORMAT_MODULES}


def recognise(source: Source) -> Format:
    """The format of an input, for every command."""
    for format in map(format_named, FORMAT_MODULES):
        if not (format.read_corpus or format.read_text or format.read_rows or format.read_tokens):
            continue
        if format.recognises(source) if format.recognises else source.suffix in format.suffixes:
            return format
    raise AssertionError("plain text recognises any input")


def read_source(source: Source) -> Corpus:
    """As a corpus. That is never running text, so what no other format recognises is taken for columns."""
    source.options = replace(source.options, tokenised=True)
    read = recognise(source).read_corpus
    if read is None:
        raise InputError("files of this format can be tagged, but hold no tags to read", source.name)
    return read(source).corpus(source.options.tag_column)


def read_file(path: Path, name: str, options: ReadOptions) -> Corpus:
    with open_source(path, options, name) as source:
        return read_source(source)


def writers() -> dict[str, Writer]:
    return {name: format.writer for name, format in all_formats().items() if format.writer}


def output_format(output: PathLike, able: Iterable[str]) -> str | None:
    """Which of the formats `able` a file's name asks for. None if it asks for nothing, as .txt and .out do."""
    suffix = suffix_of(output)
    asked = next((name for name, format in all_formats().items() if suffix in format.suffixes), None)
    if asked in (able := list(able)):
        return asked
    if asked not in (None, "text") or suffix in OTHER_SUFFIXES:
        usable = ", ".join(sorted({format_named(name).suffixes[0] for name in able}))
        raise InputError(f"{suffix} files are not written; end the name in one of {usable}", output)
    return None
