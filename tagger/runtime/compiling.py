"""This module announces that compiling has begun. It does not import numba, so a command may listen early."""

from collections.abc import Callable
from functools import cache

from tagger.runtime.notices import log

listeners: list[Callable[[], None]] = []


@cache
def announce_once() -> None:
    log.info("Compiling for this machine. This happens once for each kind of job and takes some seconds.")
    for listener in listeners:
        listener()
