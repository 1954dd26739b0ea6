import json

import pytest

import tagger


@pytest.fixture
def folder(tmp_path):
    """Make files whose one token is their own path."""

    def make(*names):
        for name in names:
            (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
            (tmp_path / name).write_text(f"{name}\tB-X\n\n")
        return tmp_path

    return make


def taken(path, **options):
    return [sentence[0] for sentence in tagger.read(path, **options).sentences]


@pytest.mark.parametrize(
    "names",
    [
        ["train.conll", "dev.conll", "test.conll"],
        ["en_ewt-ud-train.txt", "en_ewt-ud-dev.txt", "en_ewt-ud-test.txt"],
        ["eng.train", "eng.testa", "eng.testb"],
        ["Training/a.tsv", "validation/a.tsv", "TestSet/a.tsv"],
    ],
)
def test_only_the_split_that_is_needed_is_read(folder, names):
    path = folder(*names, "train_dev.tsv", "all.conll", "README.txt", ".hidden/train.conll")
    assert [taken(path, default_split=split) for split in ("train", "dev", "test")] == [[name] for name in names]
    assert taken(path, split="test") == names[2:]


def test_a_folder_without_splits_is_read_whole(folder):
    path = folder("b.conll", "latest/contest.conll", "notes.md")
    assert taken(path, default_split="test") == ["b.conll", "latest/contest.conll"]
    with pytest.raises(tagger.InputError, match="no file here is named as a split"):
        taken(path, split="test")


def test_test_data_is_never_trained_on(folder):
    with pytest.raises(tagger.InputError, match="no train split; choose with `split=` from: dev, test"):
        taken(folder("test.conll", "dev.conll"))
    assert taken(folder("news.conll")) == ["news.conll"]


def test_one_corpus_in_two_layouts_counts_once(tmp_path):
    (tmp_path / "train.conll").write_text("Ivo B-PER\n")
    (tmp_path / "train.jsonl").write_text('{"tokens": ["Ivo"], "tags": ["S-PER"]}')
    (tmp_path / "train.txt").write_text("Ivo B-ORG\n")
    assert tagger.read(tmp_path).tags == [["B-PER"], ["B-ORG"]]


def test_an_empty_name_is_not_the_current_folder():
    with pytest.raises(tagger.InputError, match="name of the corpus is empty"):
        tagger.read("")


@pytest.mark.parametrize("project", ["project", "for-curation"])
def test_the_curated_copy_is_taken_whatever_the_folder_is_called(tmp_path, project):
    spans = {"annotation": [[0, 3, "PER"], [9, 14, "PER"]], "curation": [[0, 3, "PER"]]}
    for name, own in spans.items():
        (tmp_path / project / name).mkdir(parents=True)
        (tmp_path / project / name / "a.jsonl").write_text(json.dumps({"text": "Ivo left Porto", "label": own}))
    assert tagger.read(tmp_path / project).tags == [["B-PER", "O", "O"]]


def test_a_text_that_two_annotators_share_counts_once(tmp_path):
    for name, texts in ("a", ["Ivo left", "Ana left", "Eva left"]), ("b", ["Ivo left", "Bob left", "Kim left"]):
        records = [json.dumps({"text": text, "label": [[0, 3, "PER"]]}) for text in texts]
        (tmp_path / f"{name}.jsonl").write_text("\n".join(records))
    assert taken(tmp_path) == ["Ivo", "Ana", "Eva", "Bob", "Kim"]
