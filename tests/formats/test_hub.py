"""The real client against a stand-in hub on loopback."""

import bz2
import io
import json

import datasets
import pytest
from huggingface_hub import constants

import tagger
from tagger import InputError
from tagger.formats.hub import client, hub_rows
from tests.office_files import zipped

NAMES = ["O", "B-PER", "I-PER"]
TAGS = [["B-PER", "I-PER", "O"]]
BRANCH = "refs/convert/parquet"


def parquet(word="Mira", ids=(1, 2, 0), named=True):
    data = datasets.Dataset.from_dict({"tokens": [[word, "Okafor", "left"]], "ner_tags": [list(ids)]})
    data = data.cast_column("ner_tags", datasets.List(datasets.ClassLabel(names=NAMES))) if named else data
    data.to_parquet(file := io.BytesIO())
    return file.getvalue()


def jsonl(tags=TAGS[0], word="Mira"):
    return json.dumps({"tokens": [word, "Okafor", "left"], "tags": tags}).encode()


def read(**options):
    return tagger.read("hf:owner/name", **options)


def first_words(**options):
    return [sentence[0] for sentence in read(**options).sentences]


def test_only_the_shards_of_one_split_are_fetched(hub):
    names = ["train-00000-of-00002", "train-00001-of-00002", "validation-00000-of-00001", "test-00000-of-00001"]
    hub.branches["main"] = {f"data/{name}.parquet": parquet(name) for name in names}
    assert (first_words(), read().tags) == (names[:2], TAGS * 2)
    assert len(hub.fetched) == 2
    assert (first_words(default_split="dev"), first_words(split="test")) == (names[2:3], names[3:])


def test_strings_and_revisions(hub):
    hub.branches = {"main": {"train.jsonl": jsonl(TAGS[0])}, "v1": {"train.conll": b"Ivo B-PER\n"}}
    assert (read().tags, read(revision="v1").tags) == (TAGS, [["B-PER"]])
    with pytest.raises(InputError, match="no branch or commit 'v2'"):
        read(revision="v2")


def test_the_card_names_subsets_splits_and_labels(hub):
    card = """---
configs:
- config_name: news
  data_files: [{split: train, path: "a/*"}, {split: extra, path: b/x.parquet}]
- config_name: web
  data_files: c.parquet
dataset_info:
- config_name: news
  features:
  - {name: tokens, sequence: string}
  - {name: ner_tags, sequence: {class_label: {names: {"0": O, "1": B-PER, "2": I-PER}}}}
---
"""
    files = {name: parquet(name, named=False) for name in ("a/x.parquet", "b/x.parquet", "c.parquet")}
    hub.branches["main"] = {"README.md": card.encode(), **files}
    assert (read(subset="news").tags, first_words(subset="news", split="extra")) == (TAGS, ["b/x.parquet"])
    with pytest.raises(InputError, match="integers without names"):
        read(subset="web")
    with pytest.raises(InputError, match="several subsets; choose with `subset=` from: news, web"):
        read()


@pytest.mark.parametrize("pattern", ["{}/train.parquet", "data/{}_train.parquet"])
def test_without_a_card_a_subset_is_a_word_in_the_paths(hub, pattern):
    hub.branches["main"] = {pattern.format(name): parquet(name) for name in ("de", "en")}
    assert first_words(subset="en") == ["en"]
    with pytest.raises(InputError, match="no subset 'fr'; choose with `subset=` from: de, en"):
        read(subset="fr")


def test_a_script_is_not_run_but_its_parquet_branch_is_read(hub):
    hub.branches["main"] = {"name.py": b"raise SystemExit"}
    with pytest.raises(InputError, match="a loading script is not run"):
        read()
    hub.branches[BRANCH] = {f"{name}/train/0000.parquet": parquet(name) for name in ("de", "en")}
    assert (first_words(subset="de"), hub.fetched) == (["de"], {"de/train/0000.parquet"})
    with pytest.raises(InputError, match="several subsets"):
        read()


def test_integers_are_named_by_label_json(hub):
    labels = json.dumps({name: i for i, name in enumerate(NAMES)}).encode()
    hub.branches["main"] = {"name.py": b"", "dataset/label.json": labels, "dataset/train.json": jsonl([1, 2, 0])}
    assert read().tags == TAGS
    hub.branches[BRANCH] = {"name/train/0000.parquet": parquet("Ivo", named=False)}
    assert (first_words(), read().tags) == (["Ivo"], TAGS)


