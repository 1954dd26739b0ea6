"""No column is scored against itself."""

import json
import os
import pickle

import pytest

import tagger

WORDS = ["Ivo", "left", "Porto", "on", "Monday", "."]
OURS = "B-PER O B-LOC O O O"
GOLD = "B-PER O B-ORG O B-DATE O"  # against which OURS has an F1 of 0.4
OTHER = "B-PER O O O O O"  # and this one 0.5
GENES = "B-GENE O B-GENE O O O"
CHUNKS = "B-NP B-VP B-NP B-PP B-NP O"
POS = "PROPN VERB PROPN ADP PROPN PUNCT"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tagger.HMM().fit([[*WORDS, "Yes"]] * 5, [[*OURS.split(), "O"]] * 5).save("model")


@pytest.fixture
def f1(cli):
    def f1(*arguments):
        run = cli(*arguments, "--json")
        assert run.status == 0, run.err
        result = json.loads(run.out)
        return round((result[0] if arguments[0] == "score" else result)["f1"], 6)

    return f1


def write(name, *columns, header=""):
    rows = zip(WORDS, *map(str.split, columns), strict=True)
    with open(name, "w") as file:  # noqa: PTH123
        file.write(header + ("".join("\t".join(row) + "\n" for row in rows) + "\n") * 3)
    return name


@pytest.mark.parametrize("header", ["", "word\tlabel\n"])
def test_a_file_scores_the_same_however_often_it_is_tagged(cli, f1, header):
    write("gold.conll", GOLD, header=header)
    cli("tag", "model", "gold.conll", "-o", "once.conll")
    cli("tag", "model", "once.conll", "-o", "twice.conll")
    for name in ("once.conll", "twice.conll"):
        assert f1("evaluate", "model", name) == f1("score", "gold.conll", name) == 0.4
        assert tagger.load("model").score(name) == pytest.approx(0.4)
    assert f1("score", "once.conll") == 0.4
    assert f1("evaluate", "model", "once.conll", "--tag-column", 3) == 1


def test_gold_under_another_key_of_misc(cli, f1, tmp_path):
    rows = zip(WORDS, POS.split(), GOLD.split(), strict=True)
    lines = [f"{i}\t{word}\t_\t{pos}\t_\t_\t0\tdep\t_\tname={tag}\n" for i, (word, pos, tag) in enumerate(rows, 1)]
    (tmp_path / "gold.conllu").write_text("".join(lines) + "\n")
    cli("tag", "model", "gold.conllu", "-o", "tagged.conllu")
    assert f1("evaluate", "model", "tagged.conllu") == f1("score", "gold.conllu", "tagged.conllu") == 0.4
    assert f1("score", "tagged.conllu") == 0.4


def test_gold_tags_that_are_far_sparser_than_the_predictions(f1):
    assert f1("evaluate", "model", write("a", "O O O O O O", OURS)) == 0


def test_the_models_own_column_does_not_stand_in_for_gold_that_does_not_fit(cli):
    for name in (
        write("a", GENES, OURS),
        write("b", GENES, POS, OURS),
        write("c", GENES, OURS, header="word\ttag\tpredicted\n"),
    ):
        run = cli("evaluate", "model", name)
        assert run.status == 1 and "do not match the model's" in run.err


@pytest.mark.parametrize(
    ("name", "column"), [("out.conll", 4), ("out.conll.gz", 4), ("out.jsonl", "tags"), ("out.conllu", "NER")]
)
def test_what_the_model_made_of_raw_text_is_no_gold(cli, f1, tmp_path, name, column):
    (tmp_path / "raw.txt").write_text("Ivo left Porto on Monday.\n\n" * 3)
    cli("tag", "model", "raw.txt", "-o", name)
    for command in (["evaluate", "model", name], ["evaluate", "model", name, "--raw"], ["score", name, "model"]):
        run = cli(*command)
        assert run.status == 1 and "the model's own output" in run.err
    with pytest.raises(tagger.InputError, match="the model's own output"):
        tagger.load("model").score(name)
    assert f1("evaluate", "model", name, "--tag-column", column) == 1


@pytest.mark.parametrize("format", ["conll", "conllu", "jsonl"])
def test_nor_is_it_gold_when_it_comes_through_a_pipe(cli, tmp_path, format):
    (tmp_path / "raw.txt").write_text("Ivo left Porto on Monday.\n\n" * 3)
    reader, writer = os.pipe()
    with os.fdopen(writer, "w") as pipe:
        pipe.write(cli("tag", "model", "raw.txt", "--format", format).out)
    with os.fdopen(reader):
        run = cli("evaluate", "model", f"/dev/fd/{reader}")
    assert run.status == 1 and "the model's own output" in run.err


