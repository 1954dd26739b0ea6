import json
import pickle
import socket
import sys
from itertools import pairwise

import numpy as np
import pytest

import tagger
from tagger import InputError
from tests.external_models import CONLL, lookup_bert, random_bert, random_roberta, ruler_pipeline

WORDS = ["Ann", "Lee", "met", "Bo", "in", "Oslo"]
TAGS = ["B-PER", "I-PER", "O", "B-PER", "O", "B-LOC"]
NAMES = {"Ann Lee": "PERSON", "the Red Cross": "ORG", "Bo's": "PERSON", "Oslo": "GPE", "Monday": "DATE"}


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    asked = []

    def refuse(host, *arguments, **keywords):
        asked.append(host)
        raise OSError("no network")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    yield
    assert not asked


@pytest.fixture
def bert(tmp_path):
    return lookup_bert(tmp_path / "bert", CONLL, dict(zip(WORDS, TAGS, strict=True)), positions=12)


@pytest.fixture
def pipeline(tmp_path):
    return ruler_pipeline(tmp_path / "pipeline", NAMES)


@pytest.mark.parametrize("make", [random_bert, random_roberta])
@pytest.mark.torch
def test_a_word_has_its_first_subwords_probabilities_whatever_its_batch(make, tmp_path):
    folder = make(tmp_path / "model")
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, add_prefix_space=True)
    network = transformers.AutoModelForTokenClassification.from_pretrained(folder)
    sentences = [["Ann", "met", "Zbigniew", "in", "Oslo"], [], ["Oslo"], ["don't", "U.S.", "Ann"], ["Ann", "met"]]
    expected = []
    for words in filter(None, sentences):
        inputs = tokenizer(words, is_split_into_words=True, return_tensors="pt")
        firsts = [inputs.word_ids().index(i) for i in range(len(words))]
        expected.append(network(**inputs).logits[0, firsts].log_softmax(-1).detach().numpy())
    model = tagger.load(f"{folder}+float32")
    scores = model.trained.scorer.source.scores(tagger.data.sentences.Sentences.of(sentences))
    assert np.allclose(scores[:, [model.labels.index(name) for name in CONLL]], np.concatenate(expected), atol=1e-3)
    for tags in model.predict([*sentences, ["Zbigniew"] * 100]):
        assert all(before[2:] == tag[2:] for before, tag in pairwise(["O", *tags]) if tag.startswith("I-"))


@pytest.mark.parametrize(
    ("labels", "given"),
    [
        (CONLL, "B-PER I-PER O B-PER O B-LOC"),
        (["O", "B-PER", "L-PER", "I-PER", "U-PER", "U-LOC"], "B-PER L-PER O U-PER O U-LOC"),
        (["O", "B_PER", "E_PER", "S_PER", "S_LOC", "[PAD]"], "B_PER E_PER O S_PER O S_LOC"),
        (["[PAD]", "O", "B-PER", "I-PER", "B-LOC", "[CLS]", "[SEP]", "X"], "B-PER I-PER O B-PER O B-LOC"),
        (["O", "PER", "LOC", "<pad>", "X"], "PER PER O PER O LOC"),
        (["O", "I-PER", "I-LOC"], "I-PER I-PER O I-PER O I-LOC"),
        (["O", "PER", "LOC"], "PER PER O PER O LOC"),
        (CONLL, "I-PER I-PER O I-PER O I-LOC"),
    ],
    ids=["iob2", "bilou", "bioes", "special", "bare and special", "io", "bare", "iob1"],
)
@pytest.mark.torch
def test_every_scheme_gives_the_same_entities(labels, given, tmp_path):
    label_of = dict(zip(WORDS, given.split(), strict=True))
    famous = dict.fromkeys(["Paris", "Japan", "Google"], label_of["Oslo"])
    assert tagger.load(lookup_bert(tmp_path, labels, label_of | famous)).predict([WORDS]) == [TAGS]


@pytest.mark.torch
def test_special_labels_may_outnumber_the_real_ones(tmp_path):
    model = tagger.load(
        lookup_bert(tmp_path, ["O", "[PAD]", "B-DIS", "I-DIS", "[CLS]", "[SEP]", "X"], {"flu": "B-DIS"})
    )
    assert (model.labels, model.predict([["a", "flu"]])) == (["O", "B-DIS", "I-DIS"], [["O", "B-DIS"]])


