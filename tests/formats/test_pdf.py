import contextlib
import csv
import io
import json
import multiprocessing
import os
import subprocess
import sys
import textwrap
import time
import zlib
from pathlib import Path

import psutil
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagger.formats.base.source import ReadOptions, Source
from tagger.formats.pdf.format import read_pdf
from tagger.formats.pdf.worker import worker_of
from tagger.runtime import files
from tagger.runtime.errors import InputError
from tests.documents import SCAN, column, pdf, text_at

PARAGRAPHS = [
    "The board of the Northern Rail Company met in Porto on Monday, and Mira Novak told Tom Baker that the line to "
    "Lisbon would open in the spring of 2031 if the Ministry of Transport agreed to pay for it.",
    "Nobody from the Bank of Portugal was there, but Ana Silva Costa sent a letter in which she asked for the "
    "accounts of the last three years.",
]


def text_of(data):
    return read_pdf(Source("a.pdf", Path("a.pdf"), io.BytesIO(data), ReadOptions()))[0].text


def paragraphs_of(*pages, **keys):
    return text_of(pdf(*pages, **keys)).strip().split("\n\n")


@given(st.integers(34, 40), st.integers(6, 14), st.sampled_from(["one", "two", "row by row"]), st.booleans())
def test_paragraphs_run_on_over_lines_columns_pages_and_running_heads(width, rows, columns, is_head_last):
    lines = [line for text in PARAGRAPHS * 4 for line in [*textwrap.wrap(text, width), ""]]
    per_page = rows * (1 if columns == "one" else 2)
    pages = []
    for number, first in enumerate(range(0, len(lines) - 1, per_page), 1):
        placed = [(at % rows, at // rows, line) for at, line in enumerate(lines[first : first + per_page]) if line]
        placed = sorted(placed) if columns == "row by row" else placed
        body = b"".join(text_at(40 + 265 * side, 700 - 12 * row, line) for row, side, line in placed)
        heads = text_at(40, 800, "Annual Report") + text_at(280, 30, f"Page {number + 6} of 99")
        pages.append(body + heads if is_head_last else heads + body)
    found = paragraphs_of(*pages)
    found.remove("Annual Report")
    assert " ".join(found) == " ".join(PARAGRAPHS * 4)
    assert all(paragraph.endswith(".") for paragraph in found)


@pytest.mark.parametrize(
    ("end", "start", "expected"),
    [
        ("Ethio-", "pia", "Ethiopia"),
        ("ETHIO-", "PIA", "ETHIOPIA"),
        ("Jean-", "Pierre", "Jean-Pierre"),
        ("Paris-", "based", "Paris-based"),
        ("UN-", "led", "UN-led"),
        ("COVID-", "19", "COVID-19"),
        ("well-", "known and well-known", "well-known and well-known"),
        ("Mc-", "Donald and McDonald", "McDonald and McDonald"),
    ],
)
def test_a_hyphen_goes_unless_it_belongs_to_the_word(end, start, expected):
    first = "It is a line that runs on to "
    assert paragraphs_of(column([first + end, start])) == [first + expected]


@pytest.mark.parametrize("number", ["1", "- 1 -", "iv"])
def test_a_word_is_joined_over_a_page_number(number):
    first = column(["It is a line that runs on to Ethio-"]) + text_at(280, 30, number)
    assert paragraphs_of(first, column(["pia."])) == ["It is a line that runs on to Ethiopia."]


def test_headings_addresses_and_a_tables_rows_stay_apart():
    address = ["Mira Novak", "Northern Rail Company", "Porto"]
    page = text_at(50, 716, "The Minutes Of The Board", 16) + column([*textwrap.wrap(PARAGRAPHS[0], 45), "", *address])
    for row in range(3):
        page += b"".join(text_at(50 + 170 * at, 500 - 24 * row, f"The Cell Number {at}") for at in range(3))
    row = "The Cell Number 0 The Cell Number 1 The Cell Number 2"
    assert paragraphs_of(page) == ["The Minutes Of The Board", PARAGRAPHS[0], *address, row, row, row]


def test_a_page_without_prose_keeps_its_lines():
    lines = ["Mira Novak, Rail Company", "Tom Baker, Lisbon Bank"]
    assert paragraphs_of(column(lines)) == lines


def test_only_what_repeats_in_a_margin_is_left_out():
    pages = [column(["Dear Tom,", "Pay Mira."], y=790) + text_at(50, 40, f"Total: {total}") for total in (500, 700)]
    assert paragraphs_of(*pages) == ["Dear Tom,", "Pay Mira.", "Total: 500", "Dear Tom,", "Pay Mira.", "Total: 700"]


def test_a_page_on_its_side():
    page = b"0 1 -1 0 595 0 cm " + column([*textwrap.wrap(PARAGRAPHS[0], 40), "", "Mira Novak"], y=400)
    assert paragraphs_of(page, page_keys=b"/Rotate 90") == [PARAGRAPHS[0], "Mira Novak"]


@pytest.fixture
def report(tmp_path):
    pages = column(["Write to a@b.org, and if that fails then to"]), b"", column(["c@d.org today."])
    (tmp_path / "a.pdf").write_bytes(pdf(*pages, SCAN + text_at(50, 30, "Exhibit A")))
    return tmp_path / "a.pdf"


def test_each_entity_has_its_page_and_pages_without_text_are_reported(cli, report, tmp_path):
    run = cli("tag", "pii", report, "--format", "jsonl")
    assert "pages 2, 4 have no text layer" in run.err
    entities = json.loads(run.out.splitlines()[0])["entities"]
    text = text_of(report.read_bytes())
    assert [(text[each["start"] : each["end"]], each["page"]) for each in entities] == [("a@b.org", 1), ("c@d.org", 3)]
    (tmp_path / "b.txt").write_text("e@f.org")
    for suffix in "csv", "parquet":
        cli("tag", "pii", tmp_path / "b.txt", report, "-o", tmp_path / f"out.{suffix}")
    rows = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert [row["page"] for row in rows] == ["", "1", "3"]
    assert pq.read_table(tmp_path / "out.parquet")["page"].to_pylist() == [None, 1, 3]


_LOCK = b"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O (%s) /U (%s) >> /ID [(a) (a)]" % (b"o" * 32, b"u" * 32)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (pdf(column(["a"]), trailer_keys=_LOCK), "encrypted"),
        (pdf(column(["a"]))[:150], "damaged"),
        (b"", "damaged"),
        (pdf(), "damaged"),
        (pdf(SCAN), "OCR"),
    ],
    ids=["encrypted", "cut", "empty", "no pages", "scan"],
)
def test_a_bad_file_is_refused_and_the_others_go_on(cli, report, tmp_path, data, cause):
    (tmp_path / "0.pdf").write_bytes(data)
    run = cli("tag", "pii", tmp_path)
    assert (run.status, cause in run.err, "c@d.org" in run.out) == (1, True, True)


