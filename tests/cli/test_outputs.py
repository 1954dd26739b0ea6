from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rules").mkdir()
    Path("rules/r.toml").write_text("[[DRUG]]\nterms_file = 'drugs.txt'\n")
    Path("rules/drugs.txt").write_text("aspirin\n")
    Path("a.txt").write_text("She took aspirin in the morning.\n")


@pytest.mark.parametrize(
    "command",
    [
        "tag rules/r.toml a.txt -o",
        "tag pii a.txt --rules rules/r.toml -o",
        "redact pii a.txt --rules rules/r.toml -o",
        "suggest rules/r.toml a.txt -o",
        "distill rules/r.toml a.txt -o",
        "explain rules/r.toml aspirin --html",
        "evaluate rules/r.toml a.txt --html",
    ],
)
def test_a_list_of_terms_is_an_input(cli, command):
    assert "would replace an input" in cli(*command.split(), "rules/drugs.txt").err
    assert Path("rules/drugs.txt").read_text() == "aspirin\n"


@pytest.mark.parametrize("output", ["a.pdf", "a.docx", "a.zip"])
def test_redacted_text_is_not_given_the_name_of_another_format(cli, output):
    assert "its output cannot be" in cli("redact", "pii", "a.txt", "-o", output).err
    assert not Path(output).exists()


def test_a_small_pool_is_not_blamed_for_repeats(cli):
    assert "The pool has only 1 sentence" in cli("suggest", "rules/r.toml", "a.txt").err


@pytest.mark.parametrize("command", ["tag", "redact"])
def test_overwrite_needs_a_folder(cli, tmp_path, command):
    (tmp_path / "a.txt").write_text("Ivo left.")
    run = cli(command, "pii", tmp_path / "a.txt", "-o", tmp_path / "b.txt", "--overwrite")
    assert (run.status, "--output-dir" in run.err, (tmp_path / "b.txt").exists()) == (2, True, False)


def test_a_workbook_is_not_given_the_name_of_another_kind(cli):
    pytest.importorskip("openpyxl").Workbook().save("book.xlsx")
    assert "its output cannot be .ods" in cli("redact", "pii", "book.xlsx", "-o", "out.ods").err
