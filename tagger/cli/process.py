"""This module sets up a command's process: its standard streams, notices and signals."""

import gc
import io
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from traceback import walk_stack
from types import FrameType
from typing import TextIO

from tagger.runtime.errors import as_flags
from tagger.runtime.notices import log, printable

_RETRY_SECONDS = 0.02


def say(message: str) -> None:
    """Print a message on standard error, which is looked up each time because a progress bar swaps it."""
    try:
        print(*map(printable, as_flags(message).split("\n")), sep="\n", file=sys.stderr)
    except OSError:  # The work goes on though nobody listens.
        discard(sys.stderr)


def discard(stream: TextIO) -> None:
    """Send all that is still written to a stream nowhere."""
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


@contextmanager
def _exiting_on(number: int) -> Iterator[None]:
    """End the command at a signal by unwinding, which removes partial files.

    An exception in the midst of an import can abort a compiled library or be swallowed, so the signal is put off.
    """
    outer_imports = _running_imports(sys._getframe())
    retries: list[threading.Timer] = []

    def handle(number: int, frame: FrameType | None) -> None:
        if _running_imports(frame) <= outer_imports:
            sys.exit(128 + number)
        retries.append(threading.Timer(_RETRY_SECONDS, _signal_main_thread, [number]))
        retries[-1].start()

    before = signal.signal(number, handle)
    try:
        yield
    finally:
        for retry in retries:
            retry.cancel()
        signal.signal(number, signal.SIG_DFL if before is None else before)


def _running_imports(frame: FrameType | None) -> int:
    return sum(each.f_code.co_name == "_find_and_load" for each, _ in walk_stack(frame))


def _signal_main_thread(number: int) -> None:
    if sys.platform == "win32":
        signal.raise_signal(number)
    else:  # Only a signal to its own thread ends a wait for input.
        signal.pthread_kill(threading.main_thread().ident or 0, number)


@contextmanager
def process_settings() -> Iterator[None]:
    """Set the process up for a command, and undo that afterwards, since another program may have called `main`."""
    with ExitStack() as undo:
        if threading.current_thread() is threading.main_thread():
            for number in signal.SIGINT, signal.SIGTERM:
                if signal.getsignal(number) != signal.SIG_IGN:  # A shell's background jobs ignore Ctrl-C.
                    undo.enter_context(_exiting_on(number))

        # Collecting while numba and spaCy load would be much of a short run.
        undo.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(200_000)

        notices = _Notices()
        undo.callback(log.removeHandler, notices)
        log.addHandler(notices)
        undo.callback(log.setLevel, log.level)
        log.setLevel(logging.INFO)

        for name in ("stdin", "stdout", "stderr"):
            if getattr(sys, name) is None:  # The caller has closed it.
                undo.callback(setattr, sys, name, None)
                setattr(sys, name, undo.enter_context(Path(os.devnull).open("r+")))
        if isinstance(sys.stdout, io.TextIOWrapper):  # A report quotes words that the locale may lack.
            undo.callback(sys.stdout.reconfigure, errors=sys.stdout.errors)
            sys.stdout.reconfigure(errors="backslashreplace")
        yield
