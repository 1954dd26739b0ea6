"""Redacting batches of fields, whatever format they come from."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array, run_offsets
from tagger.data.strings import Strings
from tagger.formats.base.editor import FieldBatch, FieldKind
from tagger.formats.base.edits import Edits
from tagger.jobs.redacting.candidates import take_fields
from tagger.jobs.redacting.checking import Values
from tagger.jobs.redacting.columns import Survey
from tagger.jobs.redacting.finding import Finder, Findings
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
            findings = self.finder.find(batch, survey)
            findings = findings._replace(edits=_with_digits_for_numbers(findings.edits, batch))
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


def _with_digits_for_numbers(edits: Edits, batch: FieldBatch) -> Edits:
    """Return the edits with each number replaced by its placeholder's own number, so that it keeps its type."""
    is_number = batch.kinds[batch.fields_at(edits.starts)] == FieldKind.NUMBER
    placeholders, numbers = edits.texts.take(is_number).distinct()
    digits = Strings.from_list(text[:-1].split()[-1][:_MOST_DIGITS] for text in placeholders.to_list())
    choices = np.arange(len(is_number))
    choices[is_number] = len(is_number) + numbers
    return edits._replace(texts=Strings.concat([edits.texts, digits]).take(choices))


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
    return replace(take_fields(batch, fields), texts=parts)
