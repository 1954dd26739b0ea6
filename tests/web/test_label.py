import json
import shlex
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException

import pytest
from playwright.sync_api import expect

import tagger
from tagger.jobs.labelling.pool import Pool
from tagger.jobs.labelling.session import Conflict, Session, answer_paths, sole_writer
from tagger.runtime.errors import InputError

slow = pytest.mark.slow
expect.set_options(timeout=120_000)  # A first request may compile kernels.


@pytest.fixture
def output(tmp_path):
    return tmp_path / "labels.jsonl"


@pytest.fixture
def news(root):
    return root / "corpora/news/train.conll"


@pytest.fixture
def write(tmp_path):
    def write(text):
        (path := tmp_path / "text.txt").write_text(text, "utf-8")
        return path

    return write


def session_of(path, output, types=("PER", "ORG", "LOC"), model=None, each_word=False):
    return Session(Pool.read([path], None, "en"), output, model, list(types), each_word)


def records(output):
    paths = [path for path in answer_paths(output) if path.exists()]
    return [json.loads(line) for path in paths for line in path.read_text("utf-8").splitlines()]


def tokens_of(sentence):
    return tuple(word.strip() for word in sentence["words"])


def gold_tags(path):
    corpus = tagger.read(path)
    return dict(zip(map(tuple, corpus.sentences), corpus.tags, strict=True))


def settled(progress):
    while (now := progress())["learning"]:
        time.sleep(0.05)
    assert now["problem"] is None
    return now


@slow
def test_the_model_learns_and_is_scored_on_sentences_that_it_never_saw(news, output):
    gold = gold_tags(news)
    session = session_of(news, output, tagger.read(news).tag_set.types)
    shown = []
    with session.learning():
        for _ in range(6):
            for _ in range(10):
                shown.append(sentence := session.next_sentence())
                session.answer(sentence["key"], gold[tokens_of(sentence)], None)
            progress = settled(session.progress)
        following = session.next_sentence()
    training, held_out = map(tagger.read, answer_paths(output)[:2])
    assert (len(training), len(held_out), progress["labelled"], progress["held_out"]) == (48, 12, 48, 12)
    assert {tokens_of(each) for each in shown if each["held_out"]} == set(map(tuple, held_out.sentences))
    assert not set(map(tuple, training.sentences)) & set(map(tuple, held_out.sentences))
    assert {tag for each in shown if each["held_out"] for tag in each["tags"]} == {"O"}
    model = tagger.CRF(calibrate=False).fit(training)
    assert progress["curve"][-1] == (48, pytest.approx(tagger.evaluate(model, held_out).f1))
    assert progress["curve"][-1][1] > progress["curve"][0][1]
    assert following["tags"] == model.predict([tokens_of(following)])[0]
    assert following["key"] == session._ranked[0]


@slow
def test_a_starting_model_proposes_only_the_types_asked_for(news, output):
    gold = gold_tags(news)
    session = session_of(news, output, ["PER"], tagger.load("en-ner"))
    proposed = set()
    with session.learning():
        for _ in range(30):
            sentence = session.next_sentence()
            proposed.update(sentence["tags"])
            session.answer(sentence["key"], [t if "PER" in t else "O" for t in gold[tokens_of(sentence)]], None)
        progress = settled(session.progress)
    assert proposed == {"O", "B-PER", "I-PER"}
    assert progress["start"] > 0.5


def test_an_answer_may_be_repeated_corrected_and_withdrawn_but_not_overwritten_unseen(write, output):
    session = session_of(write("Ann sang. Ann sang."), output)
    key = session.next_sentence()["key"]
    person, place = ["B-PER", "O", "O"], ["B-LOC", "O", "O"]
    for tags, saved in (person, None), (person, None), ([], person), (place, []):
        session.answer(key, tags, saved)
        assert records(output) == [{"text": "Ann sang.", "tokens": ["Ann", "sang", "."], "tags": tags}]
    for tags in person, []:
        with pytest.raises(Conflict):
            session.answer(key, tags, None)
    for tags in ["O"], ["B-DOG", "O", "O"]:
        with pytest.raises(InputError, match="do not fit"):
            session.answer(key, tags, place)
    assert session.sentence(key)["saved"] == place
    assert session.next_sentence() is None


