"""doccano's JSON lines for sequence labelling. It keeps any further keys, and exports them again."""

from tagger.data import render
from tagger.formats.base.format import Format, Tagged, Writer
from tagger.formats.base.numbers import format_integers
from tagger.formats.records.annotations import UNIT_KEY, UTF16
from tagger.formats.tools.tasks import Tasks


def doccano_lines(tasks: Tasks) -> bytes:
    """Return a line for each task. The editor counts UTF-16 units, and each line says so, for the way back."""
    starts, ends = tasks.bounds(utf16=True)
    spans = render.join("[", format_integers(starts), ", ", format_integers(ends), ", ", tasks.json_labels(), "]")
    return render.to_bytes(
        *('{"text": "', render.json_escaped(tasks.texts)),
        *('", "label": [', render.join_rows(spans, tasks.offsets, ", ")),
        *(f'], "{UNIT_KEY}": "{UTF16}", ', tasks.places, "}\n"),
    )


def _render(tagged: Tagged) -> bytes:
    return doccano_lines(Tasks.of(tagged.passage, tagged.prediction))


FORMAT = Format((".jsonl",), writer=Writer(_render))
