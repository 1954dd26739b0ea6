"""This module defines `tagger evaluate`, and shows results for it and for `score`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tagger.choices import Decoder
from tagger.cli import options
from tagger.cli.outputs import check_not_among, model_files
from tagger.runtime.files import atomic_write
from tagger.runtime.notices import progress

if TYPE_CHECKING:
    from tagger.evaluation import Evaluation

EXAMPLE = "tagger evaluate ner.model test.conll --html report.html"

ScoredTypes = Annotated[str | None, typer.Option(metavar="A,B", help="Score only the entities of these types.")]


@options.reads_corpora
@options.loads_models
def evaluate_command(
    loading: options.Loading,
    reading: options.Reading,
    model: options.Model,
    corpus: options.Corpus,
    types: ScoredTypes = None,
    rules: options.RulesFiles = None,
    context: options.Context = True,
    decoder: options.DecoderChoice = Decoder.viterbi,
    strict: options.Strict = False,
    raw: Annotated[bool, typer.Option("--raw", help="Start from raw text, and score the cutting of it too.")] = False,
    min_confidence: options.MinConfidence = None,
    beam: options.Beam = None,
    beam_width: options.BeamWidth = None,
    redaction: Annotated[
        bool, typer.Option("--redaction", help="Score what `redact` removes and keeps. --types adds to what goes.")
    ] = False,
    ignore: Annotated[str | None, typer.Option(metavar="FILE", help="With --redaction: terms to leave.")] = None,
    threshold: Annotated[float | None, typer.Option(metavar="P", help="With --redaction: as in `redact`.")] = None,
    as_json: options.Json = False,
    html: options.Html = None,
) -> None:
    """Score a model on a labelled corpus, and show what it gets wrong."""
    from tagger import evaluation, load, read

    of_tagging = {"--no-context": not context, "--decoder": decoder != Decoder.viterbi, "--strict": strict}
    of_tagging |= {"--min-confidence": min_confidence is not None, "--html": html is not None}
    of_tagging |= {"--beam": beam is not None, "--beam-width": beam_width is not None}
    of_redaction = {"--ignore": ignore is not None, "--threshold": threshold is not None}
    for name, is_given in (of_tagging if redaction else of_redaction).items():
        if is_given:
            raise typer.BadParameter(f"{name} {'does not go with' if redaction else 'needs'} --redaction")
    if html:
        check_not_among(html, [*model_files(model, *(rules or []), **loading), corpus])
    tagger = load(model, **loading)
    gold = read(corpus, lang=tagger.tokenisation_.lang, default_split="test", **reading)
    if redaction:
        from tagger.jobs.redacting.scoring import evaluate_redaction

        with progress("Evaluating"):
            scores = evaluate_redaction(
                tagger, gold, types=types, rules=rules or None, ignore=ignore, threshold=threshold
            )
        print(json.dumps(scores.to_dict(), indent=2) if as_json else scores)
        return
    search: dict[str, Any] = {"min_confidence": min_confidence, "beam": beam, "beam_width": beam_width}
    search |= {"rules": rules or None, "context": context, "decoder": decoder.value}
    with progress("Evaluating"):
        result = evaluation.evaluate(tagger, gold, types=types, strict=strict, raw=raw, **search)
    show(result, as_json=as_json, html=html, title=f"{model} on {corpus}")


def show(result: "Evaluation | list[Evaluation]", *, as_json: bool, html: Path | None, title: str | None) -> None:
    """Print the report of one result or of several systems, and write their page if `html` names a file."""
    from tagger.evaluation import html_report, text_report

    results = result if isinstance(result, list) else [result]
    if html:
        with atomic_write(html) as file:
            file.write(html_report(*results, title=title).encode(errors="replace"))
    print(json.dumps(result, indent=2, default=lambda each: each.to_dict()) if as_json else text_report(*results))
