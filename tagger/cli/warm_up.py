"""While a command compiles its first kernels, processes on the other cores compile its later ones into the cache.

They run toy jobs, and see nothing of the user's. The command never waits for them, so one that fails costs nothing.
"""

import atexit
import signal
import sys
from subprocess import DEVNULL, Popen

from tagger.runtime import imports


def start_warm_up() -> None:
    from tagger.runtime.cache import cache_root
    from tagger.runtime.threads import thread_count

    count = min(thread_count() - 1, len(_JOBS)) if cache_root() and sys.executable else 0
    for first in range(count):
        command = [sys.executable, "-P", "-m", __name__, *list(_JOBS)[first::count]]
        try:
            process = Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL)
        except OSError:
            return
        atexit.register(process.wait)
        atexit.register(process.terminate)  # The last to be registered runs first.


def _decode(with_posteriors: bool) -> None:
    import numpy as np

    from tagger.data.keys import KeyTable
    from tagger.data.sentences import Sentences
    from tagger.decoding.context import Context
    from tagger.lattice import Lattice, Posterior, Transitions
    from tagger.lattice.spans import span_posteriors

    lattice = Lattice.dense(np.zeros((1, 3), np.float32), np.arange(2))
    transitions = Transitions.from_table(np.zeros((4, 4), np.float32), np.arange(3))
    if with_posteriors:
        span_posteriors(Posterior(lattice, transitions), np.array([0]), np.array([1]), np.zeros(1, np.int32))
    else:
        Context(KeyTable.empty(1)).rescore(lattice, transitions, Sentences.of([["Mira"]], documents=[0]))


def _split_text() -> None:
    from tagger.text import Tokenisation, split_text

    split_text("Mira flew\nto Porto.", Tokenisation())


def _run_network() -> None:
    from tagger.data.sentences import Sentences
    from tagger.models import load

    load("en-ner").trained.scorer.lattice(Sentences.of([["Mira"]]))


_JOBS = {
    "paths": lambda: _decode(with_posteriors=False),
    "posteriors": lambda: _decode(with_posteriors=True),
    "text": _split_text,
    "network": _run_network,
}

if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # Unwinding removes a partial entry from the cache.
    imports.spare_torch = True
    for name in sys.argv[1:]:
        _JOBS[name]()
