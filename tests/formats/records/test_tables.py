import csv
import datetime
import decimal
import io
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tagger
from tagger.formats.passages import read_passages
from tagger.jobs.tagging import Job
from tagger.models.options import TagOptions
from tagger.text import Tokenisation

FIRST, SECOND = "Mira Novak flew to Porto, then left.", "Ivo flew to Porto."
CLEAN = [(0, FIRST, {"id": "007"}), (1, SECOND, {"id": "008"})]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(name, content):
    with open(name, "wb") as file:  # noqa: PTH123
        file.write(content.encode())
    return name


def rows(path, **options):
    """Each sentence's row, text and fields."""
    found = []
    for passage in read_passages(path, Tokenisation(), **options):
        offsets = passage.sentences.offsets
        fields = map(json.loads, passage.fields.as_json().take(passage.field_rows).to_list())
        found += zip(passage.rows.tolist(), passage.texts(offsets[:-1], offsets[1:]).to_list(), fields, strict=True)
    return found


def written(model, format, *sources, **options):
    Job(model, format, TagOptions(**options)).write(sources, "out")
    if format == "parquet":
        return pq.read_table("out").to_pylist()
    with open("out", encoding="utf-8-sig", newline="") as file:  # noqa: PTH123
        return [json.loads(line) for line in file] if format == "jsonl" else list(csv.DictReader(file))


@pytest.mark.parametrize("name", ["text", "Review", "What did you do"])
@pytest.mark.parametrize(
    "layout",
    [
        'id,{}\n007,"{}"\n008,{}',
        "\ufeffTrips, May;;\r\n;;\r\nid;{};\r\n007;{};\r\n;;\r\n\r\n008;{};\r\n;;\r\n",
        "sep=|\nid|{}\n007|{}\n008|{}\n",
        'id, {}\n007, "{}"\n008, {}\n',
        "\t\t\n\tid\t{}\r\t007\t{}\r\t008\t{}\r",
        '"id","{0}"\n"007","{1}"\n"id","{0}"\n"008","{2}"\n',
    ],
)
def test_a_table_as_people_save_it_is_the_clean_one(layout, name):
    assert rows(saved("a.csv", layout.format(name, FIRST, SECOND))) == CLEAN


def test_a_workbook_is_a_table():
    book = openpyxl.Workbook()
    for row in [["Trips"], [], [None, "id", "body"], [None, "007", FIRST], [], [None, "008", SECOND]]:
        book.active.append(row)
    book.save("a.xlsx")
    assert rows("a.xlsx") == CLEAN
    tokens = book.create_sheet("tokens")
    for row in [["word", "tag"], ["Ivo", "B-PER"], ["left", "O"], [], ["Bo", "B-PER"]]:
        tokens.append(row)
    book.save("a.xlsx")
    assert next(read_passages("a.xlsx", Tokenisation(), sheet="tokens")).sentences == [["Ivo", "left"], ["Bo"]]


@pytest.mark.parametrize(
    ("name", "content", "fields"),
    [
        ("a.tsv", f"{FIRST}\tgood\n{SECOND}\tbad\n", {"2": "good"}),
        ("a.tsv", f"Our trips\t\n\t\n{FIRST}\tgood\n{SECOND}\tbad\n", {"2": "good"}),
        ("a.csv", f"text\n{FIRST}\n{SECOND}\n", {}),
        ("a.csv", f"{FIRST}\n{SECOND}\n", {}),
        ("a.csv", f'a1,"{FIRST}"\na2,{SECOND}\n', {"1": "a1"}),
        (
            "a.csv",
            f',who,who,said\n0,Ana Lee,x,"{FIRST}"\n1,Bo Li,y,{SECOND}\n',
            {"1": "0", "who": "Ana Lee", "who_2": "x"},
        ),
        ("a.csv", f"Exported by;Ana Lee\n;\nKey;Remark\nab;{FIRST}\ncd;{SECOND}\n", {"Key": "ab"}),
        ("a.csv", f"1;text;{FIRST}\n2;image;{SECOND}\n", {"1": "1", "2": "text"}),
        ("a.csv", f"body;words;label\n{FIRST};7;O\n{SECOND};4;O\n", {"words": "7", "label": "O"}),
        ("piped", f"id\ttext\n1\t{FIRST}\n2\t{SECOND}\n", {"id": "1"}),
    ],
)
def test_the_column_of_texts_is_found(name, content, fields):
    found = rows(saved(name, content))
    assert ([text for _, text, _ in found], found[0][2]) == ([FIRST, SECOND], fields)


@pytest.mark.parametrize(
    ("header", "texts"),
    [
        ("id,text", ["Porto", "Oslo"]),
        ("id,内容", ["我昨天在北京见到了他", "上海的天气不好"]),
        ("text", ["A 1,000 m run", "A 2,000 m run"]),
    ],
)
def test_short_texts_are_no_tokens(header, texts):
    lines = [f"{number},{text}" if "," in header else text for number, text in enumerate(texts)]
    assert [row[1] for row in rows(saved("a.csv", "\n".join([header, *lines])))] == texts


def test_a_short_text_among_others_is_no_header():
    texts = ["Ivo left", "Thanks", FIRST, SECOND]
    assert [row[1] for row in rows(saved("a.csv", "\n".join(texts)))] == texts


def test_quotes_that_no_spreadsheet_wrote_are_text():
    texts = ['"Go" she said', '"Never closed', "He left"]
    assert [row[1] for row in rows(saved("a.tsv", "id\ttext\n" + "".join(f"1\t{t}\n" for t in texts)))] == texts


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", f"id,question,answer\n1,Who flew to Porto?,{SECOND}\n", "column.*id, question, answer"),
        ("a.jsonl", json.dumps({"id": 1, "title": SECOND, "body": FIRST}), "column.* title, body"),
        ("a.csv", f"id,text\n1,{SECOND}\n\n2,{FIRST}\n", "line 4: the cell ' then left.'"),
        ("a.jsonl", '{"text": "a"}\n{"text": 5}', "line 2: expected a text"),
    ],
)
def test_what_is_not_plain_is_refused(name, content, message):
    with pytest.raises(tagger.InputError, match=message):
        rows(saved(name, content))


def test_the_user_names_a_column():
    saved("a.csv", f"id,question,answer\n1,Who flew to Porto?,{SECOND}\n")
    for column in ("answer", "Answer", "3"):
        assert rows("a.csv", token_column=column) == [(0, SECOND, {"id": "1", "question": "Who flew to Porto?"})]


@given(st.lists(st.text('a1 ,;"\n\t=é'), min_size=1, max_size=8), st.sampled_from(",;\t"), st.integers(64, 200))
def test_fields_are_as_they_were_written(notes, delimiter, piece_size):
    csv.writer(file := io.StringIO(), delimiter=delimiter).writerows([("note", "text"), *((n, FIRST) for n in notes)])
    found = rows(saved("a.csv", file.getvalue()), piece_size=piece_size)
    assert found == [(row, FIRST, {"note": note}) for row, note in enumerate(notes)]


def test_fields_come_along_into_every_table(ner):
    saved("a.csv", f"id,label,change,note,text\n007,x,-5,=1+1,{SECOND}\n")
    assert written(ner, "jsonl", "a.csv")[0]["fields"] == {"id": "007", "label": "x", "change": "-5", "note": "=1+1"}
    expected = {"id": "007", "fields.label": "x", "change": "-5", "label": "LOC"}
    assert written(ner, "parquet", "a.csv")[-1].items() >= (expected | {"note": "=1+1", "row": 0}).items()
    for format in ("csv", "counts"):
        assert written(ner, format, "a.csv")[-1].items() >= (expected | {"note": "'=1+1"}).items()


def test_records_may_change_their_keys_and_types(ner, monkeypatch):
    monkeypatch.setattr("tagger.jobs.tagging.PIECE_SIZE", 64)
    fields = [{"id": 1, "n": 1, "ok": None}] * 30 + [{"id": "b", "n": 0.5, "ok": True, "more": {"a": ["\ud83d"]}}]
    saved("a.jsonl", "".join(json.dumps({"text": "To Porto.", **each}) + "\n" for each in fields))
    assert [row["fields"] for row in written(ner, "jsonl", "a.jsonl")] == fields
    more = '{"a": ["\\ud83d"]}'
    first, *_, last = written(ner, "parquet", "a.jsonl")
    assert [[row[key] for key in fields[-1]] for row in (first, last)] == [["1", 1, None, None], ["b", 0.5, True, more]]
    first, *_, last, plain = written(ner, "csv", "a.jsonl", saved("b.txt", "To Porto."))
    found = [[row[key] for key in fields[-1]] for row in (first, last, plain)]
    assert found == [["1", "1", "", ""], ["b", "0.5", "true", more], [""] * 4]


