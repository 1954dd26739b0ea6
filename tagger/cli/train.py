import time
from contextlib import ExitStack
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tagger.choices import MODELS, ModelKind, Smoothing
from tagger.cli import options
from tagger.cli.outputs import check_not_among
from tagger.runtime.errors import InputError, option_known_as
from tagger.runtime.notices import log, progress

if TYPE_CHECKING:
    from tagger.corpus import Corpus

EXAMPLE = "tagger train train.conll -o ner.model --model crf --dev dev.conll"


def _for(kinds: str, help: str, **more: Any) -> Any:
    return typer.Option(help=help, rich_help_panel=f"For the {kinds}", **more)


_SMALL_CORPUS = 25_000  # tokens
_CRFS, _BY_GRADIENT = "CRF and the neural model", "CRF, the neural model and the transformer"
DevSplit = Annotated[str | None, typer.Option(help="The split of --dev, if not dev or validation.")]
Vectors = Annotated[
    list[str] | None, _for(_CRFS, "A file, hf:OWNER/NAME, spacy:NAME or a folder. Repeatable.", metavar="SOURCE")
]


@options.reads_corpora
def train_command(
    reading: options.Reading,
    corpus: Annotated[list[str], typer.Argument(metavar="CORPUS...", help="Files, folders, or hf:OWNER/NAME.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL", help="The file to write; for a transformer, a folder.")
    ],
    model: Annotated[
        ModelKind, typer.Option(help="Each is slower and more accurate than the last; neural wants --vectors.")
    ] = ModelKind["hmm"],
    dev: Annotated[str | None, typer.Option(metavar="CORPUS", help="Held-out data to stop and calibrate by.")] = None,
    dev_split: DevSplit = None,
    lang: options.Lang = None,
    tokenisation: options.Tokenisation = None,
    calibrate: Annotated[bool, typer.Option(help="Calibrate the confidences.")] = True,
    context: Annotated[bool, typer.Option(help="Let a name's other mentions in its document inform it.")] = True,
    order: Annotated[int | None, _for("HMM", "Condition on 1 tag before (default), or 2.", min=1, max=2)] = None,
    smoothing: Annotated[Smoothing | None, _for("HMM", "add-k gives the textbook model.")] = None,
    k: Annotated[float | None, _for("HMM", "The k of add-k smoothing (default 0.1).")] = None,
    unlabeled: Annotated[Path | None, _for("HMM", "Also learn from this text, by Baum-Welch.", metavar="FILE")] = None,
    scheduler: options.Scheduler = None,
    epochs: Annotated[
        int | None, _for(_BY_GRADIENT, "By default as many as the corpus and --dev reward.", min=1)
    ] = None,
    gazetteer: Annotated[list[Path] | None, _for(_CRFS, "A name on each line. Repeatable.", metavar="FILE")] = None,
    vectors: Vectors = None,
    seed: Annotated[int | None, _for(_BY_GRADIENT, "The seed of training (default 0).", min=0)] = None,
    network_weight: Annotated[
        float | None, _for("neural model", "The network's share of the scores (default: the best).", min=0, max=1)
    ] = None,
    base: Annotated[
        str | None, _for("transformer", "hf:OWNER/NAME or a folder (default: by language).", metavar="ENCODER")
    ] = None,
    learning_rate: Annotated[float | None, _for("transformer", "The peak rate (default: by the base's size).")] = None,
) -> None:
    """Train a tagger on labelled corpora."""
    settings = options.given(order=order, smoothing=smoothing and smoothing.value, k=k, network_weight=network_weight)
    settings |= options.given(epochs=epochs, gazetteers=gazetteer or None, vectors=vectors or None, random_state=seed)
    settings |= options.given(
        lang=lang, tokenisation=tokenisation and tokenisation.value, calibrate=calibrate, context=context
    )
    settings |= options.given(base=base, learning_rate=learning_rate)
    if k is not None and smoothing != Smoothing.add_k:
        raise typer.BadParameter("it needs --smoothing add-k", param_hint="--k")
    if dev_split and not dev:
        raise typer.BadParameter("it needs --dev", param_hint="--dev-split")
    _check_settings(model.value, [*settings, *options.given(unlabeled=unlabeled, run=scheduler)])
    if model == "transformer":
        _check_folder(output, base)
    else:
        check_not_among(output, [*corpus, *filter(None, [dev, unlabeled]), *(vectors or []), *(gazetteer or [])])

    from tagger import Corpus
    from tagger.formats.name_lists import read_names
    from tagger.formats.sources import check_options, read_corpora
    from tagger.models.loading import model_class

    corpora = read_corpora(corpus, shared=reading, lang=lang, **reading)
    labelled = Corpus.concat(corpora)
    data: dict[str, Any] = {"dev": read_dev(dev, corpus, reading | {"split": dev_split, "lang": lang}) if dev else None}
    own = reading | ({"encoding": None} if gazetteer or unlabeled else {})  # It may be meant for those.
    check_options([*corpus, dev] if dev else corpus, [*corpora, data["dev"]] if dev else corpora, own)
    encoding, started = reading["encoding"], time.time()
    if gazetteer:
        settings["gazetteers"] = {f"{i} {path.name}": read_names(path, encoding) for i, path in enumerate(gazetteer, 1)}
    if unlabeled:
        data |= {"unlabeled": unlabeled, "encoding": encoding}
    with ExitStack() as stack:
        if scheduler is not None:
            from tagger.integrations.cluster import cluster_map

            data["run"] = stack.enter_context(cluster_map(scheduler))
        if model == "hmm" and not unlabeled:  # It has no steps of its own to show.
            stack.enter_context(progress("Training"))
        trained = model_class(model.value)(**settings).fit(labelled, **data)
    trained.save(output)
    size = f"{len(labelled):,} sentences ({len(labelled.tags.ids):,} tokens, {len(trained.labels):,} tags)"
    log.info("Trained the %s on %s in %.1f s.", type(trained).__name__, size, time.time() - started)
    if not trained.tokenisation_.refusal:
        log.info("Raw text will be cut into %s; --tokenisation overrides that.", trained.tokenisation_.describe())
    log.info("Wrote %s.", output)
    if model != "transformer" and len(labelled.tags.ids) < _SMALL_CORPUS:
        from tagger.models.transformer.bases import default_base

        command = f"tagger distill {default_base(labelled, lang)} TEXT... --train CORPUS -o MODEL"
        log.info("With so few labels, a transformer and your unlabelled text teach much more: %s", command)


