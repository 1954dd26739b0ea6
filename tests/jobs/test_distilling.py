import json
import logging
import os
import random
import stat

import numpy as np
import pytest

import tagger
from tagger import Corpus, InputError
from tagger.data.sentences import Sentences
from tagger.jobs.distilling import labelling
from tagger.jobs.distilling.examples import gold_in_teachers_terms, mix_teacher
from tagger.jobs.distilling.teacher import _lenient_weights
from tagger.jobs.distilling.text import Text
from tagger.runtime import long_jobs
from tagger.text import Tokenisation
from tests.external_models import CONLL, lookup_bert, ruler_pipeline

PEOPLE, PLACES = ["Ann", "Bo", "Cleo", "Dag", "Eve"], ["Oslo", "Rome", "Lima", "Kyiv"]
DRUGS = ["aspirin", "heparin", "insulin"]
TYPES = dict.fromkeys(PEOPLE, "PER") | dict.fromkeys(PLACES, "LOC") | dict.fromkeys(DRUGS, "DRUG")
CHECK = ["Eve", "took", "heparin", "in", "Lima", "on", "day", "3", "."]


def sentences(count, seed=0):
    pick = random.Random(seed).choice
    return [
        f"{pick(PEOPLE)} took {pick([*DRUGS, 'tea', 'notes'])} in {pick(PLACES)} on day {seed * 1000 + day} .".split()
        for day in range(count)
    ]


def gold(count, *types, seed=1):
    words = sentences(count, seed)
    return Corpus.of(words, [[f"B-{TYPES[w]}" if TYPES.get(w) in types else "O" for w in row] for row in words])


def found(model):
    return {word: tag[2:] for word, tag in zip(CHECK, model.predict([CHECK])[0], strict=True) if tag != "O"}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    (tmp_path / "cache").mkdir()
    monkeypatch.setattr(long_jobs, "cache_root", lambda: tmp_path / "cache")
    return tmp_path / "cache" / "labels"


@pytest.fixture
def teacher(tmp_path):
    return ruler_pipeline(tmp_path / "teacher", {name: kind for name, kind in TYPES.items() if kind != "DRUG"})


@pytest.fixture
def text(tmp_path):
    path = tmp_path / "text.txt"
    path.write_text("\n\n".join(" ".join(words).replace(" .", ".") for words in sentences(300)))
    return path


@pytest.mark.parametrize("kind", [[], ["--model", "hmm"]])
def test_the_command_writes_a_student_and_reports(cli, teacher, text, tmp_path, kind):
    run = cli("distill", teacher, text, "-o", tmp_path / "fast.model", *kind)
    assert "held-out tokens: F1 100.0" in run.out
    assert "will teach the student little" in run.err
    assert run.out.count("tokens a second") == 2
    student = tagger.load(tmp_path / "fast.model")
    assert found(student) == {"Eve": "PER", "Lima": "LOC"}
    assert not student.knows_sentences(Sentences.of(sentences(300))).any()
    assert student.kind == ("hmm" if kind else "crf")
    assert student.tokenisation_ == tagger.load(teacher).tokenisation_
    assert student.trained.trained_on["teacher"] == "spacy:teacher"
    assert str(tmp_path) not in json.dumps(student.describe())
    assert "replace an input" in cli("distill", teacher, text, "-o", text).err


@pytest.mark.slow
@pytest.mark.torch
def test_a_student_has_its_teachers_vectors_and_so_has_the_next(text, tmp_path):
    bert = lookup_bert(tmp_path / "bert", CONLL, {name: f"B-{TYPES[name]}" for name in PEOPLE + PLACES})
    tagger.distill(bert, text).student.save(tmp_path / "first.model")
    (bert / "model.safetensors").unlink()
    second = tagger.distill(tmp_path / "first.model", texts=[text.read_text()], epochs=2)
    assert (second.student.kind, second.student.describe()["settings"]["vectors"]) == ("neural", "bert")
    assert second.agreement == 1


