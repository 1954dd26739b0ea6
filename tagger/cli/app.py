"""The entry point: it gathers the commands, shows notices, and turns bad input into one message."""

import logging
import os
import signal
import sys
from importlib import import_module
from typing import Annotated

import typer

from tagger.runtime.errors import InputError
from tagger.runtime.notices import log

COMMANDS = ("train", "evaluate", "tag", "score", "inspect", "convert", "audit", "run")

app = typer.Typer(
    help="Train, evaluate and run taggers for named entities and parts of speech.",
    epilog="Example: tagger train train.conll -o ner.model && tagger tag ner.model notes.txt",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for name in COMMANDS:
    module = import_module(f"tagger.cli.{name}")
    app.command(name, epilog=f"Example: {module.EXAMPLE}")(getattr(module, name))


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"seqtagger {version('seqtagger')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # sys.stderr is looked up each time, since a progress bar swaps it to print above itself.
        print(("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage(), file=sys.stderr)


def main(arguments: list[str] | None = None) -> None:
    notices = _Notices()
    log.addHandler(notices)
    log.setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))  # unwinding removes partial files
    try:
        try:
            app(arguments, prog_name="tagger")
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError) as error:
        place = f"{error.filename}: " if isinstance(error, OSError) and error.filename else ""
        print(f"Error: {place}{getattr(error, 'strerror', None) or error}", file=sys.stderr)
        sys.exit(1)
    finally:
        log.removeHandler(notices)
