"""CSV and TSV: a text on each row coming in, and an entity on each row going out."""

import re
from collections.abc import Iterator
from typing import IO

import numpy as np

from tagger.data import render
from tagger.data.arrays import Array
from tagger.data.strings import Strings
from tagger.formats.base.format import Format, RowBatch, Tagged, Writer
from tagger.formats.base.listing import Heading, Listing, collect_columns, sentences_of
from tagger.formats.base.numbers import format_decimals, format_integers
from tagger.formats.base.places import format_places
from tagger.formats.base.shown import MarkupPassage, as_shown
from tagger.formats.base.source import Source
from tagger.formats.records.csv_cells import add_value_cells, cells_of_fields, csv_quoted, header_line, joined_cells
from tagger.formats.records.text_rows import holds_texts, text_batches
from tagger.formats.tables.editor import DelimitedEditor
from tagger.formats.tables.table import is_named_table, read_delimited
from tagger.text import Passage

_HEADINGS = [*map(Heading, ["file", "start", "end", "text", "label", "confidence", "sentence", "value", "currency"])]
_CONTEXT = 500  # bytes of its sentence on each side of an entity


def _recognises(source: Source) -> bool:
    """Return whether the source is a table of texts. One of tokens is a file of columns like any other."""
    options = source.options
    if options.tokenised is not None:
        return False
    if not is_named_table(source) and not _starts_with_header(source.head, str(options.token_column or "text")):
        return False
    return holds_texts(read_delimited([source.head], source.name, options), options.token_column)


def _starts_with_header(text: str, column: str) -> bool:
    """Return whether the first line names the column, as in a table that is piped in or was saved as .txt."""
    first = text[:1000].partition("\n")[0].strip()
    names = [name.strip('"').casefold() for name in re.split("[,;\t]", first)]
    return len(names) > 1 and column.casefold() in names and not any(name.startswith(" ") for name in names)


def _read_rows(source: Source) -> Iterator[RowBatch]:
    return text_batches(read_delimited(source.pieces(), source.name, source.options), source)


def _render(tagged: Tagged) -> Listing:
    passage, prediction, _ = tagged
    spans = prediction.spans
    assert spans is not None
    sentences = sentences_of(spans, passage)
    starts, ends = passage.bounds(spans.starts, spans.ends)
    own = {
        "file": csv_quoted(format_places(passage)).take(sentences),
        "start": format_integers(starts),
        "end": format_integers(ends),
        "text": csv_quoted(passage.texts(spans.starts, spans.ends)),
        "label": csv_quoted(Strings.from_list(spans.types)).take(spans.type_ids),
        "confidence": format_decimals(prediction.confidences, 6),
        "sentence": csv_quoted(_contexts(as_shown(passage), spans.starts, spans.ends, sentences)),
        "name": csv_quoted(passage.names(spans.starts, spans.ends)),
    }
    if passage.pages is not None:
        own["page"] = format_integers(passage.pages[spans.starts])
    listing = Listing.of(passage, own, cells_of_fields(passage, sentences))
    return listing if isinstance(passage, MarkupPassage) else listing._replace(optional=(Heading("name"),))


def _contexts(passage: Passage, starts: Array, ends: Array, sentences: Array) -> Strings:
    """Return the sentence around each run of tokens, cut short to keep the output in proportion to the input."""
    written = passage.written
    opens, closes = passage.sentences.offsets[sentences], passage.sentences.offsets[sentences + 1]
    firsts = np.maximum(opens, np.searchsorted(written.starts, written.starts[starts] - _CONTEXT))
    stops = np.minimum(closes, np.searchsorted(written.ends, written.ends[ends - 1] + _CONTEXT, "right"))
    before, after = (render.choose(["", "…"], is_cut.astype(int)) for is_cut in (firsts > opens, stops < closes))
    return render.join(before, passage.texts(firsts, stops), after)


def _write(listings: Iterator[Listing], stream: IO[bytes], several: bool) -> None:
    found, listings = collect_columns(listings, several)
    headings = list(found) or _HEADINGS
    stream.write(header_line(headings))
    for listing in listings:
        stream.write(joined_cells(listing, headings, "\r\n").data.tobytes())


FORMAT = Format(
    (".csv",),
    _recognises,
    read_rows=_read_rows,
    editor=DelimitedEditor.of,
    writer=Writer(_render, add_values=add_value_cells, write=_write, needs_spans=True),
)
