"""Measured figures in Markdown pages, where each stands between two comments of its name."""

import re
from collections.abc import Iterable
from pathlib import Path


def put(page: Path, name: str, text: str) -> None:
    between = re.compile(f"(<!-- {name} -->\n).*?(<!-- /{name} -->)", re.DOTALL)
    page.write_text(between.sub(lambda found: f"{found[1]}{text}\n{found[2]}", page.read_text("utf-8")), "utf-8")


def put_table(page: Path, name: str, rows: Iterable[list[str]]) -> None:
    """The first row is the heading. The table is printed too."""
    heading, *rows = rows
    text = "\n".join(f"| {' | '.join(row)} |" for row in [heading, ["---"] * len(heading), *rows])
    print(text, end="\n\n", flush=True)
    put(page, name, text)
