import json

import numpy as np
import pytest
from seqeval.metrics import accuracy_score, f1_score, precision_score, recall_score

import tagger
from tagger import HMM, Corpus, InputError
from tagger.evaluation import text_report


@pytest.fixture(scope="module")
def test(root):
    return tagger.read(root / "corpora/news/test.conll")


@pytest.fixture(scope="module")
def model(news):
    return HMM().fit(news.take(slice(60)))  # weak enough to make mistakes of every kind


def treebank(path, *sentences):
    """Sentences of (comments, "word/TAG ..."), read back from CoNLL-U."""
    blocks = []
    for comments, words in sentences:
        rows = [f"{i}\t{{}}\t_\t{{}}\t_\t_\t_\t_\t_\t_\n".format(*w.split("/")) for i, w in enumerate(words.split(), 1)]
        blocks.append(comments + "\n" + "".join(rows))
    path.write_text("\n".join(blocks), "utf-8")
    return tagger.read(path)


@pytest.mark.parametrize("options", [{}, {"decoder": "marginal"}, {"min_confidence": 0.9}, {"beam_width": 1}])
def test_figures_are_seqevals_for_what_predict_gives(model, test, options):
    result = tagger.evaluate(model, test, **options)
    pair = test.tags.to_lists(), model.predict(test.sentences.to_lists(), **options)
    expected = [measure(*pair) for measure in (accuracy_score, precision_score, recall_score, f1_score)]
    assert [result.accuracy, result.precision, result.recall, result.f1] == pytest.approx(expected)
    assert result.interval[0] < result.f1 < result.interval[1]


def test_a_path_a_corpus_and_lists_score_alike(model, test):
    results = [
        tagger.evaluate(model, *corpus)
        for corpus in ([test], [test.sources[0]], [test.sentences.to_lists(), test.tags.to_lists()])
    ]
    assert len(set(map(repr, results))) == 1
    assert f"F1 {results[0].f1:.2%}" in repr(results[0])
    assert json.loads(json.dumps(results[0].to_dict()))["f1"] == results[0].f1


def test_seen_entities_are_those_of_training(model):
    sentences = [["Mira", "Okafor", "flew", "to", "Lisbon"], ["Mira", "Zed", "flew"]]
    result = tagger.evaluate(model, sentences, [["B-PER", "I-PER", "O", "O", "B-LOC"], ["B-PER", "I-PER", "O"]])
    assert (result.seen.gold, result.seen.recall, result.unseen.gold) == (2, 1, 1)


def test_calibration_and_mistakes_use_the_models_confidences(model, test):
    result, confidences = tagger.evaluate(model, test), model.decode(test.sentences).confidences
    weights = [each.predictions for each in result.reliability]
    means = np.average([(each.confidence, each.accuracy) for each in result.reliability], axis=0, weights=weights)
    assert means == pytest.approx([confidences.mean(), result.precision])
    ranked = [mistake.confidence or 0 for mistake in result.mistakes(None)]
    assert ranked == sorted(ranked, reverse=True) and ranked[0] in confidences.tolist()


def test_strict_leaves_out_ill_formed_gold_entities(model):
    sentences, tags = [["to", "Lisbon"]] * 3, [["O", "B-LOC"]] * 2 + [["O", "I-LOC"]]
    assert [tagger.evaluate(model, sentences, tags, strict=strict).f1 for strict in (False, True)] == [1, 0.8]


def test_parts_of_speech_have_known_and_unknown_words():
    model = HMM().fit([["the", "dog"], ["a", "cat"]], [["DET", "NOUN"]] * 2)
    result = tagger.evaluate(model, [["the", "cat"], ["a", "ran"]], [["DET", "NOUN"], ["DET", "VERB"]]).to_dict()
    assert (result["accuracy"], result["known_accuracy"], result["unknown_accuracy"]) == (0.75, 1, 0)


@pytest.mark.parametrize(("tags", "message"), [(["NOUN", "VERB"], "do not match"), ([None, None], "no labelled")])
def test_a_corpus_that_cannot_be_scored_is_refused(model, tags, message):
    with pytest.raises(InputError, match=message):
        tagger.evaluate(model, [["Dogs", "bark"]], [tags])


def test_raw_equals_gold_tokens_where_the_cut_is_the_same(model, test):
    cut_alike = test.take(slice(4))
    raw, plain = tagger.evaluate(model, cut_alike, raw=True), tagger.evaluate(model, cut_alike)
    assert (raw.token_f1, raw.sentence_f1, raw.accuracy, raw.by_type) == (1, 1, plain.accuracy, plain.by_type)
    assert raw.mistakes() == plain.mistakes()


