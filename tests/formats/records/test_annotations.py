"""The shapes of records, and the habits of annotation tools."""

import io
import json

import datasets
import pandas as pd
import pytest

import tagger
from tagger import InputError

TEXT = "Mira Okafor saw Porto"
TOKENS = TEXT.split()
TAGS = ["B-PER", "I-PER", "O", "B-LOC"]
SPANS = [(0, 11, "PER"), (16, 21, "LOC")]
FOUND = ["Mira Okafor/PER", "Porto/LOC"]


def objects(*keys, spans=SPANS):
    return [dict(zip(keys, span, strict=True)) for span in spans]


SHAPES = {
    "begin": {"content": TEXT, "mentions": objects("begin", "end", "tag"), "url": "a" * 99},
    "camel case": {"sentence": TEXT, "annotations": objects("startOffset", "endOffset", "entityType")},
    "length": {"text": TEXT, "entities": [{"offset": s, "length": e - s, "category": k} for s, e, k in SPANS]},
    "type first": {"text": TEXT, "spans": [[k, s, e] for s, e, k in SPANS]},
    "by type": {"text": TEXT, "label": {k: [[s, e]] for s, e, k in SPANS}},
    "of lists": {"text": TEXT, "entities": {"start": [0, 16], "end": [11, 21], "label": ["PER", "LOC"]}},
    "as a string": {"text": TEXT, "span_labels": json.dumps(SPANS)},
    "Rasa": {"nlu": {"common_examples": [{"text": TEXT, "entities": objects("start", "end", "entity")}]}},
    "BigBio": {
        "passages": [{"text": [TEXT[:11]], "offsets": [[0, 11]]}, {"text": [TEXT[12:]], "offsets": [[12, 21]]}],
        "entities": [{"type": k, "text": [TEXT[s:e]], "offsets": [[s, e]], "normalized": []} for s, e, k in SPANS],
    },
    "own tokens": {"text": TEXT, "tokens": TOKENS, "spans": objects("start", "end", "label")},
    "SpERT": {
        "tokens": TOKENS,
        "pos": ["X"] * 4,
        "entities": objects("start", "end", "type", spans=[(0, 2, "PER"), (3, 4, "LOC")]),
        "relations": [{"head": 0, "tail": 1, "type": "saw"}],
    },
    "SciERC": {"sentences": [TOKENS[:3], TOKENS[3:]], "ner": [[[0, 1, "PER"]], [[3, 3, "LOC"]]], "relations": [[], []]},
    "DocRED": {
        "sents": [TOKENS[:3], TOKENS[3:]],
        "vertexSet": [[{"pos": [0, 2], "type": "PER", "sent_id": 0}], [{"pos": [0, 1], "type": "LOC", "sent_id": 1}]],
        "labels": [{"h": 0, "t": 1, "r": "P1", "evidence": [0]}],
    },
    "a longer field": {"made_text": TEXT, "about": "A long description of it", "pii": objects("start", "end", "label")},
    "W2NER": {"sentence": TOKENS, "ner": [{"index": [0, 1], "type": "PER"}, {"index": [3], "type": "LOC"}]},
    "an object a token": {"tokens": objects("form", "ner", spans=zip(TOKENS, TAGS, strict=True))},
    "pairs": [list(zip(TOKENS, TAGS, strict=True))],
    "a text and tags": {"Sentence": TEXT, "POS": ["NNP", "NNP", "VBD", "NNP"], "Tag": TAGS},
    "wrapped": {"version": "1", "data": [{"tokens": TOKENS, "tags": TAGS}]},
    "lists of lists": {"tokens": [TOKENS[:3], TOKENS[3:]], "tags": [TAGS[:3], TAGS[3:]]},
    "sentences": {"document_id": "a", "sentences": [{"words": TOKENS, "named_entities": TAGS}]},
    "spaces": {"text": TEXT, "labels": " ".join(TAGS)},
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_of_record(read, entities, shape):
    assert entities(read([SHAPES[shape]], "a.jsonl")) == FOUND


@pytest.mark.parametrize("shape", ["begin", "of lists", "BigBio", "own tokens", "SpERT", "DocRED", "sentences"])
def test_the_same_in_a_data_set(entities, shape):
    assert entities(tagger.read(datasets.Dataset.from_list([SHAPES[shape]]))) == FOUND


def test_a_token_a_record(read):
    rows = [{"sentence_id": i // 2, "word": word, "tag": TAGS[i]} for i, word in enumerate(TOKENS)]
    corpus = read(rows)
    assert (corpus.sentences, corpus.lines.tolist()) == ([TOKENS[:2], TOKENS[2:]], [1, 2, 3, 4])


def test_spans_with_integer_types_need_names(read, entities):
    records = [{"text": TEXT, "label": [[0, 11, 1], [16, 21, 0]]}]
    assert entities(read(records, label_names="LOC,PER")) == FOUND
    with pytest.raises(InputError, match=r"integers.*`label_names=`"):
        read(records)


def test_label_names_for_lists_and_columns(read):
    names = ["O", "B-PER", "I-PER", "B-LOC"]
    records = [{"tokens": TOKENS, "pos_tags": [9, 9, 8, 9], "ner_tags": [1, 2, 0, 3]}]
    for content in (
        records,
        "Mira 1\nOkafor 2\nsaw 0\nPorto 3\n",
        "id,tag,word\n1,1,Mira\n2,2,Okafor\n3,0,saw\n4,3,Porto",
    ):
        assert read(content, label_names=names).tags == [TAGS]
    with pytest.raises(InputError, match="line 1: the tag number 3 in ner_tags has no name"):
        read(records, label_names=names[:3])


def test_lists_in_cells_as_pandas_and_datasets_write_them(read):
    tokens = ["it's", '"', "a, b", "\\", *["word"] * 30]
    data = datasets.Dataset.from_dict({"id": [7], "tokens": [tokens], "tags": [[1] + [0] * 33]})
    data.to_csv(by_numpy := io.BytesIO())
    for content in (
        by_numpy.getvalue(),
        pd.DataFrame(data.to_dict()).to_csv(sep=";"),
        b"My data,,\n  \n" + by_numpy.getvalue(),
    ):
        corpus = read(content, "a.csv", label_names="O,B-X")
        assert (corpus.sentences, corpus.tags[0][:2]) == ([tokens], ["B-X", "O"])
    assert read(pd.DataFrame({"text": [TEXT], "label": [SPANS]}).to_csv(), "a.csv").tags == [TAGS]
    with pytest.raises(InputError, match="line 2: the list in 'tokens' was shortened"):
        read("tokens,tags\n['a' ... 'z'],['O' ... 'O']\n", "a.csv")


def test_a_workbook_with_a_token_a_row(tmp_path):
    rows = [["Word", "Tag"], ["Ivo", "B-PER"], [2024, "O"], [None, None], ["New York", "B-LOC"]]
    pd.DataFrame(rows).to_excel(tmp_path / "a.xlsx", header=False, index=False)
    corpus = tagger.read(tmp_path / "a.xlsx")
    assert (corpus.sentences, corpus.lines.tolist()) == ([["Ivo", "2024"], ["New York"]], [2, 3, 5])


def result(start, end, *labels, name="text"):
    return {"to_name": name, "value": {"start": start, "end": end, "labels": list(labels)}}


def test_label_studio_counts_a_second_label_and_reads_each_text(read, entities, caplog):
    results = [result(0, 3, "PER", "ORG", name="q"), result(3, 8, "LOC", name="a"), {"type": "relation"}]
    corpus = read([{"data": {"q": "Ivo left?", "a": "To Porto."}, "annotations": [{"result": results}]}])
    assert entities(corpus) == ["Ivo/PER", "Porto/LOC"]
    assert "overlap an earlier or longer one, left out: 1" in caplog.text


def test_label_studio_csv_leaves_out_what_nobody_annotated(read):
    spans = json.dumps([{"start": 0, "end": 3, "text": "Ivo", "labels": ["PER"]}])
    rows = [
        ["", "", "", 1, "", "Bo left"],
        [1, 1, "2024-01-01T10:00:00Z", 2, spans, "Ivo"],
        [2, 1, "2024", 3, "", "No"],
    ]
    table = pd.DataFrame(rows, columns=["annotation_id", "annotator", "created_at", "id", "label", "body"])
    assert read(table.to_csv(index=False), "a.csv").tags == [["B-PER"], ["O"]]


def test_an_idle_member_does_not_stop_a_doccano_folder(tmp_path, entities):
    for name, spans in ("ana", []), ("bob", SPANS):
        (tmp_path / f"{name}.jsonl").write_text(json.dumps({"id": 1, "text": TEXT, "label": spans, "Comments": []}))
    assert entities(tagger.read(tmp_path)) == FOUND


def test_prodigy_merges_its_passes_over_a_text(read):
    passes = [
        {"text": TEXT, "_input_hash": 1, "spans": [span], "answer": "accept"}
        for span in objects("start", "end", "label")
    ]
    assert read(passes).tags == [TAGS]
