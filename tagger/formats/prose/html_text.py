"""The text that a browser shows of some HTML. Where that is in doubt, the text counts as shown.

The tokeniser is the standard's. No tree is built, since its text nodes would not know their places in the source.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from tagger.formats.base.shown import BLOCK_END, TO_SPACES, Piece
from tagger.formats.prose import html_tags
from tagger.formats.prose.markup_fields import Markup
from tagger.formats.prose.markup_tables import TABLE_TAGS

if TYPE_CHECKING:
    from turbohtml import Token


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_BLOCKS = _names(
    "address article aside blockquote body button caption center dd details dialog dir div dl dt fieldset figcaption "
    "figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr html legend li listing main menu nav ol option p plaintext "
    "pre search section select summary table tbody td text textarea tfoot th thead tr ul xmp"
)
_CODE = _names("script style")
_NEVER_SHOWN = _CODE | _names("title template noembed noframes iframe datalist rp rt annotation video audio metadata")
_NEVER_HIDDEN = _names("area base br col embed hr img input link meta source track wbr html head body")
"""These have no content, or are hidden only until a script has run."""
_GAPS = {
    **dict.fromkeys(_BLOCKS, BLOCK_END),
    **dict.fromkeys(_names("audio canvas desc img input label object svg video"), b" "),
    "br": b"\n",
}
_NOTABLE = _NEVER_SHOWN | _GAPS.keys() | _names("a code sup")
"""Only these elements bear on what is shown, unless another has attributes that hide it."""
_PARENTS = {
    "li": _names("ul ol menu"),
    **dict.fromkeys(_names("dd dt"), _names("dl")),
    **dict.fromkeys(_names("td th"), _names("table thead tbody tfoot tr")),
    "tr": _names("table thead tbody tfoot"),
    **dict.fromkeys(_names("thead tbody tfoot caption colgroup col"), _names("table")),
    **dict.fromkeys(_names("option optgroup"), _names("select datalist")),
    **dict.fromkeys(_names("rb rp rt"), _names("ruby")),
}
"""Each of these start tags ends whatever is open inside its parent."""
_HEADINGS = _names("h1 h2 h3 h4 h5 h6")
_NEVER_NESTED = _names("a button nobr select")
_INPUTS_WITHOUT_TEXT = _names("hidden password checkbox radio image file range color")
_VISIBILITY = re.compile(r"(?<![\w-])(display|visibility)\s*:\s*([\w-]+)")
_CODE_CLASS = re.compile(r"(?<![a-z])(?:(?:source)?code|highlight|lang(?:uage)?-|syntax|brush|prettyprint|listing)")
_WORD_ENDING = re.compile(rb"<[^>]{0,200}>[a-z]{1,4}</")  # It matches 1<sup>st</sup>, but not a footnote's mark.
_MISREAD = re.compile(
    rb"<(?:(script|style|title|textarea|iframe|noembed|noframes)(?=(?:\s[^<>]*)?/>)"
    rb"|/?(noscript)|!\[CDATA\[(.*?)(?:\]\]>|(?=</script|\Z))|/>)",
    re.IGNORECASE | re.DOTALL,
)


class HtmlParser:
    """A parser follows one page, which may come in parts, as it does inside Markdown."""

    def __init__(self, markup: Markup | None = None) -> None:
        self.hidden: str | None = None
        """The name of the hidden element that is open."""
        self._markup = markup
        self._open_in_hidden: Counter[str] = Counter()
        self._in_pre = False
        self._in_paragraph = False

    def pieces(self, html: bytes, offset: int = 0) -> Iterator[Piece]:
        """Yield what is shown of `html`, which starts at `offset` in the source."""
        from turbohtml import TokenType, tokenize

        text, reference, start_tag = TokenType.TEXT, TokenType.CHARACTER_REFERENCE, TokenType.START_TAG
        markup = self._markup
        flat = html.translate(TO_SPACES)
        # On one line, and with a character for each byte, a token's column is its offset.
        line = _MISREAD.sub(_mend, flat).decode("latin-1")
        previous_tag = None
        token: Any
        for token in tokenize(line, resolve_references=False, capture_source=markup is not None):
            kind = token.type
            at = token.col
            place = offset + at
            pieces: Iterable[Piece]
            if kind is text:
                size = len(token.data)
                piece = place, place + size, (html if self._in_pre else flat)[at : at + size]
                if not self.hidden:
                    yield piece
                    continue
                pieces = [piece]
            elif kind is reference:
                pieces = _reference(token.source, token.data, place)
            elif not (markup or self.hidden or token.tag in _NOTABLE or _may_hide(token)):  # Most tags change nothing.
                previous_tag = token if kind is start_tag else previous_tag
                continue
            else:
                if markup:
                    html_tags.note_tag(markup, flat[at : at + len(token.source or "")], place)
                if (tag := token.tag) is None:
                    continue
                if self.hidden and self._ends_hidden(token, kind is start_tag):
                    self.hidden = None
                if markup and tag in TABLE_TAGS and not self.hidden:
                    markup.table_tags.append((place, tag if kind is start_tag else "/" + tag))
                pieces = [(place, place, _GAPS[tag])] if tag in _GAPS else []
                if kind is not start_tag:
                    self._in_pre &= tag != "pre"
                elif not self.hidden:
                    yield from pieces
                    pieces = []
                    yield from self._open(token, previous_tag, flat, offset)
                    previous_tag = token
                if tag in _BLOCKS and not self.hidden:
                    self._in_paragraph = tag == "p" and kind is start_tag
            if not self.hidden:
                yield from pieces
            elif markup and self.hidden not in (*_CODE, "pre", "code"):
                markup.hidden_prose += pieces

    def _open(self, token: "Token", previous_tag: "Token | None", html: bytes, offset: int) -> Iterator[Piece]:
        """Enter an element that is not inside a hidden one, and yield what its start tag shows."""
        tag, at = token.tag, token.col
        if (tag == "a" and html.endswith(b"</a>", 0, at)) or (tag == "sup" and not _WORD_ENDING.match(html, at)):
            yield offset + at, offset + at, b" "  # A menu's next link or a footnote's mark is a word of its own.
        shows_value = tag == "input" and (token.attr("type") or "").lower() not in _INPUTS_WITHOUT_TEXT
        is_own_field = self._markup and token.attr("name")
        if shows_value and not is_own_field and not _is_hidden(token):
            start, end = html_tags.value_span(html, at)
            yield from HtmlParser().pieces(html[start:end].replace(b"<", b" "), offset + start)
            yield offset + end, offset + end, b" "
        is_code = tag == "code" and self._in_pre
        if tag == "pre":
            classes = f"{token.attr('class')} {previous_tag and previous_tag.attr('class')}"
            is_code = bool(_CODE_CLASS.search(classes.lower()))
            self._in_pre = not is_code
        if (is_code or _is_hidden(token)) and tag not in _NEVER_HIDDEN and not token.self_closing:
            self.hidden = tag
            self._open_in_hidden = Counter([tag or ""])
            self._in_paragraph |= tag == "p"
            if self._markup:
                self._markup.hidden_prose.append((offset + at, offset + at, BLOCK_END))

    def _ends_hidden(self, token: "Token", is_start: bool) -> bool:
        """Return whether a tag ends the hidden element, or may do so in a browser."""
        tag, hidden, open_tags = token.tag or "", self.hidden or "", self._open_in_hidden
        if not is_start:
            is_of_ancestor = not open_tags[tag] and hidden != "template"
            open_tags[tag] -= bool(open_tags[tag])
            return is_of_ancestor or not open_tags[hidden]
        is_next_sibling = (
            (tag in _PARENTS and not any(open_tags[parent] for parent in _PARENTS[tag]))
            or (tag in _BLOCKS and self._in_paragraph)
            or (tag in _HEADINGS and hidden in _HEADINGS)
            or (tag == hidden and tag in _NEVER_NESTED)
        )
        open_tags[tag] += 1
        return hidden != "template" and (is_next_sibling or _visibility(token).get("visibility") == "visible")


def _mend(match: re.Match[bytes]) -> bytes:
    """Return, in as many bytes, what the tokeniser is given in place of markup that would make it miss text.

    It takes XHTML's `<script/>` for an open element and CDATA for a comment, and does not look into `<noscript>`.
    """
    closed_element, noscript, cdata = match.groups()
    if closed_element or noscript:
        return match[0].replace(match[1] or match[2], (b"label" if noscript else b"i").ljust(len(match[1] or match[2])))
    if cdata is None:
        return b"<i>"  # The tokeniser gives no token at all for </>.
    return (b"<i      >" + re.sub(rb"[<&]", b" ", cdata) + b"<i>")[: len(match[0])]


def _visibility(token: "Token") -> dict[str, str]:
    """Return the last values that an element's own style gives to `display` and `visibility`."""
    return dict(_VISIBILITY.findall(style.lower())) if (style := token.attr("style")) else {}


def _may_hide(token: "Token") -> bool:
    return token.attr("style") is not None or token.attr("hidden") is not None


def _is_hidden(token: "Token") -> bool:
    if token.tag in _NEVER_SHOWN:
        return token.attr("shadowrootmode") is None
    style = _visibility(token)
    display = style.get("display", "" if token.attr("hidden") in (None, "until-found") else "none")
    return display == "none" or style.get("visibility") == "hidden"


def _reference(written: str, meant: str, place: int) -> Iterator[Piece]:
    """Yield a character reference. One without its semicolon, as in &copy2020, comes with the letters after it."""
    letters = meant[1:] if written.endswith(meant[1:]) else ""
    end = place + len(written) - len(letters)
    yield place, end, meant.removesuffix(letters).encode().translate(TO_SPACES)
    if letters:
        yield end, end + len(letters), letters.encode()


def html_pieces(html: bytes, markup: Markup | None = None) -> Iterator[Piece]:
    """Yield what a page shows, and note the rest in `markup`."""
    return HtmlParser(markup).pieces(html)
