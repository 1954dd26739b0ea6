"""This module presents the chosen sentences to Python and to labelling tools."""

import json
from collections.abc import Sequence
from itertools import pairwise
from typing import IO, Any, NamedTuple, overload

from tagger.choices import LabellingTool
from tagger.data.arrays import Array
from tagger.formats.registry import output_format
from tagger.formats.tools.doccano import doccano_lines
from tagger.formats.tools.label_studio import label_studio_items, labelling_configuration, write_list
from tagger.formats.tools.tasks import Tasks
from tagger.runtime.errors import InputError, option
from tagger.runtime.files import PathLike, packed_write, suffix_of
from tagger.runtime.lazy import lazy


class Suggestion(NamedTuple):
    text: str
    spans: list[tuple[int, int, str]]
    """These are the model's entities, or else its tag for each token: start and end in `text`, and the label."""
    score: float
    """This is what it adds to the suggestions before it, for each token. Only the order means anything."""
    source: str
    start: int
    """Offsets count from the start of the source or, if that has rows, of the row."""
    end: int
    row: int | None = None
    """Rows count from 0, in a table or among the texts or sentences that were given."""
    fields: dict[str, Any] | None = None


class Suggestions(Sequence[Suggestion]):
    """The best suggestion comes first."""

    def __init__(self, tasks: Tasks, scores: Array) -> None:
        self._tasks = tasks
        self._scores = scores

    @property
    def labelling_configuration(self) -> str:
        """Return the XML that sets up a Label Studio project."""
        return labelling_configuration(self._tasks.labels)

    def write(self, output: PathLike, format: str | None = None) -> None:
        """Write `output` in the `format` "label-studio" or "doccano". By default only a .jsonl file is for doccano."""
        tool = tool_for(output, format)
        with packed_write(output) as stream:
            self.write_to(stream, tool)

    def write_to(self, stream: IO[bytes], format: str) -> None:
        """Write to a binary `stream` in the `format` "label-studio" or "doccano"."""
        if format == "doccano":
            stream.write(doccano_lines(self._tasks))
        else:
            write_list([label_studio_items(self._tasks)], stream)

    @lazy
    def _items(self) -> list[Suggestion]:
        tasks = self._tasks
        starts, ends = tasks.bounds()
        labels = [tasks.labels[type_id] for type_id in tasks.type_ids]
        spans = list(zip(starts.tolist(), ends.tolist(), labels, strict=True))
        rows = zip(tasks.texts.to_list(), pairwise(tasks.offsets), self._scores, tasks.places.to_list(), strict=True)
        return [
            Suggestion(text, spans[first:stop], float(score), **json.loads(f"{{{place}}}"))
            for text, (first, stop), score, place in rows
        ]

    def __len__(self) -> int:
        return len(self._scores)

    @overload
    def __getitem__(self, index: int) -> Suggestion: ...
    @overload
    def __getitem__(self, index: slice) -> list[Suggestion]: ...
    def __getitem__(self, index: int | slice) -> Suggestion | list[Suggestion]:
        return self._items[index]

    def __repr__(self) -> str:
        return f"<Suggestions: {len(self):,} sentences>"


def tool_for(output: PathLike, format: str | None) -> str:
    if format not in (None, *LabellingTool):
        raise InputError(f"{option('format')} is {' or '.join(LabellingTool)}, not {format!r}")
    if format is not None:
        return format
    if suffix_of(output) not in (".json", ".jsonl", ".ndjson"):
        output_format(output, LabellingTool)  # This refuses a name that promises another format.
    return "doccano" if suffix_of(output) in (".jsonl", ".ndjson") else "label-studio"
