"""Saving a corpus in another layout or scheme, provided that it reads back the same."""

import io
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from tagger.corpus import schemes
from tagger.corpus.corpus import Corpus
from tagger.formats.base.format import Format
from tagger.formats.base.source import ReadOptions, Source
from tagger.formats.registry import all_formats, format_named, output_format, read_source
from tagger.runtime.errors import InputError, option
from tagger.runtime.files import PathLike, check_output, packed_write


def corpus_format(output: PathLike) -> Format:
    """Return the format that a file's name asks for, or else CoNLL."""
    able = [name for name, format in all_formats().items() if format.write_corpus]
    return format_named(output_format(output, able) or "conll")


def save_corpus(corpus: Corpus, output: PathLike, scheme: str | None = None) -> None:
    """Write a corpus. Span tags are IOB2 unless `scheme` says otherwise."""
    format = corpus_format(output)
    assert format.write_corpus
    check_output(output, corpus.sources)
    if scheme and not corpus.scheme:
        message = f"the tags are not spans, so they have no {scheme} form; leave out {option('scheme')}"
        raise InputError(message, corpus.sources[0])
    drafts = format.write_corpus(corpus, schemes.from_iob2(corpus.tags, scheme) if scheme else corpus.tags)
    data = next(iter(drafts)) if format.has_escapes else _first_faithful(drafts, corpus, Path(output))
    with packed_write(output) as file:
        file.write(data)


def _first_faithful(drafts: Iterable[bytes], corpus: Corpus, path: Path) -> bytes:
    """Return the first draft that reads back as the corpus, which is the one sure test of a format without escapes."""
    lost = 0
    for data in (draft.replace(b"\0", b"") for draft in drafts):  # no text file holds a NUL
        with suppress(InputError):
            copy = read_source(Source(str(path), path, io.BytesIO(data), ReadOptions()))
            if (difference := _first_difference(corpus, copy)) is None:
                return data
            lost = difference
    token = corpus.sentences.tokens[lost]
    message = f"from the token {token!r} on, columns would not read back the same; convert to .jsonl instead"
    raise InputError(message, *corpus.place(lost))


def _first_difference(corpus: Corpus, copy: Corpus) -> int | None:
    """Return the flat position of the first token that differs, or whose tag or sentence does."""
    size = min(len(corpus.lines), len(copy.lines))
    differs = np.zeros(size + 1, bool)
    differs[:size] = corpus.sentences.tokens.keys()[:size] != copy.sentences.tokens.keys()[:size]
    differs[:size] |= corpus.tags.ids[:size] != copy.tags.numbered_as(corpus.tags.names).ids[:size]
    differs[np.setxor1d(corpus.sentences.offsets, copy.sentences.offsets).clip(max=size)] = True
    return min(int(differs.argmax()), len(corpus.lines) - 1) if differs.any() else None
