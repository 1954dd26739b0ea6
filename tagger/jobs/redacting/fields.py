"""Redacting batches of fields, whatever format they come from."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array, run_offsets
from tagger.data.strings import Strings
from tagger.formats.base.editor import FieldBatch, FieldKind
from tagger.jobs.redacting.checking import Values
from tagger.jobs.redacting.columns import Survey
from tagger.jobs.redacting.finding import Finder
from tagger.jobs.redacting.findings import Findings
from tagger.runtime.errors import InputError, option
from tagger.runtime.threads import parallel_map
from tagger.text import split_texts

_MOST_DIGITS = 15  # A float, which many programs take any number for, holds no more.
_SAMPLES, _SAMPLE_REACH = 64, 250  # Of a large batch, the language is judged by so many runs of about 500 bytes.


class RedactedBatch(NamedTuple):
    batch: FieldBatch
    findings: Findings
    removed: Values


@dataclass
class FieldRedactor:
    finder: Finder
    allow_foreign: bool = False

    def redact(self, batches: Iterable[FieldBatch], survey: Survey) -> Iterator[RedactedBatch]:
        """Yield each batch with what is found in it. `survey` is the finder's, of the whole file."""

        def redact_batch(batch: FieldBatch) -> RedactedBatch:
            if not self.allow_foreign:
                self._refuse_foreign_text(batch)
            findings = _with_whole_numbers(self.finder.find(batch, survey), batch)
            return RedactedBatch(batch, findings, Values.removed_by(findings.edits, findings.is_certain, batch))

        return parallel_map(redact_batch, batches)

    def _refuse_foreign_text(self, batch: FieldBatch) -> None:
        model = self.finder.model
        size = len(batch.texts.data)
        if size > 2 * _SAMPLES * _SAMPLE_REACH:
            batch = excerpts(batch, np.linspace(0, size - 1, _SAMPLES, dtype=np.int64), _SAMPLE_REACH)
        texts = batch.texts.take(batch.kinds == FieldKind.SHOWN)
        if len(texts) and (cause := model.foreign_language(split_texts(texts, model.tokenisation_).sentences)):
            raise InputError(f"{cause}. Names would be missed; to redact it even so, give {option('allow_foreign')}")


def _with_whole_numbers(findings: Findings, batch: FieldBatch) -> Findings:
    """Return the findings with one for each number, which replaces all of it by its placeholder's own number."""
    fields = batch.fields_at(findings.edits.starts)
    is_number = batch.kinds[fields] == FieldKind.NUMBER
    if not is_number.any():
        return findings
    is_kept = ~is_number | (np.diff(fields, prepend=-1) != 0)
    starts, ends, texts = findings.edits
    placeholders, numbers = texts.take(is_number).distinct()
    digits = Strings.from_list(text[:-1].split()[-1][:_MOST_DIGITS] for text in placeholders.to_list())
    choices = np.arange(len(texts))
    choices[is_number] = len(texts) + numbers
    edits = findings.edits._replace(
        starts=np.where(is_number, batch.texts.starts[fields], starts),
        ends=np.where(is_number, batch.texts.ends[fields], ends),
        texts=Strings.concat([texts, digits]).take(choices),
    )
    return findings._replace(
        edits=edits.take(is_kept),
        type_ids=findings.type_ids[is_kept],
        reason_ids=findings.reason_ids[is_kept],
        is_certain=findings.is_certain[is_kept],
    )


def excerpts(batch: FieldBatch, places: Array, reach: int) -> FieldBatch:
    """Return the parts of fields that lie within `reach` bytes of some places in the buffer, which are in order."""
    texts = batch.texts
    fields = batch.fields_at(places)
    is_in_field = (fields >= 0) & (places < np.append(texts.ends, 0)[fields])
    places, fields = places[is_in_field], fields[is_in_field]
    is_apart = (np.diff(fields, prepend=-1) != 0) | (np.diff(places, prepend=0) > 2 * reach)
    runs = run_offsets(np.cumsum(is_apart))
    fields = fields[runs[:-1]]
    starts = np.maximum(places[runs[:-1]] - reach, texts.starts[fields])
    ends = np.minimum(places[runs[1:] - 1] + reach, texts.ends[fields])
    # Decoding drops any part of a character at a cut.
    spans = zip(starts.tolist(), ends.tolist(), strict=True)
    parts = Strings.from_list(str(texts.data[start:end].data, "utf-8", "ignore") + "\n" for start, end in spans)
    parts = Strings(parts.data, parts.starts, parts.ends - 1)
    return FieldBatch(parts, batch.kinds[fields], batch.documents[fields], batch.columns[fields], batch.names)
