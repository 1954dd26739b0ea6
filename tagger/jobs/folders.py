"""Many inputs with an output for each, and a record of what is finished, so that a rerun does only the rest."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, Protocol

from tagger.formats.base.source import STDIN
from tagger.formats.passages import is_on_hub
from tagger.jobs.sources import find_inputs
from tagger.runtime.errors import InputError, option
from tagger.runtime.files import PathLike, read_blocks, remove_partials
from tagger.runtime.notices import log, progress

_RECORDS = ".finished"


class FileJob(Protocol):
    def settings(self) -> dict[str, Any]:
        """All that decides the output besides the input, as JSON values."""
        ...

    def output_name(self, name: Path) -> Path: ...

    def write(self, sources: Sequence[PathLike], output: PathLike | None = None) -> None: ...


class FileOutcome(NamedTuple):
    skipped: bool = False
    error: str | None = None


@dataclass(frozen=True)
class _Anchored:
    """A path that reads as the user gave it, and opens the same file from a worker's own working folder."""

    given: Path
    origin: Path

    def __fspath__(self) -> str:
        return str(self.origin / self.given)

    def __str__(self) -> str:
        return str(self.given)


def plan(paths: Sequence[PathLike], folder: Path, output_name: Callable[[Path], Path]) -> dict[Path, Path]:
    """Each input's output: a name made from its own or, where that is not enough, its path too."""
    for path in paths:
        if path == STDIN:
            raise InputError(f"standard input has no name to give its output; name a file with {option('output')}")
        if is_on_hub(path):
            raise InputError(f"a data set on the hub has one output; name a file with {option('output')}", path)
        if Path(path).resolve() == folder.resolve():
            raise InputError("the outputs would be taken for inputs; choose another folder for them", folder)
    inputs = find_inputs(paths, folder)
    names = {path: output_name(name) for path, name in inputs.items()}
    uses = Counter(str(name).casefold() for name in names.values())
    shared = {path: os.path.abspath(path) for path, name in names.items() if uses[str(name).casefold()] > 1}  # noqa: PTH100
    root = os.path.commonpath([Path(path).parent for path in shared.values()]) if shared else ""
    for path, whole in shared.items():
        suffix = "" if names[path].name == path.name else names[path].suffix
        names[path] = Path(os.path.relpath(whole, root) + suffix)

    taken = {path.resolve(): path for path in inputs}
    for path, name in names.items():
        if (output := (folder / name).resolve()) in taken:
            raise InputError(f"its output {folder / name} would clash with {taken[output]}", path)
        taken[output] = path
    return {path: folder / name for path, name in names.items()}


def signature(job: FileJob) -> str:
    """A digest of all that decides a job's output, besides the input."""
    settings = [version("seqtagger"), job.settings()]
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()


class _Record(NamedTuple):
    """How an output was made."""

    signature: str = ""
    source: str = ""
    """As the output names it."""
    source_digest: str = ""
    source_path: str = ""
    """From the output's folder, so that it holds wherever the command is run."""
    output_digest: str = ""

    @staticmethod
    def load(path: Path) -> "_Record":
        with suppress(OSError, ValueError, TypeError):
            return _Record(*json.loads(path.read_bytes()))
        return _Record()  # a torn record only costs a rerun


def run_file(job: FileJob, job_signature: str, source: PathLike, output: Path, overwrite: bool = False) -> FileOutcome:
    """Tag one file, unless its record shows that this job made the output that is there from these very bytes."""
    path = Path(source)
    record_path = output.parent / _RECORDS / output.name
    try:
        if path.exists() and not path.is_file():
            raise InputError("this is not a regular file", source)
        old = _Record.load(record_path)
        relative = os.path.relpath(path.resolve(), output.parent.resolve())
        new = _Record(job_signature, str(source), _digest(path), relative, _digest(output) if output.is_file() else "")
        if new == old:
            return FileOutcome(skipped=True)
        same_input = new.source_path == old.source_path or new.source_digest == old.source_digest
        record_path.parent.mkdir(parents=True, exist_ok=True)
        if overwrite or not output.is_file() or (same_input and new.output_digest == old.output_digest):
            job.write([source], output)
        else:
            _complete(job, source, output)
        record_path.write_text(json.dumps(new._replace(output_digest=_digest(output))))
    except InputError as error:
        return FileOutcome(error=str(error) if error.source else f"{source}: {error}")
    except OSError as error:
        place = source if error.filename in (None, str(path)) else error.filename
        return FileOutcome(error=f"{place}: {error.strerror or error}")
    return FileOutcome()


def _complete(job: FileJob, source: PathLike, output: Path) -> None:
    """Replace a file of unknown making only if nothing is lost: it is the new output, or a start of it."""
    with TemporaryDirectory(dir=output.parent / _RECORDS) as folder:
        draft = Path(folder, output.name)
        job.write([source], draft)
        with output.open("rb") as old, draft.open("rb") as new:
            if any(block != new.read(len(block)) for block in read_blocks(old, str(output))):
                cause = f"{output} was not made from this input, or has been edited since"
                raise InputError(f"{cause}; choose another folder, or allow it with {option('overwrite')}", source)
        draft.replace(output)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def run_files(
    job: FileJob,
    paths: Sequence[PathLike],
    folder: Path,
    run: Callable[..., Iterable[FileOutcome]] = map,
    overwrite: bool = False,
    verb: str = "tagged",
) -> None:
    """Write an output for each input into `folder`. `run` works as `map` does, here or on other machines."""
    outputs = plan(paths, folder, job.output_name)
    folder.mkdir(parents=True, exist_ok=True)
    here = Path.cwd()
    skipped = failed = 0
    sources = [_Anchored(path, here) for path in outputs]
    targets = [here / path for path in outputs.values()]
    with progress(f"Files {verb}", len(outputs)) as advance:
        for outcome in run(partial(run_file, job, signature(job), overwrite=overwrite), sources, targets):
            skipped += outcome.skipped
            failed += bool(outcome.error)
            if outcome.error:
                log.warning(outcome.error)
            advance(1)
    remove_partials(targets)
    done = len(outputs) - skipped - failed
    log.info(f"{verb.title()} {done:,} file(s) into {folder}, and skipped {skipped:,} finished before.")
    if failed:
        hint = "" if run is map else " (the workers must see the files at the same paths as this machine does)"
        raise InputError(f"{failed:,} of {len(outputs):,} file(s) could not be {verb}; see above{hint}")
