"""A model cuts raw text as its corpus was cut, or says that it cannot."""

import json
import pickle
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import tagger
from tagger.corpus import Corpus
from tagger.data.sentences import Sentences
from tagger.data.strings import Strings
from tagger.evaluation.raw import Alignment, raw_documents
from tagger.runtime.errors import InputError
from tagger.text import Tokenisation, as_written, checked_tokenisation, infer_tokenisation, split_text, split_texts

CASES = Path(__file__).parent / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text("utf-8"))
JAPANESE = CASES / "japanese-split-numbers.conll"


def corpus_of(*sentences, documents=None):
    tokens = [sentence.split("|") for sentence in sentences]
    return Corpus.of(tokens, [["B-X"] + ["O"] * (len(row) - 1) for row in tokens], documents)


def cut(text, model):
    return ["|".join(sentence.tokens) for sentence in model.tag(text).sentences]


@pytest.mark.parametrize("kind", ["hmm", "crf"])
@pytest.mark.parametrize("name", EXPECTED)
def test_each_case(cli, tmp_path, name, kind):
    expected = EXPECTED[name]
    assert cli("train", CASES / name, "-o", tmp_path / "a.model", "--model", kind).status == 0
    run = cli("tag", tmp_path / "a.model", CASES / expected["text"], "--format", "jsonl")
    if "or_refused" in expected:
        assert run.status == 1 and "cannot tag raw text" in run.err and "小0|林1" in run.err
        assert cli("evaluate", tmp_path / "a.model", CASES / name).status == 0
        return
    found = [json.loads(line) for line in run.out.splitlines()]
    assert [sentence["tokens"] for sentence in found] == expected["sentences"]
    assert [entity["text"] for sentence in found for entity in sentence["entities"]] == expected["entities"]
    result = tagger.evaluate(tagger.load(tmp_path / "a.model"), CASES / name, raw=True)
    assert result.token_f1 == result.sentence_f1 == 1


@pytest.mark.parametrize(
    ("sentence", "text"),
    [
        ('He|(|Li|)|did|n\'t|say|"|no|,|never|"|in|the|U.S.|.', 'He (Li) didn\'t say "no, never" in the U.S. .'),
        ("¿|Paga|$|5|?", "¿Paga $5?"),
        ("Il|vient|d'|Orléans|.", "Il vient d'Orléans."),
        ("the|5|-|HT|dose|was|0|.|5|mg|.", "the 5-HT dose was 0.5 mg."),
        ("đến|Hà_Nội|.", "đến Hà Nội."),
        ("太郎|は|New|York|で|3|,|000|円|払っ|た|。", "太郎はNew Yorkで3,000円払った。"),
        ("ไป|_|กรุงเทพ|แล้ว", "ไป กรุงเทพแล้ว"),
        ("서|울| |에|.", "서울 에."),
        ("ኬንያ|ሄደ|።", "ኬንያ ሄደ።"),
    ],
)
def test_tokens_are_written_as_their_language_is(sentence, text):
    sentences = Sentences.of([sentence.split("|")])
    assert as_written(sentences, infer_tokenisation(sentences)) == [text]


def test_abbreviations_and_elisions_need_no_language():
    model = tagger.HMM().fit(corpus_of(*["Le|Sr.|Ruiz|et|Mlle.|Roy|l'|ont|dit|qu'|aujourd'hui|était|fini|."] * 200))
    assert cut("L’avis du Sr. O'Neil. Qu'aujourd'hui Mlle. Li", model) == [
        "L’|avis|du|Sr.|O'Neil|.",
        "Qu'|aujourd'hui|Mlle.|Li",
    ]


def test_a_script_s_own_stop_needs_no_space():
    model = tagger.HMM().fit(CASES / "amharic-full-stop.conll")
    assert cut("አበበ ሄደ።አገሩ ጀርመን።", model) == ["አበበ|ሄደ|።", "አገሩ|ጀርመን|።"]


def test_a_model_sees_its_corpus_s_underscores_and_a_reader_does_not():
    passage = split_text("đến Hà Nội", Tokenisation(lexicon="Hà Nội", space="_"))
    assert passage.sentences == [["đến", "Hà_Nội"]] and passage.take(slice(1)).words == [["đến", "Hà Nội"]]
    assert passage.names(np.array([1]), np.array([2])).to_list() == ["Hà Nội"]


@pytest.mark.parametrize("space", [" ", "_"])
def test_spaces_are_tokens_where_the_corpus_has_them(space):
    model = tagger.HMM().fit(corpus_of(*[f"สมชาย|ไป|{space}|กรุงเทพ|แล้ว"] * 5))
    document = model.tag("สมชายไป  กรุงเทพแล้ว")
    assert document.passage.sentences == [["สมชาย", "ไป", space, "กรุงเทพ", "แล้ว"]]


