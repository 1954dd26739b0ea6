import json

import pandas as pd
import pytest

GOLD = "Ann B-PER|met O|Bo B-PER||We O|saw O|New B-LOC|York I-LOC||It O|was O|big O"


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, lines):
        (tmp_path / name).write_text(lines.replace("|", "\n") + "\n", "utf-8")
        return name

    return write


def with_column(lines, other):
    """`lines`, with the tags of `other` as a further column."""
    pairs = zip(lines.split("|"), other.split("|"), strict=True)
    return "|".join(line and f"{line} {more.split()[-1]}" for line, more in pairs)


def test_systems_are_listed_in_order_and_tested_against_the_first(cli, write):
    gold, worse = "||".join([GOLD] * 12), "||".join([GOLD.replace("Bo B-PER", "Bo O")] * 12)
    files = write("gold", gold), write("a", gold), write("b", worse), write("c", gold.replace("Bo B-PER", "Bo O", 1))
    first, second, third = json.loads(cli("score", *files, "--json").out)
    assert [first["file"], second["file"], first["f1"], second["f1"]] == ["a", "b", 1, pytest.approx(0.8)]
    assert "p_value" not in first and second["p_value"] < 0.01 and third["p_value"] == 1
    out = cli("score", *files, "--html", "page.html").out
    assert "a leads b by 20.00 points of F1. That is significant" in out and "not significant" in out


def test_default_and_strict_are_both_shown(cli, write):
    out = cli("score", write("gold", GOLD), write("a", GOLD.replace("B-LOC", "I-LOC"))).out
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert lines[2].startswith("F1 100.00") and {"Strict F1 80.00", "Invalid tags 1"} <= set(lines)


@pytest.mark.parametrize(
    "arguments",
    [
        ["both"],
        ["gold", "both"],
        ["gold", "both", "--tag-column", 2],
        ["both", "--tag-column", 2, "--predicted-column", 3],
        ["gold", "both", "--predicted-column", 3],
        ["both", "alone", "--tag-column", 2],
    ],
)
def test_predictions_beside_a_copy_of_the_gold_tags(cli, write, arguments):
    answers = GOLD.replace("Bo B-PER", "Bo O")
    write("gold", GOLD), write("alone", answers), write("both", with_column(GOLD, answers))
    (result,) = json.loads(cli("score", *arguments, "--json").out)
    assert (result["precision"], result["recall"]) == (1, pytest.approx(2 / 3))


def test_a_second_gold_layer_is_not_taken_for_predictions(cli, write):
    layered = with_column(GOLD, GOLD.replace("B-PER", "O"))
    for options in ([], ["--tag-column", 2], ["--tag-column", 3]):
        run = cli("score", write("gold", layered), write("a", layered), "--json", *options)
        assert json.loads(run.out)[0]["f1"] == 1 and "is the same as the gold one" in run.err


def test_a_lone_file_needs_two_columns(cli, write):
    run = cli("score", write("gold", GOLD))
    assert run.status == 1 and "give a PREDICTED file" in run.err
    assert cli("score", "gold", "--predicted-column", 2).status == 2


def test_other_spellings_are_scored_with_a_notice(cli, write):
    run = cli("score", write("gold", GOLD), write("a", GOLD.replace("New", "new")), "--json")
    assert json.loads(run.out)[0]["f1"] == 1
    assert "line 7 ('new' for 'New')" in run.err


@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        (GOLD.replace("saw O|", ""), "a, line 6: does not line up: here is 'New', where gold, line 6 has 'saw'"),
        (GOLD.replace("saw O|", "").replace("Ann", "ann"), "a, line 6: "),
        (
            GOLD.replace("|Bo B-PER", ""),
            "a, line 2: does not line up: here is the end of a sentence, where gold, line 3",
        ),
        (GOLD.replace("||We", "|We"), "a, line 4: does not line up: here is 'We', where gold, line 3 has the end of"),
        (
            GOLD.partition("||It")[0],
            "a, line 8: does not line up: here is the last token, where gold, line 10 has 'It'",
        ),
        (GOLD + "||More O", "a, line 14: does not line up: here is 'More', where gold, line 12 has the last token"),
        ("A O|new O|one O||" + GOLD, "a, line 1: does not line up: here is 'A'"),
    ],
)
def test_files_that_do_not_line_up(cli, write, predicted, message):
    run = cli("score", write("gold", GOLD), write("a", predicted))
    assert (run.status, run.out) == (1, "") and message in run.err


def test_escape_codes_do_not_reach_the_terminal(cli, write):
    gold = GOLD.replace("met", "\x1b[31m[bold]")
    out = cli("score", write("gold", gold), write("a", gold.replace("Bo B-PER", "Bo O"))).out
    assert "\x1b" not in out and r"Ann \x1b[31m[bold] [Bo]PER" in out


def test_a_wide_confusion_table_fits_the_screen(cli, tmp_path):
    (tmp_path / "a.txt").write_text("".join(f"w B-long-name-{i} B-long-name-{i // 2}\n\n" for i in range(6)))
    table = cli("score", tmp_path / "a.txt").out.partition("Mistakes: ")[2].partition("\n\n")[0].splitlines()
    assert max(map(len, table)) <= 80 and table[3].split() == ["(2)", "long-name-1", "1", "0", "0", "0", "0", "0"]


@pytest.mark.parametrize("files", [["a.xlsx"], ["a.xlsx", "a.xlsx"]])
def test_predictions_are_read_from_the_sheet_that_is_named(cli, write, files):
    rows = [line.split() or [""] * 3 for line in with_column(GOLD, GOLD.replace("Bo B-PER", "Bo O")).split("|")]
    with pd.ExcelWriter("a.xlsx") as book:
        for name, some in ("first", rows[:3]), ("second", rows):
            pd.DataFrame(some).to_excel(book, sheet_name=name, header=False, index=False)
    run = cli("score", *files, "--sheet", "second", "--tag-column", 2, "--predicted-column", 3, "--json")
    assert json.loads(run.out)[0]["recall"] == pytest.approx(2 / 3)


def test_a_lone_folder_gives_both_columns_from_the_split_that_is_named(cli, write, tmp_path):
    (tmp_path / "both").mkdir()
    write("both/dev.conll", with_column(GOLD, GOLD.replace("Bo B-PER", "Bo O")))
    write("both/test.conll", with_column(GOLD, GOLD.replace("Ann B-PER", "Ann O").replace("Bo B-PER", "Bo O")))
    run = cli("score", "both", "--split", "dev", "--tag-column", 2, "--predicted-column", 3, "--json")
    assert json.loads(run.out)[0]["recall"] == pytest.approx(2 / 3)
