"""Document context, and text in a script that the model has not seen."""

import numpy as np
import pytest

import tagger
from tagger.data.sentences import Sentences
from tests.models.support import MAKERS, Enumerated, is_valid, sample

CLEAR, UNCLEAR = ["Mr", "Otieno", "spoke"], ["we", "like", "Otieno"]


@pytest.fixture
def model(kind):
    """After "like", a new name is a place a little more often than a person."""
    random, sentences, tags = np.random.default_rng(0), [], []
    for i in range(400):
        name = "".join(random.choice(list("bcdfgklmnpaeiou"), 6)).title()
        sentences.append(["Mr", name, "spoke"] if i % 4 == 0 else ["we", "like", name])
        tags.append(["O", "B-PER", "O"] if i % 4 == 0 else ["O", "O", "B-LOC" if random.random() < 0.65 else "B-PER"])
    return MAKERS[kind]().fit(sentences, tags)


def person_odds(model, sentences, **options):
    marginals = model.predict_marginals(sentences, **options)[-1][2]
    return marginals[model.labels.index("B-PER")] / marginals[model.labels.index("B-LOC")]


def test_another_mention_informs_a_name_but_only_in_its_document_and_nearby(model):
    alone, filler = person_odds(model, [UNCLEAR]), [["we", "spoke"]]
    assert person_odds(model, [CLEAR, UNCLEAR], documents=["a", "a"]) > 3 * alone
    assert person_odds(model, [CLEAR, UNCLEAR]) == alone
    assert person_odds(model, [CLEAR, UNCLEAR], documents=["a", "b"]) == alone
    assert person_odds(model, [CLEAR, UNCLEAR], documents=[0, 0], context=False) == alone
    assert person_odds(model, [CLEAR, *filler * 2000, UNCLEAR], documents=[0] * 2002) == alone


def test_raw_text_is_a_document():
    model = tagger.HMM().fit(
        [["Mr", "Ax", "spoke"], ["we", "like", "Bo"]] * 3, [["O", "B-PER", "O"], ["O", "O", "B-LOC"]] * 3
    )
    text = "Mr Otieno spoke\n\nwe like Otieno"
    with_context, without = (model.tag(text, context=context, marginals=True).prediction for context in (True, False))
    assert with_context.marginals[-1, 3] > 3 * without.marginals[-1, 3]


def test_a_model_can_be_trained_without_it():
    assert tagger.HMM(context=False).fit(*sample(9)).trained.context is None
    assert tagger.HMM().fit(*sample(9, spans=False)).trained.context is None


@pytest.mark.parametrize("reach", [5, 800])
def test_results_do_not_depend_on_batches_and_the_tags_are_the_best_path(kind, reach):
    model, words = MAKERS[kind]().fit(*sample(60)), [*sample(400, seed=5)[0], [], ["Jordan"]]
    model.trained.context = model.trained.context._replace(reach=reach)
    sentences = Sentences.of(words, np.arange(len(words)) // 37)
    whole = model.decode(sentences, marginals=True, n_best=1)
    assert whole.tags != model.predict(words)
    assert whole.tags == whole.alternatives.tags
    for size in 7, 100:
        model.trained.scorer.batch_tokens = size
        cut = model.decode(sentences, marginals=True)
        assert cut.tags == whole.tags
        assert np.array_equal(cut.marginals, whole.marginals)


@pytest.mark.parametrize("step", [2, -1])
def test_a_slice_with_a_step_keeps_its_documents(model, step):
    words = [CLEAR, CLEAR, UNCLEAR, UNCLEAR, UNCLEAR] * 3
    documents = [0, 0, 0, 0, 1, 1, 2, 2, 2, 3, 4, 4, 4, 4, 4]
    expected = model.log_scores(words[::step], documents=documents[::step])
    assert model.log_scores(Sentences.of(words, documents)[::step]).tolist() == expected.tolist()


def test_documents_must_be_one_for_each_sentence(ner):
    with pytest.raises(tagger.InputError, match="an id for each of the 2 sentences"):
        ner.predict([CLEAR, UNCLEAR], documents=[0])


def test_text_in_an_unseen_script_has_no_entities_unless_they_are_pinned(ner):
    sentences = [["王小明在北京", "saw", "Mira"], ["Москва", "Иван"], ["북", "경"], ["Ω"]]
    tags = ner.predict(sentences)
    assert [tags[0][0], *tags[1], *tags[2]] == ["O"] * 5
    assert all(map(is_valid, tags))
    assert ner.predict([["ⴰⵎⴰⵣⵉⵖ"]]) == [["O"]]
    assert ner.predict_marginals(sentences)[3] == pytest.approx(Enumerated(ner, ["Ω"]).marginals)
    assert ner.predict(sentences[1:2], constraints=[{1: "B-PER"}]) == [["O", "B-PER"]]


@pytest.mark.parametrize(
    ("text", "foreign"),
    [
        ("Die Kanzlerin besuchte am Montag die Firma Siemens und sprach über Arbeit.", True),
        ("王小明在北京的清华大学工作。", True),
        ("The mayor of Porto said on Monday that the new bridge will open in March.", False),
        ("Mira Novak", False),
        ("", False),
    ],
)
def test_a_text_in_another_language_gets_a_notice(text, foreign, root, caplog):
    tagger.HMM().fit(root / "corpora/news/train.conll").tag(text)
    assert ("foreign to the model" in caplog.text) == foreign
