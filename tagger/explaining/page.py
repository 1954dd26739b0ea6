"""This module draws an explanation as one page without scripts. All of the user's text passes through `_text`."""

from collections.abc import Iterator
from html import escape
from itertools import accumulate
from unicodedata import east_asian_width

from tagger.explaining.plain import verdict, weighed_lines
from tagger.explaining.reasons import TokenChoice
from tagger.formats.prose import pages
from tagger.runtime.notices import printable

_PAGE_WIDTH, _ROW_HEIGHT, _NARROWEST, _LETTER_WIDTH = 950, 24, 48, 7.9  # pixels
_LONGEST_NAME = 20  # characters
_MOST_ROWS = 20  # A larger set of tags shows only those that matter.
_NOTICEABLE = 0.005

_STYLE = """
svg { display: block; max-width: 100%; height: auto; margin: 1rem 0; font: 13px monospace; fill: currentColor; }
svg text { text-anchor: middle; dominant-baseline: central; }
svg .tag { text-anchor: end; }
svg a text { fill: LinkText; }
.path { fill: none; stroke: #e8710a; stroke-width: 2.5; }
.cell rect { fill: color-mix(in srgb, #3b8eea calc(var(--p) * 75%), Canvas); stroke: #8884; }
.cell text { font-size: 11px; }
.cell.best rect { stroke: #e8710a; stroke-width: 2.5; }
.cell.runner-up rect { stroke: currentColor; stroke-dasharray: 3 2; }
section { padding: .3rem .6rem; border-top: 1px solid #8884; overflow-wrap: anywhere; }
section:target { background: #3b8eea22; }
h3 { font-size: 1rem; font-weight: normal; margin: .2rem 0; }
td { padding: 0 .4rem; font-size: .9rem; vertical-align: baseline; }
td.weight { text-align: right; font-variant-numeric: tabular-nums; min-width: 3.2rem; white-space: nowrap; }
td.bar { width: 6rem; min-width: 6rem; }
td.bar div { height: .6rem; background: #3b8eea; }
td.bar .against { background: #d5453c; }
"""
_LEGEND = (
    "<p>Each box shows the probability of a tag at a word. The solid line is the best sequence, and a dashed box is a "
    "word's runner-up. Choose a word to see its reasons: log scores that add up to the margin between the two.</p>\n"
)


def explanation_page(sentences: list[list[TokenChoice]], count: int) -> str:
    body = ["<h1>Why these tags</h1>\n", _LEGEND]
    for number, sentence in enumerate(sentences, 1):
        body.append(f"<h2>Sentence {number}</h2>\n")
        body += _trellis(sentence, number)
        body += (_section(sentence, number, place, count) for place in range(len(sentence)))
    return pages.page("Why these tags", "".join(body), _STYLE)


def _trellis(sentence: list[TokenChoice], number: int) -> Iterator[str]:
    """Yield the sentence's trellis in bands as wide as the page, like the lines of a text."""
    tags = list(sentence[0].marginals)
    if len(tags) > _MOST_ROWS:
        tags = [tag for tag in tags if any(tag in (c.tag, c.runner_up) or c.marginals[tag] >= 0.05 for c in sentence)]
    margin = max(map(_width, tags))
    first = 0
    while first < len(sentence):
        edges = accumulate((max(_NARROWEST, _width(choice.token)) for choice in sentence[first:]), initial=margin)
        fitting = [edge for edge in edges if edge <= _PAGE_WIDTH]
        yield _band(sentence, number, first, fitting, tags)
        first += len(fitting) - 1


def _band(sentence: list[TokenChoice], number: int, first: int, edges: list[int], tags: list[str]) -> str:
    """Draw the tokens from `first` on, in columns that lie between `edges`."""
    heights = {tag: _ROW_HEIGHT * row + _ROW_HEIGHT * 3 // 2 for row, tag in enumerate(tags)}
    shapes = [f'<text class="tag" x="{edges[0] - 6}" y="{y}">{_short(tag)}</text>' for tag, y in heights.items()]
    points = []
    for column, choice in enumerate(sentence[first : first + len(edges) - 1]):
        x = (edges[column] + edges[column + 1]) // 2
        points += [f"{x + side},{heights[choice.tag]}" for side in (-17, 17)]
        word = f'<text class="word" x="{x}" y="{_ROW_HEIGHT // 2}">{_short(choice.token)}</text>'
        shapes.append(f'<a href="#word-{number}-{first + column + 1}">{word}</a>')
        shapes += (_cell(choice, tag, x, y) for tag, y in heights.items())
    width = edges[-1]
    height = _ROW_HEIGHT * (len(tags) + 1) + 2
    path = f'<polyline class="path" points="{" ".join(points)}"/>'
    return f'<svg width="{width}" height="{height}" viewBox="0 0 {width} {height}">{path}{"".join(shapes)}</svg>\n'


def _cell(choice: TokenChoice, tag: str, x: int, y: int) -> str:
    probability = choice.marginals[tag]
    css_class = " best" if tag == choice.tag else " runner-up" if tag == choice.runner_up else ""
    figure = f'<text x="{x}" y="{y}">{probability:.2f}</text>' if probability >= _NOTICEABLE else ""
    return (
        f'<g class="cell{css_class}" style="--p:{probability:.3f}"><title>{_text(tag)}: {probability:.3g}</title>'
        f'<rect x="{x - 17}" y="{y - 9}" width="34" height="18" rx="5"/>{figure}</g>'
    )


def _section(sentence: list[TokenChoice], number: int, place: int, count: int) -> str:
    lines = list(weighed_lines(sentence[place], count))
    largest = max((abs(weight) for weight, _ in lines), default=0) or 1
    rows = "".join(
        f'<tr><td class="weight">{weight:+.2f}</td><td class="bar"><div class="{"for" if weight > 0 else "against"}" '
        f'style="width:{abs(weight) / largest:.0%}"></div></td><td>{_text(text)}</td></tr>'
        for weight, text in lines
    )
    heading = f"<h3><b><bdi>{_text(sentence[place].token)}</bdi></b> {_text(verdict(sentence, place))}</h3>"
    return f'<section id="word-{number}-{place + 1}">{heading}<table>{rows}</table></section>\n'


def _text(text: str) -> str:
    return escape(printable(text))


def _shortened(name: str) -> str:
    name = printable(name)
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"


def _short(name: str) -> str:
    return _text(_shortened(name))


def _width(name: str) -> int:
    return 12 + round(_LETTER_WIDTH * sum(1 + (east_asian_width(each) in "WF") for each in _shortened(name)))