def test_a_pdf_is_redacted_only_into_text(cli, report, tmp_path):
    assert "only into text" in cli("redact", "pii", report, "-o", tmp_path / "b.pdf").err
    assert not (tmp_path / "b.pdf").exists()
    assert cli("redact", "pii", report, "--output-dir", tmp_path / "out").err.count("no text layer") == 1
    expected = "Write to [EMAIL 1], and if that fails then to [EMAIL 2] today.\n\nExhibit A\n\n"
    assert (tmp_path / "out/a.txt").read_text() == cli("redact", "pii", report).out == expected


@pytest.mark.slow
def test_the_libraries_wait_for_their_files():
    code = "import sys, tagger.formats.registry as r; r.all_formats(); sys.exit('pypdfium2' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_cells_of_figures_are_not_one_number():
    page = text_at(40, 700, "Licence 3") + text_at(130, 700, "100.00 EUR of 12 500 EUR")
    assert paragraphs_of(page) == ["Licence 3\t100.00 EUR of 12 500 EUR"]


def test_filled_fields_and_comments_are_read():
    field = b"<< /Subtype /Widget /FT /Tx /T (name) /V (Mira Novak) /Rect [0 0 9 9] >>"
    comment = b"<< /Subtype /Text /Contents (Ask Tom Baker.) /Rect [0 0 9 9] >>"
    data = pdf(text_at(40, 700, "Name:"), page_keys=b"/Annots [%s %s]" % (field, comment))
    assert text_of(data) == "Name:\n\nMira Novak\n\nAsk Tom Baker.\n\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("content", "packings"), [(b"0 0 9 9 re f\n", 1), (b" " * 200, 2)], ids=["many shapes", "packed twice"]
)
def test_a_small_file_that_needs_much_memory_is_refused_and_the_next_is_read(monkeypatch, content, packings):
    monkeypatch.setattr(files, "MOST_UNPACKED_BYTES", 20 << 20)
    content *= 500_000
    for _ in range(packings):
        content = zlib.compress(content)
    with pytest.raises(InputError, match="more than the limit of 20 MB of memory"):
        text_of(pdf(content, stream_keys=b"/Filter [%s]" % (b"/FlateDecode" * packings)))
    assert paragraphs_of(column(["It is."])) == ["It is."]


@pytest.mark.slow
def test_a_worker_that_has_died_is_replaced():
    assert paragraphs_of(column(["It is."])) == ["It is."]
    worker_of(os.getpid())._process.kill()
    worker_of(os.getpid())._process.wait()
    assert paragraphs_of(column(["It was."])) == ["It was."]


@pytest.mark.slow
def test_a_child_that_is_forked_while_a_pdf_is_read_can_read_another(monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path, Path("lib")])  # Programs often add a Path.
    with worker_of(os.getpid())._lock, multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(paragraphs_of, [column(["It is."])]).get(60) == ["It is."]
    assert paragraphs_of(column(["It was."])) == ["It was."]


ENDLESS = """
import os, signal, sys, time
from tagger.formats.pdf import worker

def read_forever(data, name):
    os.kill(os.getppid(), signal.SIGKILL)
    time.sleep(60)

if sys.argv[1:]:
    worker.read_lines = read_forever
    worker._serve()
start = worker.Popen
worker.Popen = lambda command, **settings: start([sys.executable, __file__, "serve"], **settings)
print(worker.worker_of(0)._running().pid, flush=True)
worker.worker_of(0).read(b"", "a.pdf")
"""


@pytest.mark.slow
def test_a_busy_worker_ends_when_its_caller_is_killed(tmp_path):
    (script := tmp_path / "endless.py").write_text(ENDLESS)
    worker = int(subprocess.run([sys.executable, script], capture_output=True, check=False).stdout)
    with contextlib.suppress(psutil.NoSuchProcess):
        for _ in range(500):
            if psutil.Process(worker).status() == psutil.STATUS_ZOMBIE:
                return
            time.sleep(0.01)
        pytest.fail("the worker is still running")
