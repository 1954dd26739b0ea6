import csv
import html
import io
import json

import pytest
import turbohtml
from hypothesis import given
from hypothesis import strategies as st

from tagger.formats.base.shown import shown_texts
from tagger.formats.passages import read_passages
from tagger.formats.prose.html_text import html_pieces
from tagger.formats.prose.markdown import markdown_pieces
from tagger.text import Tokenisation


def blocks(pieces_of, source):
    text = b"".join(shown.text for shown in shown_texts(pieces_of(source.encode()))).decode()
    return [block.strip() for block in text.split("\n\n") if block.strip()]


@pytest.mark.parametrize(
    ("page", "shown"),
    [
        ("<head><title>News</title><style>p{font:Georgia}</style><body><p>One<p>Two", ["One", "Two"]),
        ("<b>Mi</b>ra <i>No<u>vak</i>", ["Mira Novak"]),
        ("P&amp;G in S&atilde;o &#80;aulo &copy2020 AT&T a < b </> c", ["P&G in São Paulo ©2020 AT&T a < b c"]),
        ("Mira\r\n\r\n\t  Novak<br>Oslo", ["Mira Novak\nOslo"]),
        ("a<!-- <p>b -->c<script>if (1<2) x('<p>')</script><noscript><p>d</noscript>", ["ac", "d"]),
        ("<template><p>a<template>b</template></div>c</template>d", ["d"]),
        ("<div hidden><div>a</div>b</div>c <span style='display: none'>d</span>e", ["c e"]),
        ("<ul><li hidden>a<ul><li>b<li>c</ul>d<li>e<li hidden>f</ul>g", ["e", "g"]),
        ("<p hidden>a<p>b<div><span hidden>c</div>d<img hidden>e", ["b", "d e"]),
        ("<body style='display:none'>a<svg><title>b</title></svg>c<svg/>d", ["a c d"]),
        ("<pre>a\nb</pre><pre><code>c</code></pre><div class=highlight><pre>d</pre></div>e\nf", ["a\nb", "e f"]),
        ("<table><tr><td>Ivo<td>Oslo</table><select><option>A<option>B</select>", ["Ivo", "Oslo", "A", "B"]),
        ("Novak<sup>1</sup> on the 2<sup>nd</sup>: <a>Home</a><a>About</a>", ["Novak 1 on the 2nd: Home About"]),
        ("<ruby>東京<rp>(<rt>とうきょう<rp>)</ruby>へ <a href='x", ["東京へ"]),
        ("<head><script src='a'/><title/></head><p hidden/>a <![CDATA[b <c> & d]]>", ["a b <c> & d"]),
        ("<p style='backface-visibility: hidden'>a<p style='display:none; display:block'>b", ["a", "b"]),
        ("<p hidden style='display: flex'>a<p style='visibility:hidden'>b<i style='visibility:visible'>c", ["a", "c"]),
        ("<table><thead hidden><tr><td>a<tbody><tr><td><b hidden>b<td>c</table>", ["c"]),
        ("<pre lang=en>a</pre><pre class=postcode>b</pre><pre class=language-c>c</pre>", ["a", "b"]),
        ("<svg><text>a</text></svg><input value='b &amp; c'><input type=hidden value=d>", ["a", "b & c"]),
    ],
)
def test_html_is_read_as_a_browser_shows_it(page, shown):
    assert blocks(html_pieces, page) == shown


@pytest.mark.parametrize(
    ("markdown", "shown"),
    [
        ("---\ntitle: Oslo\n---\n# Team #\nMira\nNovak\n\n---\nIvo\n\n---\n", ["Team", "Mira Novak", "Ivo"]),
        ("+++\r\na = 1\r\n+++\r\n- **Mi**ra *Novak*\r\n  - [x] ~~Ivo~~\r\n", ["Mira Novak", "Ivo"]),
        ('[Oslo](a "b"), [Rome][r] ![a *map*](c)<http://d.org>\n\n[r]: http://e', ["Oslo, Rome http://d.org"]),
        ("# Team\r- Mira\r\r```\ra\r```\rb", ["Team", "Mira", "b"]),
        ("a `b c` d\n\n```py\ne\n```\n\n    f\n", ["a b c d"]),
        ("| a | b\\|c |\n|---|---|\n| P&amp;G | \\*d |", ["a", "b|c", "P&G", "*d"]),
        ("Mira<br>No<b>vak</b><!-- a --> <span hidden>b</span>left[^1]\n\n[^1]: c", ["Mira\nNovak left", "c"]),
        ("> <div>\n> é&amp;b\n> <script>\n> c</script></div>\n\n<!--\n\nd\n-->\ne", ["é&b", "e"]),
        ("Set the <title> here.\n\nMira left.", ["Set the here.", "Mira left."]),
        ("<div hidden>\n\na\n\n</div>\n\nb", ["b"]),
        ("---\nMira left.\n\n---\n# Write {a@b.org}", ["Mira left.", "Write {a@b.org}"]),
    ],
)
def test_markdown_is_read_as_it_is_rendered(markdown, shown):
    assert blocks(markdown_pieces, markdown) == shown


ELEMENTS = ["div", "p", "span", "b", "a", "ul", "li", "dl", "dd", "h1", "h2", "button", "template", "ruby", "rt"]
TAGS = [frame.format(name) for name in ELEMENTS for frame in ("<{}>", "</{}>", "<{} hidden>")]


