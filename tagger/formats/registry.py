"""Every format, and the choice of one for an input or an output. `choices.FORMAT_MODULES` lists them."""

from collections.abc import Iterable
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from tagger.choices import FORMAT_MODULES
from tagger.corpus.corpus import Corpus
from tagger.formats.base.format import Format, Writer
from tagger.formats.base.source import ARCHIVE_SUFFIXES, ReadOptions, Source, open_source
from tagger.formats.tables.table import is_named_table
from tagger.runtime.errors import InputError, option
from tagger.runtime.files import PathLike, suffix_of, unpacked_name

_TEXT_SUFFIXES = (".xml", ".svg", ".yaml", ".yml", ".toml")
_UNWRITTEN_SUFFIXES = (
    *(".xlsx", ".xls", ".xlsm", ".ods", ".docx", ".doc", ".odt", ".rtf", *_TEXT_SUFFIXES),
    *(".orc", ".avro", ".pkl", ".pickle", ".npy", ".npz", ".h5", ".db", ".sqlite", ".ann", ".model"),
    *(*ARCHIVE_SUFFIXES, ".png", ".jpg"),
)
"""An output's name that ends in one of these promises a format that `tag` and `convert` do not write."""


def format_named(name: str) -> Format:
    return import_module(f"tagger.formats.{FORMAT_MODULES[name].name}").FORMAT


def all_formats() -> dict[str, Format]:
    return {name: format_named(name) for name in FORMAT_MODULES}


def recognise(source: Source) -> Format:
    """Return the format of an input. Every command judges it here."""
    for format in map(format_named, FORMAT_MODULES):
        if not (format.read_corpus or format.read_text or format.read_rows or format.read_tokens):
            continue
        if format.recognises(source) if format.recognises else source.suffix in format.suffixes:
            return format
    raise AssertionError("plain text recognises any input")


def editable_format(source: Source) -> Format:
    """Return the format whose editor reads all of an input, or refuse the input if there is none."""
    format = format_named("csv") if is_named_table(source) and not source.is_binary else recognise(source)
    if format.editor is None:
        name = next(name for name, each in all_formats().items() if each is format)
        is_text = not source.is_binary
        remedy = f"if this is plain text, say {option('format', 'text')}" if is_text else "save it as CSV or text"
        raise InputError(f"files of the format {name} cannot be redacted safely; {remedy}", source.name)
    return format


def check_same_format(source: Source, format: Format, output: PathLike) -> None:
    """Refuse a name for an edited copy of `source` that promises another format. Any text may be named .txt."""
    suffix = suffix_of(output)
    if format.is_edited_as_text:
        if suffix != ".txt" and (
            suffix in _UNWRITTEN_SUFFIXES or any(suffix in f.suffixes for f in all_formats().values())
        ):
            kind = format.suffixes[0][1:].upper()
            raise InputError(f"a {kind} is redacted only into text, so end the output's name in .txt", source.name)
        return
    promised = [each for name, each in all_formats().items() if suffix in each.suffixes and name != "text"]
    is_foreign = suffix in _UNWRITTEN_SUFFIXES and suffix not in _TEXT_SUFFIXES
    is_foreign &= not promised or source.suffix in format.suffixes  # One format reads both .xlsx and .ods.
    if suffix != source.suffix and (is_foreign or (promised and format not in promised)):
        raise InputError(f"a file is written back in its own format, so its output cannot be {suffix}", source.name)


def edited_name(name: Path) -> Path:
    """Return the name of a file's edited copy, which ends in .txt if that holds only its text."""
    as_text = any(format.is_edited_as_text and suffix_of(name) in format.suffixes for format in all_formats().values())
    return unpacked_name(name).with_suffix(".txt") if as_text else name


def read_source(source: Source) -> Corpus:
    """Read a corpus. That is never running text, so what no other format recognises is taken for columns."""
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
    """Return which of the formats `able` a file's name asks for, or None if it asks for none, as .txt does."""
    suffix = suffix_of(output)
    asked = next((name for name, format in all_formats().items() if suffix in format.suffixes), None)
    if asked in (able := list(able)):
        return asked
    if asked not in (None, "text") or suffix in _UNWRITTEN_SUFFIXES:
        usable = ", ".join(sorted({format_named(name).suffixes[0] for name in able}))
        raise InputError(f"{suffix} files are not written; end the name in one of {usable}", output)
    return None
