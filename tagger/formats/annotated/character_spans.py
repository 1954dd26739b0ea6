"""Texts with character spans, as sentences of tagged tokens."""

import numpy as np

from tagger.corpus.origin import Origin
from tagger.corpus.schemes import are_parts_of_speech
from tagger.data import render
from tagger.data.arrays import Array, offsets_of
from tagger.data.spans import Spans
from tagger.data.strings import Strings
from tagger.data.tag_set import OUTSIDE, TagSet
from tagger.data.tags import UNLABELLED
from tagger.formats.annotated.examples import Example, Span
from tagger.formats.annotated.offsets import to_python_offsets
from tagger.formats.base.columns import Column
from tagger.formats.base.plausibility import UNSPACED_SCRIPTS
from tagger.formats.base.source import PIECE_SIZE, ReadOptions
from tagger.formats.base.token_spans import named_types
from tagger.formats.base.token_table import NoSpans, TokenTable
from tagger.text import Tokenisation, split_rows


def tokenise_examples(examples: list[Example], origin: Origin, options: ReadOptions, name: str = "spans") -> TokenTable:
    """Cut texts into sentences and tokens, and turn their spans into a column of tags with the given name."""
    examples = _usable_examples(to_python_offsets(examples, options.offsets, origin), origin)
    # One run of offsets serves all the examples. The space keeps the end of each from being the start of the next.
    text = "".join(example.text + " " for example in examples)
    shifts = offsets_of([len(example.text) + 1 for example in examples])
    numbers = np.array([example.line for example in examples], np.int32)

    def lines_at(points: Array) -> Array:
        return numbers[np.searchsorted(shifts, points, "right") - 1]

    span_starts, span_ends = _joined_bounds([example.spans for example in examples], shifts)
    starts, ends, sentence_starts = _tokenise(text, examples, shifts, options.lang)
    if not len(starts):
        raise NoSpans("there is no text here", origin.name)
    cuts = np.union1d(span_starts, span_ends)
    holder = np.maximum(np.searchsorted(starts, cuts, "right") - 1, 0)
    cuts = cuts[(starts[holder] < cuts) & (cuts < ends[holder])]
    origin.note("tokens split where a span starts or ends inside them", lines_at(cuts))
    starts, ends = np.sort(np.append(starts, cuts)), np.sort(np.append(ends, cuts))

    labels = named_types([span.label for example in examples for span in example.spans], options.label_names, origin)
    types, kinds = np.unique(labels, return_inverse=True)
    spans = Spans(
        types.tolist(), np.searchsorted(starts, span_starts), np.searchsorted(ends, span_ends, "right"), kinds
    )
    origin.note("spans without a token, left out", lines_at(span_starts[spans.ends <= spans.starts]))
    tags = spans.take(spans.ends > spans.starts).to_tags(np.array([0, len(starts)]))
    firsts = np.searchsorted(starts, sentence_starts)
    firsts = firsts[~TagSet.is_inside(tags.ids[firsts])]  # no sentence starts inside a span
    names, ids = tags.names, tags.ids
    if 2 * np.count_nonzero(ids) > len(ids) and are_parts_of_speech(spans.types):  # each span is a token with its tag
        opens = np.flatnonzero(~TagSet.is_inside(ids))
        starts, ends = starts[opens], ends[np.append(opens[1:], len(ids)) - 1]
        firsts = np.searchsorted(opens, firsts)
        names, ids = spans.types, TagSet.type_of(ids[opens])
    elif not all(example.is_complete for example in examples):
        is_complete = np.array([example.is_complete for example in examples])
        ids = np.where(is_complete[np.searchsorted(shifts, starts, "right") - 1] | (ids != OUTSIDE), ids, UNLABELLED)
    offsets = np.append(firsts, len(starts))

    data = np.frombuffer(text.encode(), np.uint8)
    bytes_before = np.flatnonzero(data & 0xC0 != 0x80)
    tokens = Strings(data, bytes_before[starts], bytes_before[ends])
    texts = Strings(data, tokens.starts[firsts], tokens.ends[offsets[1:] - 1])
    words = Column.of("text", tokens)
    layer = Column.of(name, render.choose([*names, "_"], ids))
    documents = np.searchsorted(shifts, starts[firsts], "right") - 1
    paragraphs = np.flatnonzero(np.diff(documents, prepend=-1))
    return TokenTable(
        origin, [words, layer], offsets, lines_at(starts), words, [layer], texts, paragraphs, documents=documents
    )


