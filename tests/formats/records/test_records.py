import json

import datasets
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tagger
from tagger import InputError

WORDS = [["Mira", "Okafor", "left"], ["2020-01-01", "Porto"]]
TAGS = [["B-PER", "I-PER", "O"], ["O", "B-LOC"]]
NAMES = ["B-LOC", "B-PER", "I-PER", "O"]
IDS = [[1, 2, 3], [3, 0]]
POS = [["NNP", "NNP", "VBD"], ["CD", "NNP"]]
CHUNKS = [["B-NP", "I-NP", "B-VP"], ["B-NP", "B-NP"]]


def records(**columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def labelled(ids=IDS, **more):
    data = datasets.Dataset.from_dict({"tokens": WORDS, **more, "ner_tags": ids})
    return data.cast_column("ner_tags", datasets.List(datasets.ClassLabel(names=NAMES)))


def test_the_entity_layer_is_taken_from_json_and_parquet(read, tmp_path):
    columns = {"id": [1, 2], "pos": POS, "words": WORDS, "chunks": CHUNKS, "layer": TAGS, "notes": [["x"], []]}
    pq.write_table(pa.table(columns), tmp_path / "a.parquet", row_group_size=1)
    listed = json.dumps(records(**columns), indent=1)
    for corpus in read(records(**columns)), read(listed), tagger.read(tmp_path / "a.parquet"):
        assert (corpus.sentences, corpus.tags, corpus.layers) == (WORDS, TAGS, ["pos", "chunks", "layer"])


def test_class_labels_are_named(tmp_path):
    data = labelled(pos_tags=POS)
    data.to_parquet(tmp_path / "a.parquet")
    data.save_to_disk(tmp_path / "saved")
    for source in data, datasets.DatasetDict(train=data), tmp_path / "a.parquet", tmp_path / "saved":
        assert tagger.read(source).tags == TAGS
    assert tagger.read(data.select([1])).tags == TAGS[1:]


def test_integers_need_names(read, tmp_path):
    rows = records(tokens=WORDS, pos_tags=POS, ner_tags=IDS)
    with pytest.raises(InputError, match="integers without names"):
        read(rows)
    (tmp_path / "label.json").write_text(json.dumps({name: i for i, name in enumerate(NAMES)}))
    assert read(rows).tags == TAGS
    with pytest.raises(InputError, match="line 2: the tag number 9"):
        read(records(tokens=WORDS, tags=[IDS[0], [9, 0]]))


def test_nulls_and_negative_numbers_are_unlabelled(read):
    assert read(records(tokens=WORDS, tags=[[None, "I-PER", "O"], TAGS[1]])).tags[0] == [None, "I-PER", "O"]
    assert tagger.read(labelled([[-1, 2, 3], IDS[1]])).tags[0] == [None, "I-PER", "O"]
    with pytest.raises(InputError, match="ner_tags is unlabelled"):
        tagger.read(labelled([[-1] * 3, [-1] * 2], pos_tags=POS))


def test_empty_records_are_left_out(read):
    corpus = read(records(tokens=[[], *WORDS], tags=[[], *TAGS], text=["", "One", "Two"]))
    assert (corpus.tags, corpus.texts.to_list(), corpus.origins[0].problems[0].lines) == (TAGS, ["One", "Two"], [1])


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (records(tokens=WORDS, tags=[TAGS[0], ["O"]]), "a.jsonl", "line 2: tokens has 2 items but tags has 1"),
        ([{"tokens": ["a"], "tags": ["O"]}, {"tags": ["O"]}], "a.jsonl", "line 2: tokens has 0"),
        ([{"tokens": ["a", "\ud800"], "tags": ["O", "O"]}], "a.jsonl", "line 1: a list holds"),
        ('{"tokens": ["a"], "tags": ["O"]}\n{"tokens": [', "a.jsonl", "line 2: the JSON"),
        ('[{"tokens": ["a"], "tags": ["O"]},', "a.json", "not valid"),
        ("[1, 2]", "a.json", "expected an object"),
        ("a O", "a.parquet", "not a whole Parquet"),
        ("a O", "a.spacy", "not a whole spaCy"),
    ],
)
def test_faults_are_named(read, content, name, message):
    with pytest.raises(InputError, match=message):
        read(content, name)


