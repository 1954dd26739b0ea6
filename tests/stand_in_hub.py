"""A stand-in for the Hugging Face hub on loopback. It serves one data set, `repo`, from `branches`."""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest

ROUTE = re.compile(r"(?:/api)?/datasets/([^/]+/[^/]+)/(revision|tree|resolve)/([^/]+)/?(.*)")


def digest(content):
    return hashlib.sha1(content).hexdigest()


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        route = ROUTE.fullmatch(urlsplit(self.path).path)
        if not route or route[1] != self.server.repo:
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
    import datasets
    from huggingface_hub import constants

    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "datasets")
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.repo, server.branches, server.fetched = "owner/name", {}, set()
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
