import json
import pickle
import re
import tomllib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tagger
from tagger import InputError, Rules
from tagger.data.sentences import Sentences
from tagger.data.spans import Spans
from tagger.data.strings import Strings
from tagger.jobs.distilling.from_rules import mix_rules
from tagger.jobs.distilling.labelling import label
from tagger.jobs.predicting import prediction_tasks
from tagger.models.options import TagOptions
from tagger.models.rules_model import RulesModel
from tagger.text import Tokenisation, matches, split_stream, split_text

TABLES = {
    "DRUG": {"terms": ["folic acid", "acid", "St. John's wort", "B12", "hepatitis B", "Straße"]},
    "TICKET": {"patterns": [r"\bQX-\d{4}\b", r"Ref\. No\. \d+"]},
}
FILE = "[DRUG]\nterms = ['folic acid']\nterms_file = 'drugs.txt'\n\n[TICKET]\npatterns = ['\\bQX-\\d{4}\\b']\n"
TEXT = "Mira Novak took FOLIC acid in Porto under QX-1234."


@pytest.fixture(scope="module", params=[tagger.CRF(), tagger.HMM(), tagger.HMM(order=2)], ids=["crf", "hmm", "hmm2"])
def model(request, root):
    return request.param.fit(root / "corpora/news/train.conll")


@pytest.fixture
def rules_file(tmp_path):
    (tmp_path / "drugs.txt").write_text("aspirin\n")
    (tmp_path / "rules.toml").write_text(FILE)
    return tmp_path / "rules.toml"


def found(rules, text):
    spans = Rules.of(rules).find(Strings.from_list([text]))
    return [(text.encode()[s:e].decode(), spans.types[k]) for s, e, k in zip(*spans[1:], strict=True)]


def pinned(document):
    return [(entity.text, entity.label) for entity in document.entities if entity.label in TABLES]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Take Folic\nACID, or acid, not acidic food.", ["Folic\nACID", "acid"]),
        ("She took st. john’s wort and B12, but not B13 or B120.", ["st. john’s wort", "B12"]),
        ("He has hepatitis B. It is on the STRASSE.", ["hepatitis B", "STRASSE"]),
        ("See case#QX-1234/b, éQX-1235 and QX-12345.", ["QX-1234"]),
        ("It was Ref. No. 12 that came.", ["Ref. No. 12"]),
        ("Some fo\u00adlic acid.", ["fo\u00adlic acid"]),
        ("folic\n\nacid", ["acid"]),
        ("", []),
    ],
)
def test_matches_become_entities(model, text, expected):
    assert [text for text, _ in pinned(model.tag(text, rules=TABLES))] == expected


def test_a_pin_of_a_known_type_is_a_constraint(model):
    sentence = [["Mira", "Novak", "flew", "to", "Porto", "."]]
    free = [label for label in model.labels if not label.startswith("I-")]
    options = [{"rules": {"ORG": {"terms": ["mira"]}}}, {"constraints": [{0: "B-ORG", 1: free}]}]
    ours, theirs = (model.predict_marginals(sentence, **each)[0] for each in options)
    assert np.allclose(ours, theirs, atol=1e-4)
    assert model.predict(sentence, **options[0])[0][0] == "B-ORG"


def test_every_result_holds_the_pins(model):
    prediction = model.tag(TEXT, rules=TABLES, marginals=True, n_best=4).prediction
    assert np.allclose(prediction.marginals.sum(axis=1), 1)
    assert prediction.marginals[3, prediction.tags.names.index("B-DRUG")] == 1
    assert all(tags[3:5] == ["B-DRUG", "I-DRUG"] for tags in prediction.alternatives.tags)
    surest = model.tag(TEXT, rules=TABLES, min_confidence=1).entities
    assert [(entity.text, entity.confidence) for entity in surest] == [("FOLIC acid", 1), ("QX-1234", 1)]


def test_lists_of_tokens(model):
    tags = model.predict([["QX", "-", "1234", "folic", "acid"], [], ["folic"], ["#QX-1234"]], rules=TABLES)
    assert tags[0] == ["B-TICKET", "I-TICKET", "I-TICKET", "B-DRUG", "I-DRUG"]
    assert tags[2] != ["B-DRUG"]
    assert tags[3] == ["B-TICKET"]


def test_the_longest_match_wins():
    rules = {"A": {"terms": ["a b", "a"]}, "B": {"terms": ["b c d"]}, "C": {"patterns": ["c d"]}}
    assert found(rules, "a b c d") == [("a", "A"), ("b c d", "B")]


