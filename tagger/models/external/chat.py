"""Asking a server that has OpenAI's chat API for JSON."""

import json
import os
from typing import Any
from urllib.parse import urlsplit

import openai

from tagger.runtime.errors import InputError, option
from tagger.runtime.notices import printable

_KEY = "OPENAI_API_KEY"
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_RETRIES = 6
_LONGEST_ANSWER = 4096  # These tokens leave a reasoning model room to think, and bound what one text can cost.


class UnusableAnswerError(Exception):
    """The model answered, and the answer says nothing about the text."""


class NoAnswerError(Exception):
    """The server failed on this request, which cost nothing and may succeed another time."""


class Chat:
    """This is a client for one model on one server. Threads may share it."""

    def __init__(self, model: str, endpoint: str | None) -> None:
        self.model, self.endpoint = model, _checked(endpoint)
        self.usage: list[tuple[int, int]] = []
        """This has the tokens that each request read and wrote, as the server counts them."""
        self._key = os.environ.get(_KEY, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{_KEY} holds characters that no key has")
        # Text goes to the named server alone: no redirect is followed, and no proxy sees what is for this machine.
        is_local = urlsplit(self.endpoint).hostname in _LOOPBACK
        http = openai.DefaultHttpxClient(follow_redirects=False, trust_env=not is_local)
        self._client = openai.OpenAI(
            base_url=self.endpoint, api_key=self._key or "none", max_retries=_RETRIES, http_client=http
        )
        self._sampling: dict[str, Any] = {"temperature": 0}

    def ask(self, messages: list[Any], schema: dict[str, Any]) -> Any:
        """Return the JSON value that the model answers with."""
        try:
            reply = json.loads(self._post(messages, schema))
            usage = reply.get("usage") or {}
            self.usage.append((int(usage.get("prompt_tokens") or 0), int(usage.get("completion_tokens") or 0)))
            choice = reply["choices"][0]
            if choice.get("finish_reason") == "length":
                raise UnusableAnswerError("cut off")
            if choice.get("finish_reason") == "content_filter" or choice["message"].get("refusal"):
                raise UnusableAnswerError("refused")
            return json.loads(choice["message"]["content"])
        except InputError:
            raise
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise UnusableAnswerError("malformed") from None

    def _post(self, messages: list[Any], schema: dict[str, Any]) -> bytes:
        sampling = self._sampling
        try:
            return self._client.chat.completions.with_raw_response.create(
                model=self.model,
                messages=messages,
                response_format={
                    "type": "json_schema",
                    "json_schema": {"name": "entities", "strict": True, "schema": schema},
                },
                max_completion_tokens=_LONGEST_ANSWER,
                **sampling,
            ).content
        except openai.APITimeoutError:
            raise NoAnswerError("timed out") from None
        except openai.APIConnectionError:
            raise InputError("this server cannot be reached; check that it runs there", self.endpoint) from None
        except openai.APIStatusError as error:
            status, said = error.status_code, error.response.text
        if status == 400 and sampling and "temperature" in said:  # Reasoning models take only their own.
            self._sampling = {}
            return self._post(messages, schema)
        said = printable(" ".join((said.replace(self._key, "[key]") if self._key else said).split())[:200])
        if status in (401, 403):
            raise InputError(f"the server denies access (HTTP {status}); put its key in {_KEY}", self.endpoint)
        if status < 400 or status in (404, 405):
            remedy = "check the model's name, and the address, which mostly ends in /v1"
            raise InputError(f"the server answered HTTP {status} ({said}); {remedy}", self.endpoint)
        raise NoAnswerError(f"HTTP {status} ({said})")


def _checked(endpoint: str | None) -> str:
    """Return an address that is safe to show. An error does not repeat one that may hold a secret."""
    try:
        parts = urlsplit(endpoint or "")
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_address = False
    if not (endpoint and is_address and endpoint.isprintable()):
        raise InputError(f"name the model's server with {option('endpoint')}, as in http://localhost:8080/v1")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError(f"{option('endpoint')} takes no password or query; a key belongs in {_KEY}")
    return endpoint.rstrip("/")
