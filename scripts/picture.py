"""Draw the README's picture from what en-ner makes of a sample letter. It needs the test extra and Chromium.

python -m scripts.picture
"""

import re
import shutil
from html import escape
from pathlib import Path

from playwright.sync_api import sync_playwright

import tagger

ROOT = Path(__file__).parents[1]
_STYLE = """
body { margin: 0; padding: 12px; width: 876px; display: grid; grid-template-columns: 1fr 1.25fr 1fr; gap: 12px;
       font: 14px/1.55 sans-serif; color: #1e293b; background: white }
section { border: 1px solid #cbd5e1; border-radius: 8px; padding: 10px 14px }
h2 { margin: 0 0 8px; font-size: 15px }
p { margin: 0 0 8px; white-space: pre-line }
code { color: #c2410c }
table { width: 100%; border-collapse: collapse }
th, td { padding: 3px 0; text-align: left; border-top: 1px solid #e2e8f0 }
th:last-child, td:last-child { text-align: right }
mark { padding: 1px 3px; border-radius: 4px; color: inherit; background: #bbf7d0; white-space: nowrap }
.PER { background: #fed7aa } .ORG { background: #bfdbfe } .LOC { background: #e9d5ff } .DATE { background: #fef08a }
.removed { color: white; background: #334155 }
"""


def page(text: str) -> str:
    model = tagger.load("en-ner")
    marked, rows, end = "", "", 0
    for entity in model.tag(text).entities:
        mark = f'<mark class="{entity.label}">'
        marked += f"{escape(text[end : entity.start])}{mark}{escape(entity.text)}</mark>"
        value = escape(f"{entity.value} {entity.currency or ''}")
        rows += f"<tr><td>{mark}{entity.label}</mark><td>{value}<td>{entity.confidence:.2f}"
        end = entity.end
    marked += escape(text[end:])
    redacted = re.sub(r"\[\w+ \d+]", r'<mark class="removed">\g<0></mark>', escape(tagger.redact(model, text)))
    panels = {
        "Your document": _paragraphs(marked),
        "<code>tagger tag</code> gives a table": f"<table><tr><th>label<th>value<th>confidence{rows}</table>",
        "<code>tagger redact</code> gives a copy": _paragraphs(redacted),
    }
    return f"<!doctype html><style>{_STYLE}</style>" + "".join(
        f"<section><h2>{title}</h2>{body}</section>" for title, body in panels.items()
    )


def _paragraphs(text: str) -> str:
    return "".join(f"<p>{paragraph}</p>" for paragraph in text.strip().split("\n\n"))


def main() -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(device_scale_factor=1.5)
        tab.set_content(page((ROOT / "corpora" / "letters" / "offer.txt").read_text("utf-8")))
        tab.locator("body").screenshot(path=ROOT / "docs" / "letter.png")


if __name__ == "__main__":
    main()
