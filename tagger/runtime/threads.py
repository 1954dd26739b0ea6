"""This module runs kernels on one thread pool, since numba's own parallel loops would kill a forked child."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from tagger.runtime.errors import InputError

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_THREAD_NAME = "tagger-pool"
_MOST_THREADS = 8  # More would only queue for the GIL, each holding a batch in memory.


def thread_count() -> int:
    """Return `TAGGER_THREADS`, or else the number of cores that this process may use."""
    if setting := os.environ.get("TAGGER_THREADS"):
        if not setting.isdecimal() or int(setting) < 1:
            raise InputError(f"TAGGER_THREADS must be a whole number from 1, not {setting!r}")
        return int(setting)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_THREADS)


def parallel_map(function: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
    """Map on the pool, in order and only a few items ahead, so that a stream stays in bounded memory."""
    lone = isinstance(items, list) and len(items) < 2
    if lone or (threads := thread_count()) == 1 or threading.current_thread().name.startswith(_THREAD_NAME):
        yield from map(function, items)
        return
    pending: deque[Future[_Result]] = deque()
    try:
        for item in items:
            pending.append(_pool(threads, os.getpid()).submit(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """Return this process's pool. Each process needs its own, since threads do not survive a fork."""
    return ThreadPoolExecutor(threads, _THREAD_NAME)