def test_a_missing_or_unlabelled_split_lists_the_usable_ones(hub):
    hub.branches["main"] = {"train.parquet": parquet(), "dev.parquet": parquet(), "test.parquet": parquet(ids=[-1] * 3)}
    for split, fault in ("test", "the test split has no labels"), ("extra", "there is no extra split"):
        with pytest.raises(InputError, match=f"{fault}.*from: train, validation$"):
            read(split=split)


def test_a_cached_corpus_is_read_offline(hub, monkeypatch):
    splits = {f"name/{split}/0000.parquet": parquet() for split in ("train", "test")}
    hub.branches = {"main": {"name.py": b"", "README.md": b"# A corpus"}, BRANCH: splits}
    read()
    hub.shutdown()
    hub.server_close()
    assert read().tags == TAGS
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert read().tags == TAGS
    with pytest.raises(InputError, match="not in the cache"):
        read(split="test")


@pytest.mark.parametrize(("suffix", "content"), [("conll", b"Mira B-PER\nleft O\n"), ("jsonl", jsonl())])
def test_a_hub_that_has_just_failed_is_not_asked_for_files(hub, monkeypatch, suffix, content):
    monkeypatch.setattr(client, "PAUSES", ())
    hub.branches["main"] = {f"train.{suffix}": content, f"test.{suffix}": content}
    read()
    hub.failures = [503] * 2
    assert first_words() == ["Mira"]
    with pytest.raises(InputError, match="not in the cache"):
        read(split="test")


@pytest.mark.parametrize(("name", "message"), [("hf:owner/other", "no such data set"), ("hf:a/b/c", "hf:OWNER/NAME")])
def test_a_wrong_name(hub, name, message):
    with pytest.raises(InputError, match=message):
        tagger.read(name)


def test_what_the_datasets_library_has_cached_is_read_offline(hub, monkeypatch):
    hub.branches["main"] = {f"{split}.parquet": parquet(split) for split in ("train", "test")}
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    monkeypatch.setattr(datasets.config, "USE_PARQUET_EXPORT", False)
    datasets.load_dataset("owner/name")["train"].map(lambda row: {"tokens": ["a", "b", "c"]})
    hub.shutdown()
    hub.server_close()
    assert (first_words(), first_words(split="test"), read().tags) == (["train"], ["test"], TAGS)
    assert hub_rows("hf:owner/name", split="test").read_all()["tokens"][0][0].as_py() == "test"
    for options in {"revision": "v1"}, {"subset": "other"}:
        with pytest.raises(InputError, match="not in the cache"):
            read(**options)


@pytest.mark.parametrize("folder", ["partial-train", "partial/train", "train-part0", "partial-train-part1"])
def test_the_parquet_copy_of_a_large_split(hub, folder, caplog):
    copies = {f"name/{folder}/0000.parquet": parquet("Ivo"), "name/test/0000.parquet": parquet()}
    hub.branches = {"main": {"name.py": b""}, BRANCH: copies}
    assert first_words() == ["Ivo"]
    assert ("only the first part of the train split" in caplog.text) == ("partial" in folder)


@pytest.mark.parametrize("names", ["[O, B-PER, I-PER]", "{'2': I-PER, '0': O, '1': B-PER}"])
def test_the_card_names_the_labels_of_a_script(hub, names):
    info = f"dataset_info: {{features: [{{name: ner_tags, sequence: {{class_label: {{names: {names}}}}}}}]}}"
    hub.branches = {"main": {"name.py": b""} | card(info), BRANCH: {"name/train/0000.parquet": parquet(named=False)}}
    assert read().tags == TAGS


def card(text):
    return {"README.md": f"---\n{text}\n---\n".encode()}


def named(*names):
    return {name: jsonl(word=name) for name in names}


