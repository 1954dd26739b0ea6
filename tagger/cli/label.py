import os
import shlex
import sys
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tagger.choices import Lines
from tagger.cli import options
from tagger.runtime.files import check_output
from tagger.runtime.notices import log, progress

if TYPE_CHECKING:
    from tagger.jobs.labelling.session import Session

EXAMPLE = "tagger label notes/ -o labels.jsonl --types DRUG,DOSE"


@options.loads_models
@options.reads_text
def label_command(
    reading: options.Reading,
    loading: options.Loading,
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Your text, as `tag` reads it, or folders.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="LABELS.jsonl", help="The answers. A rerun goes on with them.")
    ],
    types: Annotated[
        str | None, typer.Option(metavar="A,B", help="By default the model's, and those of the answers so far.")
    ] = None,
    model: Annotated[
        str | None, typer.Option("--model", metavar="MODEL", help="It proposes tags until the answers teach better.")
    ] = None,
    each_word: Annotated[
        bool, typer.Option("--each-word", help="Give each word one of the types, as for parts of speech.")
    ] = False,
    port: options.Port = 8001,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
    lang: options.Lang = None,
    tokenisation: options.Tokenisation = None,
    lines: options.LinesChoice = Lines.auto,
) -> None:
    """Label sentences on a page, the most useful first, while a model learns from the answers."""
    if output.suffix != ".jsonl":
        raise typer.BadParameter("its name must end in .jsonl", param_hint="--output")
    if any(name == "-" or Path(name).is_fifo() for name in files):
        raise typer.BadParameter("the text is needed again for training, so save it as a file", param_hint="FILE")
    if model and (lang or tokenisation):
        raise typer.BadParameter("the model says how text is cut, so leave out --lang and --tokenisation")

    from tagger.web import server  # isort: skip  # This names the extra, if it is missing.
    from tagger.jobs.labelling.pool import Pool
    from tagger.jobs.labelling.session import Session, answer_paths, sole_writer
    from tagger.jobs.sources import check_reading, expand_folders
    from tagger.models.loading import load
    from tagger.text import Tokenisation
    from tagger.web.labelling import labelling_app

    column = reading.pop("column")
    reading = options.given(**reading)
    check_reading(files, reading)
    for path in answer_paths(output):
        check_output(path, files)
        if any(path.resolve().is_relative_to(Path(name).resolve()) for name in files):
            raise typer.BadParameter("it would be read as text; name a file outside the input", param_hint="--output")
    names = [name.strip() for name in (types or "").split(",") if name.strip()]
    with sole_writer(output), server.listen("127.0.0.1", port) as listener:
        start = load(model, **loading) if model else None
        chosen = Tokenisation(tokenisation.value, lang or "en") if tokenisation else None
        cutting = start.tokenisation_ if start else chosen
        with progress("Reading the text"):
            pool = Pool.read(
                expand_folders(files), cutting, lang or "en", token_column=column, lines=lines.value, **reading
            )
        session = Session(pool, output, start, names, each_word)
        with session.learning(), suppress(SystemExit):  # Ctrl-C is the usual end.
            url = server.address(listener)
            log.info("Label at %s until Ctrl-C. The text has %s sentence(s).", url, f"{len(pool.rows):,}")
            if browser and sys.stderr.isatty() and _has_desktop():
                threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
            server.run(labelling_app(session), listener)
    cutting_options = options.given(lang=lang, tokenisation=tokenisation and tokenisation.value)
    text_options = options.given(column=column, lines=None if lines == Lines.auto else lines.value) | reading
    _print_next_steps(session, [*files, *_flags(text_options)], cutting_options)


def _has_desktop() -> bool:
    """Return whether a browser would get a window. Otherwise it might take over the terminal."""
    return sys.platform in ("win32", "darwin") or "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ


def _flags(values: dict[str, Any]) -> list[str]:
    return [word for name, value in values.items() for word in (f"--{name}", value)]


def _print_next_steps(session: "Session", text: list[str], cutting: dict[str, Any]) -> None:
    from tagger.jobs.labelling.learner import corpus_of
    from tagger.models.transformer.bases import default_base

    training, held_out = session.labelled(session.training), session.labelled(session.held_out)
    log.info("%s has %s sentence(s), and %s more are held out.", session.training.path, len(training), len(held_out))
    if not training:
        return
    labels, model = str(session.training.path), str(session.training.path.with_suffix(".model"))
    base = str(default_base(corpus_of(training), cutting.get("lang")))
    ending = [*_flags(cutting), "-o", model]
    print("# This makes the best model. It needs the transformers extra, and takes some minutes.")
    print(shlex.join(["tagger", "distill", base, *text, "--train", labels, *ending]))
    print("# This makes a model like the page's, in seconds.")
    print(shlex.join(["tagger", "train", labels, "--model", "crf", *ending]))
    if held_out:
        print("# This scores either of them.")
        print(shlex.join(["tagger", "evaluate", model, str(session.held_out.path)]))
