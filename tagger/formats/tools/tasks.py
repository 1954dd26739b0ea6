"""Sentences cut loose from their source, each with a model's spans for somebody to correct."""

from typing import NamedTuple

import numpy as np

from tagger.data import render
from tagger.data.arrays import Array, join_offsets, offsets_of, ranges, row_of
from tagger.data.prediction import Prediction
from tagger.data.strings import Strings
from tagger.formats.base.fields import RowPassage
from tagger.formats.base.listing import scored_spans
from tagger.formats.base.places import json_bounds, json_place
from tagger.formats.base.shown import as_shown
from tagger.text import Passage

# Browsers count line ends in more than one way, and the tools' databases refuse a NUL.
_ONE_LINE = dict.fromkeys("\0\n\v\f\r", " ")


class Tasks(NamedTuple):
    """Each sentence is one task. Where tags are not spans, every token is a span."""

    labels: list[str]
    texts: Strings
    places: Strings
    """Each is part of a JSON object, with the source, the row, the offsets and the row's other fields."""
    offsets: Array
    """Task i has the spans `offsets[i]:offsets[i + 1]`."""
    starts: Array
    """These (spans,) count bytes from the start of the task's text."""
    ends: Array
    type_ids: Array
    confidences: Array

    @staticmethod
    def of(passage: Passage, prediction: Prediction, which: Array | slice = slice(None)) -> "Tasks":
        """Make a task of each of the sentences `which`."""
        firsts = passage.sentences.offsets[:-1][which]
        stops = passage.sentences.offsets[1:][which]
        shown = as_shown(passage)
        texts = shown.texts(firsts, stops)
        spans = scored_spans(prediction)
        own, offsets = ranges(np.searchsorted(spans.starts, firsts), np.searchsorted(spans.starts, stops))
        origins = texts.starts[row_of(offsets)]

        place = [*json_place(passage, which), ", ", *json_bounds(passage, firsts, stops)]
        if isinstance(passage, RowPassage):
            place += [', "fields": ', passage.fields.as_json().take(passage.field_rows[which])]
        return Tasks(
            spans.types,
            render.replace_ascii(Strings.from_packed(*texts.packed()), _ONE_LINE),
            render.join(*place),
            offsets,
            shown.written.starts[spans.starts[own]] - origins,
            shown.written.ends[spans.ends[own] - 1] - origins,
            spans.type_ids[own],
            prediction.confidences[own],
        )

    @staticmethod
    def concat(parts: "list[Tasks]") -> "Tasks":
        labels, texts, places, offsets, *of_spans = map(list, zip(*parts, strict=True))
        of_tasks = Strings.concat(texts), Strings.concat(places), join_offsets(offsets)
        return Tasks(labels[0], *of_tasks, *map(np.concatenate, of_spans))

    def take(self, which: Array) -> "Tasks":
        own, offsets = ranges(self.offsets[which], self.offsets[which + 1])
        of_spans = self.starts[own], self.ends[own], self.type_ids[own], self.confidences[own]
        return Tasks(self.labels, self.texts.take(which), self.places.take(which), offsets, *of_spans)

    def quotes(self) -> Strings:
        """Return the text under each span."""
        origins = self.texts.starts[row_of(self.offsets)]
        return Strings(self.texts.data, origins + self.starts, origins + self.ends)

    def json_labels(self) -> Strings:
        return render.json_strings(Strings.from_list(self.labels)).take(self.type_ids)

    def bounds(self, utf16: bool = False) -> tuple[Array, Array]:
        """Return where each span starts and ends in its text, in code points or in UTF-16 units."""
        data = self.texts.data
        if data.max(initial=0) < 0x80:
            return self.starts, self.ends
        units = offsets_of((data & 0xC0 != 0x80).view(np.uint8) + (utf16 & (data >= 0xF0)))
        origins = self.texts.starts[row_of(self.offsets)]
        return units[origins + self.starts] - units[origins], units[origins + self.ends] - units[origins]
