"""A new kind of teacher is one module, as this one is, and one line in the registry."""

import logging
import pickle
import re

import pytest

import tagger
from tagger import InputError
from tagger.models.external import names
from tagger.models.external.spans import SpanAnnotator
from tagger.runtime import long_jobs

PETS = ["Rex", "Tom", "Polly", "Nemo"]
ASKED = []


def find_pets(texts):
    """A name is a pet's throughout a document that introduces it as one."""
    for text in texts:
        pets = re.findall(r"pet (\w+)", text)
        spans = [(*word.span(), "PET") for word in re.finditer(r"\w+", text) if word[0] in pets]
        yield None if "secret" in text else spans


class PetFinder(SpanAnnotator):
    def __init__(self, name):
        super().__init__(types=["PET"])
        self.fingerprint = name.location

    def find(self, texts):
        ASKED.extend(texts)
        return find_pets(texts)


@pytest.fixture(autouse=True)
def registered(tmp_path, monkeypatch):
    monkeypatch.setitem(names.KINDS, "pets", names.Kind(f"{__name__}:PetFinder"))
    monkeypatch.setattr(long_jobs, "cache_root", lambda: tmp_path)
    ASKED.clear()


def documents(count):
    return [f"Café {i}:  we got our pet {PETS[i % 4]}.\n\nLater, {PETS[i % 4]} slept." for i in range(count)]


def test_it_works_wherever_a_model_does(cli, tmp_path):
    (tmp_path / "a.txt").write_text(documents(1)[0], "utf-8")
    assert cli("tag", "pets:any+PET=ANIMAL", tmp_path / "a.txt").out.count("[Rex ANIMAL") == 2
    assert documents(1) == ASKED
    assert "B-PET" in cli("inspect", "pets:any").out
    model = pickle.loads(pickle.dumps(tagger.load("pets:any")))
    assert model.score([["my", "pet", "Rex"], [], ["Rex"]], [["O", "O", "B-PET"], [], ["O"]]) == 1


def test_it_sees_each_document_whole_and_once_however_they_are_batched():
    texts = ["Our pet Rex came. " + "Then Rex slept. " * 3000, *documents(400)]
    found = tagger.load("pets:any").tag(texts)
    assert [len(document.entities) for document in found] == [3001] + [2] * 400
    assert sorted(ASKED) == sorted(text.strip() for text in texts)


def test_text_that_it_leaves_unlabelled_is_not_learned_as_o_and_is_asked_again(caplog):
    secrets = [f"A secret {i}. Later, {PETS[i % 4]} slept." for i in range(200)]
    with caplog.at_level(logging.WARNING, "tagger"):
        student = tagger.distill("pets:any", texts=documents(40) + secrets).student
    assert "left 400 of 480 sentences unlabelled" in caplog.text
    assert [entity.text for entity in student.tag("Later, Tom slept.").entities] == ["Tom"]
    assert student.trained.trained_on["teacher"] == "pets:any"
    ASKED.clear()
    tagger.distill("pets:any", texts=documents(41) + secrets)
    assert sorted(ASKED) == sorted([documents(41)[-1], *secrets])


def test_a_function_teaches_the_types_that_it_finds():
    given = []

    def teacher(texts):
        given.extend(texts)
        return [[*spans, (0, 3, "PLACE")] for spans in find_pets(texts)]

    distilled = tagger.distill(teacher, texts=documents(60))
    assert given == documents(60)
    found = distilled.student.tag(documents(99)[-1]).entities
    assert [(entity.text, entity.label) for entity in found] == [("Café", "PLACE"), ("Polly", "PET"), ("Polly", "PET")]
    assert (distilled.agreement, distilled.student.trained.trained_on["teacher"]) == (1, "function:teacher")


def test_a_span_over_a_sentences_end_goes_on_as_a_second_entity():
    student = tagger.distill(
        lambda texts: [[(0, 12, "X"), (3, 5, "X")]] * len(texts), texts=["Go on.\n\nStop now."] * 30
    ).student
    assert [entity.text for entity in student.tag("Go on.\n\nStop now.").entities] == ["Go on.", "Stop"]


@pytest.mark.parametrize(
    ("teacher", "cause"),
    [
        (lambda texts: [], "for each of the 5 texts"),
        (lambda texts: None, "for each of the 5 texts"),
        (lambda texts: [7] * 5, "list of spans"),
        (lambda texts: [[(0, 999, "X")]] * 5, r"not a \(start, end, type\)"),
        (lambda texts: [[("X", 0, 2)]] * 5, r"not a \(start, end, type\)"),
        (lambda texts: [[]] * 5, "finds no entity"),
        (lambda texts: [None] * 5, "left the text unlabelled"),
    ],
)
def test_a_functions_unusable_answers_are_refused(teacher, cause):
    with pytest.raises(InputError, match=cause):
        tagger.distill(teacher, texts=documents(5))


def test_a_function_works_wherever_a_model_does():
    gold = tagger.Corpus.of([["my", "pet", "Rex"], ["just", "Tom"]], [["O", "O", "B-PET"], ["O", "B-PET"]])
    assert (tagger.evaluate(find_pets, gold).precision, tagger.evaluate(find_pets, gold, raw=True).recall) == (1, 0.5)
    scores = tagger.score(gold, find_pets, lambda texts: [[] for _ in texts])
    assert [round(each.f1, 2) for each in scores] == [0.67, 0]
    model = pickle.loads(pickle.dumps(tagger.load(find_pets, describe=["PET"])))
    assert [entity.text for entity in model.tag(documents(1)[0]).entities] == ["Rex", "Rex"]
    assert tagger.suggest(model, texts=["We got our pet Rex."], n=1)[0].spans == [(15, 18, "PET")]
    assert tagger.distill(model, texts=documents(60)).agreement == 1
    with pytest.raises(InputError, match="must give the types"):
        tagger.load(find_pets)
