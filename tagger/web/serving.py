"""This is the API of `tagger serve`, which static/openapi.json describes."""

import asyncio
import json
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from tagger.formats.base.format import Tagged
from tagger.formats.base.settling import Unsettled, settled
from tagger.formats.registry import writers
from tagger.jobs.predicting import prediction_tasks
from tagger.jobs.redacting.texts import redact
from tagger.models import Tagger
from tagger.models.options import TagOptions
from tagger.runtime.errors import InputError
from tagger.text import split_rows, split_texts
from tagger.web.server import application, file_route, read_json

MAX_TEXTS = 10_000
_SMALL_REQUEST = 10_000  # characters
_PIECE_SIZE = 1 << 16  # bytes


def serving_app(
    model: Tagger, name: str, options: TagOptions, key: bytes | None = None, hosts: Iterable[str] = ()
) -> ASGIApp:
    """Return the application. Small and large requests have threads of their own, so neither waits for the other."""
    tag_options = model.checked_options(options)
    tag_set = model.tag_set_with(tag_options.rules)
    tag_texts = partial(_tagged_json, model, tag_options)
    redact_texts = partial(redact, model, rules=options.rules, ignore=options.ignore, key=key)
    tag_texts(["This loads the kernels before the first request."])

    def redact_batch(requests: list[list[str]]) -> list[str]:
        """Judge each request's language alone, or another's text might hide that it is foreign."""
        if len(requests) == 1:
            return redact_texts(requests[0])
        if any(model.foreign_language(split_texts(texts, model.tokenisation_).sentences) for texts in requests):
            raise InputError("a request is foreign")  # The batcher now tries them one by one.
        return redact_texts([*chain(*requests)], allow_foreign=True)

    tagging = _Batcher(lambda requests: tag_texts([*chain(*requests)]))
    redacting = _Batcher(redact_batch)
    for_large = ThreadPoolExecutor(1)

    async def get_health(request: Request) -> Response:
        labels = tag_set.types or model.labels
        return JSONResponse({"status": "ok", "model": name, "entities": tag_set.has_spans, "labels": labels})

    async def post_tag(request: Request) -> Response:
        texts, _ = _parse(await read_json(request), {})
        results = await (tagging.submit(texts) if _is_small(texts) else _run_on(for_large, partial(tag_texts, texts)))
        return Response(f'{{"results": [{", ".join(results)}]}}', media_type="application/json")

    async def post_redact(request: Request) -> Response:
        texts, settings = _parse(await read_json(request), {"types": str, "allow_foreign": bool})
        if _is_small(texts) and not settings:
            return JSONResponse({"texts": await redacting.submit(texts)})
        thread = redacting.thread if _is_small(texts) else for_large
        return JSONResponse({"texts": await _run_on(thread, partial(redact_texts, texts, **settings))})

    routes = [
        Route("/tag", post_tag, methods=["POST"]),
        Route("/redact", post_redact, methods=["POST"]),
        Route("/health", get_health),
        file_route("/openapi.json", "openapi.json"),
        file_route("/", "serve.html"),
    ]
    return application(routes, hosts)


def _parse(body: Any, allowed: dict[str, type]) -> tuple[list[str], dict[str, Any]]:
    """Return a request's texts and its other fields, whose names and types must be among the `allowed`."""
    texts = body.pop("texts", None) if isinstance(body, dict) else None
    if not isinstance(texts, list) or not set(map(type, texts)) <= {str}:
        raise InputError('expected a list of strings, as in {"texts": ["Ann is in Oslo."]}')
    if len(texts) > MAX_TEXTS:
        raise HTTPException(413, f"a request may have at most {MAX_TEXTS:,} texts")
    if any(type(value) is not allowed.get(name) for name, value in body.items()):
        fields = ["texts", *(f"{name} ({kind.__name__})" for name, kind in allowed.items())]
        raise InputError(f"a request here may have only {', '.join(fields)}")
    return texts, body


def _is_small(texts: list[str]) -> bool:
    return len(texts) + sum(map(len, texts)) <= _SMALL_REQUEST


def _run_on(thread: ThreadPoolExecutor, job: Callable[[], list[str]]) -> asyncio.Future[list[str]]:
    return asyncio.get_running_loop().run_in_executor(thread, job)


def _tagged_json(model: Tagger, options: TagOptions, texts: list[str]) -> list[str]:
    """Return a JSON object for each text, with the entities and sentences that `tag --format jsonl` writes."""
    writer = writers()["jsonl"]
    entities: list[list[str]] = [[] for _ in texts]
    sentences: list[list[str]] = [[] for _ in texts]
    passages = split_rows(texts, 0, model.tokenisation_for(options.rules), "a request", options.lines, _PIECE_SIZE)
    tagged = (Tagged(*task()) for task in prediction_tasks(model, passages, options))
    results = (Unsettled.of(writer.render, each, each.passage.rows) for each in tagged)
    assert writer.add_values
    for lines in settled(results, writer.add_values) if model.finds_spans else map(writer.render, tagged):
        for line in lines.splitlines():  # One call for a whole long text would hold the GIL.
            record = json.loads(line)
            del record["source"]
            row = record.pop("row")
            entities[row] += map(json.dumps, record.pop("entities"))
            sentences[row].append(json.dumps(record))
    return [
        f'{{"entities": [{", ".join(own_entities)}], "sentences": [{", ".join(own_sentences)}]}}'
        for own_entities, own_sentences in zip(entities, sentences, strict=True)
    ]


class _Batcher:
    """Requests that come while the model is busy are done in one call, which costs little more than one of them."""

    def __init__(self, job: Callable[[list[list[str]]], list[str]]) -> None:
        """The `job` takes each request's texts, and returns a result for each text."""
        self._job = job
        self.thread = ThreadPoolExecutor(1)
        self._waiting: list[tuple[list[str], asyncio.Future[list[str]]]] = []
        self._worker: asyncio.Task[None] | None = None

    def submit(self, texts: list[str]) -> asyncio.Future[list[str]]:
        future = asyncio.get_running_loop().create_future()
        self._waiting.append((texts, future))
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return future

    async def _work(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting, []
            await self._answer(batch)

    async def _answer(self, batch: list[tuple[list[str], asyncio.Future[list[str]]]]) -> None:
        try:
            results = await _run_on(self.thread, partial(self._job, [texts for texts, _ in batch]))
        except Exception as error:
            if len(batch) == 1:
                batch[0][1].set_exception(error)
                return
            for request in batch:  # One request's bad text must not fail the others.
                await self._answer([request])
            return
        first = 0
        for texts, future in batch:
            future.set_result(results[first : first + len(texts)])
            first += len(texts)
