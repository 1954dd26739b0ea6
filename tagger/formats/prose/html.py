"""HTML: what a page shows coming in, and one self-contained page of tagged text going out."""

import io
import re
import shutil
from collections.abc import Iterator
from html import escape
from tempfile import SpooledTemporaryFile
from typing import IO

import webencodings

from tagger.data import render
from tagger.formats.base.format import Format, Tagged, Writer
from tagger.formats.base.name_table import HEADINGS, NameTable, Tally, tally
from tagger.formats.base.source import Source
from tagger.formats.prose import pages
from tagger.formats.prose.highlights import CONTROL_PICTURES, highlighted, hues_of
from tagger.formats.prose.html_text import html_pieces
from tagger.formats.prose.markup import read_markup
from tagger.formats.prose.markup_fields import MarkupEditor
from tagger.runtime.spool import HELD_BYTES
from tagger.text import Passage, Tokenisation

TAGGED_STYLE = ".tagged { line-height: 2; margin: .35em 0; overflow-wrap: anywhere; }\n"

_TABLE_STYLE = """.names { max-height: 60vh; overflow: auto; margin-bottom: 2em; }
.names table { border-collapse: collapse; width: 100%; }
.names th, .names td { text-align: start; padding: .15em .6em; border-bottom: 1px solid #8884; }
.names th { position: sticky; top: 0; background: Canvas; }
"""
_SUFFIXES = (".html", ".htm", ".xhtml")
_PAGE_START = re.compile(r"\s*(<\?xml[^>]*>\s*|<!--[^>]*-->\s*){0,9}<(!doctype\s+html|html)[\s>]", re.IGNORECASE)
_LONGEST_META = 1 << 14  # bytes
_HTML_ESCAPES = CONTROL_PICTURES | {character: escape(character) for character in "&<>"}


def _recognises(source: Source) -> bool:
    """Return whether a file is a page. That cannot wait for its text, whose encoding the page itself declares."""
    if source.options.tokenised is not None:
        return False
    start = webencodings.decode(source.first_bytes, "utf-8")[0]
    return source.suffix in _SUFFIXES or bool(_PAGE_START.match(start))


def _decoded(source: Source) -> Source:
    """Return the source in the encoding that the user names, or else in the one that the page declares."""
    from turbohtml import parse

    if source.options.encoding:
        return source
    page = source.as_bytes()
    last_meta = max(page.lower().rfind(b"<meta"), 0)
    document = parse(page[: last_meta + _LONGEST_META], positions=False)  # Nothing later can declare an encoding.
    is_declared = document.encoding_confidence == "certain"
    encoding = webencodings.lookup(document.encoding).codec_info.name if is_declared else None
    return source.reopened(io.BytesIO(page)).in_encoding(encoding)


def _read_text(source: Source, tokenisation: Tokenisation) -> Iterator[Passage]:
    return read_markup(html_pieces, _decoded(source), tokenisation)


def render_html(tagged: Tagged) -> bytes:
    passage, prediction, _ = tagged
    hues = hues_of(prediction)
    lines = highlighted(passage, prediction, lambda label: pages.mark_parts(label, hues[label]), _HTML_ESCAPES)
    return render.to_bytes('<p class="tagged" dir="auto">', lines, "</p>\n")


def _write(parts: Iterator[bytes | tuple[bytes, Tally]], stream: IO[bytes], several: bool) -> None:
    """Write a page that opens with the table of names, for which the text has to wait."""
    table = NameTable()
    with SpooledTemporaryFile(HELD_BYTES) as body:
        for part in parts:
            markup, counts = (part, []) if isinstance(part, bytes) else part
            body.write(markup)
            table.add(counts)
        stream.write((pages.page_start("Tagged text", TAGGED_STYLE + _TABLE_STYLE) + _table_markup(table)).encode())
        body.seek(0)
        shutil.copyfileobj(body, stream)
    stream.write(pages.PAGE_END.encode())


def _table_markup(table: NameTable) -> str:
    header = "".join(f"<th>{heading}</th>" for heading in HEADINGS)
    rows = "".join(
        f"<tr><td>{escape(name)}</td><td>{escape(label)}</td><td>{escape(spellings)}</td>"
        f"<td>{mentions}</td><td>{documents}</td></tr>\n"
        for name, label, spellings, mentions, documents in table.rows()
    )
    markup = f'<div class="names"><table>\n<tr>{header}</tr>\n{rows}</table></div>\n' if rows else ""
    return markup.translate(str.maketrans(CONTROL_PICTURES))


FORMAT = Format(
    _SUFFIXES,
    _recognises,
    read_text=_read_text,
    editor=lambda source: MarkupEditor(html_pieces, _decoded(source).options.encoding),
    writer=Writer(
        render_html,
        add_values=lambda markup, *found: (markup, tally(*found)),
        write=_write,
        heading=lambda source: f"<h2>{escape(source)}</h2>\n",
    ),
)
