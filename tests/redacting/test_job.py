import csv
import gzip
import io
import json
import sys

import pytest

import tagger
from tagger import InputError
from tagger.formats.base.edits import Edits
from tagger.formats.prose import markup_fields
from tagger.formats.prose.text import TextEditor
from tagger.formats.records import json_fields

SPANISH = "La señora Carmen del Valle firmó el contrato en Sevilla. Los documentos fueron enviados a la oficina."
RULES = {"PER": {"terms": ["Mira Novak"]}}


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "names.toml").write_text('[PER]\nterms = ["Mira Novak", "Hope Lake"]\n')


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")


def redact(text, format):
    return tagger.redact("pii", text, format=format, rules=RULES)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("Mira Novak: Approved", r"[PER 1]\: Approved"),
        ("Mira Novak(she) and Novak[^1]\n\n[^1]: a", "[PER 1]\\(she) and \\[PER 1\\][^1]\n\n[^1]: a"),
        ("[Mira Novak] and [a][mira novak]\n\n[Mira Novak]: /a", "[[PER 1]][link-1] and [a][link-1]\n\n[link-1]: /a"),
        ("[Mira Novak][]\n\n[Mira Novak]: /a", "[[PER 1]][link-1]\n\n[link-1]: /a"),
        ("[\\+1 415 555 2671](/a) A\\Mira Novak", r"[[PHONE 1]](/a) A\\[PER 1]"),
        ("---\ntitle: Mira Novak speaks\n---\na", '---\ntitle: "[PER 1] speaks"\n---\na'),
        ("# Mira\nNovak", "# [PER 1]\n[PER 1]"),
        ("Mira Novak\n\n    C:\\novak", "[PER 1]\n\n    C:\\[PER 1]"),
    ],
)
def test_a_placeholder_neither_makes_nor_breaks_markdown(written, expected):
    assert redact(written, "markdown") == expected


def test_the_names_of_elements_and_attributes_are_searched():
    page = "<p data-novak=1>Mira Novak <a@b.org>"
    assert redact(page, "html") == "<p data-PER-1=1>[PER 1] <EMAIL-1>"


def test_a_meta_element_names_its_content():
    page = '<meta name="surname" content="{}"><meta name="viewport" content="width=device-width">'
    assert tagger.redact("pii", page.format("Lake"), format="html") == page.format("[PER 1]")


def test_json_keeps_its_keys_apart_and_its_numbers_numbers():
    record = '{"Novak": {"a": "Mira Novak"}, "Mira Novak": [4111111111111111, -Infinity, 1e3]}'
    assert redact(record, "jsonl") == '{"[PER 1]": {"a": "[PER 1]"}, "[PER 1] (2)": [1, -Infinity, 1e3]}'


@pytest.mark.parametrize("frame", ["{0}\n{0}\n{0}\n", "[\n{0},\n{0},\n{0}\n]", "[{0}, {0}, {0}]"])
def test_json_gives_the_same_however_it_is_cut(monkeypatch, frame):
    monkeypatch.setattr(json_fields, "_BATCH_SIZE", 1)
    expected = frame.replace("{0}", '["é [EMAIL 1]", {"b": "[EMAIL 1]"}]')
    assert redact(frame.replace("{0}", '["é a@b.org", {"b": "a@b.org"}]'), "jsonl") == expected


@pytest.mark.parametrize("records", [1, pytest.param(50_000, marks=pytest.mark.slow)])
def test_a_file_that_only_starts_like_json_is_text(cli, tmp_path, records):
    write(tmp_path, dict.fromkeys(("app.log", "app.jsonl"), '{"a": "x"}\n' * records + "ERROR a@b.org\n"))
    assert cli("redact", "pii", "app.log").out.endswith('"x"}\nERROR [EMAIL 1]\n')
    refused = cli("redact", "pii", "app.jsonl")
    assert (refused.out, f"line {records + 1}" in refused.err, "--format text" in refused.err) == ("", True, True)
    assert records > 1 or "[a@b.org EMAIL" in cli("tag", "pii", "app.log").out


@pytest.mark.parametrize("output", [[], ["-o", "out.txt", "--log", "log.jsonl"]])
def test_a_copy_that_still_holds_a_finding_is_not_written(cli, tmp_path, monkeypatch, output):
    def write_all_but_the_first(self, edited, source, output):
        output.writelines(edits.take(slice(1, None)).apply(batch.texts.data) for batch, edits in edited)

    monkeypatch.setattr(TextEditor, "write", write_all_but_the_first)
    write(tmp_path, {"a.txt": "Write to a@b.org or c@d.org."})
    run = cli("redact", "pii", "a.txt", *output)
    assert (run.status, run.out, sorted(path.name for path in tmp_path.iterdir())) == (1, "", ["a.txt", "names.toml"])
    assert "would still be in the redacted copy" in run.err
    assert "b.org" not in run.err


def test_a_finding_that_is_left_in_a_late_batch_is_noticed(monkeypatch):
    def edit(batch, edits, right=json_fields._edit):
        return right(batch, Edits.none() if 7 in batch.documents else edits)

    monkeypatch.setattr(json_fields, "_BATCH_SIZE", 30)
    monkeypatch.setattr(json_fields, "_edit", edit)
    with pytest.raises(InputError, match=r"found in row [67]"):
        redact('{"a": "a@b.org"}\n' * 10, "jsonl")


