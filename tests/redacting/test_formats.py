import csv
import io
import json
import re

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tagger
from tagger import InputError
from tagger.jobs.redacting import candidates

NAMES = ["Mira Novak", "Tom Novak", "Zoë Kovač", "Will Smith"]
FILLER = ["We", "will", "go", "to", "Porto", "with", "it", ",", "and", "Novak", "novak", "Will", "."]


@pytest.fixture(scope="module")
def model():
    """It finds a name only after "met", so any other mention has to be spread to."""
    sentences, tags = [], []
    for name in NAMES:
        sentences += [["We", "met", *name.split(), "."], ["Also", *name.split(), "."], name.split(), FILLER, ["Porto"]]
        tags += [["O", "O", "B-PER", "I-PER", "O"], ["O"] * 4, ["O"] * 2, ["O"] * len(FILLER), ["B-LOC"]]
    return tagger.CRF(context=False, calibrate=False).fit(sentences * 30, tags * 30)


@pytest.fixture(scope="module")
def model_file(model, tmp_path_factory):
    model.save(path := tmp_path_factory.mktemp("redaction") / "model")
    return path


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Also Novak. We met Mira Novak. Also NOVAK's novak.", "Also [PER 1]. We met [PER 1]. Also [PER 1]'s [PER 1]."),
        ("We met Mira Novak. We met Tom Novak. Also Novak.", "We met [PER 1]. We met [PER 2]. Also [PER 2]."),
        ("We met Will Smith. We will go with will-smith.", "We met [PER 1]. We will go with [PER 1]."),
        ("We met Zoë Kovač. Also zoekovac, Ko\u00advač.", "We met [PER 1]. Also [PER 1], [PER 1]."),
        ("We met Mira Novak. Also Mira\r\nNovak.", "We met [PER 1]. Also [PER 1]."),
        ("Also a@b.org, A@b.org, c@b.org.", "Also [EMAIL 1], [EMAIL 1], [EMAIL 2]."),
        ("", ""),
    ],
)
def test_a_name_goes_everywhere_under_one_placeholder(model, text, expected):
    assert tagger.redact(model, text) == expected


def test_also_far_earlier_in_a_long_text(model, monkeypatch):
    monkeypatch.setattr(candidates, "_BATCH", 5000)
    line = "Also Novak, a@b.org, and é.\n"
    redacted = tagger.redact(model, line * 10_000 + "We met Mira Novak.")
    assert redacted == "Also [PER 1], [EMAIL 1], and é.\n" * 10_000 + "We met [PER 1]."


def test_each_text_is_a_document_and_keeps_its_container(model):
    texts = ["We met Mira Novak.", None, "Also Novak.", "We met Will Smith."]
    expected = ["We met [PER 1].", None, "Also Novak.", "We met [PER 1]."]
    assert tagger.redact(model, texts) == tagger.redact(model, pa.array(texts)).to_pylist() == expected
    assert tagger.redact(model, pd.Series(texts, index=[*"abcd"]))["d"] == expected[3]


def test_more_types_and_rules(model):
    assert tagger.redact(model, "Porto", types="LOC") == "[LOC 1]"
    assert tagger.redact(model, "Also it.", rules={"X": {"terms": ["it"]}}) == "Also [X 1]."
    with pytest.raises(InputError, match="no type for people"):
        tagger.redact(tagger.HMM().fit([["Porto", "is"]], [["B-LOC", "O"]]), "Porto")


@pytest.mark.parametrize(
    ("format", "written", "expected"),
    [
        ("html", "<b>Mira</b> <i>No</i>v&#97;k", "<b>[PER 1]</b> <i></i>"),
        ("html", '<a href="/p/Mira%20Novak" title=Novak>it</a>', '<a href="/p/[PER 1]" title=[PER%201]>it</a>'),
        ("html", '<a href="mailto:a%40b.org">it</a>', '<a href="mailto:[EMAIL 1]">it</a>'),
        ("html", "<!-- novak --><script>'Nov\\u0061k'</script>", "<!-- [PER 1] --><script>'[PER 1]'</script>"),
        ("html", "<title>We met Will Smith.</title>", "<title>We met [PER 2].</title>"),
        ("markdown", "[it](/mira-novak) `Novak`\n\n    novak", "[it](/[PER%201]) `[PER 1]`\n\n    [PER 1]"),
        ("markdown", "Also Mira **Novak**", "Also [PER 1] **[PER 1]**"),
    ],
)
def test_markup_leaks_nothing(model, format, written, expected):
    first = "<p>We met {}.</p>\n\n"
    assert (
        tagger.redact(model, first.format("Mira Novak") + written, format=format) == first.format("[PER 1]") + expected
    )


