"""Cutting what a marked-up file shows into sentences, with offsets into the file."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from tagger.data.arrays import Array, batches
from tagger.data.strings import Strings
from tagger.formats.base.shown import MarkupPassage, Piece, shown_texts
from tagger.formats.base.source import Source
from tagger.text import Passage, Tokenisation, split_text
from tagger.text.offsets import continuation_bytes, in_code_points


def read_markup(
    pieces_of: Callable[[bytes], Iterable[Piece]], source: Source, tokenisation: Tokenisation
) -> Iterator[Passage]:
    data = source.as_written()
    continuations = continuation_bytes(data)

    def code_points(places: Array) -> Array:
        passed = int(continuations.searchsorted(places[0]))
        return in_code_points(places, continuations[passed:], -passed)

    for shown in shown_texts(pieces_of(data)):
        plain = split_text(shown.text.decode(), tokenisation, source.options.lines, source.name)
        if not len(plain.sentences):
            continue
        starts, ends = shown.in_source(plain.written.starts, plain.written.ends)
        placed = replace(plain, written=Strings(data, starts, ends), starts=code_points(starts), ends=code_points(ends))
        passage = MarkupPassage(**vars(placed), shown=plain.written)
        yield from map(passage.take, batches(passage.sentences.offsets, source.options.piece_size // 4))
