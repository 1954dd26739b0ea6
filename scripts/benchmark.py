"""Run seqtagger and its peers in turn on one core, and write the tables of docs/benchmarks.md and the README's chart.

    pip install ".[bench]"
    python -m scripts.benchmark DATA [TABLE...]

The page says what DATA holds. Naming tables redoes only those. It needs Linux, and for times an idle machine.
"""

import os
import platform
import re
import sys
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from scripts.tables import put, put_table

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
_LIBRARIES = ("numba", "numpy", "rustling", "nltk", "python-crfsuite", "hmmlearn", "spacy", "transformers", "torch")


def main(data: str, *names: str) -> None:
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])  # before any library sizes its threads
    from scripts.bench import accuracy, distilling, english, jobs, markov, memory, redaction, rules, suggesting
    from scripts.bench.business import business, other_business
    from scripts.bench.documents import documents
    from scripts.bench.presidio import redaction_memory, redaction_speed
    from scripts.bench.taggers import Jobs
    from scripts.bench.timing import timed_row

    scored = [english.english, business, other_business]
    scored += [accuracy.accuracy, accuracy.peer_accuracy, accuracy.calibration, accuracy.context]
    scored += [accuracy.raw_text, accuracy.unlabelled, distilling.distilling, rules.rules, suggesting.suggesting]
    scored += [redaction.redaction, redaction.synthetic_redaction, memory.memory, redaction_memory, documents]
    timed = [Jobs.training, Jobs.tagging, english.latency, jobs.commands, jobs.first_runs, jobs.overheads]
    timed += [markov.numbers, redaction_speed]
    tables = {table.__name__: table for table in timed + scored}
    if unknown := set(names) - set(tables):
        sys.exit(f"There is no table {unknown.pop()}; choose from {', '.join(tables)}.")
    with TemporaryDirectory() as scratch:
        shared = Jobs(Path(data), Path(scratch))
        for name in names or tables:
            rows = list(map(timed_row, tables[name](shared)) if tables[name] in timed else tables[name](shared))
            heading = ["Job", "Ours", "Peer", "As fast"][: len(rows[0])] if tables[name] in timed else rows.pop(0)
            put_table(PAGE, name, [heading, *rows])
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[:1] or [platform.machine()]
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    put(PAGE, "hardware", f"{processor[0]}; Python {platform.python_version()}, {libraries}.")


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
