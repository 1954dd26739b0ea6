"""brat's standoff files: NAME.ann has the spans of NAME.txt. See https://brat.nlplab.org/standoff.html."""

import codecs
import re
from itertools import pairwise
from pathlib import Path

from tagger.corpus.origin import Origin
from tagger.formats.annotated.character_spans import tokenise_examples
from tagger.formats.annotated.examples import Example, Span
from tagger.formats.base.format import Format
from tagger.formats.base.source import Source, open_source
from tagger.formats.base.token_table import TokenTable, check_token_column
from tagger.formats.splits import STANDOFF_SUFFIXES
from tagger.runtime import files
from tagger.runtime.errors import InputError

_TEXT_BOUND = re.compile(r"T\S*\s+(.+?) +(\d+ \d+(?: ?; ?\d+ \d+)*)(?:\s(.*))?")
_OTHER_KINDS = re.compile(r"[REAMN#*]\S*\s|\s*$")
"""These lines hold relations, events, attributes, normalisations, notes and equivalences."""


def _standoff_beside(source: Source) -> Path | None:
    beside = [source.path.with_suffix(suffix) for suffix in STANDOFF_SUFFIXES if source.path.suffix == ".txt"]
    return next(filter(Path.is_file, beside), None)


def _recognises(source: Source) -> bool:
    return bool(source.options.tokenised and (source.suffix in STANDOFF_SUFFIXES or _standoff_beside(source)))


def _read_corpus(source: Source) -> TokenTable:
    if standoff := _standoff_beside(source):
        with open_source(standoff, source.options, source.name.removesuffix(".txt") + standoff.suffix) as opened:
            return _read_corpus(opened)
    origin = Origin(source.name, "character spans (brat)")
    check_token_column("text", source)
    path = files.unpacked_name(source.path).with_suffix(".txt")
    if not path.is_file():
        raise InputError(f"brat's spans need their text, and there is no {path.name} beside them", source.name)
    with open_source(path, source.options) as beside:
        text = "".join(beside.pieces())
    spans = _parse_standoff(source.utf8.decode(), text, origin)
    if path.read_bytes().startswith(codecs.BOM_UTF8) and any(text[s.start - 1 : s.end - 1] == s.quote for s in spans):
        text = " " + text  # brat counts the byte order mark
    return tokenise_examples([Example(1, text, spans)], origin, source.options)


def _parse_standoff(standoff: str, text: str, origin: Origin) -> list[Span]:
    spans: list[Span] = []
    in_pieces = []
    quote_goes_on = False
    for line, row in enumerate(standoff.split("\n"), 1):
        if not (match := _TEXT_BOUND.fullmatch(row)):
            if not (quote_goes_on or _OTHER_KINDS.match(row)):
                raise origin.error(f"{row[:60]!r} is not a line of brat's, such as 'T1\\tPER 0 3\\tIvo'", line)
            continue
        label, places, quote = match.groups()
        pieces = sorted((int(start), int(end)) for start, end in re.findall(r"(\d+) (\d+)", places))
        start, end = pieces[0][0], pieces[-1][1]
        # brat breaks a span at each line end, whereas other programs write the line end into the quote.
        if quote_goes_on := len(pieces) == 1 and "\n" in text[start:end] and len(quote or "") < end - start - 1:
            spans.append(Span(start, end, label, line=line))
        elif all(
            after[0] - before[1] <= 1 or text[before[1] : after[0]].isspace() for before, after in pairwise(pieces)
        ):
            spans.append(Span(start, end, label, quote if len(pieces) == 1 else None, line=line))
        else:
            spans += [Span(*piece, label, line=line) for piece in pieces]
            in_pieces.append(line)
    origin.note("discontinuous spans, of which each piece is taken as a span", in_pieces)
    return spans


FORMAT = Format(recognises=_recognises, read_corpus=_read_corpus)