def test_the_corpus_s_own_text_overrules_a_wrong_guess():
    sentences = Sentences.of([["see", "a", ".", "org", "/", "x", "_", "y", "or", "U", ".", "N", "."]] * 5)
    texts = Strings.from_list(["see a.org/x_y or U.N."] * 5)
    assert checked_tokenisation(Tokenisation(), sentences, texts).kind == "punctuation"


def test_phrases_are_found_by_longest_match():
    model = tagger.HMM().fit(corpus_of(*["New York|is|far from|San Jose"] * 5))
    assert cut("San Jose is far from New York", model) == ["San Jose|is|far from|New York"]


def test_words_that_the_text_runs_together_bring_a_notice_and_no_refusal(caplog):
    sentences = Sentences.of([["ו", "ב", "ה", "בית", "של", "הוא", "ישבנו"]] * 5)
    found = checked_tokenisation(Tokenisation(), sentences, Strings.from_list(["ובבית שלו ישבנו"] * 5))
    assert found == Tokenisation() and "less well" in caplog.text


def test_tokens_that_no_text_holds_are_refused_unless_a_kind_is_named():
    corpus = corpus_of(*["en:Mira|en:flew|en:to|en:Porto"] * 5)
    model = tagger.HMM().fit(corpus)
    assert model.predict([["en:Mira", "en:flew"]]) == [["B-X", "O"]]
    with pytest.raises(InputError, match=r"only 0% .* in place of 'en:Mira\|en:flew"):
        model.tag("Mira flew")
    assert cut("Mira flew", tagger.HMM(tokenisation="words").fit(corpus)) == ["Mira|flew"]


def test_a_few_odd_tokens_condemn_no_corpus():
    assert not tagger.HMM().fit(corpus_of("en:Mira|en:flew")).tokenisation_.refusal


def test_the_segmenter_is_kept_and_is_the_same_each_time(tmp_path):
    model = tagger.HMM().fit(JAPANESE)
    model.save(tmp_path / "a.model")
    tagger.HMM().fit(JAPANESE).save(tmp_path / "b.model")
    assert (tmp_path / "a.model").read_bytes() == (tmp_path / "b.model").read_bytes()
    text = "太郎は東京でIBM PCを払った。気温は12.5度だった。"
    expected = ["太郎|は|東京|で|IBM|PC|を|払っ|た|。", "気温|は|12|.|5|度|だっ|た|。"]
    for each in model, tagger.load(tmp_path / "a.model"), pickle.loads(pickle.dumps(model)):
        assert cut(text, each) == expected
    copy = pickle.loads(pickle.dumps(model.tokenisation_))
    assert split_text(text, copy).sentences == [sentence.split("|") for sentence in expected]


def test_a_text_is_segmented_as_it_is_alone():
    tokenisation = tagger.HMM().fit(JAPANESE).tokenisation_
    random = np.random.default_rng(0)
    texts = ["".join(random.choice(list("花子太郎は東京気温だっ3."), 4)) for _ in range(300)]
    alone = [sentence for text in texts for sentence in split_text(text, tokenisation).sentences]
    assert split_texts(texts, tokenisation).sentences == alone


@pytest.mark.parametrize("damage", ["short", "missing"])
def test_a_damaged_segmenter_is_refused(tmp_path, damage):
    stored = tagger.HMM().fit(JAPANESE).to_stored()
    stored.arrays["segmenter/weights"] = stored.arrays["segmenter/weights"][:-1]
    if damage == "missing":
        del stored.header["segmenter"]
    stored.write(tmp_path / "a.model")
    with pytest.raises(InputError, match=r"a\.model"):
        tagger.load(tmp_path / "a.model")


def test_training_on_english_does_not_wait_for_spacy():
    fit = "tagger.HMM().fit([['Mira', '@#x_9/q', 'flew', '.']], [['B-X', 'O', 'O', 'O']])"
    split_text("Rules are worked out once for each machine.", Tokenisation())
    subprocess.run([sys.executable, "-c", f"import sys, tagger; {fit}; assert 'spacy' not in sys.modules"], check=True)


def test_a_corpus_is_fed_document_by_document():
    corpus = corpus_of("Mira|left|.", "She|flew", "Rain|fell|.", "It|froze|.", documents=["a", "a", "a", "b"])
    corpus = replace(corpus, paragraph_starts=np.array([0, 2]))
    assert raw_documents(corpus, Tokenisation())[0] == ["Mira left. She flew\n\nRain fell.", "It froze."]
    overlay = Alignment(corpus, Tokenisation())
    assert overlay.passage.sentences.documents.tolist() == [0, 0, 0, 1]
    assert overlay.token_f1() == overlay.sentence_f1() == 1
