"""An option works or is refused."""

from pathlib import Path

import pytest


@pytest.mark.parametrize(
    "line",
    [
        "tag en-pos a.txt --split test",
        "tag en-pos . --subset en",
        "tag en-pos a.txt --revision main",
        "tag en-pos a.txt --sheet First",
        "tag en-pos a.jsonl --delimiter ;",
        "tag en-pos a.parquet --header 2",
        "tag en-pos a.parquet a.xlsx --encoding cp1252",
        "tag en-pos a.txt --ignore a.txt",
        "redact pii a.jsonl --delimiter ;",
        "suggest en-pos a.txt --sheet First",
        "inspect en-pos --tag-column 2",
        "inspect en-pos --lang de",
        "score a.conll en-pos --predicted-column 2",
        "score a.conll a.conll --strict",
        "evaluate en-pos a.conll --strict",
        "convert a.conll b.conll --scheme bioes",
    ],
)
def test_an_option_that_would_have_no_effect_is_refused(cli, tmp_path, monkeypatch, line):
    monkeypatch.chdir(tmp_path)
    Path("a.txt").write_text("Mira flew home.")
    Path("a.conll").write_text("Mira PROPN\nflew VERB\n")
    run = cli(*line.split())
    flag = next(word for word in line.split() if word.startswith("--"))
    assert run.status and not run.out and flag in run.err


def test_options_that_contradict_each_other_are_wrong_usage(cli):
    assert cli("tag", "pii", "a.txt", "b.txt", "--decoder", "marginal", "--min-confidence", 0.5).status == 2
