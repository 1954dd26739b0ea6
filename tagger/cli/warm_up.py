"""While a command compiles its first kernels, processes on the other cores compile its later ones into the cache.

They run toy jobs, and see nothing of the user's. The command never waits for them, so one that fails costs nothing.
"""

import atexit
import gc
import signal
import sys
from contextlib import suppress
from subprocess import DEVNULL, Popen, TimeoutExpired

_OBJECTS_BETWEEN_COLLECTIONS = 2_000_000  # The compiler makes about half as many, and most of them stay alive.
_SECONDS_TO_STOP = 0.1


def start_warm_up(arguments: list[str], trains: bool) -> None:
    """Share out the jobs that help a command which `trains` a model, or else one which loads a model."""
    from joblib import cpu_count

    from tagger.runtime.cache import cache_root
    from tagger.runtime.threads import thread_count

    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # In these orders, a lone helper is done with each large kernel just before the command needs it.
    if trains:
        jobs = ["hmm", "posteriors", "wraps", "paths"]
    else:
        jobs = ["sentences", "paths", "results", "network" if "en-ner" in arguments else "hmm"]
    cores = min(thread_count(), cpu_count())  # A container may see many cores, and have a quota of only one.
    count = min(cores - 1, len(jobs)) if cache_root() and sys.executable else 0
    for first in range(count):
        command = [sys.executable, "-P", "-m", __name__, *jobs[first::count]]
        with suppress(OSError):
            atexit.register(_stop, Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL))


def _stop(process: Popen[bytes]) -> None:
    """Give a helper a moment to remove a partial entry from the cache. Inside LLVM, it heeds no signal but a kill."""
    process.terminate()
    with suppress(TimeoutExpired):
        process.wait(_SECONDS_TO_STOP)
    process.kill()
    process.wait()


def _decode(with_posteriors: bool) -> None:
    import numpy as np

    from tagger.lattice import Lattice, Posterior, Transitions, viterbi
    from tagger.lattice.spans import span_posteriors

    lattice = Lattice.dense(np.zeros((1, 3), np.float32), np.arange(2))
    transitions = Transitions.from_table(np.zeros((4, 4), np.float32), np.arange(3))
    if with_posteriors:
        span_posteriors(Posterior(lattice, transitions), np.array([0]), np.array([1]), np.zeros(1, np.int32))
    else:
        viterbi(lattice, transitions)


def _write_results() -> None:
    import numpy as np

    from tagger.data import render
    from tagger.data.spans import Spans
    from tagger.data.tags import Tags
    from tagger.decoding.calibration import Calibration
    from tagger.formats.base.numbers import format_probabilities

    _decode(with_posteriors=True)
    Spans.of(Tags(["O"], np.zeros(1, np.int32), np.arange(2)))
    render.json_strings(format_probabilities(Calibration(0.5, 0.5)(np.ones(1))))


def _find_sentence_ends(with_wraps: bool) -> None:
    import numpy as np

    from tagger.text.character_classes import plain_classes
    from tagger.text.line_wraps import find_wraps
    from tagger.text.scanning import PARAGRAPH, TokenBounds
    from tagger.text.sentence_ends import find_sentence_ends, mark_table
    from tagger.text.word_lists import ABBREVIATION, WordLists

    text, lists = np.frombuffer(b"Mira", np.uint8), WordLists.of({ABBREVIATION: np.array([1])})
    tokens = TokenBounds(np.array([0]), np.array([4]), np.full(2, PARAGRAPH, np.uint8))
    is_end, _ = find_sentence_ends(text, tokens, plain_classes(), mark_table(""), lists)
    if with_wraps:
        find_wraps(text, tokens, plain_classes(), is_end, lists)


def _train_hmm() -> None:
    from tagger.data.sentences import Sentences
    from tagger.models import HMM

    model = HMM(tokenisation="words", calibrate=False, context=False).fit([["Mira", "flew"]], [["B-PER", "O"]])
    model.trained.scorer.lattice(Sentences.of([["Porto"]]))


def _run_network() -> None:
    from tagger.data.sentences import Sentences
    from tagger.models import load

    load("en-ner").trained.scorer.lattice(Sentences.of([["Mira"]]))


_JOBS = {
    "sentences": lambda: _find_sentence_ends(with_wraps=False),
    "wraps": lambda: _find_sentence_ends(with_wraps=True),
    "paths": lambda: _decode(with_posteriors=False),
    "posteriors": lambda: _decode(with_posteriors=True),
    "results": _write_results,
    "hmm": _train_hmm,
    "network": _run_network,
}

if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # Unwinding removes a partial entry from the cache.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    for name in sys.argv[1:]:
        _JOBS[name]()
