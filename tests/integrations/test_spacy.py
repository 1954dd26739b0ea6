import pickle
import shutil
import subprocess
import sys
from functools import cache

import numpy as np
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc, Span
from spacy.training import Example

import tagger
from tagger.integrations import spacy_docs

KOREAN = "미라는 서울에서 부산으로 갔다"
KOREAN_TAGS = "B-PS I-PS O O B-LC I-LC O O O B-LC I-LC O O O O O"


def pipeline(path, **settings):
    nlp = spacy.blank("en")
    nlp.add_pipe("seqtagger", config={"model": str(path), **settings})
    return nlp


def saved(folder, tokens, tags, **settings):
    tagger.HMM(**settings).fit([tokens] * 5, [tags.split()] * 5).save(folder / "small.model")
    return folder / "small.model"


def found(doc):
    return [(span.start_char, span.end_char, span.label_, span._.confidence) for span in doc.ents]


def expected(model, text, **options):
    return [(e.start, e.end, e.label, pytest.approx(e.confidence)) for e in model.tag(text, **options).entities]


def labelled(doc):
    return [(span.text, span.label_) for span in doc.ents]


@pytest.fixture(scope="module")
def nlp(ner_path):
    return pipeline(ner_path)


@pytest.fixture(scope="module")
def characters(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("characters"), list(KOREAN), KOREAN_TAGS)


def test_types_and_ignored_terms_are_saved_with_the_pipeline(tmp_path):
    pipeline("en-ner", types=["PER"], ignore=["anna lee"]).to_disk(tmp_path)
    assert labelled(spacy.load(tmp_path)("Mira Novak met Anna Lee in Porto.")) == [("Mira Novak", "PER")]


@pytest.mark.parametrize("lines", ["auto", "sentences"])
def test_lines_are_each_others_context_just_when_they_are_for_the_model(lines):
    text = "Baraka Otieno is the coach.\nThe win belongs to Otieno."
    assert found(pipeline("en-ner", lines=lines)(text)) == expected(tagger.load("en-ner"), text, lines=lines)


@pytest.mark.slow
def test_other_pipelines_pay_nothing_for_the_entry_point():
    code = "import spacy, sys; assert spacy.blank('en').has_factory('seqtagger'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {name for name in loaded if name.split(".")[0] in ("tagger", "numba")} == {
        "tagger",
        "tagger.integrations",
        "tagger.integrations.spacy_factory",
    }


@pytest.mark.parametrize("processes", [1, 2])
def test_batches_give_the_entities_of_each_text_alone(nlp, ner, text, processes):
    texts = ["", *text.split("\n\n")[:20], " \n", "😀  Mira Novak\r\nflew to Porto", "and on", text]
    docs = list(nlp.pipe(texts, batch_size=7, n_process=processes))
    assert [found(doc) for doc in docs] == [expected(ner, each) for each in texts]
    assert docs[-1].ents and docs[-1].has_annotation("ENT_IOB", require_complete=True)


def test_search_settings_reach_the_model(ner, ner_path, text):
    assert found(pipeline(ner_path, min_confidence=0.999)(text)) == expected(ner, text, min_confidence=0.999)
    assert expected(ner, text, min_confidence=0.999) != expected(ner, text)


@given(st.text("미라는서울에부산  \n.a-😀\xa0", max_size=30))
def test_entities_keep_their_characters_in_any_text(characters, text):
    nlp, model = shared_pipeline(characters)
    entities = [(e.text.strip(), e.label) for e in model.tag(text).entities if e.text.strip()]
    doc = nlp(text)
    assert doc.text == text
    assert [(words.strip(), label) for words, label in labelled(doc) if words.strip()] == entities


@cache
def shared_pipeline(path):
    return pipeline(path), tagger.load(path)


def test_an_entity_inside_a_token_splits_it_or_covers_it(characters):
    doc = pipeline(characters)(KOREAN)
    assert labelled(doc) == [("미라", "PS"), ("서울", "LC"), ("부산", "LC")]
    assert [token.text for token in doc] == ["미라", "는", "서울", "에서", "부산", "으로", "갔다"]
    whole = pipeline(characters, retokenize=False)
    assert labelled(whole(KOREAN)) == [("미라는", "PS"), ("서울에서", "LC"), ("부산으로", "LC")]
    assert labelled(whole("서울에서부산으로")) == [("서울에서부산으로", "LC")]


