import re
from random import Random

import pytest

import tagger
from scripts.built_in import invented, sources
from tagger.models.loading import model_path


def pairs(text):
    return [(word, tag or "O") for word, _, tag in (token.partition("/") for token in text.split(" "))]


@pytest.mark.parametrize("name", ["en-ner", "en-pos"])
def test_is_small_and_has_a_card(name):
    path = model_path(name)
    assert path.stat().st_size <= 8_000_000
    assert "CC BY-SA 4.0" in path.with_suffix(".md").read_text("utf-8")
    assert tagger.load(name).tokenisation_ == sources.TOKENISATION


@pytest.mark.parametrize(
    ("text", "entities"),
    [
        ("Angela Merkel met Emmanuel Macron in Paris.", ["Angela Merkel PER", "Emmanuel Macron PER", "Paris LOC"]),
        ("OIL PRICES JUMP AS IRAN REJECTS NUCLEAR OFFER", ["IRAN LOC"]),
        ("Apple Unveils Cheaper Phone to Win Back Buyers in China", ["Apple ORG", "China LOC"]),
        ("Hi Dana, I talked to Marcus Oyelaran on Thursday.", ["Dana PER", "Marcus Oyelaran PER"]),
        ("Jacinda Ardern’s visit to the University of Tartu", ["Jacinda Ardern PER", "University of Tartu ORG"]),
        ("The French delegation left in March.", []),
    ],
)
def test_finds_the_names_in_ordinary_text(cli, tmp_path, text, entities):
    (notes := tmp_path / "notes.txt").write_text(text, "utf-8")
    assert re.findall(r"\[(.+?) [\d.]+\]", cli("tag", "en-ner", notes).out) == entities


def test_gives_only_three_types():
    assert {label[2:] for label in tagger.load("en-ner").labels} == {"", "PER", "ORG", "LOC"}


def test_tags_parts_of_speech(cli, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("She didn't book the book in Oslo.")
    assert cli("tag", "en-pos", notes).out.strip() == (
        "She/PRON did/AUX n't/PART book/VERB the/DET book/NOUN in/ADP Oslo/PROPN ./PUNCT"
    )


@pytest.mark.parametrize(
    ("written", "in_line"),
    [
        ("@/B-PER jo_b/B-PER  hi", "@jo_b/B-PER hi"),
        ("#Oslo/B-LOC", "# Oslo/B-LOC"),
        ("Dr/B-PER Ann/I-PER Lee's/I-PER", "Dr Ann/B-PER Lee/I-PER 's"),
        ("Rolls-Royce/B-ORG ’ s", "Rolls/B-ORG -/I-ORG Royce/I-ORG ’s"),
        ("South/B-ORG Korea/I-ORG beat French/B-LOC clubs", "South/B-LOC Korea/I-LOC beat French clubs"),
    ],
)
def test_conventions_are_brought_into_line(written, in_line):
    assert sources.in_line([pairs(written)], tweets=True) == [pairs(in_line)]


def test_a_repeat_of_a_held_out_sentence_is_left_out():
    seen = {sources.wording(pairs("Big news ! http://a.example"))}
    assert sources.without_repeats([pairs("RT BIG news"), pairs("Other"), pairs("other .")], seen) == [pairs("Other")]


def test_every_pattern_can_be_filled():
    sentences = invented.invented(Random(0), 3)
    assert len(sentences) == 3 * sum(map(len, invented.PATTERNS.values()))
    assert not any("{" in word or "}" in word for sentence in sentences for word, _ in sentence)
