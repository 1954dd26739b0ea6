import sys
from typing import Annotated

import typer

from tagger.choices import LabellingTool, Lines
from tagger.cli import options
from tagger.cli.outputs import model_files
from tagger.runtime.files import check_output
from tagger.runtime.notices import log

EXAMPLE = "tagger suggest ner.model notes/ -n 200 -o tasks.json"


@options.reads_text
@options.loads_models
def suggest_command(
    loading: options.Loading,
    reading: options.Reading,
    model: options.Model,
    files: Annotated[list[str], typer.Argument(metavar="FILE", help="The pool: anything that can be tagged.")],
    n: Annotated[int, typer.Option("-n", metavar="N", min=1, help="How many sentences to choose.")] = 100,
    output: Annotated[str, typer.Option("--output", "-o", metavar="OUT", help="By default, standard output.")] = "-",
    format: Annotated[
        LabellingTool | None, typer.Option(help="By default doccano for a .jsonl file, and else label-studio.")
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Choose nothing like its sentences. May be repeated.")
    ] = None,
    lines: options.LinesChoice = Lines.auto,
    tokenised: options.Tokenised = None,
) -> None:
    """Choose the sentences most worth labelling, and write them with the model's tags for a labelling tool."""
    from tagger.formats.tools.label_studio import tell_configuration
    from tagger.jobs.sources import expand_folders
    from tagger.jobs.suggesting.job import suggest
    from tagger.jobs.suggesting.suggestions import tool_for
    from tagger.models.loading import load

    tool = tool_for(output, format and format.value)
    if output != "-":
        check_output(output, [*model_files(model, **loading), *expand_folders([*files, *(exclude or [])])])
    tagger = load(model, **loading)
    chosen = suggest(tagger, files, n, exclude=exclude or (), lines=lines.value, tokenised=tokenised, **reading)
    if output == "-":
        chosen.write_to(sys.stdout.buffer, tool)
    else:
        chosen.write(output, tool)
        log.info("Wrote %s sentence(s) to %s, the most useful first.", f"{len(chosen):,}", output)
    if tool == "label-studio":
        tell_configuration(chosen.labelling_configuration)
