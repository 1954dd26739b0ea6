"""This job tags files and streams, a piece at a time."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np

from tagger.formats.base.documents import DocumentCounter, DocumentMarks
from tagger.formats.base.format import Format, Tagged, TokenFile, Writer
from tagger.formats.base.settling import Unsettled, settled
from tagger.formats.base.source import PIECE_SIZE, STDIN, Source
from tagger.formats.passages import is_on_hub, open_input, passages_of, passages_of_tokens
from tagger.formats.registry import format_named, writers
from tagger.formats.token_rows.column_files import DOCUMENT_MARK
from tagger.jobs.predicting import PredictionTask, prediction_tasks
from tagger.jobs.sources import shared_output
from tagger.jobs.tasks import Task, run_tasks
from tagger.models import Tagger
from tagger.models.options import TagOptions
from tagger.runtime.errors import InputError, option
from tagger.runtime.files import PathLike, unpacked_name
from tagger.runtime.notices import progress
from tagger.runtime.threads import parallel_map
from tagger.text import Passage

Render = Callable[[Tagged], Any]


@dataclass
class Job:
    """A job holds a model and all that decides what it writes. It pickles, so another process can run it."""

    model: Tagger
    format: str = "text"
    options: TagOptions = field(default_factory=TagOptions)
    reading: dict[str, Any] = field(default_factory=dict)
    """These are keywords for `open_input`, such as `encoding` and `token_column`."""

    def __post_init__(self) -> None:
        self.options = self.model.checked_options(self.options)
        self.options.search().check(self.model.tag_set, 0)  # Later, each source would be blamed for this.
        known = writers()
        if self.format not in known:
            raise InputError(f"unknown format {self.format!r}; choose from {', '.join(known)}")
        for extra in ("marginals", "n_best"):
            if getattr(self.options, extra) and extra not in self._writer.extras:
                able = " or ".join(name for name in known if extra in known[name].extras)
                raise InputError(f"{self.format} has no place for {option(extra)}; choose the format {able}")
        if self.options.day_first is not None and not self._writer.add_values:
            raise InputError(f"{self.format} has no place for the values of dates; choose jsonl, csv or parquet")
        if self._writer.needs_spans and not self.model.finds_spans:
            raise InputError(f"{option('format', self.format)} lists entities, and this model tags single words")

    @property
    def _writer(self) -> Writer:
        return writers()[self.format]

    def settings(self) -> dict[str, Any]:
        return vars(self) | {"model": self.model.digest(), "options": self.options.settings()}

    def output_name(self, name: Path) -> Path:
        return unpacked_name(name).with_suffix(format_named(self.format).suffixes[0])

    def write(self, sources: Sequence[PathLike], output: PathLike | None = None) -> None:
        """Tag files, or STDIN, into one file, which appears whole or not at all, or else to standard output."""
        writer = self._writer
        to_terminal = output is None and sys.stdout.isatty()
        if to_terminal and writer.is_binary:
            raise InputError(f"{self.format} is not for a terminal; name a file with {option('output')}")
        render = (writer.render_in_colour if to_terminal and _wants_colour() else None) or writer.render
        size = sum(map(_file_size, sources))
        bar = nullcontext(lambda amount: None) if size < 4 * PIECE_SIZE or to_terminal else progress("Tagging", size)
        several = len(sources) > 1
        # The pool reads ahead, which would hold back an answer that someone waits for before writing more.
        live = STDIN in sources and (self.options.lines_stand_alone or sys.stdin.isatty())
        with shared_output(output, sources, "tagged") as (stream, failures), bar as advance:
            tasks_of = partial(self._tasks, render, advance, DocumentCounter(several), several, live)
            hold = several and output is not None
            results = run_tasks(sources, tasks_of, failures, map if live else parallel_map, hold)
            if writer.add_values:
                results = settled(results, writer.add_values, self.options.day_first)
            if live:
                results = _flushed(results, stream)
            if writer.write:
                writer.write(results, stream, several)
            else:
                stream.writelines(results)

    def _tasks(
        self,
        render: Render,
        advance: Callable[[float], None],
        documents: DocumentCounter,
        several: bool,
        live: bool,
        path: PathLike,
    ) -> Iterator[Task]:
        """Read and split a source here, and leave the tagging and rendering of its passages to any thread."""
        reading: dict[str, Any] = self.reading | {"lines": self.options.lines, "piece_size": self._piece_size()}
        with open_input(path, **reading) as (source, format):
            source.advance = advance
            documents.start_source()
            if several and (heading := self._writer.heading):
                yield heading(source.name).encode
            passages, render = self._read(source, format, render, several)
            is_typed = path == STDIN and sys.stdin.isatty()
            for task in prediction_tasks(self.model, passages, self.options, look_ahead=not is_typed):
                yield partial(self._rendered, task, render, documents.marks(task.passage.sentences), live)

    def _rendered(self, task: PredictionTask, render: Render, marks: DocumentMarks | None, live: bool) -> Any:
        tagged = Tagged(*task(), marks)
        add_values = self._writer.add_values
        if not (add_values and self.model.finds_spans):
            return render(tagged)
        if not live or self._writer.write:
            return Unsettled.of(render, tagged, marks and marks.numbers)
        # Someone waits for this answer, so each row or else each sentence stands alone.
        passage = tagged.passage
        documents = np.arange(len(passage.sentences)) if passage.rows is None else passage.rows
        return next(settled([Unsettled.of(render, tagged, documents)], add_values, self.options.day_first))

    def _read(self, source: Source, format: Format, render: Render, several: bool) -> tuple[Iterable[Passage], Render]:
        """Return a source's passages and how to render them. A file of tokens stays as it is in its own format."""
        if not format.read_tokens:
            return passages_of(source, format, self.model.tokenisation_for(self.options.rules)), render
        if (file := format.read_tokens(source)) is None:
            return [], render
        if file.format != self.format:
            return passages_of_tokens(file.sentences, source), render
        if self.options.marginals:
            remedy = f"use {option('format', 'jsonl')}"
            raise InputError(
                f"a column file that is kept has no place for {option('marginals')}; {remedy}", source.name
            )
        tokens = file.sentences.tokens  # The copy shows no offsets, so none are worked out.
        whole = Passage(file.sentences, tokens, tokens.starts, tokens.ends, source.name)
        return [whole], partial(_copy_with_tags, file, several)

    def _piece_size(self) -> int:
        """Return how many bytes to read at a time, which is fewer where each token brings many numbers."""
        numbers = len(self.model.labels) * self.options.marginals + self.options.n_best
        return PIECE_SIZE // (1 + numbers // 8)


def _file_size(source: PathLike) -> int:
    with suppress(OSError):  # It is reported when the file is opened.
        return 0 if source == STDIN or is_on_hub(source) else Path(source).stat().st_size
    return 0


def _flushed(results: Iterator[Any], stream: IO[bytes]) -> Iterator[Any]:
    """Yield the results, and send each one out before waiting for the next."""
    for result in results:
        yield result
        stream.flush()


def _copy_with_tags(file: TokenFile, several: bool, tagged: Tagged) -> bytes:
    """Return a file of tokens with its tags added. Among several files, each opens a document."""
    copy = file.with_tags(tagged.prediction.tags, tagged.prediction.tag_set)
    if not several:
        return copy
    if file.format == "conllu":
        mark = b"" if re.match(rb"\s*(#.*\n)*# *newdoc", copy) else b"# newdoc\n"
    else:
        mark = b"" if DOCUMENT_MARK.encode() in copy[:200] else f"{DOCUMENT_MARK}\n\n".encode()
    return mark + copy + b"\n" * (not copy.endswith(b"\n\n"))


def _wants_colour() -> bool:
    return not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