def test_a_word_with_capitals_does_not_match_in_lower_case():
    terms = ["Go", "REST", "JavaScript", "Folic Acid", "C++"]
    text = "go Go GO rest REST javascript folic acid c++"
    strict = ["Go", "GO", "REST", "javascript", "folic acid", "c++"]
    assert [match for match, _ in found({"A": {"terms": terms}}, text)] == strict
    lenient = Rules({"A": {"terms": terms, "ignore_case": True}})
    assert len(found(lenient, text)) == len(found(tomllib.loads(lenient.to_toml()), text)) == 8
    assert found({"A": {"terms": ["Go"]}, "B": {"terms": ["go"]}}, "Go go") == [("Go", "A"), ("go", "B")]


PATTERNS = [r"\b\w+\b", r"\bé\w*", r"\d+\b", r"a.b\b", r"\b[^\W\d]{2}", r"(?i)\bÉa|б\b", r"\b[^a\s]\D\S", r"^a|\bb$"]


@given(st.sampled_from(PATTERNS), st.text("abéб1٣_ -\n", max_size=20))
def test_patterns_match_as_pythons_do(pattern, text):
    expected = [match.strip() for match in re.findall(pattern, text, re.MULTILINE)]
    assert [match for match, _ in found({"X": {"patterns": [pattern]}}, text)] == expected


def test_a_long_line_is_searched_in_windows():
    assert len(found(TABLES, "é QX-1234 " * 5000)) == 5000
    assert len(found({"X": {"patterns": ["a*b|a"]}}, "a" * 20_000)) == 20_000


@pytest.mark.parametrize("pattern", ["tok_[a-zé]+", r"\btok_\w+\b"])
def test_a_match_may_be_longer_than_its_window(pattern):
    long = "tok_" + "sécret" * 9000
    assert found({"X": {"patterns": [pattern]}}, f"x {long} y") == [(long, "X")]


@given(st.lists(st.sampled_from(["Go. ", "Stop. ", "Then it ends. " * 12, "\n", "\n\n", "é"])), st.integers(1, 300))
def test_a_stream_gives_the_same_wherever_it_is_cut(parts, size):
    text = "".join(parts)
    tokenisation = Tokenisation(matcher=Rules({"X": {"patterns": [r"o\.\s+St", r"nds\. Th"]}}))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(matches, "_LONGEST_RUN", 400)
        whole = split_text(text, tokenisation).sentences
        passages = list(split_stream([text[at : at + size] for at in range(0, len(text), size)], tokenisation, ""))
    assert [sentence for passage in passages for sentence in passage.sentences] == list(whole)
    assert [pin for passage in passages for pin in passage.sentences.pins] == list(whole.pins)


def test_character_tokens_and_scripts_without_spaces():
    rules = Rules({"X": {"terms": ["서울 대", "東京"], "patterns": [r"\bQX-\d\b"]}})
    sentences = split_text("서울 대는 東京のQX-1だ", Tokenisation("characters", matcher=rules)).sentences
    assert sentences.pins.tolist() == [1, 2, 2, 2, 0, 0, 1, 2, 0, 1, 2, 2, 2, 0]


PII = {
    "EMAIL": [
        "mira.o'neil+news@mail.example.co.uk",
        "zoë@example.org",
        "mira&ivo@example.xn--p1ai",
        "mira%40example.org",
        "mira@\nexample.org",
        "mira [at] example [dot] org",
        "mira at example dot org",
        "bounce-mira=example.org@lists.example.com",
    ],
    "ID": ["512-44-7093", "QQ 12 34 56 C", "390.533.447-05", "54362315K", "RCCMNL83S18D969H", "880320-0016"],
    "POSTCODE": ["LS6 2QT", "M1K 3T4"],
    "URL": ["https://example.org/a_(b)?c=1&d=2", "www.example.de", "example.com/mira", "HTTP://EXAMPLE.ORG"],
    "PHONE": [
        "+44 20 7946 0958",
        "+1 (415) 555-0142",
        "(415) 555-0142",
        "415.555.0142",
        "020 7946 0958",
        "+4930901820",
        "+49 (0) 30 123456",
        "0033 6 12 34 56 78",
        "(415) 555-0142x12",
    ],
    "IP": [
        "192.0.2.1",
        "2001:db8::1",
        "::1",
        "2001:0db8:0:0:0:ff00:42:8329",
        "::ffff:192.0.2.1",
        "fe80::",
        "192.168.001.010",
    ],
    "CARD": [
        "4111 1111 1111 1111",
        "4111-1111-1111-1111",
        "378282246310005",
        "3782 822463 10005",
        "4111.1111.1111.1111",
        "4111 1111\n> 1111 1111",
        "501800000009",
    ],
    "IBAN": ["GB82 WEST 1234 5698 7654 32", "DE89370400440532013000", "be68 5390 0754 7034"],
}


