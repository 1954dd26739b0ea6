"""No column is scored against itself."""

import json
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


def test_a_bare_column_after_far_sparser_tags_is_ambiguous(cli, f1):
    run = cli("evaluate", "model", write("a", "O O O O O O", OURS))
    assert run.status == 1 and "columns 2 and 3 could each hold the gold tags" in run.err
    assert f1("evaluate", "model", "a", "--tag-column", 2) == 0


def test_a_column_named_as_predictions_is_never_gold(cli):
    run = cli("evaluate", "model", write("a", GENES, OURS, header="word\ttag\tpredicted\n"))
    assert run.status == 1 and "do not match the model's" in run.err


@pytest.mark.parametrize("name", ["out.conll", "out.jsonl", "out.conllu"])
def test_what_the_model_made_of_raw_text_draws_a_warning(cli, tmp_path, name):
    (tmp_path / "raw.txt").write_text("Ivo left Porto on Monday.\n\n" * 3)
    cli("tag", "model", "raw.txt", "-o", name)
    for command in (["evaluate", "model", name], ["evaluate", "model", name, "--raw"], ["score", name, "model"]):
        assert "this score means nothing" in cli(*command).err


@pytest.mark.parametrize("raw", [[], ["--raw"]])
def test_rules_are_scored_with_the_model(f1, tmp_path, raw):
    (tmp_path / "rules.toml").write_text('[DATE]\nterms = ["Monday"]\n[ORG]\nterms = ["Porto"]')
    assert f1("evaluate", "model", write("a", GOLD), "--rules", "rules.toml", *raw) == 1
    assert (
        f1("evaluate", "model", write("b", "O O O O B-DATE O"), "--rules", "rules.toml", "--types", "DATE", *raw) == 1
    )
    assert tagger.evaluate("model", "a", rules={"DATE": {"terms": ["Monday"]}}).f1 == pytest.approx(2 / 3)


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
