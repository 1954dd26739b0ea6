"""This is the entry point of the command."""

import gc
import sys

from tagger.cli.process import process_settings
from tagger.cli.warm_up import start_warm_up
from tagger.runtime import compiling, imports

_ONE_MODEL_COMMANDS = ("tag", "redact", "suggest", "explain", "evaluate", "label", "serve")
"""These load their one model before they cut any text, so no later spaCy pipeline will need torch."""


def main(arguments: list[str] | None = None) -> None:
    """Run a command and exit with its status. Without `arguments` it is the process's own command line."""
    if arguments is None and len(sys.argv) > 1:
        imports.spare_torch = sys.argv[1] in _ONE_MODEL_COMMANDS
        compiling.listeners.append(lambda: start_warm_up(sys.argv[2:], trains=sys.argv[1] not in _ONE_MODEL_COMMANDS))
    with process_settings():
        from tagger.cli.commands import app  # Ctrl-C is handled by now.

        try:
            app(arguments, prog_name="tagger")
        finally:
            if arguments is None:  # The process is ending, and a last collection would only delay that.
                gc.freeze()
