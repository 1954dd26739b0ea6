import signal
import subprocess
import sys

import pytest

from tagger.cli import warm_up

COUNT_SIGNATURES = """
import gc, numba.extending, tagger
from tagger.cli import warm_up
tagger.load("en-ner").tag("Mira flew to Porto.").entities
kernels = [each for each in gc.get_objects() if numba.extending.is_jitted(each) and each.signatures]
for job in warm_up._JOBS.values():
    job()
print(len(kernels), max(len(each.signatures) for each in kernels if each.targetoptions.get("nogil")))
"""


@pytest.mark.slow
def test_the_toy_jobs_compile_kernels_for_the_types_of_real_ones():
    kernels, most_signatures = subprocess.check_output([sys.executable, "-c", COUNT_SIGNATURES]).split()
    assert int(kernels) > 20 and int(most_signatures) == 1


@pytest.mark.parametrize(("threads", "quota", "processes"), [(1, 8, 0), (2, 8, 1), (8, 3, 2), (8, 1, 0), (64, 64, 4)])
def test_the_idle_cores_share_the_jobs(monkeypatch, threads, quota, processes):
    started = []

    class Process:
        def __init__(self, command, **streams):
            started.append(command[4:])

    monkeypatch.setenv("TAGGER_THREADS", str(threads))
    monkeypatch.setattr("joblib.cpu_count", lambda: quota)
    monkeypatch.setattr(warm_up, "Popen", Process)
    monkeypatch.setattr(warm_up.atexit, "register", lambda *_: None)
    monkeypatch.setattr(warm_up.gc, "set_threshold", lambda _: None)
    warm_up.start_warm_up(["en-ner"], trains=False)
    assert len(started) == processes
    jobs = ["network", "paths", "results", "sentences"] if processes else []
    assert sorted(name for names in started for name in names) == jobs


@pytest.mark.skipif(sys.platform == "win32", reason="There, terminating is killing.")
def test_a_helper_that_heeds_no_signal_is_killed():
    stubborn = "import signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); print(flush=True); time.sleep(60)"
    with subprocess.Popen([sys.executable, "-c", stubborn], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        warm_up._stop(process)
    assert process.returncode == -signal.SIGKILL
