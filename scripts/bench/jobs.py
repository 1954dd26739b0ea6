"""Whole commands, alone and beside the work that they wrap."""

import csv
import html
import os
import random
import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

import tagger
from scripts.bench.corpora import EN_EWT, HR_SET, VECTORS, WORLD_NEWS, articles, lists, read
from scripts.bench.taggers import Jobs, count
from scripts.bench.timing import Job
from tagger.cli.app import main

_ROOT = Path(__file__).parents[2]
_REPEATS = 10
_TERMS = 100_000


def python(*arguments: object, text: str = "", **settings: str) -> None:
    command = [sys.executable, *map(str, arguments)]
    settings["PYTHONDONTWRITEBYTECODE"] = ""  # a checkout then has bytecode, as installed packages do
    settings["PYTHONPATH"] = str(_ROOT)  # The processes that help to compile do not look in the working folder.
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


def _news_files(jobs: Jobs) -> tuple[list[str], list[Path]]:
    """Return many articles, and the same as files of text, CSV, HTML and Markdown."""
    news = [" ".join(article) for split in ("dev", "test") for article in articles(jobs.data, split)] * _REPEATS
    text, table, page, notes = files = [jobs.scratch / f"news.{suffix}" for suffix in ("txt", "csv", "html", "md")]
    text.write_text("\n\n".join(news), "utf-8")
    with table.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(news)])
    paragraphs = (html.escape(article).replace(", ", ", <b>").replace(" the ", "</b> the ") for article in news)
    page.write_text("".join(f"<p>{paragraph}</p>\n" for paragraph in paragraphs), "utf-8")
    notes.write_text("\n\n".join(article.replace(" said ", " **said** ") for article in news), "utf-8")
    return news, files


def overheads(jobs: Jobs) -> Iterator[Job]:
    """Time the command beside its model's own `tag`, and the CRF with many terms beside the CRF alone."""
    news, files = _news_files(jobs)
    tokens, saved = token_count(news), jobs.scratch / "news.model"
    for kind in tagger.HMM, tagger.CRF:
        model = kind().fit(read(jobs.data, WORLD_NEWS, "dev"))
        model.save(saved)
        for name, file in zip(("text", "CSV", "HTML"), files, strict=False):
            command = partial(_command, "tag", saved, file, "-o", jobs.scratch / "out.jsonl")
            own = partial(lambda model: model.tag(news).to_arrow(), model)
            yield Job(
                f"`tag` with the {kind.__name__}, {name} to JSONL", command, "`tag(texts).to_arrow()`", own, tokens
            )

    words = sorted({word for row in read(jobs.data, EN_EWT, "train").sentences for word in row if word.isalpha()})
    draw = random.Random(0)
    terms = [" ".join(draw.choices(words, k=draw.choice([2, 2, 3]))) for _ in range(_TERMS - 1000)]
    rules = tagger.Rules({"TERM": {"terms": terms + draw.sample(words, 1000)}})
    rows = [
        document.tokens for document in model.tag([text for texts in articles(jobs.data, "test") for text in texts])
    ]
    for name, work, size in (
        ("raw text", partial(model.tag, news), tokens),
        ("lists", partial(model.predict, rows), count(rows)),
    ):
        yield Job(f"The CRF with {_TERMS:,} terms, {name}", partial(work, rules=rules), "the CRF alone", work, size)


def commands(jobs: Jobs) -> Iterator[Job]:
    """Each includes loading en-ner."""
    news, (text, table, page, notes) = _news_files(jobs)
    tokens = token_count(news)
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


def first_runs(jobs: Jobs) -> Iterator[Job]:
    """Each compiles into an empty cache, on this process's one core and then on all."""
    for folder in "configs", "corpora":
        shutil.copytree(_ROOT / folder, jobs.scratch / folder, dirs_exist_ok=True)
    runs = {"`tagger tag en-ner`": ("tag", "en-ner"), "quick start": ("run", jobs.scratch / "configs/quickstart.toml")}
    python("-m", "compileall", _ROOT / "tagger")  # pip does this as it installs.
    own = os.sched_getaffinity(0)
    for cores in own, range(os.cpu_count()):
        os.sched_setaffinity(0, cores)
        for name, arguments in runs.items():
            cache = mkdtemp(dir=jobs.scratch)
            cold = partial(python, "-m", "tagger", *arguments, text="Mira flew.", NUMBA_CACHE_DIR=cache)
            yield Job(f"The first {name}, on {len(cores)} core{'s' * (len(cores) > 1)}", cold, first_pass=True)
    os.sched_setaffinity(0, own)
