"""Redacting files. Each is surveyed, edited into a draft and read back, and only a draft that passes is kept."""

import os
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from tagger.formats.base.editor import Editor, FieldBatch
from tagger.formats.base.edits import Edits
from tagger.formats.base.format import Format
from tagger.formats.base.source import STDIN, ReadOptions, Source, open_source
from tagger.formats.registry import check_same_format, editable_format, edited_name, format_named
from tagger.jobs.folders import run_files
from tagger.jobs.redacting.checking import OutputCheck
from tagger.jobs.redacting.fields import FieldRedactor
from tagger.jobs.redacting.file_names import FileNames
from tagger.jobs.redacting.replacement_log import COLUMNS, ReplacementLog, csv_lines
from tagger.jobs.sources import find_inputs, shared_output
from tagger.runtime.errors import InputError, option
from tagger.runtime.files import PathLike, packed_write, read_blocks, suffix_of
from tagger.runtime.spool import HELD_BYTES, Spool


def redact_source(
    redactor: FieldRedactor, source: Source, format: Format, draft: IO[bytes], log: ReplacementLog | None = None
) -> None:
    """Write the redacted copy of a source into `draft`, or raise an InputError if that copy must not be kept."""
    editor, read = _open_fields(source, format)
    survey = redactor.finder.survey(read())
    with Spool() as spool:
        check = OutputCheck(spool)

        def edited(batches: Iterable[FieldBatch]) -> Iterator[tuple[FieldBatch, Edits]]:
            for batch, findings, removed in redactor.redact(batches, survey):
                check.expect(batch, removed)
                if log:
                    log.add(batch, findings)
                yield batch, findings.edits

        source = source.reopened()
        editor.write(edited(read()), source, draft)
        del read  # It may hold the whole input, which need not be in memory beside the output.
        try:
            check.verify(editor.read(source.reopened(draft)))
        except InputError as error:
            cause = f"the redacted copy could not be read back ({error})" if error.source else error
            raise InputError(f"{cause}, so nothing is written", source.name) from None


def _open_fields(source: Source, format: Format) -> tuple[Editor[Any], Callable[[], Iterable[FieldBatch]]]:
    """Return a source's editor, and a function that reads its batches anew. A lone batch is read only once."""
    assert format.editor
    editor = format.editor(source.reopened())
    if len(batches := list(islice(editor.read(source.reopened()), 2))) < 2:
        return editor, lambda: batches
    return editor, lambda: editor.read(source.reopened())


class _SpooledFile(SpooledTemporaryFile[bytes]):
    def writelines(self, blocks: Iterable[Any]) -> None:
        """Write the blocks one by one, since Python's own method moves to the disk only after the last."""
        for block in blocks:
            self.write(block)


def _temporary_file(folder: Path | None = None) -> IO[bytes]:
    """Return a file without a name, which is in memory while it is small."""
    return _SpooledFile(HELD_BYTES, dir=str(folder) if folder else None)


