"""Measured figures in Markdown pages, where each stands between two comments of its name."""

import re
from collections.abc import Iterable
from pathlib import Path


def put(page: Path, name: str, text: str) -> None:
    between = re.compile(f"(<!-- {name} -->\n).*?(<!-- /{name} -->)", re.DOTALL)
    page.write_text(between.sub(lambda found: f"{found[1]}{text}\n{found[2]}", page.read_text("utf-8")), "utf-8")


def markdown_table(rows: Iterable[list[str]]) -> str:
    """Return a table whose heading is the first row."""
    heading, *rows = rows
    return "\n".join(f"| {' | '.join(row)} |" for row in [heading, ["---"] * len(heading), *rows])


def put_table(page: Path, name: str, rows: Iterable[list[str]]) -> None:
    """Write a table into the page, and print it."""
    text = markdown_table(rows)
    print(text, end="\n\n", flush=True)
    put(page, name, text)