CELLS = st.sampled_from(["", "007", 'Also "it", and\nit', "We met Zoë Kovač.", 'Also "a@b.org"', "é\\"])


@pytest.mark.slow
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=5), st.sampled_from(",;\t"), st.booleans())
def test_tables_keep_their_spelling(model, rows, delimiter, flag):
    def tables(rows):
        out = io.StringIO()
        csv.writer(out, delimiter=delimiter, quoting=int(flag)).writerows([("id", "text"), *rows])
        return out.getvalue(), "\n".join(json.dumps({"a": a, "b": [b], "n": 1.5}, ensure_ascii=flag) for a, b in rows)

    clean = [[cell.replace("Zoë Kovač", "[PER 1]").replace("a@b.org", "[EMAIL 1]") for cell in row] for row in rows]
    for format, table, expected in zip(("csv", "jsonl"), tables(rows), tables(clean), strict=True):
        assert tagger.redact(model, table, format=format) == expected


def test_a_column_of_names_goes_whole(model):
    assert tagger.redact(model, "id,last_name\n1,it\n2,\n", format="csv") == "id,last_name\n1,[PER 1]\n2,\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_keeps_its_encoding(cli, model_file, tmp_path, encoding):
    text = "Also é.\r\nWe met {}.\r\n\r\n"
    (tmp_path / "a.txt").write_bytes(text.format("Mira Novak").encode(encoding))
    named = ["--encoding", encoding] * (encoding == "cp1252")
    assert "Some names may remain" in cli("redact", model_file, tmp_path / "a.txt", "-o", tmp_path / "b", *named).err
    assert (tmp_path / "b").read_bytes() == text.format("[PER 1]").encode(encoding)


def test_a_folder(cli, model_file, tmp_path):
    def table(name, short):
        columns = {"t": [f"We met {name}.", None], "l": [[short], None], "s": [{"a": short, "n": 1}, None]}
        return pa.table(columns | {"d": pa.array([short, "it"]).dictionary_encode(), "n": [1, 2]})

    (tmp_path / "in/deep").mkdir(parents=True)
    pq.write_table(table("Mira Novak", "Novak"), tmp_path / "in/deep/t.parquet")
    (tmp_path / "in/a.eml").write_text("We met Mira No=\nvak.")
    (tmp_path / "in/again.txt").write_text("We met [PER 1] and [PER 2].\nAlso [PER 1].\n")
    run = cli("redact", model_file, tmp_path / "in", "--output-dir", tmp_path / "out")
    assert run.status == 1
    assert "a.eml: this is not mail" in run.err
    assert not (tmp_path / "out/a.eml").exists()
    assert (tmp_path / "out/again.txt").exists()
    assert pq.read_table(tmp_path / "out/deep/t.parquet").to_pylist() == table("[PER 1]", "[PER 1]").to_pylist()
    assert "skipped 2" in cli("redact", model_file, tmp_path / "in", "--output-dir", tmp_path / "out").err


def test_an_output_of_another_format_is_refused(cli, model_file, tmp_path):
    (tmp_path / "a.csv").write_text("text\nWe met Mira Novak.\n")
    assert "its own format" in cli("redact", model_file, tmp_path / "a.csv", "-o", tmp_path / "b.parquet").err


@pytest.mark.parametrize("name", ["April", "May", "June", "August", "Summer", "Autumn", "January", "Tuesday"])
def test_a_name_that_is_a_date_word_goes(english, name):
    frames = [
        "{} called me.",
        "I spoke to {} about it",
        "{} said so",
        "Hi {}",
        "My sister {} is ill.",
        "Ms. {} came.",
    ]
    if name not in ("January", "Tuesday"):
        frames += ["Thanks, {}", "Ask {}.", "{}'s dog is ill.", "It was sent by {}.", "Do drop in\n\n{}"]
    texts = [frame.format(name) for frame in frames]
    assert tagger.redact(english, texts) == [frame.format("[PER 1]") for frame in frames]


