"""Time `tag` with and without values, and without en-ner's grammar too: `python -m scripts.bench.values FILE`."""

import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import tagger
from tagger.formats.registry import writers
from tagger.jobs import tagging
from tagger.values import mentions, names


def seconds(model: tagger.Tagger, source: Path, has_values: bool) -> float:
    """Return the time that JSONL takes, with no string read before."""
    for cached in mentions._read_date, mentions._figure, names.name_key:
        cached.cache_clear()
    writer = writers()["jsonl"] if has_values else replace(writers()["jsonl"], add_values=None)
    with patch.object(tagging, "writers", lambda: {"jsonl": writer}), TemporaryDirectory() as folder:
        start = time.perf_counter()
        tagging.Job(model, "jsonl").write([source], Path(folder, "out.jsonl"))
        return time.perf_counter() - start


def main(source: Path) -> None:
    model, bare = tagger.load("en-ner"), tagger.load("en-ner")
    bare.trained.figures = ()
    sides = {"Neither": (bare, False), "The grammar": (model, False), "The grammar and values": (model, True)}
    turns = [[seconds(each, source, has_values) for each, has_values in sides.values()] for _ in range(4)]
    for name, times in zip(sides, zip(*turns, strict=True), strict=True):
        print(f"| {name} | {1e3 * min(times):,.0f} ms |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
