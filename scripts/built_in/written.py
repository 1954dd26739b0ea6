"""Text that a language model wrote and labelled for this project, with each entity marked as in `[Ivy Marsh|PER]`."""

import re
from pathlib import Path

from scripts.built_in.business import Excerpt

WRITTEN = Path(__file__).with_name("written")
_ENTITY = re.compile(r"\[([^|\[\]]+)\|([A-Z]+)\]")


def unmarked(marked: str, genre: str = "") -> Excerpt:
    text, *rest = _ENTITY.split(marked)
    entities = []
    for name, kind, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        entities.append((len(text), len(text) + len(name), kind))
        text += name + after
    return Excerpt(text, entities, genre, WRITTEN.name)


def written_excerpts() -> list[Excerpt]:
    """Return the documents of every genre. In a genre's file, a line with `%%` parts them."""
    return [
        unmarked(document.strip("\n"), path.stem)
        for path in sorted(WRITTEN.glob("*.txt"))
        for document in path.read_text("utf-8").split("\n%%\n")
    ]
