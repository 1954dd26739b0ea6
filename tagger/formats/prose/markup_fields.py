"""All the text of an HTML or Markdown file as fields, and their edits as edits of the file."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import chain, count
from typing import IO, NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.data.strings import Strings
from tagger.formats.base.editor import IS_IN_WORD, FieldBatch, FieldKind, number_names
from tagger.formats.base.edits import Edit, Edits
from tagger.formats.base.escapes import WEB_ESCAPE, unescaping
from tagger.formats.base.shown import BLOCK_END, Piece, ShownText
from tagger.formats.base.source import Source
from tagger.formats.prose.markup_tables import cut_at_cells
from tagger.text.offsets import continuation_bytes

_YAML_VALUE = re.compile(rb"[ -]*(?:[\w-]+: +|(?<=- ))([^\"'\[{|>][^\"\\\r\n]*)\r?$", re.MULTILINE)


class Escaping(IntEnum):
    """How a placeholder has to be written at some place in the source."""

    NONE = 0
    UNQUOTED = 1
    """A space would end the link target or the attribute's value."""
    IDENTIFIER = 2
    """It is in the name of an element, an attribute or a footnote."""
    MARKDOWN = 3
    """Its brackets could make a link with what stands beside them."""
    BRACKETS = 4
    """It is in a link's title or a picture's description, where a bracket must be escaped."""
    FRONT_MATTER = 5
    """A YAML value that starts with a bracket is a list, unless it is quoted."""


class Label(NamedTuple):
    """One place of the label that ties Markdown's reference links to their definition."""

    start: int
    end: int
    key: str
    """All places of one label have the same key."""
    is_shown: bool = False
    """Whether it is also the link's text, as in [label] and [label][]."""


@dataclass
class Markup:
    """What a parser notes about the bytes that are not shown. Whatever it does not note is a hidden field."""

    hidden_prose: list[Piece] = field(default_factory=list)
    """The running text of titles, of hidden elements and of pictures' descriptions."""
    syntax: list[tuple[int, int]] = field(default_factory=list)
    """The spans that are in no field."""
    fields: dict[int, tuple[FieldKind, str]] = field(default_factory=dict)
    """The kind and the name of some fields, by their starts."""
    escapings: list[tuple[int, int, Escaping]] = field(default_factory=list)
    """Where these spans overlap, the later one holds."""
    labels: list[Label] = field(default_factory=list)
    table_tags: list[tuple[int, str]] = field(default_factory=list)
    structure: defaultdict[str, list[bytes]] = field(default_factory=lambda: defaultdict(list))


@dataclass(eq=False, kw_only=True)
class MarkupBatch(FieldBatch):
    """The buffer holds the prose, and then the source with its prose and syntax blanked and its escapes undone."""

    source: bytes
    prose: ShownText
    unescapes: Edits
    markup: Markup

    def in_source(self, edits: Edits) -> Edits:
        """Return the same edits over the source's bytes, with any markup inside them. They may be out of order."""
        in_prose = edits.take(edits.starts < len(self.prose.text))
        starts, ends, texts = edits.take(slice(len(in_prose.starts), None))
        rest = self.unescapes.before(Edits(starts - len(self.prose.text), ends - len(self.prose.text), texts))
        starts, ends = self.prose.in_source(in_prose.starts, in_prose.ends)
        return Edits(np.append(starts, rest.starts), np.append(ends, rest.ends), edits.texts)

    def offsets(self, edits: Edits) -> tuple[Array, Array]:
        continuations = continuation_bytes(self.source)
        starts, ends, _ = self.in_source(edits)
        return starts - np.searchsorted(continuations, starts), ends - np.searchsorted(continuations, ends)


@dataclass
class MarkupEditor:
    """A file is one document."""

    parse: Callable[[bytes, Markup], Iterable[Piece]]
    encoding: str | None

    def read(self, source: Source) -> Iterator[MarkupBatch]:
        data = source.in_encoding(self.encoding).as_written()
        markup = Markup()
        block_end = [(0, 0, BLOCK_END)]
        # The parser has filled the hidden prose by the time that the chain comes to it.
        prose = ShownText.of(chain(self.parse(data, markup), block_end, markup.hidden_prose, block_end))
        starts, ends, blanked = _other_fields(data, prose, markup.syntax)
        unescapes = unescaping(blanked, WEB_ESCAPE)
        rest = unescapes.apply_to(Strings(blanked, starts, ends))

        described = [markup.fields.get(start, (FieldKind.HIDDEN, "")) for start in starts.tolist()]
        prose_starts, prose_ends, headings = zip(*cut_at_cells(prose, markup.table_tags) or [(0, 0, "")], strict=True)
        kinds, names = zip(*((FieldKind.SHOWN, heading) for heading in headings), *described, strict=True)
        starts = np.append(prose_starts, len(prose.text) + rest.starts)
        ends = np.append(prose_ends, len(prose.text) + rest.ends)
        yield MarkupBatch(
            Strings(prose.text + rest.data.tobytes(), starts, ends),
            np.array(kinds, np.uint8),
            np.zeros(len(kinds), np.int64),
            *number_names(names),
            {noun: b" ".join(parts) for noun, parts in markup.structure.items()},
            source=data,
            prose=prose,
            unescapes=unescapes,
            markup=markup,
        )

    def write(self, edited: Iterator[tuple[MarkupBatch, Edits]], source: Source, output: IO[bytes]) -> None:
        source.in_encoding(self.encoding).write_back((_edit(batch, edits) for batch, edits in edited), output)


