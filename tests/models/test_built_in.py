import re

import numpy as np
import pytest

import tagger
from scripts.built_in import conventions, sources, teacher
from tagger.models.loading import model_path
from tagger.text import Tokenisation

EN_NER = tagger.load("en-ner")


def pairs(text):
    return [(word, tag or "O") for word, _, tag in (token.partition("/") for token in text.split(" "))]


@pytest.mark.parametrize("name", ["en-ner", "en-pos"])
def test_is_small_and_has_a_card(name):
    path = model_path(name)
    assert path.stat().st_size < 35_000_000
    assert "CC BY-SA 4.0" in path.with_suffix(".md").read_text("utf-8")
    assert tagger.load(name).tokenisation_ == Tokenisation(whole_addresses=name == "en-ner")


def test_en_ner_holds_no_mail_address_or_phone_number():
    words = EN_NER.trained.familiarity.words.to_list()
    assert len(words) > 100_000
    assert not [word for word in words if re.search(r"\w@\w|(\d[().+/-]{0,2}){7}", word)]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Angela Merkel met Emmanuel Macron in Paris.", ["Angela Merkel PER", "Emmanuel Macron PER", "Paris LOC"]),
        ("OIL PRICES JUMP AS IRAN REJECTS NUCLEAR OFFER", ["IRAN LOC"]),
        ("Samsung Plans Cheaper Phone to Win Back Buyers in China", ["Samsung ORG", "China LOC"]),
        ("Hi Dana, I talked to Marcus Oyelaran on Thursday.", ["Dana PER", "Marcus Oyelaran PER", "Thursday DATE"]),
        ("Jacinda Ardern’s visit to the University of Tartu", ["Jacinda Ardern PER", "University of Tartu ORG"]),
        ("The French delegation left in March.", ["March DATE"]),
        ("Baraka Otieno is the coach. The win belongs to Otieno.", ["Baraka Otieno PER", "Otieno PER"]),
        ("it was angela merkel who flew to brazil", ["angela merkel PER", "brazil LOC"]),
        ("It paid $5.2 million, up 12%, at 10:30 am.", ["$5.2 million MONEY", "12% PERCENT", "10:30 am TIME"]),
        ("Hi Priya, I will be in Vienna", ["Priya PER", "Vienna LOC"]),
        ("The Tenant pays the Landlord monthly.", []),
        ("Ada Obi\n5 Quay Road\nHull HU1 2AA", ["Ada Obi PER", "5 Quay Road\nHull HU1 2AA ADDRESS"]),
        ("王小明在北京的清华大学工作。", []),
    ],
)
def test_finds_the_entities_in_ordinary_text(text, found):
    assert [f"{entity.text} {entity.label}" for entity in EN_NER.tag(text).entities] == found


def test_gives_eight_types():
    assert EN_NER.tag_set.types == ["ADDRESS", "DATE", "LOC", "MONEY", "ORG", "PER", "PERCENT", "TIME"]


def test_it_can_be_trained_again_and_audit_with_what_it_holds(root):
    corpus = tagger.read(root / "corpora/news/dev.conll")
    model = tagger.load("en-ner").set_params(epochs=10)
    assert model.fit(corpus).score(root / "corpora/news/test.conll") > 0.7
    assert len(tagger.audit(corpus, model=model.set_params(epochs=1), folds=2, limit=3)) == 3


def test_tags_parts_of_speech(cli, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("She didn't book the book in Oslo.")
    assert cli("tag", "en-pos", notes).out.strip() == (
        "She/PRON did/AUX n't/PART book/VERB the/DET book/NOUN in/ADP Oslo/PROPN ./PUNCT"
    )


@pytest.mark.parametrize(
    ("written", "in_line"),
    [
        ("@/B-PER jo_b/B-PER hi", "@jo_b/B-PER hi"),
        ("#Oslo/B-LOC", "# Oslo/B-LOC"),
        ("Dr/B-PER Ann/I-PER Lee's/I-PER", "Dr Ann/B-PER Lee/I-PER 's"),
        ("Rolls-Royce/B-ORG ’ s", "Rolls/B-ORG -/I-ORG Royce/I-ORG ’s"),
        ("the/B-ORG Guardian/I-ORG", "the Guardian/B-ORG"),
    ],
)
def test_conventions_are_brought_into_line(written, in_line):
    [[sentence]] = conventions.cut_as_raw_text([[conventions.with_whole_handles(pairs(written))]])
    assert conventions.trimmed(sentence, "O") == pairs(in_line)


def test_a_country_is_a_place_and_a_nationality_is_no_name():
    usual = sources.usual_types([[pairs("in Korea/B-LOC the French")] * 5])
    mended = sources.in_line_with(usual, [[pairs("Korea/B-ORG beat French/B-LOC clubs")]])
    assert mended == [[pairs("Korea/B-LOC beat French clubs")]]


def test_a_source_that_labels_only_names_leaves_dates_open():
    corpus, weights = conventions.as_corpus([[[("Ivo", "B-PER"), ("May", conventions.NO_NAME), ("1", "B-DATE")]]])
    assert [tag for tag, weight in zip(corpus.tags.names, weights[1], strict=True) if weight] == [
        "O",
        "B-DATE",
        "I-DATE",
    ]


def test_only_the_teacher_reads_line_breaks():
    [window] = teacher.windows([sources.as_article("Ivy\n12 Elm Rd\nBath BA1 5VB", [(4, 26, "ADDRESS")])])
    inside = [(word, "I-ADDRESS") for word in ["Elm", "Rd", "\n", "Bath", "BA1", "5VB"]]
    assert window == [[("Ivy", "O")], [("\n", "O"), ("12", "B-ADDRESS"), *inside]]
    assert conventions.without_breaks(window[1]) == [("12", "B-ADDRESS"), *inside[:2], *inside[3:]]


def test_a_teachers_doubt_reaches_the_student_and_an_entity_begins_where_its_sentence_does():
    doubt = np.array([{"I-PER": 0.6, "I-LOC": 0.3}.get(tag, 0) for tag in conventions.TAGS])
    sentence = [("Jordan", conventions.SoftTag.of("I-PER", doubt)), *pairs("in Oslo/B-LOC")]
    corpus, weights = conventions.as_corpus([[conventions.without_breaks(sentence)]])
    assert corpus.tags.to_lists() == [["B-PER", "O", "B-LOC"]]
    assert [weights[0, corpus.tags.names.index(tag)] for tag in ("B-PER", "B-LOC", "O")] == [1, 0.5, 0]
