"""`tagger redact`."""

from pathlib import Path
from typing import Annotated

import typer

from tagger.choices import Lines, RedactedFormat
from tagger.cli import options
from tagger.cli.outputs import model_files, output_folder
from tagger.runtime.files import check_output
from tagger.runtime.notices import log

EXAMPLE = "tagger redact en-ner letters/ --output-dir redacted/"


def redact_command(
    model: options.Model,
    files: Annotated[
        list[str] | None, typer.Argument(metavar="FILE", help="Files or folders. By default, standard input.")
    ] = None,
    output: options.FileOrFolder = None,
    output_dir: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write each file under its name. A rerun skips what is finished.")
    ] = None,
    overwrite: options.Overwrite = False,
    types: Annotated[str | None, typer.Option(metavar="A,B", help="Also replace entities of these types.")] = None,
    rules: options.RulesFiles = None,
    threshold: Annotated[
        float | None, typer.Option(metavar="P", help="The least probability for a word to go. Lower removes more.")
    ] = None,
    format: Annotated[
        RedactedFormat | None, typer.Option(help="By default, judged for each file.", rich_help_panel=options.INPUT)
    ] = None,
    lines: options.LinesChoice = Lines.auto,
    encoding: options.Encoding = None,
) -> None:
    """Replace people's names, e-mail addresses and the like by placeholders.

    Web and IP addresses, and phone, card and IBAN numbers go too. Some names remain, so check the result before you
    share it. The manual's figure is the share of capitalised words in people's names that en-ner removes from English
    news; other text fares worse. Street addresses, dates, file names and whatever else identifies a person are left.
    """
    output_dir = output_folder(output, output_dir)
    if not output_dir and any(Path(name).is_dir() for name in files or []):
        raise typer.BadParameter("a folder's files are written one by one; name their folder with --output-dir")

    from tagger.formats.base.source import STDIN
    from tagger.jobs.folders import run_files
    from tagger.jobs.redacting.finding import Finder
    from tagger.jobs.redacting.job import Redaction
    from tagger.models.loading import load

    finder = Finder(load(model), types, rules or None, threshold, lines.value)
    job = Redaction(finder, encoding, format and format.value)
    if output_dir:
        run_files(job, files or [STDIN], output_dir, overwrite=overwrite, verb="redacted", private=True)
    else:
        if output:
            check_output(output, model_files(model, *(rules or [])))
        job.write(files or [STDIN], None if output == "-" else output)
    log.info("Some names may remain, so check the result before you share it.")