def _other_fields(data: bytes, prose: ShownText, syntax: list[tuple[int, int]]) -> tuple[Array, Array, bytes]:
    """Return the runs of words that are neither prose nor syntax, and the source with its prose and syntax blanked."""
    depths = np.zeros(len(data) + 1, np.int8)
    for starts, ends in np.array(syntax, np.int64).reshape(-1, 2).T, (prose.starts, prose.ends):
        np.add.at(depths, starts, np.int8(1))
        np.add.at(depths, ends, np.int8(-1))
    is_free = np.cumsum(depths[:-1], dtype=np.int8) == 0
    blanked = np.where(is_free, np.frombuffer(data, np.uint8), np.uint8(ord("\n")))
    starts, ends = np.flatnonzero(np.diff(is_free, prepend=False, append=False)).reshape(-1, 2).T
    has_word = np.logical_or.reduceat(IS_IN_WORD[blanked], starts)
    return starts[has_word], ends[has_word], blanked.tobytes()


def _edit(batch: MarkupBatch, edits: Edits) -> bytes:
    source = batch.source
    escapings = bytearray(len(source))
    for start, end, escaping in batch.markup.escapings:
        escapings[start:end] = bytes([escaping]) * (end - start)
    parts = [
        part
        for start, end, text in _around_markup(batch, edits)
        for part in _escaped(source, start, end, text, escapings[start])
    ]
    parts = sorted(_with_labels_renamed(parts, batch.markup.labels, source))
    starts, ends = np.array([part[:2] for part in parts], np.int64).reshape(-1, 2).T
    return Edits(starts, ends, Strings.from_list(text for _, _, text in parts)).apply(source)


def _with_labels_renamed(edits: list[Edit], labels: list[Label], source: bytes) -> list[Edit]:
    """Give a label that is edited in any place a new name in all of them, so that its links still lead somewhere."""
    is_edited = bytearray(len(source))
    for start, end, _ in edits:
        is_edited[start:end] = b"\1" * (end - start)
    keys = dict.fromkeys(label.key for label in labels if 1 in is_edited[label.start : label.end])
    taken = {label.key for label in labels}
    names = dict(zip(keys, (name for n in count(1) if (name := f"link-{n}") not in taken), strict=False))
    renamings = []
    for start, end, key, is_shown in (label for label in labels if label.key in names):
        if is_shown:
            renamings.append((end, end + 2 * source.startswith(b"][]", end), f"][{names[key]}"))
        else:
            renamings.append((start, end, names[key]))
            is_edited[start:end] = bytes(end - start)
    return [edit for edit in edits if edit[0] == edit[1] or is_edited[edit[0]]] + renamings


def _around_markup(batch: MarkupBatch, edits: Edits) -> Iterator[Edit]:
    """Yield edits of the source that leave the markup inside a name where it is.

    Each part of the name gets the placeholder, except that HTML can have an empty element, where Markdown would show
    the marks of one.
    """
    source, prose = batch.source, batch.prose
    gaps = np.flatnonzero(prose.starts[1:] > prose.ends[:-1])
    whole = batch.in_source(edits)
    first_gaps, stop_gaps = np.searchsorted(gaps, [edits.starts, edits.ends - 1])
    spans = np.array([whole.starts, whole.ends, first_gaps, stop_gaps]).T.tolist()
    for (start, end, first_gap, stop_gap), placeholder in zip(spans, edits.texts.to_list(), strict=True):
        text = placeholder
        for gap in gaps[first_gap:stop_gap].tolist():
            gap_start, gap_end = int(prose.ends[gap]), int(prose.starts[gap + 1])
            between = source[gap_start:gap_end].strip()
            if between in (b"", b"\\") and b"\n" not in prose.text[gap : gap + 2]:
                continue
            is_tag = between.startswith(b"<") and between.endswith(b">") and b"\n" not in source[gap_start:gap_end]
            part = source[start:gap_start]
            if part.strip():
                if not is_tag:  # Markdown's marks count only beside the spaces that they had.
                    start, gap_start = gap_start - len(part.lstrip()), start + len(part.rstrip())
                yield start, gap_start, text
                text = "" if is_tag else placeholder
            start = gap_end
        yield end - len(source[start:end].lstrip()) if text else start, end, text


def _escaped(source: bytes, start: int, end: int, text: str, escaping: int) -> Iterator[Edit]:
    """Yield the edits that write `text` in place of `source[start:end]` without making new markup."""
    before, after = source[max(start - 1, 0) : start], source[end : end + 1]
    if escaping == Escaping.UNQUOTED:
        text = text.replace(" ", "%20")
    elif escaping == Escaping.IDENTIFIER:
        text = text.strip("[]").replace(" ", "-")
    elif escaping == Escaping.BRACKETS or (escaping == Escaping.MARKDOWN and (before == b"]" or after == b"[")):
        text = text.replace("[", r"\[").replace("]", r"\]")
    elif escaping == Escaping.MARKDOWN and text and after in (b":", b"("):
        text += "\\"
    elif escaping == Escaping.FRONT_MATTER:
        value = _YAML_VALUE.match(source, source.rfind(b"\n", 0, start) + 1)
        if value and value.start(1) == start and end <= value.end(1):
            text = '"' + text
            yield value.end(1), value.end(1), '"'
    if before == b"\\" and escaping in (Escaping.MARKDOWN, Escaping.BRACKETS):
        near = source[max(start - 99, 0) : start]
        if (len(near) - len(near.rstrip(b"\\"))) % 2:  # That backslash would now escape the bracket.
            is_shown = IS_IN_WORD[source[start]]
            start, text = start - 1, "\\\\" + text if is_shown else text
    yield start, end, text
