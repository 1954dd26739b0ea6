"""A language model as a tagger and as a teacher, against a stand-in server."""

import json
import logging
import pickle
import re
import threading

import pytest

import tagger
from tagger import InputError
from tagger.data.sentences import Sentences
from tagger.jobs.distilling.from_llm import _with_missed_mentions
from tagger.jobs.suggesting.shortlist import choose_varied
from tagger.models.external.mentions import locate
from tagger.runtime import long_jobs
from tests.external_models import tiny_encoder
from tests.stand_in_llm import Failure, choice, entities, serving

pytest.importorskip("openai")

KEY = "sk-not-a-real-key"
TYPES = {"PER": "a person", "SKILL": "a programming language"}
KNOWN = {"Mira": "PER", "Kenji": "PER", "Python": "SKILL", "Rust": "SKILL"}
GOLD = "Mira B-PER\nknows O\nRust B-SKILL\n\nIt O\nrained O\n\nKenji B-PER\nleft O\n"


def know(text):
    return entities((word, KNOWN[word]) for word in re.findall(r"\w+", text) if word in KNOWN)


def sentences(count):
    people, skills = ["Mira", "Kenji"], ["Python", "Rust", "nothing"]
    return [f"In week {i} , {people[i % 2]} wrote {skills[i % 3]} again .".split() for i in range(count)]


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    (tmp_path / "cache").mkdir()
    monkeypatch.setattr(long_jobs, "cache_root", lambda: tmp_path / "cache")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "types.toml").write_text("".join(f'{name} = "{words}"\n' for name, words in TYPES.items()))
    (tmp_path / "gold.conll").write_text(GOLD)
    (tmp_path / "a.txt").write_text("Mira knows Rust. It rained.\n")


@pytest.fixture
def server():
    with serving(know) as running:
        running.flags = ["--describe", "types.toml", "--endpoint", running.endpoint]
        running.load = lambda **more: tagger.load("llm:stand-in:1b", describe=TYPES, endpoint=running.endpoint, **more)
        yield running


def asked(server):
    return [request["messages"][-1]["content"] for request in server.requests]


@pytest.mark.parametrize(
    ("text", "mentions", "found", "absent"),
    [
        ("Ann read the Annual, Ann said", ["Ann"], ["Ann", "Ann"], 0),
        ("the Annual", ["Ann", "", "x" * 99], [], 3),
        ("Go, and go", ["Go"], ["Go"], 0),
        ("ASPIRIN helps", ["aspirin"], ["ASPIRIN"], 0),
        ("5 - FU for O’Neil", ["5-FU", "O'Neil"], ["5 - FU", "O’Neil"], 0),
        ("York, New\nYork", ["York", "New York"], ["York", "New\nYork"], 0),
        ("C++ (and C)", ["C", "C++"], ["C++", "C"], 0),
        ("我在北京工作, 서울에서", ["北京", "서울"], ["北京", "서울"], 0),
    ],
)
def test_names_are_found_in_the_text(text, mentions, found, absent):
    spans, count = locate([(words, "X") for words in mentions], text)
    assert ([text[start:end] for start, end, _ in spans], count) == (found, absent)


def test_a_name_with_two_types_gets_them_in_order():
    assert locate([("Paris", "PER"), ("Paris", "LOC")], "Paris saw Paris")[0] == [(0, 5, "PER"), (10, 15, "LOC")]


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("tag llm:x+SKILL=TOOL a.txt", "[Rust TOOL"),
        ("evaluate llm:x gold.conll --json", '"f1": 1.0'),
        ("score gold.conll en-ner llm:x", "llm:x"),
        ("redact llm:x a.txt", "[PER 1] knows Rust"),
        ("suggest llm:x a.txt -n 1", "SKILL"),
        ("explain llm:x Mira", "B-PER"),
        ("inspect llm:x", "B-SKILL"),
    ],
)
def test_every_command_takes_it(cli, server, command, shown):
    run = cli(*command.split(), *server.flags)
    assert run.status == 0 and shown in run.out


def test_a_request_has_one_sentence_the_descriptions_and_a_schema(server, caplog):
    server.answer = lambda text: know(text) if server.endpoint in caplog.text else Failure(404)
    assert [each.text for each in server.load().tag("Mira knows Rust. It rained.").entities] == ["Mira", "Rust"]
    assert sorted(asked(server)) == ["It rained.", "Mira knows Rust."]
    request = server.requests[0]
    assert (request["model"], request["authorization"]) == ("stand-in:1b", f"Bearer {KEY}")
    assert "SKILL: a programming language" in request["messages"][0]["content"]
    entity = request["response_format"]["json_schema"]["schema"]["properties"]["entities"]["items"]
    assert entity["properties"]["type"]["enum"] == ["PER", "SKILL"]


