"""What a cluster costs and when it pays: whole commands, alone and on two one-thread workers of this machine.

    python -m scripts.bench.cluster CORPUS

The model learns from CORPUS. The inputs are its sentences, repeated to the sizes below.
"""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

import tagger
from scripts.loopback import Cluster

REPEATS = 3
TAGGING = [(2, 100), (1000, 100), (8, 250_000), (16, 1_000_000)]  # files, and tokens in each
COUNTING = [8_000_000]
UNLABELLED = [500_000, 4_000_000]


def commands(corpus: tagger.Corpus, source: str, folder: Path) -> Iterator[tuple[str, list[str]]]:
    def sentences(tokens: int) -> Iterator[tuple[list[str], list[str]]]:
        count = round(tokens * len(corpus) / len(corpus.tags.ids))
        return islice(cycle(zip(corpus.sentences, corpus.tags, strict=True)), count)

    def text(tokens: int) -> bytes:
        return "".join(" ".join(words) + "\n" for words, _ in sentences(tokens)).encode()

    tagger.HMM().fit(corpus).save(folder / "model")
    for files, tokens in TAGGING:
        name, content = f"{files}x{tokens}", text(tokens)
        (folder / name).mkdir()
        for number in range(files):
            (folder / name / f"{number}.txt").write_bytes(content)
        yield f"Tag {files:,} files of {tokens:,} tokens", ["tag", "model", name, "--format", "jsonl", "-o", "out/"]
    for tokens in COUNTING:
        rows = ("".join(map("{}\t{}\n".format, *sentence)) for sentence in sentences(tokens))
        (folder / "large.conll").write_text("\n".join(rows), encoding="utf-8")
        yield f"Train on {tokens:,} tokens", ["train", "large.conll", "-o", "trained"]
    for tokens in UNLABELLED:
        (folder / "raw.txt").write_bytes(text(tokens))
        yield f"Baum-Welch on {tokens:,} tokens", ["train", source, "--unlabeled", "raw.txt", "-o", "trained"]


def seconds(arguments: list[str], threads: int, folder: Path) -> tuple[float, float]:
    """Run a command. Return its time on the clock, and the processor time of it and of the cluster together."""

    def cpu() -> float:
        this = psutil.Process()
        return sum(this.cpu_times()[2:4]) + sum(sum(child.cpu_times()[:2]) for child in this.children())

    shutil.rmtree(folder / "out", ignore_errors=True)
    command, settings = [sys.executable, "-m", "tagger", *arguments], os.environ | {"TAGGER_THREADS": str(threads)}
    used, started = cpu(), time.perf_counter()
    subprocess.run(command, cwd=folder, env=settings, check=True, capture_output=True)
    return time.perf_counter() - started, cpu() - used


def main(source: str) -> None:
    print("| Job | One core | Two cores | Two workers | CPU, one core | CPU, cluster |\n" + "| --- " * 6 + "|")
    with TemporaryDirectory() as scratch, Cluster(Path(scratch)) as cluster:
        cluster.fill(2)
        for name, arguments in commands(tagger.read(source), str(Path(source).resolve()), Path(scratch)):
            ways = (arguments, 1), (arguments, 2), ([*arguments, "--scheduler", cluster.address], 1)
            clock, cpu = np.median([[seconds(*way, Path(scratch)) for way in ways] for _ in range(REPEATS)], axis=0).T
            print(f"| {name} |", *(f"{figure:.1f} s |" for figure in (*clock, cpu[0], cpu[2])), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
