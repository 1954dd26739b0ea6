import pytest

from tagger.jobs.redacting import files

OPTIONS = ["--delimiter", ":", "--header", "2"]


@pytest.fixture
def model(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tokens.dat").write_text("A:B-X\nW:T\n" + "Mira:B-PER\nleft:O\n.:O\n\n" * 5)
    (tmp_path / "texts.dat").write_text("id,text\nsurname:Said\nHope:Mira left.\n")
    assert cli("train", "tokens.dat", "-o", "a.model", *OPTIONS).status == 0
    return "a.model"


def test_every_command_takes_the_delimiter_and_the_header(cli, model):
    assert "[Mira PER" in cli("tag", model, "texts.dat", "--column", "Said", *OPTIONS).out
    assert "none of the 1 sentences" in cli("suggest", model, "texts.dat", "--column", "Said", *OPTIONS).err
    assert cli("redact", "en-ner", "texts.dat", *OPTIONS).out.startswith("id,text\nsurname:Said\n[PER 1]:")
    for command in ["inspect"], ["evaluate", model]:
        run = cli(*command, "tokens.dat", *OPTIONS)
        assert run.status == 0 and "5 sentences, 15 tokens" in run.err


def test_a_large_redacted_table_does_not_wait_in_memory(tmp_path):
    def blocks():
        yield bytes(files.HELD_BYTES + 1)
        assert draft.name is not None

    with files._temporary_file(tmp_path) as draft:
        draft.writelines(blocks())
