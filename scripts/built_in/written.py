"""Text that a language model wrote and labelled for this project, with each entity marked as in `[Ivy Marsh|PER]`."""

import re
from pathlib import Path

from scripts.built_in.business import Excerpt, without_marks

WRITTEN = Path(__file__).with_name("written")
_ENTITY = re.compile(r"\[(?P<name>[^|\[\]]+)\|(?P<kind>[A-Z]+)\]")


def unmarked(marked: str) -> Excerpt:
    return without_marks(marked, _ENTITY)


def written_excerpts() -> list[Excerpt]:
    """Return the documents of every genre. In a genre's file, a line with `%%` parts them."""
    return [
        unmarked(document.strip("\n"))
        for path in sorted(WRITTEN.glob("*.txt"))
        for document in path.read_text("utf-8").split("\n%%\n")
    ]
