"""Time `tagger serve` and `tagger label` over loopback: python -m scripts.bench.web CORPUS [--peer spacy:NAME]

CORPUS is labelled English text, such as bc5cdr's training set. Each server is held to one core, where the system
allows that, and this process keeps to the others.
"""

import argparse
import asyncio
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

import tagger

CLIENTS, SECONDS = 32, 5
POOL_TOKENS, ANSWERS, THINKING_SECONDS = 1_000_000, 300, 0.1
HUGE_BYTES = 4_800_000
CORES = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []

Send = Callable[..., Awaitable[bytes]]


@asynccontextmanager
async def running(*arguments: object) -> AsyncIterator[tuple[int, psutil.Process]]:
    """Start a command, and yield its port and its process."""
    command = [sys.executable, "-m", "tagger", *map(str, arguments), "--port", "0"]
    pin = (lambda: os.sched_setaffinity(0, CORES[:1])) if CORES else None
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, preexec_fn=pin)
    try:
        log = ""
        while not (found := re.search(r"http://127.0.0.1:(\d+)/ until", log)):
            if not (line := process.stderr.readline()):
                raise SystemExit(log)
            log += line
        yield int(found[1]), psutil.Process(process.pid)
    finally:
        process.kill()
        process.wait()


@asynccontextmanager
async def connected(port: int) -> AsyncIterator[Send]:
    """Yield a function that sends a request. A full client would take more time than the server does."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)

    async def send(method: str, path: str, value: object = None) -> bytes:
        body = json.dumps(value).encode()
        writer.write(
            f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body
        )
        head = await reader.readuntil(b"\r\n\r\n")
        answer = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
        assert head.startswith(b"HTTP/1.1 200"), answer
        return answer

    yield send
    writer.close()


def spread(seconds: list[float]) -> str:
    median, high, most = 1e3 * np.percentile(seconds, [50, 99, 100])
    return f"median {median:.1f} ms, 99% within {high:.1f} ms, slowest {most:.0f} ms"


async def load(port: int, path: str, texts: list[str], clients: int, until: asyncio.Future) -> list[float]:
    """Return the time of each request, of one text each, that the clients make until a future is done."""
    times, supply = [], cycle(texts)

    async def client() -> None:
        async with connected(port) as send:
            while not until.done():
                start = time.perf_counter()
                await send("POST", path, {"texts": [next(supply)]})
                times.append(time.perf_counter() - start)

    await asyncio.gather(*(client() for _ in range(clients)))
    return times


async def serve(model: str, texts: list[str], is_peer: bool) -> None:
    async with running("serve", model) as (port, process):
        for path, clients in [("/tag", 1), ("/tag", CLIENTS), *[("/redact", CLIENTS)] * (not is_peer)]:
            async with connected(port) as send:
                await send("POST", path, {"texts": texts[-50:]})
            busy, start = sum(process.cpu_times()[:2]), time.perf_counter()
            times = await load(port, path, texts, clients, asyncio.create_task(asyncio.sleep(SECONDS)))
            by_clock = len(times) / (time.perf_counter() - start)
            by_processor = len(times) / (sum(process.cpu_times()[:2]) - busy)
            rates = f"{by_clock:,.0f} a second ({by_processor:,.0f} by processor time)"
            print(f"{model} {path}, {clients} client(s): {rates}; {spread(times)}")
        for path in () if is_peer else ("/tag", "/redact"):
            huge = " ".join(islice(cycle(texts), HUGE_BYTES // 10)).encode()[:HUGE_BYTES].decode(errors="ignore")
            async with connected(port) as send:
                start = time.perf_counter()
                times = await load(port, "/tag", texts, 1, asyncio.create_task(send("POST", path, {"texts": [huge]})))
            seconds = time.perf_counter() - start
            print(f"Beside {path} of {HUGE_BYTES:,} bytes, which took {seconds:.1f} s: {spread(times)}")


async def label(corpus: tagger.Corpus, folder: Path) -> None:
    """Answer from the gold tags. The pool repeats the corpus, with a number at the end to tell the copies apart."""
    gold = dict(zip(map(tuple, corpus.sentences), corpus.tags, strict=True))
    copies = range(1 + POOL_TOKENS // sum(map(len, gold)))
    pool = [[*words, str(copy)] for copy in copies for words in gold]
    (folder / "pool.jsonl").write_text("".join(json.dumps({"tokens": words}) + "\n" for words in pool))
    arguments = folder / "pool.jsonl", "-o", folder / "labels.jsonl", "--types", ",".join(corpus.tag_set.types)
    async with running("label", *arguments) as (port, process), connected(port) as send:
        ready = sum(process.cpu_times()[:2])
        times = []
        sentence = json.loads(await send("POST", "/next"))
        for _ in range(ANSWERS):
            await asyncio.sleep(THINKING_SECONDS)
            tags = [*gold[tuple(word.strip() for word in sentence["words"][:-1])], "O"]
            start = time.perf_counter()
            await send("PUT", f"/sentences/{sentence['key']}", {"tags": tags, "saved": None})
            sentence = json.loads(await send("POST", "/next"))
            times.append(time.perf_counter() - start)
        curve = ", ".join(f"{size}: {100 * f1:.0f}" for size, f1 in json.loads(await send("GET", "/progress"))["curve"])
    print(f"A pool of {sum(map(len, pool)):,} tokens is ready after {ready:.1f} s of processor time.")
    print(f"From an answer to the next sentence: {spread(times)}\nF1 by sentences: {curve}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--peer", default="spacy:en_core_web_lg")
    parser.add_argument("--only", choices=["serve", "peer", "label"])
    arguments = parser.parse_args()
    corpus = tagger.read(arguments.corpus)
    texts = [" ".join(words) for words in corpus.sentences]
    print(f"A text has {len(corpus.tags.ids) / len(texts):.0f} tokens on average.")
    if CORES[1:]:
        os.sched_setaffinity(0, CORES[1:])
    for part, model in ("serve", "en-ner"), ("peer", arguments.peer):
        if arguments.only in (None, part):
            asyncio.run(serve(model, texts, part == "peer"))
    if arguments.only in (None, "label"):
        with TemporaryDirectory() as folder:
            asyncio.run(label(corpus, Path(folder)))


if __name__ == "__main__":
    main()
