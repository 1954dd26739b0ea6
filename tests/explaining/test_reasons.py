import json
import math
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import tagger
from tagger.data.sentences import Sentences
from tagger.data.tags import Tags
from tagger.models import renaming

TESTS = Path(__file__).parent.parent
TEXT = "Kenji Morita met Zorvan in Porto. We flew to Zorvan’s F-16 base. Zorvan!"
MAKERS = {
    "hmm": lambda vectors: tagger.HMM(),
    "order-2": lambda vectors: tagger.HMM(order=2),
    "add-k": lambda vectors: tagger.HMM(smoothing="add-k"),
    "crf": lambda vectors: tagger.CRF(vectors=vectors, gazetteers={"towns": ["Porto", "Vienna", "Glasgow"]}),
    "neural": lambda vectors: tagger.NeuralCRF(vectors=vectors, network_weight=0.4, epochs=2),
}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    corpus = tagger.read(TESTS.parent / "corpora/news/train.conll")
    words = sorted({word for sentence in corpus.sentences for word in sentence})
    values = np.random.default_rng(0).normal(size=(len(words), 8)).round(3)
    vectors = tmp_path_factory.mktemp("vectors") / "glove.txt"
    vectors.write_text(
        "".join(f"{w} {' '.join(map(str, row))}\n" for w, row in zip(words, values, strict=True)), "utf-8"
    )
    return cache(lambda name: MAKERS[name](vectors).fit(corpus))


def check_adds_up(model, text):
    """Against the scores of the two sequences when each is pinned whole."""
    explanation = tagger.explain(model, text, context=False)
    assert [choice.tag for choice in explanation.tokens] == model.tag(text, context=False).tags
    for sentence in explanation.sentences:
        words = [choice.token for choice in sentence]
        for choice in sentence:
            pins = [dict(enumerate(tags)) for tags in ([each.tag for each in sentence], choice.runner_up_tags)]
            best, rival = model.log_scores([words, words], constraints=pins)
            assert choice.margin == pytest.approx(best - rival, abs=1e-3)
            assert sum(reason.weight for reason in choice.reasons) == pytest.approx(best - rival, abs=1e-3)
    return {reason.kind for choice in explanation.tokens for reason in choice.reasons}


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        *((name, {"emission"}) for name in ("hmm", "order-2", "add-k")),
        ("crf", {"feature", "vector", "gazetteer"}),
        ("neural", {"feature", "vector", "gazetteer", "network"}),
    ],
)
def test_the_reasons_add_up_with_nothing_left_unexplained(trained, name, kinds):
    assert check_adds_up(trained(name), TEXT) == {"transition", *kinds}


@pytest.mark.parametrize("path", sorted((TESTS / "models/fixtures").rglob("*.model")), ids=lambda path: path.name)
def test_saved_models_of_every_format(path):
    assert "model" not in check_adds_up(tagger.load(path), TEXT)


def test_a_model_of_characters():
    model = tagger.CRF(tokenisation="characters").fit([list("我去北京")] * 9, [["O", "O", "B-LOC", "I-LOC"]] * 9)
    assert "model" not in check_adds_up(model, "他去北京。")


@pytest.mark.parametrize("name", MAKERS)
def test_the_runner_up_is_the_best_sequence_with_another_tag(trained, name):
    model, words = trained(name), ["Zorvan", "Bank", "won"]
    ranked = model.predict_n_best([words], 1000, constraints=[dict.fromkeys(range(3), model.labels)])[0]
    for place, choice in enumerate(tagger.explain(model, words).tokens):
        tags, probability = next(each for each in ranked if each[0][place] != choice.tag)
        assert choice.runner_up_tags == tags
        assert choice.margin == pytest.approx(math.log(ranked[0][1] / probability), abs=1e-3)


@pytest.mark.parametrize("name", ["hmm", "crf", "neural"])
def test_the_documents_votes_are_a_reason(trained, name):
    model = trained(name)
    explanation = tagger.explain(model, TEXT)
    sentences = [[choice.token for choice in sentence] for sentence in explanation.sentences]
    assert [choice.tag for choice in explanation.tokens] == model.tag(TEXT).tags
    choice = explanation.sentences[2][0]
    assert "the other mentions of “Zorvan” in the text" in [reason.text for reason in choice.reasons]
    opened = [dict.fromkeys(range(len(words)), model.labels) for words in sentences]
    ranked = model.predict_n_best(sentences, 1000, documents=[0, 0, 0], constraints=opened)[2]
    probability = next(probability for tags, probability in ranked if tags == choice.runner_up_tags)
    assert sum(r.weight for r in choice.reasons) == pytest.approx(math.log(ranked[0][1] / probability), abs=1e-3)


def test_features_are_said_in_plain_words(trained):
    texts = {reason.text for reason in tagger.explain(trained("crf"), "They flew to Porto today").tokens[3].reasons}
    assert texts >= {
        "the word is “porto”",
        "the word before is “to”",
        "the word ends in “rto”",
        "the word starts with “po”",
        "the word has the shape “Xx”",
        "the word has the vector of “Porto”",
        "the word is in a name on the list “towns”",
        "the word is in a name that training had as an entity",
    }


