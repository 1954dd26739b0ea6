"""`tagger distill`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tagger.choices import Lines, ModelKind, TokenisationKind
from tagger.cli import options
from tagger.cli.outputs import check_not_among, model_files
from tagger.runtime.notices import log

if TYPE_CHECKING:
    from tagger.jobs.distilling.job import Distilled

EXAMPLE = "tagger distill hf:dslim/bert-base-NER articles/ -o fast.model"

_TEXT, _STUDENT = "Reading the text", "The student"


@options.reads_corpora
def distill_command(
    reading: options.Reading,
    teacher: Annotated[
        str, typer.Argument(metavar="TEACHER", help="hf:OWNER/NAME, spacy:NAME, a folder, or one of our models.")
    ],
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Your text, as `tag` reads it, or folders.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    train: Annotated[list[str] | None, typer.Option(metavar="CORPUS", help="Gold data to mix in. Repeatable.")] = None,
    model: Annotated[
        ModelKind | None, typer.Option(help="By default neural, or crf without vectors.", rich_help_panel=_STUDENT)
    ] = None,
    vectors: Annotated[
        list[str] | None,
        typer.Option(metavar="SOURCE", help="By default the teacher's own. Repeatable.", rich_help_panel=_STUDENT),
    ] = None,
    epochs: Annotated[
        int | None, typer.Option(min=1, help="By default as many as suit the text.", rich_help_panel=_STUDENT)
    ] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, help="The seed of training (default 0).", rich_help_panel=_STUDENT)
    ] = None,
    column: Annotated[str | None, typer.Option(help="Of a table's texts, or of tokens.", rich_help_panel=_TEXT)] = None,
    lines: Annotated[
        Lines, typer.Option(help="Each line is a sentence, or lines only wrap paragraphs.", rich_help_panel=_TEXT)
    ] = Lines.auto,
    lang: options.Lang = None,
    tokenisation: Annotated[
        TokenisationKind | None,
        typer.Option(metavar="KIND", help=f"How to cut it: {', '.join(TokenisationKind)}.", rich_help_panel=_TEXT),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Have a slow model label your text, and train a fast one on it."""
    for flag, value in {"--vectors": vectors, "--epochs": epochs, "--seed": seed}.items():
        if model == "hmm" and value is not None:
            raise typer.BadParameter("it needs --model crf or neural", param_hint=flag)

    from tagger import distill
    from tagger.formats.sources import read_corpora
    from tagger.jobs.sources import expand_folders

    check_not_among(output, [*model_files(teacher), *expand_folders(files), *(train or []), *(vectors or [])])
    settings = options.given(model=model and model.value, vectors=vectors or None, epochs=epochs, random_state=seed)
    settings |= options.given(lang=lang, tokenisation=tokenisation and tokenisation.value)
    distilled = distill(
        teacher,
        files,
        train=read_corpora(train or [], ("encoding", "sheet", "delimiter", "header"), lang=lang, **reading),
        column=column,
        encoding=reading["encoding"],
        sheet=reading["sheet"],
        delimiter=reading["delimiter"],
        header=reading["header"],
        lines=lines.value,
        **settings,
    )
    distilled.student.save(output)
    log.info("Wrote %s.", output)
    figures = {name: value for name, value in distilled._asdict().items() if name != "student"}
    print(json.dumps(figures, indent=2) if as_json else _report(distilled))


def _report(distilled: "Distilled") -> str:
    student, agreement, tokens, teacher_speed, student_speed = distilled
    score = "neither finds an entity" if agreement is None else f"{student.tag_set.metric} {100 * agreement:.1f}"
    return (
        f"Agreement with the teacher on {tokens:,} held-out tokens: {score}\n"
        f"Teacher: {teacher_speed:,.0f} tokens a second\n"
        f"Student: {student_speed:,.0f} tokens a second, {student_speed / teacher_speed:,.1f} times as fast"
    )
