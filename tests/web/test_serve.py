import asyncio
import json
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import pytest
from playwright.sync_api import expect

import tagger
from tagger.web.server import MAX_BODY_BYTES
from tagger.web.serving import MAX_TEXTS, _Batcher

pytestmark = pytest.mark.slow
expect.set_options(timeout=120_000)  # A first request may compile kernels.
TEXTS = ["😀 Mira Okafor flew to Porto. Okafor paid $40.", "", "Write to ann@example.org\u2028about Norvale Energy."]


@pytest.fixture(scope="module")
def server(start_for_module):
    return start_for_module("serve", "en-ner", "--allow-host", "Tagger.test")


def test_tag_gives_what_the_command_writes(server, cli, tmp_path):
    (path := tmp_path / "texts.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in TEXTS))
    expected = [{"entities": [], "sentences": []} for _ in TEXTS]
    for record in map(json.loads, cli("tag", "en-ner", path, "--format", "jsonl").out.rstrip().split("\n")):
        expected[record["row"]]["entities"] += record["entities"]
        expected[record["row"]]["sentences"].append({key: record[key] for key in ("start", "end", "tokens", "tags")})
    assert expected[0]["entities"][0]["text"] == "Mira Okafor"
    assert server.request("POST", "/tag", {"texts": TEXTS}) == (200, {"results": expected})
    assert server.request("POST", "/tag", {"texts": []}) == (200, {"results": []})


def test_a_long_text_gives_what_python_does(server, root):
    text = (root / "corpora/news.txt").read_text("utf-8")
    text *= 1 + 200_000 // len(text)
    entities = server.request("POST", "/tag", {"texts": [text]})[1]["results"][0]["entities"]
    expected = [(entity.start, entity.end, entity.label) for entity in tagger.load("en-ner").tag(text).entities]
    assert [(entity["start"], entity["end"], entity["label"]) for entity in entities] == expected


@pytest.mark.parametrize("path", ["/tag", "/redact"])
def test_requests_at_once_get_the_answers_that_they_get_alone(server, path):
    requests = [[f"{name} sold {i} cars in Paris."] * (i % 3) for i, name in enumerate(["Ann Lee", "Bo Holm"] * 30)]
    requests[31] = ["Die Kinder sind nicht mit dem Zug nach Hause gefahren, weil es schon zu spät war. " * 5]

    def answer(texts):
        return server.request("POST", path, {"texts": texts})

    with ThreadPoolExecutor(8) as threads:
        answers = list(threads.map(answer, requests))
    assert answers == list(map(answer, requests))
    assert answers[31][0] == (422 if path == "/redact" else 200)


def test_a_bad_text_fails_only_its_own_request_of_a_batch():
    async def submit_all():
        batcher = _Batcher(lambda requests: [str(int(text)) for texts in requests for text in texts])
        return await asyncio.gather(*map(batcher.submit, [["1", "2"], ["x"], [], ["3"]]), return_exceptions=True)

    with ThreadPoolExecutor(1) as thread:  # The browser's driver may have an event loop on this one.
        first, bad, *rest = thread.submit(asyncio.run, submit_all()).result()
    assert (first, type(bad), rest) == (["1", "2"], ValueError, [[], ["3"]])


def test_redact_gives_what_python_does(server):
    assert server.request("POST", "/redact", {"texts": TEXTS}) == (200, {"texts": tagger.redact("en-ner", TEXTS)})
    assert "Porto" not in server.request("POST", "/redact", {"texts": TEXTS, "types": "LOC"})[1]["texts"][0]


def test_the_description_fits_the_answers(server):
    description = server.request("GET", "/openapi.json")[1]
    schemas = description["components"]["schemas"]
    assert list(description["paths"]) == ["/health", "/tag", "/redact"]
    for path, operations in description["paths"].items():
        [(method, operation)] = operations.items()
        body = {"texts": schemas["Texts"]["examples"][0]} if method == "post" else None
        schema = operation["responses"]["200"]["content"]["application/json"]["schema"]
        assert list(server.request(method.upper(), path, body)[1]) == schema["required"]
    result = server.request("POST", "/tag", {"texts": TEXTS})[1]["results"][0]
    assert set(schemas["Entity"]["required"]) <= set(result["entities"][0])
    assert set(schemas["Sentence"]["required"]) <= set(result["sentences"][0])
    assert schemas["Texts"]["maxItems"] == MAX_TEXTS
    assert f"{MAX_BODY_BYTES:,}" in description["info"]["description"]


@pytest.mark.parametrize("path", ["/tag", "/redact"])
@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"Ann", 400),
        (b'{"texts": ["\xff"]}', 400),
        pytest.param(b"[" * 100_000, 400, id="deep"),
        (b'["Ann"]', 422),
        ({"text": "Ann"}, 422),
        ({"texts": "Ann"}, 422),
        ({"texts": ["Ann", None]}, 422),
        ({"texts": ["\ud800"]}, 422),
        ({"texts": ["Ann"], "rules": "terms.toml"}, 422),
        ({"texts": ["Ann"], "types": "\ud800"}, 422),
        ({"texts": [""] * (MAX_TEXTS + 1)}, 413),
    ],
)
def test_a_bad_request_is_told_why(server, path, body, status):
    answer = server.request("POST", path, body)
    assert (answer[0], list(answer[1])) == (status, ["error"])