def read_dev(source: str, training_sources: list[str], reading: options.Reading) -> "Corpus":
    """Read the dev corpus as the training corpora were read, so far as their options apply."""
    from tagger.formats.base.columns import NoSuchColumn
    from tagger.formats.sources import read_corpora

    if Path(source).exists() and any(name.startswith("hf:") for name in training_sources):
        reading = reading | {"subset": None}
    try:
        with option_known_as("split", "dev_split"):
            return read_corpora([source], shared=reading, default_split="dev", **reading)[0]
    except NoSuchColumn:  # `fit` takes the column that suits the training tags.
        return read_dev(source, training_sources, reading | {"token_column": None, "tag_column": None})


def _check_folder(output: Path, base: str | None) -> None:
    from tagger.models.transformer.bases import base_name
    from tagger.models.transformer.folder import check_folder

    check_folder(output)
    if base and (folder := base_name(base).folder) and output.exists() and output.samefile(folder):
        raise InputError("the output would replace an input; choose another name", output)


def _check_settings(kind: str, names: list[str]) -> None:
    """Refuse an option that belongs to another kind of model."""
    from tagger.models.loading import model_class

    def takes(kind: str, name: str) -> bool:
        return any(name in signature(each).parameters for each in (model_class(kind), model_class(kind).fit))

    for name in (name for name in names if not takes(kind, name)):
        flag = {"gazetteers": "gazetteer", "random_state": "seed", "run": "scheduler"}.get(name, name.replace("_", "-"))
        able = " or ".join(other for other in MODELS if takes(other, name))
        raise typer.BadParameter(f"it needs --model {able}", param_hint=f"--{flag}")
