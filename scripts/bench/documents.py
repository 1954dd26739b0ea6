"""The same articles as text, PDF and mail: whether they give the same entities, and how fast a PDF is read."""

import html
import json
import re
import subprocess
import textwrap
from collections import Counter
from collections.abc import Iterator
from email.message import EmailMessage
from functools import partial
from pathlib import Path

import pypdfium2
import pyphen

import tagger
from scripts.bench.corpora import articles
from scripts.bench.taggers import Jobs
from scripts.bench.timing import Job, Row, measure
from tagger.formats.base.source import ReadOptions, open_source
from tagger.formats.pdf.format import read_pdf
from tagger.jobs import tagging

_NAMESPACES = {"office": "office", "style": "style", "text": "text", "fo": "xsl-fo-compatible"}
_DOCUMENT = """<?xml version="1.0" encoding="UTF-8"?>
<office:document {namespaces} office:version="1.2" office:mimetype="application/vnd.oasis.opendocument.text">
<office:automatic-styles>
<style:style style:name="P" style:family="paragraph"><style:paragraph-properties {paragraph}/></style:style>
<style:page-layout style:name="L">
<style:page-layout-properties fo:page-width="21cm" fo:page-height="29.7cm" fo:margin="2cm">
<style:columns fo:column-count="{columns}" fo:column-gap="0.6cm"/></style:page-layout-properties>
</style:page-layout></office:automatic-styles>
<office:master-styles><style:master-page style:name="Standard" style:page-layout-name="L">
<style:header><text:p>World News Digest</text:p></style:header>
<style:footer><text:p>Page <text:page-number text:select-page="current"/></text:p></style:footer>
</style:master-page></office:master-styles>
<office:body><office:text>{body}</office:text></office:body></office:document>"""


def write_pdf(path: Path, paragraphs: list[str], columns: int, is_justified: bool) -> Path:
    """Have LibreOffice set the paragraphs, with running heads. Justified text is hyphenated too."""
    if is_justified:
        hyphenate = partial(pyphen.Pyphen(lang="en_US", right=3).inserted, hyphen="\xad")
        paragraphs = [re.sub("[A-Za-z]{6,}", lambda word: hyphenate(word[0]), text) for text in paragraphs]
    document = _DOCUMENT.format(
        namespaces=" ".join(
            f'xmlns:{k}="urn:oasis:names:tc:opendocument:xmlns:{v}:1.0"' for k, v in _NAMESPACES.items()
        ),
        paragraph='fo:text-align="justify" fo:text-indent="0.5cm"' if is_justified else 'fo:margin-bottom="0.25cm"',
        columns=columns,
        body="".join(f'<text:p text:style-name="P">{html.escape(text)}</text:p>' for text in paragraphs),
    )
    (source := path.with_suffix(".fodt")).write_text(document, "utf-8")
    profile = f"-env:UserInstallation={(path.parent / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "pdf", "--outdir", path.parent, source]
    subprocess.run(command, check=True, capture_output=True)
    return path


def write_mail(path: Path, paragraphs: list[str]) -> Path:
    mail = EmailMessage()
    wrapped = (textwrap.fill(text, 72, break_long_words=False, break_on_hyphens=False) for text in paragraphs)
    mail.set_content("\n\n".join(wrapped), cte="quoted-printable")
    path.write_bytes(bytes(mail))
    return path


def _ours(path: Path) -> object:
    with open_source(path, ReadOptions()) as source:
        return read_pdf(source)


def _theirs(path: Path) -> object:
    return [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(path)]


def documents(jobs: Jobs, split: str = "test") -> Iterator[Row]:
    yield ["File", "Entities shared with the text, of those in either", "Time to read, against PDFium's own"]
    job = tagging.Job(tagger.load("en-ner"), "jsonl")
    folder = jobs.scratch
    paragraphs = [" ".join(each[at : at + 3]) for each in articles(jobs.data, split) for at in range(0, len(each), 3)]

    def entities(path: Path) -> Counter[tuple[str, str]]:
        job.write([path], output := folder / "entities.jsonl")
        sentences = map(json.loads, output.read_bytes().splitlines())
        return Counter((entity["name"], entity["label"]) for sentence in sentences for entity in sentence["entities"])

    def shared(path: Path) -> str:
        found = entities(path)
        return f"{(found & expected).total() / (found | expected).total():.1%}"

    (folder / "articles.txt").write_text("\n\n".join(paragraphs), "utf-8")
    expected = entities(folder / "articles.txt")
    for columns, name in (1, "one column"), (2, "two columns"):
        for is_justified, setting in (False, "ragged"), (True, "justified and hyphenated"):
            path = write_pdf(folder / "articles.pdf", paragraphs, columns, is_justified)
            ours, theirs = measure(Job("PDF", partial(_ours, path), "PDFium", partial(_theirs, path)))
            yield [f"PDF, {name}, {setting}", shared(path), f"{ours / theirs:.2f}x"]
    yield ["Mail, wrapped and quoted-printable", shared(write_mail(folder / "articles.eml", paragraphs)), ""]
