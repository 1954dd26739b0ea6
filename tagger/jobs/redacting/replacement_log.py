"""The list of replacements, with the place, type and reason of each, and never its value."""

import csv
import io
import json
from collections.abc import Iterable
from typing import IO

import numpy as np

from tagger.data.strings import Strings
from tagger.formats.base.editor import FieldBatch, FieldKind
from tagger.formats.base.fields import INSIDE
from tagger.jobs.redacting.candidates import Reason
from tagger.jobs.redacting.finding import Findings

COLUMNS = ("source", "row", "field", "start", "end", "type", "reason", "placeholder")


class ReplacementLog:
    """A log writes one source's replacements as JSON lines, or as the rows of a CSV."""

    def __init__(self, stream: IO[bytes], source: str, is_csv: bool) -> None:
        self._stream = stream
        self._source = source
        self._is_csv = is_csv
        self._redacted_keys: dict[str, str] = {}

    def add(self, batch: FieldBatch, findings: Findings) -> None:
        edits = findings.edits
        fields = batch.fields_at(edits.starts)
        is_heading = np.isin(batch.texts.take(fields).keys(), Strings.from_list(batch.names).keys())
        keys = batch.texts.take(np.unique(fields[is_heading | (batch.kinds[fields] == FieldKind.KEY)]))
        self._redacted_keys |= zip(map(str.strip, keys.to_list()), edits.apply_to(keys).to_list(), strict=True)
        names = [".".join(map(self._redacted, name.split(INSIDE))) for name in batch.names]
        starts, ends = batch.offsets(edits)
        rows = zip(
            [self._source] * len(fields),
            [None if row < 0 else row for row in batch.row_numbers(fields).tolist()],
            [names[column] for column in batch.columns[fields].tolist()],
            starts.tolist(),
            ends.tolist(),
            [findings.types[type_id] for type_id in findings.type_ids.tolist()],
            [Reason(reason).name.lower() for reason in findings.reasons.tolist()],
            edits.texts.to_list(),
            strict=True,
        )
        self._stream.write(csv_lines(rows) if self._is_csv else _json_lines(rows))

    def _redacted(self, name: str) -> str:
        """Return a field's name as the output has it, since a key or a heading may itself be somebody's name."""
        name = name.strip()
        numbered = name.rpartition("_")[0]  # A table's second "Novak" is named "Novak_2".
        return self._redacted_keys.get(name) or self._redacted_keys.get(numbered) or name


def csv_lines(rows: Iterable[Iterable[object]]) -> bytes:
    """Return rows as CSV, with an apostrophe before each text that a spreadsheet would run as a formula."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell for cell in row]
        for row in rows
    )
    return text.getvalue().encode()


def _json_lines(rows: Iterable[Iterable[object]]) -> bytes:
    return "".join(json.dumps(dict(zip(COLUMNS, row, strict=True)), ensure_ascii=False) + "\n" for row in rows).encode()
