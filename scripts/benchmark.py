"""Run seqtagger and its peers in turn on the same cores, and write the tables of docs/benchmarks.md.

    pip install ".[bench]"
    python -m scripts.benchmark DATA [TABLE...]

DATA has a folder for each corpus in scripts/bench/corpora.py. Naming tables redoes only those. It needs Linux, two
cores that nothing else is using, and about 15 minutes, most of them CRFsuite's.
"""

import os
import platform
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
TIMED = ("training", "hmm", "crf", "sentence", "raw", "reading", "commands", "features", "markov")
SCORED = ("accuracy", "calibration", "vectors", "unlabelled", "beams", "memory")
_LIBRARIES = ("numba", "numpy", "rustling", "nltk", "python-crfsuite", "hmmlearn", "spacy")


def run(cores: int, data: Path, scratch: Path, tables: list[str]) -> dict[str, list[Any]]:
    """This is a new process, so that every library sizes its threads to the cores that it is given."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-cores:])
    from scripts.bench import accuracy, alone, markov, memory
    from scripts.bench.taggers import Jobs
    from scripts.bench.timing import Job, measure

    jobs, results = Jobs(data, scratch, cores), {}
    for name in tables:
        print(f"{name}, {cores} core(s)", file=sys.stderr, flush=True)
        if name == "markov":
            rows = (Job(*job) for job in markov.jobs())
        else:
            rows = next(getattr(home, name) for home in (Jobs, alone, accuracy, memory) if hasattr(home, name))(jobs)
        results[name] = [
            row if name in SCORED else (row._replace(ours=None, theirs=None), measure(row)) for row in rows
        ]
    return results


def timed_rows(one_core: list[Any], two_cores: list[Any]) -> list[list[str]]:
    """A ratio that misses its target is in bold."""

    def time(job: Any, seconds: float) -> str:
        return f"{1e9 * seconds / job.tokens:,.0f} ns" if job.tokens else f"{1e3 * seconds:,.0f} ms"

    def outcome(job: Any, times: list[float]) -> str:
        if not job.peer:
            return time(job, times[0])
        return ("{:.1f}x" if times[1] / times[0] >= job.target else "**{:.1f}x**").format(times[1] / times[0])

    second = {job.name: (job, times) for job, times in two_cores}
    rows = [
        ["Job", "Ours", "Peer", "Target", "One core", "Two cores"]
        if one_core[0][0].peer
        else ["Job", "One core", "Two cores"]
    ]
    for job, times in one_core:
        runs = [(job, times), *([second[job.name]] if job.name in second else [])]
        targets = ", ".join(dict.fromkeys(f"{each.target or 0:g}x" for each, _ in runs))
        sides = [time(job, times[0]), f"{job.peer}: {time(job, times[1])}", targets] if job.peer else []
        rows.append([job.name, *sides, *(outcome(*each) for each in runs), *[""] * (2 - len(runs))])
    return rows


def put(name: str, text: str) -> None:
    """Replace what stands between the page's two comments of that name."""
    between = re.compile(f"(<!-- {name} -->\n).*?(<!-- /{name} -->)", re.DOTALL)
    PAGE.write_text(between.sub(lambda found: f"{found[1]}{text}\n{found[2]}", PAGE.read_text("utf-8")), "utf-8")


def put_table(name: str, rows: list[list[str]]) -> None:
    put(name, "\n".join(f"| {' | '.join(row)} |" for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]]))


def main(data: str, *tables: str) -> None:
    if unknown := set(tables) - {*TIMED, *SCORED}:
        sys.exit(f"There is no table {unknown.pop()}; choose from {', '.join(TIMED + SCORED)}.")
    timed, scored = ([name for name in names if name in tables or not tables] for names in (TIMED, SCORED))
    with TemporaryDirectory() as scratch, ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        one, two = (pool.submit(run, cores, Path(data), Path(scratch), timed).result() for cores in (1, 2))
        for name in timed:
            put_table(name, timed_rows(one[name], two[name]))
        for name, rows in pool.submit(run, 1, Path(data), Path(scratch), scored).result().items():
            put_table(name, rows)
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[:1] or [platform.machine()]
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    put("hardware", f"{processor[0]}, {os.cpu_count()} cores; Python {platform.python_version()}, {libraries}.")


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
