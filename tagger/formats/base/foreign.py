"""Formats that are recognised only to say that they are not read."""

import re

from tagger.runtime.errors import InputError

_BINARY = {
    rb"PK\x03\x04.*word/": "a Word document; end its name in .docx",
    rb"PK\x03\x04.*xl/": "an Excel workbook; end its name in .xlsx",
    rb"PK(\x03\x04|\x05\x06)": "a zip archive, or an office document, which is one; unpack it or save it as plain text",
    rb"\xd0\xcf\x11\xe0": "an old Word or Excel file; save it as plain text, CSV or .xlsx",
    rb"%PDF-": "a PDF",
    rb"\x1f\x8b\x08": "compressed with gzip; end its name in .gz",
    rb"BZh\d1AY&SY": "compressed with bzip2; end its name in .bz2",
    rb"\xfd7zXZ": "compressed with xz; end its name in .xz",
    rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|.{257}ustar[ \0]": "an archive; unpack it first",
    rb"PAR1\x15": "a Parquet file; end its name in .parquet",
    rb"ARROW1\0\0": "an Arrow file; end its name in .arrow",
    rb"SQLite format 3\0": "an SQLite database; export its rows as JSONL",
    rb"\x80[\x02-\x05][\x95\]}(c]": "a Python pickle, which could run code; save its content as JSON",
    rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a": "an image",
}
_TEXT = {
    r"<.*<xmi:XMI": "UIMA CAS XMI; export it as WebAnno TSV 3 or CoNLL",
    r'\{.*"%(TYPES|FEATURE_STRUCTURES)"': "UIMA CAS JSON; export it as WebAnno TSV 3 or CoNLL",
    r"<.*<collection>.*<(source|document)>": "BioC XML; take its PubTator form",
    r'[\[{].*"infons"\s*:': "BioC JSON; take its PubTator form",
    r'\[\s*\{.*"paragraphs"\s*:.*"orth"\s*:': "the JSON of spaCy 2; `spacy convert` makes a .spacy file of it",
    r"(?i:<!doctype html|<html)": "an HTML page, which can be tagged but holds no tags",
    r"<(\?xml|[\w:.-]+)[^<>\t]*>\s*<[\w!:.-]+[^<>\t]*>[^\t]*$": "XML without inline marks; convert it to CoNLL",
    r"\(\s*(\w+\s*)?\([A-Z][^\s()]*\s+\([A-Z]": "a treebank of bracketed trees; write its leaves as word/TAG",
    r"@prefix ": "RDF, such as NIF; convert it to CoNLL",
    r"\{\\rtf": "RTF; save it as plain text",
    r"version https://git-lfs": "a Git LFS pointer and not the data; fetch that with `git lfs pull`",
}
_ENCODED = {"mail or a web archive": ".emlx .msg .mht .mhtml", "RTF": ".rtf"}
_PARTLY_ENCODED = {
    "XML": ".xml .svg",
    "a notebook": ".ipynb",
    "a contact card or a calendar": ".vcf .ics",
    "PostScript": ".ps",
}
_MIME_HEADERS = re.compile(
    r"(?:From .*\n)?(?:[\w-]+:.*\n(?:[ \t]+\S.*\n)*+)*?"
    r"Content-(?:Transfer-Encoding:\s*(?:base64|quoted-printable)|Type:\s*multipart/)",
    re.IGNORECASE,
)


def encoded_format(suffix: str, head: str, in_part: bool = False) -> str | None:
    """Return what a file is if it looks like plain text, but its words are encoded, or `in_part` may be."""
    if _MIME_HEADERS.match(head):
        return "mail under another name than .eml or .mbox"
    if head.startswith(r"{\rtf"):
        return "RTF"
    formats = _ENCODED | _PARTLY_ENCODED if in_part else _ENCODED
    return next((what for what, suffixes in formats.items() if suffix in suffixes.split()), None)


def binary_format(start: bytes) -> str | None:
    """Return what a file that starts with these bytes is and what to do with it, or None if it may be text."""
    return next((what for pattern, what in _BINARY.items() if re.match(pattern, start, re.DOTALL)), None)


def refuse_foreign_text(head: str, source: str) -> None:
    """Refuse a format that is not ours, for the readers of corpora that would take any text."""
    head = head[:3000].lstrip()
    for pattern, what in _TEXT.items():
        if re.match(pattern, head, re.DOTALL):
            raise InputError(f"this is {what}", source)
