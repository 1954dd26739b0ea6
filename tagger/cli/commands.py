"""This module gathers the commands, and turns bad input into one message."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from tagger.cli.process import discard, say
from tagger.runtime.errors import InputError

JOBS = {
    "Use a model": ("tag", "redact", "serve"),
    "Make a model": ("train", "distill", "run"),
    "Check a model": ("evaluate", "score", "explain"),
    "Label text": ("label", "suggest"),
    "Work with a corpus": ("inspect", "audit", "convert"),
    "Set up": ("compile",),
}
COMMANDS = [name for names in JOBS.values() for name in names]


class _Commands(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        """The list of commands is printed plainly, since loading rich would double the wait for it."""
        settings["rich_markup_mode"] = None
        super().__init__(**settings)

    def format_commands(self, context: Any, formatter: Any) -> None:
        """List the commands by job. A long summary is wrapped, where typer would cut it off."""
        width = max(map(len, COMMANDS))
        for job, names in JOBS.items():
            rows = [(name.ljust(width), self.commands[name].get_short_help_str(sys.maxsize)) for name in names]
            with formatter.section(job):
                formatter.write_dl(rows)

    def make_context(self, *arguments: Any, **settings: Any) -> Any:
        with _ending_cleanly():  # The options --help and --version print from here.
            return super().make_context(*arguments, **settings)

    def invoke(self, context: Any) -> None:
        with _ending_cleanly():
            super().invoke(context)
            sys.stdout.flush()


@contextmanager
def _ending_cleanly() -> Iterator[None]:
    """Errors are caught inside typer, since further out it takes a closed pipe for a failure."""
    try:
        yield
    except BrokenPipeError:  # Whoever was reading has had enough.
        discard(sys.stdout)
        raise typer.Exit(0) from None
    except SystemExit as stop:
        if isinstance(stop.__context__, BrokenPipeError):  # This is how rich ends when help meets a closed pipe.
            raise typer.Exit(0) from None
        raise
    except (InputError, OSError, MemoryError) as error:
        say(f"Error: {_cause(error)}")
        try:
            sys.stdout.flush()
        except OSError:  # It would be reported once more on the way out.
            discard(sys.stdout)
        raise typer.Exit(1) from None


def _cause(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "there is not enough memory for this job; give it a smaller input, or more memory"
    place = f"{error.filename}: " if isinstance(error, OSError) and error.filename else ""
    return f"{place}{getattr(error, 'strerror', None) or error}"


app = typer.Typer(
    cls=_Commands,
    help="Find names, dates, amounts and parts of speech in text, with a built-in model or one that you train.",
    epilog="Example: tagger tag en-ner letters/ -o entities.csv\n\nEach command has its own --help.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for name in COMMANDS:
    module = import_module(f"tagger.cli.{name}")
    app.command(name, epilog=f"Example: {module.EXAMPLE}")(getattr(module, f"{name}_command"))


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"seqtagger {version('seqtagger')}", flush=True)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass
