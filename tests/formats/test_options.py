"""An option for reading a corpus works, or is refused."""

import datasets
import pytest

import tagger
from tagger import InputError

COLUMNS = "Ivo B-PER\nleft O\n"
RECORD = {"title": "Anna ran", "body": "Ivo left", "mine": [[0, 3, "PER"]], "yours": [[4, 8, "ACT"]]}


@pytest.mark.parametrize(
    ("content", "name", "value"),
    [
        (COLUMNS, "subset", "en"),
        (COLUMNS, "revision", "v1"),
        (COLUMNS, "sheet", "Tags"),
        (COLUMNS, "offsets", "bytes"),
        (COLUMNS, "label_names", "O,B-LOC"),
        ("We met <PER>Ivo</PER> today.", "offsets", "bytes"),
        ([RECORD], "label_names", "O,B-LOC"),
        ([RECORD], "delimiter", ";"),
        ([RECORD], "header", 1),
    ],
)
def test_an_option_that_does_not_apply_is_refused(read, content, name, value):
    with pytest.raises(InputError, match=f"`{name}=` applies only to"):
        read(content, **{name: value})


def test_the_options_of_folders_and_data_sets(tmp_path, caplog):
    (tmp_path / "train.conll").write_text(COLUMNS)
    data = datasets.Dataset.from_dict({"tokens": [["Ivo", "left"]], "tags": [["B-PER", "O"]]})
    for source, name in (tmp_path, "revision"), (data, "subset"), (data, "revision"), (data, "encoding"):
        with pytest.raises(InputError, match=f"`{name}=` applies only to"):
            tagger.read(source, **{name: "latin1"})
    tagger.read(data, split="test")
    assert "not only a test split" in caplog.text


@pytest.mark.parametrize(
    "content",
    [
        [RECORD],
        [{"tokens": ["Ivo", "left"], "spans": [[0, 1, "PER"]]}],
        [{"data": {"text": "Ivo"}, "annotations": [{"result": [{"value": {"start": 0, "end": 3, "labels": ["X"]}}]}]}],
        "Ivo/NNP left/VBD\n",
        "We met <PER>Ivo</PER> today.",
        "1|t|Ivo left\n1\t0\t3\tIvo\tPER\n",
    ],
)
def test_an_unknown_token_column_is_refused(read, content):
    with pytest.raises(InputError, match="no column 'nothing'"):
        read(content, token_column="nothing")


@pytest.mark.parametrize(("column", "word"), [("body", "Ivo"), ("BODY", "Ivo"), (2, "Ivo"), ("title", "Ann")])
def test_the_token_column_names_the_text_under_the_spans(read, column, word):
    assert read([RECORD], token_column=column).sentences[0][0] == word


def test_other_fields_of_spans_are_named(read, entities, caplog):
    assert entities(read([RECORD], tag_column="yours")) == ["left/ACT"]
    assert "left out" not in caplog.text
    assert entities(read([RECORD])) == ["Ivo/PER"]
    assert "spans in yours, which are left out (`tag_column='yours'` takes them in place of mine)" in caplog.text


def test_one_of_several_corpora_may_need_an_option(cli, tmp_path):
    (tmp_path / "en").mkdir()
    (tmp_path / "en/train.conll").write_text("Ivo 1\nleft 0\n")
    (tmp_path / "more.conll").write_text("Porto B-LOC\nfell O\n")
    cli("train", tmp_path, tmp_path / "more.conll", "--subset=en", "--label-names=O,B-PER", "-o", tmp_path / "a.model")
    assert tagger.load(tmp_path / "a.model").predict([["Ivo", "left"]]) == [["B-PER", "O"]]


def test_one_sentence_is_counted_in_the_singular(read, caplog):
    caplog.set_level("INFO", "tagger")
    read("Ivo NOUN\n")
    assert ": 1 sentence, 1 token, 1 tag from" in caplog.text


@pytest.mark.parametrize("name", ["a.md", "a.markdown", "a.xhtml", "a.docx", "a.docm"])
def test_a_tables_option_is_refused_under_every_suffix_of_another_format(cli, name):
    assert "applies only to" in cli("tag", "pii", name, "--delimiter", ";").err