@pytest.mark.parametrize(("label", "text"), [(label, text) for label in PII for text in PII[label]])
@pytest.mark.parametrize("frame", ["Use {}.", "({})", "{} and then more", "<{}>, ok"])
def test_the_built_in_rules(label, text, frame):
    assert found("pii", frame.format(text)) == [(text, label)]


def test_a_products_version_is_no_ip_address():
    assert (
        found("pii", "Mozilla/5.0 (X11) Chrome/118.0.0.0 Edg/127.0.0.0, Firefox/2.0.0.20. (YaBrowser/23.9.0.0)") == []
    )


@pytest.mark.parametrize(
    "frame", ["//{}", "/srv/Logs/{}", "logs/{}", "Logs/{}/a", "Mira/{}:1194", "a.Org/{}", "{0}/{0}", "é Chrome {}"]
)
@pytest.mark.parametrize("address", ["10.0.0.1", "81.2.0.0"])
def test_an_ip_address_in_a_path_is_found(frame, address):
    assert found("pii", frame.format(address)) == [(address, "IP")] * frame.count("{")


@pytest.mark.parametrize("address", ["10.0.0.1", "81.2.69.142"])
def test_a_hosts_address_after_a_name_is_found(address):
    assert found("pii", f"Gateway/{address} is down") == [(address, "IP")]


def test_the_built_in_rules_leave_look_alikes():
    text = (
        "4111 1111 1111 1112, GB82 WEST 1234 5698 7654 33, 999.1.1.1, 1.2.3.4.5, 12:30:45, 01.02.2024 10, 2024-01-02, "
        "500-1000, 1 000 000 000, 1990-2000, std::cout, a@b, notes.txt, +3.5, 0.123456789012, "
        "0.4111111111111111, 0012345678, 390.533.447-06, 1700000000006"
    )
    assert found("pii", text) == []
    assert found("pii", "2024 4111 1111 1111 1111 12 25") == [("4111 1111 1111 1111", "CARD")]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("[A]\nterms = [aspirin]", 2, "not valid TOML"),
        ('[A]\npatterns = ["\\d"]', 2, "single quotes"),
        ('[A]\npatterns = ["\\bx"]', 2, "backspace"),
        ("[A]\nterms = ['x']\n[B]\npatterns = [\n'x',\n'(y',\n]", 6, r"missing \)"),
        ("[A]\n\npatterns = ['(?<=a)b']", 3, "linear time"),
        ("[A]\npatterns = ['(a)\\1']", 2, "linear time"),
        ("[A]\npatterns = ['a*']", 2, "empty text"),
        ("# term\n[A]\nterm = ['x']", 3, "no setting 'term'"),
        ("[A]\nterms = [1]", 2, "list of texts"),
        ("[A]\nterms_file = 'none.txt'", 2, "no file"),
        ("\nterms = ['x']", 2, "label's table"),
        ("[A]\nterms = ['x']\n[B]", 3, "neither"),
        ("", 1, "no rules"),
        ("[A]\nterms = ['x']\n[O]\nterms = ['y']", 3, "no entity"),
        ("[A]\nterms = ['x']\nignore_case = 'yes'", 3, "true or false"),
    ],
)
def test_a_bad_file_gets_its_line_and_cause(tmp_path, text, line, cause):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(InputError, match=f"bad.toml, line {line}: .*{cause}"):
        Rules(tmp_path / "bad.toml")


def test_rules_are_a_model(cli, rules_file, tmp_path):
    model = pickle.loads(pickle.dumps(tagger.load(rules_file)))
    assert pinned(model.tag(TEXT)) == [("FOLIC acid", "DRUG"), ("QX-1234", "TICKET")]
    assert [entity.label for entity in model.tag("Aspirin, a@b.org", rules="pii").entities] == ["DRUG", "EMAIL"]
    (tmp_path / "gold.conll").write_text("Take O\naspirin B-DRUG\nor O\ninsulin B-DRUG\n")
    for raw in [], ["--raw"]:
        result = json.loads(cli("evaluate", rules_file, tmp_path / "gold.conll", "--json", *raw).out)
        assert result["f1"] == pytest.approx(2 / 3)
    assert "2 term(s)" in cli("inspect", rules_file).out


