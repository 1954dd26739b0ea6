"""Names and numbers are planted anywhere in each format, and the outputs are read by other parsers than ours."""

import csv
import email
import email.policy
import html
import io
import json
import re
from email.headerregistry import Address
from urllib.parse import quote, unquote

import pyarrow as pa
import pyarrow.parquet as pq
import pyromark
import pytest
import turbohtml
from hypothesis import given, settings
from hypothesis import strategies as st

import tagger
from tagger.jobs.redacting.fields import FieldRedactor
from tagger.jobs.redacting.files import Redaction
from tagger.jobs.redacting.finding import Finder
from tests.documents import column, mailbox, message, pdf
from tests.office_files import IN_BODY, planted_word_file, planted_workbook, read_office_file

NAMES = ["Mira Novak", "Zoë Kovač"]
SECRETS = [*NAMES, "ivo.p@example.org", "4111111111111111", "4111 1111 1111 1111", "+1 415 555 2671", "536-22-8741"]
TRACES = re.compile("mira|novak|zo[eë]|kova|ivo|4111|1111|2671|8741", re.IGNORECASE)
PLAIN = ["the report", "it is é", "see 12.50", "done 😀", "x"]
FRAMES = ["{}", "see {} now", "({})", "{}: yes", "{}(2)", 'a="{}"', "é {}; and\tso", "{}, a\\b <c> & d"]


def texts(values):
    return st.builds(str.format, st.sampled_from(FRAMES), st.sampled_from(values))


def references(text):
    return "".join(f"&#{ord(character)};" for character in text)


def in_markdown(text):
    return re.sub(r"([\\<>&()+])", r"\\\1", text)


def in_quotes(text):
    return text.replace('"', "'")


HTML = [
    *(
        lambda text, frame=frame: frame.format(html.escape(text))
        for frame in [
            *("<p>{}</p>", "<title>{}</title>", "<div hidden>{}</div>", "<pre><code>{}</code></pre>", "<!-- {} -->"),
            *('<img alt="{}">', '<meta content="{}">', "<i data-x='{}'></i>", '<input value="{}">', "<?pi {} ?>"),
            *("<noscript><b>{}</b></noscript>", "<svg><text>{}</text></svg>", "<template><p>{}</template>"),
            *("<textarea>{}</textarea>", "<style>/* {} */</style>", "<table><tr><td>{}<td>1</table>"),
            *("<p><![CDATA[{}]]></p>", "<iframe>{}</iframe>"),
        ]
    ),
    lambda text: f"<p>{references(text)}</p>",
    lambda text: "<p>" + "<wbr>".join(map(html.escape, text)) + "</p>",
    lambda text: f"<p><b>{html.escape(text[:6])}</b>{html.escape(text[6:])}</p>",
    lambda text: f"<div hidden><b>{html.escape(text[:6])}</b>{html.escape(text[6:])}</div>",
    lambda text: f'<a href="/find?q={quote(text)}">link</a><hr>',
    lambda text: f"<img src=/{quote(text)}>",
    lambda text: f"<script>a = {json.dumps(text)}</script>",
]
MARKDOWN = [
    *(
        lambda text, frame=frame: frame.format(in_markdown(text))
        for frame in [
            *("{}", "# {}", "> {}", "- {}\n- b", "**{}** b", "[{}](/a)", "![{}](a.png)", "| a |\n|---|\n| {} |"),
            *("[{0}]\n\n[{0}]: /a", "[a][{0}]\n\n[{0}]: /a", "a[^1]\n\n[^1]: {}", "{}[^2]\n\n[^2]: b", "# a {{{}}}"),
        ]
    ),
    lambda text: f"`{text}`",
    lambda text: f"```\n{text}\n```",
    lambda text: f"<!-- {text} -->",
    lambda text: f"[a](/{quote(text)})",
    lambda text: f"[b][r]\n\n[r]: /{quote(text)}",
    lambda text: f'[a](/a "{in_markdown(in_quotes(text))}")',
    lambda text: f'<div title="{html.escape(text)}">{html.escape(text)}</div>',
    lambda text: "> " + in_markdown(text).replace("Mira ", "Mira\n> ").replace("4111 1111 ", "4111 1111\n> "),
]


def markup(places, values):
    parts = st.lists(st.tuples(st.sampled_from(places), texts(values)), min_size=1, max_size=5)
    return parts.map(lambda parts: "\n\n".join(place(text) for place, text in parts).encode())


