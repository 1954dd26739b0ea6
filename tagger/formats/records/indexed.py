"""Records of tokens with spans that count those tokens, as in DocRED, SciERC and SpERT."""

from itertools import chain
from typing import Any

import numpy as np

from tagger.corpus.origin import Origin
from tagger.data.arrays import Array, offsets_of
from tagger.data.strings import Strings
from tagger.formats.annotated.examples import Mark, misquotes
from tagger.formats.base.columns import Column
from tagger.formats.base.source import ReadOptions
from tagger.formats.base.token_spans import named_types, span_column
from tagger.formats.base.token_table import TokenTable
from tagger.formats.records.annotations import expecting_spans
from tagger.formats.records.marks import marks_in
from tagger.runtime.errors import InputError


def parse_token_spans(
    records: list[dict[str, Any]], lines: Array, token_key: str, keys: list[str], origin: Origin, options: ReadOptions
) -> TokenTable:
    """A record has a list of tokens, or is a document with one for each sentence. `keys` are the fields of spans."""
    words: list[str] = []
    lengths = []
    documents = []
    sentence_lines = []
    marks = []  # with flat positions, and with their record's end as their part
    at = [0]
    with expecting_spans(origin, at):
        for number, (at[0], record) in enumerate(zip(lines.tolist(), records, strict=True)):
            tokens = record[token_key] or []
            is_document = bool(tokens) and isinstance(tokens[0], list)
            sentences = tokens if is_document else [tokens]
            firsts = (len(words) + offsets_of([len(sentence) for sentence in sentences])).tolist()
            for mark in (mark for key in keys for mark in marks_in(record.get(key) or [])):
                first = firsts[int(mark.part or 0) if is_document else 0]
                if not 0 <= mark.start <= mark.end <= firsts[-1] - first:
                    raise origin.error(f"the span {mark.start} to {mark.end} is not among the tokens", at[0])
                marks.append(Mark(first + mark.start, first + mark.end, mark.label, mark.quote, firsts[-1], at[0]))
            "".join(chain(*sentences)).encode()  # refuses all but whole strings
            words += chain(*sentences)
            for sentence in filter(None, sentences):
                lengths.append(len(sentence))
                documents.append(number * is_document)
                sentence_lines.append(at[0])
    if not words:
        raise InputError("there are no tokens here", origin.name)
    if inclusive := _ends_are_inclusive(marks, words):
        origin.layout += ", with inclusive ends"
    for mark in marks:
        if mark.start == mark.end + inclusive or mark.end + inclusive > int(mark.part or 0):
            message = "a span here ends unlike the others: on its last token, or after it"
            raise origin.error(message, mark.line or 0)
    token_lines = np.repeat(np.array(sentence_lines, np.int32), lengths)
    column = Column(token_key, Strings.from_list(words).take, len(words))
    types = named_types([mark.label for mark in marks], options.label_names, origin)
    spans = [(mark.start, mark.end + inclusive, kind) for mark, kind in zip(marks, types, strict=True)]
    layer = span_column(keys[0], spans, origin, token_lines)
    return TokenTable(
        origin, [column, layer], offsets_of(lengths), token_lines, column, [layer], documents=np.array(documents)
    )


def _ends_are_inclusive(marks: list[Mark], words: list[str]) -> bool:
    """Quotes tell, or else the spans of one token do: they end where they start."""
    quoted = [mark for mark in marks[:500] if mark.quote]
    exclusive, inclusive = (
        sum(misquotes(mark.quote, "".join(words[mark.start : mark.end + more])) for mark in quoted) for more in (0, 1)
    )
    return inclusive < exclusive if inclusive != exclusive else any(mark.start == mark.end for mark in marks)
