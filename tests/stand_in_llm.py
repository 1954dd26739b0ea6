"""A server on loopback that speaks OpenAI's chat API, and answers as a function tells it to."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Failure(NamedTuple):
    status: int
    body: str = "{}"
    headers: tuple = (("retry-after-ms", "1"),)


def choice(content, finish_reason="stop", refusal=None):
    return {"finish_reason": finish_reason, "message": {"role": "assistant", "content": content, "refusal": refusal}}


def entities(mentions):
    return choice(json.dumps({"entities": [{"text": words, "type": kind} for words, kind in mentions]}))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request | {"authorization": self.headers["Authorization"]})
        reply = self.server.answer(request["messages"][-1]["content"])
        if not isinstance(reply, Failure):
            reply = Failure(
                200, json.dumps({"choices": [reply], "usage": {"prompt_tokens": 100, "completion_tokens": 7}})
            )
        self.send_response(reply.status)
        for header in ("Content-Type", "application/json"), *reply.headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(reply.body.encode())

    def log_message(self, *arguments):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


@contextmanager
def serving(answer):
    """Yield a server with its `endpoint` and `requests`. `answer` gives a text's `choice` or `Failure`."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.answer, server.requests = answer, []
        server.endpoint = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