def test_raw_entities_need_only_the_right_letters(model):
    result = tagger.evaluate(model, [["Mira Okafor", "flew", "", "."]], [["B-PER", "O", "O", "O"]], raw=True)
    assert (result.f1, result.token_f1) == (1, pytest.approx(2 * 2 / (3 + 4)))


def test_raw_is_fed_by_paragraph(tmp_path):
    corpus = treebank(
        tmp_path / "a.conllu",
        ("# newpar\n# text = dogs bark", "dogs/NOUN bark/VERB"),
        ("# text = cats purr", "cats/NOUN purr/VERB"),
        ("# newpar\n# text = cows low", "cows/NOUN low/VERB"),
    )
    result = tagger.evaluate(HMM().fit(corpus), corpus, raw=True)
    assert (result.token_f1, result.sentence_f1) == (1, pytest.approx(2 * 1 / (3 + 2)))


@pytest.mark.parametrize(
    ("text", "words", "token_f1"),
    [
        ("vino del río", "vino/VERB de/ADP el/DET río/NOUN", 2 * 2 / (4 + 3)),
        ("au lac du nord", "à/ADP le/DET lac/NOUN de/ADP le/DET nord/NOUN", 2 * 2 / (6 + 4)),
        ("casa azul", "casa/NOUN ha/DET azul/ADJ", 2 * 2 / (3 + 2)),
        ("(casa)", "-LRB-/PUNCT casa/NOUN -RRB-/PUNCT", 1),
    ],
)
def test_raw_words_that_do_not_spell_the_text_cost_only_themselves(tmp_path, text, words, token_f1):
    corpus = treebank(tmp_path / "a.conllu", *[(f"# newpar\n# text = {text}", words)] * 3)
    assert tagger.evaluate(HMM().fit(corpus), corpus, raw=True).token_f1 == pytest.approx(token_f1)


def test_raw_characters_are_joined_without_spaces():
    corpus = Corpus.of([list("서울 에서 왔다")] * 3, [["B-LC", "I-LC", *"OOOOOO"]] * 3)
    result = tagger.evaluate(HMM().fit(corpus), corpus, raw=True)
    assert (result.f1, result.token_f1) == (1, 1)


def test_raw_text_of_only_spaces(model):
    assert tagger.evaluate(model, [[" "]], [["O"]], raw=True).f1 == 0


def test_sentences_that_the_model_was_trained_on_are_counted(model, news, test, caplog):
    assert not tagger.evaluate(model, test).overlaps_training and "was trained on" not in caplog.text
    result = tagger.evaluate(model, Corpus.concat([news.take(slice(3)), Corpus.of([["Zed"]], [["B-PER"]])]))
    assert result.to_dict()["trained_share"] == 0.75
    assert "trained on 75% of these" in caplog.text and "trained on 75% of these" in text_report(result)


@pytest.mark.parametrize("job", [tagger.evaluate, lambda model, corpus: tagger.audit(corpus, folds=2)])
def test_the_model_is_told_the_documents(model, test, job, monkeypatch):
    corpus = Corpus.of(test.sentences.take(slice(8)), test.tags.take(slice(8)), documents=[*"aaaabbbb"])
    decode, seen = HMM.decode, []
    monkeypatch.setattr(HMM, "decode", lambda self, rows, **how: seen.append(rows) or decode(self, rows, **how))
    job(model, corpus)
    assert seen and all(rows.document_offsets().tolist() == [0, len(rows) // 2, len(rows)] for rows in seen)


def test_an_audit_needs_a_model_that_can_be_trained(test):
    with pytest.raises(tagger.InputError, match="trained anew"):
        tagger.audit(test, model=tagger.load("pii"))


@pytest.mark.parametrize("raw", [False, True])
def test_accuracy_takes_the_types_that_are_not_chosen_for_o(raw):
    words = [["Ivo", "left", "Porto", "."]]
    model = HMM().fit(words * 5, [["B-PER", "O", "B-LOC", "O"]] * 5)
    gold = [["B-PER", "O", "B-ORG", "O"]]
    assert tagger.evaluate(model, words, gold, raw=raw).accuracy == 0.75
    assert tagger.evaluate(model, words, gold, raw=raw, types="PER").accuracy == 1