@pytest.mark.parametrize("is_long", [False, True])
def test_splitting_keeps_what_earlier_components_found(characters, is_long, monkeypatch):
    monkeypatch.setattr(spacy_docs, "_MAX_RETOKENIZER_WORK", 0 if is_long else 100)
    nlp = pipeline(characters)
    known = {"tags": list("ABCD"), "deps": ["nsubj", "obl", "obl", "ROOT"], "ents": ["O", "O", "B-CITY", "O"]}
    doc = Doc(nlp.vocab, KOREAN.split(), heads=[3, 3, 1, 3], **known)
    doc.spans["verbs"], doc.tensor = [Span(doc, 3, 4, "V")], np.arange(4, dtype=np.float32)[:, None]
    doc.cats, doc.user_data["mine"], doc[3].lemma_, doc[3].norm_ = {"travel": 1}, 1, "가다", "n"
    given = doc
    ((doc, context),) = nlp.pipe([(given, "mine")], as_tuples=True)
    assert (context, doc is given, doc.text) == ("mine", not is_long, KOREAN + " ")
    assert (doc.cats, doc.user_data["mine"], doc[5].lemma_) == ({"travel": 1}, 1, "가다")
    assert (doc[0].norm_, doc[5].norm_) == ("미라", "n")
    assert [(token.text, token.tag_, token.dep_, token.head.text) for token in doc] == [
        ("미라", "A", "nsubj", "갔다"),
        ("는", "A", "dep", "미라"),
        ("서울", "B", "obl", "갔다"),
        ("에서", "B", "dep", "서울"),
        ("부산으로", "C", "obl", "서울"),
        ("갔다", "D", "ROOT", "갔다"),
    ]
    assert labelled(doc) == [("미라", "PS"), ("서울", "LC"), ("부산으로", "CITY")]
    assert [(span.text, span.start_char, span.label_) for span in doc.spans["verbs"]] == [("갔다", 14, "V")]
    assert doc.tensor.ravel().tolist() == [0, 0, 1, 1, 2, 3]
    assert len(list(doc.sents)) == 1


def test_splitting_keeps_sentences(characters):
    nlp = pipeline(characters)
    nlp.add_pipe("sentencizer", first=True)
    assert [sentence.text for sentence in nlp(f"{KOREAN}. {KOREAN}").sents] == [f"{KOREAN}.", KOREAN]


def test_a_model_with_longer_tokens_covers_the_pipelines(tmp_path):
    tokens = ["in", "Baden-Baden", "well-known", "spas"]
    assert labelled(pipeline(saved(tmp_path, tokens, "O B-LOC O O"))(" ".join(tokens))) == [("Baden-Baden", "LOC")]
    doc = pipeline(saved(tmp_path, tokens, "ADP PROPN ADJ NOUN"))(" in  well-known spas")
    assert [token.pos_ for token in doc] == ["SPACE", "ADP", "SPACE", "ADJ", "ADJ", "ADJ", "NOUN"]
    assert [token.tag_ for token in doc] == ["_SP", "ADP", "_SP", "ADJ", "ADJ", "ADJ", "NOUN"]


def test_a_token_that_the_model_cuts_takes_the_tag_of_its_first_word(tmp_path):
    nlp = pipeline(saved(tmp_path, ["(", "we", "do", "n't", ")"], "-LRB- PRP VBP RB -RRB-"))
    docs = list(nlp.pipe([Doc(nlp.vocab, ["(we", "don't)"]), "", " ", "we"]))
    assert [[token.tag_ for token in doc] for doc in docs] == [["PRP", "VBP"], [], ["_SP"], ["PRP"]]
    assert not docs[0].has_annotation("POS")


def test_earlier_entities_stay(tmp_path):
    nlp = pipeline(saved(tmp_path, ["Mira", "Novak", "saw", "Porto", "today"], "B-PER I-PER O B-LOC O"))
    patterns = [{"label": "NAME", "pattern": "Novak", "id": "n"}, {"label": "DATE", "pattern": "today"}]
    nlp.add_pipe("entity_ruler", first=True).add_patterns(patterns)
    doc = nlp("Mira Novak saw Porto today")
    assert labelled(doc) == [("Novak", "NAME"), ("Porto", "LOC"), ("today", "DATE")]
    assert (doc.ents[0].id_, doc.ents[0]._.confidence) == ("n", None)


def test_a_saved_pipeline_needs_no_model_file(ner, ner_path, text, tmp_path):
    nlp = pipeline(shutil.copy(ner_path, tmp_path / "gone.model"))
    (tmp_path / "gone.model").unlink()
    nlp.to_disk(tmp_path / "pipeline")
    from_bytes = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    for copy in (spacy.load(tmp_path / "pipeline"), from_bytes, pickle.loads(pickle.dumps(nlp))):
        assert found(copy(text)) == expected(ner, text)
        assert copy.pipe_labels["seqtagger"] == ["LOC", "ORG", "PER"]


def test_a_missing_model_is_named(tmp_path):
    with pytest.raises(ValueError, match=r"missing\.model: no such file"):
        pipeline(tmp_path / "missing.model")("Porto")


def test_spacy_can_evaluate_it(tmp_path):
    nlp = pipeline(saved(tmp_path, ["Mira", "saw", "Porto"], "B-PER O B-LOC"))
    example = Example.from_dict(nlp.make_doc("Mira saw Porto"), {"entities": [(0, 4, "PER")]})
    scores = nlp.evaluate([example])
    assert (scores["ents_p"], scores["ents_r"]) == (0.5, 1)


def test_spacy_may_probe_a_component_whose_file_is_gone(tmp_path):
    assert not hasattr(pipeline(tmp_path / "gone.model").get_pipe("seqtagger"), "model")
