"""This format is one CSV of the merged names in all the inputs, with the commonest first."""

from collections.abc import Iterator
from typing import IO

from tagger.data import render
from tagger.data.strings import Strings
from tagger.formats.base.format import Format, Writer
from tagger.formats.base.listing import Heading
from tagger.formats.base.name_table import HEADINGS, NameTable, Tally, tally
from tagger.formats.records.csv_cells import csv_quoted, header_line


def _write(tallies: Iterator[Tally], stream: IO[bytes], several: bool) -> None:
    table = NameTable()
    for counts in tallies:
        table.add(counts)
    stream.write(header_line([*map(Heading, HEADINGS)]))
    if rows := table.rows():
        names, labels, spellings, mentions, documents = (
            Strings.from_list(map(str, each)) for each in zip(*rows, strict=True)
        )
        texts = [part for column in (names, labels, spellings) for part in (csv_quoted(column), ",")]
        stream.write(render.to_bytes(*texts, mentions, ",", documents, "\r\n"))


_WRITER = Writer(lambda tagged: None, add_values=lambda _, *found: tally(*found), write=_write, needs_spans=True)
FORMAT = Format((".csv",), writer=_WRITER)
