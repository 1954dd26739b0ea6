"""The real client against a stand-in hub on loopback."""

import hashlib
import io
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import datasets
import pytest
from huggingface_hub import constants

import tagger
from tagger import InputError

NAMES = ["O", "B-PER", "I-PER"]
TAGS = [["B-PER", "I-PER", "O"]]
BRANCH = "refs/convert/parquet"
ROUTE = re.compile(r"(?:/api)?/datasets/([^/]+/[^/]+)/(revision|tree|resolve)/([^/]+)/?(.*)")


def digest(content):
    return hashlib.sha1(content).hexdigest()


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        route = ROUTE.fullmatch(urlsplit(self.path).path)
        if not route or route[1] != "owner/name":
            return self.reply(404, **{"X-Error-Code": "RepoNotFound"})
        commits = {digest(repr(files).encode()): name for name, files in self.server.branches.items()}
        commit = next((commit for commit, name in commits.items() if unquote(route[3]) in (commit, name)), None)
        if commit is None:
            return self.reply(404, **{"X-Error-Code": "RevisionNotFound"})
        files, path = self.server.branches[commits[commit]], unquote(route[4])
        if route[2] == "revision":
            return self.reply(200, json.dumps({"id": route[1], "sha": commit}).encode())
        if route[2] == "tree":
            tree = [
                {"type": "file", "path": name, "size": len(data), "oid": digest(data)} for name, data in files.items()
            ]
            return self.reply(200, json.dumps(tree).encode())
        if path not in files:
            return self.reply(404, **{"X-Error-Code": "EntryNotFound"})
        self.server.fetched.add(path)
        return self.reply(200, files[path], **{"X-Repo-Commit": commit, "ETag": f'"{digest(files[path])}"'})

    do_HEAD = do_GET

    def reply(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.branches, server.fetched = {}, set()
        endpoint = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for name, value in {
            "ENDPOINT": endpoint,
            "HUGGINGFACE_CO_URL_TEMPLATE": endpoint + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HOME": str(tmp_path),
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_ASSETS_CACHE": str(tmp_path / "assets"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
            "HF_HUB_DISABLE_TELEMETRY": True,
        }.items():
            monkeypatch.setattr(constants, name, value)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def parquet(word="Mira", ids=(1, 2, 0), named=True):
    data = datasets.Dataset.from_dict({"tokens": [[word, "Okafor", "left"]], "ner_tags": [list(ids)]})
    data = data.cast_column("ner_tags", datasets.List(datasets.ClassLabel(names=NAMES))) if named else data
    data.to_parquet(file := io.BytesIO())
    return file.getvalue()


def jsonl(tags):
    return json.dumps({"tokens": ["Mira", "Okafor", "left"], "tags": tags}).encode()


def read(**options):
    return tagger.read("hf:owner/name", **options)


def first_words(**options):
    return [sentence[0] for sentence in read(**options).sentences]


def test_only_the_shards_of_one_split_are_fetched(hub):
    names = ["train-00000-of-00002", "train-00001-of-00002", "validation-00000-of-00001", "test-00000-of-00001"]
    hub.branches["main"] = {f"data/{name}.parquet": parquet(name) for name in names}
    assert (first_words(), read().tags) == (names[:2], TAGS * 2)
    assert len(hub.fetched) == 2
    assert (first_words(default_split="dev"), first_words(split="test")) == (names[2:3], names[3:])


def test_strings_and_revisions(hub):
    hub.branches = {"main": {"train.jsonl": jsonl(TAGS[0])}, "v1": {"train.conll": b"Ivo B-PER\n"}}
    assert (read().tags, read(revision="v1").tags) == (TAGS, [["B-PER"]])
    with pytest.raises(InputError, match="no branch or commit 'v2'"):
        read(revision="v2")


def test_the_card_names_subsets_splits_and_labels(hub):
    card = """---
configs:
- config_name: news
  data_files: [{split: train, path: "a/*"}, {split: extra, path: b/x.parquet}]
- config_name: web
  data_files: c.parquet
dataset_info:
- config_name: news
  features:
  - {name: tokens, sequence: string}
  - {name: ner_tags, sequence: {class_label: {names: {"0": O, "1": B-PER, "2": I-PER}}}}
---
"""
    files = {name: parquet(name, named=False) for name in ("a/x.parquet", "b/x.parquet", "c.parquet")}
    hub.branches["main"] = {"README.md": card.encode(), **files}
    assert (read(subset="news").tags, first_words(subset="news", split="extra")) == (TAGS, ["b/x.parquet"])
    with pytest.raises(InputError, match="integers without names"):
        read(subset="web")
    with pytest.raises(InputError, match="several subsets; choose with --subset from: news, web"):
        read()


@pytest.mark.parametrize("pattern", ["{}/train.parquet", "data/{}_train.parquet"])
def test_subsets_without_a_card_are_not_merged(hub, pattern):
    hub.branches["main"] = {pattern.format(name): parquet(name) for name in ("de", "en")}
    assert first_words(subset="en") == ["en"]
    with pytest.raises(InputError, match="no subset 'fr'; choose with --subset from: de, en"):
        read(subset="fr")


def test_a_script_is_not_run_but_its_parquet_branch_is_read(hub):
    hub.branches["main"] = {"name.py": b"raise SystemExit"}
    with pytest.raises(InputError, match="a loading script is not run"):
        read()
    hub.branches[BRANCH] = {f"{name}/train/0000.parquet": parquet(name) for name in ("de", "en")}
    assert (first_words(subset="de"), hub.fetched) == (["de"], {"de/train/0000.parquet"})
    with pytest.raises(InputError, match="several subsets"):
        read()


def test_integers_are_named_by_label_json(hub):
    labels = json.dumps({name: i for i, name in enumerate(NAMES)}).encode()
    hub.branches["main"] = {"name.py": b"", "dataset/label.json": labels, "dataset/train.json": jsonl([1, 2, 0])}
    assert read().tags == TAGS
    hub.branches[BRANCH] = {"name/train/0000.parquet": parquet("Ivo", named=False)}
    assert (first_words(), read().tags) == (["Ivo"], TAGS)


def test_a_missing_or_unlabelled_split_lists_the_usable_ones(hub):
    hub.branches["main"] = {"train.parquet": parquet(), "dev.parquet": parquet(), "test.parquet": parquet(ids=[-1] * 3)}
    for split, fault in ("test", "the test split has no labels"), ("extra", "there is no extra split"):
        with pytest.raises(InputError, match=f"{fault}.*from: dev, train$"):
            read(split=split)


def test_a_cached_corpus_is_read_offline(hub, monkeypatch):
    splits = {f"name/{split}/0000.parquet": parquet() for split in ("train", "test")}
    hub.branches = {"main": {"name.py": b"", "README.md": b"# A corpus"}, BRANCH: splits}
    read()
    hub.shutdown()
    hub.server_close()
    assert read().tags == TAGS
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert read().tags == TAGS
    with pytest.raises(InputError, match="not in the cache"):
        read(split="test")


@pytest.mark.parametrize(("name", "message"), [("hf:owner/other", "no such data set"), ("hf:a/b/c", "hf:OWNER/NAME")])
def test_a_wrong_name(hub, name, message):
    with pytest.raises(InputError, match=message):
        tagger.read(name)
