"""`tagger.redact`, which takes texts in memory."""

import sys
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path
from typing import Any, TypeVar, cast

from tagger.choices import RedactedFormat
from tagger.data.arrays import batches, offsets_of
from tagger.data.arrow import is_arrow
from tagger.data.strings import Strings
from tagger.features.rules.ignoring import IgnoreLike
from tagger.formats.base.editor import FieldBatch
from tagger.formats.base.source import ReadOptions, Source
from tagger.formats.registry import format_named
from tagger.jobs.redacting.checking import OutputCheck
from tagger.jobs.redacting.fields import FieldRedactor
from tagger.jobs.redacting.files import redact_source
from tagger.jobs.redacting.finding import Finder
from tagger.models import Tagger, load
from tagger.models.inputs import RulesLike, TextsLike, texts_and_index
from tagger.runtime.errors import InputError, option
from tagger.runtime.files import PathLike
from tagger.runtime.spool import Spool
from tagger.text.split import as_strings

Texts = TypeVar("Texts", bound=str | TextsLike)
_BATCH_SIZE = 1 << 20  # bytes


def redact(
    model: Tagger | PathLike,
    text: Texts,
    *,
    types: str | Iterable[str] | None = None,
    rules: RulesLike | None = None,
    ignore: IgnoreLike | None = None,
    key: bytes | PathLike | None = None,
    threshold: float | None = None,
    format: str = "text",
    lines: str = "auto",
    delimiter: str | None = None,
    header: int | str | None = None,
    allow_foreign: bool = False,
) -> Texts:
    """Replace people's names and other personal data by placeholders such as [PER 1].

    `text` is a str, or a list, a pandas Series or an Arrow array of them, each a document, and the result is the same
    sort. `types` and `rules` add to what is replaced, and `ignore` lists terms to leave. With a `key`, which is secret
    bytes or the file that holds them, a value has the same placeholder in every text and call. `threshold` is the
    least probability for a word to go. `format` is text, html, markdown, csv or jsonl; `delimiter` and `header` are
    for csv. Text in a language that the model does not know is refused, unless `allow_foreign` is true.
    """
    if format not in tuple(RedactedFormat):
        raise InputError(f"{option('format')} is one of {', '.join(RedactedFormat)}, and not {format!r}")
    model = model if isinstance(model, Tagger) else load(model)
    redactor = FieldRedactor(Finder(model, types, rules, threshold, lines, ignore=ignore, key=key), allow_foreign)
    given: Any
    given, index = ([text], None) if isinstance(text, str) else texts_and_index(text)
    given = given.to_pylist() if is_arrow(given) else given
    texts = as_strings(given)
    if format == "text":
        redacted = _redact_plain(redactor, texts)
    else:
        options = ReadOptions(encoding="utf-8", tokenised=False, delimiter=delimiter, header=header)
        redacted = [_redact_formatted(redactor, each, format, options) for each in texts.to_list()]
    results = [None if old is None else new for old, new in zip(given, redacted, strict=True)]
    if is_arrow(text):
        return sys.modules["pyarrow"].array(results, "large_string")
    if index is not None:
        return sys.modules["pandas"].Series(results, index=index, name=getattr(text, "name", None))
    return cast(Texts, results[0] if isinstance(text, str) else results)


def _redact_plain(redactor: FieldRedactor, texts: Strings) -> list[str]:
    """Redact many texts at a time, and check each batch as a file is checked."""
    parts = (texts.take(rows).packed() for rows in batches(offsets_of(texts.ends - texts.starts), _BATCH_SIZE))
    fields = [FieldBatch.of_texts(Strings.from_packed(*part)) for part in parts]
    results = []
    for batch, findings, removed in redactor.redact(fields, {}):
        redacted = findings.edits.apply_to(batch.texts)
        with Spool() as spool:
            check = OutputCheck(spool)
            check.expect(batch, removed)
            check.verify([FieldBatch.of_texts(redacted)])
        results += redacted.to_list()
    return results


def _redact_formatted(redactor: FieldRedactor, text: str, format: str, options: ReadOptions) -> str:
    source = Source("<text>", Path("<text>"), BytesIO(text.encode()), options)
    redact_source(redactor, source, format_named(format), draft := BytesIO())
    return draft.getvalue().decode()
