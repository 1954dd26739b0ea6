"""Label Studio's JSON list of tasks with predictions. Its offsets count code points."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from html import escape
from typing import IO

import numpy as np

from tagger.data import render
from tagger.data.arrays import row_of
from tagger.formats.base.format import Format, Tagged, Writer
from tagger.formats.base.numbers import format_decimals, format_integers
from tagger.formats.tools.tasks import Tasks
from tagger.runtime.notices import log

_SEPARATOR = ",\n"


def labelling_configuration(labels: Iterable[str]) -> str:
    """Return the XML that a project needs in order to show the predictions, which name its two elements."""
    choices = "".join(f'    <Label value="{escape(label)}"/>\n' for label in labels)
    control = f'  <Labels name="label" toName="text">\n{choices}  </Labels>\n'
    return f'<View>\n{control}  <Text name="text" value="$text"/>\n</View>'


def tell_configuration(configuration: str) -> None:
    log.info("In Label Studio, paste this under Settings > Labeling Interface > Code:\n%s", configuration)


def label_studio_items(tasks: Tasks) -> bytes:
    """Return the tasks as JSON, each after a separator. A task's score is that of its least sure span, or 1."""
    starts, ends = tasks.bounds()
    results = render.join(
        *('{"id": "r', render.positions(tasks.offsets), '", "from_name": "label", "to_name": "text", "type": "labels"'),
        *(', "score": ', format_decimals(tasks.confidences, 4)),
        *(', "value": {"start": ', format_integers(starts), ', "end": ', format_integers(ends)),
        *(', "text": "', render.json_escaped(tasks.quotes()), '", "labels": [', tasks.json_labels(), "]}}"),
    )
    scores = np.ones(len(tasks.texts))
    np.minimum.at(scores, row_of(tasks.offsets), tasks.confidences)
    return render.to_bytes(
        *(_SEPARATOR + '{"data": {"text": "', render.json_escaped(tasks.texts), '", ', tasks.places),
        *('}, "predictions": [{"model_version": "seqtagger", "score": ', format_decimals(scores, 4)),
        *(', "result": [', render.join_rows(results, tasks.offsets, ", "), "]}]}"),
    )


def write_list(parts: Iterable[bytes], stream: IO[bytes]) -> None:
    """Write the results of `label_studio_items` as one JSON list."""
    filled = filter(None, parts)
    stream.write(b"[\n" + next(filled, b"")[len(_SEPARATOR) :])
    stream.writelines(filled)
    stream.write(b"\n]\n")


def _render(tagged: Tagged) -> tuple[list[str], bytes]:
    tasks = Tasks.of(tagged.passage, tagged.prediction)
    return tasks.labels, label_studio_items(tasks)


_tell_once = lru_cache(1)(tell_configuration)  # not again for each file of a folder


def _write(rendered: Iterator[tuple[list[str], bytes]], stream: IO[bytes], several: bool) -> None:
    def parts() -> Iterator[bytes]:
        for labels, items in rendered:
            _tell_once(labelling_configuration(labels))
            yield items

    write_list(parts(), stream)


FORMAT = Format((".json",), writer=Writer(_render, write=_write))
