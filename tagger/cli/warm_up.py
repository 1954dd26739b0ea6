"""While a command compiles its first kernels, processes on the other cores compile its later ones into the cache.

They run toy jobs, and see nothing of the user's. The command never waits for them, so one that fails costs nothing.
"""

import atexit
import signal
import sys
from subprocess import DEVNULL, Popen


def start_warm_up(trains: bool) -> None:
    """Share out the jobs that help a command which `trains` a model, or else one which loads a model."""
    from tagger.runtime.cache import cache_root
    from tagger.runtime.threads import thread_count

    jobs = ["sentences", "paths", "posteriors", "hmm" if trains else "network"]
    count = min(thread_count() - 1, len(jobs)) if cache_root() and sys.executable else 0
    for first in range(count):
        command = [sys.executable, "-P", "-m", __name__, *jobs[first::count]]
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


def _find_sentence_ends() -> None:
    import numpy as np

    from tagger.text.character_classes import plain_classes
    from tagger.text.scanning import TokenBounds
    from tagger.text.sentence_ends import find_sentence_ends, mark_table
    from tagger.text.word_lists import ABBREVIATION, WordLists

    tokens = TokenBounds(np.array([0]), np.array([4]), np.zeros(2, np.uint8))
    lists = WordLists.of({ABBREVIATION: np.array([1])})
    find_sentence_ends(np.frombuffer(b"Mira", np.uint8), tokens, plain_classes(), mark_table(""), lists)


def _train_hmm() -> None:
    from tagger.models import HMM

    HMM(tokenisation="words", calibrate=False).fit([["Mira", "flew"]], [["B-PER", "O"]]).predict([["Porto"]])


def _run_network() -> None:
    from tagger.data.sentences import Sentences
    from tagger.models import load

    load("en-ner").trained.scorer.lattice(Sentences.of([["Mira"]]))


_JOBS = {
    "sentences": _find_sentence_ends,
    "paths": lambda: _decode(with_posteriors=False),
    "posteriors": lambda: _decode(with_posteriors=True),
    "hmm": _train_hmm,
    "network": _run_network,
}

if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # Unwinding removes a partial entry from the cache.
    for name in sys.argv[1:]:
        _JOBS[name]()
