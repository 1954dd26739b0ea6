"""This module has what both servers share: the checks on a request, the pages' files, and listening."""

import json
import logging
import os
import socket
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from tagger.runtime.errors import InputError, option
from tagger.runtime.notices import log

try:
    import uvicorn
    from starlette.applications import Starlette
    from starlette.exceptions import HTTPException
    from starlette.requests import ClientDisconnect, Request
    from starlette.responses import FileResponse, JSONResponse, Response
    from starlette.routing import Mount, Route
    from starlette.staticfiles import StaticFiles
    from starlette.types import ASGIApp, Message, Receive, Scope, Send
except ModuleNotFoundError as error:
    raise InputError(f"this command needs {error.name}; install it with: pip install 'seqtagger[web]'") from None

MAX_BODY_BYTES = 5_000_000
_STATIC = Path(__file__).with_name("static")
_POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'"
_HEADERS = [
    (b"content-security-policy", f"{_POLICY}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'".encode()),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]
_SWITCH_SECONDS = 0.0002


def application(routes: list[Route], hosts: Iterable[str] = ()) -> ASGIApp:
    """Return an application with these routes and the pages' files. `hosts` are its names besides localhost."""
    handlers: dict[Any, Any] = dict.fromkeys([HTTPException, InputError, ClientDisconnect, Exception], _error_response)
    app = Starlette(routes=[*routes, Mount("/static", StaticFiles(directory=_STATIC))], exception_handlers=handlers)
    names = {"localhost", "127.0.0.1", "::1", *map(str.lower, hosts)}

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        refusal = _refusal(scope, names)
        try:
            await (JSONResponse({"error": refusal}, 403) if refusal else app)(scope, receive, send_with_headers)
        except Exception as error:  # Its message may quote the user's text.
            log.error("A request failed with %s.", type(error).__name__)

    return guarded


def _refusal(scope: Scope, names: set[str]) -> str | None:
    """Return why a request may come from another site's page, if it may."""
    headers = dict(scope["headers"])
    host = headers.get(b"host", b"").decode("latin-1").lower()
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    if name not in names and name != scope["server"][0]:  # A site can point its own name at this machine.
        return "this server does not answer to that Host; `tagger serve --allow-host NAME` adds a name"
    origin = headers.get(b"origin")
    if origin is not None and origin.decode("latin-1").lower() not in (f"http://{host}", f"https://{host}"):
        return "this server does not answer other sites' pages"
    return None


async def _error_response(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    if isinstance(error, InputError | ClientDisconnect):
        return JSONResponse({"error": str(error)}, 422)
    return JSONResponse({"error": f"the server failed with {type(error).__name__}"}, 500)


def file_route(path: str, name: str) -> Route:
    """Return a route that answers with one of the pages' files."""
    return Route(path, lambda request: FileResponse(_STATIC / name))


async def read_json(request: Request) -> Any:
    """Return a request's JSON. Too large a body is refused before it is all read."""
    _check_size(int(request.headers.get("content-length", 0)))
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        _check_size(len(body))
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        raise HTTPException(400, "the body is not JSON in UTF-8") from None


def _check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise HTTPException(413, f"a request may have at most {MAX_BODY_BYTES:,} bytes")


def listen(host: str, port: int) -> socket.socket:
    """Return a listening socket, so that a port in use is reported before any slow work."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "the host is unknown"
        raise InputError(f"cannot listen on {host}, port {port}: {cause}; {option('port', '0')} takes any") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or else a body waits 40 ms behind its headers.
    return listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def run(app: ASGIApp, listener: socket.socket) -> None:
    """Answer requests until a signal comes."""
    # A short job gives up the GIL at each kernel, and by default would wait 5 ms each time for a long job to yield it.
    sys.setswitchinterval(_SWITCH_SECONDS)
    log.addFilter(partial(_is_news, set()))
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_level="error",
        access_log=False,
        proxy_headers=False,
        timeout_graceful_shutdown=10,
    )
    uvicorn.Server(config).run([listener])


def _is_news(given: set[str], record: logging.LogRecord) -> bool:
    """Let a warning through only once, since it may come with every request."""
    is_repeat = record.levelno == logging.WARNING and record.getMessage() in given
    given.add(record.getMessage())
    return not is_repeat