FEATURES = {"tokens": datasets.List(datasets.Value("string")), "tags": datasets.List(datasets.ClassLabel(names=NAMES))}
REPOSITORIES = {
    "a pattern": card("configs: [{config_name: a, data_files: [{split: test, path: '**/test*.jsonl'}]}]")
    | named("x/test.jsonl", "x/latest_train.jsonl"),
    "two training files": named("train.jsonl", "train_extra.jsonl", "test.jsonl"),
    "Spark": {f"train/part-0000{i}-9f{i}c-c000.snappy.parquet": parquet(str(i)) for i in (0, 1)}
    | {"train/_SUCCESS": b""},
    "other splits": {f"data/{name}-00000-of-00001.parquet": parquet(name) for name in ("train_en", "hard")},
    "zip": {"train.zip": zipped({"a.jsonl": jsonl()})},
    "bz2": {"train.jsonl.bz2": bz2.compress(jsonl())},
    "a field": card("configs: [{config_name: a, data_files: all.json, field: rows}]")
    | {"all.json": b'{"other": [%s], "rows": [%s]}' % (jsonl(word="no" * 50), jsonl())},
    "older infos": {
        "train.jsonl": jsonl([1, 2, 0]),
        "dataset_infos.json": json.dumps({"a": {"features": datasets.Features(FEATURES).to_dict()}}).encode(),
    },
    "the card's names": {"train.parquet": parquet()}
    | card(
        "dataset_info: {features: [{name: tokens, sequence: string}, "
        "{name: ner_tags, sequence: {class_label: {names: [O, B-LOC, I-LOC]}}}]}"
    ),
}


@pytest.mark.parametrize("kind", REPOSITORIES)
def test_the_rows_are_those_that_datasets_gets(hub, monkeypatch, kind):
    hub.branches["main"] = REPOSITORIES[kind]
    with monkeypatch.context() as patch:
        patch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
        patch.setattr(datasets.config, "USE_PARQUET_EXPORT", False)
        expected = datasets.load_dataset("owner/name")
    for split, rows in expected.items():
        corpus = read(split=split)
        assert corpus.sentences == list(rows["tokens"])
        assert corpus.tags == tagger.read(rows).tags.to_lists()
        assert hub_rows("hf:owner/name", split=split).read_all().to_pylist() == rows.to_list()


@pytest.mark.parametrize(
    "files",
    [
        {"eng.train": b"NA B-PER\n\nleft O\n", "eng.testb": b"Ivo B-PER\n", "notes.txt": b"Read me"},
        {"eng.train": b"NA B-PER\n\nleft O\n", "figure.png": b""},
        {"train.tsv": b"NA\tB-PER\n\nleft\tO\n"},
        {"data.zip": zipped({"train.conll": b"NA B-PER\n\nleft O\n"})},
        card("configs: [{config_name: a, data_files: 'a/*.iob2'}]")
        | {"a/x.iob2": b"NA B-PER\n\nleft O\n", "b.iob2": b""},
    ],
)
def test_raw_columns_keep_their_sentences(hub, files):
    hub.branches["main"] = files
    assert read().sentences == [["NA"], ["left"]]


def test_label_names_and_a_language_among_the_splits(hub):
    names = [f"{split}_{lang}" for split in ("train", "val") for lang in ("de", "en")]
    hub.branches["main"] = {f"data/{name}-00000-of-00001.parquet": parquet(name, named=False) for name in names}
    assert read(split="train_de", label_names=NAMES).tags == TAGS
    assert first_words(subset="en", default_split="dev", label_names="O,B-PER,I-PER") == ["val_en"]


def test_what_arrow_cannot_type_is_read_too(hub):
    hub.branches["main"] = {"train.jsonl": b'{"text": "Ivo left", "label": [[0, 3, "PER"]]}\n'}
    assert read().tags == [["B-PER", "O"]]


def test_rows_without_tags(hub):
    for name, content in ("test.csv", b"id,body\n7,Ivo left\n"), ("test.tsv", b"id\tbody\n7\tIvo left\n"):
        hub.branches["main"] = {name: content}
        assert hub_rows("hf:owner/name").read_all().to_pylist() == [{"id": 7, "body": "Ivo left"}]


def test_a_busy_hub_is_asked_again_and_a_refusal_is_named(hub, monkeypatch):
    monkeypatch.setattr(client, "PAUSES", (0, 0))
    hub.branches["main"] = named("train.jsonl")
    hub.failures = [429] * 3
    with pytest.raises(InputError, match="limits the rate of requests"):
        read()
    hub.failures = [429]
    assert read().tags == TAGS
    hub.failures, hub.message = [401], "Invalid credentials in Authorization header"
    with pytest.raises(InputError, match="refuses the access token"):
        read()