def _joined_bounds(spans: list[list[Span]], shifts: Array) -> tuple[Array, Array]:
    """Return where the spans of all examples start and end in the joined text."""
    bounds = np.array([span[:2] for own in spans for span in own], np.int64).reshape(-1, 2)
    shift = np.repeat(shifts[:-1], [len(own) for own in spans])
    return bounds[:, 0] + shift, bounds[:, 1] + shift


def _tokenise(text: str, examples: list[Example], shifts: Array, lang: str) -> tuple[Array, Array, Array]:
    """Return where tokens start and end, and where sentences start. The tool's own are kept if all texts have them."""
    if all(example.tokens for example in examples):
        own = [[token for token in e.tokens if e.text[token.start : token.end].strip()] for e in examples]
        starts, ends = _joined_bounds(own, shifts)
        if len(starts) and (ends[:-1] <= starts[1:]).all():
            return starts, ends, starts[np.unique(offsets_of([len(tokens) for tokens in own]))[:-1]]
    sample = text[:: len(text) // 5000 | 1]
    kind = "characters-no-spaces" if 3 * len(UNSPACED_SCRIPTS.findall(sample)) > len(sample) else "words"
    found = [np.empty((2, 0), np.int64)]
    sentence_starts = [np.empty(0, np.int64)]
    for passage in split_rows(
        [example.text for example in examples], 0, Tokenisation(kind, lang), "", "auto", PIECE_SIZE
    ):
        offsets = passage.sentences.offsets
        found.append(np.stack([passage.starts, passage.ends]) + np.repeat(shifts[passage.rows], np.diff(offsets)))
        sentence_starts.append(found[-1][0, offsets[:-1]])
    starts, ends = np.concatenate(found, axis=1)
    return starts, ends, np.concatenate(sentence_starts)


def _usable_examples(examples: list[Example], origin: Origin) -> list[Example]:
    """Return the examples whose spans meet their quotes. Of overlapping spans, the first and longest stays."""
    kept = []
    overlapping = []
    misquoted = []
    origin.note("examples without text, left out", [example.line for example in examples if not example.text.strip()])
    for line, text, spans, tokens, is_complete, _ in (example for example in examples if example.text.strip()):
        for span in (*spans, *tokens):
            if not 0 <= span.start <= span.end <= len(text):
                message = f"the span {span.start} to {span.end} is not in the text of {len(text)} characters"
                raise origin.error(message, span.line or line)
        if wrong := next((span for span in spans if span.misses_quote(text)), None):
            misquoted.append(wrong.line or line)
            continue
        outer: list[Span] = []
        for span in sorted(spans, key=lambda span: (span.start, -span.end)):
            if not outer or span.start >= outer[-1].end:
                outer.append(span)
            elif span[:3] != outer[-1][:3]:
                overlapping.append(span.line or line)
        own_tokens = [] if any(token.misses_quote(text) for token in tokens) else tokens
        kept.append(Example(line, text, outer, own_tokens, is_complete))
    if misquoted and not kept:
        raise origin.error(
            "a span's offsets do not point at the text that it quotes; was the text changed?", misquoted[0]
        )
    if not kept:
        raise NoSpans("there is no text here", origin.name)
    origin.note("spans that overlap an earlier or longer one, left out", overlapping)
    origin.note("examples in which a span's offsets do not point at its text, left out", misquoted)
    return kept