def test_words_are_shown_as_written_and_stored_as_models_read_them(tmp_path, output):
    (path := tmp_path / "page.html").write_text("<p>Zoë &amp; <b>Bo</b>\n  می\u200cرود.</p>", "utf-8")
    session = session_of(path, output)
    sentence = session.next_sentence()
    assert sentence["words"] == ["Zoë ", "& ", "Bo ", "می\u200cرود", "."]
    session.answer(sentence["key"], ["B-PER", "O", "B-PER", "O", "O"], None)
    [path] = [path for path in answer_paths(output) if path.exists()]
    assert tagger.read(path, encoding="cp1252").sentences[0][:3] == ["Zoë", "&", "Bo"]


def test_lines_that_others_wrote_stay_as_they_are(news, output):
    output.write_text(first := '{"tokens":["Tea"],"tags":["B-DRINK"],"by":"me"}')
    session = session_of(news, output)
    assert session.labels == ["PER", "ORG", "LOC", "DRINK"]
    output.write_text(first := first.replace("me", "you"))
    sentence = session.next_sentence()
    session.answer(sentence["key"], sentence["tags"], None)
    assert output.read_text("utf-8").split("\n")[0] == first
    assert len(records(output)) == 2


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        ("", [], "name the types"),
        ('{"text": "Ann", "spans": []}', ["--types", "A"], "line 1: expected"),
        ('{"tokens": ["A"], "tags": ["O"]}\n' * 2, ["--types", "A"], "line 2: an earlier line"),
        ('{"tokens": ["A"], "tags": ["B-A"]}', ["--each-word"], "have entities"),
        ("", ["--model", "pii", "--each-word"], "tags single words"),
    ],
)
def test_what_cannot_be_labelled_is_refused_and_nothing_is_lost(cli, news, output, lines, options, message):
    output.write_text(lines)
    run = cli("label", news, "-o", output, "--port", 0, *options)
    assert (run.status, output.read_text()) == (1, lines)
    assert message in run.err


def test_a_second_writer_and_an_output_among_the_inputs_are_refused(cli, news, output):
    with sole_writer(output):
        assert "is writing this file" in cli("label", news, "-o", output, "--types", "A").err
    assert cli("label", output.parent, "-o", output, "--types", "A").status == 2


@slow
def test_a_kill_loses_and_doubles_nothing_and_the_printed_commands_work(start, cli, news, output):
    gold = gold_tags(news)
    arguments = "label", news, "-o", output, "--types", ",".join(tagger.read(news).tag_set.types)
    acknowledged = []

    def answer_until_killed(server):
        with suppress(OSError, HTTPException):
            while sentence := server.request("POST", "/next")[1]:
                body = {"tags": gold[tokens_of(sentence)], "saved": None}
                assert server.request("PUT", f"/sentences/{sentence['key']}", body)[0] == 200
                acknowledged.append(tokens_of(sentence))

    for count in 20, 40:
        server = start(*arguments)
        with ThreadPoolExecutor(2) as threads:
            tabs = [threads.submit(answer_until_killed, server) for _ in range(2)]
            while len(acknowledged) < count and not any(tab.done() for tab in tabs):
                time.sleep(0.001)
            server.stop(signal.SIGKILL)
        assert [tab.result() for tab in tabs] == [None, None]
    stored = [tuple(record["tokens"]) for record in records(output)]
    assert len(set(stored)) == len(stored) >= len(set(acknowledged)) == len(acknowledged) >= 40
    assert set(acknowledged) <= set(stored)

    server = start(*arguments)
    assert server.request("POST", "/next", Origin="http://other.test")[0] == 403
    best, quick, score = [shlex.split(line)[1:] for line in server.stop().splitlines() if line[0] != "#"]
    assert server.process.returncode == 0
    assert (best[0], best[2:5]) == ("distill", [str(news), "--train", str(output)])
    assert (cli(*quick).status, cli(*score).status) == (0, 0)


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def shown_text(page):
    expect(page.locator("#sentence .selected").first).to_be_visible()
    return page.text_content("#sentence")


