import json
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from typer.main import get_command

import tagger
from tagger.cli.commands import app
from tagger.cli.run import parse

CONFIGS = sorted(Path(__file__).parents[2].glob("configs/*.toml"))
TRAIN = '[train]\ncorpus = "corpora/news"\noutput = "a.model"\n'


@pytest.fixture(autouse=True)
def folder(root, tmp_path, monkeypatch):
    for name in "configs", "corpora":
        shutil.copytree(root / name, tmp_path / name)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(cli):
    def run(recipe):
        Path("recipe.toml").write_bytes(recipe.encode())
        return cli("run", "recipe.toml")

    return run


@pytest.mark.parametrize("config", CONFIGS, ids=lambda path: path.stem)
def test_every_recipe_parses(config):
    assert [step.info_name for step in parse(config, get_command(app))] == list(tomllib.loads(config.read_text()))


@pytest.mark.slow
def test_the_quick_start_reports_and_then_tags(tmp_path):
    command = [sys.executable, "-m", "tagger", "run", "configs/quickstart.toml"]
    out = subprocess.run(command, capture_output=True, check=True).stdout.decode()
    assert 0 <= out.index("F1") < out.index(" PER 0.")
    assert tagger.load(tmp_path / "news.model").finds_spans


def test_the_addresses_recipe(cli):
    run = cli("run", "configs/addresses.toml")
    assert run.err.startswith("The paths below start from the recipe's folder, configs.")
    records = [json.loads(line) for line in run.out.splitlines() if line.startswith("{")]
    assert len(records) == len(Path("corpora/addresses.txt").read_text().splitlines())
    assert all(len(record["marginals"]) == len(record["tokens"]) for record in records)


@pytest.mark.parametrize("name", ["conll2003", "klue", "universal-dependencies", "wnut17"])
def test_hub_recipes_against_the_stand_in(cli, hub, name):
    config = Path(f"configs/{name}.toml")
    config.write_text(config.read_text().replace("\nvectors =", "\n# vectors ="))  # it serves no encoders
    train = tomllib.loads(config.read_text())["train"]
    hub.repo, files = train["corpus"].removeprefix("hf:"), {}
    for split, source in {"train": "train", "validation": "dev", "test": "test"}.items():
        corpus = tagger.read(f"corpora/news/{source}.conll")
        columns = {"tokens": corpus.sentences.to_lists(), "ner_tags": corpus.tags.to_lists()}
        if name == "universal-dependencies":
            tags = columns.pop("ner_tags")
            columns["upos"] = [["X" if tag == "O" else "PROPN" for tag in row] for row in tags]
        records = (json.dumps(dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True))
        text = "\n".join(records).encode()
        files |= {f"{subset}/{split}.jsonl": text for subset in {train.get("subset"), "other"} if "subset" in train}
        files |= {} if "subset" in train else {f"{split}.jsonl": text}
    hub.branches["main"] = files
    run = cli("run", config)
    assert run.status == 0 and "%" in run.out, run.err
    assert Path("configs", train["output"]).is_file()


def test_keys_are_the_options_of_the_commands(run):
    done = run(
        f"\ufeff{TRAIN}order = 2\ncalibrate = false\n".replace("\n", "\r\n")
        + '[tag]\nfiles = "corpora/news.txt"\noutput = "a.jsonl"\nn-best = 2\ntokenised = false\n'
        + '[evaluate]\ncorpus = "corpora/news"\njson = true\ntag_column = 2\nhtml = "a.html"\n'
    )
    assert json.loads(done.out)["f1"] > 0.5 and Path("a.html").is_file()
    assert "n_best" in json.loads(Path("a.jsonl").read_text().splitlines()[0])
    assert {"order": 2, "calibrate": False}.items() <= tagger.load("a.model").get_params().items()


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        ("", "one or more of the tables"),
        ("train = 1", "one or more of the tables"),
        ("[train", "not valid TOML"),
        pytest.param("a = " + "[" * 5000 + "]" * 5000, "nested too deeply", id="deep lists"),
        pytest.param("a = " + "{a = " * 5000 + "1" + "}" * 5000, "nested too deeply", id="deep tables"),
        ("[trian]", "unknown key 'trian' at the top; did you mean 'train'?"),
        (TRAIN + "epoch = 3", "unknown key 'epoch' in [train]; did you mean 'epochs'?"),
        (TRAIN + "zzz = 3", "the keys are corpus, output"),
        (TRAIN + '[evaluate]\ncorpsu = "a"', "did you mean 'corpus'?"),
        (TRAIN + "[evaluate]", "[evaluate] needs the key 'corpus'"),
        (TRAIN + "order = 3", "in [train]: Invalid value for '--order'"),
        (TRAIN + "order = [1, 2]", "takes one value"),
        (TRAIN + "order = true", "takes a string or number"),
        (TRAIN + 'calibrate = "no"', "takes true or false"),
        (TRAIN + "epochs = 3", "in [train]: Invalid value for --epochs: it needs --model crf"),
    ],
)
def test_a_faulty_recipe_does_nothing(run, recipe, message):
    done = run(recipe)
    assert done.status == 1 and done.err.startswith("Error: recipe.toml") and message in done.err
    assert not Path("a.model").exists()


@pytest.mark.parametrize(
    ("recipe", "kept"),
    [
        (TRAIN.replace("a.model", "recipe.toml"), "corpora/news.txt"),
        (TRAIN.replace("a.model", "corpora/news.txt") + '[tag]\nfiles = ["corpora/news.txt"]', "corpora/news.txt"),
        (TRAIN + '[tag]\nfiles = "corpora/news.txt"\noutput = "corpora/news/train.conll"', "corpora/news/train.conll"),
        (
            TRAIN + '[evaluate]\ncorpus = "corpora/news"\nhtml = "corpora/news.txt"\n[tag]\nfiles = "corpora/news.txt"',
            "corpora/news.txt",
        ),
    ],
)
def test_no_step_replaces_the_recipe_or_the_input_of_another(run, recipe, kept):
    before = Path(kept).read_bytes()
    done = run(recipe)
    assert done.status == 1 and "would replace an input" in done.err
    assert (Path(kept).read_bytes(), Path("recipe.toml").read_text()) == (before, recipe)


def test_no_step_replaces_the_rules_of_a_later_one(run):
    Path("a.toml").write_text(rules := '[X]\nterms = ["it"]')
    done = run(TRAIN.replace("a.model", "a.toml") + '[tag]\nfiles = "corpora/news.txt"\nrules = "a.toml"')
    assert "would replace an input" in done.err
    assert Path("a.toml").read_text() == rules
