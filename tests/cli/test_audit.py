import json

import pytest

import tagger


@pytest.mark.parametrize(
    ("right", "wrong", "row"),
    [
        ("Kestrel\tB-ORG\nAir\tI-ORG", "Kestrel\tB-PER\nAir\tI-PER", ["PER", "ORG"]),
        ("Paris\tB-LOC", "Paris\tO", ["O", "LOC"]),
        ("the\tO", "the\tB-LOC", ["LOC", "O"]),
    ],
)
def test_a_planted_mistake_comes_first_with_its_line(cli, root, tmp_path, right, wrong, row):
    text, path = (root / "corpora/news/train.conll").read_text(), tmp_path / "train.conll"
    path.write_text(text.replace(right, wrong, 1))
    line = text.count("\n", 0, text.index(right)) + 1
    _, first, *rest = cli("audit", path, "--limit", 3).out.splitlines()
    assert [first.split()[0], *first.split()[2:4], len(rest)] == [f"{path}:{line}", *row, 2]
    assert json.loads(cli("audit", path, "--json").out)[0]["line"] == line


def test_parts_of_speech_and_unlabelled_tokens():
    tags = [["DET", "NOUN"]] * 8 + [["DET", None], ["NOUN", "NOUN"]]
    (suspect,) = tagger.audit([["the", "dog"]] * 10, tags)
    assert (suspect.line, suspect.gold[0].label, suspect.predicted[0].label) == (10, "NOUN", "DET")


def test_a_clean_corpus_and_a_tiny_one(cli, tmp_path):
    path = tmp_path / "a.conll"
    path.write_text("Ann B-PER\nran O\n\n" * 5)
    run = cli("audit", path)
    assert (run.status, run.out) == (0, "") and "agrees with every label" in run.err
    assert cli("audit", path, "--folds", 6).status == 0
    path.write_text("Ann B-PER\nran O\n")
    run = cli("audit", path)
    assert run.status == 1 and "2 or more sentences" in run.err
