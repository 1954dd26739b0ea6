"""What has no peer."""

import csv
import html
import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial

import tagger
from scripts.bench.corpora import EN_EWT, HR_SET, VECTORS, articles, lists, read
from scripts.bench.taggers import Jobs, count
from scripts.bench.timing import Job
from tagger.cli.app import main

_REPEATS = 10


def python(*arguments: object, text: str = "", **settings: str) -> None:
    command = [sys.executable, *map(str, arguments)]
    settings["PYTHONDONTWRITEBYTECODE"] = ""  # a checkout then has bytecode, as installed packages do
    subprocess.run(command, input=text.encode(), env=os.environ | settings, check=True, capture_output=True)


def token_count(texts: list[str]) -> int:
    return sum(len(document.tokens) for document in tagger.load("en-ner").tag(texts))


def _command(*arguments: object) -> None:
    """In this process, so that starting Python is not timed."""
    try:
        main([*map(str, arguments)])
    except SystemExit as stop:
        if stop.code:
            raise


def commands(jobs: Jobs) -> Iterator[Job]:
    """Each includes loading en-ner."""
    news = [" ".join(article) for split in ("dev", "test") for article in articles(jobs.data, split)] * _REPEATS
    tokens = token_count(news)
    text, table, page, notes = (jobs.scratch / f"news.{suffix}" for suffix in ("txt", "csv", "html", "md"))
    text.write_text("\n\n".join(news), "utf-8")
    with table.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(news)])
    paragraphs = (html.escape(article).replace(", ", ", <b>").replace(" the ", "</b> the ") for article in news)
    page.write_text("".join(f"<p>{paragraph}</p>\n" for paragraph in paragraphs), "utf-8")
    notes.write_text("\n\n".join(article.replace(" said ", " **said** ") for article in news), "utf-8")
    for name, arguments in {
        "`tag`, text to JSONL": ("tag", text, "out.jsonl"),
        "`tag`, CSV to Parquet": ("tag", table, "out.parquet"),
        "`tag`, HTML to JSONL": ("tag", page, "out.jsonl"),
        "`tag`, Markdown to JSONL": ("tag", notes, "out.jsonl"),
        "`tag --rules pii`, text to JSONL": ("tag", text, "out.jsonl", "--rules", "pii"),
        "`redact`, text": ("redact", text, "out.txt"),
        "`suggest`, 100 sentences of text": ("suggest", text, "out.json", "-n", 100),
    }.items():
        verb, source, output, *more = arguments
        yield Job(
            name,
            partial(_command, verb, "en-ner", source, "-o", jobs.scratch / output, *more),
            tokens=tokens,
            first_pass=True,
        )

    words = lists(jobs.data, HR_SET, "test")[0]
    online, flat = jobs.trained(tagger.HMM, HR_SET).online(lag=2), [word for row in words[:100] for word in row]
    yield Job("The HMM online, with a lag of 2", lambda: list(map(online.push, flat)), tokens=len(flat))
    yield Job("The CRF with confidences", partial(jobs.trained(tagger.CRF, HR_SET).decode, words), tokens=count(words))
    train, dev = (read(jobs.data, EN_EWT, split) for split in ("train", "dev"))
    fit = partial(tagger.NeuralCRF(vectors=VECTORS[EN_EWT]).fit, train, dev=dev)
    yield Job("Training the neural model on en_ewt's 205,000 tokens", fit, first_pass=True)
    cold = partial(
        python, "-m", "tagger", "tag", "en-ner", text="Mira flew.", NUMBA_CACHE_DIR=str(jobs.scratch / "cold")
    )
    yield Job("The first `tagger tag en-ner`, which compiles", cold, first_pass=True)
