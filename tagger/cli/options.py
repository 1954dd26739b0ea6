"""Several commands share these arguments and options."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from tagger.choices import Decoder, Lines, TokenisationKind

INPUT = "Reading the input"
DESCRIBED = "For llm:NAME and gliner:NAME"
_SEARCH = "Choosing tags"
_READING = {
    "subset": "The subset of a hub corpus, or a folder's subfolder.",
    "split": "The split of a hub corpus or folder.",
    "revision": "The hub corpus's branch or commit.",
    "token_column": "A name, or a number from 1.",
    "tag_column": "A name, or a number from 1.",
    "label_names": "The names of integer tags, from 0 on: O,B-PER,I-PER.",
    "sheet": "The name of a workbook's sheet.",
    "delimiter": "The character between a table's cells, or tab.",
    "header": "The number of the row that holds a table's headings, from 1, or none.",
    "encoding": "Of the input, if it is not UTF-8.",
    "offsets": "What spans' offsets count, such as characters, utf-16 or bytes,inclusive.",
}
_LOADING = {
    "describe": 'A TOML file with a line for each type to find: SKILL = "a tool or method".',
    "endpoint": "The URL of the LLM's server, which gets your text. Its key is read from OPENAI_API_KEY.",
    "examples": "A corpus, of which the LLM is shown a few sentences.",
}


Model = Annotated[
    str, typer.Argument(metavar="MODEL", help="A model or rules file, or a built-in: en-ner, en-pos, pii.")
]
Corpus = Annotated[str, typer.Argument(metavar="CORPUS", help="A file, a folder, or hf:OWNER/NAME.")]
DecoderChoice = Annotated[
    Decoder, typer.Option(help="The likeliest sequence, or the most tokens right on average.", rich_help_panel=_SEARCH)
]
MinConfidence = Annotated[
    float | None,
    typer.Option(metavar="T", min=0, max=1, help="Give the entities surer than T.", rich_help_panel=_SEARCH),
]
Beam = Annotated[
    float | None, typer.Option(min=0, help="Drop paths this far below the best, in log score.", rich_help_panel=_SEARCH)
]
BeamWidth = Annotated[
    int | None, typer.Option(min=1, help="Keep only this many paths at each token.", rich_help_panel=_SEARCH)
]
RulesFiles = Annotated[
    list[str] | None,
    typer.Option("--rules", metavar="FILE", help="Terms and patterns in TOML, or the built-in pii. Repeatable."),
]
IgnoreFile = Annotated[
    Path | None, typer.Option("--ignore", metavar="FILE", help="Terms that are never entities, one on each line.")
]
FileOrFolder = Annotated[
    str | None, typer.Option("--output", "-o", metavar="OUT", help="A file, or a folder as for --output-dir.")
]
LinesChoice = Annotated[
    Lines, typer.Option(help="Each line is a sentence, or lines only wrap paragraphs.", rich_help_panel=INPUT)
]
Tokenised = Annotated[
    bool | None,
    typer.Option("--tokenised/--raw", help="The input is CoNLL or CoNLL-U, or is running text.", rich_help_panel=INPUT),
]
_Column = Annotated[
    str | None,
    typer.Option("--column", "--token-column", help="Of the tokens, or of a table's texts.", rich_help_panel=INPUT),
]
_Sheet = Annotated[str | None, typer.Option(help=_READING["sheet"], rich_help_panel=INPUT)]
Encoding = Annotated[str | None, typer.Option(help=_READING["encoding"], rich_help_panel=INPUT)]
Delimiter = Annotated[str | None, typer.Option(metavar="CHAR", help=_READING["delimiter"], rich_help_panel=INPUT)]
Header = Annotated[str | None, typer.Option(metavar="ROW", help=_READING["header"], rich_help_panel=INPUT)]
HubPart = Annotated[str | None, typer.Option(help="Of a data set on the hub.", rich_help_panel=INPUT)]
Context = Annotated[bool, typer.Option(help="Let a name's other mentions nearby have a say in its type.")]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace even files in DIR that were edited, or not made from that input.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Html = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a self-contained report page.")]
Strict = Annotated[bool, typer.Option("--strict", help="Do not count entities whose tags are ill-formed.")]
Lang = Annotated[str | None, typer.Option(metavar="CODE", help="The language whose rules cut raw text into words.")]
Tokenisation = Annotated[
    TokenisationKind | None, typer.Option(metavar="KIND", help=f"How to cut raw text: {', '.join(TokenisationKind)}.")
]
Key = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A secret that gives a value the same placeholder everywhere.")
]
Port = Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="The port to listen on; 0 takes any free one.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Share the work among the workers of this Dask scheduler.")
]

Reading = dict[str, Any]
"""These are keywords for `tagger.read` or, under `reads_text`, for `tagger.suggest`."""
Loading = dict[str, Any]
"""These are keywords for `tagger.load`."""
Command = Callable[..., None]


def given(**values: Any) -> dict[str, Any]:
    """Return the values that the user gave, so that the library's own defaults hold for the rest."""
    return {name: value for name, value in values.items() if value is not None}


def _option_group(group: str, annotations: dict[str, Any]) -> Callable[[Command], Command]:
    """Return a decorator that gives a command these options. It gets their values as its parameter `group`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gathering(**values: Any) -> None:
            gathered = {name: values.pop(name) for name in annotations}
            command(**{group: gathered}, **values)

        parameters = [parameter for parameter in signature(command).parameters.values() if parameter.name != group]
        for name, option in annotations.items():
            parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=option))
        vars(gathering)["__signature__"] = signature(command).replace(parameters=parameters)
        return gathering

    return decorate


def _string_options(helps: dict[str, str], panel: str) -> dict[str, Any]:
    return {name: Annotated[str | None, typer.Option(help=help, rich_help_panel=panel)] for name, help in helps.items()}


_TEXT_OPTIONS = {"column": _Column, "encoding": Encoding, "sheet": _Sheet, "delimiter": Delimiter, "header": Header}
reads_text = _option_group("reading", _TEXT_OPTIONS)
reads_corpora = _option_group("reading", _string_options(_READING, "Reading a corpus"))
loads_models = _option_group("loading", _string_options(_LOADING, DESCRIBED))