def test_labelling_goes_on_after_an_interrupt_and_a_torn_file(teacher, cache, monkeypatch, caplog):
    model, words = tagger.load(teacher), Sentences.of(sentences(100) + sentences(10) + [["Ann"]])
    monkeypatch.setattr(labelling, "_PART_TOKENS", 90)
    asked, decode = [], model.decode

    def stopping_once(part, **options):
        asked.append(len(part))
        if len(asked) == 5:
            raise KeyboardInterrupt
        return decode(part, **options)

    monkeypatch.setattr(model, "decode", stopping_once)
    with pytest.raises(KeyboardInterrupt):
        labelling.label(model, words)
    files = list(cache.glob("*/*"))
    assert len(files) == 4
    assert stat.S_IMODE(cache.stat().st_mode) == 0o700
    lost = len(np.load(files[0])["keys"])
    files[0].write_bytes(files[0].read_bytes()[:-40])

    with caplog.at_level(logging.INFO, "tagger"):
        labelled = labelling.label(model, words)
    assert "tokens were labelled before" in caplog.text
    assert sum(asked) == 101 + asked[4] + lost
    assert labelled.tags == model.predict(words)
    assert np.allclose(labelled.marginals, np.concatenate(model.predict_marginals(words)), atol=1e-3)

    calls = len(asked)
    assert labelling.label(model, words.take(slice(7, 9))).tags == labelled.tags[7:9]
    assert len(asked) == calls


def test_labels_are_one_teachers_and_expire(teacher, cache):
    words = Sentences.of([["Ann"]])
    labelling.label(tagger.load(teacher), words)
    (old,) = cache.glob("*/*")
    os.utime(old, (0, 0))
    assert labelling.label(tagger.load(f"{teacher}+PER=O"), words).tags == [["O"]]
    assert not old.exists()


@pytest.mark.parametrize("kind", ["crf", "hmm"])
def test_a_type_that_one_source_lacks_is_not_taken_for_o(teacher, kind):
    drugs = gold(400, "DRUG")
    before = drugs.tags.to_lists()
    student = tagger.distill(teacher, sentences(40), train=drugs, model=kind).student
    assert found(student) == {"Eve": "PER", "heparin": "DRUG", "Lima": "LOC"}
    assert drugs.tags.to_lists() == before
    assert student.knows_sentences(drugs.sentences).all()
    assert not student.knows_sentences(Sentences.of(sentences(40))).any()
    swamped = tagger.distill(teacher, sentences(3000, seed=2), train=gold(30, "DRUG", "PER"), model=kind).student
    assert found(swamped) == found(student)


def test_each_gold_corpus_is_completed_by_the_others(tmp_path):
    model = tagger.load(ruler_pipeline(tmp_path / "people", dict.fromkeys(PEOPLE, "PER")))
    words, golds = Sentences.of(sentences(20)), [gold(50, "DRUG"), gold(50, "LOC", seed=2)]
    examples = mix_teacher(model, words, labelling.label(model, words), golds, tagger.CRF())
    assert examples.tags == [[f"B-{TYPES[w]}" if w in TYPES else "O" for w in row] for row in examples.sentences]


def test_gold_entities_stand_against_the_teacher(tmp_path):
    model = tagger.load(ruler_pipeline(tmp_path / "firms", {"Bayer aspirin Ltd": "ORG", "Acme": "ORG"}))
    corpus = Corpus.of([["Bayer", "aspirin", "Ltd", "and", "Acme"]], [["O", "B-DRUG", "O", "O", "O"]])
    words = Sentences.of([["and"]])
    examples = mix_teacher(
        model, words, labelling.label(model, words), [gold_in_teachers_terms(model, corpus)], tagger.CRF()
    )
    assert examples.tags[0] == ["O", "B-DRUG", "O", "O", "B-ORG"]
    assert examples.weights[:5].argmax(axis=1).tolist() == examples.tags.ids[:5].tolist()


def test_dev_keeps_the_model_of_the_labels_where_the_teacher_misleads(tmp_path):
    wrong = ruler_pipeline(tmp_path / "wrong", dict.fromkeys(PEOPLE, "LOC") | dict.fromkeys(PLACES, "PER"))
    train, dev = gold(30, "PER", "LOC"), gold(30, "PER", "LOC", seed=2)
    distilled = tagger.distill(wrong, sentences(3000, seed=3), train=train, dev=dev, model="hmm")
    assert distilled.dev_scores.teacher == 0
    assert distilled.dev_scores.student < distilled.dev_scores.labels_alone == distilled.student.score(dev) == 1


