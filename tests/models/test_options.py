"""Choosing among the entities of raw text."""

import pytest

import tagger

TEXT = "Mira Novak joined Acme Inc. in New York. Mira wrote to mira@example.org."
ALL = ["Mira Novak", "Acme Inc.", "New York", "Mira", "mira@example.org"]


@pytest.fixture(scope="module")
def model():
    return tagger.load("en-ner")


@pytest.mark.parametrize(
    ("options", "dropped"),
    [
        ({"types": ["PER", "EMAIL"]}, ["Acme Inc.", "New York"]),
        ({"types": "per, loc"}, ["Acme Inc.", "mira@example.org"]),
        ({"ignore": []}, []),
        ({"ignore": ["MIRA"]}, ["Mira"]),
        ({"ignore": ["York", "Mir", "Novak"]}, []),
        ({"ignore": {"Acme Inc", "in  New York"}}, ["Acme Inc.", "New York"]),
        ({"ignore": ["mira@example.org"], "types": "EMAIL,ORG,LOC"}, ["Mira Novak", "Mira", "mira@example.org"]),
    ],
)
def test_what_is_left_out_becomes_o_and_the_rest_stays_as_it_was(model, options, dropped):
    whole = model.tag(TEXT, rules="pii").entities
    assert [entity.text for entity in whole] == ALL
    for document in model.tag(TEXT, rules="pii", **options), model.tag(["", TEXT, None], rules="pii", **options)[1]:
        assert document.entities == [entity for entity in whole if entity.text not in dropped]
        assert [tag[2:] for tag in document.tags if tag[0] == "B"] == [entity.label for entity in document.entities]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"types": ["CITY"]}, "no type 'CITY'"),
        ({"ignore": "Tenant"}, "list of terms"),
        ({"ignore": [1]}, "list of terms"),
    ],
)
def test_a_wrong_choice_is_refused(model, options, message):
    with pytest.raises(tagger.InputError, match=message):
        model.tag(TEXT, **options)


@pytest.mark.parametrize("options", [{"types": ["NOUN"]}, {"ignore": ["a"]}])
def test_parts_of_speech_have_no_entities_to_choose_among(options):
    with pytest.raises(tagger.InputError, match="chooses among"):
        tagger.HMM().fit([["a"]], [["NOUN"]]).tag("a", **options)