def test_its_output_is_gold_once_it_is_corrected(cli, f1, tmp_path):
    (tmp_path / "raw.txt").write_text("Ivo left Porto on Monday.\n\n" * 50)
    output = cli("tag", "model", "raw.txt", "--format", "conll").out
    (tmp_path / "much.conll").write_text(output.replace("B-LOC", "B-ORG"))
    (tmp_path / "little.conll").write_text(output.replace("B-LOC", "B-ORG", 1))
    assert (f1("evaluate", "model", "much.conll"), f1("evaluate", "model", "little.conll")) == (0.5, 0.99)
    assert "own output" not in cli("evaluate", "model", "much.conll").err
    assert "own output" in cli("evaluate", "model", "little.conll").err


def test_a_perfect_model_is_believed_with_a_warning(cli, f1):
    assert f1("evaluate", "model", write("a", POS, CHUNKS, OURS)) == 1
    assert "agrees with every tag" in cli("evaluate", "model", "a").err
    assert "agrees with every tag" in cli("score", "a", "model").err
    assert "agrees with every tag" not in cli("score", write("b", GOLD), "model").err


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ([GOLD], 1),
        ([GOLD, GOLD], 1),
        ([CHUNKS, GOLD], 1),
        ([GOLD, GENES], 0),
        ([GOLD, "O O O O O O"], 0),
        ([OURS, GOLD], 0.4),
        ([GOLD, OURS, OTHER], 0.5),
        ([GOLD, OURS.replace("PER", "per")], 0.4),
    ],
)
def test_a_copy_of_the_gold_tags_counts_only_where_nothing_follows_it(f1, columns, expected):
    assert f1("score", write("gold", GOLD), write("system", *columns)) == expected


@pytest.mark.parametrize("answers", [POS, "B-PER O B-LOC O DATE B-ORG"])
def test_answers_that_cannot_be_scored_are_refused(cli, answers):
    assert cli("score", write("gold", GOLD), write("system", GOLD, answers)).status == 1


def test_the_layer_that_was_predicted_is_the_one_scored(cli):
    write("gold", POS, GOLD), write("system", POS, GOLD, POS.replace("ADP", "VERB"))
    for files in (["gold", "system"], ["system"]):
        assert json.loads(cli("score", *files, "--json").out)[0]["accuracy"] == pytest.approx(5 / 6)


def test_a_lone_file_that_was_tagged_twice_is_ambiguous(cli):
    run = cli("score", write("a", GOLD, OURS, OURS))
    assert run.status == 1 and "columns 2, 3 could each be gold" in run.err


def test_iob2_answers_to_an_iob1_file_are_valid(cli):
    write("gold.conll", "I-PER O I-LOC B-LOC O O")
    cli("tag", "model", "gold.conll", "-o", "tagged.conll")
    (result,) = json.loads(cli("score", "gold.conll", "tagged.conll", "--json").out)
    assert (result["strict_f1"], result["invalid_tags"]) == (pytest.approx(0.8), 0)


def test_types_that_differ_are_named_and_the_shared_ones_scored(cli, f1):
    result = json.loads(cli("evaluate", "model", write("gold", GOLD.replace("PER", "per")), "--json").out)
    assert (result["model_only_types"], result["corpus_only_types"]) == (["LOC"], ["DATE", "ORG"])
    assert (result["f1"], result["shared_types"], result["shared_f1"]) == (pytest.approx(0.4), ["PER"], 1)
    report = cli("evaluate", "model", "gold").out
    assert "only the corpus has: DATE, ORG." in report and "Shared types' F1" in report


@pytest.mark.parametrize("command", [("evaluate", "model", "gold"), ("score", "gold", "system")])
def test_types_can_be_chosen(cli, f1, command):
    write("gold", GOLD), write("system", OURS)
    assert [f1(*command, "--types", types) for types in ("PER", "per, LOC", "DATE")] == [1, 0.666667, 0]
    assert '"accuracy": 1.0' in cli(*command, "--types", "PER", "--json").out
    assert "no type 'GPE'; the types are DATE, LOC, ORG, PER" in cli(*command, "--types", "GPE").err


def test_gold_whose_column_cannot_be_opened_again(tmp_path):
    (tmp_path / "gold").mkdir()
    (tmp_path / "gold/a.jsonl").write_text(json.dumps({"tokens": WORDS, "tags": GOLD.split()}) + "\n")
    write("gold/b.conll", GOLD)
    assert tagger.score("gold", [OURS.split()] * 4)[0].f1 == pytest.approx(0.4)
    copy = pickle.loads(pickle.dumps(tagger.read("gold/b.conll")))
    assert tagger.score(copy.take(slice(1)), [OURS.split()])[0].f1 == pytest.approx(0.4)


def test_unlabelled_tokens_are_counted_in_the_column_that_is_scored(cli):
    partly = "B-PER O B-ORG O _ O"
    assert "not scored: 3" in cli("evaluate", "model", write("a", GENES, partly, header="word\tner\tlabel\n")).err
    write("b", "B-GENE O _ O O O", GOLD, header="word\tner\tlabel\n")
    assert "not scored" not in cli("evaluate", "model", "b").err