def test_a_copy_with_other_links_is_not_written(monkeypatch):
    monkeypatch.setattr(markup_fields, "_escaped", lambda source, start, end, text, escaping: [(start, end, text)])
    with pytest.raises(InputError, match="not have the same links"):
        redact("Mira Novak(she)", "markdown")


def test_a_name_that_is_spelled_as_a_type_is_no_leftover():
    assert tagger.redact("pii", "PER OLSSON, and PER.", rules={"PER": {"terms": ["Per Olsson"]}}).count("[PER") == 2


def test_foreign_text_is_refused_unless_the_user_insists(cli, tmp_path):
    write(tmp_path, {"a.txt": SPANISH + " a@b.org"})
    run = cli("redact", "en-ner", "a.txt")
    assert (run.status, run.out, "Spanish" in run.err, "--allow-foreign" in run.err) == (1, "", True, True)
    assert "[EMAIL 1]" in cli("redact", "en-ner", "a.txt", "--allow-foreign").out
    with pytest.raises(InputError, match="allow_foreign"):
        tagger.redact("en-ner", ["We met.", *[SPANISH] * 1000])


def test_the_log_has_places_and_no_values(cli, tmp_path):
    page = "<p>é <b>Mira</b> Novak<a data-to='a%40b.org'>"
    write(tmp_path, {"in/novak.html": page, "in/b.jsonl": '{}\n{"Mira Novak": "é a@b.org"}', "in/c.eml": "a"})
    for _ in range(2):
        assert cli("redact", "pii", "in", "--rules", "names.toml", "-o", "out/", "--log", "out/log.jsonl").status == 1
        log = (tmp_path / "out/log.jsonl").read_text("utf-8")
        assert [[*json.loads(line).values()] for line in log.splitlines()] == [
            ["b.jsonl", 1, "", 0, 10, "PER", "rule", "[PER 1]"],
            ["b.jsonl", 1, "[PER 1]", 2, 9, "EMAIL", "pattern", "[EMAIL 1]"],
            ["[PER 1].html", 0, "", page.index("Mira"), page.index("<a"), "PER", "rule", "[PER 1]"],
            ["[PER 1].html", 0, "data-to", page.index("a%"), len(page) - 2, "EMAIL", "pattern", "[EMAIL 1]"],
        ]
    cli("redact", "pii", "in/b.jsonl", "--log", "log.csv")
    assert [row["type"] for row in csv.DictReader(io.StringIO((tmp_path / "log.csv").read_text()))] == ["EMAIL"]
    assert "would replace an input" in cli("redact", "pii", "in/b.jsonl", "--log", "in/b.jsonl").err


def test_no_output_is_named_after_what_was_found(cli, tmp_path):
    files = {"Mira Novak/a.txt": "x", "Hope Lake/a.txt": "x", "lake_notes.md": "By Hope Lake.", "a@b.org.jsonl": "{}"}
    write(
        tmp_path / "in",
        files | {"MNovak2024.txt": "Mira Novak", "lake-trip.txt": "A lake.", "mnovak.txt": "Mira Novak"},
    )
    arguments = "redact", "pii", "in", "--rules", "names.toml", "--output-dir", "out"
    assert cli(*arguments).status == 0
    outputs = {
        path.relative_to(tmp_path / "out").as_posix() for path in (tmp_path / "out").rglob("*.*") if path.is_file()
    }
    assert {name for name in outputs if ".finished" not in name} == {
        *("[PER 1]/a.txt", "[PER 3]/a.txt", "[PER 4]_notes.md", "[EMAIL 1].jsonl"),
        *("M[PER 2]2024.txt", "[PER 5].txt", "lake-trip.txt"),
    }
    assert "skipped 7" in cli(*arguments).err


def test_a_key_and_terms_to_ignore(cli, tmp_path):
    write(tmp_path, {"key": "k" * 32, "ignore.txt": "c@d.org\n", "a.jsonl": '"a@b.org c@d.org"\n[4111111111111111]'})
    text, [number] = map(
        json.loads, cli("redact", "pii", "a.jsonl", "--key", "key", "--ignore", "ignore.txt").out.split("\n")
    )
    assert text == tagger.redact("pii", "a@b.org", key=b"k" * 32) + " c@d.org"
    assert tagger.redact("pii", "4111111111111111", key="key").startswith(f"[CARD {number}")


def test_pipes_and_compressed_files_are_read_more_than_once(cli, tmp_path, monkeypatch):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"id,text\n1,a@b.org\n"))
    cli("redact", "pii", "a.csv.gz", "-o", "b.csv.gz")
    assert gzip.decompress((tmp_path / "b.csv.gz").read_bytes()) == b"id,text\n1,[EMAIL 1]\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b'{"a": "a\\u0040b.org"}')))
    assert cli("redact", "pii").out == '{"a": "[EMAIL 1]"}'


def test_one_bad_file_does_not_stop_the_others(cli, tmp_path):
    write(tmp_path, {"a.txt": "a@b.org\n", "b.eml": "x", "c.txt": "c@d.org\n"})
    run = cli("redact", "pii", "a.txt", "b.eml", "c.txt")
    assert (run.status, run.out, "b.eml" in run.err) == (1, "[EMAIL 1]\n" * 2, True)
