"""brat's standoff files: NAME.ann has the spans of NAME.txt. See https://brat.nlplab.org/standoff.html."""

import codecs
import re
from itertools import pairwise
from pathlib import Path

from tagger.corpus.origin import Origin
from tagger.formats.annotated.character_spans import tokenise_examples
from tagger.formats.annotated.examples import Example, Mark
from tagger.formats.base.format import Format
from tagger.formats.base.source import Source, open_source
from tagger.formats.base.token_table import TokenTable
from tagger.formats.splits import STANDOFF_SUFFIXES
from tagger.runtime import files
from tagger.runtime.errors import InputError

_SPAN = re.compile(r"T\S*\s+(.+?) +(\d+ \d+(?: ?; ?\d+ \d+)*)(?:\s(.*))?")
_OTHER_KINDS = re.compile(r"[REAMN#*]\S*\s|\s*$")
"""Relations, events, attributes, normalisations, notes and equivalences."""


def _standoff_beside(source: Source) -> Path | None:
    beside = [source.path.with_suffix(suffix) for suffix in STANDOFF_SUFFIXES if source.path.suffix == ".txt"]
    return next(filter(Path.is_file, beside), None)


def _recognises(source: Source) -> bool:
    return bool(source.options.tokenised and (source.suffix in STANDOFF_SUFFIXES or _standoff_beside(source)))


def _read_corpus(source: Source) -> TokenTable:
    if standoff := _standoff_beside(source):
        with open_source(standoff, source.options, source.name.removesuffix(".txt") + standoff.suffix) as spans:
            return _read_corpus(spans)
    origin = Origin(source.name, "character spans (brat)")
    path = files.unpacked_name(source.path).with_suffix(".txt")
    if not path.is_file():
        raise InputError(f"brat's spans need their text, and there is no {path.name} beside them", source.name)
    with open_source(path, source.options) as beside:
        text = "".join(beside.pieces())
    marks = _marks(source.utf8.decode(), text, origin)
    if path.read_bytes().startswith(codecs.BOM_UTF8) and any(text[m.start - 1 : m.end - 1] == m.quote for m in marks):
        text = " " + text  # brat counts the byte order mark
    return tokenise_examples([Example(1, text, marks)], origin, source.options)


def _marks(standoff: str, text: str, origin: Origin) -> list[Mark]:
    marks: list[Mark] = []
    in_pieces = []
    quote_goes_on = False
    for line, row in enumerate(standoff.split("\n"), 1):
        if not (match := _SPAN.fullmatch(row)):
            if not (quote_goes_on or _OTHER_KINDS.match(row)):
                raise origin.error(f"{row[:60]!r} is not a line of brat's, such as 'T1\\tPER 0 3\\tIvo'", line)
            continue
        label, places, quote = match.groups()
        pieces = sorted((int(start), int(end)) for start, end in re.findall(r"(\d+) (\d+)", places))
        start, end = pieces[0][0], pieces[-1][1]
        # brat breaks a span at each line end, whereas other programs write the line end into the quote.
        if quote_goes_on := len(pieces) == 1 and "\n" in text[start:end] and len(quote or "") < end - start - 1:
            marks.append(Mark(start, end, label, line=line))
        elif all(
            after[0] - before[1] <= 1 or text[before[1] : after[0]].isspace() for before, after in pairwise(pieces)
        ):
            marks.append(Mark(start, end, label, quote if len(pieces) == 1 else None, line=line))
        else:
            marks += [Mark(*piece, label, line=line) for piece in pieces]
            in_pieces.append(line)
    origin.note("discontinuous spans, of which each piece is taken as a span", in_pieces)
    return marks


FORMAT = Format(recognises=_recognises, read_corpus=_read_corpus)