def test_parts_of_speech_are_distilled_with_gold():
    tags = ["PROPN", "VERB", "NOUN", "ADP", "PROPN", "ADP", "NOUN", "NUM", "PUNCT"]
    corpus = Corpus.of(sentences(20, seed=1), [tags] * 20)
    distilled = tagger.distill(tagger.CRF().fit(corpus), sentences(50), train=corpus)
    assert (distilled.agreement, distilled.student.predict([CHECK])) == (1, [tags])
    with pytest.raises(InputError, match="do not match"):
        tagger.distill(distilled.student, sentences(50), train=gold(20, "DRUG"))


@pytest.mark.parametrize("sizes", [[10] * 40, [380, 5, 5, 5, 5], [400], [200, 200], [399, 1], [2]])
def test_whole_documents_are_held_out_if_there_are_small_ones(sizes):
    documents = np.repeat(np.arange(len(sizes)), sizes)
    held = Text(Sentences.of(sentences(sum(sizes)), documents), [], is_raw=False).held_out()
    assert sum(sizes) / 25 <= len(held) <= max(1, sum(sizes) / 4)
    if len(sizes) > 2:
        assert not set(documents[held]) & set(np.delete(documents, held))


def test_what_cannot_work_is_refused_before_labelling(teacher, text, cache):
    for options, cause in [
        ({"vectors": "gone.vec"}, "no such file"),
        ({"model": "svm"}, "one of"),
        ({"order": 2}, "no set"),
    ]:
        with pytest.raises(InputError, match=cause):
            tagger.distill(teacher, text, **options)
    with pytest.raises(InputError, match="too little text"):
        tagger.distill(teacher, texts=[""])
    assert not cache.exists()
    with pytest.raises(InputError, match="finds no entity"):
        tagger.distill(teacher, texts=["It rains.", "It pours."])


def test_the_text_may_be_a_data_set_on_the_hub(hub):
    hub.branches["main"] = {"train.csv": b"id,text\n1,Ann took tea in Oslo.\n2,Bo took notes in Rome.\n"}
    text = Text.read("hf:owner/name", None, Tokenisation())
    assert (text.names, [words[0] for words in text.sentences]) == (["hf:owner/name"], ["Ann", "Bo"])


def test_lines_holds_for_texts_as_for_files():
    text = Text.read((), "Ann took tea. Bo did not.\nEve left.", Tokenisation(), lines="sentences")
    assert [len(sentence) for sentence in text.sentences] == [8, 3]


def test_an_encoder_doubts_the_o_of_answers_but_not_that_of_gold():
    gold = tagger.Corpus.of([["Mira", "left"]], [["B-PER", "O"]])
    answers = tagger.Corpus.of([["Ivo", "came"]], [["B-PER", "O"]])
    weights = _lenient_weights(tagger.Corpus.concat([gold, answers]), [gold, answers], miss_rate=0.25)
    assert weights.tolist() == [[0, 1, 0], [1, 0, 0], [0, 1, 0], [1, 0.25, 0.25]]


def test_the_text_and_the_gold_corpus_each_have_their_own_encoding(cli, tmp_path):
    teacher, text, train = tmp_path / "teacher.model", tmp_path / "text.txt", tmp_path / "train.conll"
    tagger.HMM().fit(gold(30, "PER")).save(teacher)
    text.write_text("Ann took tea in the café.\n\n" * 20, "cp1252")
    command = "distill", teacher, text, "--train", train, "--model", "hmm", "--encoding", "cp1252", "-o", tmp_path / "m"
    for encoding, options in ("utf-8", []), ("cp1252", ["--train-encoding", "cp1252"]):
        train.write_text("Zoë\tB-PER\nsang\tO\n\n" * 5, encoding)
        assert cli(*command, *options).status == 0
        assert {"Zoë", "café"} <= set(tagger.load(tmp_path / "m").trained.familiarity.words.to_list())
    assert "such as --train-encoding cp1252" in cli(*command).err
