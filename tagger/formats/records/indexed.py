"""Records of tokens with spans that count those tokens, as in DocRED, SciERC and SpERT."""

from itertools import chain
from typing import Any

import numpy as np

from tagger.corpus.origin import Origin
from tagger.data.arrays import Array, offsets_of
from tagger.data.strings import Strings
from tagger.formats.annotated.examples import Span, differs_from_quote
from tagger.formats.base.columns import Column, find_column
from tagger.formats.base.source import ReadOptions
from tagger.formats.base.token_spans import named_types, span_column
from tagger.formats.base.token_table import TokenTable
from tagger.formats.records.annotations import reporting_malformed
from tagger.formats.records.span_fields import parse_spans
from tagger.runtime.errors import InputError, option


def parse_token_spans(
    records: list[dict[str, Any]], lines: Array, token_key: str, keys: list[str], origin: Origin, options: ReadOptions
) -> TokenTable:
    """Parse records that have a list of tokens, or one for each sentence, and spans in the fields `keys`."""
    words: list[str] = []
    lengths = []
    documents = []
    sentence_lines = []
    spans = []  # They count all the records' tokens, and `part` is where their own record ends.
    for number, (line, record) in enumerate(zip(lines.tolist(), records, strict=True)):
        with reporting_malformed(origin, line):
            tokens = record[token_key] or []
            is_document = bool(tokens) and isinstance(tokens[0], list)
            sentences = tokens if is_document else [tokens]
            firsts = (len(words) + offsets_of([len(sentence) for sentence in sentences])).tolist()
            for span in (span for key in keys for span in parse_spans(record.get(key) or [])):
                first = firsts[int(span.part or 0) if is_document else 0]
                if not 0 <= span.start <= span.end <= firsts[-1] - first:
                    raise origin.error(f"the span {span.start} to {span.end} is not among the tokens", line)
                spans.append(Span(first + span.start, first + span.end, span.label, span.quote, firsts[-1], line))
            "".join(chain(*sentences)).encode()  # This refuses all but whole strings.
            words += chain(*sentences)
            for sentence in filter(None, sentences):
                lengths.append(len(sentence))
                documents.append(number * is_document)
                sentence_lines.append(line)
    if not words:
        raise InputError("there are no tokens here", origin.name)
    if inclusive := _ends_are_inclusive(spans, words) if options.offsets is None else "inclusive" in options.offsets:
        origin.layout += ", with inclusive ends"
    for span in spans:
        if span.start == span.end + inclusive or span.end + inclusive > int(span.part or 0):
            message = (
                f"a span here ends unlike the others, or than {option('offsets')} says: on its last token, or after it"
            )
            raise origin.error(message, span.line or 0)
    token_lines = np.repeat(np.array(sentence_lines, np.int32), lengths)
    column = Column.of(token_key, Strings.from_list(words))
    find_column([column], options.token_column or token_key, origin.name)
    types = named_types([span.label for span in spans], options.label_names, origin)
    typed = [(span.start, span.end + inclusive, kind) for span, kind in zip(spans, types, strict=True)]
    layer = span_column(keys[0], typed, origin, token_lines)
    return TokenTable(
        origin, [column, layer], offsets_of(lengths), token_lines, column, [layer], documents=np.array(documents)
    )


def _ends_are_inclusive(spans: list[Span], words: list[str]) -> bool:
    """Judge by the quotes, or else by whether any span ends where it starts, as one of a single token then does."""
    quoted = [span for span in spans[:500] if span.quote]
    exclusive, inclusive = (
        sum(differs_from_quote("".join(words[s.start : s.end + more]), s.quote) for s in quoted) for more in (0, 1)
    )
    return inclusive < exclusive if inclusive != exclusive else any(span.start == span.end for span in spans)
