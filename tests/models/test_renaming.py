"""+OLD=NEW after the name of one of our own models."""

import json
import pickle

import numpy as np
import pytest

import tagger
from tests.models.support import MAKERS

TEXT = "Baraka Otieno joined Acme Corp. in Porto. The win belongs to Otieno, said Acme."


@pytest.fixture(scope="module", params=["en-ner", *MAKERS])
def name(request, root, tmp_path_factory):
    if request.param == "en-ner":
        return "en-ner"
    path = tmp_path_factory.mktemp("models") / "a+b=c.model"
    MAKERS[request.param]().fit(tagger.read(root / "corpora/news/dev.conll")).save(path)
    return str(path)


@pytest.mark.parametrize("new_names", [{"PER": "A"}, {"PER": "LOC", "LOC": "PER"}, {"ORG": "O"}, {"ORG": "PER"}])
def test_the_same_spans_get_the_new_names_and_merged_labels_add_up(name, new_names):
    original = tagger.load(name)
    model = pickle.loads(pickle.dumps(tagger.load(name + "".join(f"+{old}={new}" for old, new in new_names.items()))))
    before, after = (each.tag(TEXT, marginals=True) for each in (original, model))
    expected = [entity._replace(label=new_names.get(entity.label, entity.label)) for entity in before.entities]
    assert [entity[:4] for entity in after.entities] == [entity[:4] for entity in expected if entity.label != "O"] != []
    summed = np.zeros_like(after.prediction.marginals)
    for tag, column in zip(original.labels, before.prediction.marginals.T, strict=True):
        new = new_names.get(tag[2:], tag[2:])
        summed[:, model.labels.index("O" if new == "O" else tag[:2] + new)] += column
    assert after.prediction.marginals == pytest.approx(summed)
    assert model.digest() != original.digest()


def test_rules_types_and_constraints_use_the_new_names():
    model = tagger.load("en-ner+PER=PERSON+LOC=O")
    found = model.tag(TEXT, rules={"LOC": {"terms": ["win"]}}, types="PERSON,LOC").entities
    assert [entity[2:4] for entity in found] == [("Baraka Otieno", "PERSON"), ("win", "LOC"), ("Otieno", "PERSON")]
    assert model.predict([["the"]], constraints=[{0: "B-PERSON"}]) == [["B-PERSON"]]


def test_parts_of_speech_and_rules_are_renamed():
    assert tagger.load("en-pos+PROPN=NOUN").predict([["Mira", "likes", "tea"]]) == [["NOUN", "VERB", "NOUN"]]
    assert [entity.label for entity in tagger.load("pii+EMAIL=MAIL+URL=O").tag("a@b.org https://b.org").entities] == [
        "MAIL"
    ]


def test_the_commands_take_a_renamed_model(cli, tmp_path):
    (gold := tmp_path / "gold.conll").write_text("Mira B-PERSON\nNovak I-PERSON\nleft O\n")
    assert json.loads(cli("evaluate", "en-ner+PER=PERSON", gold, "--json").out)["f1"] == 1
    assert json.loads(cli("score", gold, "en-ner+PER=PERSON", "--json").out)[0]["f1"] == 1
    assert "B-PERSON" in cli("inspect", "en-ner+PER=PERSON").out
    assert "B-PERSON" in cli("explain", "en-ner+PER=PERSON", "Mira Novak left.").out
    (rules := tmp_path / "rules.toml").write_text('[A]\nterms = ["Mira"]')
    assert "would replace an input" in cli("evaluate", f"{rules}+A=B", gold, "--html", rules).err


def test_what_cannot_be_done_is_refused(tmp_path):
    with pytest.raises(tagger.InputError, match="no 'CITY' to rename"):
        tagger.load("en-ner+CITY=LOC")
    with pytest.raises(tagger.InputError, match="cannot be ranked"):
        tagger.load("en-ner+ORG=PER").predict_n_best([["Mira"]], 2)
    with pytest.raises(tagger.InputError, match="cannot be saved"):
        tagger.load("en-ner+PER=PERSON").save(tmp_path / "a.model")
