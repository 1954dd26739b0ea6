"""Arguments and options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

_CORPUS = "Reading a corpus"


class Decoder(StrEnum):
    viterbi = "viterbi"
    marginal = "marginal"


Model = Annotated[str, typer.Argument(metavar="MODEL", help="A model file, or a built-in model: en-ner, en-pos.")]
Corpus = Annotated[str, typer.Argument(metavar="CORPUS", help="A file, a folder, or hf:OWNER/NAME.")]
DecoderChoice = Annotated[Decoder, typer.Option(help="The likeliest sequence, or the most tokens right on average.")]
MinConfidence = Annotated[
    float | None,
    typer.Option(min=0, max=1, help="Choose entities by confidence: higher for precision, lower for recall."),
]
Beam = Annotated[float | None, typer.Option(min=0, help="Drop paths whose log score is this far behind the best.")]
BeamWidth = Annotated[int | None, typer.Option(min=1, help="Keep only this many paths at each token.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Html = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a self-contained report page.")]
Strict = Annotated[bool, typer.Option("--strict", help="Do not count entities whose tags are ill-formed.")]

Subset = Annotated[str | None, typer.Option(help="The hub corpus's subset.", rich_help_panel=_CORPUS)]
Split = Annotated[str | None, typer.Option(help="The split of a hub corpus or folder.", rich_help_panel=_CORPUS)]
Revision = Annotated[str | None, typer.Option(help="The hub corpus's branch or commit.", rich_help_panel=_CORPUS)]
TokenColumn = Annotated[str | None, typer.Option(help="A name, or a number from 1.", rich_help_panel=_CORPUS)]
TagColumn = Annotated[str | None, typer.Option(help="A name, or a number from 1.", rich_help_panel=_CORPUS)]
Encoding = Annotated[str | None, typer.Option(help="For files that are not UTF-8.", rich_help_panel=_CORPUS)]
Lang = Annotated[str, typer.Option(metavar="CODE", help="The language whose rules cut raw text into words.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Share the work among the workers of this Dask scheduler.")
]
