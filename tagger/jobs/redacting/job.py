"""Redacting texts and files. A file is held whole, since its last line may name somebody whom its first mentions."""

import codecs
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from io import BufferedReader, BytesIO
from pathlib import Path
from typing import IO, Any

from tagger.data.arrow import is_arrow
from tagger.data.strings import Strings
from tagger.formats.base.source import ReadOptions, Source, open_source
from tagger.formats.prose.html_text import html_pieces
from tagger.formats.prose.markdown import markdown_pieces
from tagger.formats.registry import OTHER_SUFFIXES, all_formats, recognise
from tagger.jobs.redacting.cells import Cells, Find, find_in_cells
from tagger.jobs.redacting.finding import Finder
from tagger.jobs.redacting.markup import redact_markup
from tagger.jobs.redacting.tables import redact_delimited, redact_json
from tagger.jobs.sources import open_output
from tagger.models import Tagger, load
from tagger.results.documents import texts_and_index
from tagger.runtime.errors import InputError, option
from tagger.runtime.files import PathLike, read_blocks, suffix_of
from tagger.text.split import as_strings


def _redact_text(source: bytes, find: Find) -> bytes:
    return find(Cells.of_documents(Strings.from_list([source.decode()]))).apply(source)


_REDACTORS: dict[str, Callable[[bytes, Find], bytes]] = {
    "text": _redact_text,
    "html": partial(redact_markup, html_pieces),
    "markdown": partial(redact_markup, markdown_pieces),
    "csv": redact_delimited,
    "jsonl": redact_json,
}
_BY_SUFFIX = {
    ".csv": "csv",
    ".tsv": "csv",
    ".json": "jsonl",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".feather": "arrow",
}
_ENCODED = (".eml", ".mbox", ".msg", ".rtf", ".xml", ".svg", ".mht", ".mhtml", ".ipynb", ".vcf", ".ics", ".ps")
"""Text in which a name may be spelled in ways that are not searched."""
_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def redact(
    model: Tagger | PathLike,
    text: Any,
    *,
    types: str | Iterable[str] | None = None,
    rules: Any = None,
    threshold: float | None = None,
    format: str = "text",
    lines: str = "auto",
) -> Any:
    """Replace people's names and the matches of the built-in rules by placeholders such as [PER 1]. Some names remain.

    `text` is a str, or a list, a pandas Series or an Arrow array of them, each a document, and the result is the same
    sort. `types` and `rules` add to what is replaced. `threshold` is the least probability for a word to go.
    `format` is text, html, markdown, csv or jsonl.
    """
    if format not in _REDACTORS:
        raise InputError(f"{option('format')} is one of {', '.join(_REDACTORS)}, and not {format!r}")
    finder = Finder(model if isinstance(model, Tagger) else load(model), types, rules, threshold, lines)
    find = partial(find_in_cells, finder)
    given, index = ([text], None) if isinstance(text, str) else texts_and_index(text)
    given = text.to_pylist() if is_arrow(given) else given
    texts = as_strings(given)
    if format == "text":
        redacted = find(Cells.of_documents(texts)).apply_to(texts).to_list()
    else:
        redacted = [_REDACTORS[format](each.encode(), find).decode() for each in texts.to_list()]
    results = [None if old is None else new for old, new in zip(given, redacted, strict=True)]
    if is_arrow(text):
        return sys.modules["pyarrow"].array(results, "large_string")
    if index is not None:
        return type(text)(results, index=index, name=text.name)
    return results[0] if isinstance(text, str) else results


@dataclass
class Redaction:
    """All that decides how files are redacted."""

    finder: Finder
    encoding: str | None = None
    format: str | None = None
    """By default, that of each file."""

    def settings(self) -> dict[str, Any]:
        digests = {"model": self.finder.model.digest(), "rules": self.finder.rules.digest}
        return vars(self) | {"finder": vars(self.finder) | digests}

    def output_name(self, name: Path) -> Path:
        return name

    def write(self, sources: Sequence[PathLike], output: PathLike | None = None) -> None:
        """Into one file, which appears whole or not at all, or else to standard output."""
        with open_output(output, sources) as stream:
            for path in sources:
                with open_source(path, ReadOptions(encoding=self.encoding)) as source:
                    try:
                        self._write(source, stream, output, is_alone=len(sources) == 1)
                    except InputError as error:
                        raise error if error.source else InputError(str(error), source.name) from None

    def _write(self, source: Source, stream: IO[bytes], output: PathLike | None, is_alone: bool) -> None:
        find = partial(find_in_cells, self.finder)
        raw = source.whole(read_blocks(source.file, source.name))
        source = replace(source, file=BufferedReader(BytesIO(raw)))
        format = self.format or _format_of(source)
        if not is_alone and format != "text":
            raise InputError(f"this needs an output of its own; name a folder with {option('output_dir')}")
        if output and suffix_of(output) != source.suffix and _promised(suffix_of(output)) not in (None, format):
            raise InputError(f"a file is written back in its own format, so its output cannot be {suffix_of(output)}")
        if format in ("parquet", "arrow"):
            from tagger.jobs.redacting.columnar import redact_arrow, redact_parquet

            if stream.isatty():
                raise InputError(f"{format} is not for a terminal; name a file with {option('output')}")
            (redact_parquet if format == "parquet" else redact_arrow)(replace(source, file=BytesIO(raw)), stream, find)
            return
        mark = next((mark for mark in _MARKS if raw.startswith(mark)), b"")
        text = b"".join(map(str.encode, source.pieces()))
        encoding = _MARKS.get(mark) or codecs.lookup(self.encoding or "utf-8").name.removesuffix("-sig")
        if encoding != "utf-8" and mark + text.decode().encode(encoding) != raw:
            raise InputError(f"this cannot be written back in {encoding} as it was; save it as UTF-8")
        redacted = _REDACTORS[format](text, find)
        stream.write(mark + (redacted if encoding == "utf-8" else redacted.decode().encode(encoding)))


def _promised(suffix: str) -> str | None:
    """The format that a name asks for, unless it is one that any text may have."""
    named = (name for name, format in all_formats().items() if suffix in format.suffixes and name != "text")
    is_foreign = suffix in OTHER_SUFFIXES and suffix not in (".yaml", ".yml", ".toml", *_ENCODED)
    return _BY_SUFFIX.get(suffix) or next(named, suffix if is_foreign else None)


def _format_of(source: Source) -> str:
    if source.suffix in _BY_SUFFIX:
        return _BY_SUFFIX[source.suffix]
    recognised = recognise(source)
    name = next(name for name, format in all_formats().items() if format is recognised)
    if name == "inline" and source.suffix not in _ENCODED:  # as text with placeholders in it looks
        return "text"
    if name == "excel":
        raise InputError("a workbook keeps text in comments, formulas and caches, so it is refused; save it as CSV")
    if name in ("parquet", "arrow") or (name in _REDACTORS and source.suffix not in _ENCODED):
        return name
    what = source.suffix if source.suffix in _ENCODED else name
    raise InputError(f"{what} cannot be redacted safely; if this is plain text, say {option('format', 'text')}")
