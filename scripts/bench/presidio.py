"""Redaction's speed beside Presidio's, and its memory on a large table.

Presidio and spaCy's en_core_web_lg must be installed here, or for the Python that PRESIDIO_PYTHON names.
"""

import csv
import os
import random
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from faker import Faker

import tagger
from scripts.bench.corpora import articles
from scripts.bench.taggers import Jobs
from scripts.bench.timing import Job, Row
from tagger.jobs.redacting.fields import FieldRedactor
from tagger.jobs.redacting.files import Redaction
from tagger.jobs.redacting.finding import Finder

_ROWS = 3000
_LARGE_TABLES = 10**7, 10**9  # bytes
_NOTES = [
    "{name} called about the late delivery and asked for a refund.",
    "Left a message on {phone}, and will try again on Monday.",
    "The parcel was damaged, so we sent another one to {city}.",
    "Spoke to {name}, who wants the invoice sent to {email}.",
    "No answer.",
]


def customers(count: int) -> list[list[object]]:
    """Return a table of made-up customers, with its header."""
    Faker.seed(0)
    fake, choose = Faker(), random.Random(0).choice
    rows: list[list[object]] = [["id", "name", "email", "phone", "city", "joined", "total", "note"]]
    for number in range(count):
        note = choose(_NOTES).format(name=fake.name(), phone=fake.phone_number(), city=fake.city(), email=fake.email())
        person = [fake.name(), fake.email(), fake.phone_number(), fake.city()]
        rows.append([number, *person, fake.date(), fake.pyint() / 100, note])
    return rows


def write_table(path: Path, rows: list[list[object]], size: int = 0) -> None:
    """Write the rows, and then those below the header again until the file has `size` bytes."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerows(rows)
        while file.tell() < size:
            writer.writerows(rows[1:])


def redaction_speed(jobs: Jobs) -> Iterator[Job]:
    """Yield jobs in which both sides have their models loaded. Ours also writes its output, and reads that back."""
    prose, table = jobs.scratch / "prose.txt", jobs.scratch / "customers.csv"
    prose.write_text("\n\n".join(" ".join(article) for article in articles(jobs.data, "test")), "utf-8")
    write_table(table, customers(_ROWS))
    ours = Redaction(FieldRedactor(Finder(tagger.load("en-ner"))))
    command = [os.environ.get("PRESIDIO_PYTHON", sys.executable), "-P", Path(__file__).with_name("presidio_worker.py")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as worker:

        def theirs(path: Path) -> float:
            print(path, file=worker.stdin, flush=True)
            return float(worker.stdout.readline())

        write_table(warm_up := jobs.scratch / "few.csv", customers(20))
        theirs(warm_up)
        for name, path in {"News": prose, f"A table of {_ROWS:,} customers": table}.items():
            output = path.with_stem("redacted")
            yield Job(name, partial(ours.write, [path], output), "Presidio", partial(theirs, path))


def redaction_memory(jobs: Jobs) -> Iterator[Row]:
    yield ["`tagger redact en-ner` on a CSV of", "Peak memory"]
    rows, table = customers(10 * _ROWS), jobs.scratch / "large.csv"
    # The kernel's own record of a child's peak starts at its parent's size, so the child reports it.
    report = "import atexit, runpy; atexit.register(lambda: print(open('/proc/self/status').read()))"
    command = [sys.executable, "-c", f"{report}; runpy.run_module('tagger', run_name='__main__')"]
    for size in _LARGE_TABLES:
        write_table(table, rows, size)
        arguments = ["redact", "en-ner", table, "-o", table.with_stem("redacted")]
        status = subprocess.run([*command, *arguments], check=True, capture_output=True, text=True).stdout
        kilobytes = int(status.partition("VmHWM:")[2].split()[0])
        yield [f"{size / 1e6:,.0f} MB", f"{kilobytes / 1024:.0f} MB"]
