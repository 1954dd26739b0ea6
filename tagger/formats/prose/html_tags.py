"""The parts of an HTML tag. Only the standard's own names are syntax: any other name may be somebody's."""

import re
from collections.abc import Iterator

from tagger.formats.base.editor import FieldKind
from tagger.formats.prose.markup_fields import Escaping, Markup

_STANDARD_NAMES = frozenset(
    b"""a abbr address area article aside audio b base bdi bdo big blockquote body br button canvas caption center cite
    code col colgroup data datalist dd del details dfn dialog dir div dl dt em embed fieldset figcaption figure font
    footer form frame frameset h1 h2 h3 h4 h5 h6 head header hgroup hr html i iframe img input ins kbd label legend li
    link main map mark math menu meta meter nav nobr noscript object ol optgroup option output p param path picture pre
    progress q rp rt ruby s samp script search section select slot small source span strike strong style sub summary sup
    svg table tbody td template textarea tfoot th thead time title tr track tt u ul var video wbr
    accept action align alt aria-label async autocomplete bgcolor border cellpadding cellspacing charset checked class
    color cols colspan content controls crossorigin d datetime defer disabled download face fill for height hidden high
    href hreflang http-equiv id itemprop lang list loading low max media method min multiple name open pattern
    placeholder poster property readonly rel required role rows rowspan scope selected size sizes src srcset start step
    tabindex target type valign value viewbox width wrap xml:lang xmlns""".split()
)
_SHOWN_ATTRIBUTES = (b"alt", b"title", b"aria-label", b"content")
_TAG_NAME = re.compile(rb"</?([a-zA-Z][^\s/>]*)")
_ATTRIBUTE = re.compile(rb"""[\s/]*([^\s/>][^\s/>=]*)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]*)))?""")
_STANDARD_ADDRESS = re.compile(rb"https?://www\.w3\.org/[\w./-]*")
_DOCTYPE = re.compile(rb'<!doctype html(?: +public +"-//W3C//[^"]*"(?: +"%b")?)? *>' % _STANDARD_ADDRESS.pattern, re.I)


def note_tag(markup: Markup, tag: bytes, place: int) -> None:
    """Note the syntax and the fields of a tag, comment or declaration, which starts at `place` in the source."""
    if not (name := _TAG_NAME.match(tag)):
        if _DOCTYPE.fullmatch(tag):
            markup.syntax.append((place, place + len(tag)))
        elif tag.endswith(b"-->"):
            markup.syntax += [(place, place + len("<!")), (place + len(tag) - len("-->"), place + len(tag))]
        return
    attributes = list(_attributes(tag, name.end()))
    markup.structure["elements"].append(name[1].lower() if name[1].lower() in _STANDARD_NAMES else b"other")
    markup.structure["attributes"].append(b"%d" % len(attributes))
    end = place

    def add_field(start: int, stop: int, kind: FieldKind, name: bytes, escaping: Escaping) -> None:
        nonlocal end
        markup.syntax.append((end, place + start))
        markup.fields[place + start] = kind, name.decode(errors="replace")
        markup.escapings.append((place + start, place + stop, escaping))
        end = place + stop

    if name[1].lower() not in _STANDARD_NAMES:
        add_field(*name.span(1), FieldKind.HIDDEN, b"", Escaping.IDENTIFIER)
    values = {attribute[1].lower(): attribute[attribute.lastindex or 0] for attribute in attributes}
    for attribute in attributes:
        key, group = attribute[1], attribute.lastindex or 0
        is_standard = key.lower() in _STANDARD_NAMES
        if not is_standard:
            add_field(*attribute.span(1), FieldKind.KEY, b"", Escaping.IDENTIFIER)
        if group > 1 and attribute[group] and not _STANDARD_ADDRESS.fullmatch(attribute[group]):
            # A standard attribute, such as `name`, says nothing of its value, but <meta name="author"> does.
            own_name = values.get(b"name", b"") if key.lower() in (b"content", b"value") else b""
            kind = FieldKind.SHOWN if own_name or key.lower() in _SHOWN_ATTRIBUTES else FieldKind.HIDDEN
            escaping = Escaping.UNQUOTED if group == 4 else Escaping.NONE
            add_field(*attribute.span(group), kind, own_name if is_standard else key, escaping)
    markup.syntax.append((end, place + len(tag)))


def value_span(html: bytes, at: int) -> tuple[int, int]:
    """Return where the `value` of the start tag at `at` lies. The span is empty if there is none."""
    name = _TAG_NAME.match(html, at)
    for attribute in _attributes(html, name.end()) if name else ():
        if attribute[1].lower() == b"value" and (group := attribute.lastindex or 0) > 1:
            return attribute.span(group)
    return at, at


def _attributes(html: bytes, at: int) -> Iterator[re.Match[bytes]]:
    """Yield a tag's attributes. Group 1 is the name, and the last group that matched after it is the value."""
    while attribute := _ATTRIBUTE.match(html, at):
        yield attribute
        at = attribute.end()