@given(st.lists(st.sampled_from(TAGS), max_size=8))
def test_no_text_is_lost_that_the_standard_tree_shows(tags):
    page = "<!doctype html>" + "".join(f"{tag} w{number} " for number, tag in enumerate(tags))
    tree = turbohtml.parse(page)
    for element in tree.select("[hidden], template, rt"):
        element.extract()
    assert set(tree.select_one("html").text.split()) <= set(" ".join(blocks(html_pieces, page)).split())


@pytest.mark.parametrize(("charset", "name"), [("windows-1252", "René"), ("iso-2022-jp", "山田"), ("koi8-r", "Мира")])
@pytest.mark.parametrize("file", ["a.html", "no-suffix"])
def test_a_page_is_decoded_as_it_declares(cli, tmp_path, file, charset, name):
    page = f'<!doctype html><meta charset="{charset}"><p>{name} wrote to {{}}.'
    (tmp_path / file).write_bytes(page.format("a@b.org").encode(charset))
    assert name in cli("tag", "pii", tmp_path / file).out
    cli("redact", "pii", tmp_path / file, "-o", tmp_path / "out")
    assert (tmp_path / "out").read_bytes() == page.format("[EMAIL 1]").encode(charset)


def test_a_page_may_declare_its_encoding_late(cli, tmp_path):
    page = f'<!doctype html><meta name="a"><style>{"p {} " * 20_000}</style><META charset="koi8-r"><p>Мира wrote.'
    (tmp_path / "a.html").write_bytes(page.encode("koi8-r"))
    assert "Мира" in cli("tag", "pii", tmp_path / "a.html").out


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.mht", "To: a@b.org\n\nHello"),
        ("a.txt", "To: a@b.org,\r\n c@d.org\r\nContent-Transfer-Encoding: base64\r\n\r\nTWlyYQ=="),
        ("a", "{\\rtf1 Zo\\'eb}"),
    ],
)
def test_encoded_text_is_refused(cli, tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert "whose text is encoded" in cli("tag", "pii", tmp_path / name).err
    assert cli("tag", "pii", tmp_path / name, "--raw").status == 0


BITS = [
    "Mira",
    "é",
    "😀",
    " ",
    "\r\n",
    "\n\n",
    "\r",
    "\t",
    "<b>",
    "</b>",
    "<p>",
    "<br>",
    "&amp;",
    "&#233;",
    "<",
    "&",
    "<!--",
]
BITS += ["-->", "<pre>", "**", "_", "[", "](x)", "`", "> ", "- ", "|", "\\", "    ", "\u00ad", "<div>", "</>", "."]


@pytest.mark.parametrize("name", ["a.html", "a.md"])
@given(st.lists(st.sampled_from(BITS), max_size=40).map("".join))
def test_offsets_index_the_source(tmp_path, name, source):
    (tmp_path / name).write_bytes(source.encode())
    end = 0
    for passage in read_passages(tmp_path / name, Tokenisation()):
        tokens = passage.words.tokens.to_list(), passage.written.to_list()
        for token, written, start, stop in zip(*tokens, passage.starts, passage.ends, strict=True):
            assert end <= start < stop and source[start:stop] == written
            end = stop
            if token[0].isalpha() and token[-1].isalpha():
                plain = html.unescape(written)
                assert (plain[0], plain[-1]) == (token[0], token[-1]) or written.endswith(";")


@pytest.mark.parametrize(
    ("name", "source", "text"),
    [
        ("a.html", "<p>😀\r\n<b>Mira</b>\r\n  Nov&#97;k flew to Porto.<p>", "Mira</b>\r\n  Nov&#97;k"),
        ("no-suffix", "<!DOCTYPE html>😀 <b>Mira</b> Novak flew to <i>Porto</i>.", "Mira</b> Novak"),
        ("a.md", "> 😀 **Mira**\r\n> Novak flew to [Porto](x).", "Mira**\r\n> Novak"),
    ],
)
def test_outputs_have_the_source_and_the_clean_text(cli, ner, tmp_path, name, source, text):
    ner.save(model := tmp_path / "model")
    (path := tmp_path / name).write_bytes(source.encode())
    entity = json.loads(cli("tag", model, path, "--format", "jsonl").out)["entities"][-2]
    assert (source[entity["start"] : entity["end"]], entity["text"], entity["name"]) == (text, text, "Mira Novak")
    *_, row, _ = csv.DictReader(io.StringIO(cli("tag", model, path, "--format", "csv").out, newline=""))
    assert (row["text"], row["name"], row["sentence"]) == (text, "Mira Novak", "😀 Mira Novak flew to Porto.")
    assert "[Mira Novak PER" in cli("tag", model, path).out
    assert ">Mira Novak<small>" in cli("tag", model, path, "--format", "html").out
    assert "# text = 😀 Mira Novak flew to Porto.\n" in cli("tag", model, path, "--format", "conllu").out
    assert text.split()[0] in cli("tag", model, path, "--raw", "--format", "conllu").out


@pytest.mark.parametrize("page", ["0.html", "z.md"])
def test_every_row_has_its_name_if_any_input_is_marked_up(cli, tmp_path, page):
    (tmp_path / "a.txt").write_text("a@x.org")
    (tmp_path / "b.csv").write_text("name,text\nIvo,Write to b@x.org\n")
    assert "fields.name" not in cli("tag", "pii", tmp_path, "--format", "csv").out
    (tmp_path / page).write_text("<p>c@<b>x</b>.org</p>")
    rows = csv.DictReader(io.StringIO(cli("tag", "pii", tmp_path, "--format", "csv").out))
    assert {row["name"]: row["fields.name"] for row in rows} == {"a@x.org": "", "b@x.org": "Ivo", "c@x.org": ""}
