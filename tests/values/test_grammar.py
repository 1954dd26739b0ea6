import pickle
import re

import pytest

import tagger
from tagger.values.names import merge_names

EN_NER = tagger.load("en-ner")


def pinned(model, text, **options):
    return [(entity.text, entity.label) for entity in model.tag(text, **options).entities if entity.confidence == 1]


@pytest.mark.parametrize(
    "marked",
    [
        "Born {7/19/99 DATE}, seen {15.03.2024 DATE}, {15-Mar-2024 DATE} and {2024-03-15T10:00:00Z DATE}.",
        "Sent {Wed, 25 Apr 2001 DATE} {00:54:00 -0700 (PDT) TIME}, on this {16th day of January 2003 DATE}.",
        "From {3/4/21 DATE}-{5/6/21 DATE} and {May 22-23, 2001 DATE}, or {September 8,\n2000 DATE}, on {6-20-01 DATE}.",
        "Open {9-5pm TIME}, at {14:30 TIME} or {10:30 a.m. Eastern Time TIME}.",
        "Prices {$10 MONEY} {$25 MONEY}, {$5 MONEY}-{$10 MONEY}, {$45-50 MONEY}/MWh, in 2019 {$1.5 billion MONEY}.",
        "Pay {900 EUR MONEY}, {EUR4,300 MONEY}, {49,99 € MONEY}, {1 234,50 € MONEY}, {£0.7mn MONEY} or {-$5 MONEY}.",
        "Fees: {100 EUR MONEY} {200 EUR MONEY}; in 2019 {EUR 5m MONEY}; ~{$3 MONEY}; {$(1,234) MONEY}; {C$5 MONEY}.",
        "The fine is {Rs. 5 crore MONEY} or {Rs.500/- MONEY}, not {20 Lebanese pounds MONEY} or {50¢ MONEY}.",
        "Pay {a hundred and fifty dollars MONEY}, {half a million euros MONEY} or {ten dollars and five cents MONEY}.",
        "It is {two hundred and twenty three thousand four hundred and five dollars MONEY}.",
        "Margins {14% PERCENT} {17% PERCENT}, {-4.5% PERCENT}, {5-10% PERCENT}, {twenty-five per cent PERCENT}.",
        "Version 1.2.10 at 10.0.12.2024, John 3:16, a 10-5-12 record, 48 Sterling Road, 5 pounds, in 2019 dollars.",
        "See http://example.org/2024-03-15/a%20b or report-2024-03-15.pdf, for several hundred dollars, in PHP 8.",
        "It rose 5 percentage points for 3 Canadian real estate firms in 19 euro zone countries.",
        "Pay us {$ 5 k MONEY}, {12 345 € MONEY}, {$20 and 43c MONEY}, {5 kwanzas MONEY} and {9 Korean won MONEY}.",
        "Pay {ten dollars ($10.00) MONEY}, not {five euros MONEY} ({$6 MONEY}), or {three dollars fifty MONEY}.",
        "It costs {a dollar MONEY} a day, {RM 42 MONEY}, {50p MONEY}, {15 JOD MONEY} or {3 pounds and 5 pence MONEY}.",
        "Pay {20 Rs 43 paise MONEY}.",
        "At COP 26 a dollar store sold 720p screens for {ten dollars MONEY} twenty times.",
        "Due {15. March 2024 DATE}, {15. 3. 2024 DATE} or {March 15, '24 DATE}.",
        "Up {point five percent PERCENT} on the {first of May, twenty twenty DATE} and {Sep-23-2020 DATE}.",
    ],
)
def test_figures_are_found_exactly(marked):
    mark = re.compile(r"\{([^}]*) ([A-Z]+)}")
    assert pinned(EN_NER, mark.sub(r"\1", marked)) == mark.findall(marked)


def test_tokens_get_the_same_tags_unless_they_are_constrained():
    words = ["Pay", "$", "5", "on", "7/19/99"]
    tags = ["O", "B-MONEY", "I-MONEY", "O", "B-DATE"]
    free, constrained = EN_NER.predict([words, words], constraints=[None, {1: "O"}])
    assert (free, constrained[1]) == (tags, "O")
    explanation = tagger.explain(EN_NER, words)
    assert [choice.tag for choice in explanation.tokens] == tags
    assert "grammar" in explanation.to_text() and "grammar" in explanation.to_html()


def test_a_users_rules_come_first():
    found = pinned(EN_NER, "Pay $5 on March 15, 2024.", rules={"YEAR": {"patterns": [r"\b20\d\d\b"]}})
    assert found == [("$5", "MONEY"), ("2024", "YEAR")]


def test_the_grammar_follows_renaming_saving_and_pickling(tmp_path):
    assert pinned(tagger.load("en-ner+MONEY=SUM+DATE=O"), "Pay $5 on 7/19/99.") == [("$5", "SUM")]
    EN_NER.save(tmp_path / "copy.model")
    for model in tagger.load(tmp_path / "copy.model"), pickle.loads(pickle.dumps(EN_NER)):
        assert pinned(model, "Pay $5.") == [("$5", "MONEY")]


def test_a_model_that_a_user_trained_has_no_grammar():
    tags = [["O", "O", "B-MONEY", "B-DATE", "B-TIME", "B-PERCENT"]]
    sentences = [["Pay", "$", "5", "today", "noon", "half"]]
    assert tagger.HMM().fit(sentences * 5, tags * 5).predict(sentences) == tags


def test_an_amount_in_words_and_figures_is_summed_once():
    text = "Pay ten dollars ($10), six euros (EUR 7) and 15 Bulgarian leva at 14:30 UTC+1."
    values = [(entity.value, entity.currency) for entity in EN_NER.tag(text).entities]
    assert values == [(10, "$"), (None, None), (15, "BGN"), ("14:30", None)]


@pytest.mark.parametrize("splits_it", [False, True])
def test_a_name_that_an_address_inverts_is_one_person(splits_it):
    rules = {"PER": {"terms": ["Okafor", "Daniel"]}} if splits_it else None
    text = 'To: "Okafor, Daniel" <dan@example.org>\n\nHi Daniel, please call Mr. Okafor.'
    entities = EN_NER.tag(text, rules=rules).entities
    assert {entity.value for entity in entities if entity.label == "PER"} == {"Daniel Okafor"}


@pytest.mark.parametrize(
    ("name", "value"),
    [("Okafor, Daniel J.", "Daniel J. Okafor"), ("Dan Okafor, Jr.", None), ("Dan Okafor, M.D.", None)],
)
def test_a_person_has_their_given_name_first(name, value):
    assert merge_names([name], "PER", {}) == [value or name]
