"""The text itself with its entities or tags marked, for a terminal or a page."""

from collections.abc import Callable

import numpy as np

from tagger.data import render
from tagger.data.arrays import Array
from tagger.data.prediction import Prediction
from tagger.data.strings import Strings
from tagger.formats.base.listing import scored_spans
from tagger.formats.base.numbers import format_decimals
from tagger.formats.base.shown import as_shown
from tagger.formats.prose import pages
from tagger.text import Passage

CONTROL_PICTURES = {chr(code): chr(0x2400 + code) for code in range(32) if not chr(code).isspace()} | {"\x7f": "␡"}


def hues_of(prediction: Prediction) -> dict[str, int]:
    return pages.hues(prediction.tags.names if prediction.spans is None else prediction.spans.types)


def highlighted(
    passage: Passage, prediction: Prediction, mark: Callable[[str], tuple[str, str, str]], escapes: dict[str, str]
) -> Strings:
    """Return each sentence with `mark(label)` around every entity and its confidence, or else around every token."""
    offsets = passage.sentences.offsets
    written = as_shown(passage).written
    spans = scored_spans(prediction)
    firsts = np.searchsorted(spans.starts, offsets)
    opens, closes = written.starts[offsets[:-1]], written.ends[offsets[1:] - 1]
    starts, ends = written.starts[spans.starts], np.append(0, written.ends[spans.ends - 1])

    def text(starts: Array, ends: Array) -> Strings:
        return render.replace_ascii(Strings(written.data, starts, ends), escapes)

    marks = [mark(label) for label in spans.types]
    before, between, after = (render.choose([parts[i] for parts in marks], spans.type_ids) for i in range(3))
    leads = text(np.maximum(ends[:-1], np.repeat(opens, np.diff(firsts))), starts)
    marked = render.join(
        leads, before, text(starts, ends[1:]), between, format_decimals(prediction.confidences, 2), after
    )
    return render.join(render.join_rows(marked, firsts), text(np.maximum(ends[firsts[1:]], opens), closes))
