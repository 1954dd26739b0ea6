"""What a job of minutes or hours needs: a word on the time left, and a place for work to resume from."""

import shutil
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path

from tagger.runtime.cache import cache_root
from tagger.runtime.notices import log, progress

_FIRST_NOTICE, _BETWEEN_NOTICES = 10, 60  # seconds
_KEPT_SECONDS = 30 * 24 * 3600


@contextmanager
def timed_progress(description: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances a bar, and that now and then gives the time left in a line, for logs."""
    started = time.monotonic()
    done, next_notice = 0.0, float(_FIRST_NOTICE)

    def advance(amount: float) -> None:
        nonlocal done, next_notice
        advance_bar(amount)
        done += amount
        if (spent := time.monotonic() - started) >= next_notice and 0 < done < total:
            left = timedelta(seconds=round(spent * (total - done) / done))
            log.info("%s: %.0f%% done, with %s left.", description, 100 * done / total, left)
            next_notice = spent + _BETWEEN_NOTICES

    with progress(description, total) as advance_bar:
        yield advance


def private_folder(section: str, name: str) -> Path:
    """Return a folder in a section of the cache that only its user may open, or raise an OSError.

    Whatever lies in that section's folders, and has not been touched for a month, is removed.
    """
    if not (root := cache_root()):
        raise OSError("the cache cannot be written")
    (root / section).mkdir(mode=0o700, exist_ok=True)
    (root / section / name).mkdir(mode=0o700, exist_ok=True)
    for path in (root / section).glob("*/*"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
    return root / section / name


@contextmanager
def deferring_interrupts() -> Iterator[None]:
    """Hold back Ctrl-C and SIGTERM until the block has ended, so that they leave no step half done."""
    if threading.current_thread() is not threading.main_thread():  # No signal is handled here.
        yield
        return
    received: list[int] = []
    numbers = signal.SIGINT, signal.SIGTERM
    handlers = [signal.signal(number, lambda number, frame: received.append(number)) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, handlers, strict=True):
            signal.signal(number, signal.SIG_DFL if handler is None else handler)
        if received:
            signal.raise_signal(received[0])