def test_dates_stay(english):
    texts = [
        *("We left in April.", "It is due June 5.", "It was last May.", "It is due 5 June.", "It ended mid-August."),
        *("It ran from April to June.", "It rained in April, May and\r\nJune.", "March was wet."),
        *("The April meeting is off.", "It is due by the end of May.", "June 2021 was hot.", "May I come in?"),
        *("He said Tuesday that it was over.", "The court on\nTuesday said so.", "It is due by March."),
    ]
    assert tagger.redact(english, texts) == texts


def test_one_word_as_a_name_and_as_a_date(english):
    page = '<p><a href="/june">{}</a> called me. We leave in June.</p>'
    expected = page.format("[PER 1]").replace("/june", "/[PER 1]")
    assert tagger.redact(english, page.format("June"), format="html") == expected


@pytest.mark.parametrize("line_break", [", ", "\n", "\r\n"])
def test_a_street_address_goes_by_default_and_a_town_alone_stays(english, line_break):
    address = line_break.join(["27 Tanner Street", "Suite 4", "Dayton, OH 45402"])
    text = f"We moved from Leeds.\n\nWrite to:\n{address}\n\nThank you."
    assert tagger.redact(english, text) == text.replace(address, "[ADDRESS 1]")


ADDRESSES = [
    ["Flat 3", "14 Marlow Road", "Reading", "RG1 4QT", "United Kingdom"],
    ["88 Wattle Avenue", "Geelong VIC 3220", "Australia"],
    ["Lindenstraße 12", "50674 Köln", "Germany"],
    ["52 Grafton Park", "Dublin 8", "Ireland"],
]


@pytest.mark.parametrize("address", ADDRESSES)
@pytest.mark.parametrize(
    ("format", "line"),
    [("text", "{}\n"), ("text", "{}\n\n"), ("text", "> > {}\r\n"), ("markdown", "{}\n\n"), ("html", "<p>{}</p>")],
)
def test_every_line_of_an_address_goes_and_the_lines_around_it_stay(english, address, format, line):
    text = "".join(map(line.format, ["Send it to:", *address, "", "14 March 2025", "Payment terms"]))
    redacted = tagger.redact(english, text, format=format)
    left = re.findall(r"\w+", re.sub(r"\[[A-Z]+ \d\]|</?p>", " ", redacted))
    assert " ".join(left) == "Send it to 14 March 2025 Payment terms"
    assert redacted.count("<p>") == text.count("<p>")


@pytest.mark.parametrize("marks", ["> ", ">>", "> > > "])
def test_a_quoted_reply_loses_what_the_original_does(english, marks):
    text = "You wrote:\nI spoke about the delay last week with Helen\nMarsh, who lives at\n" + "\n".join(ADDRESSES[0])
    quoted = tagger.redact(english, text.replace("\n", f"\n{marks}"))
    assert quoted == tagger.redact(english, text).replace("\n", f"\n{marks}")
    assert quoted.endswith("[ADDRESS 1]")


def test_a_type_for_addresses_does_not_stand_in_for_one_for_people():
    with pytest.raises(InputError, match="no type for people"):
        tagger.redact("en-ner+PER=PATIENT", "Helen Marsh came.")


def test_a_short_cell_is_a_month_unless_its_heading_hints_at_people(english):
    assert tagger.redact(english, "month,owner\nApril,June\n", format="csv") == "month,owner\nApril,[PER 1]\n"


@pytest.mark.parametrize(
    "column",
    [
        pa.array([b"Mira Novak"]),
        pa.array([b"Mira Novak"]).dictionary_encode(),
        pa.array([[b"Mira Novak"]], pa.list_(pa.binary(), 1)),
        pa.array([[(1, b"Mira Novak")]], pa.map_(pa.int8(), pa.binary())),
    ],
)
def test_bytes_are_refused_however_they_are_wrapped(cli, tmp_path, column):
    pq.write_table(pa.table({"a": column}), tmp_path / "a.parquet")
    assert "may hold text" in cli("redact", "pii", tmp_path / "a.parquet", "-o", tmp_path / "b.parquet").err
    assert not (tmp_path / "b.parquet").exists()


def test_a_high_threshold_holds_outside_what_is_shown_too(english):
    page = '<img alt="We met Mira Novak there.">'
    assert "Mira" not in tagger.redact(english, page, format="html")
    assert tagger.redact(english, page, format="html", threshold=1) == page
