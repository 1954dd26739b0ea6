import json
from pathlib import Path
from typing import Annotated

import typer

from tagger.cli import options
from tagger.cli.outputs import model_files
from tagger.runtime.errors import InputError
from tagger.runtime.files import atomic_write, check_output

EXAMPLE = 'tagger explain en-ner "Maria flew to Porto." --html why.html'
_REASONS_HELP = "How many reasons to list for each token."


@options.loads_models
def explain_command(
    loading: options.Loading,
    model: options.Model,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The words themselves, in quotes.")],
    reasons: Annotated[int | None, typer.Option(metavar="N", min=0, help=_REASONS_HELP, show_default="5")] = None,
    context: options.Context = True,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a page with the trellis.")] = None,
    as_json: options.Json = False,
) -> None:
    """Show why each token got its tag, and not the runner-up."""
    from tagger.explaining import explain
    from tagger.explaining.plain import SHOWN_REASONS
    from tagger.models.loading import load

    if as_json and reasons is not None and not html:
        raise InputError("--json lists every reason; leave out --reasons")
    reasons = SHOWN_REASONS if reasons is None else reasons
    if html:
        check_output(html, model_files(model, **loading))
    explanation = explain(load(model, **loading), text, context=context)
    if html:
        with atomic_write(html) as file:
            file.write(explanation.to_html(reasons).encode())
    print(json.dumps(explanation.to_dict(), indent=2) if as_json else explanation.to_text(reasons))