@pytest.mark.torch
def test_parts_of_speech_are_no_spans(tmp_path):
    model = tagger.load(lookup_bert(tmp_path, ["X", "PROPN", "VERB"], {"Ann": "PROPN", "met": "VERB"}))
    assert not model.finds_spans
    assert model.predict([["Ann", "Ann", "met", "?"]]) == [["PROPN", "PROPN", "VERB", "X"]]


@pytest.mark.torch
def test_a_multilingual_model_finds_names_inside_unspaced_text(tmp_path):
    label_of = dict.fromkeys("我在工作他来自上海你好的了是不有", "O") | {"北": "B-LOC", "京": "I-LOC", "Ann": "B-PER"}
    document = tagger.load(lookup_bert(tmp_path, CONLL, label_of)).tag("Ann在北京工作。")
    assert [entity.text for entity in document.entities] == ["Ann", "北京"]


@pytest.mark.torch
def test_long_sentences_and_odd_words_lose_no_tag(bert, monkeypatch):
    monkeypatch.setenv("TAGGER_THREADS", "2")
    odd = ["", "\u200b", "[SEP]", "x" * 90]
    model = tagger.load(bert)
    assert model.predict([(WORDS + odd) * 9] * 60 + [[]]) == [(TAGS + ["O"] * 4) * 9] * 60 + [[]]
    assert model.tag("").entities == []


@pytest.mark.torch
def test_windows_answer_each_subword_once_and_away_from_their_edges():
    from tagger.models.external.encoder import cover

    for room in 1, 7, 16:
        for stop in range(4, 70):
            found = cover(3, stop, room)
            assert [at for window in found for at in range(window.first, window.last)] == list(range(3, stop))
            for start, end, first, last in found:
                assert 3 <= start <= first <= last <= end <= min(stop, start + room)
                assert start == 3 or first - start >= room // 4
                assert end == stop or end - last >= room // 4


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def with_own_code(folder):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    edit_config(folder, model_type="own", auto_map={"AutoConfig": "own.Config"})


def without_head(folder):
    from safetensors.numpy import load_file, save_file

    weights = load_file(folder / "model.safetensors")
    kept = {name: array.copy() for name, array in weights.items() if "classifier" not in name}
    save_file(kept, folder / "model.safetensors", {"format": "pt"})


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (with_own_code, "no model's code is run"),
        (without_head, "tag at random"),
        (lambda folder: (folder / "model.safetensors").rename(folder / "pytorch_model.bin"), "pickled weights"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"torn"), "cannot be loaded"),
        (lambda folder: [path.unlink() for path in folder.glob("[tv]*")], "tokenizer's files|cannot be loaded"),
        (lambda folder: edit_config(folder, id2label={i: f"LABEL_{i}" for i in range(5)}), "only numbered"),
        (lambda folder: edit_config(folder, architectures=["BertForSequenceClassification"]), "token classification"),
    ],
)
@pytest.mark.torch
def test_a_model_that_cannot_be_trusted_to_tag_is_refused(bert, spoil, cause):
    spoil(bert)
    with pytest.raises(InputError, match=cause):
        tagger.load(bert)
    assert not (bert / "ran").exists()


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, "tagger.models.external.hugging_face", raising=False)
    with pytest.raises(InputError, match=r"needs torch.*seqtagger\[transformers\]"):
        tagger.load("hf:owner/name")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("spacy:json", "spacy download json"),
        ("hf:", "after the colon"),
        ("spacy:x+fast", "no option"),
        (".", "neither"),
    ],
)
def test_a_wrong_name_is_explained(name, cause):
    with pytest.raises(InputError, match=cause):
        tagger.load(name)


def test_a_pipelines_entities_can_be_renamed_and_trimmed(pipeline):
    def found(name):
        document = tagger.load(name).tag("Ann Lee of the Red Cross met Bo's cat in Oslo on Monday.")
        return {entity.text: entity.label for entity in document.entities}

    assert found(f"spacy:{pipeline}") == found(pipeline) == NAMES
    assert found(f"{pipeline}+conll+DATE=O") == {"Ann Lee": "PER", "Red Cross": "ORG", "Bo": "PER", "Oslo": "LOC"}
    with pytest.raises(InputError, match="no 'PER' to rename"):
        found(f"{pipeline}+PER=X")


