import json
import shutil
import subprocess
import sys

import pytest

import tagger


@pytest.fixture(scope="module")
def news(root):
    return root / "corpora/news"


@pytest.fixture(scope="module")
def model(news, tmp_path_factory):
    path = tmp_path_factory.mktemp("evaluate") / "ner.model"
    tagger.HMM().fit(news / "dev.conll").save(path)
    return path


@pytest.fixture
def treebank(tmp_path):
    """A CoNLL-U file, and a model of its XPOS column."""
    path = tmp_path / "a.conllu"
    path.write_text("1\tthe\t_\tDET\tDT\t_\t_\t_\t_\t_\n2\tdogs\t_\tNOUN\tNNS\t_\t_\t_\t_\t_\n\n" * 3)
    tagger.HMM().fit(tagger.read(path, tag_column="xpos")).save(tmp_path / "xpos.model")
    return tmp_path / "xpos.model", path


def test_json_report_and_page_agree(cli, model, news, tmp_path):
    scores = json.loads(cli("evaluate", model, news / "test.conll", "--json", "--html", tmp_path / "r.html").out)
    assert scores.keys() >= {"accuracy", "precision", "recall", "f1", "calibration_error", "interval", "seen", "unseen"}
    assert scores["f1"] == tagger.evaluate(tagger.load(model), news / "test.conll").f1
    for shown in (cli("evaluate", model, news / "test.conll").out, (tmp_path / "r.html").read_text("utf-8")):
        assert f"{100 * scores['f1']:.2f}" in shown and "95% interval" in shown and "Unseen" in shown


def test_a_folder_gives_its_test_split(cli, model, news):
    assert json.loads(cli("evaluate", model, news, "--json").out)["sentences"] == 70
    assert tagger.evaluate(tagger.load(model), news).sentences == 70


def test_raw_adds_token_and_sentence_f1(cli, model, news):
    out = cli("evaluate", model, news / "test.conll", "--raw").out
    assert all(name in out for name in ("End-to-end F1", "Token F1", "Sentence F1"))


def test_the_column_that_fits_the_model_is_taken(cli, treebank, model):
    scores = json.loads(cli("evaluate", *treebank, "--json").out)
    assert (scores["accuracy"], list(scores["by_type"])) == (1, ["DT", "NNS"])
    refused = cli("evaluate", model, treebank[1])
    assert refused.status == 1 and "do not match the model's" in refused.err


def test_parts_of_speech_never_import_seqeval(treebank):
    code = "import sys, tagger; tagger.evaluate(tagger.load(sys.argv[1]), sys.argv[2]); print('seqeval' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code, *treebank], text=True) == "False\n"


@pytest.mark.parametrize("corpus", ["news", "news/test.conll"])
def test_the_page_never_replaces_an_input(cli, model, news, tmp_path, corpus):
    test = shutil.copytree(news, tmp_path / "news") / "test.conll"
    assert cli("evaluate", model, tmp_path / corpus, "--html", test).status == 1
    assert test.read_bytes() == (news / "test.conll").read_bytes()


def test_context_can_be_switched_off(cli, tmp_path):
    first = "Baraka B-PER\nOtieno I-PER\nis O\nthe O\ncoach O\n"
    (path := tmp_path / "a.conll").write_text(f"{first}\nIt O\nbelongs O\nto O\nOtieno B-PER\n")
    gold = tagger.read(path)
    alone = tagger.evaluate("en-ner", path, context=False)
    assert alone.reliability == tagger.evaluate("en-ner", list(gold.sentences), gold.tags).reliability
    assert alone.reliability != tagger.evaluate("en-ner", path).reliability
    assert json.loads(cli("evaluate", "en-ner", path, "--no-context", "--json").out) == json.loads(
        json.dumps(alone.to_dict())
    )
