import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tagger.choices import Lines, StudentKind
from tagger.cli import options
from tagger.cli.outputs import check_not_among, model_files
from tagger.cli.train import DevSplit, read_dev
from tagger.runtime.errors import option_known_as
from tagger.runtime.notices import log

if TYPE_CHECKING:
    from tagger.jobs.distilling.job import Distilled

EXAMPLE = "tagger distill hf:dslim/bert-base-NER articles/ -o fast.model"

_STUDENT = "The student"


@options.reads_corpora
@options.loads_models
def distill_command(
    loading: options.Loading,
    reading: options.Reading,
    teacher: Annotated[
        str, typer.Argument(metavar="TEACHER", help="Any MODEL, or an encoder (hf:OWNER/NAME) to fine-tune on --train.")
    ],
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Your text, as `tag` reads it, or folders.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    train: Annotated[
        list[str] | None, typer.Option(metavar="CORPUS", help="Gold data to learn from. Repeatable.")
    ] = None,
    dev: Annotated[
        str | None, typer.Option(metavar="CORPUS", help="Gold data to compare the student with --train alone on.")
    ] = None,
    dev_split: DevSplit = None,
    train_encoding: Annotated[
        str | None, typer.Option(help="Of --train and --dev; --encoding is the text's.", rich_help_panel=options.INPUT)
    ] = None,
    save_teacher: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Also keep the encoder that is fine-tuned.")
    ] = None,
    budget: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            help="How many sentences the LLM labels.",
            show_default="500",
            rich_help_panel=options.DESCRIBED,
        ),
    ] = None,
    encoder: Annotated[
        str | None,
        typer.Option(
            metavar="hf:OWNER/NAME",
            help="It learns from the LLM, and labels the rest; or none.",
            rich_help_panel=options.DESCRIBED,
        ),
    ] = None,
    model: Annotated[
        StudentKind | None, typer.Option(help="By default neural, or crf without vectors.", rich_help_panel=_STUDENT)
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
    column: Annotated[
        str | None, typer.Option(help="Of a table's texts, or of tokens.", rich_help_panel=options.INPUT)
    ] = None,
    lines: options.LinesChoice = Lines.auto,
    lang: options.Lang = None,
    tokenisation: options.Tokenisation = None,
    as_json: options.Json = False,
) -> None:
    """Have a slow model label your text, and train a fast one on it."""
    for flag, value in {"--vectors": vectors, "--epochs": epochs, "--seed": seed}.items():
        if model == "hmm" and value is not None:
            raise typer.BadParameter("it needs --model crf or neural", param_hint=flag)
    if dev_split and not dev:
        raise typer.BadParameter("it needs --dev", param_hint="--dev-split")
    if train_encoding and not (train or dev):
        raise typer.BadParameter("it needs --train or --dev", param_hint="--train-encoding")
    if save_teacher and output.resolve().is_relative_to(save_teacher.resolve()):
        raise typer.BadParameter("the student needs a place outside it", param_hint="--save-teacher")

    from tagger import distill
    from tagger.formats.sources import read_corpora
    from tagger.jobs.sources import check_reading, expand_folders

    corpora = [*(train or []), *filter(None, [dev])]
    check_not_among(output, [*model_files(teacher, **loading), *expand_folders(files), *corpora, *(vectors or [])])
    for_text = {name: reading[name] for name in ("encoding", "sheet", "delimiter", "header")}
    for name in options.given(**reading).keys() - for_text.keys() if not corpora else ():
        raise typer.BadParameter("it needs --train or --dev", param_hint=f"--{name.replace('_', '-')}")
    check_reading(files, {"encoding": reading["encoding"]})
    check_reading([*files, *corpora], for_text)
    for_corpora = reading | {"encoding": train_encoding, "lang": lang}
    with option_known_as("encoding", "train_encoding"):
        golds = read_corpora(train or [], for_text, **for_corpora)
        dev_corpus = read_dev(dev, train or [], for_corpora | {"split": dev_split}) if dev else None
    settings = options.given(model=model and model.value, vectors=vectors or None, epochs=epochs, random_state=seed)
    settings |= options.given(lang=lang, tokenisation=tokenisation and tokenisation.value)
    distilled = distill(
        teacher,
        files,
        train=golds,
        dev=dev_corpus,
        save_teacher=save_teacher,
        budget=budget,
        encoder=encoder,
        column=column,
        lines=lines.value,
        **for_text,
        **loading,
        **settings,
    )
    distilled.student.save(output)
    log.info("Wrote %s.", output)
    figures = {name: value for name, value in distilled._asdict().items() if name != "student"}
    figures["dev_scores"] = distilled.dev_scores and distilled.dev_scores._asdict()
    print(json.dumps(figures, indent=2) if as_json else "\n".join(_report(distilled)))


def _report(distilled: "Distilled") -> Iterator[str]:
    student, agreement, tokens, teacher_speed, student_speed, dev_scores = distilled
    metric = student.tag_set.metric
    score = "neither finds an entity" if agreement is None else f"{metric} {100 * agreement:.1f}"
    yield f"Agreement with the teacher on {tokens:,} held-out tokens: {score}"
    yield "That is not accuracy: it counts the teacher's mistakes as right. For accuracy, run `tagger evaluate`."
    if teacher_speed:
        yield f"Teacher: {teacher_speed:,.0f} tokens a second"
    gain = f", {student_speed / teacher_speed:,.1f} times as fast" if teacher_speed else ""
    yield f"Student: {student_speed:,.0f} tokens a second{gain}"
    if dev_scores:
        named = zip(("teacher", "student", "labels alone"), dev_scores, strict=True)
        yield f"Dev {metric}: " + ", ".join(f"{name} {100 * each:.1f}" for name, each in named if each is not None)
        if dev_scores.labels_alone is not None:
            yield f"Kept the {'student' if dev_scores.student_is_best else 'model of the labels alone'}."