def test_a_large_body_is_refused_whether_or_not_its_size_is_declared(server):
    assert server.request("POST", "/tag", b"", **{"Content-Length": MAX_BODY_BYTES + 1})[0] == 413
    assert server.request("POST", "/tag", iter([b" " * MAX_BODY_BYTES, b"{}"]))[0] == 413


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:80"}, 200),
        ({"Host": "[::1]:80", "Origin": "http://[::1]:80"}, 200),
        ({"Host": "tagger.test", "Origin": "https://tagger.test"}, 200),
        ({"Host": "other.test"}, 403),
        ({"Host": "localhost.other.test", "Origin": "http://localhost.other.test"}, 403),
        ({"Origin": "http://other.test"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_other_sites_are_turned_away(server, headers, status):
    assert server.request("POST", "/tag", {"texts": ["Ann"]}, **headers)[0] == status


def test_the_page_may_load_only_its_own_files(server):
    with closing(HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.request("GET", "/")
        policy = connection.getresponse().headers["Content-Security-Policy"]
    assert {word for rule in policy.split(";") for word in rule.split()[1:]} == {"'none'", "'self'"}


def test_rules_a_key_and_an_ignore_list_hold_and_no_text_is_logged(start, tmp_path):
    (rules := tmp_path / "rules.toml").write_text('[SHIP]\nterms = ["Zephyrine"]')
    (ignore := tmp_path / "ignore.txt").write_text("Porto")
    (key := tmp_path / "key").write_text("k" * 32)
    server = start("serve", "en-ner", "--rules", rules, "--ignore", ignore, "--key", key)
    texts = ["Mira Okafor sailed the Zephyrine to Porto."]
    entities = server.request("POST", "/tag?Zephyrine", {"texts": texts})[1]["results"][0]["entities"]
    assert [entity["label"] for entity in entities] == ["PER", "SHIP"]
    expected = tagger.redact("en-ner", texts, rules=rules, key=key)
    assert server.request("POST", "/redact", {"texts": texts})[1] == {"texts": expected}
    server.request("POST", "/tag", {"texts": ["Zephyrine \ud800"]})
    assert server.stop() == ""
    assert server.log == f"Serving en-ner at {server.url} until Ctrl-C.\n"


def test_a_port_in_use_is_one_error(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run = cli("serve", "en-ner", "--port", taken.getsockname()[1])
    assert (run.status, run.err.count("\n")) == (1, 1)
    assert "--port 0" in run.err


def test_a_missing_extra_is_named(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    monkeypatch.delitem(sys.modules, "tagger.web.server")
    monkeypatch.delattr("tagger.web.server")
    assert "seqtagger[web]" in cli("serve", "en-ner").err


def type_in(page, text):
    # A browser applies autofocus when it next draws, which may be after the page has loaded.
    expect(page.locator("#text")).to_be_focused()
    page.keyboard.insert_text(text)


def test_the_page_marks_and_redacts_what_is_typed_and_keeps_it_text(server, open_tab):
    page = open_tab(server)
    text = "😀 <img src=x> Then Mira Okafor flew to Porto."
    type_in(page, text)
    expect(page.locator("#result mark")).to_contain_text(["Mira Okafor", "Porto"])
    assert (page.text_content("#result"), page.locator("img").count()) == (text, 0)
    assert page.locator("[data-label=PER]").text_content() == "Mira Okafor"
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#result")).to_have_text(text.replace("Mira Okafor", "[PER 1]"))


def test_the_page_shows_parts_of_speech(start, open_tab):
    page = open_tab(start("serve", "en-pos"))
    type_in(page, "The dog barked.")
    expect(page.locator("#result mark")).to_have_text(["The", "dog", "barked", "."])
    assert page.locator("[data-label=NOUN]").text_content() == "dog"
