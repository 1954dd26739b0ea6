"""PDFium runs in a process of its own, since it has no limit on memory and a small file can make it take gigabytes."""

import atexit
import os
import pickle
import sys
import threading
import time
from contextlib import suppress
from functools import cache
from subprocess import DEVNULL, PIPE, Popen

import psutil

from tagger.formats.pdf.lines import PdfContent, read_lines
from tagger.runtime import files
from tagger.runtime.errors import InputError

_OVER_THE_LIMIT = 86  # This is an exit status.
_WATCH_SECONDS = 0.01
_MOST_KEPT = 64 << 20  # bytes that one file may leave in use, to count against the next


class _Worker:
    """The process starts with the first PDF, and reads one after another."""

    def __init__(self) -> None:
        self._process: Popen[bytes] | None = None
        self._lock = threading.Lock()
        atexit.register(self._stop)

    def read(self, data: bytes, name: str) -> PdfContent:
        """Return what `read_lines` does, or refuse a file that takes too much memory or makes PDFium crash."""
        limit = max(files.MOST_UNPACKED_BYTES, files.MOST_UNPACKED_RATIO * len(data))
        with self._lock:
            process = self._running()
            assert process.stdin and process.stdout
            can_go_on = False
            try:
                pickle.dump((data, name, limit), process.stdin)
                process.stdin.flush()
                result, can_go_on = pickle.load(process.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                if process.wait() == _OVER_THE_LIMIT:
                    raise InputError(
                        f"this PDF needs more than the limit of {limit >> 20} MB of memory", name
                    ) from None
                raise InputError(
                    f"PDFium failed on this PDF, with the exit status {process.returncode}", name
                ) from None
            finally:
                if not can_go_on:
                    self._stop()
        if isinstance(result, Exception):
            raise result
        return result

    def _running(self) -> Popen[bytes]:
        if self._process is None or self._process.poll() is not None:
            self._stop()
            settings = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
            command = [sys.executable, "-P", "-m", __name__]
            # In a session of its own, it gets no Ctrl-C that the caller means to survive.
            self._process = Popen(
                command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=settings, start_new_session=True
            )
        return self._process

    def _stop(self) -> None:
        if self._process:
            with suppress(OSError), self._process:  # This closes the pipes, and waits for its end.
                self._process.kill()
            self._process = None


@cache
def worker_of(process: int) -> _Worker:
    """Return a process's worker. A forked child needs its own, since another thread may have held the lock."""
    return _Worker()


def _serve() -> None:
    """Answer requests until their pipe is closed. A thread ends the process if it grows too far, or is orphaned."""
    parent = os.getppid()
    memory = psutil.Process().memory_info
    at_start = memory().rss
    is_busy = threading.Event()

    def watch() -> None:
        while is_busy.wait():
            if memory().rss - at_start > limit or os.getppid() != parent:
                os._exit(_OVER_THE_LIMIT)
            time.sleep(_WATCH_SECONDS)

    threading.Thread(target=watch, daemon=True).start()
    while True:  # An EOFError ends it.
        data, name, limit = pickle.load(sys.stdin.buffer)
        is_busy.set()
        result: PdfContent | Exception
        try:
            result = read_lines(data, name)
        except Exception as error:
            result = error
        is_busy.clear()
        pickle.dump((result, memory().rss - at_start < _MOST_KEPT), sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
