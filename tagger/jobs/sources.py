"""This module finds the sources that a job reads, and keeps the others' results when one cannot be read."""

import errno
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, TypeAlias

from tagger.corpus import Corpus
from tagger.data.sentences import Sentences
from tagger.formats.base.source import STDIN
from tagger.formats.scopes import SCOPES, options_for_name, refuse_unusable
from tagger.models.inputs import SentencesLike
from tagger.runtime.errors import InputError
from tagger.runtime.files import PathLike, check_output, packed_write
from tagger.runtime.notices import log

_OUTPUT_ERRORS = (errno.EPIPE, errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
"""Only writing gives these, so going on with the next source would leave a torn output."""


SourcesLike: TypeAlias = PathLike | Corpus | Sequence[PathLike | Corpus] | SentencesLike


def each_source(sources: Any) -> Iterator[PathLike | Sentences]:
    """Yield each file or run of sentences in a path, a corpus, a list of those, or tokenised sentences."""
    kinds = str | os.PathLike | Corpus
    is_list = isinstance(sources, list | tuple) and all(isinstance(each, kinds) for each in sources)
    for source in sources if is_list else [sources]:
        if isinstance(source, str | os.PathLike):
            yield from expand_folders([source])
        else:
            yield source.sentences if isinstance(source, Corpus) else Sentences.of(source)


def expand_folders(names: Iterable[PathLike]) -> list[PathLike]:
    """Replace each folder by its files. Any other name stays, since it may be STDIN or a data set on the hub."""
    return [source for name in names for source in (find_inputs([name]) if Path(name).is_dir() else [name])]


def find_inputs(paths: Sequence[PathLike], outputs: Path | None = None) -> dict[Path, Path]:
    """Map each file that is named, or lies in a named folder, to its short name. Skip hidden files and `outputs`."""
    found: dict[Path, Path] = {}
    for path in map(Path, paths):
        inside = list(_walk(path, outputs)) if path.is_dir() else None
        if inside == []:
            raise InputError("this folder holds no files", path)
        found |= {file: file.relative_to(path) for file in inside} if inside else {path: Path(path.name)}
    return found


def _walk(folder: Path, outputs: Path | None) -> Iterator[Path]:
    """Yield a folder's files, but for the hidden ones and those that Office, Spark and Windows keep for themselves."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$")) or path.name in ("_SUCCESS", "Thumbs.db", "desktop.ini"):
            continue
        if not path.is_dir():
            yield path
        elif not (path.is_symlink() or (outputs and path.resolve() == outputs.resolve())):
            yield from _walk(path, outputs)


def check_reading(names: Sequence[PathLike], reading: Mapping[str, object]) -> None:
    """Refuse an option for reading that can apply to none of these inputs. Their names decide, so none is opened."""
    if names and any(reading.get(name) is not None for name in SCOPES):
        refuse_unusable(reading, {name for path in expand_folders(names) for name in options_for_name(path)})


def error_message(error: InputError | OSError, source: PathLike) -> str:
    """Return the message of an error that arose while `source` was handled, with the file that it is about."""
    if isinstance(error, InputError):
        return str(error) if error.source else f"{source}: {error}"
    place = source if error.filename in (None, str(Path(source))) else error.filename
    return f"{place}: {error.strerror or error}"


@dataclass
class Failures:
    """A job reports each source that fails, goes on with the others, and ends in one error."""

    total: int
    verb: str
    count: int = 0

    def report(self, message: str) -> None:
        self.count += 1
        log.warning(message)

    @contextmanager
    def skipping(self, source: PathLike) -> Iterator[None]:
        """Report what is wrong with `source`, and go on after the block. A job's only source raises instead."""
        try:
            yield
        except (InputError, OSError) as error:
            if isinstance(error, OSError) and error.errno in _OUTPUT_ERRORS:
                raise
            if self.total > 1:
                self.report(error_message(error, source))
            elif isinstance(error, InputError) and not error.source:
                raise InputError(str(error), source) from None
            else:
                raise

    def check(self, hint: str = "") -> None:
        if self.count:
            raise InputError(f"{self.count:,} of {self.total:,} file(s) could not be {self.verb}; see above{hint}")


@contextmanager
def shared_output(
    output: PathLike | None, sources: Sequence[PathLike], verb: str
) -> Iterator[tuple[IO[bytes], Failures]]:
    """Yield the one stream that all sources are written to. An older file is kept only if all of them fail."""
    failures = Failures(len(sources), verb)
    with _open_output(output, sources) as stream:
        yield stream, failures
        if failures.count == failures.total:
            failures.check()
    failures.check(f". The others are in {output}" if output else "")


def _open_output(output: PathLike | None, sources: Sequence[PathLike]) -> AbstractContextManager[IO[bytes]]:
    """Open a file, which appears whole or not at all, or else standard output. Neither may be one of the sources."""
    inputs = ["/dev/stdin" if source == STDIN else source for source in sources]
    if output is not None:
        check_output(output, inputs)
        return packed_write(output, gzip_level=1)
    if Path("/dev/stdout").is_file():  # If it is redirected into an input, that would be read again without end.
        check_output("/dev/stdout", inputs)
    return nullcontext(sys.stdout.buffer)
