"""Files as offices and servers write them, redacted by the built-in model with its default settings."""

import json
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tagger

RECORD = {
    "phone": {"home": "«5550192837»", "type": "landline"},
    "passport": {"number": "«X1234567»", "expires": "2031-04-05"},
    "address": {"line1": "«12 Rose Lane»", "city": "Leeds"},
    "customer": {"name": "«Hope Lake»"},
    "product": {"name": "Desk Lamp"},
    "tags": [{"name": "Billing"}],
}
FORM = [{"name": "Date of birth", "value": "«1966-05-04»"}, {"name": "Phone", "value": "«5550192837»"}]
FILES = [
    ("jsonl", json.dumps(RECORD, ensure_ascii=False)),
    ("jsonl", json.dumps({"fields": [*FORM, {"name": "Plan", "value": "Gold"}]}, ensure_ascii=False)),
    ("csv", "Field,Value\nFirst name,«Rain»\nSurname,«Frost»\nDate of birth,«4/5/66»\nStatus,Gold\n"),
    ("csv", "First name,«Rain»\nSurname,«Frost»\nDOB,«1/2/80»\nPhone,«5550192837»\n"),
    ("html", "<table><tr><td>Surname<td>«Rain»<tr><td>DOB<td>«1/2/80»<tr><td>Phone<td>«5550192837»</table>"),
    ("csv", "Employee;SSN (last 4);DOB (DD/MM/YYYY)\n«NOVAK, MIRA»;«4432»;«03/04/1985»\n«BAKER, WILL»;«9910»;\n"),
    ("csv", "id,host_name,city\n1,«Maria»,Florence\n2,«John»,Austin\n3,«Jennifer»,Victoria\n"),
    ("markdown", "| Surname | Phone | City |\n|---|---|---|\n| **«Frost»** | «5550192837» | Florence |\n"),
    ("markdown", '---\ntitle: Weekly notes\nsurname: "«frost»"\n---\nNothing happened.\n'),
    ("html", "<table><tr><th>Surname<th>Mobile<tr><td><b>«Frost»</b><td>«5550192837»<tr><td><td>n/a</table>"),
    ("html", "<table><tr><td>id<td>Surname<td>DOB<tr><td>1<td>«Rain»<td>«1971-03-04»</table>"),
    ("html", "<table><tr><th>Last name<td>«Rain»<tr><th>Status<td>Active</table><dl><dt>Surname<dd>«Stone»</dl>"),
    ("html", "<table><tr><th>Surname<tr><td>«Rain»</table>"),
    ("html", '<meta name=author content="«hope baker»"><input name="last_name" value="«Stone»">'),
    ("text", "They left a note from «9587756038» at 1700000000 about order 9587756039."),
    ("csv", "txn,agent\n9587756038,«Hope Lake»\n3355535700,«Ann Lee»\n6914154806,«Ann Lee»\n"),
    ("text", "We met «Mira Novak» and «Will Baker». We will ask «mira» about «will»-laptop and «will»_cv.txt."),
    ("text", '- - «jdoe42» [10/Oct/2023:13:55:36 -0700] "GET /?name=«Mira+Novak» HTTP/1.1" 200 2326\n'),
    ("text", "Mar  3 06:26:00 web-01 sudo:  «lbianchi» : TTY=pts/0 ; PWD=/srv\n"),
    ("text", "12/03/2024, 09:15 - «Tendai Moyo»: morning all\n[09:30:12] Read Error: disk full\n"),
    ("text", "081109 203615 148 INFO ok\n171109 203615 148 INFO job 20240115-0930, see also 2023/004411\n"),
]


def plain(marked):
    return re.sub("[«»]", "", marked)


def assert_just_the_marked_are_gone(redacted, marked):
    assert re.sub(r"\[[A-Z_]+ \d+\]", "_", redacted) == re.sub("«.*?»", "_", marked)


@pytest.mark.parametrize(("format", "marked"), FILES)
def test_just_the_personal_data_goes(english, format, marked):
    assert_just_the_marked_are_gone(tagger.redact(english, plain(marked), format=format), marked)


def test_foreign_text_that_is_allowed_gets_no_warning(english, caplog):
    tagger.redact(
        english, "El cliente llamó ayer para cambiar la dirección de entrega de su pedido.", allow_foreign=True
    )
    assert not caplog.records


def test_a_struct_s_field_is_named_by_its_column_too(cli, tmp_path):
    marked = json.dumps(json.loads(FILES[0][1]), sort_keys=True, ensure_ascii=False)  # Some Arrows sort the keys.
    pq.write_table(pa.Table.from_pylist([json.loads(plain(marked))]), tmp_path / "a.parquet")
    cli("redact", "en-ner", tmp_path / "a.parquet", "-o", tmp_path / "b.parquet")
    assert_just_the_marked_are_gone(json.dumps(pq.read_table(tmp_path / "b.parquet").to_pylist()[0]), marked)


@pytest.mark.parametrize(
    ("name", "text", "field"),
    [
        ("a.json", '{"Mira Novak": {"phone": "5550192837"}}', "[PER 1].phone"),
        ("a.md", "| Day | Mira Novak |\n|---|---|\n| 1 | a@example.org |\n", "[PER 1]"),
    ],
)
def test_the_log_shows_no_name_from_an_outer_key_or_a_heading(cli, tmp_path, name, text, field):
    (tmp_path / name).write_text(text)
    cli("redact", "en-ner", tmp_path / name, "--log", tmp_path / "log.jsonl")
    log = (tmp_path / "log.jsonl").read_text()
    assert "Novak" not in log and json.loads(log.splitlines()[-1])["field"] == field
