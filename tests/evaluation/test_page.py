import json
import os
import re
import shutil
import subprocess
from html import unescape

import pytest

import tagger
from tagger.evaluation import html_report

CHROMIUM = shutil.which("chromium")
FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", "--window-size=600,900"),
    *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
]
HELPERS = """
const all = selector => [...document.querySelectorAll(selector)];
const shown = () => all("ol li").filter(row => row.checkVisibility()).map(row => row.dataset.kind);
const choose = (name, value) => {
  const form = document.querySelector("form");
  form.elements[name].value = value;
  form.dispatchEvent(new Event("input"));
  return shown();
};
"""

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="no chromium on PATH")]


@pytest.fixture
def browse(tmp_path):
    """Open a page, and give the value of a JavaScript expression in it."""

    def run(page, expression):
        probe = f"<script>{HELPERS} document.documentElement.dataset.answer = JSON.stringify({expression})</script>"
        path = tmp_path / "page.html"
        path.write_text(page + probe, "utf-8")
        command = [CHROMIUM, *FLAGS, f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom", path.as_uri()]
        dom = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120).stdout
        return json.loads(unescape(re.search('data-answer="([^"]*)"', dom)[1]))

    return run


def test_mistakes_filter_by_type_kind_text_cell_and_system(browse):
    gold = tagger.Corpus.of(
        [["Ann", "met", "Bo"], ["in", "New", "York"]], [["B-PER", "O", "B-PER"], ["O", "B-LOC", "I-LOC"]]
    )
    results = tagger.score(gold, [["B-LOC", "O", "O"], ["B-ORG", "O", "B-LOC"]], [["B-PER", "O", "O"], gold.tags[1]])
    steps = """[
        shown(), choose("type", "PER"), choose("kind", "missed"),
        (all("form")[0].reset(), choose("words", "in new york")),
        (all(".heat button").find(cell => cell.dataset.cell.includes("wrong_type")).click(), shown()),
        (all("nav button")[1].click(), shown()),
    ]"""
    assert browse(html_report(*results), steps) == [
        ["missed", "wrong_type", "spurious", "wrong_boundary"],
        ["missed", "wrong_type"],
        ["missed"],
        ["spurious", "wrong_boundary"],
        ["wrong_type"],
        ["missed"],
    ]


def test_a_models_page_is_whole_and_fits_a_narrow_window(browse, root):
    model = tagger.HMM().fit(root / "corpora/news/dev.conll")
    result = tagger.evaluate(model, root / "corpora/news/test.conll")
    facts = """[
        document.querySelector(".figures dd").textContent, all(".reliability circle").length, shown().length,
        all("[src], [href]").length, document.documentElement.scrollWidth <= innerWidth,
    ]"""
    expected = [f"{100 * result.f1:.2f}", len(result.reliability), sum(result.errors.values()), 0, True]
    assert browse(html_report(result), facts) == expected


def test_words_types_and_titles_stay_text(browse):
    word, kind = "</dd><b/id=x>&amp;{{7*7}}<!--", "'\"><i/id=y>"
    gold = tagger.Corpus.of([[word, word, word]], [["O", f"B-{kind}", "B-PER"]])
    page = html_report(*tagger.score(gold, [["O", "B-PER", "B-PER"]]), title=f"</title>{word}")
    facts = """[
        all("#x, #y").length, document.title, all("ol dd")[0].textContent, choose("type", all("option")[1].value),
    ]"""
    assert browse(page, facts) == [0, f"</title>{word}", f"{word} {word}{kind}  {word}", ["wrong_type"]]
