"""Plain running text, which is what any file is that no other format recognises."""

import re
from collections.abc import Iterator
from functools import partial
from typing import IO

import numpy as np

from tagger.data import render
from tagger.data.strings import Strings
from tagger.formats.base.editor import FieldBatch
from tagger.formats.base.edits import Edits
from tagger.formats.base.foreign import encoded_format
from tagger.formats.base.format import Format, Tagged, Writer
from tagger.formats.base.numbers import format_distributions, format_probabilities
from tagger.formats.base.source import Source
from tagger.formats.prose.highlights import CONTROL_PICTURES, highlighted, hues_of
from tagger.runtime.errors import InputError, option
from tagger.runtime.notices import printable
from tagger.text import Passage, Tokenisation, split_stream

_END = "\0"  # It stands for the end of an output line while the text's own line breaks become spaces.
_ONE_LINE = bytes.maketrans(b"\0\t\n\v\f\r\x1c\x1d\x1e\x1f", b"\n" + b" " * 9)
_COLOURS = (31, 33, 32, 36, 34, 35)  # These are the terminal's own, in order of hue.


class TextEditor:
    """A file is one field, since its last line may name somebody whom its first line mentions."""

    def read(self, source: Source) -> Iterator[FieldBatch]:
        text = source.as_written()
        yield FieldBatch.of_texts(Strings.from_packed(text, np.array([0, len(text)])))

    def write(self, edited: Iterator[tuple[FieldBatch, Edits]], source: Source, output: IO[bytes]) -> None:
        source.write_back((edits.apply(batch.texts.data) for batch, edits in edited), output)


def _editor(source: Source) -> TextEditor:
    if source.options.tokenised is None and (what := encoded_format(source.suffix, source.head, in_part=True)):
        remedy = f"if it is plain text, say {option('format', 'text')}"
        raise InputError(f"this is {what}, which may spell a name in ways that are not searched; {remedy}", source.name)
    return TextEditor()


def _read_text(source: Source, tokenisation: Tokenisation) -> Iterator[Passage]:
    if source.options.tokenised is None and (what := encoded_format(source.suffix, source.head)):
        remedy = "save it as plain text, or take it as it is with --raw"
        raise InputError(f"this is {what}, whose text is encoded; {remedy}", source.name)
    return split_stream(source.pieces(), tokenisation, source.name, source.options.lines)


def _render(tagged: Tagged, colour: bool = False) -> bytes:
    """Return a sentence a line, with `[Porto LOC 0.98]` for an entity, or `flew/VERB` for a tag."""
    passage, prediction, _ = tagged
    offsets = passage.sentences.offsets
    names = [*map(printable, prediction.tags.names)]
    hues = hues_of(prediction)
    tokens = render.replace_ascii(passage.words.tokens, CONTROL_PICTURES)

    def paint(label: str) -> tuple[str, str]:
        return (f"\x1b[1;{_COLOURS[(hues[label] + 30) // 60 % 6]}m", "\x1b[0m") if colour else ("", "")

    def brackets(label: str) -> tuple[str, str, str]:
        on, off = paint(label)
        return f"{on}[", f" {printable(label)} ", f"]{off}"

    parts: list[Strings | str]
    if prediction.spans is None:
        tags = render.choose(
            [f"/{printable(name)}".join(paint(name)) for name in prediction.tags.names], prediction.tags.ids
        )
        parts = [render.join_rows(render.join(tokens, tags), offsets, " "), _END]
    else:
        parts = [highlighted(passage, prediction, brackets, CONTROL_PICTURES), _END]
    if (best := prediction.alternatives) is not None:
        paths = render.join_rows(render.choose(names, best.tags.ids), best.tags.offsets, " ")
        parts += [
            render.join_rows(
                render.join("  ", format_probabilities(best.probabilities), "  ", paths, _END), best.offsets
            )
        ]
    if prediction.marginals is not None:
        shares = format_distributions(prediction.marginals, [f"{name}=" for name in names], " ")
        parts += [render.join_rows(render.join("  ", tokens, "  ", shares, _END), offsets)]
    text = render.to_bytes(*parts).replace(b"\r\n", b" ").translate(_ONE_LINE)
    return re.sub(rb"\xc2[\x80-\x9f]", b" ", text)  # Some terminals obey these C1 controls.


FORMAT = Format(
    (".txt",),
    recognises=lambda source: True,
    read_text=_read_text,
    editor=_editor,
    writer=Writer(
        _render,
        render_in_colour=partial(_render, colour=True),
        extras=("marginals", "n_best"),
        heading=lambda source: f"==> {printable(source)} <==\n",
    ),
)
