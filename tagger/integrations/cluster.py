"""This module runs `map` on the workers of a Dask scheduler."""

import logging
import pickle
import sys
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib.metadata import version
from itertools import islice
from logging.handlers import BufferingHandler
from typing import Any

from tagger.runtime.errors import InputError, option
from tagger.runtime.notices import log

_ANSWER_SECONDS = 5
_HANDSHAKE_SECONDS = 30
_WORKER_SECONDS = 30
_GROUP_TASKS = 4096  # The scheduler holds two groups at a time.
_GROUP_BYTES = 1 << 27


@contextmanager
def cluster_map(address: str | None) -> Iterator[Callable[..., Iterator[Any]]]:
    """Yield `run(function, *iterables)`, which works as `map` does. Without an address it is `map`.

    The function, its arguments and its results must pickle. A call may be made twice, if its worker is lost.
    """
    if address is None:
        yield map
        return
    with _quiet_dask(), _connect(address) as client:
        try:
            _check_releases(client)
            yield partial(_map, client, address)
        except Exception as error:
            if client.status == "running" and not isinstance(error, CancelledError):
                raise
            raise InputError("the connection to the scheduler was lost", address) from None


@contextmanager
def _quiet_dask() -> Iterator[None]:
    """Silence Dask's traceback for a lost scheduler, and its advice to scatter data that would die with a worker."""

    def hush(record: logging.LogRecord) -> bool:
        return False

    with warnings.catch_warnings(), ExitStack() as undo:
        warnings.filterwarnings("ignore", "Sending large graph")
        for logger in map(logging.getLogger, ["distributed.client", "distributed.batched"]):
            logger.addFilter(hush)
            undo.callback(logger.removeFilter, hush)
        yield


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(f"{option('scheduler')} needs Dask; install it with: pip install distributed") from None
    remedy = "give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786"
    if not address.rpartition(":")[2].isdecimal() or ":" not in address:
        raise InputError(f"{address!r} is not a host with a port; {remedy}")
    if not _is_scheduler(address):
        raise InputError(f"no Dask scheduler answers there; {remedy}", address)
    try:
        return Client(address, timeout=_HANDSHAKE_SECONDS, set_as_default=False)
    except (OSError, CancelledError):  # A timeout is an OSError, with no message.
        message = f"the scheduler answered, but did not take this client within {_HANDSHAKE_SECONDS} seconds"
        raise InputError(f"{message}; try again when it is less busy", address) from None


def _is_scheduler(address: str) -> bool:
    """Return whether a scheduler answers in time. A Client would wait for ever on a silent port."""
    import asyncio

    from distributed import Security, rpc

    async def ask() -> bool:
        secrets = Security().get_connection_args("client")
        async with asyncio.timeout(_ANSWER_SECONDS), rpc(address, connection_args=secrets) as server:
            return (await server.identity())["type"] == "Scheduler"

    with ThreadPoolExecutor(1) as thread:  # A notebook's own thread already runs an event loop.
        answer = thread.submit(asyncio.run, ask())
        return not answer.exception() and answer.result()


def _check_releases(client: Any) -> None:
    """Refuse workers that have another release, which could give other results."""
    ours = version("seqtagger")
    releases = client.run(version, "seqtagger", on_error="return")
    releases = {worker: release for worker, release in releases.items() if not isinstance(release, OSError)}
    for place, release in releases.items():
        if release != ours:
            found = f"seqtagger {release}" if isinstance(release, str) else "no seqtagger"
            raise InputError(f"this worker has {found}; install seqtagger {ours} on every machine", place)


def _map(client: Any, address: str, function: Callable[..., Any], *iterables: Iterable[Any]) -> Iterator[Any]:
    from cloudpickle import dumps

    # All is pickled here, so that Dask neither looks inside it nor rebuilds a model on the scheduler. The function is
    # a task's result: each worker fetches it once and, unlike scattered data, it is made again if they are all lost.
    shared = client.submit(pickle.loads, dumps(function), pure=False)
    calls = map(dumps, zip(*iterables, strict=False))
    pending = deque[Any]()
    while (group := _next_group(calls)) or pending:
        pending += client.map(_call, group, work=shared, pure=False)
        while len(pending) > len(group):  # One group is awaited while the next keeps the workers busy.
            result, notices = _result(client, address, pending.popleft())
            for level, notice in notices:
                log.log(level, notice)
            yield result


def _next_group(calls: Iterator[bytes]) -> list[bytes]:
    group = []
    size = 0
    for call in islice(calls, _GROUP_TASKS):
        group.append(call)
        if (size := size + len(call)) >= _GROUP_BYTES:
            break
    return group


def _result(client: Any, address: str, future: Any) -> Any:
    """Return a future's result, or stop if the cluster has no workers, where Dask would wait for ever."""
    from distributed import KilledWorker

    idle = 0
    while not future.done():
        with suppress(TimeoutError):
            future.exception(timeout=1)
            break
        idle = 0 if client.nthreads() else idle + 1
        if idle == 1:
            log.info(f"The scheduler has no workers. Waiting {_WORKER_SECONDS} seconds for one.")
        if idle > _WORKER_SECONDS:
            raise InputError(f"the scheduler has no workers; start some with: dask worker {address}")
    try:
        return future.result()
    except KilledWorker:
        raise InputError("worker after worker died on the same task; they may need more memory", address) from None


def _call(arguments: bytes, work: Callable[..., Any]) -> tuple[Any, list[tuple[int, str]]]:
    """Do the work on a worker, and return its result with the notices that the user should see."""
    thread = threading.get_ident()
    notices = BufferingHandler(sys.maxsize)
    notices.addFilter(lambda record: record.thread == thread)
    log.setLevel(logging.INFO)
    log.addHandler(notices)
    try:
        return work(*pickle.loads(arguments)), [(record.levelno, record.getMessage()) for record in notices.buffer]
    finally:
        log.removeHandler(notices)
