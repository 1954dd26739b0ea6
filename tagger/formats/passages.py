"""Any input as a stream of passages, for whatever needs no labels."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from tagger.data.arrays import batches
from tagger.data.sentences import Sentences
from tagger.formats.base.documents import DocumentIds
from tagger.formats.base.fields import Fields, RowPassage
from tagger.formats.base.format import Format, RowBatch
from tagger.formats.base.source import ReadOptions, Source, open_source
from tagger.formats.records.arrow import rows_of_batches
from tagger.formats.registry import recognise
from tagger.runtime.files import PathLike
from tagger.runtime.notices import log
from tagger.text import Passage, Tokenisation, split_rows

HUB_PREFIX = "hf:"
_MOST_FIELD_BYTES = 1 << 22  # in the output of one passage


def read_passages(path: PathLike, tokenisation: Tokenisation, **options: Any) -> Iterator[Passage]:
    """Yield the passages of a file, of "-" for standard input, or of "hf:OWNER/NAME". See `open_input` for options.

    Raw text is cut by `tokenisation`, and tokens that the file has are kept. A document may go on through several
    passages, under one number in `sentences.documents`.
    """
    with open_input(path, **options) as (source, format):
        yield from passages_of(source, format, tokenisation)


def public_name(source: str) -> str:
    """Return a source's name without its folders, which a model that is passed around must not give away."""
    return source if is_on_hub(source) else PurePath(source).name


def is_on_hub(path: PathLike) -> bool:
    return isinstance(path, str) and path.startswith(HUB_PREFIX)


@contextmanager
def open_input(
    path: PathLike, subset: str | None = None, split: str | None = None, revision: str | None = None, **options: Any
) -> Iterator[tuple[Source, Format]]:
    """Open an input. The first three options are for a data set on the hub, and the rest are `ReadOptions`."""
    if is_on_hub(path):
        from tagger.formats.hub import hub_rows

        batches = hub_rows(str(path), subset, split, revision)
        source = Source(str(path), Path(path), io.BytesIO(), ReadOptions(**options))
        yield source, Format(read_rows=partial(rows_of_batches, batches))
    else:
        with open_source(path, ReadOptions(**options)) as source:
            yield source, recognise(source)


def passages_of(source: Source, format: Format, tokenisation: Tokenisation) -> Iterator[Passage]:
    if format.read_text:
        if column := source.options.token_column:
            log.warning("%s: this is read as running text, which has no column %r.", source.name, column)
        yield from format.read_text(source, tokenisation)
    elif format.read_rows:
        yield from _of_rows(format.read_rows(source), source, tokenisation)
    elif format.read_tokens:
        if file := format.read_tokens(source):
            yield from passages_of_tokens(file.sentences, source)
    elif format.read_corpus:
        yield from passages_of_tokens(format.read_corpus(source).sentences, source)


def passages_of_tokens(sentences: Sentences, source: Source) -> list[Passage]:
    return _in_pieces(Passage.of(sentences, source.name), source)


def passage_of_rows(sentences: Sentences, source: str, first_row: int) -> Passage:
    """Return a passage in which each sentence is a row, and keeps its document."""
    plain = Passage.of(sentences, source)
    rows = first_row + np.flatnonzero(np.diff(sentences.offsets))
    return replace(plain.in_rows(rows, plain.starts[plain.sentences.offsets[:-1]]), sentences=plain.sentences)


def _in_pieces(whole: Passage, source: Source) -> list[Passage]:
    return [whole.take(part) for part in batches(whole.sentences.offsets, source.options.piece_size // 4) if part.stop]


def _of_rows(rows: Iterable[RowBatch], source: Source, tokenisation: Tokenisation) -> Iterator[Passage]:
    options = source.options
    documents = DocumentIds()
    first_row = 0
    for cells, document_ids, fields in rows:
        passages: Iterable[Passage]
        if isinstance(cells, Sentences):
            ids = documents.number(document_ids or [None] * len(cells))
            passage = passage_of_rows(replace(cells, documents=ids), source.name, first_row)
            passages = _in_pieces(passage, source)
        else:
            passages = split_rows(cells, first_row, tokenisation, source.name, options.lines, options.piece_size)
        yield from passages if fields is None else _with_fields(passages, fields, first_row)
        first_row += len(cells)


def _with_fields(passages: Iterable[Passage], fields: Fields, first_row: int) -> Iterator[Passage]:
    """Yield the passages with their rows' fields. Those are written for each sentence, so long ones mean fewer."""
    sample = fields.take(slice(4)).as_json()
    most_sentences = 1 + _MOST_FIELD_BYTES // int((sample.ends - sample.starts).max(initial=1))
    for whole in passages:
        for first in range(0, len(whole.sentences), most_sentences):
            passage = whole.take(slice(first, first + most_sentences))
            rows = np.asarray(passage.rows)
            own = fields.take(slice(rows[0] - first_row, rows[-1] + 1 - first_row))
            yield RowPassage(**vars(passage), fields=own, first_row=int(rows[0]))
