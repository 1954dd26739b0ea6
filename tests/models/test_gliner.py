"""GLiNER, with a tiny model whose weights are random."""

import json

import pytest

import tagger
from tagger import InputError
from tagger.runtime import long_jobs
from tests.external_models import tiny_encoder

gliner = pytest.importorskip("gliner")
pytestmark = pytest.mark.slow

TYPES = {"PER": "person", "LOC": "place"}
TEXT = "Ann met Bob in Oslo and Ann left"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("gliner")
    base = tiny_encoder(root / "base", [*TEXT.split(), *TYPES.values()])
    config = gliner.GLiNERConfig(model_name=str(base), hidden_size=32, max_width=2, max_len=16)
    gliner.GLiNER.from_config(config).save_pretrained(root / "model", safe_serialization=True)
    return root / "model"


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(long_jobs, "cache_root", lambda: tmp_path)


def test_it_finds_what_the_library_does(folder):
    theirs = gliner.GLiNER.from_pretrained(str(folder)).eval().predict_entities(TEXT, ["place", "person"])
    ours = tagger.load(f"gliner:{folder}", describe=TYPES).tag(TEXT).entities
    assert [(each.text, TYPES[each.label]) for each in ours] == [(each["text"], each["label"]) for each in theirs]
    assert ours


@pytest.mark.filterwarnings("error:.*truncated")
def test_a_long_sentence_is_read_to_its_end(folder):
    tags, empty = tagger.load(folder, describe=TYPES).predict([TEXT.split() * 20, []])
    assert set(tags[-16:]) != {"O"} and empty == []


def test_it_teaches_from_the_command_line(cli, folder, tmp_path):
    (tmp_path / "types.toml").write_text('PER = "person"\nLOC = "place"\n')
    (tmp_path / "a.txt").write_text(f"{TEXT}\n\n" * 40)
    flags = "--describe", tmp_path / "types.toml", "-o", tmp_path / "a.model"
    assert cli("distill", f"gliner:{folder}", tmp_path / "a.txt", *flags).status == 0
    teacher = tagger.load(folder, describe=TYPES)
    assert tagger.load(tmp_path / "a.model").predict([TEXT.split()]) == teacher.predict([TEXT.split()])


def test_types_that_it_cannot_tell_apart_are_refused(folder):
    with pytest.raises(InputError, match="same description"):
        tagger.load(folder, describe={"A": "name", "B": "name"})


def test_a_models_own_code_is_not_run(folder, tmp_path):
    for path in folder.iterdir():
        (tmp_path / path.name).write_bytes(path.read_bytes())
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\n")
    config = json.loads((folder / "gliner_config.json").read_text())
    config["encoder_config"] |= {"auto_map": {"AutoModel": f"{tmp_path}--own.Model"}}
    (tmp_path / "gliner_config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="code of its own"):
        tagger.load(f"gliner:{tmp_path}", describe=TYPES)
    assert not (tmp_path / "ran").exists()