def test_a_docbin_gives_entities_and_parts_of_speech(read):
    from spacy.tokens import Doc, DocBin
    from spacy.vocab import Vocab

    doc = Doc(
        Vocab(),
        words=[*WORDS[0], "\n", *WORDS[1]],
        ents=[*TAGS[0], "O", *TAGS[1]],
        tags=[*POS[0], "_SP", *POS[1]],
        sent_starts=[True, False, False, False, True, False],
    )
    corpus = read(DocBin(docs=[doc]).to_bytes(), "train.spacy")
    assert (corpus.sentences, corpus.tags, corpus.with_layer("xpos").tags) == (WORDS, TAGS, POS)


@pytest.mark.parametrize("column", ["outer", "Outer", 3, "3"])
def test_label_names_go_to_the_chosen_column_however_it_is_named(read, column):
    records = [{"tokens": ["Ivo", "left"], "ner": [0, 1], "outer": [1, 0]}]
    assert read(records, "a.jsonl", tag_column=column, label_names="O,B-PER").tags == [["B-PER", "O"]]


def test_columns_of_one_name_are_both_kept(read, tmp_path):
    columns = [["Ivo", "left", "Porto"]], [["B-PER", "O", "O"]], [["O", "O", "B-LOC"]]
    row = ",".join(f'"{cells[0]}"' for cells in columns)
    table = pa.table([*map(pa.array, columns)], names=["tokens", "tags", "tags"])
    with pa.ipc.new_file(tmp_path / "a.arrow", table.schema) as file:
        file.write(table)
    for corpus in read(f"tokens,tags,tags\n{row}\n", "a.csv"), tagger.read(tmp_path / "a.arrow"):
        assert corpus.tags == columns[1]
        assert corpus.with_layer("tags_2").tags == columns[2]


def test_half_an_emoji_in_the_text_beside_the_tokens(read):
    corpus = read([{"text": "Ivo left \ud83d", "tokens": ["Ivo", "left"], "tags": ["B-PER", "O"]}], "a.jsonl")
    assert corpus.texts.to_list() == ["Ivo left \ufffd"]


def test_a_token_in_each_record_keeps_the_notices_of_its_reading(read):
    pairs = zip(["Ivo", "left", ".", "Ana", "came", "."], ["B-PER", "O", "O"] * 2, strict=True)
    corpus = read([{"word": word, "tag": tag} for word, tag in pairs], "a.jsonl")
    assert corpus.lines.tolist() == [1, 2, 3, 4, 5, 6]
    assert corpus.origins[0].problems == [("sentences cut after . ! or ?, as nothing else marks their ends", [4])]


UD_ROW = {
    "tokens": ["Il", "du", "de", "le", "pain", "pain"],
    "upos": ["PRON", "_", "ADP", "DET", "NOUN", "NOUN"],
    "xpos": ["P", None, "A", "D", "N", "N"],
    "deprel": ["root", "_", "case", "det", "obj", "_"],
}


def test_multiword_tokens_and_empty_nodes_are_no_words(read, tmp_path):
    names = datasets.List(datasets.ClassLabel(names=sorted(set(UD_ROW["upos"]))))
    numbered = UD_ROW | {"upos": names.feature.str2int(UD_ROW["upos"])}
    data = datasets.Dataset.from_list([numbered] * 2).cast_column("upos", names)
    data.to_parquet(tmp_path / "a.parquet")
    for corpus in read([UD_ROW] * 2), tagger.read(data), tagger.read(tmp_path / "a.parquet"):
        assert corpus.sentences == [["Il", "de", "le", "pain"]] * 2
        assert corpus.with_layer("xpos").tags == [["P", "A", "D", "N"]] * 2
    assert tagger.read(data.select_columns(["tokens", "upos"])).sentences[0] == ["Il", "de", "le", "pain", "pain"]


@pytest.mark.parametrize("upos", [["PRON", None, "ADP", "NOUN"], ["_", "VERB", "ADP", "_"]])
def test_an_unlabelled_word_is_no_multiword_token(read, upos):
    tokens = ["I", "go", "to", "bed"]
    assert read([{"tokens": tokens, "upos": upos, "deprel": ["_"] * 4}], tag_column="upos").sentences == [tokens]
