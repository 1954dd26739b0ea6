"""Text with its spans marked in line: <ENAMEX TYPE="PER">Ivo</ENAMEX>, <PER>Ivo</PER> or <START:PER> Ivo <END>."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from tagger.corpus.origin import Origin
from tagger.formats.annotated.character_spans import tokenise_examples
from tagger.formats.annotated.examples import Example, Span
from tagger.formats.base.format import Format
from tagger.formats.base.source import TABLE_SUFFIXES, Source
from tagger.formats.base.token_table import TokenTable, check_token_column

_XML_TAG = re.compile(r"<(/?)([^\W\d][\w:.-]*+)((?:\s[^<>=]*+)?=[^<>]*+|\s*+/?)>|<[!?][^<>]*>")
_TYPE = re.compile(r"""(?:^|\s(?:type|categ|category|label|class|sem))\s*=\s*(?:"([^"]+)"|'([^']+)'|([^\s>]+))""", re.I)
_REFERENCE = re.compile(r"&#?\w+;")
_TAGGED_ROW = re.compile(r"\t|\s(O|[BIESLU]-\S+)$")
_TYPED = {"enamex", "timex", "timex3", "numex", "ne", "ner", "entity", "ent", "name", "rs", "em", "category", "cons"}
"""These elements have their type in an attribute."""
_TEI_NAMES = {"persname", "placename", "orgname", "geogname"}
"""These elements of TEI's may stand beside those."""
_OTHER_NOTATIONS = [
    re.compile(r"<(?P<text>[^<>\n]{1,200}):(?P<type>[A-Z_]{2,20})>"),
    re.compile(r"\{\{(?P<type>\w+):(?P<text>[^{}\n]{1,200})\}\}"),
    re.compile(r"\[(?P<text>[^\[\]\n]{1,200})\]\((?P<type>\w+)\)"),
]
_ALTERNATIVES = re.compile(r"<ALT>([^|\n]*)\|.*?</ALT>")
"""HAREM gives several readings of the same words, of which the first is taken."""
_FORMATTING = {"a", "b", "i", "u", "em", "strong", "span", "sub", "sup", "font", "code", "small", "hi", "q", "ref"}
_DOCUMENTS = {"doc", "document", "article", "tei"}
_METADATA = {"docno", "docid", "doctype", "teiheader", "script", "style"}
_BLOCKS = {*("p", "s", "w", "c", "br", "div", "li", "td", "sentence", "text", "title", "head", "body"), *_DOCUMENTS}
_NO_ENTITIES = _FORMATTING | _BLOCKS | _METADATA


class _XmlTag(NamedTuple):
    start: int
    end: int
    name: str
    """The element's name is in lower case, and empty if the element is."""
    closes: bool
    label: str
    is_typed: bool


def _as_elements(text: str) -> str:
    """Rewrite marks such as <Ivo:PER>, {{PER:Ivo}} or [Ivo](PER) as elements, where the text is marked so."""
    sample = text[: 1 << 16]
    for notation in _OTHER_NOTATIONS if "</" not in sample and "<START" not in sample else ():
        if 10 * len(notation.findall(sample)) >= sample.count("\n") and notation.search(sample):
            return notation.sub(r'<ne type="\g<type>">\g<text></ne>', text)
    return _ALTERNATIVES.sub(r"\1", text)


def _xml_tags(text: str) -> Iterator[_XmlTag]:
    for match in _XML_TAG.finditer(text):
        slash, name, attributes = match.groups("")
        closes = bool(slash)
        label = name
        kind = name.lower()
        if name.startswith("START:") or name in ("START", "END"):  # OpenNLP's
            closes = name == "END"
            attributes = "=" + (name[6:] or "ENTITY")
            kind = "ne"
        elif kind[:2] in ("b_", "e_") and kind[2:] in _TYPED:  # IEER's
            closes = kind[0] == "e"
            kind = kind[2:]
        if typed := kind in _TYPED and _TYPE.search(attributes):
            label = typed[1] or typed[2] or typed[3]
        yield _XmlTag(*match.span(), "" if attributes.endswith("/") else kind, closes, label, bool(typed))


def _entity_elements(text: str, tags: list[_XmlTag]) -> set[str]:
    """Return the elements that have a type, or else those that stand amid words and are not for layout."""
    typed = {tag.name for tag in tags if tag.is_typed}
    closed = {tag.name for tag in tags if tag.closes}
    inline = set()
    for before, tag, after in zip([None, *tags], tags, [*tags[1:], None], strict=False):
        following = text[tag.end : after.start if after else None].partition("\n")[0]
        preceding = text[before.end if before else 0 : tag.start].rpartition("\n")[2]
        if (following if tag.closes else preceding).strip():
            inline.add(tag.name)
    return (typed or inline & closed - _NO_ENTITIES) | closed & _TEI_NAMES


def _recognises(source: Source) -> bool:
    if not source.options.tokenised or source.suffix in (*TABLE_SUFFIXES, ".html", ".htm"):
        return False
    rows = [row for row in source.head[: 1 << 16].splitlines()[:1000] if row.strip() and row[0] != "#"]
    sample = "\n".join(rows)
    top = rows[:50]
    has_token_rows = 2 * sum(bool(_TAGGED_ROW.search(row.strip())) for row in top) > len(top)
    if has_token_rows or "<html" in sample[:2000].lower():
        return False
    sample = _as_elements(sample)
    tags = list(_xml_tags(sample))
    names = _entity_elements(sample, tags)
    words = _XML_TAG.sub(" ", sample).split()
    is_word_tag = 2 * sum("/" in word for word in words) > len(words)
    return not is_word_tag and any(tag.closes and tag.name in names for tag in tags)


def _read_corpus(source: Source) -> TokenTable:
    origin = Origin(source.name, "character spans (inline marks)")
    check_token_column("text", source)
    text = _as_elements(source.utf8.decode())
    tags = [*_xml_tags(text), _XmlTag(len(text), len(text), "doc", True, "", False)]
    names = _entity_elements(text, tags)
    examples = []
    pieces: list[str] = []
    spans: list[Span] = []
    opened: list[tuple[_XmlTag, int, int]] = []  # with its place in the example's text, and its line
    hidden = None
    size = at = 0
    line = first_line = 1
    for tag in tags:
        piece = "" if hidden else _REFERENCE.sub(lambda match: html.unescape(match[0]), text[at : tag.start])
        line += text.count("\n", at, tag.end)
        at = tag.end
        if tag.name in _BLOCKS - {"w", "c"} and not opened:
            piece += "\n\n"
        pieces.append(piece)
        size += len(piece)
        if tag.name in _METADATA and hidden in (None, tag.name):
            hidden = None if tag.closes else tag.name
        elif tag.name in names and not tag.closes:
            opened.append((tag, size, line))
        elif tag.name in names:
            if not opened or opened[-1][0].name != tag.name:
                raise origin.error(f"{text[tag.start : tag.end]} closes no mark that is open", line)
            opener, start, opening_line = opened.pop()
            if size > start and (opener.is_typed or opener.name not in _TYPED or opener.name == "name"):
                spans.append(Span(start, size, opener.label, line=opening_line))
        elif tag.name in _DOCUMENTS:
            for opener, _, opening_line in opened:
                raise origin.error(f"{text[opener.start : opener.end][:60]} is never closed", opening_line)
            if (plain := "".join(pieces)).strip():
                examples.append(Example(first_line, plain, spans, convention=()))
            pieces = []
            spans = []
            size = 0
            first_line = line
    return tokenise_examples(examples, origin, source.options)


FORMAT = Format(recognises=_recognises, read_corpus=_read_corpus)
