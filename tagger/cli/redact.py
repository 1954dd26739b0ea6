from pathlib import Path
from typing import Annotated

import typer

from tagger.choices import Lines, RedactedFormat
from tagger.cli import options
from tagger.cli.outputs import model_files, output_folder
from tagger.runtime import notices
from tagger.runtime.files import check_output

EXAMPLE = "tagger redact en-ner letters/ --output-dir redacted/"


@options.loads_models
def redact_command(
    loading: options.Loading,
    model: options.Model,
    files: Annotated[
        list[str] | None, typer.Argument(metavar="FILE", help="Files or folders. By default, standard input.")
    ] = None,
    output: options.FileOrFolder = None,
    output_dir: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write each file under its name. A rerun skips what is finished.")
    ] = None,
    overwrite: options.Overwrite = False,
    log: Annotated[
        Path | None, typer.Option(metavar="FILE", help="List each replacement's place, type and reason, not its value.")
    ] = None,
    key: options.Key = None,
    types: Annotated[str | None, typer.Option(metavar="A,B", help="Also replace entities of these types.")] = None,
    rules: options.RulesFiles = None,
    ignore: options.IgnoreFile = None,
    threshold: Annotated[
        float | None, typer.Option(metavar="P", help="The least probability for a word to go. Lower removes more.")
    ] = None,
    allow_foreign: Annotated[
        bool, typer.Option("--allow-foreign", help="Redact even text in a language that the model does not know.")
    ] = False,
    format: Annotated[
        RedactedFormat | None, typer.Option(help="By default, judged for each file.", rich_help_panel=options.INPUT)
    ] = None,
    lines: options.LinesChoice = Lines.auto,
    delimiter: options.Delimiter = None,
    header: options.Header = None,
    encoding: options.Encoding = None,
) -> None:
    """Replace people's names, addresses, phone numbers and the like by placeholders.

    Web and IP addresses, birth dates, and phone, card, account and identity numbers go too. Each file is written back
    in its own format, and is kept only if it reads back with the same structure and nothing that was found. A model
    misses some names, so check the result before you share it.
    """
    output_dir = output_folder(output, output_dir, overwrite)
    output = None if output_dir or output == "-" else output
    if not output_dir and any(Path(name).is_dir() for name in files or []):
        raise typer.BadParameter("a folder's files are written one by one; name their folder with --output-dir")
    if log and output and log.resolve() == Path(output).resolve():
        raise typer.BadParameter("the log and the output need a file each")

    from tagger.formats.base.source import STDIN, ReadOptions
    from tagger.jobs.redacting.fields import FieldRedactor
    from tagger.jobs.redacting.files import Redaction
    from tagger.jobs.redacting.finding import Finder
    from tagger.jobs.sources import check_reading, expand_folders
    from tagger.models.loading import load

    if log and output_dir and log.parent.resolve() == output_dir.resolve():
        output_dir.mkdir(parents=True, exist_ok=True)
    for written in filter(None, [output, log]):
        inputs = [
            *expand_folders(files or []),
            *model_files(model, *(rules or []), **loading),
            *filter(None, [key, ignore]),
        ]
        check_output(written, inputs)
    finder = Finder(load(model, **loading), types, rules or None, threshold, lines.value, ignore=ignore, key=key)
    reading = ReadOptions(encoding=encoding, delimiter=delimiter, header=header)
    if format is None:
        check_reading(files or [], vars(reading))
    job = Redaction(FieldRedactor(finder, allow_foreign), reading, format and format.value)
    job.run(files or [STDIN], output, output_dir, log, overwrite)
    notices.log.info("Some names may remain, so check the result before you share it.")
