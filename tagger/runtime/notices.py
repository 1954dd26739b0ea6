"""This module sends notices and progress bars to standard error, never among the results."""

import logging
import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger("tagger")
"""`info` says what was inferred or done; `warning` says what was left out or repaired."""

_one_bar = threading.Lock()


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances a bar. Only a terminal shows one, and only for the outermost job."""
    if not (sys.stderr and sys.stderr.isatty() and _one_bar.acquire(blocking=False)):
        yield lambda amount: None
        return
    try:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(escape(description), total=total)
            yield lambda amount: bar.advance(task, amount)
    finally:
        _one_bar.release()


@contextmanager
def quiet() -> Iterator[None]:
    """Drop this thread's notices and show no progress bar, for work in the background that nobody waits for."""
    thread = threading.get_ident()

    def is_from_elsewhere(record: logging.LogRecord) -> bool:
        return record.thread != thread

    has_bar = _one_bar.acquire(blocking=False)
    log.addFilter(is_from_elsewhere)
    try:
        yield
    finally:
        log.removeFilter(is_from_elsewhere)
        if has_bar:
            _one_bar.release()


def printable(text: str) -> str:
    """Spell out the characters that would command a terminal or break a line."""
    return re.sub("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]", lambda match: ascii(match[0])[1:-1], text)