@dataclass
class Redaction:
    """A redaction holds all that decides how files are redacted."""

    redactor: FieldRedactor
    options: ReadOptions = field(default_factory=ReadOptions)
    format: str | None = None
    """None judges each file's format."""

    def __post_init__(self) -> None:
        if self.format:
            self.options = replace(self.options, tokenised=False)
        self._names = FileNames(self.redactor.finder)
        self._short_names: dict[Path, Path] = {}
        self._log: IO[bytes] | None = None
        self._log_is_csv = False

    def run(
        self,
        paths: Sequence[PathLike],
        output: PathLike | None = None,
        output_dir: Path | None = None,
        log: PathLike | None = None,
        overwrite: bool = False,
    ) -> None:
        """Redact files into a folder, into one file, or else to standard output."""
        if output_dir or log:
            self._search_file_names([path for path in paths if path != STDIN], output_dir)
        with self._logging(log) if log else nullcontext():
            if output_dir:
                run_files(self, paths, output_dir, overwrite=overwrite, verb="redacted", private=True)
            else:
                self.write(paths, output)

    def settings(self) -> dict[str, Any]:
        return {
            "finder": self.redactor.finder.settings(),
            "allow_foreign": self.redactor.allow_foreign,
            "options": vars(self.options),
            "format": self.format,
            "run": self._log and secrets.token_hex(),  # A log lists every file, so none is skipped as finished.
        }

    def output_name(self, name: Path) -> Path:
        return edited_name(Path(self._names.redact(name)))

    def write(self, sources: Sequence[PathLike], output: PathLike | None = None) -> None:
        """Write the sources that pass the check to one file, which appears whole or not at all, or standard output."""
        # The system's folder for temporary files may be small, or be in memory.
        is_file = output and (Path(output).is_file() or not Path(output).exists())
        folder = Path(output).resolve().parent if output and is_file else None
        with shared_output(output, sources, "redacted") as (stream, failures):
            for path in sources:
                with failures.skipping(path), self._open(path) as (source, format):
                    if len(sources) > 1 and format is not format_named("text") and not format.is_edited_as_text:
                        raise InputError(f"this needs an output of its own; name a folder with {option('output_dir')}")
                    if output:
                        check_same_format(source, format, output)
                    self._write_source(source, format, stream, folder)

    def _write_source(self, source: Source, format: Format, stream: IO[bytes], folder: Path | None) -> None:
        with _temporary_file(folder) as draft, _temporary_file(folder) as log_draft:
            log = ReplacementLog(log_draft, self._logged_name(source), self._log_is_csv) if self._log else None
            redact_source(self.redactor, source, format, draft, log)
            if stream.isatty() and source.reopened(draft).is_binary:
                raise InputError(f"this format is not for a terminal; name a file with {option('output')}")
            draft.seek(0)
            shutil.copyfileobj(draft, stream)
            if self._log:
                log_draft.seek(0)
                shutil.copyfileobj(log_draft, self._log)

    @contextmanager
    def _open(self, path: PathLike) -> Iterator[tuple[Source, Format]]:
        """Yield a source that can be read again, which takes a copy of a pipe, and its format."""
        with open_source(path, self.options) as source, _temporary_file() as copy:
            if path == STDIN or not Path(path).is_file():
                copy.writelines(read_blocks(source.file, source.name))
                source.file = copy
            yield source, format_named(self.format) if self.format else editable_format(source.reopened())

    def _search_file_names(self, paths: Sequence[PathLike], output_dir: Path | None) -> None:
        """Search each part of the inputs' paths that may become part of an output's."""
        inputs = find_inputs(paths, output_dir)
        self._short_names = {Path(os.path.abspath(path)): name for path, name in inputs.items()}  # noqa: PTH100
        shared = len(os.path.commonprefix([path.parts[:-1] for path in self._short_names]))  # noqa: RUF071
        names = [Path(*path.parts[max(shared, 1) :], name) for path, name in self._short_names.items()]
        self._names.search_names(names)
        for path, name in zip(self._short_names, names, strict=True):
            # What is wrong with a file is reported when its turn comes to be written.
            with suppress(InputError, OSError):
                if path.is_file():
                    with self._open(path) as (source, format):
                        self._names.search_file(name, _open_fields(source, format)[1])

    def _logged_name(self, source: Source) -> str:
        name = self._short_names.get(Path(os.path.abspath(source.path)))  # noqa: PTH100
        return self.output_name(name).as_posix().encode(errors="replace").decode() if name else source.name

    @contextmanager
    def _logging(self, log: PathLike) -> Iterator[None]:
        """Keep a log of the files that are written, even if others fail."""
        failure = None
        with packed_write(log) as self._log:
            self._log_is_csv = suffix_of(log) == ".csv"
            self._log.write(csv_lines([COLUMNS]) if self._log_is_csv else b"")
            start = self._log.tell()
            try:
                yield
            except InputError as error:
                if self._log.tell() == start:
                    raise
                failure = error
        if failure:
            raise failure
