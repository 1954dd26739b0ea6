"""The entry points, which split one text, a stream or many separate texts into passages."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from tagger.data import render
from tagger.data.arrays import batches, offsets_of
from tagger.data.arrow import is_arrow, without_views
from tagger.data.strings import Strings
from tagger.runtime.errors import InputError
from tagger.text.offsets import continuation_bytes, in_code_points
from tagger.text.passage import Passage
from tagger.text.stream import StreamSplitter
from tagger.text.tokenisation import Tokenisation

_BETWEEN_TEXTS = "\f"  # This ends a paragraph, so no text bears on the next.


def split_text(text: str, tokenisation: Tokenisation, lines: str = "auto", source: str = "<text>") -> Passage:
    """Split one document. `lines` says whether a line break ends a sentence, only wraps, or is to be judged."""
    return StreamSplitter(tokenisation, lines, source).split(_encode(text), final=True)


def split_stream(
    pieces: Iterable[str], tokenisation: Tokenisation, source: str, lines: str = "auto"
) -> Iterator[Passage]:
    """Yield the sentences of `split_text`, wherever the pieces end, each as soon as no later text can change it."""
    splitter = StreamSplitter(tokenisation, lines, source)
    for piece in pieces:
        if len((passage := splitter.split(_encode(piece), final=False)).sentences):
            yield passage
    if len((passage := splitter.split(b"", final=True)).sentences):
        yield passage


def split_texts(
    texts: Any, tokenisation: Tokenisation, lines: str = "auto", source: str = "<texts>", first_row: int = 0
) -> Passage:
    """Split many documents, each as it would be alone and with offsets from its own start.

    `texts` is a list of str, an Arrow array of strings, or `Strings`. A missing one is empty.
    """
    joined = render.join(as_strings(texts, first_row), _BETWEEN_TEXTS)
    text = joined.data.tobytes()
    if not text.isascii():
        _decode(text, joined, source, first_row)  # Kernels trust their UTF-8, and Arrow does not check it.
    passage = StreamSplitter(tokenisation, lines, source).split(text, final=True)
    origins = in_code_points(joined.starts, continuation_bytes(text))
    rows = np.searchsorted(origins, passage.starts[passage.sentences.offsets[:-1]], "right") - 1
    return passage.in_rows(first_row + rows, origins[rows])


def split_rows(
    texts: Any, first_row: int, tokenisation: Tokenisation, source: str, lines: str, size: int
) -> Iterator[Passage]:
    """Yield the sentences of `split_texts`, about `size` bytes at a time. Only a longer text spans two passages."""
    texts = as_strings(texts, first_row)
    sizes = texts.ends - texts.starts
    long = np.flatnonzero(sizes > size)
    edges = {0, len(texts), *(part.start for part in batches(offsets_of(sizes), size)), *long, *(long + 1)}
    for first, stop in pairwise(sorted(edges)):
        some = texts.take(slice(first, stop))
        row = first_row + int(first)
        if sizes[first] > size:
            yield from _split_long_row(some, row, tokenisation, source, lines, size)
        elif len((passage := split_texts(some, tokenisation, lines, source, row)).sentences):
            yield passage


def _split_long_row(
    one: Strings, row: int, tokenisation: Tokenisation, source: str, lines: str, size: int
) -> Iterator[Passage]:
    text = _decode(one.data[one.starts[0] : one.ends[0]].tobytes(), one, source, row)
    pieces = (text[at : at + size] for at in range(0, len(text), size))
    for passage in split_stream(pieces, tokenisation, source, lines):
        origins = np.zeros(len(passage.sentences), np.int64)
        yield passage.in_rows(origins + row, origins)


def as_strings(texts: Any, first_row: int = 0) -> Strings:
    if isinstance(texts, Strings):
        return texts
    if is_arrow(texts):
        texts = without_views(texts).cast("large_string").fill_null("")
        return Strings.from_arrow(texts.combine_chunks() if hasattr(texts, "chunks") else texts)
    texts = ["" if text is None else text for text in texts]
    try:
        return Strings.from_list(texts)
    except InputError:
        for row, text in enumerate(texts, first_row):
            _encode(text, f"text {row}")
        raise


def _encode(text: str, name: str = "the text") -> bytes:
    if not isinstance(text, str):
        raise InputError(f"expected {name} as a str, not {type(text).__name__}; for lists of tokens use model.predict")
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"{name} holds half of a surrogate pair at offset {error.start}") from None


def _decode(text: bytes, rows: Strings, source: str, first_row: int) -> str:
    """Decode the bytes of `rows`, which `text` holds from the first on, or name the row that is not UTF-8."""
    try:
        return text.decode()
    except UnicodeDecodeError as error:
        row = first_row + np.searchsorted(rows.starts - rows.starts[0], error.start, "right") - 1
        raise InputError(f"text {row} is not valid UTF-8", source) from None
