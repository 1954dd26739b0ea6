"""The manual's examples run and print what it shows, its links lead somewhere, and its figures are current."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from scripts import headlines
from tagger.cli.commands import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
OTHER_PAGES = [ROOT / "CHANGELOG.md", ROOT / "corpora/README.md", *sorted((ROOT / "tagger").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def blocks(page, *languages):
    return [(language, code) for language, code in BLOCK.findall(page.read_text("utf-8")) if language in languages]


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.relative_to(ROOT).as_posix())


def shows(printed, shown):
    """Tell whether the lines that a page shows were printed, where three dots stand for any text."""
    parts = [re.escape(" ".join(part.split())) for part in shown.split("...")]
    return re.search(".*".join(parts), " ".join(printed.split()))


@pytest.mark.slow
@each([page for page in PAGES if blocks(page, "python", "sh")])
def test_the_examples_run(page, tmp_path, monkeypatch, capsys):
    for folder in "corpora", "configs":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names, printed = {}, ""
    for language, code in blocks(page, "python", "sh", "output"):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            printed = capsys.readouterr().out
        elif language == "sh":
            done = subprocess.run(["bash", "-eo", "pipefail", "-c", code], capture_output=True, text=True, input="")
            assert done.returncode == 0, code + done.stderr
            printed = done.stdout
        else:
            assert shows(printed, code), f"The page shows\n{code}\nbut the example printed\n{printed}"


@each([page for page in PAGES if blocks(page, "text", "console")])
def test_the_commands_that_cannot_run_here_are_valid_usage(page):
    commands = typer.main.get_command(app).commands
    for _, code in blocks(page, "text", "console"):
        for line in re.findall(r"(?:^|[$|] )tagger (.*)", code.replace("\\\n", ""), re.MULTILINE):
            name, *arguments = shlex.split(line)
            commands[name].make_context(name, arguments)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@each(PAGES + OTHER_PAGES)
def test_the_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\(([^:)#]*)(?:#([^)]*))?\)", BLOCK.sub("", page.read_text("utf-8"))):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_index_lists_every_page():
    index = (ROOT / "docs/README.md").read_text("utf-8")
    names = [page.relative_to(ROOT / "docs").as_posix() for page in PAGES if page.name != "README.md"]
    assert [name for name in names if f"]({name})" not in index] == []


def test_the_repeated_figures_are_those_of_the_benchmarks(tmp_path):
    (tmp_path / "docs").mkdir()
    for page in headlines.TABLES:
        shutil.copy(ROOT / page, tmp_path / page)
    headlines.write(tmp_path)
    for page in headlines.TABLES:
        current = (tmp_path / page).read_text("utf-8")
        assert (ROOT / page).read_text("utf-8") == current, "Run `python -m scripts.headlines`."