def test_requests_run_side_by_side_and_are_retried(server):
    together = threading.Barrier(4, timeout=30)

    def answer(text):
        if asked(server).count(text) == 1:
            together.wait()
            return Failure(429)
        return know(text)

    server.answer = answer
    assert all("B-PER" in tags for tags in server.load().predict(sentences(4)))
    assert len(server.requests) == 8


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (choice(None, refusal="No."), "1 refused"),
        (choice('{"entities": []}', "content_filter"), "1 refused"),
        (choice('{"entities": []}', "length"), "1 cut off"),
        (choice('{"entities": [{"te'), "1 malformed"),
        (choice('{"entities": ["Mira"]}'), "1 malformed"),
        (choice("[" * 100_000), "1 malformed"),
        (entities([("Mira", "HACKED")]), "1 malformed"),
        (Failure(200, "<html>"), "1 malformed"),
        (Failure(400, "too long"), "1 HTTP 400 (too long)"),
        (Failure(503), "1 HTTP 503"),
    ],
    ids=range(10),
)
def test_an_unusable_answer_leaves_its_text_unlabelled(server, caplog, reply, cause):
    server.answer = lambda text: reply if "Mira" in text else know(text)
    model = server.load()
    assert model.predict([["Mira", "left"], ["Kenji", "left"]]) == [[None, None], ["B-PER", "O"]]
    assert cause in caplog.text


@pytest.mark.parametrize("format", ["text", "jsonl", "conll", "csv", "label-studio"])
def test_tag_goes_on_past_unlabelled_text_but_redact_stops(cli, server, format):
    server.answer = lambda text: choice("?") if "rained" in text else know(text)
    tagged = cli("tag", "llm:x", "a.txt", "--format", format, *server.flags)
    assert tagged.status == 0 and "PER" in tagged.out and "unlabelled" in tagged.err
    redacted = cli("redact", "llm:x", "a.txt", *server.flags)
    assert (redacted.status, redacted.out) == (1, "") and "unlabelled" in redacted.err


def test_unlabelled_text_counts_as_missed_and_is_not_written_as_o(cli, server):
    server.answer = lambda text: choice("?") if "Kenji" in text else know(text)
    model = server.load()
    assert model.predict([["Kenji", "left"]], rules={"X": {"terms": ["left"]}}) == [[None, "B-X"]]
    results = tagger.evaluate(model, "gold.conll"), *tagger.score("gold.conll", model)
    assert [(each.precision, round(each.recall, 2)) for each in results] == [(1, 0.67)] * 2
    assert "Kenji B-PER _" in cli("tag", "llm:x", "gold.conll", "--format", "conll", *server.flags).out
    for command in "evaluate llm:x gold.conll --raw --html a.html", "suggest llm:x gold.conll", "explain llm:x Kenji":
        assert cli(*command.split(), *server.flags).status == 0


def test_no_answer_is_paid_for_twice(server, tmp_path):
    server.answer = lambda text: choice("?") if "week 0" in text else Failure(400) if "week 1" in text else know(text)
    first = server.load().predict(sentences(5))
    (kept,) = (tmp_path / "cache").rglob("*.jsonl")
    assert not re.search(f"Mira|week|{KEY}", kept.read_text())
    kept.write_text(kept.read_text() + '\n["cut sho')
    server.requests.clear()
    assert pickle.loads(pickle.dumps(server.load())).predict(sentences(6))[:5] == first
    assert sorted(text[:9] for text in asked(server)) == ["In week 1", "In week 5"]
    tagger.load("llm:stand-in:1b", describe={"PER": "anybody"}, endpoint=server.endpoint).predict(sentences(3))
    assert len(server.requests) == 5


def test_a_server_that_never_answers_well_is_given_up_and_can_be_mended(server):
    server.answer = lambda text: choice("Sure! Here you are.")
    with pytest.raises(InputError, match="structured output"):
        server.load().predict(sentences(200))
    assert len(server.requests) < 30
    server.answer = know
    assert all("B-PER" in tags for tags in server.load().predict(sentences(20)))


def test_a_model_that_refuses_a_temperature_is_asked_without(server):
    server.answer = lambda text: Failure(400, "temperature") if "temperature" in server.requests[-1] else know(text)
    assert server.load().predict([["Mira"]]) == [["B-PER"]]


@pytest.mark.parametrize(("status", "cause"), [(401, "OPENAI_API_KEY"), (404, "/v1"), (400, "HTTP 400")])
def test_the_key_is_not_shown_though_the_server_repeats_it(cli, server, status, cause):
    server.answer = lambda text: Failure(status, json.dumps({"error": f"no good: {KEY}"}))
    run = cli("tag", "llm:x", "a.txt", *server.flags)
    assert cause in run.err and KEY not in run.err + run.out


