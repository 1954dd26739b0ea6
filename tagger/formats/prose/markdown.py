"""Markdown, as CommonMark with GitHub's additions."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any

from tagger.formats.base.editor import FieldKind
from tagger.formats.base.format import Format
from tagger.formats.base.shown import BLOCK_END, TO_SPACES, Piece
from tagger.formats.base.source import Source
from tagger.formats.prose.html_text import HtmlParser
from tagger.formats.prose.markup import read_markup
from tagger.formats.prose.markup_fields import Escaping, Label, Markup, MarkupEditor
from tagger.text import Passage, Tokenisation

MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdown", ".mkd", ".rmd", ".qmd")
_EMPHASIS = ("Emphasis", "Strong", "Strikethrough")
_LONE_CR = re.compile(rb"\r(?!\n)")
_FRONT_MATTER = re.compile(
    rb"\s*(---|\+\+\+)[ \t]*\r?\n(?=#|\[|[\w\"'.-]+ *[:=]).*?\n(\1|\.\.\.)[ \t]*(\r?\n|\Z)", re.DOTALL
)
_SETTING = re.compile(rb"""^[ \t-]*([\w-]+)( *[:=] +["'\[]*)(\w.*?)(["'\]]*\r?\n)""", re.MULTILINE)
_TABLE_TAGS = {"Table": "table", "TableHead": "tr", "TableRow": "tr", "TableCell": "td"}
_DEFINITION = re.compile(rb"^[ \t>*+\d.)-]*\[(\^?)((?:[^\[\]\\]|\\.){1,999})\]:\s*(\S*)", re.MULTILINE)
_TARGET = re.compile(rb"\]\(\s*(\S*)")
Event = tuple[str, Any, int, int]
"""An event of the parser's is its kind, its value, and its start and end in the source."""


def markdown_pieces(markdown: bytes, markup: Markup | None = None, soft_break: bytes = b" ") -> Iterator[Piece]:
    """Yield what is shown, and note the rest in `markup`. `soft_break` stands for a line's end inside a paragraph."""
    markdown = _LONE_CR.sub(b"\n", markdown)  # The parser does not always take one for a line's end.
    events = _events(markdown)
    if markup:
        _note_markup(markup, markdown, events)
    breaks = {"SoftBreak": soft_break, "HardBreak": b"\n", "Rule": BLOCK_END}
    html = HtmlParser(markup)
    html_lines: list[tuple[int, int]] = []
    open_images = block_end = head_end = 0
    in_code_block = False
    for kind, value, start, end in events:
        piece = None
        if kind == "Text":
            piece = start, end, value.encode().translate(TO_SPACES)
        elif kind == "Code":
            piece = _code_span(markdown[start:end], start)
        elif kind in breaks:
            piece = start, start, breaks[kind]
        elif kind == "Html":
            html_lines.append((start, end))
        elif kind == "InlineHtml" and not open_images:
            was_hidden = html.hidden
            yield from html.pieces(markdown[start:end], start)
            if html.hidden and not was_hidden and markdown.find(b"</" + html.hidden.encode(), end, block_end) < 0:
                html.hidden = None  # An element that is never closed, such as <title>, is only being mentioned.
        elif kind in ("Start", "End") and (name := _name_of(value)) not in (*_EMPHASIS, "Link"):
            at = start if kind == "Start" else end
            if name == "Image":
                open_images += 1 if kind == "Start" else -1
                piece = at, at, BLOCK_END if open_images else b" "
            else:
                if html_lines:
                    yield from html.pieces(_without_margins(markdown, html_lines), html_lines[0][0])
                    html_lines = []
                in_code_block = kind == "Start" and name == "CodeBlock"
                block_end = end
                head_end = end if name == "TableHead" else head_end
                if markup and (tag := _TABLE_TAGS.get(name)):
                    tag = "th" if tag == "td" and start < head_end else tag
                    markup.table_tags.append((at, tag if kind == "Start" else "/" + tag))
                piece = at, at, BLOCK_END
        if piece is None or in_code_block:
            continue
        if not (open_images or html.hidden):
            yield piece
        elif markup:
            markup.hidden_prose.append(piece)


def _events(markdown: bytes) -> list[Event]:
    from pyromark import Options, events_with_range

    options = Options.ENABLE_TABLES | Options.ENABLE_FOOTNOTES | Options.ENABLE_STRIKETHROUGH
    options |= Options.ENABLE_TASKLISTS | Options.ENABLE_GFM
    # The parser would also take any later text between two rules for front matter. Blank lines keep the offsets.
    size = _front_matter_size(markdown)
    events: Any = events_with_range((b"\n" * size + markdown[size:]).decode(), options=options)
    return [
        (*((event, None) if type(event) is str else event.popitem()), place["start"], place["end"])
        for event, place in events
    ]


def _name_of(element: str | dict[str, Any]) -> str:
    return element if isinstance(element, str) else next(iter(element))


def _front_matter_size(markdown: bytes) -> int:
    front_matter = _FRONT_MATTER.match(markdown)
    return front_matter.end() if front_matter else 0


def _note_markup(markup: Markup, markdown: bytes, events: list[Event]) -> None:
    """Note the blocks and the links, and how a placeholder must be written so that it neither makes nor breaks one."""
    escapings = markup.escapings
    escapings.append((0, _front_matter_size(markdown), Escaping.FRONT_MATTER))
    for setting in _SETTING.finditer(markdown, 0, _front_matter_size(markdown)):
        markup.syntax += [(setting.start(), setting.start(1)), setting.span(2), setting.span(4)]
        markup.fields[setting.start(3)] = FieldKind.SHOWN, setting[1].decode()
    is_parsed = bytearray(len(markdown))
    in_code_block = False
    for kind, value, start, end in events:
        name = _name_of(value) if kind == "Start" else kind
        if name in ("Text", "Html", "Link"):
            is_parsed[start:end] = b"\1" * (end - start)
        if name == "Text" and not in_code_block:
            escapings.append((start, end, Escaping.MARKDOWN))
        elif name == "Code":
            escapings.append((start, end, Escaping.NONE))
        elif name == "FootnoteReference":
            escapings.append((start, end, Escaping.IDENTIFIER))
        elif name in ("Link", "Image"):
            _note_link(markup, markdown, value[name], start, end)
        elif kind == "Start" and name not in _EMPHASIS:
            markup.structure["blocks"].append(name.encode())
        if kind != "Text":
            in_code_block = name == "CodeBlock"
    for definition in _DEFINITION.finditer(markdown):  # The parser has no event for one.
        if is_parsed[definition.start(1) - 1]:
            continue
        if definition[1]:
            escapings.append((*definition.span(2), Escaping.IDENTIFIER))
        else:
            markup.labels.append(Label(*definition.span(2), _label_key(definition[2].decode())))
            escapings.append((*definition.span(3), Escaping.UNQUOTED))


def _note_link(markup: Markup, markdown: bytes, link: dict[str, str], start: int, end: int) -> None:
    if link["link_type"] in ("Autolink", "Email"):  # Its address is its text, so it is a link no longer if that goes.
        return
    markup.structure["links"].append(b"link")
    markup.syntax.append((end - 1, end))
    markup.escapings.append((start, end, Escaping.BRACKETS))
    if link["link_type"] == "Reference":
        markup.labels.append(Label(markdown.rfind(b"][", start, end) + 2, end - 1, _label_key(link["id"])))
    elif link["link_type"] != "Inline":
        markup.labels.append(Label(start, end - 1, _label_key(link["id"]), is_shown=True))
    elif target := _TARGET.match(markdown, markdown.rfind(b"](", start, end), end):
        markup.escapings.append((*target.span(1), Escaping.UNQUOTED))


def _label_key(label: str) -> str:
    return " ".join(label.split()).casefold()


def _code_span(written: bytes, start: int) -> Piece:
    """Return a span of code without its backticks. It is read as part of its sentence."""
    inner = written.strip(b"`")
    start += (len(written) - len(inner)) // 2
    return start, start + len(inner), inner.translate(TO_SPACES)


def _without_margins(markdown: bytes, lines: list[tuple[int, int]]) -> bytes:
    """Return a block of HTML with spaces for the marks of any quote around it, so that offsets hold."""
    margins = [0, *(start - end for (_, end), (start, _) in pairwise(lines))]
    return b"".join(b" " * margin + markdown[start:end] for margin, (start, end) in zip(margins, lines, strict=True))


def _recognises(source: Source) -> bool:
    return source.options.tokenised is None and source.suffix in MARKDOWN_SUFFIXES


def _read_text(source: Source, tokenisation: Tokenisation) -> Iterator[Passage]:
    soft_break = b"\n" if source.options.lines == "sentences" else b" "
    return read_markup(partial(markdown_pieces, soft_break=soft_break), source, tokenisation)


FORMAT = Format(
    recognises=_recognises,
    read_text=_read_text,
    editor=lambda source: MarkupEditor(markdown_pieces, source.options.encoding),
)