def numbers(values):
    return st.sampled_from([7, *(int(value) for value in values if value.isdecimal())])


def json_files(values, as_list):
    leaves = texts(values) | numbers(values) | st.sampled_from([None, True, -1.5e-7])
    nested = st.recursive(
        leaves,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts(values), inner, max_size=3),
        max_leaves=5,
    )
    records = st.lists(st.dictionaries(texts(values), nested, max_size=3), min_size=1, max_size=3)

    def write(records, is_ascii):
        if as_list:
            return json.dumps(records, ensure_ascii=is_ascii, indent=1).encode()
        return "".join(json.dumps(record, ensure_ascii=is_ascii) + "\n" for record in records).encode()

    return st.builds(write, records, st.booleans())


def csv_files(values):
    def write(rows, delimiter):
        csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=csv.QUOTE_ALL).writerows(rows)
        return text.getvalue().encode()

    rows = st.lists(st.tuples(texts(values), texts(values)), min_size=1, max_size=4)
    return st.builds(write, rows, st.sampled_from(",;"))


def columnar_files(values, write):
    def table(heading, note, cell, item, level, number):
        columns = {heading: [cell, None], "list": [[item], []], "struct": [{"a": item, "n": number}, None]}
        columns["category"] = pa.DictionaryArray.from_arrays([0, 0], ["low", level])
        write(pa.table(columns, metadata={"note": note}), file := io.BytesIO())
        return file.getvalue()

    return st.builds(table, *[texts(values)] * 5, numbers(values))


def write_arrow(table, file):
    with pa.ipc.new_file(file, table.schema) as writer:
        writer.write_table(table)


def mail_files(values, count):
    def write(texts, cte, charset):
        subject, name, note, body, page, file_name, attached, cell, inner, preamble = texts
        table = io.StringIO()
        csv.writer(table).writerows([("id", "text"), (1, cell)])
        files = [(file_name.replace("\t", " ") + ".txt", attached.encode()), ("t.csv", table.getvalue().encode())]
        to = [Address(name, "ivo.p", "example.org")] if TRACES.search(name) else "undisclosed-recipients:;"
        inner = message(inner, cte=cte, Subject=inner)
        mail = message(body, [*files, inner], f"<p>{html.escape(page)}</p>", cte, Subject=subject, To=to, X_Note=note)
        next(part for part in mail.walk() if not part.is_multipart()).set_content(body, cte=cte, charset=charset)
        mail.preamble = preamble.encode("ascii", "ignore").decode() if "Zoë" not in preamble else None
        return mail

    encodings = st.sampled_from([("8bit", "utf-8"), ("quoted-printable", "utf-8"), ("base64", "gb18030")])
    mails = st.builds(lambda texts, pair: write(texts, *pair), st.tuples(*[texts(values)] * 10), encodings)
    if count == 1:
        return st.builds(lambda mail, end: mail.as_bytes(policy=mail.policy.clone(linesep=end)), mails, LINE_ENDS)
    return st.lists(mails, min_size=1, max_size=count).map(lambda mails: mailbox(*mails))


def pdf_files(values):
    lines = texts([value for value in values if value.isascii()]).map(lambda text: text.replace("\t", " "))
    pages = st.lists(st.lists(lines, min_size=1, max_size=3).map(column), min_size=1, max_size=3)
    return pages.map(lambda pages: pdf(*pages))


def read_mail(data):
    mails = [email.message_from_bytes(each, policy=email.policy.default) for each in re.split(rb"\n(?=From )", data)]
    parts = [part for mail in mails for part in mail.walk()]
    contents = [part.preamble if part.is_multipart() else part.get_content() for part in parts]
    texts = [each.decode() if isinstance(each, bytes) else each for each in contents]
    return str([texts, [part.items() for part in parts]]), [part.get_content_type() for part in parts]


LINE_ENDS = st.sampled_from(["\n", "\r\n"])


def word_files(values):
    body = st.lists(st.tuples(st.sampled_from(IN_BODY), texts(values)), min_size=1, max_size=4)
    return st.builds(planted_word_file, body, *[texts(values)] * 3)


def workbooks(values):
    return st.builds(
        planted_workbook, *[texts(values)] * 2, numbers(values), *[texts(values)] * 3, st.sampled_from(values)
    )


