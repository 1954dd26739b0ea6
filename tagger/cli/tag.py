from pathlib import Path
from typing import Annotated

import typer

from tagger.choices import Decoder, Lines, OutputFormat
from tagger.cli import options
from tagger.cli.outputs import model_files, output_folder
from tagger.runtime.errors import InputError, as_flags
from tagger.runtime.files import check_output

EXAMPLE = "tagger tag ner.model notes.txt -o notes.jsonl"


@options.reads_text
@options.loads_models
def tag_command(
    loading: options.Loading,
    reading: options.Reading,
    model: options.Model,
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="FILE", help="Files, folders or hf:OWNER/NAME. By default, standard input."),
    ] = None,
    output: options.FileOrFolder = None,
    output_dir: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write a file for each input. A rerun skips what is finished.")
    ] = None,
    overwrite: options.Overwrite = False,
    format: Annotated[
        OutputFormat | None, typer.Option(help="By default the suffix of OUT decides, and else text.")
    ] = None,
    types: Annotated[str | None, typer.Option(metavar="A,B", help="Keep only the entities of these types.")] = None,
    ignore: options.IgnoreFile = None,
    rules: options.RulesFiles = None,
    day_first: Annotated[
        bool | None,
        typer.Option("--day-first/--month-first", help="How to read 04/05/2024. By default, its document decides."),
    ] = None,
    context: options.Context = True,
    marginals: Annotated[
        bool, typer.Option("--marginals", help="Add each token's distribution over the tags.")
    ] = False,
    n_best: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=1000, help="Add the N likeliest tag sequences.")
    ] = None,
    decoder: options.DecoderChoice = Decoder.viterbi,
    min_confidence: options.MinConfidence = None,
    beam: options.Beam = None,
    beam_width: options.BeamWidth = None,
    lines: options.LinesChoice = Lines.auto,
    tokenised: options.Tokenised = None,
    split: options.HubPart = None,
    subset: options.HubPart = None,
    revision: options.HubPart = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Tag text, PDF, Word, mail, web pages, tables or tokenised files."""
    output_dir = output_folder(output, output_dir, overwrite)
    if scheduler is not None and not output_dir:
        raise typer.BadParameter("--scheduler writes a file for each input; name their folder with --output-dir")

    from tagger.features.rules.ignoring import IgnoreList
    from tagger.features.rules.matching import Rules
    from tagger.formats.base.source import STDIN
    from tagger.formats.registry import output_format, writers
    from tagger.integrations.cluster import cluster_map
    from tagger.jobs.folders import run_files
    from tagger.jobs.sources import check_reading, expand_folders
    from tagger.jobs.tagging import Job
    from tagger.models.loading import load
    from tagger.models.options import TagOptions

    by_suffix = output_format(output, writers()) if output and not output_dir else None
    tagger = load(model, **loading)
    files = files or [STDIN]
    tag_options = TagOptions(
        lines=lines.value,
        types=types,
        ignore=IgnoreList.of(ignore) if ignore else None,
        rules=Rules(rules) if rules else None,
        context=context,
        decoder=decoder.value,
        min_confidence=min_confidence,
        beam=beam,
        beam_width=beam_width,
        marginals=marginals,
        n_best=n_best or 0,
        day_first=day_first,
    )
    column = reading.pop("column")
    reading = options.given(**reading, token_column=column, tokenised=tokenised)
    reading |= options.given(split=split, subset=subset, revision=revision)
    try:
        check_reading(files, reading)
        job = Job(tagger, format.value if format else by_suffix or "text", tag_options, reading)
    except InputError as error:
        raise typer.BadParameter(as_flags(str(error))) from None
    if output_dir:
        with cluster_map(scheduler) as run:
            run_files(job, files, output_dir, run, overwrite)
        return
    if output:
        check_output(output, [*model_files(model, *(rules or []), **loading), *filter(None, [ignore])])
    job.write(expand_folders(files), None if output == "-" else output)