def test_a_blanked_word_costs_the_network_what_is_said(trained):
    model, words = trained("neural"), ["Kenji", "Morita", "flew", "to", "Porto", "on", "Monday"]
    choice = tagger.explain(model, words).tokens[4]
    (reason,) = (reason for reason in choice.reasons if reason.kind == "network")
    scorer, tags = model.trained.scorer, [model.predict([words])[0], choice.runner_up_tags]
    ids = np.array([model.labels.index(tag) for row in tags for tag in row])
    best, rival = scorer.states.of(Tags(model.labels, ids, np.array([0, 7, 14]))).reshape(2, -1)
    scores = scorer.source.network.scores(Sentences.of([[*words[:3], "", *words[4:]]]))
    left = 0.4 * (scores[range(7), best] - scores[range(7), rival]).sum()
    assert dict(reason.without)["to"] == pytest.approx(reason.weight - left, abs=1e-3)


def test_the_printed_lines_add_up(cli, trained, tmp_path):
    trained("neural").save(path := tmp_path / "a.model")
    blocks = cli("explain", path, TEXT, "--reasons", 2).out.split("\n\n")
    choices = [each for row in json.loads(cli("explain", path, TEXT, "--json").out)["sentences"] for each in row]
    for block, choice in zip(blocks, choices, strict=True):
        heading, *lines = block.splitlines()
        assert f"by {choice['margin']:.2f} over {choice['runner_up']}" in heading
        assert sum(float(line.split()[0]) for line in lines) == pytest.approx(choice["margin"], abs=0.04)
    assert "leave out --reasons" in cli("explain", path, TEXT, "--json", "--reasons", 2).err


def test_rules_say_whether_they_match(cli, tmp_path):
    (rules := tmp_path / "rules.toml").write_text('[DRUG]\nterms = ["aspirin"]')
    assert cli("explain", rules, "Take aspirin", "--html", tmp_path / "why.html").out.split("\n\n") == [
        "Take  O (1.00): no rule matches it",
        "aspirin  B-DRUG (1.00): a term or pattern of DRUG matches it\n",
    ]


def test_a_token_that_can_have_one_tag_only():
    (choice,) = tagger.explain(tagger.HMM().fit([["a"]], [["X"]]), "a").tokens
    assert (choice.runner_up, choice.reasons) == (None, [])


@pytest.mark.parametrize(("text", "cause"), [(" ", "no word"), ("a " * 2001, "up to 2,000 tokens")])
def test_too_little_or_too_much_text(trained, text, cause):
    with pytest.raises(tagger.InputError, match=cause):
        tagger.explain(trained("hmm"), text)


def test_the_textbook_tables_by_hand():
    model = tagger.HMM(smoothing="add-k", k=1).fit([["the", "dog"], ["dog"]], [["DET", "NOUN"], ["NOUN"]])
    assert model.start_table() == {"DET": 2 / 4, "NOUN": 2 / 4}
    assert model.transition_table()["NOUN"] == {"DET": 1 / 5, "NOUN": 1 / 5, "<end>": 3 / 5}
    assert model.emission_table()["NOUN"] == {"the": 1 / 5, "dog": 3 / 5, "<unknown>": 1 / 5}


def test_the_textbook_tables_are_the_model(trained):
    model, words = trained("add-k"), ["Kenji", "Zorvan", "won"]
    start, transition, emission = model.start_table(), model.transition_table(), model.emission_table(words)
    assert start["I-PER"] == transition["O"]["I-PER"] == 0
    tags = ["B-PER", "I-PER", "O"]
    product = start[tags[0]] * math.prod(transition[tag][after] for tag, after in pairwise([*tags, "<end>"]))
    product *= math.prod(emission[tag][word] for tag, word in zip(tags, words, strict=True))
    assert model.log_scores([words], constraints=[dict(enumerate(tags))])[0] == pytest.approx(math.log(product), 1e-5)


@pytest.mark.parametrize("order", [1, 2])
def test_the_default_models_tables_are_shares_of_its_counts(order):
    model = tagger.HMM(order=order).fit([["in", "New", "York"], ["York", "won"]], [["O", "B-L", "I-L"], ["B-L", "O"]])
    assert model.start_table() == {"O": 0.5, "B-L": 0.5, "I-L": 0}
    assert model.transition_table()["B-L"] == {"O": 0.5, "B-L": 0, "I-L": 0.5, "<end>": 0}
    assert model.emission_table(["York", "Leeds"])["B-L"] == {"York": 0.5, "Leeds": 0}


def test_a_renamed_model_has_the_same_reasons(trained):
    models = trained("crf"), renaming.renamed(trained("crf"), {"PER": "PERSON"})
    plain, renamed = (tagger.explain(model, TEXT).tokens for model in models)
    assert [choice.tag.replace("PER", "PERSON") for choice in plain] == [choice.tag for choice in renamed]
    assert [[r.weight for r in choice.reasons] for choice in plain] == [[r.weight for r in c.reasons] for c in renamed]