def test_the_command_on_markup_and_its_record(cli, model, rules_file, tmp_path):
    model.save(tmp_path / "m")
    (tmp_path / "a.html").write_text("<p>Take <b>folic</b>&nbsp;acid, see x/QX-1234 and insulin.</p>")
    command = "tag", tmp_path / "m", tmp_path / "a.html", "--rules", rules_file, "--types", "DRUG,TICKET"
    command += "--format", "jsonl", "--output-dir", tmp_path / "out"

    def names():
        assert cli(*command).status == 0
        return [entity["name"] for entity in json.loads((tmp_path / "out/a.jsonl").read_text())["entities"]]

    assert names() == ["folic acid", "QX-1234"]
    (tmp_path / "drugs.txt").write_text("insulin\n")
    assert names() == ["folic acid", "QX-1234", "insulin"]


@pytest.mark.parametrize("alone", [False, True])
def test_a_spacy_pipeline_keeps_its_rules(rules_file, root, tmp_path, alone):
    import spacy

    tagger.HMM().fit(root / "corpora/news/train.conll").save(tmp_path / "m")
    config = {"model": str(rules_file)} if alone else {"model": str(tmp_path / "m"), "rules": str(rules_file)}
    nlp = spacy.blank("en")
    nlp.add_pipe("seqtagger", config=config)
    nlp.to_disk(tmp_path / "pipeline")
    rules_file.unlink()
    for loaded in spacy.load(tmp_path / "pipeline"), spacy.load(tmp_path / "pipeline").from_bytes(nlp.to_bytes()):
        assert ("aspirin", "DRUG") in [(span.text, span.label_) for span in loaded("Take aspirin.").ents]
        assert "TICKET" in loaded.get_pipe("seqtagger").labels


@given(st.lists(st.sampled_from(["Mira", "Novak", "of", "Porto", "Bank", ".", "zzz", "東京"]), max_size=8), st.data())
def test_any_pins_leave_a_valid_path(model, words, data):
    terms = {label: {"terms": [data.draw(st.sampled_from([*words, "x"]))]} for label in ("PER", "LOC", "NEW")}
    prediction = model.decode([words, words], rules=terms, marginals=True, documents=[0, 0])
    assert np.isfinite(prediction.log_scores).all()
    assert np.allclose(prediction.marginals.sum(axis=1), 1)


def test_pins_hold_across_the_passages_of_a_stream(model, root):
    text = (root / "corpora/news.txt").read_text("utf-8") * 3
    rules = Rules({"PER": {"patterns": [r"e\.\s+[A-Z]"]}, "NEW": {"terms": ["the"]}})
    passages = split_stream([text[at : at + 50] for at in range(0, len(text), 50)], model.tokenisation_for(rules), "")
    tasks = prediction_tasks(model, passages, TagOptions(rules=rules))
    tags = [tag for task in tasks for row in task()[1].tags for tag in row]
    assert tags == model.tag(text, rules=rules).tags


@pytest.mark.parametrize("with_gold", [False, True])
def test_a_student_of_rules_finds_more_than_they_do(root, with_gold):
    train, test = (tagger.read(root / f"corpora/news/{split}.conll") for split in ("train", "test"))
    spans = Spans.of(train.tags)
    words = train.sentences.tokens.to_list()
    tables = {name: {"terms": []} for name in spans.types}
    for start, end, kind in zip(*spans.take(slice(None, None, 8))[1:], strict=True):
        tables[spans.types[kind]]["terms"].append(" ".join(words[start:end]))
    teacher = RulesModel(rules=Rules(tables))
    student = tagger.distill(teacher, train, train=train.take(slice(20)) if with_gold else None).student
    assert student.score(test) > teacher.score(test)


def test_a_student_of_rules_is_shown_the_terms_that_its_text_lacks_and_doubts_their_o():
    teacher = RulesModel(rules=Rules({"DRUG": {"terms": ["Aspirin", "folic acid"]}, "PER": {"terms": ["Mira"]}}))
    text = Sentences.of([["take", "Aspirin", "daily"], ["no", "match"]])
    examples = mix_rules(teacher, text, label(teacher, text), [], tagger.CRF())
    assert list(examples.sentences) == [["take", "Aspirin", "daily"], *[["take", "folic", "acid", "daily"]] * 2]
    assert examples.tags.to_lists()[1] == ["O", "B-DRUG", "I-DRUG", "O"]
    assert (examples.weights[:3] > 0).sum(axis=1).tolist() == [5, 1, 5]