def test_a_pipeline_that_merges_tokens_tags_ours(tmp_path):
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler", name="people").add_patterns([{"label": "PER", "pattern": "Ann Lee"}])
    nlp.add_pipe("merge_entities")
    nlp.add_pipe("entity_ruler", name="places").add_patterns([{"label": "LOC", "pattern": "Oslo"}])
    nlp.to_disk(tmp_path)
    assert tagger.load(tmp_path).predict([WORDS, [], ["Oslo"]]) == [
        ["B-PER", "I-PER", "O", "O", "O", "B-LOC"],
        [],
        ["B-LOC"],
    ]


def test_a_pipeline_sees_the_spaces_of_the_text(cli, tmp_path):
    model = ruler_pipeline(tmp_path / "pipeline", {"PRICE": "PRICE"})
    pattern = {"label": "PRICE", "pattern": [{"ORTH": "$", "SPACY": False}, {"LIKE_NUM": True}]}
    (model / "entity_ruler" / "patterns.jsonl").write_text(json.dumps(pattern))
    text = "It was $5, not $ 6."
    assert [entity.text for entity in tagger.load(model).tag(text).entities] == ["$5"]
    assert [len(document.entities) for document in tagger.load(model).tag([text, "$7", "$ 8"])] == [1, 1, 0]
    (tmp_path / "a.txt").write_text(text)
    assert cli("tag", model, tmp_path / "a.txt").out.count("PRICE") == 1


@pytest.mark.parametrize(("component", "annotation"), [("tagger", "tags"), ("morphologizer", "pos")])
def test_a_pipeline_without_entities_gives_its_tags(component, annotation, tmp_path):
    import spacy

    nlp = spacy.blank("de")
    nlp.add_pipe("sentencizer")
    nlp.add_pipe(component)
    example = spacy.training.Example.from_dict(nlp.make_doc("Ann lacht"), {annotation: ["PROPN", "VERB"]})
    nlp.initialize(lambda: [example])
    for _ in range(10):
        nlp.update([example])
    nlp.to_disk(tmp_path)
    model = tagger.load(f"spacy:{tmp_path}")
    assert model.predict([["Ann", "lacht"]]) == [["PROPN", "VERB"]]
    assert model.tokenisation_.lang == "de"
    assert model.trained.scorer.source.annotator._nlp.pipe_names == [component]


@pytest.mark.torch
def test_a_model_pickles_by_name_and_its_digest_follows_its_files(bert):
    model = tagger.load(bert)
    copy = pickle.loads(pickle.dumps(model))
    assert (copy.predict([WORDS]), copy.digest()) == ([TAGS], model.digest())
    assert tagger.load(f"{bert}+PER=WHO").digest() != model.digest()
    edit_config(bert, note=1)
    assert tagger.load(bert).digest() != model.digest()


@pytest.mark.torch
def test_the_commands_take_external_models_quietly(cli, bert, pipeline, tmp_path):
    gold, text = tmp_path / "gold.conll", tmp_path / "a.txt"
    gold.write_text("".join(f"{word} {tag}\n" for word, tag in zip(WORDS, TAGS, strict=True)))
    text.write_text(" ".join(WORDS))
    tagged = cli("tag", bert, text, "--format", "jsonl")
    assert (json.loads(tagged.out)["tags"], tagged.err) == (TAGS, "")
    assert json.loads(cli("evaluate", bert, gold, "--json").out)["f1"] == 1
    assert "B-LOC" in cli("inspect", bert).out
    assert "skipped 0" in cli("tag", bert, text, "--output-dir", tmp_path / "out").err
    assert "skipped 1" in cli("tag", bert, text, "--output-dir", tmp_path / "out").err

    tagger.HMM().fit(gold).save(tmp_path / "own.model")
    systems = [bert, f"spacy:{pipeline}+conll", gold, tmp_path / "own.model"]
    scored = cli("score", gold, *systems, "--json")
    results = json.loads(scored.out)
    assert [each["file"] for each in results] == [*map(str, systems)]
    assert [each["f1"] for each in results[:3]] == pytest.approx([1, 0.8, 1])
    assert "also finds DATE, ORG" in scored.err
    assert "own.model was trained on 100%" in scored.err
    assert tagger.score(gold, tagger.load(bert))[0].f1 == 1


@pytest.mark.parametrize("renaming", ["", "+conll"])
def test_inspect_calls_the_model_external(cli, pipeline, renaming):
    assert cli("inspect", f"spacy:{pipeline}{renaming}").out.split()[:2] == ["Model", "EXTERNAL,"]