def test_text_goes_to_no_server_but_the_named_one(cli, server, monkeypatch):
    with serving(know) as other:
        for variable in "OPENAI_BASE_URL", "HTTP_PROXY", "http_proxy":
            monkeypatch.setenv(variable, other.endpoint)
        for variable in "NO_PROXY", "no_proxy":
            monkeypatch.delenv(variable, raising=False)
        assert "--endpoint" in cli("tag", "llm:x", "a.txt", "--describe", "types.toml").err
        server.answer = lambda text: Failure(307, headers=[("Location", f"{other.endpoint}/chat/completions")])
        assert "HTTP 307" in cli("tag", "llm:x", "a.txt", *server.flags).err
        assert other.requests == []


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"describe": None}, "must give the types"),
        ({"describe": {"JOB TITLE": "a job"}}, "one word"),
        ({"describe": {"PER": {"terms": ["Mira"]}}}, "description in words"),
        ({"endpoint": "localhost"}, "name the model's server"),
        ({"model": "pii"}, "is for gliner:NAME and llm:NAME"),
    ],
)
def test_bad_settings_are_refused(server, settings, cause):
    with pytest.raises(InputError, match=cause):
        tagger.load(**{"model": "llm:x", "describe": TYPES, "endpoint": server.endpoint} | settings)


def test_an_address_with_a_secret_is_refused_and_not_repeated(server):
    with pytest.raises(InputError, match="no password") as refusal:
        tagger.load("llm:x", describe=TYPES, endpoint=server.endpoint.replace("//", "//me:hunter2@"))
    assert "hunter2" not in str(refusal.value)


def test_a_student_learns_from_a_budget_of_answers(cli, server, tmp_path):
    def answer(text):
        number = int(text.split()[2])
        return choice("{") if number % 5 == 0 else entities([("Zed", "PER")]) if number == 1 else know(text)

    server.answer = answer
    (tmp_path / "pool.txt").write_text("\n\n".join(map(" ".join, sentences(300))))
    flags = *server.flags, "--budget", 40, "--encoder", "none", "--train", "gold.conll"
    run = cli("distill", "llm:x", "pool.txt", *flags, "-o", "student.model")
    assert len(server.requests) == len(set(asked(server))) == 40
    assert run.err.index("Sending 40 sentences and 2 labelled examples") < run.err.index("4,000 in and 280 out")
    assert "dropped: 1." in run.err and "8 malformed" in run.err and "not accuracy" in run.out
    example = [message["content"] for message in server.requests[0]["messages"][1:3]]
    assert example == ["Mira knows Rust", know("Mira knows Rust")["message"]["content"]]
    student = tagger.load("student.model")
    assert [each.label for each in student.tag("In week 5, Kenji wrote Rust again.").entities] == ["PER", "SKILL"]
    assert student.trained.trained_on["teacher"] == "llm:x"
    assert not re.search(f"{KEY}|127.0.0.1", json.dumps(student.describe()))
    assert cli("distill", "llm:x", "pool.txt", *flags, "-o", "again.model").status == 0
    assert len(server.requests) == 40


@pytest.mark.slow
@pytest.mark.torch
def test_an_encoder_learns_from_the_answers_and_labels_the_rest(server, tmp_path, caplog):
    base = tiny_encoder(tmp_path / "base", [*KNOWN, "In", "week", "wrote", "nothing", "again"])
    with caplog.at_level(logging.INFO, "tagger"):
        settings = {"budget": 30, "encoder": str(base), "save_teacher": "kept", "model": "crf"}
        student = tagger.distill(server.load(), sentences(200), **settings).student
    assert len(server.requests) == 30 and "An encoder learns" in caplog.text
    for model in student, tagger.load("kept"):
        assert [tag for tag in model.predict(sentences(1))[0] if tag != "O"] == ["B-PER", "B-SKILL"]


def test_the_budget_goes_to_varied_sentences():
    rows = [*sentences(1) * 50, ["1", "2"], *sentences(6), ["Nobody", "here", "has", "heard", "of", "Fortran"]]
    few, more = (choose_varied(Sentences.of(rows), count, 20).tolist() for count in (2, 4))
    assert set(few) < set(more) and len(rows) - 1 in more and not set(more) & set(range(1, 52))
    assert len(choose_varied(Sentences.of(rows), 99, 20)) == 8


def test_a_name_that_is_mostly_marked_is_marked_everywhere():
    words = [["New", "York", "may"], ["New", "York", "may", "may", "New"], ["York"]]
    corpus = tagger.Corpus.of(words, [["B-X", "I-X", "B-X"], ["O"] * 5, ["O"]])
    filled = _with_missed_mentions(corpus.sentences, corpus.tags).to_lists()
    assert filled == [["B-X", "I-X", "B-X"], ["B-X", "I-X", "O", "O", "O"], ["O"]]


def test_a_server_that_hangs_up_stops_the_job(server, monkeypatch):
    monkeypatch.setattr("tagger.models.external.chat._RETRIES", 0)
    server.finish_request = lambda *connection: None
    with pytest.raises(InputError, match="cannot be reached"):
        server.load().predict(sentences(3))
