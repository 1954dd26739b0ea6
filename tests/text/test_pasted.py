"""Plain text as it is pasted from pages, papers and spreadsheets."""

import numpy as np
import pytest

import tagger
from tagger.choices import TokenisationKind
from tagger.data.sentences import Sentences
from tagger.text import Passage, Tokenisation, split_text


def cut(text, **settings):
    return " | ".join(" ".join(sentence) for sentence in split_text(text, Tokenisation(**settings)).sentences)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("In Oslo.[3] Berg[5] left.[6][7] It ended.", "In Oslo . [ 3 ] | Berg [ 5 ] left . [ 6 ] [ 7 ] | It ended ."),
        ("In Oslo.[citation needed] Then", "In Oslo . [ citation needed ] | Then"),
        ('"Oslo."[a] Berg,[1,2] too', '" Oslo . " [ a ] | Berg , [ 1,2 ] too'),
        ("In Oslo.¹² Berg³ has 3 km²", "In Oslo . ¹² | Berg ³ has 3 km²"),
        ("See http://a.org/b.[2] Then", "See http://a.org/b . [ 2 ] | Then"),
        ("<b>Mira Novak</b> left.</p> Then", "< b > Mira Novak < / b > left . < / p > | Then"),
        ('<a href="http://a.org">Oslo</a>', '< a href = " | http://a.org " > Oslo < / a >'),
        ("in [London](notes.md) or **Oslo**'s", "in [ London ] ( notes.md ) or ** Oslo ** 's"),
        ('n=3 user="Mira Novak" ok', 'n = 3 user = " | Mira Novak " ok'),
        ('{"by":"Mira","n":1}', '{ " by " : " | Mira " , " | n " : 1 }'),
        ("by \x1b[1;32mMira\x1b[0m ok", "by \x1b[1;32m | Mira | \x1b[0m ok"),
        (r"Thanks,\nMira", r"Thanks , | \n | Mira"),
        ('Sara:"I\'m in"', 'Sara : " I \'m in "'),
        ("Oslo(Norway)Bergen;Rome", "Oslo ( Norway ) Bergen ; Rome"),
        (
            "US- based firm -Berlin ,—Oslo— or Paris?--Rome",
            "US - based firm - Berlin , — Oslo — or Paris ? -- Rome",
        ),
        ("Mira 👩\u200d💻 left", "Mira 👩\u200d💻 left"),
        ("-5 is cold :-D", "-5 is cold :-D"),
        ("in London.Paris was next!Rome too", "in London . | Paris was next ! | Rome too"),
        ("in the USA.Then in 2020.Now", "in the USA . | Then in 2020 . | Now"),
        ("Ask Dr.Lee or J.Smith in St.Louis", "Ask Dr. Lee or J. Smith in St. Louis"),
        ("by S.K.Thirumalai, M.Sc. and R.RAO", "by S.K. Thirumalai , M.Sc . and R. RAO"),
        ("At Mc.Donald in the UK.Then Acme Inc.One", "At Mc . Donald in the UK . | Then Acme Inc. One"),
        ("Mira.Novak@a.org at Example.Com", "Mira.Novak@a.org at Example . Com"),
        ("call System.Out.Print now", "call System . Out . Print now"),
        ("\tMira Novak\tOslo\nand Ivo\tthe\nRome", "Mira Novak | Oslo | and Ivo | the | Rome"),
        ("in \u200bLon\u200bdon\u200b and\u200bPa\u00adris\u200e.\ufeff Ro\u200dme", "in London and Paris . | Rome"),
        ("می\u200cخواهم \u200c", "می\u200cخواهم"),
    ],
)
def test_names_come_free_of_what_clings_to_them(text, expected):
    assert cut(text) == expected


@pytest.mark.parametrize("separator", [*'",;:!?\\|=<>()[]{}^•/&+*~#@%→«»', '="', '":"', '\\":\\"', "),(", "\\n"])
@pytest.mark.parametrize("lang", ["en", "de", "xx"])
def test_no_separator_hides_a_name(separator, lang):
    for before, after in ("user", "role"), ("12", "34"), ("Novak", "Oslo"):
        words = cut(f"{before}{separator}Mira;{after} {before},Mira{separator}Ivo", lang=lang).split()
        assert [word for word in words if word.isalnum()] == [before, "Mira", after, before, "Mira", "Ivo"]


@pytest.mark.parametrize(
    "whole",
    [
        *["https://a.org/b?c=1,2&d=(e)f", "https://a.org/b/", "www.a.org/b?c=1&d=Mira", "a.org:8080"],
        *["Mira.Novak+work@example.org", "root@host", "@Mira", "1,000.50", "10:30:00", "-5"],
        *["e.g.", "U.S.", "AT&T", "C++", "O'Brien"],
    ],
)
def test_addresses_numbers_and_abbreviations_stay_whole_among_separators(whole):
    record = '{"id":7,"name":"Mira Novak","tags":["a","b"],"note":"' + whole + '","x":1}'
    for text in whole, f"Mira|{whole}|b", f"to={whole}", f"({whole})", record * 3:
        assert whole in cut(text).split()


def test_a_suspended_hyphen_stays_in_languages_that_have_it():
    assert cut("Ein- und Ausgang", lang="de") == "Ein- und Ausgang"


def test_a_citation_mark_stays_with_its_sentence_in_chinese():
    assert cut("好。[1]走", kind="characters") == "好 。 [ 1 ] | 走"


@pytest.mark.parametrize("kind", list(map(str, TokenisationKind)))
def test_a_name_is_clean_and_its_text_is_exact(kind):
    text = "\u200bMi\u00adra \u00a0No\u2060vak,\nof\u200e Oslo\u200b"
    passage = split_text(text, Tokenisation(kind), "wrapped")
    whole = passage.sentences.offsets[:1], passage.sentences.offsets[1:]
    assert passage.names(*whole).to_list() == ["Mira Novak, of Oslo"]
    assert passage.texts(*whole).to_list() == [text[1:-1]]


def test_tokens_that_came_without_a_text_have_names_too():
    passage = Passage.of(Sentences.of([["in", "New  York", "Ci\u00adty", " "]]), "a")
    assert passage.names(np.array([1, 0]), np.array([4, 1])).to_list() == ["New York City", "in"]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("He moved to London.[3] Angela Merkel[5] agreed.", ["London", "Angela Merkel"]),
        ("We met <b>Angela Merkel</b> in [London](notes.md) again.", ["Angela Merkel", "London"]),
        ('INFO login user="Mira Novak" ok=1', ["Mira Novak"]),
        ('Sara:"I am here."', ["Sara"]),
        ("a|Mira|b", ["Mira"]),
        ("Ask Mira Novak;refund approved", ["Mira Novak"]),
        ("Mira Novak(she/her) wrote this.", ["Mira Novak"]),
        ("He visited London.Paris was next.", ["London", "Paris"]),
        ("Guests:\nJohn Smith\tLondon\nMary Jones\tParis\n", ["John Smith", "London", "Mary Jones", "Paris"]),
        ("We met in \u200bLon\u00addon\u200b and\u200bParis again.", ["Lon\u00addon", "Paris"]),
    ],
)
def test_the_built_in_model_finds_them(text, names):
    assert [entity.text for entity in tagger.load("en-ner").tag(text).entities] == names
