"""The frame of a self-contained page, and the markup of a highlighted entity. All text is escaped here."""

from collections.abc import Iterable
from html import escape

MARK_STYLE = """
mark.entity { color: inherit; background: hsl(var(--hue) 80% 55% / .28); border-radius: .3em; padding: .12em .3em;
  -webkit-box-decoration-break: clone; box-decoration-break: clone; }
mark.entity small { font-size: .7em; font-weight: 600; margin-left: .45em; white-space: nowrap; user-select: none; }
"""
_PAGE_STYLE = """
:root { color-scheme: light dark; }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem; }
"""
PAGE_END = "</body>\n</html>\n"


def page_start(title: str, style: str = "") -> str:
    return (
        '<!DOCTYPE html>\n<html>\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n<style>{_PAGE_STYLE}{MARK_STYLE}{style}</style>\n</head>\n<body>\n"
    )


def page(title: str, body: str, style: str = "") -> str:
    """Return a whole page. `body` is markup, and `style` is CSS to add."""
    return page_start(title, style) + body + PAGE_END


def hues(labels: Iterable[str]) -> dict[str, int]:
    """Return each label's hue, in degrees, as far from the others' as can be."""
    ordered = sorted(set(labels))
    return {label: (35 + 360 * place // len(ordered)) % 360 for place, label in enumerate(ordered)}


def mark_parts(label: str, hue: int) -> tuple[str, str, str]:
    """Return the markup before an entity's text, between that and a note such as its confidence, and at the end."""
    return f'<mark class="entity" style="--hue:{hue}">', f"<small>{escape(label)} ", "</small></mark>"


def mark(text: str, label: str, hue: int) -> str:
    """Return an entity's markup, for the template of the evaluation report."""
    before, between, after = mark_parts(label, hue)
    return before + escape(text) + between + after
