"""This module writes an output for each of many inputs, and a record of each, so that a rerun does only the rest."""

import hashlib
import hmac
import json
import os
import re
import secrets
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
from tagger.jobs.sources import Failures, error_message, find_inputs
from tagger.runtime.cache import read_cached, write_cached
from tagger.runtime.errors import InputError, option
from tagger.runtime.files import PathLike, read_blocks, remove_partials
from tagger.runtime.notices import log, progress

_RECORDS = ".finished"
_RECORD_KEY = "record-key"


class FileJob(Protocol):
    def settings(self) -> dict[str, Any]:
        """Return all that decides the output besides the input, as JSON values."""
        ...

    def output_name(self, name: Path) -> Path:
        """Return the relative path of an input's output. No part of a path reaches the folder in any other way."""
        ...

    def write(self, sources: Sequence[PathLike], output: PathLike | None = None) -> None: ...


class FileOutcome(NamedTuple):
    skipped: bool = False
    error: str | None = None


@dataclass(frozen=True)
class _AnchoredPath:
    """This path reads as the user gave it, and opens the same file from a worker's own working folder."""

    given: Path
    origin: Path

    def __fspath__(self) -> str:
        return str(self.origin / self.given)

    def __str__(self) -> str:
        return str(self.given)


def plan_outputs(paths: Sequence[PathLike], folder: Path, output_name: Callable[[Path], Path]) -> dict[Path, Path]:
    """Map each input to its output, which is named after it and, where names would clash, after its folders too."""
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
    for path, longer in _distinct_paths([path for path in names if uses[str(names[path]).casefold()] > 1]).items():
        suffix = "" if names[path].suffix == path.suffix else names[path].suffix
        names[path] = output_name(longer.with_name(longer.name + suffix))

    outputs = {}
    repeats: Counter[Path] = Counter()
    taken = {path.resolve(): path for path in inputs}
    for path, name in names.items():
        repeats[name] += 1
        if repeats[name] > 1:  # Redaction gives different names the same placeholder.
            stem, dot, suffixes = name.name.partition(".")
            name = name.with_name(f"{stem} ({repeats[name]}){dot}{suffixes}")
        if (output := (folder / name).resolve()) in taken:
            raise InputError(f"its output {folder / name} would clash with {taken[output]}", path)
        taken[output] = path
        outputs[path] = folder / name
    return outputs


def _distinct_paths(paths: list[Path]) -> dict[Path, Path]:
    """Map each path to its part below the folder that all of them share. On different drives, it starts with "C"."""
    wholes = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100  (resolve would follow links)
    rows = [(re.sub(r"\W", "", whole.anchor), *whole.parts[1:]) for whole in wholes]
    shared = len(os.path.commonprefix([row[:-1] for row in rows]))  # noqa: RUF071  (it is given parts)
    return {path: Path(*row[shared:]) for path, row in zip(paths, rows, strict=True)}


def signature(job: FileJob) -> str:
    """Return a digest of all that decides a job's output, besides the input."""
    settings = [version("seqtagger"), job.settings()]
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()


class _Record(NamedTuple):
    """A record says how an output was made."""

    signature: str = ""
    source: str = ""
    """This is the name that the output gives its source."""
    source_digest: str = ""
    source_path: str = ""
    """This starts from the output's folder, so that it holds wherever the command is run."""
    output_digest: str = ""

    @staticmethod
    def of(job_signature: str, source: PathLike, output: Path, key: bytes | None) -> "_Record":
        """With a `key`, the facts about the job and its source become HMACs, which say nothing without that key."""
        path = Path(source).resolve()
        try:
            source_path = os.path.relpath(path, output.parent.resolve())
        except ValueError:  # No relative path leads to another Windows drive.
            source_path = str(path)
        facts = [job_signature, str(source), _digest(Path(source)), source_path]
        if key:
            facts = [hmac.new(key, os.fsencode(fact), "sha256").hexdigest() for fact in facts]
        return _Record._make([*facts, _digest(output) if output.is_file() else ""])

    @staticmethod
    def load(path: Path) -> "_Record":
        with suppress(OSError, ValueError, TypeError, RecursionError):
            return _Record(*json.loads(path.read_bytes()))
        return _Record()  # A torn record only costs a rerun.


def _record_key() -> bytes:
    """Return a random key, which is kept in the user's cache and so never travels with a folder of outputs."""
    if not (key := bytes(read_cached(_RECORD_KEY) or b"")):
        key = secrets.token_bytes(32)
        write_cached(_RECORD_KEY, key)
    return key


def run_file(
    job: FileJob, job_signature: str, source: PathLike, output: Path, overwrite: bool = False, key: bytes | None = None
) -> FileOutcome:
    """Write one output, unless its record shows that this job made the one that is there from these very bytes."""
    record_path = output.parent / _RECORDS / output.name
    try:
        if Path(source).exists() and not Path(source).is_file():
            raise InputError("this is not a regular file", source)
        old = _Record.load(record_path)
        new = _Record.of(job_signature, source, output, key)
        if new == old:
            return FileOutcome(skipped=True)
        same_input = new.source_path == old.source_path or new.source_digest == old.source_digest
        record_path.parent.mkdir(parents=True, exist_ok=True)
        if overwrite or not output.is_file() or (same_input and new.output_digest == old.output_digest):
            job.write([source], output)
        else:
            _complete(job, source, output)
        record_path.write_text(json.dumps(new._replace(output_digest=_digest(output))))
    except (InputError, OSError) as error:
        return FileOutcome(error=error_message(error, source))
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
    private: bool = False,
) -> None:
    """Write an output for each input into `folder`. `run` works as `map` does, here or on other machines.

    If the folder is `private`, its records show nothing of the inputs' paths or contents.
    """
    outputs = plan_outputs(paths, folder, job.output_name)
    folder.mkdir(parents=True, exist_ok=True)
    here = Path.cwd()
    sources = [_AnchoredPath(path, here) for path in outputs]
    targets = [here / path for path in outputs.values()]
    work = partial(run_file, job, signature(job), overwrite=overwrite, key=_record_key() if private else None)
    skipped = 0
    failures = Failures(len(outputs), verb)
    with progress(f"Files {verb}", len(outputs)) as advance:
        for outcome in run(work, sources, targets):
            skipped += outcome.skipped
            if outcome.error:
                failures.report(outcome.error)
            advance(1)
    remove_partials(targets)
    done = len(outputs) - skipped - failures.count
    log.info(f"{verb.title()} {done:,} file(s) into {folder}, and skipped {skipped:,} finished before.")
    failures.check("" if run is map else " (the workers must see the files at the same paths as this machine does)")