FILES = {
    "a.txt": lambda values: st.lists(texts(values), max_size=5).map(lambda lines: "\r\n\r\n".join(lines).encode()),
    "a.html": lambda values: markup(HTML, values),
    "a.md": lambda values: markup(MARKDOWN, values),
    "a.json": lambda values: json_files(values, as_list=True),
    "a.jsonl": lambda values: json_files(values, as_list=False),
    "a.csv": csv_files,
    "a.docx": word_files,
    "a.xlsx": workbooks,
    "a.parquet": lambda values: columnar_files(values, pq.write_table),
    "a.arrow": lambda values: columnar_files(values, write_arrow),
    "a.eml": lambda values: mail_files(values, 1),
    "a.mbox": lambda values: mail_files(values, 2),
}


def types_in(value):
    if isinstance(value, dict | list):
        return [types_in(each) for each in (value.values() if isinstance(value, dict) else value)]
    return type(value)


def read(name, data):
    """Return all the text of a file, and its shape."""
    if name.endswith((".docx", ".xlsx")):
        return read_office_file(name, data)
    if name.endswith((".parquet", ".arrow")):
        table = pq.read_table(io.BytesIO(data)) if name.endswith(".parquet") else pa.ipc.open_file(data).read_all()
        levels = table["category"].chunk(0).dictionary.to_pylist()
        return str([table.to_pylist(), table.schema.metadata, levels]), [types_in(table.to_pylist()), len(levels)]
    if name.endswith((".eml", ".mbox")):
        return read_mail(data)
    text = data.decode()
    if name.endswith((".json", ".jsonl")):
        records = [*map(json.loads, [text] if name.endswith(".json") else text.splitlines())]
        return json.dumps(records, ensure_ascii=False), types_in(records)
    if name.endswith(".csv"):
        return text, [
            [*map(len, csv.reader(io.StringIO(text), delimiter=each))] for each in ",;" if f'"{each}"' in text
        ]
    if name.endswith(".txt"):
        return text, text.count("\r\n")
    options = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_FOOTNOTES
    page = turbohtml.parse(pyromark.html(text, options=options) if name.endswith(".md") else text)
    decoded = html.unescape(unquote(text)) + "".join(element.text for element in page.select("p, div"))
    return decoded, [(element.tag, len(element.attrs)) for element in page.select("*")]


@pytest.fixture(scope="module")
def redact_file(tmp_path_factory):
    job = Redaction(FieldRedactor(Finder(tagger.load("pii"), rules={"PER": {"terms": NAMES}})))
    folder = tmp_path_factory.mktemp("planted")

    def redact_file(name, data, log=None):
        (folder / name).write_bytes(data)
        output = folder / f"out-{name}".replace(".pdf", ".txt")
        job.run([folder / name], output, log=log)
        return output.read_bytes()

    return redact_file


@pytest.mark.slow
@pytest.mark.parametrize("name", FILES)
@given(data=st.data())
def test_nothing_that_is_planted_survives(redact_file, name, data):
    original = data.draw(FILES[name](SECRETS + PLAIN))
    text, shape = read(name, redact_file(name, original))
    assert not TRACES.findall(text)
    assert shape == read(name, original)[1]


@pytest.mark.slow
@given(pdf_files(SECRETS + PLAIN))
def test_nothing_that_is_planted_in_a_pdf_survives_in_its_text(redact_file, original):
    text = redact_file("a.pdf", original).decode()
    assert text.strip()
    assert not TRACES.findall(text)


@pytest.mark.parametrize("name", FILES)
@settings(max_examples=5)
@given(data=st.data())
def test_nothing_that_is_planted_reaches_the_log(redact_file, tmp_path, name, data):
    original = data.draw(FILES[name](SECRETS))
    redacted = redact_file(name, original, log=tmp_path / "log.jsonl")
    log = (tmp_path / "log.jsonl").read_text("utf-8")
    assert not TRACES.findall(log)
    assert log or read(name, redacted) == read(name, original)


@pytest.mark.slow
@pytest.mark.parametrize("name", FILES)
@given(data=st.data())
def test_a_file_with_nothing_planted_comes_back_the_same(redact_file, name, data):
    original = data.draw(FILES[name](PLAIN))
    redacted = redact_file(name, original)
    if name.endswith((".parquet", ".arrow", ".docx", ".xlsx")):
        assert read(name, redacted) == read(name, original)
    else:
        assert redacted == original
