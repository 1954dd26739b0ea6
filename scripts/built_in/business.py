"""Business text, joined to the stand-off labels that conventions.md describes.

python -m scripts.built_in.business FOLDER SPLIT > excerpts.jsonl
"""

import gzip
import json
import re
import sys
from collections.abc import Iterable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

LABELS = Path(__file__).with_name("labels")
YARDSTICK = ("dev", "test")

Span = tuple[int, int, str]
"""The start, the end and the type of an entity, counted in characters."""


class Excerpt(NamedTuple):
    text: str
    entities: list[Span]


def without_marks(marked: str, mark: re.Pattern[str]) -> Excerpt:
    """Return a text and its entities, each of which `mark` matches with the groups `name` and `kind`."""
    text, entities, done = "", [], 0
    for found in mark.finditer(marked):
        text += marked[done : found.start()]
        entities.append((len(text), len(text) + len(found["name"]), found["kind"].upper()))  # A filter may recase it.
        text += found["name"]
        done = found.end()
    return Excerpt(text + marked[done:], entities)


def digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:8]


def read_records(path: Path) -> list[dict[str, Any]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return [*map(json.loads, file)]


def labelled_excerpts(folder: Path, split: str) -> list[Excerpt]:
    """Return a split's excerpts with their text, which is read from `folder`/en_business."""
    records, excerpts = cache(read_records), []
    for row in read_records(LABELS / f"{split}.jsonl"):
        path = folder / "en_business" / f"{row['file']}.jsonl.gz"
        text = records(path)[row["record"]]["text"][row["start"] : row["end"]]
        if digest(text) != row["digest"]:
            raise ValueError(f"{path}, line {row['record'] + 1}: this is not the text that was labelled")
        excerpts.append(Excerpt(text, [*map(tuple, row["entities"])]))
    return excerpts


def training_records(path: Path) -> list[dict[str, Any]]:
    """Return the records of a file of business text, labelled or not, without the yardstick's documents."""
    held_out = {row["doc"] for split in YARDSTICK for row in read_records(LABELS / f"{split}.jsonl")}
    return [record for record in read_records(path) if record["doc"] not in held_out]


def print_records(excerpts: Iterable[Excerpt]) -> None:
    """Print excerpts as JSON Lines that `tagger.read` takes."""
    for excerpt in excerpts:
        print(json.dumps(excerpt._asdict()))


if __name__ == "__main__":
    print_records(labelled_excerpts(Path(sys.argv[1]), sys.argv[2]))
