"""This module decides where a command's output goes, and keeps it off the inputs."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import typer

from tagger.runtime.files import PathLike, check_output
from tagger.runtime.parsing import read_toml


def output_folder(output: str | None, output_dir: Path | None, overwrite: bool) -> Path | None:
    """Return the folder that either option names."""
    if output and output_dir:
        raise typer.BadParameter("give -o or --output-dir, not both")
    folder = Path(output) if output and (output.endswith(("/", os.sep)) or Path(output).is_dir()) else output_dir
    if overwrite and not folder:
        raise typer.BadParameter(
            "it needs --output-dir, as a single output is replaced anyway", param_hint="--overwrite"
        )
    return folder


def model_files(*names: str, **loading: str | None) -> Iterator[Path]:
    """Yield the files of models and of rules, the lists of terms that those name, and the files among `loading`."""
    from tagger.features.rules.reading import is_rules_file
    from tagger.models.loading import model_path

    yield from map(Path, filter(None, [loading.get("describe"), loading.get("examples")]))
    for name in names:
        yield (path := model_path(name))
        if path.is_file() and is_rules_file(path):
            with suppress(ValueError, TypeError, AttributeError):  # Loading them says what is wrong.
                for tables in read_toml(path).values():
                    for table in _listed(tables):
                        yield from (path.parent / file for file in _listed(table.get("terms_file", [])))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def check_not_among(output: PathLike, inputs: Iterable[PathLike]) -> None:
    """Check as `check_output` does, where a folder also stands for its corpus files, of whichever split."""
    named = [*map(Path, inputs)]
    check_output(output, named)
    if Path(output).is_file() and (folders := [path for path in named if path.is_dir()]):
        from tagger.formats.splits import corpus_files

        check_output(output, [folder / file for folder in folders for file in corpus_files(folder)])