def test_arrow_fields_keep_their_types(ner):
    fields = {"n": [2**60, None], "x": [0.5, float("inf")], "day": [datetime.date(2024, 2, 1), None]}
    fields |= {"price": [decimal.Decimal("1.10"), None], "tags": [["a"], None], "raw": [b"\xff", None]}
    kinds = pa.array(['a"', None]).dictionary_encode()
    pq.write_table(pa.table({"body": ["To Porto."] * 2, **fields, "kind": kinds}), "a.parquet")
    found = written(ner, "parquet", "a.parquet")
    assert {name: [row[name] for row in found] for name in fields} == fields
    first, second = (row["fields"] for row in written(ner, "jsonl", "a.parquet"))
    assert first == {
        "n": 2**60,
        "x": 0.5,
        "day": "2024-02-01",
        "price": "1.10",
        "tags": ["a"],
        "raw": "/w==",
        "kind": 'a"',
    }
    assert second == dict.fromkeys(first)


@pytest.mark.parametrize("piece_size", [32, 1 << 18])
def test_counts_are_for_each_document(ner, monkeypatch, piece_size):
    monkeypatch.setattr("tagger.jobs.tagging.PIECE_SIZE", piece_size)
    saved("a.txt", "Mira Novak flew.\n\n" + "She flew to Por\u00adto.\n\n" * 40)
    saved("b.csv", "id,text\n7,She flew to Porto. He flew to Porto.\n8,She flew to Porto.\n")
    assert [list(row.values()) for row in written(ner, "counts", "a.txt", "b.csv")] == [
        ["a.txt", "0", "Porto", "LOC", "40", "Porto", "", ""],
        ["a.txt", "0", "Mira Novak", "PER", "1", "Mira Novak", "", ""],
        ["b.csv#0", "1", "Porto", "LOC", "2", "Porto", "", "7"],
        ["b.csv#1", "2", "Porto", "LOC", "1", "Porto", "", "8"],
    ]


def test_an_output_without_rows_has_its_columns(ner):
    written(ner, "parquet", saved("a.txt", FIRST))
    schema = pq.read_schema("out")
    for format in ("csv", "counts", "parquet"):
        assert written(ner, format, saved("a.csv", "id,text\n")) == []
    assert pq.read_schema("out") == schema


def test_only_some_types_are_kept(ner):
    [row] = written(ner, "jsonl", saved("a.txt", FIRST), types=["loc"])
    assert ([entity["text"] for entity in row["entities"]], set(row["tags"])) == (["Porto"], {"O", "B-LOC"})
    with pytest.raises(tagger.InputError, match="no type 'CITY'"):
        Job(ner, options=TagOptions(types=["CITY"]))


def test_a_data_set_on_the_hub_is_a_table(ner, hub):
    hub.branches["main"] = {"test.jsonl": json.dumps({"id": "007", "text": SECOND}).encode()}
    [row] = written(ner, "jsonl", "hf:owner/name")
    assert (row["source"], row["fields"], row["tokens"][0]) == ("hf:owner/name", {"id": "007"}, "Ivo")


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ("Ann NNP\nleft VBD\n\nRain NN\nfell VBD\n", ["Ann", "left"]),
        ("Ana Np\nide Vm\n. Z\n\nPada Vm\n. Z\n", ["Ana", "ide", "."]),
        ("Ann\nleft\n.\n\nBo\nstayed\n.\n", ["Ann", "left", "."]),
        ("Ann left Oslo.\tgood\nBo left Rome.\tbad\nRain fell here.\tbad\n", ["Ann", "left", "Oslo", "."]),
        ("Ann Reed\nBo Li\nIvo Petrov\nMira Novak\n", ["Ann", "Reed"]),
    ],
)
def test_columns_of_tokens_are_told_from_prose(content, first):
    assert next(read_passages(saved("a.txt", content), Tokenisation())).sentences[0] == first
