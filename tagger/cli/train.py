"""`tagger train`."""

import time
from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from tagger.cli import options
from tagger.runtime.files import check_output, read_text
from tagger.runtime.notices import log, printable, progress

EXAMPLE = "tagger train train.conll -o ner.model --model crf --dev dev.conll"


class Kind(StrEnum):
    hmm = "hmm"
    crf = "crf"


class Smoothing(StrEnum):
    interpolated = "interpolated"
    add_k = "add-k"


class Cutting(StrEnum):
    words = "words"
    punctuation = "punctuation"
    characters = "characters"
    characters_no_spaces = "characters-no-spaces"


def _for(kind: str, help: str, **more: Any) -> Any:
    return typer.Option(help=help, rich_help_panel=f"For the {kind}", **more)


def train(
    corpus: Annotated[list[str], typer.Argument(metavar="CORPUS...", help="Files, folders, or hf:OWNER/NAME.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    model: Annotated[Kind, typer.Option(help="The HMM trains in a moment; the CRF is more accurate.")] = Kind.hmm,
    dev: Annotated[str | None, typer.Option(metavar="CORPUS", help="Held-out data to stop and calibrate by.")] = None,
    lang: options.Lang = "en",
    tokenisation: Annotated[Cutting | None, typer.Option(help="How to cut raw text, if not as the corpus is.")] = None,
    calibrate: Annotated[bool, typer.Option(help="Calibrate the confidences.")] = True,
    order: Annotated[int | None, _for("HMM", "Condition on 1 tag before (default), or 2.", min=1, max=2)] = None,
    smoothing: Annotated[Smoothing | None, _for("HMM", "add-k gives the textbook model.")] = None,
    k: Annotated[float | None, _for("HMM", "The k of add-k smoothing (default 0.1).")] = None,
    unlabeled: Annotated[Path | None, _for("HMM", "Also learn from this text, by Baum-Welch.", metavar="FILE")] = None,
    scheduler: options.Scheduler = None,
    epochs: Annotated[int | None, _for("CRF", "By default 10, or as many as --dev rewards.", min=1)] = None,
    gazetteer: Annotated[list[Path] | None, _for("CRF", "A name on each line. Repeatable.", metavar="FILE")] = None,
    vectors: Annotated[str | None, _for("CRF", "A word2vec text file, or an encoder.", metavar="SOURCE")] = None,
    seed: Annotated[int | None, _for("CRF", "The seed of the order of training (default 0).", min=0)] = None,
    subset: options.Subset = None,
    split: options.Split = None,
    revision: options.Revision = None,
    token_column: options.TokenColumn = None,
    tag_column: options.TagColumn = None,
    encoding: options.Encoding = None,
) -> None:
    """Train a tagger on labelled corpora."""
    of_hmm = _given(order=order, smoothing=smoothing and smoothing.value, k=k)
    of_crf = _given(epochs=epochs, gazetteer=gazetteer or None, vectors=vectors, seed=seed)
    for name in of_crf if model == Kind.hmm else of_hmm | _given(unlabeled=unlabeled, scheduler=scheduler):
        raise typer.BadParameter(f"it needs --model {'crf' if model == Kind.hmm else 'hmm'}", param_hint=f"--{name}")
    if k is not None and smoothing != Smoothing.add_k:
        raise typer.BadParameter("it needs --smoothing add-k", param_hint="--k")
    check_output(output, [*corpus, *filter(None, [dev, unlabeled, vectors]), *(gazetteer or [])])

    from tagger import CRF, HMM, Corpus, read

    reading = _given(subset=subset, revision=revision, token_column=token_column, tag_column=tag_column)
    reading |= _given(encoding=encoding, lang=lang)
    labelled = Corpus.concat([read(source, split=split, **reading) for source in corpus])
    held_out = read(dev, default_split="dev", **reading) if dev else None
    check_output(output, labelled.sources + (held_out.sources if held_out else []))  # the files of a folder

    shared, started = (
        _given(lang=lang, tokenisation=tokenisation and tokenisation.value, calibrate=calibrate),
        time.time(),
    )
    trained: HMM | CRF
    with ExitStack() as stack:
        if model == Kind.crf:
            names = {str(path): read_text(path, encoding).splitlines() for path in gazetteer or []}
            trained = CRF(epochs=epochs, gazetteers=names, vectors=vectors, random_state=seed or 0, **shared)
            trained.fit(labelled, dev=held_out)
        else:
            run = None
            if scheduler is not None:
                from tagger.integrations.cluster import cluster_map

                run = stack.enter_context(cluster_map(scheduler))
            if not unlabeled:
                stack.enter_context(progress("Training"))
            trained = HMM(**of_hmm, **shared).fit(
                labelled, dev=held_out, unlabeled=unlabeled, encoding=encoding, run=run
            )
    trained.save(output)
    size = f"{len(labelled):,} sentences ({len(labelled.tags.ids):,} tokens, {len(trained.labels):,} tags)"
    log.info("Trained the %s on %s in %.1f s.", model.upper(), size, time.time() - started)
    log.info("Raw text will be cut into %s; --tokenisation overrides that.", trained.tokenisation_.describe())
    log.info("Wrote %s.", printable(str(output)))


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
