"""These are the routes behind the page of `tagger label`."""

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from tagger.jobs.labelling.session import Conflict, Session
from tagger.runtime.errors import InputError
from tagger.web.server import application, file_route, read_json


def labelling_app(session: Session) -> ASGIApp:
    async def answer(request: Request) -> Response:
        match await read_json(request):
            case {"tags": list(tags), "saved": list() | None as saved} if set(map(type, tags)) <= {str}:
                try:
                    await run_in_threadpool(session.answer, request.path_params["key"], tags, saved)
                except Conflict as conflict:
                    raise HTTPException(409, str(conflict)) from None
                except OSError as error:
                    raise HTTPException(507, f"{error.filename}: {error.strerror}") from None
                return JSONResponse({"saved": tags})
        raise InputError('expected {"tags": [...], "saved": [...] or null}')

    routes = [
        file_route("/", "label.html"),
        Route("/session", lambda request: JSONResponse(session.describe())),
        Route("/progress", lambda request: JSONResponse(session.progress())),
        Route("/next", lambda request: JSONResponse(session.next_sentence()), methods=["POST"]),
        Route("/sentences/{key}", lambda request: JSONResponse(session.sentence(request.path_params["key"]))),
        Route("/sentences/{key}", answer, methods=["PUT"]),
    ]
    return application(routes)