@slow
@pytest.mark.parametrize(
    ("text", "keys", "entities"),
    [
        ("Ann Lee <b>met</b> Bo", "Shift+ArrowRight 2 1 End 2 ArrowLeft 1 0", [("Ann Lee", "PER"), ("Bo", "LOC")]),
        ("BBC أحمد علي القاهرة", "ArrowLeft Shift+ArrowLeft 1 ArrowLeft 2", [("أحمد علي", "PER"), ("القاهرة", "LOC")]),
        ("王明在北京。", "1 Escape End ArrowLeft Shift+ArrowLeft 2", [("北京", "LOC")]),
        ("ไปที่น่าน", "End Shift+ArrowLeft Shift+ArrowLeft 2", [("น่าน", "LOC")]),
    ],
)
def test_any_script_is_labelled_from_the_keyboard(start, open_tab, write, output, text, keys, entities):
    page = open_tab(start("label", write(text), "-o", output, "--types", "PER,LOC"))
    assert shown_text(page) == text
    press(page, keys + " Enter")
    expect(page.locator("#finished")).to_be_visible()
    [record] = records(output)
    found = []
    for token, tag in zip(record["tokens"], record["tags"], strict=True):
        if tag.startswith("B-"):
            found.append((token, tag[2:]))
        elif tag != "O":
            found[-1] = (found[-1][0] + " " * (" " in text) + token, tag[2:])
    assert (record["text"], found) == (text, entities)


@slow
def test_parts_of_speech_are_labelled_from_the_keyboard(start, open_tab, write, output):
    types = "ADJ,ADP,ADV,AUX,CCONJ,DET,INTJ,NOUN,NUM,PUNCT,VERB"
    page = open_tab(start("label", write("The dog barked."), "-o", output, "--types", types, "--each-word"))
    shown_text(page)
    press(page, "6 8 End p Enter")
    expect(page.locator("#problem")).to_have_text("Every word needs a tag.")
    press(page, "v Enter")
    expect(page.locator("#finished")).to_be_visible()
    assert records(output)[0]["tags"] == ["DET", "NOUN", "VERB", "PUNCT"]


@slow
def test_the_page_outlasts_a_reload_a_kill_and_a_second_tab(start, open_tab, news, output):
    arguments = "label", news, "-o", output, "--types", "PER,LOC"
    server = start(*arguments)
    page = open_tab(server)
    first = shown_text(page)
    press(page, "1")
    expect(page.locator("mark")).to_have_count(1)
    page.reload()
    assert (shown_text(page), page.locator("mark").count()) == (first, 1)

    server.stop(signal.SIGKILL)
    press(page, "Enter")
    expect(page.locator("#problem")).to_contain_text("not saved")
    server = start(*arguments, port=server.port)
    press(page, "Enter")
    expect(page.locator("#labelled")).to_have_text("1")

    other = open_tab(server)
    assert len({first, shown_text(page), shown_text(other)}) == 3
    press(page, "s b b")
    press(other, "b")
    for tab in page, other:
        expect(tab.locator("#sentence")).to_have_text(first)
    press(other, "2 Enter")
    expect(other.locator("#sentence")).not_to_have_text(first)
    press(page, "0 Enter")
    expect(page.locator("#problem")).to_contain_text("Another tab")
    expect(page.locator("mark")).to_have_attribute("data-label", "LOC")
    press(page, "s")
    expect(page.locator("#hint")).to_contain_text("You skipped")
    assert [record["tags"][:1] for record in records(output)] == [["B-LOC"], []]
    press(page, "b Shift+S")
    expect(page.locator("#skipped")).to_have_text("2")
    assert output.read_text() == ""


@slow
def test_words_can_be_dragged_over_and_labels_clicked(start, open_tab, write, output):
    page = open_tab(start("label", write("We saw New York."), "-o", output, "--types", "PER,<i>"))
    page.get_by_text("New").hover()
    page.mouse.down()
    page.get_by_text("York").hover()
    page.mouse.up()
    page.get_by_role("button", name="<i>").click()
    press(page, "Enter")
    expect(page.locator("#finished")).to_be_visible()
    assert records(output)[0]["tags"] == ["O", "O", "B-<i>", "I-<i>", "O"]
